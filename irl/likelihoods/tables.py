"""A model's tables, action-major, and the step from weights to a reward array."""

from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from forage_envs.layout import Array
from forage_envs.model import TabularModel
from forage_envs.transitions import row_of_entries
from irl.planning.dynamics import Dynamics


class Tables:
    """The options of each state, with Q = prior + R + γ·P·V.

    An option is an action, whose prior is 0 or, if masked, −∞. For the trajectory likelihood it is one of the `width`
    outcomes of an action, and its prior is that outcome's log-probability.
    """

    def __init__(
        self, dynamics: Dynamics, features: Any, base: Array, prior: Array, durations: Array | None, width: int = 1
    ) -> None:
        self.dynamics, self.width = dynamics, width
        by_action = np.arange(base.size).reshape(base.shape).T.ravel()
        self.features = features[by_action].T.tocsr() if sparse.issparse(features) else features.T.take(by_action, 1)
        self.base, self.prior = base.T.copy(), prior.T.copy()
        self.durations = None if durations is None else durations.T.copy()
        self.restricted = bool(prior.any())

    def reward(self, weights: Array) -> Array:
        reward = (weights @ self.features).reshape(self.base.shape)
        reward += self.base
        return reward

    def mean_features(self, policy: Array) -> Array:
        """E_π[φ], (K, S)."""
        if not sparse.issparse(self.features):
            return np.einsum("kas,as->ks", self.features.reshape(-1, *policy.shape), policy)
        return (self.features.multiply(policy.ravel()) @ self.sum_over_actions).toarray()

    def features_at(self, cells: Array) -> Array:
        chosen = self.features[:, cells]
        return chosen.toarray() if sparse.issparse(chosen) else np.ascontiguousarray(chosen)

    @cached_property
    def sum_over_actions(self) -> sparse.csr_array:
        return sparse.vstack([sparse.eye_array(self.dynamics.n_states)] * self.dynamics.n_actions, format="csr")


_BY_ACTION: WeakKeyDictionary[TabularModel, Tables] = WeakKeyDictionary()
_BY_OUTCOME: WeakKeyDictionary[TabularModel, Tables] = WeakKeyDictionary()


def action_tables(model: TabularModel) -> Tables:
    if model not in _BY_ACTION:
        dynamics, prior = Dynamics(model.transitions, model.terminal), np.where(model.action_mask, 0, -np.inf)
        _BY_ACTION[model] = Tables(dynamics, model.features, model.base_reward, prior, model.durations)
    return _BY_ACTION[model]


def outcome_tables(model: TabularModel) -> Tables:
    """Option a·width + j is the j-th stored outcome of action a, and leads there for certain."""
    if model not in _BY_OUTCOME:
        table = model.transitions
        widths = np.diff(table.indptr)[:, None]
        width = int(widths.max())
        entry = (table.indptr[:-1, None] + np.minimum(np.arange(width), widths - 1)).ravel()
        row, shape = row_of_entries(table)[entry], (model.n_states, model.n_actions * width)
        with np.errstate(divide="ignore"):
            prior = np.log(table.data[entry] * (np.arange(width) < widths).ravel() * model.action_mask.ravel()[row])
        certain = sparse.csr_array(
            (np.ones(len(entry)), table.indices[entry], np.arange(len(entry) + 1)), (len(entry), model.n_states)
        )
        features = model.features[row] if model.transition_features is None else model.transition_features[entry]
        base = model.base_reward.ravel()[row].reshape(shape)
        _BY_OUTCOME[model] = Tables(
            Dynamics(certain, model.terminal), features, base, prior.reshape(shape), None, width
        )
    return _BY_OUTCOME[model]
