"""Constant-time draws from the rows of a sparse probability table, by Walker's alias method."""

from itertools import pairwise

import numpy as np
from scipy import sparse

from forage_envs.layout import Array

_UNIT = 2**40  # whole-number probabilities, so that every row's surplus meets its shortfall exactly
_CHUNK = 2**20  # entries set up at once, which bounds scratch memory and keeps the sums within int64


class Sampler:
    """Draws stored entries of a CSR matrix whose rows are distributions.

    Each row has one slot for each entry. A uniform number times the row's width picks a slot by its whole
    part; it keeps that slot's entry if it is below `cut[slot]` and takes `alias[slot]` otherwise.
    """

    def __init__(self, table: sparse.csr_array) -> None:
        self.first = table.indptr[:-1].astype(np.intp)
        self.width = np.diff(table.indptr).astype(float)
        self.column = table.indices
        self.certain = bool(self.width.max() <= 1)
        self.cut = np.empty(table.nnz)
        self.alias = np.empty(table.nnz, table.indptr.dtype)
        edges = np.unique(np.append(np.searchsorted(table.indptr, np.arange(0, table.nnz, _CHUNK)), table.shape[0]))
        for low, high in pairwise(edges):
            begin, end = table.indptr[low], table.indptr[high]
            cut, alias = _pair_up(table.data[begin:end], np.diff(table.indptr[low : high + 1]))
            self.cut[begin:end], self.alias[begin:end] = cut, alias + begin

    def entries(self, rows: Array, rng: np.random.Generator) -> Array:
        slots = self.first.take(rows)
        if self.certain:
            return slots
        spot = rng.random(len(rows))
        spot *= self.width.take(rows)
        slots += spot.astype(np.intp)
        return np.where(spot < self.cut.take(slots), slots, self.alias.take(slots))

    def draw(self, rows: Array, rng: np.random.Generator) -> Array:
        return self.column.take(self.entries(rows, rng))


def _pair_up(probabilities: Array, widths: Array) -> tuple[Array, Array]:
    """Fill each light slot from the heavy entries in turn, for all rows at once, using running totals."""
    widths = widths[widths > 0]
    first = np.cumsum(widths) - widths
    row = np.repeat(np.arange(len(widths)), widths)
    mass = np.rint(probabilities * widths[row] * _UNIT).astype(np.int64)
    largest = np.flatnonzero(mass == np.maximum.reduceat(mass, first)[row])
    mass[largest[np.searchsorted(largest, first)]] += widths.astype(np.int64) * _UNIT - np.add.reduceat(mass, first)

    light, heavy = np.flatnonzero(mass < _UNIT), np.flatnonzero(mass > _UNIT)
    shortfall, surplus = np.cumsum(_UNIT - mass[light]), np.cumsum(mass[heavy] - _UNIT)
    alias = np.arange(len(mass))
    alias[light] = heavy[np.searchsorted(surplus, shortfall - (_UNIT - mass[light]), side="right")]
    # A heavy entry that gives too much becomes light itself, and the next heavy one fills its slot.
    mass[heavy] = _UNIT - (shortfall[np.searchsorted(shortfall, surplus)] - surplus)
    alias[heavy[:-1]] = heavy[1:]
    return np.arange(len(mass)) - first[row] + mass / _UNIT, alias
