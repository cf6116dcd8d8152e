"""What an animal remembers of its earlier trials, when it comes to choose.

Each move has a *trace* h. It starts at 0, and after each trial becomes m·h + (1 − m)·[the trial held that move], where
m is the `habit_memory`. The animal also remembers the whole of its last route.
"""

from collections.abc import Callable
from typing import NamedTuple, Protocol, Self

import numpy as np

from forage_envs.layout import Array
from forage_envs.task import Task
from irl.data.moves import move_numbers
from irl.models.logits import Situations
from irl.parameters.parameter import Parameter

HABIT = "habit"
# At 1 no trace would ever leave 0, so the search has to stop short of it.
MEMORY = Parameter("habit_memory", lower=0, upper=0.999, guess=0.5)
REPEAT = Parameter("repeat", lower=0, upper=1, guess=0.1)


class Traces(NamedTuple):
    """The (A, N) trace of each action in each situation, and its derivative in the memory."""

    values: Array
    slopes: Array


TraceFunction = Callable[[float], Traces]  # of the `habit_memory`


class LastRoute(NamedTuple):
    """The situations in which a trial has so far kept to the individual's last route, and can go on doing so.

    Attributes:
        situation: (K,) their numbers.
        action: (K,) that route's next action in each.
        total_before: Sums (…, A, N) values over the earlier choices of each one's trial, to give (…, K).
    """

    situation: Array
    action: Array
    total_before: Callable[[Array], Array]


class Memory(Protocol):
    """The past of N situations, real or simulated. Each method takes the task, since it may have been amended."""

    def traces(self, task: Task) -> TraceFunction:
        """Prepare to give the traces of the task's actions."""

    def last_route(self, task: Task) -> LastRoute:
        """Say where the last route could be repeated."""


class Recalling(Situations):
    """Situations that have a `memory`. They still unpack as three arrays, and pass unchanged through any wrapper."""

    memory: Memory

    @classmethod
    def of(cls, situations: Situations, memory: Memory) -> Self:
        """Give situations a past."""
        recalling = cls(*situations)
        recalling.memory = memory
        return recalling


def moves_on_offer(task: Task, situations: Situations) -> Array:
    """Give the (A, N) number of the move that each action would be."""
    return move_numbers(task, situations.state, np.arange(task.n_actions)[:, None], situations.mover)
