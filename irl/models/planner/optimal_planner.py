"""The model of demonstrations that have no noise, and a smooth stand-in by which to search it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self, override

import numpy as np

from forage_envs.layout import Array
from forage_envs.model import require_model
from forage_envs.task import Task
from irl.models.likelihood import Likelihood
from irl.models.logits import LogitFunction, Logits, Situations
from irl.models.model import Model
from irl.models.planner.planner import Planner
from irl.models.planner.task_planner import OptionLogits, TaskPlanner
from irl.models.settings import Settings
from irl.parameters.parameter import Parameter
from irl.planning.optimal import TIE
from irl.planning.workspace import Workspace

# The log-odds of a move that is not among the best: too low to show in a log-likelihood, and yet not −∞, so that one
# held-out surprise does not swallow every other score.
NOT_BEST = -30.0
PRECISION = Parameter("precision", lower=1.0)


@dataclass(frozen=True)
class _WithoutSoftness(Model):
    """Plans by V = max Q, with the horizon and the discounting of `planner`."""

    planner: Planner = field(default_factory=Planner)

    @property
    @override
    def settings(self) -> Settings:
        return self.planner.settings

    @override
    def with_settings(self, settings: Settings) -> Self:
        return replace(self, planner=self.planner.with_settings(settings))

    @override
    def check(self, likelihood: Likelihood) -> None:
        pass  # the tests check the slopes of a built-in model

    @override
    def parameters(self, task: Task) -> Sequence[Parameter]:
        return self.planner.parameters(task)

    def _optimal_q(self, task: Task, situations: Situations) -> LogitFunction:
        settings = self.settings.updated(likelihood="causal")
        return OptionLogits(TaskPlanner(require_model(task), settings, noise_free=True), situations)


class OptimalPlanner(_WithoutSoftness):
    """An animal that always makes one of the best moves, and shares ties evenly.

    The soft planner does not become this as its reward grows. It goes on favouring the tied move that keeps more ways
    open, by an amount that the discount sets, and so it takes the breaking of ties for evidence.
    """

    @override
    def logits(self, task: Task, situations: Situations) -> LogitFunction:
        optimal_q = self._optimal_q(task, situations)

        def best_or_not(theta: Array, workspace: Workspace, *, with_slopes: bool) -> Logits:
            q = optimal_q(theta, workspace, with_slopes=False).values
            no_change = np.zeros((len(theta) if with_slopes else 0, *q.shape))
            return Logits(np.where(_ties_with_best(q), 0.0, NOT_BEST), no_change)

        return best_or_not

    @override
    def describe(self) -> str:
        return f"{self.planner.describe()} The choices showed no graded noise, so planning was optimal and not soft."


@dataclass(frozen=True)
class SmoothedOptimalPlanner(_WithoutSoftness):
    """The softmax of the optimal Q. It has slopes to climb, and tends to `OptimalPlanner` as the reward grows.

    Args:
        has_precision: Whether a further parameter multiplies Q, which is needed where part of the reward is known and
            cannot grow with the weights.
    """

    has_precision: bool = False

    @override
    def parameters(self, task: Task) -> Sequence[Parameter]:
        return (*super().parameters(task), *([PRECISION] if self.has_precision else []))

    @override
    def logits(self, task: Task, situations: Situations) -> LogitFunction:
        optimal_q = self._optimal_q(task, situations)
        n_planned = len(self.planner.parameters(task))
        allowed = task.allowed(situations.state).T

        def smoothed(theta: Array, workspace: Workspace, *, with_slopes: bool) -> Logits:
            q, slopes = optimal_q(theta[:n_planned], workspace, with_slopes=with_slopes)
            q, slopes = _level_ties(Logits(q, slopes), n_weights=len(task.feature_names))
            if not self.has_precision:
                return Logits(q, slopes)
            precision = theta[n_planned]
            return Logits(precision * q, np.concatenate([precision * slopes, [np.where(allowed, q, 0.0)]]))

        return smoothed


def _ties_with_best(q: Array) -> Array:
    best = q.max(axis=0)
    is_tied: Array = q >= best - TIE * np.abs(best)
    return is_tied


def _level_ties(logits: Logits, n_weights: int) -> Logits:
    """Remove the rounding between moves that tie with the best, which a large scale would magnify into a preference."""
    q, slopes = logits
    is_tied = _ties_with_best(q)
    best_slopes = slopes[:, q.argmax(axis=0), np.arange(q.shape[1])][:, None]
    # A tie that other weights would break, as every one is when they are all 0, must keep its slopes.
    weight_gaps = np.abs(slopes - best_slopes)[:n_weights]
    stays_tied = is_tied & (weight_gaps <= TIE * np.abs(best_slopes[:n_weights])).all(axis=0)
    return Logits(np.where(is_tied, q.max(axis=0), q), np.where(stays_tied, best_slopes, slopes))
