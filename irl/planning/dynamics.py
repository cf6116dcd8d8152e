"""Transitions laid out for planning."""

import copy
from functools import cached_property

import numpy as np
from scipy import sparse

from forage_envs.layout import Array
from forage_envs.transitions import row_of_entries
from irl.planning.linear import Elimination, Solve

_MOST_DIAGONALS = 100  # above this, SciPy warns against storing a matrix by them
_MOST_PADDING = 2  # stored numbers for each entry; at about 3 the zeros would cost all that is saved


class Dynamics:
    """The probabilities P(s′|s, a), with the rows of terminal states zeroed so that nothing follows them.

    It never changes once built, so threads may share one.

    Args:
        transitions: The (S·A, S) probabilities, with state s and action a in row s·A + a.
        terminal: Whether each of the S states ends an episode.

    Attributes:
        n_states: S.
        n_actions: A.
        shape: (A, S), the shape of a reward or a policy.
        live: For each state, 0.0 if it is terminal and 1.0 if not.
        by_state: The (S·A, S) probabilities, with state s and action a in row s·A + a.
        by_action: The same probabilities, with state s and action a in row a·S + s. In single precision they may be
            stored by diagonals.

    Example:
        In state 0, action 0 stays and action 1 leads to state 1, which is terminal.

        >>> transitions = sparse.csr_array([[1.0, 0], [0, 1], [0, 1], [0, 1]])
        >>> dynamics = Dynamics(transitions, terminal=np.array([False, True]))
        >>> dynamics.expect(np.array([10.0, 20.0]))
        array([[10.,  0.],
               [20.,  0.]])
    """

    def __init__(self, transitions: sparse.csr_array, terminal: Array) -> None:
        self._fill(_Pattern(transitions, terminal), transitions.data)

    def _fill(self, pattern: _Pattern, probabilities: Array) -> None:
        self._pattern = pattern
        self.n_states = pattern.n_states
        self.n_actions = pattern.n_actions
        self.shape = (pattern.n_actions, pattern.n_states)
        self.live = pattern.live
        self.by_state = _with_data(pattern.leaves_live_state, probabilities * pattern.leaves_live_state.data)
        self.by_action = _with_data(pattern.entry_by_action, self.by_state.data.take(pattern.entry_by_action.data))

    def with_probabilities(self, probabilities: Array) -> Dynamics:
        """New dynamics on the same pattern, as when a competitor changes its policy.

        Args:
            probabilities: One for each stored entry of the original transitions, in their order.

        Returns:
            Dynamics that share with these all that depends on the pattern alone, such as the elimination.
        """
        dynamics = object.__new__(Dynamics)
        dynamics._fill(self._pattern, probabilities)
        return dynamics

    @cached_property
    def in_single_precision(self) -> Dynamics:
        """The same dynamics, for sweeps over float32 tables. Where exp is slow in double, those take a third less."""
        dynamics = self.with_probabilities(self.by_state.data.astype(np.float32))
        dynamics.live = self.live.astype(np.float32)
        dynamics.by_action = _by_diagonals_if_compact(dynamics.by_action)
        return dynamics

    @property
    def elimination(self) -> Elimination:
        """The plan for solving linear systems on this pattern, made when it is first needed."""
        return self._pattern.elimination

    def expect(self, values: Array) -> Array:
        """Look one step ahead: Σ P(s′|s, a)·values(s′) over s′, from (S, …) to (A, S, …)."""
        by_row: Array = self.by_action @ values
        return by_row.reshape(self.shape + values.shape[1:])

    def advance(self, flow: Array) -> Array:
        """Move one step on: Σ flow(a, s)·P(s′|s, a) over a and s, from (A, S) to (S,)."""
        arrivals: Array = self.by_successor @ flow.ravel()
        return arrivals

    def chain(self, weights: Array) -> sparse.csr_array:
        """The (S, S) matrix Σₐ weights(a, s)·P(s′|s, a), which for a policy is its Markov chain."""
        table = self.by_state
        values = table.data * np.repeat(weights.T, np.diff(table.indptr))
        state_start = table.indptr[:: self.n_actions]
        # Copied, because the two calls below rearrange the indices in place.
        chain = sparse.csr_array((values, table.indices, state_start), (self.n_states, self.n_states), copy=True)
        chain.sum_duplicates()
        chain.eliminate_zeros()
        return chain

    def factorise(self, policy: Array, discount: float | Array) -> Solve:
        """A solver of x = b + chain(policy·discount)·x, for any right-hand sides b."""
        if isinstance(discount, np.ndarray):
            return self.elimination.factorise(self.by_state.data, policy * discount, scale=1.0)
        return self.elimination.factorise(self.by_state.data, policy, scale=float(discount))

    @cached_property
    def by_successor(self) -> sparse.csr_array:
        """The (S, A·S) transpose of `by_action`, whose row lists the ways into a state."""
        return self.by_action.T.tocsr()


class _Pattern:
    """What follows from where the transitions have entries, whatever their probabilities.

    Attributes:
        leaves_live_state: Laid out as `Dynamics.by_state`. Whether each entry belongs to a state that is not terminal.
        entry_by_action: Laid out as `Dynamics.by_action`. The place of each entry in `Dynamics.by_state`.
    """

    def __init__(self, transitions: sparse.csr_array, terminal: Array) -> None:
        self.n_states: int = transitions.shape[1]
        self.n_actions: int = transitions.shape[0] // self.n_states
        self.live: Array = (~terminal).astype(float)

        entries_per_state = np.diff(transitions.indptr[:: self.n_actions])
        self.leaves_live_state = _with_data(transitions, np.repeat(~terminal, entries_per_state))

        entry_by_state = _with_data(transitions, np.arange(transitions.nnz, dtype=transitions.indptr.dtype))
        rows = np.arange(transitions.shape[0]).reshape(self.n_states, self.n_actions)
        self.entry_by_action = entry_by_state[rows.T.ravel()]

    @cached_property
    def elimination(self) -> Elimination:
        return Elimination(self.leaves_live_state)


def _by_diagonals_if_compact(matrix: sparse.csr_array) -> sparse.csr_array | sparse.dia_array:
    """A grid's moves lie on a few diagonals. Stored so, a product looks up no columns and takes a third as long."""
    diagonal_of_entries = matrix.indices - row_of_entries(matrix)
    n_diagonals = len(np.unique(diagonal_of_entries))
    n_stored = n_diagonals * matrix.shape[1]
    is_compact = n_diagonals <= _MOST_DIAGONALS and n_stored <= _MOST_PADDING * matrix.nnz
    return matrix.todia() if is_compact else matrix


def _with_data(matrix: sparse.csr_array, data: Array) -> sparse.csr_array:
    """Other values on the same indices. A shallow copy spares the constructor's checks of those indices."""
    result = copy.copy(matrix)
    result.data = data
    return result
