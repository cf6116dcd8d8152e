"""The papers' objective, and their three gradients of it. All are means over trials."""

import numpy as np
from scipy import sparse

from forage_envs.layout import Array
from forage_envs.model import TabularModel
from irl.data.trajectories import Trajectories
from irl.fitting import as_pairs, without_impossible
from irl.likelihoods.adjoint import gradient_of
from irl.likelihoods.choices import Choices
from irl.likelihoods.settings import Settings
from irl.likelihoods.tables import action_tables
from irl.planning import evaluation, soft


class Demonstrated:
    """Parameter vectors hold the weights, then the discount."""

    def __init__(self, model: TabularModel, data: Trajectories) -> None:
        ((_, data),), self.notes = without_impossible(as_pairs(model, data))
        self.tables, self.n_trials, self.horizon = action_tables(model), len(data), int(data.lengths.max())
        self.term = Choices(model, data, Settings("trajectory", self.horizon))
        self.names, self._exact = self.term.names, gradient_of(self.term)
        self.initial = np.bincount(data.starts, minlength=model.n_states) / len(data)
        places = data.step, data.action * model.n_states + data.state
        visits = sparse.csr_array(
            (np.full(data.n_decisions, 1 / len(data)), places), (self.horizon, self.tables.base.size)
        )
        self.visits = visits.toarray()
        self._values: Array | None = None

    def log_likelihood(self, theta: Array) -> float:
        return float(self.term.tally.counts @ self.term(theta, with_slopes=False)[0]) / self.n_trials

    def exact(self, theta: Array) -> Array:
        """Zheng, Eq. 3.9 and 3.10."""
        return self._exact(theta)[1] / self.n_trials

    def time_indexed(self, theta: Array) -> Array:
        """Zheng, Eq. 3.11 and 3.12: the stationary policy's visits at each step stand in for the model's."""
        return self._against(theta, self._expected_visits(theta))

    def summed(self, theta: Array) -> Array:
        """Giwa and Lee, Eq. 4 and 5: one frequency, over all steps, stands in for every step's."""
        return self._against(theta, self._expected_visits(theta).mean(axis=0))

    def _expected_visits(self, theta: Array) -> Array:
        tables = self.tables
        step, _ = soft.stationary(tables.dynamics, tables.reward(theta[:-1]) + tables.prior, theta[-1], self._values)
        self._values = step.value
        visits = evaluation.visits_by_step(tables.dynamics, [step.policy] * self.horizon, self.initial)
        return np.reshape(list(visits), self.visits.shape)

    def _against(self, theta: Array, expected: Array) -> Array:
        surplus, steps, discount = self.visits - expected, np.arange(self.horizon), theta[-1]
        by_step = surplus @ self.tables.reward(theta[:-1]).ravel()
        slopes = steps * discount ** np.maximum(steps - 1, 0)
        return np.append(self.tables.features @ (discount**steps @ surplus), slopes @ by_step)
