"""Richer models wrap simpler ones."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import override

import numpy as np

from forage_envs.errors import InputError, listed
from forage_envs.layout import Array
from forage_envs.task import Task
from irl.models.enclosing import Enclosing
from irl.models.logits import LogitFunction, Logits, Situations, checked_logits
from irl.parameters.parameter import Parameter
from irl.planning.workspace import Workspace


@dataclass(frozen=True, eq=False)
class Wrapper(Enclosing):
    """A model that changes another's choices at the moment of choosing. The animal does not plan for the change.

    A subclass gives `own_parameters` and `adjust`; docs/architecture.md has a whole example. It is always fitted to
    the actions alone, even round a planner with the trajectory likelihood.

    Args:
        base: The model that is wrapped, which may be another wrapper.
    """

    @abstractmethod
    def own_parameters(self, task: Task) -> Sequence[Parameter]:
        """List the parameters that the wrapper adds.

        Args:
            task: The task.

        Returns:
            Parameters that the base model does not have.
        """

    @abstractmethod
    def adjust(self, logits: Logits, values: Array, task: Task, situations: Situations) -> Logits:
        """Change the base model's choices.

        Args:
            logits: The base model's, which are −∞ for an action that is not allowed. `logits.normalised()` gives
                log-probabilities.
            values: The value of each of `own_parameters`.
            task: The task.
            situations: Where, when and by whom the choices are made.

        Returns:
            New logits. Their slopes have the base model's rows, and then one for each of `own_parameters`.
            Whatever they hold for an action that is not allowed is ignored.
        """

    @override
    def parameters(self, task: Task) -> Sequence[Parameter]:
        inherited = self.base.parameters(task)
        own = self.own_parameters(task)
        if not isinstance(own, Sequence) or not all(isinstance(parameter, Parameter) for parameter in own):
            raise InputError(f"{type(self).__name__}.own_parameters must return a list of irl.Parameter; got {own!r}.")
        keys = {parameter.key for parameter in inherited}
        for parameter in own:
            if parameter.key in keys:
                raise InputError(f"{type(self).__name__} adds {parameter.key}, but that name is taken. Choose another.")
            keys.add(parameter.key)
        return (*inherited, *own)

    @override
    def logits(self, task: Task, situations: Situations) -> LogitFunction:
        base_logits = self.base.logits(task, situations)
        n_inherited = len(self.base.parameters(task))
        allowed = task.allowed(situations.state).T

        def adjusted_logits(theta: Array, workspace: Workspace, *, with_slopes: bool) -> Logits:
            logits = base_logits(theta[:n_inherited], workspace, with_slopes=with_slopes)
            adjusted = self.adjust(logits, theta[n_inherited:], task, situations)
            values, slopes = checked_logits(adjusted, len(theta), allowed.shape, with_slopes=with_slopes)
            values = np.where(allowed, values, -np.inf)
            if np.isnan(values).any() and not np.isnan(logits.values).any():
                raise self._not_a_number(task, theta)
            return Logits(values, np.where(allowed, slopes, 0.0))

        return adjusted_logits

    @override
    def describe(self) -> str:
        return f"{self.base.describe()} The choices were adjusted by the model {type(self).__name__}."

    def _not_a_number(self, task: Task, theta: Array) -> InputError:
        values = (f"{parameter.key}={value:g}" for parameter, value in zip(self.parameters(task), theta, strict=True))
        return InputError(f"{type(self).__name__} gave logits that are not a number at {listed(values)}.")
