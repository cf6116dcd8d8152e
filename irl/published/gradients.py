"""The papers' objective, and their three gradients of it."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from forage_envs.layout import Array
from forage_envs.model import TabularModel
from irl.data.dataset import Dataset
from irl.data.trials import Trials
from irl.models.planner.planner import Planner
from irl.models.planner.trajectory import without_unexpected_outcomes
from irl.models.tables import action_tables
from irl.planning import evaluation, soft
from irl.planning.workspace import Workspace


@dataclass
class _LastSolution:
    """The soft values at the previous iterate, from which the next are solved."""

    value: Array | None = None


class Objective:
    """The trajectory log-likelihood of some trials, with the longest as its horizon, as a mean over the trials.

    It never changes: warm starts live in the caller's workspace. `theta` holds the weights, and then the discount.

    Attributes:
        parameters: What the entries of `theta` stand for.
        names: Their keys.
        notes: Sentences about any trials that were left out.
    """

    def __init__(self, task: TabularModel, trials: Trials) -> None:
        usable = without_unexpected_outcomes(Dataset([(task, trials)]))
        usable.require_decisions()
        trials = usable.pairs[0].trials
        self.parameters = Planner().parameters(task)
        self.names = [parameter.key for parameter in self.parameters]
        self.notes = usable.notes

        self._n_trials = len(trials)
        self._horizon = usable.longest
        planner = Planner(likelihood="trajectory", horizon=self._horizon)
        (self._term,) = planner.bind(usable).terms
        self._value_and_gradient = planner.gradient(self._term)

        self._tables = action_tables(task)
        self._initial = np.bincount(trials.starts, minlength=task.n_states) / len(trials)
        self._observed_visits = _observed_visits(task, trials, self._horizon)

    def log_likelihood(self, theta: Array, workspace: Workspace) -> float:
        """Give the objective's value."""
        log_p, _ = self._term.log_probabilities(theta, workspace, with_slopes=False)
        return float(self._term.tally.counts @ log_p) / self._n_trials

    def exact_gradient(self, theta: Array, workspace: Workspace) -> Array:
        """Give its true gradient (Zheng, Eq. 3.9 and 3.10)."""
        _, gradient = self._value_and_gradient(theta, workspace)
        return gradient / self._n_trials

    def visitation_gradient(self, theta: Array, workspace: Workspace) -> Array:
        """Let the stationary policy's visits at each step stand in for the model's (Zheng, Eq. 3.11 and 3.12)."""
        return self._gradient_from(theta, self._expected_visits(theta, workspace))

    def summed_gradient(self, theta: Array, workspace: Workspace) -> Array:
        """Let one frequency of visits, over all steps, stand in for every step's (Giwa and Lee, Eq. 4 and 5)."""
        return self._gradient_from(theta, self._expected_visits(theta, workspace).mean(axis=0))

    def _expected_visits(self, theta: Array, workspace: Workspace) -> Array:
        """Give the stationary policy's chance of each decision at each step, as (T, A·S)."""
        weights, discount = theta[:-1], theta[-1]
        dynamics = self._tables.dynamics
        reward = self._tables.reward(weights) + self._tables.prior
        last = workspace.slot(self, _LastSolution)
        solution, _ = soft.stationary(dynamics, reward, discount, last.value)
        last.value = solution.value
        visits = evaluation.visits_by_step(dynamics, [solution.policy] * self._horizon, self._initial)
        return np.reshape(list(visits), self._observed_visits.shape)

    def _gradient_from(self, theta: Array, expected_visits: Array) -> Array:
        """Differentiate the discounted reward of the observed visits, less that of the expected ones."""
        weights, discount = theta[:-1], theta[-1]
        steps = np.arange(self._horizon)
        surplus_visits = self._observed_visits - expected_visits
        by_weights = self._tables.features @ (discount**steps @ surplus_visits)

        surplus_reward = surplus_visits @ self._tables.reward(weights).ravel()
        power_slopes = steps * discount ** np.maximum(steps - 1, 0)  # of γᵗ
        return np.append(by_weights, power_slopes @ surplus_reward)


def _observed_visits(task: TabularModel, trials: Trials, horizon: int) -> Array:
    """Give the share of trials that made each decision at each step, as (T, A·S)."""
    shares = np.full(trials.n_decisions, 1 / len(trials))
    cells = trials.action * task.n_states + trials.state
    visits = sparse.csr_array((shares, (trials.step, cells)), shape=(horizon, task.n_actions * task.n_states))
    return np.asarray(visits.toarray())
