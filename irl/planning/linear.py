"""Solving x = b + W·x, where W(s, s′) = Σₐ weight(a, s)·P(s′|s, a), for many weights on one pattern.

States are sorted into strongly connected blocks, so that no transition leads into a later block. The work of
eliminating the blocks in that order then decides the method:

- A foraging array falls into tiny blocks, since its food only shrinks, and a small grid is one narrow band. Both are
  eliminated by `banded`.
- A wide band, as in a large grid, goes to SuperLU.
- Where states are so well connected that the factors would be dense, GMRES iterates instead.
"""

from functools import cache
from typing import Protocol

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import gmres, splu

from forage_envs.layout import Array
from forage_envs.transitions import row_of_entries
from irl.planning import banded

# Work is counted in multiplications a state, for one banded factorisation. An n×n grid takes about n², which is S.
_REORDER_ABOVE = 200  # below this work, looking for a narrower band costs more than it saves
_SUPERLU_ABOVE = 8_000  # about a 90×90 grid. SuperLU has more overhead, but its work grows more slowly
_DENSE_ABOVE = 30  # work, in multiples of S. So much more than a flat world's means that no order avoids dense factors

_GMRES_TOLERANCE = 1e-12  # the planners' own
_GMRES_RESTART = 60  # steps in a cycle, each of which keeps one more vector of length S
_GMRES_CYCLES = 4  # a chain that needs more mixes too slowly for iteration, and is factorised after all
_GMRES_MOST_SIDES = 100  # GMRES starts afresh for each right-hand side, whereas one factorisation serves them all


class Solve(Protocol):
    """The solver of one system, for any right-hand sides."""

    def __call__(self, right_sides: Array, *, transposed: bool = False) -> Array:
        """Solve x = b + W·x for each row b of an (n, S) array, or x = b + Wᵀ·x if `transposed`."""


class Elimination:
    """The plan for solving systems on one pattern of transitions. It never changes, so threads may share one.

    Args:
        transitions: An (S·A, S) matrix. Only the places of its entries matter.

    Attributes:
        is_costly: Whether the band is too wide to eliminate, so that old factors are worth keeping.
        is_iterative: Whether the factors would be dense, so that systems are solved by GMRES.

    Example:
        Two states that swap, at a discount of 0.5: x₀ = 3 + x₁/2 and x₁ = x₀/2.

        >>> swap = sparse.csr_array([[0.0, 1], [1, 0]])
        >>> solve = Elimination(swap).factorise(swap.data, weights=np.ones((1, 2)), scale=0.5)
        >>> solve(np.array([[3.0, 0]]))
        array([[4., 2.]])
    """

    def __init__(self, transitions: sparse.csr_array) -> None:
        n_states = transitions.shape[1]
        self._entries = banded.Entries(
            row_start=transitions.indptr.astype(np.int32, copy=False),
            successor=transitions.indices.astype(np.int32, copy=False),
            n_actions=transitions.shape[0] // n_states,
        )
        envelope = _narrowest_envelope(self._entries)
        work = envelope.work()
        self.is_costly: bool = work > _SUPERLU_ABOVE
        self.is_iterative: bool = self.is_costly and work > _DENSE_ABOVE * n_states
        self._storage = None if self.is_costly else banded.plan_storage(self._entries, envelope)

    def factorise(self, probabilities: Array, weights: Array, scale: float) -> Solve:
        """A solver of x = b + W·x, for any right-hand sides b.

        Args:
            probabilities: One for each entry of the pattern.
            weights: The (A, S) weight of each action, such as a policy.
            scale: A factor on all the weights, such as the discount.
        """
        if self._storage is not None:
            return _banded_solver(self._storage, banded.factorise(self._storage, probabilities, weights, scale))
        system = _sparse_system(self._entries, probabilities, scale * weights)
        return _gmres_solver(system) if self.is_iterative else _superlu_solver(system)


def _sparse_system(entries: banded.Entries, probabilities: Array, weights: Array) -> sparse.csr_array:
    """The matrix I − W."""
    chain = _between_states(entries, probabilities * np.repeat(weights.T, np.diff(entries.row_start)))
    return sparse.eye_array(chain.shape[0], format="csr") - chain


def _between_states(entries: banded.Entries, values: Array) -> sparse.csr_array:
    """The (S, S) matrix that merges each state's actions into one row. It shares its indices with `entries`."""
    state_start = entries.row_start[:: entries.n_actions]
    n_states = len(state_start) - 1
    return sparse.csr_array((values, entries.successor, state_start), (n_states, n_states))


def _narrowest_envelope(entries: banded.Entries) -> banded.Envelope:
    """Within blocks, keep the states' own order, unless the reverse Cuthill–McKee order takes less work."""
    graph = _between_states(entries, np.ones(len(entries.successor), bool)).copy()
    graph.sum_duplicates()
    blocks = _blocks(graph)
    natural = banded.find_envelope(entries, blocks, np.arange(len(blocks)))
    if natural.work() <= _REORDER_ABOVE:
        return natural
    reordered = banded.find_envelope(entries, blocks, csgraph.reverse_cuthill_mckee(graph))
    return min(natural, reordered, key=banded.Envelope.work)


def _blocks(graph: sparse.csr_array) -> Array:
    """The block of each state, numbered so that no edge leads to a higher number."""
    blocks: Array = csgraph.connected_components(graph, connection="strong")[1]
    # SciPy numbers components in this way, but does not promise to. A single block is always right.
    if (blocks[graph.indices] > blocks[row_of_entries(graph)]).any():
        return np.zeros_like(blocks)
    return blocks


def _banded_solver(storage: banded.Storage, factors: Array) -> Solve:
    def solve(right_sides: Array, *, transposed: bool = False) -> Array:
        substitute = banded.substitute_transposed if transposed else banded.substitute
        return substitute(storage, factors, np.ascontiguousarray(right_sides))

    return solve


def _superlu_solver(system: sparse.csr_array) -> Solve:
    # SuperLU takes columns, which the transpose gives without a copy. A diagonally dominant matrix needs no pivoting.
    factors = splu(system.T, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})

    def solve(right_sides: Array, *, transposed: bool = False) -> Array:
        solutions: Array = factors.solve(right_sides.T, trans="N" if transposed else "T").T
        return solutions

    return solve


def _gmres_solver(system: sparse.csr_array) -> Solve:
    """Well-connected chains usually mix fast, so GMRES needs few steps. Where it does not get there, SuperLU does."""

    @cache
    def direct_solver() -> Solve:
        return _superlu_solver(system.copy())  # SuperLU sorts indices in place, and GMRES may be reading them

    def solve_one(right_side: Array, transposed: bool) -> Array:
        matrix = system.T if transposed else system
        solution: Array
        solution, failed = gmres(
            matrix, right_side, rtol=_GMRES_TOLERANCE, restart=_GMRES_RESTART, maxiter=_GMRES_CYCLES
        )
        if failed:
            solution = direct_solver()(right_side[None], transposed=transposed)[0]
        return solution

    def solve(right_sides: Array, *, transposed: bool = False) -> Array:
        if len(right_sides) > _GMRES_MOST_SIDES:
            return direct_solver()(right_sides, transposed=transposed)
        return np.array([solve_one(right_side, transposed) for right_side in right_sides])

    return solve
