"""The memory that real trials leave, at each decision that followed them."""

from functools import partial

import numpy as np
from scipy.linalg import lapack

from forage_envs.errors import InputError
from forage_envs.layout import Array
from forage_envs.task import Task
from irl.data.decisions import Decisions
from irl.data.history import NO_MOVE, event_keys
from irl.data.moves import arena_of, entries
from irl.models.logits import Situations
from irl.models.recall import LastRoute, TraceFunction, Traces, moves_on_offer


class RecordedMemory:
    """The `Memory` of some decisions, each of which is a situation. None sees its own trial's moves, or later ones."""

    def __init__(self, decisions: Decisions) -> None:
        if decisions.trials.past is None:
            raise InputError(
                "Habit needs the order of each individual's trials. Give --sequence COLUMN, or --sequence rows if the "
                "rows are in that order. In Python, that is sequence= in a reader, or Dataset.in_sequence()."
            )
        self._decisions = decisions
        self._situations = Situations(decisions.state, decisions.step, decisions.mover)
        self._history = decisions.trials.past.history
        self._position = decisions.trials.past.position[decisions.trial]
        self._last_routes: dict[Task, LastRoute] = {}

    def traces(self, task: Task) -> TraceFunction:
        """Prepare to give the traces of the task's actions."""
        events = self._history.events.get(arena_of(task), np.zeros(0, np.int64))
        now = event_keys(moves_on_offer(task, self._situations), self._position)
        return _Chains(events, now, self._history.n_earlier[self._position])

    def last_route(self, task: Task) -> LastRoute:
        """Say where one animal could repeat its last route."""
        if task not in self._last_routes:
            self._last_routes[task] = self._follow_last_route(task)
        return self._last_routes[task]

    def _follow_last_route(self, task: Task) -> LastRoute:
        decisions, step = self._decisions, self._situations.step
        last_move = partial(self._history.move_before, arena_of(task), self._position)
        entry = entries(task, decisions.trials.starts)[decisions.trial, 0]
        has_entered = entry != NO_MOVE
        first_move = last_move(0)
        began_alike = np.where(has_entered, first_move == entry, first_move != NO_MOVE)

        # Where that route has ended its next move is none, as leaving is.
        is_next = (moves_on_offer(task, self._situations) == last_move(step + has_entered)) & task.allowed(
            decisions.state
        ).T
        departs = ~is_next[decisions.action, np.arange(len(step))]
        n_departures = np.cumsum(departs) - departs
        has_kept_to_it = n_departures == n_departures[np.arange(len(step)) - step]
        situation, action = np.nonzero((is_next & began_alike & has_kept_to_it).T)
        return LastRoute(situation, action, _TotalBefore(situation, action, step[situation]))


class _TotalBefore:
    """Sums values along runs of cells, each of which begins at step 0."""

    def __init__(self, situation: Array, action: Array, step: Array) -> None:
        self._cells = action, situation
        by_step = np.argsort(step, kind="stable")
        self._later_steps = np.split(by_step, np.cumsum(np.bincount(step))[:-1])[1:]

    def __call__(self, values: Array) -> Array:
        own = values[..., *self._cells]
        totals = np.zeros_like(own)
        for at_step in self._later_steps:
            totals[..., at_step] = totals[..., at_step - 1] + own[..., at_step - 1]
        return totals


class _Chains:
    """The traces at each of some decisions, from the real trials before it. The time is linear in their number.

    A *chain* is the events of one move by one individual. A trace only fades between them, so it is enough to follow
    each chain from event to event, and then from the latest event to the decision.

    Args:
        events: The keys of an arena's events, in rising order.
        now: (A, N) the key that each action would have as an event.
        n_earlier: (N,) the number of trials that the individual had run before.
    """

    def __init__(self, events: Array, now: Array, n_earlier: Array) -> None:
        chain_start = np.searchsorted(events, now - n_earlier)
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

        # Just after an event, h = (1 − m) + m^gap·(h just after the one before).
        carried = np.where(self._continues, fading[self._gap], 0.0)
        after = _accumulated(carried, added=np.full(len(carried), 1 - memory))
        after_slope = _accumulated(carried, added=fading_slope[self._gap] * np.roll(after, 1) - 1)

        latest, since = self._latest, self._trials_since
        values[self._was_made] = fading[since] * after[latest]
        slopes[self._was_made] = fading_slope[since] * after[latest] + fading[since] * after_slope[latest]
        return Traces(values, slopes)


def _accumulated(carried: Array, added: Array) -> Array:
    """Solve x[k] = added[k] + carried[k]·x[k − 1], which is a bidiagonal system."""
    bands = np.array([np.ones(len(carried)), -np.roll(carried, -1)])
    solution, _ = lapack.dtbtrs(bands, added, uplo="L", diag="U")
    return np.asarray(solution)
