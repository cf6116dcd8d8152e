"""Derivatives backwards: a finite-horizon log-likelihood and its gradient in two passes, for any number of features.

With nₜ the counts at step t, the log-likelihood is linear in the rewards and the values:

    ℓ = Σ nₜ·(prior + scaleₜ·R) + Σ (factor·arrivalsₜ − departuresₜ)·Vₜ

The backward pass gives V and the policy. The forward pass carries the coefficients of V through that policy, as if they
were visits, and so finds ∂ℓ/∂R for every option. One product with the features then gives the weights' gradient.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from forage_envs.layout import Array
from irl.models.planner.equations import PlannerEquation
from irl.models.planner.task_planner import TaskPlanner
from irl.models.term import Term
from irl.planning import soft
from irl.planning.workspace import Workspace


class _Scratch(NamedTuple):
    """Kept between calls, since fresh memory would cost as much as the arithmetic."""

    policies: Array  # (T, A, S)
    values: Array  # (T + 1, S), of which the last row stays 0


class Adjoint:
    """The gradient of a term with exponential discounting and a horizon, where every scored outcome was recorded."""

    def __init__(self, planner: TaskPlanner, term: Term) -> None:
        self._planner = planner
        tables = planner.tables
        n_options, n_states = tables.prior.shape
        option, situation = np.indices(term.allowed.shape).reshape(2, -1)
        places = term.situations.step[situation], option * n_states + term.situations.state[situation]
        self._counts = sparse.csr_array((term.tally.counts, places), (planner.n_steps, n_options * n_states))
        self._counts.eliminate_zeros()

        self._arrivals = np.zeros((planner.n_steps, n_states))
        self._arrivals[1:] = (self._counts @ tables.dynamics.by_action).toarray()[:-1]
        self._departures = (self._counts @ tables.sum_over_actions).toarray()
        self._prior_total = float(self._counts.data @ tables.prior.take(self._counts.indices))

    def __call__(self, theta: Array, workspace: Workspace) -> tuple[float, Array]:
        """Give the log-likelihood and its gradient."""
        equation = self._planner.equation(theta)
        scratch = workspace.slot(self, self._new_scratch)
        discount = equation.discount(1)
        for step in reversed(range(self._planner.n_steps)):
            later, policy = scratch.values[step + 1], scratch.policies[step]
            scratch.values[step] = soft.backup(equation.dynamics, equation.reward(step), discount, later, policy).value

        scales = np.ones(self._planner.n_steps) if equation.scales is None else equation.scales[0]
        reward_by_step = self._counts @ equation.plain_reward.ravel()
        values = scratch.values[:-1]
        through_values = discount * np.vdot(self._arrivals, values) - np.vdot(self._departures, values)
        log_likelihood = self._prior_total + scales @ reward_by_step + through_values
        return float(log_likelihood), self._forward_pass(equation, scratch, scales, reward_by_step)

    def _forward_pass(
        self, equation: PlannerEquation, scratch: _Scratch, scales: Array, reward_by_step: Array
    ) -> Array:
        """Give the gradient. The policies are overwritten with the flows."""
        dynamics = equation.dynamics
        factor = equation.factor(1)
        reward_slopes = (scales @ self._counts).reshape(dynamics.shape)
        discount_slope = 0.0
        inflow = np.zeros(dynamics.n_states)
        for step, flow in enumerate(scratch.policies):
            inflow += self._arrivals[step]
            discount_slope += factor.slopes[0] * (inflow @ scratch.values[step])
            flow *= factor.value * inflow - self._departures[step]
            inflow = dynamics.advance(flow)
            if equation.scales is not None:
                scale, scale_slope = equation.scales[:, step]
                discount_slope += scale_slope * (reward_by_step[step] + np.vdot(flow, equation.plain_reward))
                flow *= scale
            reward_slopes += flow
        return np.append(equation.tables.features @ reward_slopes.ravel(), discount_slope)

    def _new_scratch(self) -> _Scratch:
        n_steps = self._planner.n_steps
        n_options, n_states = self._planner.tables.prior.shape
        return _Scratch(np.empty((n_steps, n_options, n_states)), np.zeros((n_steps + 1, n_states)))
