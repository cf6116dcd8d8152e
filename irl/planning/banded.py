"""Gaussian elimination of I − W, where W is substochastic and block-triangular with banded diagonal blocks.

Such a matrix is diagonally dominant, so elimination needs no pivoting and fills nothing outside the band. Only the
diagonal blocks are factorised. An *outer* entry, which leads into an earlier block, multiplies an unknown that has
already been solved for, and so just moves to the right-hand side.

Rows and columns are numbered in elimination order. Here are two blocks, with band entries b and outer entries o:

    b b · · ·
    b b · · ·
    o · b b ·
    · · b b b
    · o · b b

One flat array stores the band, row after row, and then the outer entries.
"""

from typing import NamedTuple

import numpy as np

from forage_envs.layout import Array
from irl.planning.compiled import kernel

_NEGLIGIBLE = 1e-40  # smaller multipliers change nothing, and would decay into slow subnormal numbers
_TILE = 64  # states filled at once, so that action-major weights and state-major entries both stay in cache


class Entries(NamedTuple):
    """Where (S·A, S) transitions have entries, in compressed sparse rows."""

    row_start: Array  # (S·A + 1,): the first entry of state s and action a is at row_start[s·A + a]
    successor: Array  # the state to which each entry leads
    n_actions: int


class Envelope(NamedTuple):
    """An elimination order, and the columns that each row then spans within its block, after fill."""

    order: Array  # the state in each row
    row_of_state: Array  # the inverse of `order`
    block_start: Array  # for each row, the first row of its block
    first: Array  # each row's first column
    last: Array  # each row's last column

    def work(self) -> float:
        """The multiplications that factorising takes, for each state."""
        # Row i subtracts a multiple of each row from first[i] to i − 1, from that row's diagonal to its end.
        upper_length = self.last - np.arange(len(self.last)) + 1
        length_before = np.cumsum(upper_length) - upper_length
        return float((length_before - length_before[self.first]).mean())


class Storage(NamedTuple):
    """Where the flat array keeps each entry of the matrix."""

    row_start: Array  # as in `Entries`
    slot: Array  # the place to which each entry of the transitions adds
    order: Array  # this and the next three are as in `Envelope`
    block_start: Array
    first: Array
    last: Array
    band_start: Array  # (S + 1,): row i and column j of the band are at band_start[i] + j − first[i]
    outer_start: Array  # (S + 1,): each row's first outer entry, counted from the end of the band
    outer_column: Array  # the column of each outer entry


def find_envelope(entries: Entries, block_of_state: Array, preferred_order: Array) -> Envelope:
    """Order the states by their blocks, and within each block as they come in `preferred_order`."""
    order = preferred_order[np.argsort(block_of_state[preferred_order], kind="stable")].astype(np.int64)
    row_of_state = np.empty(len(order), np.int32)
    row_of_state[order] = np.arange(len(order))
    block_of_row = block_of_state[order]
    block_start = np.searchsorted(block_of_row, block_of_row)
    envelope = Envelope(order, row_of_state, block_start, first=np.empty_like(order), last=np.empty_like(order))
    _measure_rows(entries, envelope)
    return envelope


@kernel
def _measure_rows(entries: Entries, envelope: Envelope) -> None:
    """Fill in the envelope's `first` and `last`."""
    last = 0  # never falls, since subtracting an earlier row can fill a later one as far as the earlier reaches
    for row, state in enumerate(envelope.order):
        first = row
        last = max(last, row)
        for entry in _entries_of(entries, state):
            column = envelope.row_of_state[entries.successor[entry]]
            if column >= envelope.block_start[row]:
                first = min(first, column)
                last = max(last, column)
        envelope.first[row] = first
        envelope.last[row] = last


@kernel
def _entries_of(entries: Entries, state: int) -> range:
    """The entries of all of a state's actions."""
    return range(entries.row_start[state * entries.n_actions], entries.row_start[(state + 1) * entries.n_actions])


def plan_storage(entries: Entries, envelope: Envelope) -> Storage:
    """Give every entry of the transitions its place in the flat array."""
    band_start = np.append(0, np.cumsum(envelope.last - envelope.first + 1))
    storage = Storage(
        row_start=entries.row_start,
        slot=np.empty(len(entries.successor), np.uint32),
        order=envelope.order,
        block_start=envelope.block_start,
        first=envelope.first,
        last=envelope.last,
        band_start=band_start,
        outer_start=np.zeros(len(band_start), np.uint32),
        outer_column=np.empty(len(entries.successor), np.uint32),
    )
    n_outer = _assign_slots(entries, envelope.row_of_state, storage)
    return storage._replace(outer_column=storage.outer_column[:n_outer].copy())


@kernel
def _assign_slots(entries: Entries, row_of_state: Array, storage: Storage) -> int:
    """Fill in the storage's `slot`, `outer_start` and `outer_column`, and count the outer entries."""
    n_outer = 0
    for row, state in enumerate(storage.order):
        for entry in _entries_of(entries, state):
            column = row_of_state[entries.successor[entry]]
            if column >= storage.block_start[row]:
                storage.slot[entry] = storage.band_start[row] + column - storage.first[row]
            else:
                storage.slot[entry] = storage.band_start[-1] + n_outer
                storage.outer_column[n_outer] = column
                n_outer += 1
        storage.outer_start[row + 1] = n_outer
    return n_outer


