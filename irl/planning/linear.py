"""Solving x = b + W·x, where W(s, s′) = Σₐ weight(a, s)·P(s′|s, a), for many weights on one pattern.

States are sorted into strongly connected blocks, later blocks first. A foraging array falls into tiny blocks,
since its food only shrinks, and a small grid is one narrow band: both are eliminated in place. Anything wider
goes to SuperLU, or to GMRES if it is so tangled that its factors would be dense.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import gmres, splu

from forage_envs.layout import Array
from forage_envs.transitions import row_of_entries
from irl.planning import banded

Solve = Callable[[Array], Array]  # (n, S) right-hand sides to (n, S) solutions

_REORDER_ABOVE = 200  # multiplications a state; below this, looking for a narrower band costs more than it saves
_SUPERLU_ABOVE = 8_000
_MOST_ITERATED = 100  # right-hand sides


class Elimination:
    """The order and the storage for eliminating one pattern of (S·A, S) transitions."""

    def __init__(self, transitions: sparse.csr_array) -> None:
        self._pattern = transitions
        self._size = size = transitions.shape[1]
        self._n_actions = transitions.shape[0] // size
        self._bounds = transitions.indptr[:: self._n_actions]
        graph = sparse.csr_array((np.ones(transitions.nnz, bool), transitions.indices, self._bounds), (size, size))
        graph = graph.copy()
        graph.sum_duplicates()
        blocks = csgraph.connected_components(graph, connection="strong")[1]
        if (blocks[graph.indices] > blocks[row_of_entries(graph)]).any():
            blocks[:] = 0  # SciPy numbers blocks sinks first, but does not promise to
        work, self._structure = self._arrange(blocks, np.arange(size))
        if work > _REORDER_ABOVE:
            narrowed = self._arrange(blocks, csgraph.reverse_cuthill_mckee(graph))
            work, self._structure = min((work, self._structure), narrowed, key=lambda option: option[0])
        self.is_costly = work > _SUPERLU_ABOVE
        # A flat world needs about S multiplications a state. Far more means that no order avoids dense factors.
        self.tangled = self.is_costly and work > 30 * size

    def factorise(self, chances: Array, weights: Array, scale: float) -> Solve:
        """`chances` are the pattern's values; `weights` is (A, S), and is multiplied by `scale`."""
        if self.is_costly:
            values = chances * np.repeat(scale * weights.T, np.diff(self._pattern.indptr))
            flow = sparse.csr_array((values, self._pattern.indices, self._bounds), (self._size, self._size))
            return (_iterated if self.tangled else _superlu)(sparse.eye_array(self._size, format="csr") - flow)
        *_, offset, outer_start, _ = structure = self._structure
        band = np.zeros(offset[-1] + outer_start[-1])
        banded.factorise(structure, chances, np.ascontiguousarray(weights), scale, band)
        return lambda sides: banded.substitute(structure, band, np.ascontiguousarray(sides))

    def _arrange(self, blocks: Array, within: Array) -> tuple[float, tuple[Array, ...]]:
        order = within[np.argsort(blocks[within], kind="stable")].astype(np.int64)
        rank = np.empty(self._size, np.int32)
        rank[order] = position = np.arange(self._size)
        block_start = np.searchsorted(blocks[order], blocks[order])
        indptr, column = self._pattern.indptr.astype(np.int32), rank[self._pattern.indices]
        first, last = banded.envelope(indptr, column, order, block_start, self._n_actions)
        offset = np.append(0, np.cumsum(last - first + 1))
        above = np.append(0, np.cumsum(last - position + 1))
        work = float((above[:-1] - above[first]).mean())
        if work > _SUPERLU_ABOVE:
            return work, ()
        # Each entry's slot is its place in the band or, if it leads out of its block, in the list that follows.
        widths = np.diff(self._bounds)
        outside = np.arange(1, len(column) + 1, dtype=np.int32) * (column < np.repeat(block_start[rank], widths))
        outer = sparse.csr_array((outside, column, self._bounds), (self._size, self._size))[order]
        outer.eliminate_zeros()
        slot = (np.repeat((offset[:-1] - first)[rank], widths) + column).astype(np.uint32)
        slot[outer.data - 1] = offset[-1] + np.arange(outer.nnz)
        outer_start, outer_column = outer.indptr.astype(np.int32), outer.indices.astype(np.int32)
        return work, (indptr, slot, order, block_start, first, last, offset, outer_start, outer_column)


def _superlu(system: sparse.csr_array) -> Solve:
    factors = splu(system.T, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    return lambda sides: factors.solve(sides.T, trans="T").T


def _iterated(system: sparse.csr_array) -> Solve:
    """Tangled chains usually mix fast, so GMRES needs few steps. Where it does not get there, SuperLU does."""
    exact = cache(lambda: _superlu(system))

    def one(side: Array) -> Array:
        solved, failed = gmres(system, side, rtol=1e-12, restart=60, maxiter=4)
        return exact()(side[None])[0] if failed else solved

    return lambda sides: exact()(sides) if len(sides) > _MOST_ITERATED else np.array([one(side) for side in sides])
