"""A task's tables laid out for the solver, action-major, and the step from weights to a reward array."""

from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from forage_envs.layout import Array
from forage_envs.model import TabularModel
from irl.planning.dynamics import Dynamics


class Tables:
    """The options of each state, for Q = prior + R + γ·P·V.

    Attributes:
        dynamics: The transitions.
        features: (K, A·S), dense or sparse.
        base_reward: (A, S) the known part of the reward.
        prior: (A, S) log-odds that the weights do not touch: 0, or −∞ for an option that cannot be taken.
        durations: (A, S) the time that each option takes, if the task says.
    """

    features: Array | sparse.csr_array

    def __init__(self, task: TabularModel, prior: Array) -> None:
        self.dynamics = Dynamics(task.transitions, task.terminal)
        action_major_rows = np.arange(prior.size).reshape(prior.shape).T.ravel()
        if isinstance(task.features, np.ndarray):
            self.features = task.features.T.take(action_major_rows, axis=1)
        else:
            self.features = task.features[action_major_rows].T.tocsr()
        self.base_reward = task.base_reward.T.copy()
        self.prior = prior.T.copy()
        self.has_prior = bool(prior.any())
        self.durations = None if task.durations is None else task.durations.T.copy()

    def reward(self, weights: Array) -> Array:
        """Give the (A, S) reward, without the prior."""
        reward: Array = (weights @ self.features).reshape(self.base_reward.shape)
        reward += self.base_reward
        return reward

    def mean_features(self, policy: Array) -> Array:
        """Give each state's features averaged over an (A, S) policy, as (K, S)."""
        if isinstance(self.features, np.ndarray):
            return np.asarray(np.einsum("kas,as->ks", self.features.reshape(-1, *policy.shape), policy))
        weighted = self.features.multiply(policy.ravel())
        return np.asarray((weighted @ self.sum_over_actions).toarray())

    @cached_property
    def sum_over_actions(self) -> sparse.csr_array:
        """The (A·S, S) matrix that adds up each state's options."""
        return sparse.vstack([sparse.eye_array(self.dynamics.n_states)] * self.dynamics.n_actions, format="csr")


# Tasks and tables never change, so each task is laid out once, for as long as it lives.
_TABLES: WeakKeyDictionary[TabularModel, Tables] = WeakKeyDictionary()


def action_tables(task: TabularModel) -> Tables:
    """Give the tables whose options are the task's actions."""
    if task not in _TABLES:
        _TABLES[task] = Tables(task, prior=np.where(task.action_mask, 0, -np.inf))
    return _TABLES[task]
