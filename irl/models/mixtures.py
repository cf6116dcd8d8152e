"""Models in which a share of the choices is not the planner's at all."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, override

import numpy as np

from forage_envs.errors import InputError
from forage_envs.layout import Array
from forage_envs.task import Task
from irl.data.decisions import Decisions
from irl.models.likelihood import Likelihood
from irl.models.logits import Logits, Situations
from irl.models.term import Term
from irl.models.wrapper import Wrapper
from irl.parameters.parameter import Parameter
from irl.planning.workspace import Workspace

# Where searches begin. From a high lapse rate one can settle on "mostly random, and otherwise perfect". From a rate of
# interruption that explains every stop, leaving has no effect, and cannot be brought back.
_LAPSE_GUESS = 0.05
_INTERRUPTION_GUESS = 1e-4
LEAST_SHARE = 1e-12  # in place of 0, where the slope of an otherwise impossible choice would be infinite


class Mixture(Wrapper):
    """P = (1 − share)·the base model's + share·a fixed distribution."""

    share: ClassVar[Parameter]

    @staticmethod
    @abstractmethod
    def unplanned(task: Task, allowed: Array) -> Array:
        """Give the fixed distribution.

        Args:
            task: The task.
            allowed: (A, N) whether each action can be taken in each situation.

        Returns:
            (A, N) probabilities.
        """

    @override
    def own_parameters(self, task: Task) -> Sequence[Parameter]:
        return [self.share]

    @override
    def adjust(self, logits: Logits, values: Array, task: Task, situations: Situations) -> Logits:
        share = min(max(values[0], LEAST_SHARE), 1 - LEAST_SHARE)
        log_planned, slopes = logits.normalised()
        with np.errstate(divide="ignore"):
            log_unplanned = np.log(self.unplanned(task, task.allowed(situations.state).T))
        log_mixed = np.logaddexp(math.log1p(-share) + log_planned, math.log(share) + log_unplanned)
        planned_ratio = np.exp(log_planned - log_mixed)
        share_slope = np.exp(log_unplanned - log_mixed) - planned_ratio
        return Logits(log_mixed, np.concatenate([(1 - share) * planned_ratio * slopes, [share_slope]]))

    @override
    def choice_term(self, decisions: Decisions) -> Term:
        term = super().choice_term(decisions)
        planner = self.base
        while isinstance(planner, Mixture):
            planner = planner.base
        planned_logits = planner.logits(decisions.task, term.situations)
        n_planned = len(planner.parameters(decisions.task))

        def unmixed(theta: Array, workspace: Workspace, *, with_slopes: bool) -> Logits:
            values, slopes = planned_logits(theta[:n_planned], workspace, with_slopes=with_slopes)
            return Logits(values, np.pad(slopes, ((0, len(theta) - n_planned), (0, 0), (0, 0))))

        return replace(term, unmixed=unmixed)

    @override
    def check(self, likelihood: Likelihood) -> None:
        self.base.check(likelihood)  # the tests check the slopes of a built-in model


class Lapse(Mixture):
    """An animal that now and then chooses at random. It does not plan for that.

    The parameter `lapse` is the share of choices that is uniform among the allowed ones. Two animals share one.

    Args:
        base: The model of its other choices. By default, `irl.Planner()`.

    Example:
        >>> from forage_envs import TabularModel
        >>> task = TabularModel([[[1], [1]]], [[[0], [1]]], ["sweet"])
        >>> Lapse().policy(task, {"sweet": 50, "discount": 0.5, "lapse": 0.2}).round(3)
        array([[0.1, 0.9]])
    """

    share = Parameter("lapse", lower=0, upper=1, guess=_LAPSE_GUESS)

    @staticmethod
    @override
    def unplanned(task: Task, allowed: Array) -> Array:
        uniform: Array = allowed / allowed.sum(axis=0)
        return uniform

    @override
    def describe(self) -> str:
        return f"{self.base.describe()} A share of the choices were lapses, uniform among the allowed ones."


class Interruption(Mixture):
    """A trial that is broken off looks like one that the animal left, but does not depend on the food that remains.

    The parameter `interruption` is the chance of that before each choice.
    """

    share = Parameter("interruption", lower=0, upper=1, guess=_INTERRUPTION_GUESS)

    @override
    def own_parameters(self, task: Task) -> Sequence[Parameter]:
        if task.layout.leave_action is None or task.roles:
            raise InputError("interruption is for a lone forager that may leave, so give leave too.")
        return super().own_parameters(task)

    @staticmethod
    @override
    def unplanned(task: Task, allowed: Array) -> Array:
        stopping = np.zeros(allowed.shape)
        stopping[task.layout.leave_action] = 1
        return stopping

    @override
    def describe(self) -> str:
        return f"{self.base.describe()} Before each choice, a trial had a constant chance of being interrupted."
