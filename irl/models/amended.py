"""Models that lift an assumption of a foraging task. Unlike a wrapper's change, this one the animal plans for.

Each takes the task and the trials as the user has them, and shows its base model an amended copy.
"""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import override
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from forage_envs.layout import Array
from forage_envs.model import require_model
from forage_envs.task import Task
from forage_envs.worlds.amendments import with_leaving, with_stay_feature
from irl.data.dataset import Dataset
from irl.data.stops import with_leave_decisions
from irl.data.trials import Trials
from irl.models.enclosing import Enclosing
from irl.models.likelihood import Likelihood
from irl.models.logits import LogitFunction, Logits, Situations
from irl.models.model import Model
from irl.models.rollouts import Seed
from irl.models.term import Gradient, Term
from irl.parameters.parameter import Parameter
from irl.parameters.values import Params
from irl.planning.workspace import Workspace


class OncePerTask:
    """An amendment that is made once for each task, and kept for as long as that task lives."""

    def __init__(self, amend: Callable[[Task], Task]) -> None:
        self._amend = amend
        self._amended: WeakKeyDictionary[Task, Task] = WeakKeyDictionary()

    def __call__(self, task: Task) -> Task:
        """Give the amended task."""
        if task not in self._amended:
            self._amended[task] = self._amend(task)
        return self._amended[task]

    def __reduce__(self) -> tuple[type, tuple[object]]:
        return OncePerTask, (self._amend,)  # weak references cannot go to a worker


_with_stay_feature = OncePerTask(with_stay_feature)
_with_leaving = OncePerTask(with_leaving)


class Amended(Enclosing):
    """The base model, on an amended task."""

    @abstractmethod
    def amended(self, task: Task) -> Task:
        """Give the amended task. One that needs no amending is given back."""

    def _amended_trials(self, task: Task, trials: Trials) -> Trials:
        return trials

    @override
    def on_amended_task(self, task: Task) -> tuple[Model, Task]:
        return self.base.on_amended_task(self.amended(task))

    @override
    def amended_data(self, data: Dataset) -> Dataset:
        return self.base.amended_data(self._amended_once(data))

    @override
    def parameters(self, task: Task) -> Sequence[Parameter]:
        return self.base.parameters(self.amended(task))

    @override
    def logits(self, task: Task, situations: Situations) -> LogitFunction:
        return self.base.logits(self.amended(task), situations)

    @override
    def bind(self, data: Dataset) -> Likelihood:
        return self.base.bind(self._amended_once(data))

    @override
    def check(self, likelihood: Likelihood) -> None:
        self.base.check(likelihood)

    @override
    def gradient(self, term: Term) -> Gradient:
        return self.base.gradient(term)

    def _amended_once(self, data: Dataset) -> Dataset:
        return Dataset([(self.amended(task), self._amended_trials(task, trials)) for task, trials in data])


class FittedStay(Amended):
    """The cost of staying is the weight `stay`, and not a known number."""

    @override
    def amended(self, task: Task) -> Task:
        return task if "stay" in task.feature_names else _with_stay_feature(task)

    @override
    def describe(self) -> str:
        return f"{self.base.describe()} The cost of staying was fitted."


class Leaving(Amended):
    """A route that stops with food left ends in a decision to leave, whose value is the weight `leave`.

    The likelihood includes those decisions. The logits, and so the policy and the scores, are of the task's own
    actions, given that the animal goes on. A first choice from outside the array is always scored given that.
    """

    @override
    def amended(self, task: Task) -> Task:
        needs_amending = task.layout.leave_action is None or task.layout.has_approach
        return _with_leaving(task) if needs_amending else task

    @override
    def _amended_trials(self, task: Task, trials: Trials) -> Trials:
        if task.layout.leave_action is not None:
            return trials  # they say for themselves where the animal left
        trials.check(task)
        return with_leave_decisions(require_model(task), trials, self.settings.horizon)

    @override
    def logits(self, task: Task, situations: Situations) -> LogitFunction:
        with_leaving = super().logits(task, situations)
        own_actions = slice(task.n_actions)

        def given_that_it_goes_on(theta: Array, workspace: Workspace, *, with_slopes: bool) -> Logits:
            values, slopes = with_leaving(theta, workspace, with_slopes=with_slopes)
            return Logits(values[own_actions], slopes[:, own_actions])

        return given_that_it_goes_on

    @override
    def simulate(
        self,
        task: Task,
        params: Params,
        n: int,
        *,
        seed: Seed = None,
        max_steps: int | None = None,
        starts: ArrayLike | None = None,
    ) -> Trials:
        trials = self.base.simulate(self.amended(task), params, n, seed=seed, max_steps=max_steps, starts=starts)
        return trials.only(np.less(trials.action, task.n_actions))

    @override
    def describe(self) -> str:
        return f"{self.base.describe()} The animal could leave while food remained, for a fitted value."
