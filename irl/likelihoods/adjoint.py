"""A finite-horizon log-likelihood and its gradient in two passes, however many features there are.

With nₜ the counts, ℓ = Σ nₜ·(prior + scale·R) + Σ cₜ·Vₜ, where cₜ = factor·arrivalsₜ − departuresₜ. The backward pass
gives V. The forward pass carries c through the policy, as a visitation, and so finds what each reward is worth to ℓ.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from forage_envs.layout import Array
from irl.likelihoods.choices import Choices
from irl.likelihoods.discounting import SHAPES
from irl.planning import soft


def gradient_of(term: Choices) -> Callable[[Array], tuple[float, Array]]:
    """The log-likelihood and its gradient alone, by the cheaper of the two ways to get them."""

    def by_slopes(theta: Array) -> tuple[float, Array]:
        log_p, slopes = term(theta)
        return float(term.tally.counts @ log_p), slopes @ term.tally.counts

    suits = term.agent.horizon and term.agent.shape is SHAPES["exponential"] and not len(term.open_ended)
    return Adjoint(term) if suits else by_slopes


class Adjoint:
    """For exponential discounting with a horizon, where every outcome that is scored was recorded."""

    def __init__(self, term: Choices) -> None:
        self.agent, tables = term.agent, term.agent.tables
        dynamics, horizon = tables.dynamics, term.agent.horizon or 1
        places = np.tile(term.time, dynamics.n_actions), term.cells
        self.counts = sparse.csr_array((term.tally.counts, places), (horizon, tables.base.size))
        self.counts.eliminate_zeros()
        self.arrivals = np.roll((self.counts @ dynamics.by_action).toarray(), 1, axis=0)
        self.arrivals[0] = 0
        self.departures = (self.counts @ tables.sum_over_actions).toarray()
        self.constant = float(self.counts.data @ tables.prior.take(self.counts.indices))
        # Kept between calls, since fresh memory would cost as much as the arithmetic.
        self._policies, self._values = np.empty((horizon, *dynamics.shape)), np.zeros((horizon + 1, dynamics.n_states))

    def __call__(self, theta: Array) -> tuple[float, Array]:
        agent, dynamics, policies, values = self.agent, self.agent.tables.dynamics, self._policies, self._values
        rewards, factor = agent.rewards(theta), agent.factor(theta, 1)
        for t in range(len(policies) - 1, -1, -1):
            values[t] = soft.backup(dynamics, rewards.at(t), factor.value, values[t + 1], policies[t]).value

        scale, scale_slope = (np.ones(len(policies)), None) if rewards.scales is None else rewards.scales
        paid = self.counts @ rewards.plain.ravel()
        value = (
            self.constant
            + scale @ paid
            + factor.value * np.vdot(self.arrivals, values[:-1])
            - np.vdot(self.departures, values[:-1])
        )
        worth, carried, slope = (scale @ self.counts).reshape(dynamics.shape), np.zeros(dynamics.n_states), 0.0
        for t, flow in enumerate(policies):
            carried += self.arrivals[t]
            slope += factor.slopes[0] * (carried @ values[t])
            flow *= factor.value * carried - self.departures[t]
            carried = dynamics.advance(flow)
            if scale_slope is not None:
                slope += scale_slope[t] * (paid[t] + np.vdot(flow, rewards.plain))
                flow *= scale[t]
            worth += flow
        return float(value), np.append(agent.tables.features @ worth.ravel(), slope)
