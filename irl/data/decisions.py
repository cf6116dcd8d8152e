"""The choices within trials, as one flat table whatever the number of animals."""

from collections.abc import Callable

import numpy as np

from forage_envs.layout import Array
from forage_envs.task import Task
from irl.data.trials import Trials


class Decisions:
    """Every choice in some trials, which are checked against their task: the first animal's, then the next one's.

    Each column is made when it is asked for, since most fits need only the states and the actions.
    """

    def __init__(self, task: Task, trials: Trials) -> None:
        trials.check(task)
        self.task = task
        self.trials = trials
        self._by_mover = trials.by_mover(task)

    @property
    def n_movers(self) -> int:
        """The number of animals."""
        return len(self._by_mover)

    @property
    def state(self) -> Array:
        """The state in which each choice was made."""
        return self._column(lambda own: own.state)

    @property
    def action(self) -> Array:
        """The action that was chosen."""
        return self._column(lambda own: own.action)

    @property
    def trial(self) -> Array:
        """The trial of each choice."""
        return self._column(lambda own: own.trial)

    @property
    def step(self) -> Array:
        """The number of each choice within its trial, from 0."""
        return self._column(lambda own: own.step)

    @property
    def mover(self) -> Array:
        """The animal that chose, by its place in the task's roles."""
        return np.repeat(np.arange(self.n_movers), [own.n_decisions for own in self._by_mover])

    def totals(self, values: Array) -> Array:
        """Sum a value for each choice into one for each trial."""
        return np.bincount(self.trial, values, minlength=len(self.trials))

    def _column(self, of_mover: Callable[[Trials], Array]) -> Array:
        return np.concatenate([of_mover(own) for own in self._by_mover])
