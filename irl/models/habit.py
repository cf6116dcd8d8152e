"""A taste for the moves of one's own earlier trials."""

from collections.abc import Sequence
from typing import override

import numpy as np

from forage_envs.errors import InputError
from forage_envs.layout import Array
from forage_envs.task import Task
from irl.models.enclosing import Enclosing
from irl.models.likelihood import Likelihood
from irl.models.logits import LogitFunction, Logits, Situations, checked_logits
from irl.models.recall import HABIT, MEMORY, Recalling, TraceFunction, Traces
from irl.parameters.parameter import Parameter
from irl.planning.workspace import Workspace


class Habit(Enclosing):
    """An animal whose log-odds of a move rise by `habit`·h at the moment of choice. It does not plan for that.

    Each individual's h of each move starts at 0. After each trial it becomes m·h + (1 − m)·[the trial held that move],
    where m is `habit_memory`. So the trials need an order: see `sequence=` in the readers, and `Dataset.in_sequence`.
    Two animals each have their own moves and weight, and share the memory. The `policy` is that of a first trial.

    Args:
        base: The model of its choices without habit. By default, `irl.Planner()`.

    Example:
        >>> from forage_envs import TabularModel
        >>> from irl import Dataset, Trajectories
        >>> task = TabularModel([[[1], [1]]], [[[0], [1]]], ["sweet"])
        >>> [(_, trials)] = Dataset([(task, Trajectories([[0]] * 3, [[1]] * 3))]).in_sequence()
        >>> params = {"sweet": 0, "discount": 0, "habit": 2, "habit_memory": 0.5}
        >>> np.exp(Habit().scores(task, trials, params)).round(3)
        array([0.5  , 0.731, 0.818])
    """

    @property
    @override
    def remembers_trials(self) -> bool:
        return True

    @override
    def parameters(self, task: Task) -> Sequence[Parameter]:
        inherited = self.base.parameters(task)
        for parameter in inherited:
            if parameter.name in (HABIT, MEMORY.name):
                raise InputError(f"Habit adds {parameter.name}, but that name is taken. Rename the other.")
        weights = [Parameter(HABIT, owner=role) for role in task.roles or [None]]
        return (*inherited, *weights, MEMORY)

    @override
    def logits(self, task: Task, situations: Situations) -> LogitFunction:
        distinct, which = situations.distinct()
        base_logits = self.base.logits(task, distinct)
        base_shape = task.n_actions, len(distinct.state)
        n_inherited = len(self.base.parameters(task))
        traces_at = _traces(task, situations)
        is_own_move = situations.mover == np.arange(len(task.roles) or 1)[:, None, None]

        def with_habit(theta: Array, workspace: Workspace, *, with_slopes: bool) -> Logits:
            given = base_logits(theta[:n_inherited], workspace, with_slopes=with_slopes)
            planned = checked_logits(given, n_inherited, base_shape, with_slopes=with_slopes)
            weight = theta[n_inherited:-1][situations.mover]
            traces = traces_at(float(theta[-1]))
            values = planned.values.take(which, axis=-1) + weight * traces.values
            slopes = planned.slopes.take(which, axis=-1)
            if with_slopes:
                slopes = np.concatenate([slopes, is_own_move * traces.values, [weight * traces.slopes]])
            return Logits(values, slopes)

        return with_habit

    @override
    def check(self, likelihood: Likelihood) -> None:
        self.base.check(likelihood)  # the tests check the slopes of a built-in model

    @override
    def describe(self) -> str:
        return (
            f"{self.base.describe()} Habit added a bonus to each move at the moment of choice, in proportion to an "
            "exponentially weighted share of the individual's earlier trials that held that move."
        )


def _traces(task: Task, situations: Situations) -> TraceFunction:
    """Prepare to give the traces. Situations without a past are those of a first trial."""
    if isinstance(situations, Recalling):
        return situations.memory.traces(task)
    nothing = np.zeros((task.n_actions, len(situations.state)))
    return lambda memory: Traces(nothing, nothing)
