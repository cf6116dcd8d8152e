"""The soft planner that a set of parameters describes, and how its values change with them.

Both likelihoods back up Q = prior + scale·R + factor·P·V. The causal one has scale 1 and discounts through the
factor. The trajectory likelihood has factor 1 and scale γᵗ, and its options are outcomes, which makes V the log of
the partition function Z.
"""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from forage_envs.errors import InputError, require_size
from forage_envs.layout import Array
from forage_envs.model import TabularModel, require_model
from irl.likelihoods.discounting import LOOKAHEAD, SHAPES, Factor
from irl.likelihoods.settings import Settings
from irl.likelihoods.tables import action_tables, outcome_tables
from irl.planning import optimal, soft
from irl.planning.linear import Solve

MOST_SLOPES = 200_000_000


class Outlook(NamedTuple):
    """What the agent expects after its choice, at each of T decisions; T is 1 without a horizon."""

    values: Array  # (T, S)
    slopes: Array  # (P, T, S), or empty


class Agent:
    """Parameter vectors hold the weights, then the parameters of the shape of discounting."""

    def __init__(self, model: TabularModel, settings: Settings, *, noise_free: bool = False) -> None:
        require_model(model)
        self.whole_paths = settings.likelihood == "trajectory"
        if self.whole_paths and settings.horizon is None:
            raise InputError('likelihood="trajectory" needs a horizon here.')
        if settings.discounting == "elapsed" and model.durations is None:
            raise InputError("Discounting by elapsed time needs durations: give the world a speed and a handling time.")
        self.tables = outcome_tables(model) if self.whole_paths else action_tables(model)
        self.shape, self.horizon, self.noise_free = SHAPES[settings.discounting], settings.horizon, noise_free
        self.backup = optimal.backup if noise_free else soft.backup
        self.n_weights = len(model.feature_names)
        self.names = (*model.feature_names, *self.shape.names)
        self._factors: list[Solve | None] = [None]  # handed over by pop, so that the planner can free them
        self._last: tuple[Array, Outlook] | None = None
        self.require_room(self.tables.base.size * (self.horizon or 1))

    def require_room(self, entries: int) -> None:
        remedy = "Use fewer states or features, or a shorter horizon."
        require_size("This problem", entries, MOST_SLOPES, 40, remedy)

    def factor(self, theta: Array, k: int) -> Factor:
        if self.whole_paths:
            return Factor(1.0, (0.0,) * len(self.shape.names))
        return self.shape.factor(theta[self.n_weights :], k, self.tables.durations)

    def scales(self, theta: Array) -> Array:
        """The trajectory likelihood's weight on the reward at each time, then its slopes: (1 + shape's P, T)."""
        scales = np.zeros((1 + len(self.shape.names), self.horizon or 1))
        scales[0, 0] = 1
        for t in range(scales.shape[1] - 1):
            factor = self.shape.factor(theta[self.n_weights :], t, None)
            scales[:, t + 1] = scales[:, t] * factor.value + scales[0, t] * np.array([0, *factor.slopes])
        return scales

    def rewards(self, theta: Array) -> "Rewards":
        return Rewards(self, theta)

    def policies(self, theta: Array) -> Array:
        """(T, A, S)."""
        dynamics, rewards = self.tables.dynamics, self.rewards(theta)
        now = self.factor(theta, 0).value
        outlook = self.outlook(theta, with_slopes=False)
        chances = [self.backup(dynamics, rewards.at(t), now, later).policy for t, later in enumerate(outlook.values)]
        return np.reshape(chances, (len(chances), -1, self.tables.width, dynamics.n_states)).sum(axis=2)

    def outlook(self, theta: Array, with_slopes: bool = True) -> Outlook:
        rewards = self.rewards(theta)
        if self.horizon is None and self.shape.steady:
            return self._stationary(theta, rewards, with_slopes)
        if self.horizon is not None and (self.shape.steady or self.whole_paths):
            found = list(self._backward(theta, rewards, self.horizon, with_slopes))[::-1]
        else:
            spans = [LOOKAHEAD] if self.horizon is None else range(self.horizon, 0, -1)
            found = [deque(self._backward(theta, rewards, span, with_slopes), maxlen=1)[0] for span in spans]
        return Outlook(np.stack([value for value, _ in found]), np.stack([slopes for _, slopes in found], axis=1))

    def _stationary(self, theta: Array, rewards: "Rewards", with_slopes: bool) -> Outlook:
        dynamics, factor = self.tables.dynamics, self.factor(theta, 1)
        if self.noise_free:
            return Outlook(optimal.stationary(dynamics, rewards.at(1), factor.value)[None], np.empty(0))
        start = None
        if self._last is not None:
            last_theta, last = self._last
            start = last.values[0] + (theta - last_theta) @ last.slopes[:, 0]
        step, solve = soft.stationary(dynamics, rewards.at(1), factor.value, start, self._factors.pop())
        self._factors.append(solve if dynamics.elimination.is_costly else None)
        if not with_slopes:
            return Outlook(step.value[None], np.empty(0))
        outlook = Outlook(step.value[None], solve(self._direct(step, factor))[:, None])
        self._last = theta.copy(), outlook
        return outlook

    def _backward(
        self, theta: Array, rewards: "Rewards", span: int, with_slopes: bool
    ) -> Iterator[tuple[Array, Array]]:
        """Values and slopes with 0, 1, … span − 1 decisions to go."""
        dynamics = self.tables.dynamics
        value, slopes = np.zeros(dynamics.n_states), np.zeros((len(theta) * with_slopes, dynamics.n_states))
        yield value, slopes
        for k in range(span - 1, 0, -1):
            factor = self.factor(theta, k)
            step = self.backup(dynamics, rewards.at(k), factor.value, value)
            value = step.value
            if with_slopes:
                direct = self._direct(step, factor)
                if rewards.scales is not None:
                    direct[: self.n_weights] *= rewards.scales[0, k]
                    direct[self.n_weights :] = rewards.scales[1:, k, None] * (step.policy * rewards.plain).sum(axis=0)
                slopes = soft.backup_slopes(dynamics, step.policy, factor.value, direct, slopes)
            yield value, slopes

    def _direct(self, step: soft.Backup, factor: Factor) -> Array:
        """E_π[∂Q] with the later values held still, (P, S)."""
        through_factor = [
            np.einsum("as,as,as->s", step.policy, step.next_value, slope)[None]
            if isinstance(slope, np.ndarray)
            else slope * np.einsum("as,as->s", step.policy, step.next_value)[None]
            for slope in factor.slopes
        ]
        return np.concatenate([self.tables.mean_features(step.policy), *through_factor])


class Rewards:
    """prior + scale·R at each time."""

    def __init__(self, agent: Agent, theta: Array) -> None:
        self.plain, self.prior = agent.tables.reward(theta[: agent.n_weights]), agent.tables.prior
        self.scales = agent.scales(theta) if agent.whole_paths else None
        self.unscaled = self.plain + self.prior if agent.tables.restricted else self.plain

    def at(self, t: int) -> Array:
        return self.unscaled if self.scales is None else self.prior + self.scales[0, t] * self.plain
