"""Transitions laid out for planning."""

from functools import cached_property

import numpy as np
from scipy import sparse

from forage_envs.layout import Array
from irl.planning.linear import Elimination, Solve


class Dynamics:
    """(S·A, S) transitions, with the rows of terminal states emptied so that nothing follows them."""

    def __init__(self, transitions: sparse.csr_array, terminal: Array) -> None:
        self.n_states: int = transitions.shape[1]
        self.n_actions: int = transitions.shape[0] // self.n_states
        self.shape = self.n_actions, self.n_states
        self.live = (~terminal).astype(float)
        self._going_on = np.repeat(~terminal, np.diff(transitions.indptr[:: self.n_actions]))
        entries = np.arange(transitions.nnz, dtype=transitions.indptr.dtype)
        self.by_state = sparse.csr_array((entries, transitions.indices, transitions.indptr), transitions.shape)
        self.by_action = self.by_state[np.arange(transitions.shape[0]).reshape(self.n_states, -1).T.ravel()]
        self._action_major = self.by_action.data
        self.set_chances(transitions.data)

    def set_chances(self, chances: Array) -> None:
        """Other probabilities on the same pattern, as when a competitor changes its policy."""
        self.by_state.data = chances * self._going_on
        self.by_action.data = self.by_state.data.take(self._action_major)
        vars(self).pop("_reversed", None)

    def expect(self, values: Array) -> Array:
        """Σ P(s′|s, a)·values(s′): (S, …) to (A, S, …)."""
        return (self.by_action @ values).reshape(*self.shape, *values.shape[1:])

    def advance(self, flow: Array) -> Array:
        """Σ flow(a, s)·P(s′|s, a): (A, S) to (S,)."""
        return self._reversed @ flow.ravel()

    def chain(self, weights: Array) -> sparse.csr_array:
        """The (S, S) matrix Σₐ weights(a, s)·P(s′|s, a)."""
        table = self.by_state
        values = table.data * np.repeat(weights.T, np.diff(table.indptr))
        chain = sparse.csr_array((values, table.indices, table.indptr[:: self.n_actions]), (self.n_states,) * 2).copy()
        chain.sum_duplicates()
        chain.eliminate_zeros()
        return chain

    def factorise(self, policy: Array, discount: float | Array) -> Solve:
        """A solver of x = b + chain(policy·discount)·x."""
        if isinstance(discount, np.ndarray):
            policy, discount = policy * discount, 1.0
        return self.elimination.factorise(self.by_state.data, policy, float(discount))

    @cached_property
    def elimination(self) -> Elimination:
        return Elimination(self.by_state)

    @cached_property
    def _reversed(self) -> sparse.csr_array:
        return self.by_action.T.tocsr()
