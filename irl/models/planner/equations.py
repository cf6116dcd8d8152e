"""The planner's two Bellman equations. Their `theta` holds the weights, and then the parameters of the discounting."""

from abc import ABC, abstractmethod
from typing import NamedTuple, override

import numpy as np

from forage_envs.layout import Array
from irl.models.discounting import Factor, Shape
from irl.models.logits import Logits
from irl.models.settings import Settings
from irl.models.tables import Tables
from irl.planning import soft


class Cells(NamedTuple):
    """What is fixed about C options, each in one situation."""

    features: Array  # (K, C)
    base_reward: Array
    prior: Array
    durations: Array | None
    step: Array


class PlannerEquation(ABC):
    """Q = prior + scale·R + factor·P·V, at one parameter vector.

    Attributes:
        plain_reward: (A, S) R, without the prior or the scale.
        scales: (1 + the shape's parameters, T) the scale at each step and then its slopes, or None if it is always 1.
    """

    scales: Array | None = None

    def __init__(self, tables: Tables, settings: Settings, theta: Array) -> None:
        self.tables = tables
        self.dynamics = tables.dynamics
        self.shape = settings.shape
        self.theta = theta
        self.n_weights = tables.features.shape[0]
        self.weights = theta[: self.n_weights]
        self.shape_values = theta[self.n_weights :]
        self.plain_reward = tables.reward(self.weights)

    @abstractmethod
    def reward(self, k: int) -> Array:
        """Give prior + scale·R for the decision k moves from now."""

    @abstractmethod
    def factor(self, k: int) -> Factor:
        """Give the weight, at that decision, of all that follows it."""

    @abstractmethod
    def direct_slopes(self, k: int, backup: soft.Backup, later: Array) -> Array:
        """Give E_π[∂Q], (P, S), with the later values held still."""

    @abstractmethod
    def logits(self, cells: Cells, next_value: Array, next_slopes: Array) -> Logits:
        """Complete Q, (C,), and its slopes, from each cell's P·V and P·∂V. It may overwrite `next_slopes`."""

    def discount(self, k: int) -> soft.Discount:
        """Give the factor without its slopes."""
        return self.factor(k).value


class CausalEquation(PlannerEquation):
    """The agent discounts from wherever it now is: the scale is 1, and the factor is the discount."""

    def __init__(self, tables: Tables, settings: Settings, theta: Array) -> None:
        super().__init__(tables, settings, theta)
        self._reward = self.plain_reward + tables.prior if tables.has_prior else self.plain_reward

    @override
    def reward(self, k: int) -> Array:
        return self._reward

    @override
    def factor(self, k: int) -> Factor:
        return self.shape.factor(self.shape_values, k, self.tables.durations)

    @override
    def direct_slopes(self, k: int, backup: soft.Backup, later: Array) -> Array:
        rows = [self.tables.mean_features(backup.policy)]
        for slope in self.factor(k).slopes:
            # Each sum is one pass, with no (A, S) product held in memory.
            if isinstance(slope, np.ndarray):
                row = np.einsum("as,as,as->s", backup.policy, backup.next_value, slope)
            else:
                row = slope * np.einsum("as,as->s", backup.policy, backup.next_value)
            rows.append(row[None])
        return np.concatenate(rows)

    @override
    def logits(self, cells: Cells, next_value: Array, next_slopes: Array) -> Logits:
        factor = self.shape.factor(self.shape_values, 0, cells.durations)
        reward = self.weights @ cells.features + cells.base_reward
        values = cells.prior + reward + factor.value * next_value
        slopes = next_slopes
        if len(slopes):
            slopes *= factor.value
            slopes[: self.n_weights] += cells.features
            for row, slope in enumerate(factor.slopes, start=self.n_weights):
                slopes[row] += slope * next_value
        return Logits(values, slopes)


class TrajectoryEquation(PlannerEquation):
    """The agent discounts from the start of the trial: the scale is γᵗ, and the factor is 1.

    Its options are outcomes, and their prior is their log-probability, which makes V the log of the partition function.
    """

    scales: Array

    def __init__(self, tables: Tables, settings: Settings, theta: Array) -> None:
        super().__init__(tables, settings, theta)
        self.scales = _scales(self.shape, self.shape_values, settings.horizon or 1)

    @override
    def reward(self, k: int) -> Array:
        reward: Array = self.tables.prior + self.scales[0, k] * self.plain_reward
        return reward

    @override
    def factor(self, k: int) -> Factor:
        return Factor(1.0, slopes=(0.0,) * len(self.shape_values))

    @override
    def direct_slopes(self, k: int, backup: soft.Backup, later: Array) -> Array:
        by_weights = self.scales[0, k] * self.tables.mean_features(backup.policy)
        mean_reward = (backup.policy * self.plain_reward).sum(axis=0)
        by_discounting = self.scales[1:, k, None] * mean_reward
        return np.concatenate([by_weights, by_discounting])

    @override
    def logits(self, cells: Cells, next_value: Array, next_slopes: Array) -> Logits:
        scales = self.scales[:, cells.step]
        reward = self.weights @ cells.features + cells.base_reward
        values = cells.prior + scales[0] * reward + next_value
        slopes = next_slopes
        if len(slopes):
            slopes[: self.n_weights] += scales[0] * cells.features
            slopes[self.n_weights :] += scales[1:] * reward
        return Logits(values, slopes)


def _scales(shape: Shape, shape_values: Array, horizon: int) -> Array:
    """Multiply the factors up to each step, and carry their slopes along by the product rule."""
    scales = np.zeros((1 + len(shape_values), horizon))
    scales[0, 0] = 1
    for step in range(horizon - 1):
        factor = shape.factor(shape_values, step, None)
        scales[:, step + 1] = scales[:, step] * factor.value
        scales[1:, step + 1] += scales[0, step] * np.array(factor.slopes)
    return scales