def factorise(storage: Storage, probabilities: Array, weights: Array, scale: float) -> Array:
    """The flat array for W = scale·Σₐ weights(a, s)·P(s′|s, a): the blocks' LU factors, then the outer entries."""
    factors = np.zeros(storage.band_start[-1] + len(storage.outer_column))
    _subtract_chain(storage.row_start, storage.slot, probabilities, np.ascontiguousarray(weights), scale, factors)
    _eliminate(storage.first, storage.last, storage.band_start, factors)
    return factors


@kernel
def _subtract_chain(
    row_start: Array, slot: Array, probabilities: Array, weights: Array, scale: float, factors: Array
) -> None:
    """Subtract W from the flat array."""
    n_actions, n_states = weights.shape
    for tile_start in range(0, n_states, _TILE):
        tile = range(np.uint32(tile_start), np.uint32(min(tile_start + _TILE, n_states)))
        for action in range(n_actions):
            for state in tile:
                weight = scale * weights[action, state]
                row = np.uint32(state * n_actions + action)
                for entry in range(np.uint32(row_start[row]), np.uint32(row_start[row + np.uint32(1)])):
                    factors[slot[entry]] -= weight * probabilities[entry]


@kernel
def _eliminate(first: Array, last: Array, band_start: Array, band: Array) -> None:
    """Turn −W into the LU factors of I − W. The diagonal holds the reciprocals of U's pivots; L's own is 1."""
    for row in range(len(first)):
        origin = band_start[row] - first[row]  # where this row's column 0 would be
        band[origin + row] += 1.0
        for column in range(first[row], row):
            pivot = band_start[column] - first[column] + column
            multiplier = band[origin + column] * band[pivot]
            band[origin + column] = multiplier
            if multiplier < -_NEGLIGIBLE:  # no multiplier is positive, since no entry of W is negative
                target = np.uint64(origin + column + 1)
                source = np.uint64(pivot + 1)
                for step in range(np.uint64(last[column] - column)):
                    band[target + step] -= multiplier * band[source + step]
        band[origin + row] = 1.0 / band[origin + row]


@kernel
def substitute(storage: Storage, factors: Array, right_sides: Array) -> Array:
    """Solve for each row of the (n, S) `right_sides`, one block after another."""
    first, band_start, block_start = storage.first, storage.band_start, storage.block_start
    n_states = len(first)
    outer = factors[band_start[-1] :]
    solutions = np.empty_like(right_sides)
    x = np.empty(n_states)  # one solution, in elimination order
    for side in range(len(right_sides)):
        for row in range(n_states):
            # Forwards through L.
            total = right_sides[side, storage.order[row]]
            for entry in range(storage.outer_start[row], storage.outer_start[row + 1]):
                total -= outer[entry] * x[storage.outer_column[entry]]
            x[row] = total - _dot(factors, band_start[row], x, first[row], row - first[row])

            ends_block = row + 1 == n_states or block_start[row + 1] != block_start[row]
            if ends_block:
                # Backwards through this block's U, since the next block's outer entries need its unknowns.
                for back in range(row, block_start[row] - 1, -1):
                    pivot = band_start[back] - first[back] + back
                    known = _dot(factors, pivot + 1, x, back + 1, storage.last[back] - back)
                    x[back] = (x[back] - known) * factors[pivot]
                    solutions[side, storage.order[back]] = x[back]
    return solutions


@kernel
def substitute_transposed(storage: Storage, factors: Array, right_sides: Array) -> Array:
    """Solve the transposed system with the same factors. Rows then act as columns, and the last block is first."""
    first, band_start, block_start = storage.first, storage.band_start, storage.block_start
    outer = factors[band_start[-1] :]
    solutions = np.empty_like(right_sides)
    for side in range(len(right_sides)):
        x = right_sides[side][storage.order]  # turns into one solution, in elimination order
        block_end = len(first)
        while block_end > 0:
            block = range(block_start[block_end - 1], block_end)
            # Forwards through the transpose of U.
            for row in block:
                pivot = band_start[row] - first[row] + row
                x[row] *= factors[pivot]
                _subtract_multiple(x[row], factors, pivot + 1, x, row + 1, storage.last[row] - row)
            # Backwards through the transpose of L, and on into the earlier blocks.
            for row in range(block.stop - 1, block.start - 1, -1):
                _subtract_multiple(x[row], factors, band_start[row], x, first[row], row - first[row])
                for entry in range(storage.outer_start[row], storage.outer_start[row + 1]):
                    x[storage.outer_column[entry]] -= outer[entry] * x[row]
                solutions[side, storage.order[row]] = x[row]
            block_end = block.start
    return solutions


@kernel
def _subtract_multiple(
    multiplier: float, source: Array, source_start: int, target: Array, target_start: int, length: int
) -> None:
    """Subtract a multiple of a stretch of one array from a stretch of another."""
    for step in range(np.uint64(length)):
        target[np.uint64(target_start) + step] -= multiplier * source[np.uint64(source_start) + step]


@kernel
def _dot(left: Array, left_start: int, right: Array, right_start: int, length: int) -> float:
    """The dot product of two stretches of arrays."""
    total = 0.0
    for step in range(np.uint64(length)):
        total += left[np.uint64(left_start) + step] * right[np.uint64(right_start) + step]
    return total
