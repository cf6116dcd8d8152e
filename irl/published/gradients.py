"""The papers' objective, and their three gradients of it. All are means over trials."""

import numpy as np
from scipy import sparse

from forage_envs.layout import Array
from forage_envs.model import TabularModel
from irl.data.dataset import Dataset
from irl.data.trials import Trials
from irl.models.planner.planner import Planner
from irl.models.planner.tables import action_tables
from irl.models.planner.trajectory import without_unexpected_outcomes
from irl.planning import evaluation, soft
from irl.planning.workspace import Workspace


class Demonstrated:
    """Parameter vectors hold the weights, then the discount."""

    def __init__(self, model: TabularModel, data: Trials) -> None:
        usable = without_unexpected_outcomes(Dataset([(model, data)]))
        usable.require_decisions()
        ((_, data),), self.notes = usable, usable.notes
        self.tables, self.n_trials, self.horizon = action_tables(model), len(data), int(data.lengths.max())
        planner = Planner(likelihood="trajectory", horizon=self.horizon)
        (self.term,) = planner.bind(usable).terms
        self.parameters, self._workspace = Planner().parameters(model), Workspace()
        self.names, self._exact = [parameter.key for parameter in self.parameters], planner.gradient(self.term)
        self.initial = np.bincount(data.starts, minlength=model.n_states) / len(data)
        places = data.step, data.action * model.n_states + data.state
        visits = sparse.csr_array(
            (np.full(data.n_decisions, 1 / len(data)), places), (self.horizon, self.tables.prior.size)
        )
        self.visits = visits.toarray()
        self._values: Array | None = None

    def log_likelihood(self, theta: Array) -> float:
        return (
            float(self.term.tally.counts @ self.term.log_probabilities(theta, self._workspace, with_slopes=False)[0])
            / self.n_trials
        )

    def exact(self, theta: Array) -> Array:
        """Zheng, Eq. 3.9 and 3.10."""
        return self._exact(theta, self._workspace)[1] / self.n_trials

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
