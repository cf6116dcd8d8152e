"""The trials of one animal or agent."""

from collections.abc import Iterator, Sequence
from typing import override

import numpy as np
from numpy.typing import ArrayLike

from forage_envs.errors import InputError
from forage_envs.layout import Array
from forage_envs.model import TabularModel
from forage_envs.task import Task
from irl.data.trials import UNKNOWN, Ragged, Trials


class Trajectories(Trials):
    """Trials in which one animal or agent chose. Indexing by a slice, a mask or trial numbers gives a subset.

    Args:
        states: For each trial, the state before each action, with or without the final state.
        actions: For each trial, its actions.
        individuals: The name of the animal or agent behind each trial. Intervals then allow for individuals.

    Example:
        >>> Trajectories(states=[[0, 1, 2], [0]], actions=[[3, 3], [4]])
        Trajectories(2 trials, 3 decisions)
    """

    def __init__(self, states: Ragged, actions: Ragged, individuals: ArrayLike | None = None) -> None:
        visited, n_visited = _flatten("states", states)
        action, lengths = _flatten("actions", actions)
        _require_a_state_before_each_action(n_visited, lengths)

        ends = np.cumsum(n_visited)
        following = np.roll(visited, -1)
        following[ends - 1] = UNKNOWN
        has_final_state = n_visited > lengths
        acted = np.ones(len(visited), bool)
        acted[ends[has_final_state] - 1] = False
        starts = visited[ends - n_visited]
        self._store(visited[acted], action, following[acted], lengths, starts, individuals)

    @override
    def by_mover(self, task: Task) -> Sequence[Trials]:
        return [self]

    @override
    def check(self, task: Task) -> None:
        if not isinstance(task, TabularModel):
            raise InputError(f"Trajectories are of one animal, so they need a TabularModel, not {task!r}.")
        if not self.n_decisions:
            return
        self._require_below("state", np.maximum(self.state, self.next_state), task.n_states)
        self._require_below("action", self.action, task.n_actions)
        for flags, cause in self.impossible(task):
            first = int(flags.argmax())
            move = task.describe(int(self.state[first]) * task.n_actions + int(self.action[first]))
            raise InputError(f"{self._place(first)}: impossible move; {move} {cause}.")

    def impossible(self, model: TabularModel) -> Iterator[tuple[Array, str]]:
        """Find the decisions that cannot happen.

        Args:
            model: The task.

        Yields:
            For each way in which some decisions are impossible, a flag for every decision and the cause in words.
        """
        is_allowed = model.action_mask.take(self.state * model.n_actions + self.action)
        is_unlinked = model.rules_out(self.state, self.action, np.maximum(self.next_state, 0))
        faults = {
            "comes after the trial has ended": model.terminal.take(self.state),
            "is masked": ~is_allowed,
            "cannot lead to the next state": is_unlinked & (self.next_state != UNKNOWN),
        }
        for cause, flags in faults.items():
            if flags.any():
                yield flags, cause

    def __repr__(self) -> str:
        return f"Trajectories({len(self)} trials, {self.n_decisions} decisions)"

    def _require_below(self, noun: str, values: Array, count: int) -> None:
        if values.max() >= count:
            first = int((values >= count).argmax())
            raise InputError(
                f"{self._place(first)}: there is no {noun} {values[first]}; the model has {count} {noun}s."
            )

    def _place(self, decision: int) -> str:
        return f"Trial {self.trial[decision]}, step {self.step[decision]}"


def _flatten(name: str, sequences: Ragged) -> tuple[Array, Array]:
    """Give the sequences end to end, and their lengths."""
    try:
        rows = list(sequences)
        lengths = np.fromiter(map(len, rows), int, len(rows))
        flat = np.concatenate([*rows, []], dtype=float)
    except TypeError, ValueError:
        raise InputError(f"{name} must hold one sequence of whole numbers for each trial.") from None
    is_valid = (flat >= 0) & (flat <= np.iinfo(np.int32).max) & (flat == np.floor(flat))
    if not is_valid.all():
        first = is_valid.argmin()
        trial = np.searchsorted(np.cumsum(lengths), first, side="right")
        raise InputError(f"Trial {trial} has {flat[first]:g} among its {name}, which are whole numbers from 0.")
    return flat.astype(np.int32), lengths


def _require_a_state_before_each_action(n_states: Array, n_actions: Array) -> None:
    if len(n_states) != len(n_actions):
        raise InputError(f"There are {len(n_states)} sequences of states but {len(n_actions)} of actions.")
    is_valid = (n_states > 0) & ((n_states == n_actions) | (n_states == n_actions + 1))
    if not is_valid.all():
        trial = is_valid.argmin()
        raise InputError(
            f"Trial {trial} has {n_states[trial]} states and {n_actions[trial]} actions. "
            "Give a state before each action, with or without the final state."
        )
