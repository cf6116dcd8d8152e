"""Compiled kernels for I − W, where W is substochastic and block-triangular with banded diagonal blocks.

Such a matrix is diagonally dominant, so elimination needs no pivoting and fills nothing outside the band.
Rows are stored in elimination order: row i holds columns first[i] … last[i] from band[offset[i]] on.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray as Array

_NEGLIGIBLE = 1e-40  # smaller multipliers change nothing, and would decay into slow subnormal numbers
_TILE = 64  # states filled at once, so that action-major weights and state-major entries both stay in cache
kernel = njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})


@kernel
def envelope(indptr: Array, column: Array, order: Array, block_start: Array, n_actions: int) -> tuple[Array, Array]:
    """The first and last column of each row within its own block, after fill."""
    first, last = np.empty(len(order), np.int64), np.empty(len(order), np.int64)
    reach = 0
    for i in range(len(order)):
        low, reach = i, max(reach, i)
        for entry in range(indptr[order[i] * n_actions], indptr[(order[i] + 1) * n_actions]):
            if column[entry] >= block_start[i]:
                low, reach = min(low, column[entry]), max(reach, column[entry])
        first[i], last[i] = low, reach
    return first, last


@kernel
def factorise(structure: tuple[Array, ...], chances: Array, weights: Array, scale: float, band: Array) -> None:
    """Fill zeroed storage with the blocks' LU factors, pivots inverted, and then the entries outside the blocks."""
    indptr, slot, order, _, first, last, offset, _, _ = structure
    n_actions, size = weights.shape
    for begin in range(0, size, _TILE):
        for action in range(n_actions):
            for state in range(np.uint32(begin), np.uint32(min(begin + _TILE, size))):
                weight, row = scale * weights[action, state], np.uint32(state * n_actions + action)
                for entry in range(np.uint32(indptr[row]), np.uint32(indptr[row + np.uint32(1)])):
                    band[slot[entry]] -= weight * chances[entry]
    for i in range(len(order)):
        zero = offset[i] - first[i]
        band[zero + i] += 1.0
        for k in range(first[i], i):
            pivot = offset[k] - first[k] + k
            multiplier = band[zero + k] = band[zero + k] * band[pivot]
            if multiplier < -_NEGLIGIBLE:
                # Unsigned indices spare the check for negative ones, which lets the loop be vectorised.
                into, source = np.uint64(zero + k + 1), np.uint64(pivot + 1)
                for j in range(np.uint64(last[k] - k)):
                    band[into + j] -= multiplier * band[source + j]
        band[zero + i] = 1.0 / band[zero + i]


@kernel
def _dot(left: Array, left_from: int, right: Array, right_from: int, length: int) -> float:
    total = 0.0
    for j in range(np.uint64(length)):
        total += left[np.uint64(left_from) + j] * right[np.uint64(right_from) + j]
    return total


@kernel
def substitute(structure: tuple[Array, ...], band: Array, sides: Array) -> Array:
    """Solve for each row of the (n, S) `sides`, one block after another."""
    _, _, order, block_start, first, last, offset, outer_start, outer_column = structure
    size, outer = len(order), band[offset[-1] :]
    solved, x = np.empty_like(sides), np.empty(size)
    for side in range(len(sides)):
        for i in range(size):
            total = sides[side, order[i]]
            for entry in range(np.uint64(outer_start[i]), np.uint64(outer_start[i + 1])):
                total -= outer[entry] * x[np.uint32(outer_column[entry])]
            x[i] = total - _dot(band, offset[i], x, first[i], i - first[i])
            if i + 1 == size or block_start[i + 1] != block_start[i]:
                for k in range(i, block_start[i] - 1, -1):
                    pivot = offset[k] - first[k] + k
                    x[k] = (x[k] - _dot(band, pivot + 1, x, k + 1, last[k] - k)) * band[pivot]
                    solved[side, order[k]] = x[k]
    return solved
