"""What an animal remembers of its earlier trials, when it comes to choose.

Each move has a *trace* h. It starts at 0, and after each trial becomes m·h + (1 − m)·[the trial held that move], where
m is the `habit_memory`.
"""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import solve_banded

from forage_envs.errors import InputError
from forage_envs.layout import Array
from forage_envs.task import Task
from irl.data.decisions import Decisions
from irl.data.history import event_keys
from irl.data.moves import arena_of, move_numbers
from irl.models.logits import Situations
from irl.parameters.parameter import Parameter

HABIT = "habit"
# At 1 no trace would ever leave 0, so the search has to stop short of it.
MEMORY = Parameter("habit_memory", lower=0, upper=0.999, guess=0.5)


class Traces(NamedTuple):
    """The (A, N) trace of each action in each situation, and its derivative in the memory."""

    values: Array
    slopes: Array


TraceFunction = Callable[[float], Traces]  # of the memory


class Recalling(Situations):
    """Situations that have a past. They still unpack as three arrays, and pass unchanged through any wrapper.

    Attributes:
        traces_on: Prepares to give the traces of a task's actions. The task may have been amended.
    """

    traces_on: Callable[[Task], TraceFunction]

    @classmethod
    def of(cls, situations: Situations, traces_on: Callable[[Task], TraceFunction]) -> Self:
        """Give situations a past."""
        recalling = cls(*situations)
        recalling.traces_on = traces_on
        return recalling


def moves_on_offer(task: Task, situations: Situations) -> Array:
    """Give the (A, N) number of the move that each action would be."""
    return move_numbers(task, situations.state, np.arange(task.n_actions)[:, None], situations.mover)


class RecordedTraces:
    """The traces at each of some decisions, from the real trials before it. The time is linear in their number.

    A *chain* is the events of one move by one individual. A trace only fades between them, so it is enough to follow
    each chain from event to event, and then from the latest event to the decision.

    Args:
        decisions: Decisions in trials whose order is known.
        task: Their task, or an amended one.
    """

    def __init__(self, decisions: Decisions, task: Task) -> None:
        if decisions.trials.past is None:
            raise InputError(
                "Habit needs the order of each individual's trials. Give --sequence COLUMN, or --sequence rows if the "
                "rows are in that order. In Python, that is sequence= in a reader, or Dataset.in_sequence()."
            )
        history, position_of_trial = decisions.trials.past
        position = position_of_trial[decisions.trial]
        events = history.events.get(arena_of(task), np.zeros(0, np.int64))
        moves = moves_on_offer(task, Situations(decisions.state, decisions.step, decisions.mover))
        now = event_keys(moves, position)
        chain_start = np.searchsorted(events, now - history.n_earlier[position])
        n_earlier_events = np.searchsorted(events, now) - chain_start
        self._was_made = n_earlier_events > 0
        chain_start, n_earlier_events = chain_start[self._was_made], n_earlier_events[self._was_made]
        self._trials_since = now[self._was_made] - events[chain_start + n_earlier_events - 1] - 1

        # Keep only the events that these decisions recall, so that a few trials of a large study cost little.
        starts, chain = np.unique(chain_start, return_inverse=True)
        lengths = np.zeros(len(starts), int)
        np.maximum.at(lengths, chain, n_earlier_events)
        new_starts = np.cumsum(lengths) - lengths
        kept = events[np.repeat(starts - new_starts, lengths) + np.arange(lengths.sum())]
        self._latest = new_starts[chain] + n_earlier_events - 1
        self._continues = np.ones(len(kept), bool)
        self._continues[new_starts] = False
        self._gap = np.where(self._continues, np.diff(kept, prepend=0), 0)
        self._longest = int(max(self._gap.max(initial=0), self._trials_since.max(initial=0)))

    def __call__(self, memory: float) -> Traces:
        """Give the traces at one memory."""
        values, slopes = np.zeros((2, *self._was_made.shape))
        if not self._was_made.any():
            return Traces(values, slopes)
        n_trials = np.arange(self._longest + 1)
        fading = memory**n_trials
        fading_slope = n_trials * np.roll(fading, 1)

        # Just after an event, h = (1 − m) + m^gap·(h just after the one before). That is a bidiagonal system.
        carried = np.where(self._continues, fading[self._gap], 0.0)
        bands = np.array([np.ones(len(carried)), -np.roll(carried, -1)])
        after = solve_banded((1, 0), bands, np.full(len(carried), 1 - memory), check_finite=False)
        after_slope = solve_banded((1, 0), bands, fading_slope[self._gap] * np.roll(after, 1) - 1, check_finite=False)

        latest, since = self._latest, self._trials_since
        values[self._was_made] = fading[since] * after[latest]
        slopes[self._was_made] = fading_slope[since] * after[latest] + fading[since] * after_slope[latest]
        return Traces(values, slopes)
