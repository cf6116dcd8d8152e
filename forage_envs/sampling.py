"""Constant-time draws from the rows of a sparse probability table, by Walker's alias method.

A row of n entries gets n equally likely slots, one for each entry. An entry with a probability below 1/n is *light*:
it does not fill its slot. One above 1/n is *heavy*. The rest of each slot is given to one heavy entry, its *alias*.
A draw picks a slot, and then either the slot's own entry or its alias.
"""

from itertools import pairwise

import numpy as np
from scipy import sparse

from forage_envs.layout import Array

_SLOT = 2**40  # the mass of a full slot; masses are whole numbers, so that a row's surplus meets its shortfall exactly
_CHUNK = 2**20  # entries set up at once, which bounds scratch memory and keeps the running totals within int64


class Sampler:
    """Draws stored entries of a CSR matrix whose rows are distributions.

    A uniform number times the row's width is a position among the row's slots. Its whole part picks the slot.

    Attributes:
        first: Each row's first slot. Slots are numbered as the stored entries are.
        width: Each row's number of slots.
        cut: For each slot, the position below which its own entry is drawn.
        alias: For each slot, the entry that is drawn otherwise.
        column: Each entry's column.
        certain: Whether no row has more than one entry.
    """

    def __init__(self, table: sparse.csr_array) -> None:
        self.first: Array = table.indptr[:-1].astype(np.intp)
        self.width: Array = np.diff(table.indptr).astype(float)
        self.column: Array = table.indices
        self.certain = bool(self.width.max() <= 1)
        self.cut: Array = np.empty(table.nnz)
        self.alias: Array = np.empty(table.nnz, table.indptr.dtype)
        for first_row, end_row in pairwise(_chunk_bounds(table)):
            row_bounds = table.indptr[first_row : end_row + 1]
            chunk = slice(row_bounds[0], row_bounds[-1])
            cut, alias = _alias_tables(table.data[chunk], np.diff(row_bounds))
            self.cut[chunk] = cut
            self.alias[chunk] = alias + chunk.start

    def entries(self, rows: Array, rng: np.random.Generator) -> Array:
        """Draw one entry from each of the rows, and give its place in `table.data`."""
        slots: Array = self.first.take(rows)
        if self.certain:
            return slots
        positions = rng.random(len(rows))
        positions *= self.width.take(rows)
        slots += positions.astype(np.intp)
        np.putmask(slots, positions >= self.cut.take(slots), self.alias.take(slots))  # quicker than `where`
        return slots

    def draw(self, rows: Array, rng: np.random.Generator) -> Array:
        """Draw one column from each of the rows."""
        columns: Array = self.column.take(self.entries(rows, rng))
        return columns


class ScalarSampler:
    """A sampler for one row at a time. It reads memory views, which give Python numbers without NumPy's overhead."""

    def __init__(self, sampler: Sampler) -> None:
        self.first = sampler.first.data
        self.width = sampler.width.data
        self.cut = sampler.cut.data
        self.alias = sampler.alias.data
        self.column = sampler.column.data

    def entry(self, row: int, uniform: float) -> int:
        """Give the entry of the row that a uniform random number picks."""
        position = uniform * self.width[row]
        slot = self.first[row] + int(position)
        return slot if position < self.cut[slot] else self.alias[slot]


def _chunk_bounds(table: sparse.csr_array) -> Array:
    """Give the row numbers that split the table into runs of about `_CHUNK` entries."""
    first_rows = np.searchsorted(table.indptr, np.arange(0, table.nnz, _CHUNK))
    return np.unique(np.append(first_rows, table.shape[0]))


def _alias_tables(probabilities: Array, widths: Array) -> tuple[Array, Array]:
    """Give each slot's cut and alias, for consecutive rows of the given widths."""
    widths = widths[widths > 0]
    first = np.cumsum(widths) - widths
    row = np.repeat(np.arange(len(widths)), widths)
    mass = np.rint(probabilities * widths[row] * _SLOT).astype(np.int64)

    # Each row's largest entry absorbs the row's rounding error.
    rounding_error = np.add.reduceat(mass, first) - widths.astype(np.int64) * _SLOT
    maxima = np.flatnonzero(mass == np.maximum.reduceat(mass, first)[row])
    first_maxima = maxima[np.searchsorted(maxima, first)]
    mass[first_maxima] -= rounding_error

    own_mass, alias = _fill_slots(mass)
    place_in_row = np.arange(len(mass)) - first[row]
    return place_in_row + own_mass / _SLOT, alias


def _fill_slots(mass: Array) -> tuple[Array, Array]:
    """Fill the light slots from the heavy entries in turn. Give the mass that each slot keeps, and its alias.

    Lay the shortfalls end to end on one line, and the surpluses on another. A light slot is filled by the heavy entry
    whose surplus lies where its own shortfall begins. The two lines agree at the end of every row, so all rows can be
    done at once and none borrows from another.
    """
    light = np.flatnonzero(mass < _SLOT)
    heavy = np.flatnonzero(mass > _SLOT)
    shortfall = _SLOT - mass[light]
    shortfall_ends = np.cumsum(shortfall)
    surplus_ends = np.cumsum(mass[heavy] - _SLOT)

    alias = np.arange(len(mass))
    alias[light] = heavy[np.searchsorted(surplus_ends, shortfall_ends - shortfall, side="right")]

    # A heavy entry fills its last light slot whole, so it may give more than its surplus. The next one makes that up.
    overdraft = shortfall_ends[np.searchsorted(shortfall_ends, surplus_ends)] - surplus_ends
    own_mass = mass.copy()
    own_mass[heavy] = _SLOT - overdraft
    alias[heavy[:-1]] = heavy[1:]
    return own_mass, alias
