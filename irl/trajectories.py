"""Demonstrations: ragged sequences of states and actions, stored flat."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from forage_envs.errors import InputError
from forage_envs.layout import Array
from forage_envs.model import TabularModel

UNKNOWN = -1  # in place of a final state that was not recorded


class Trajectories:
    """Trials, each a sequence of states and one of actions, with or without the final state.

    `individuals` names the animal or agent behind each trial. Indexing by a slice, mask or list of trial numbers
    gives a subset. `state`, `action` and `next_state` hold all decisions end to end.
    """

    state: Array
    action: Array
    next_state: Array
    lengths: Array  # decisions in each trial
    starts: Array
    individuals: Array | None

    def __init__(self, states: Any, actions: Any, individuals: Any = None) -> None:
        (visited, n_states), (action, lengths) = _flatten("states", states), _flatten("actions", actions)
        if len(n_states) != len(lengths):
            raise InputError(f"There are {len(n_states)} sequences of states but {len(lengths)} of actions.")
        closed = n_states - lengths
        if len(bad := np.flatnonzero((closed < 0) | (closed > 1) | (n_states == 0))):
            raise InputError(
                f"Trial {bad[0]} has {n_states[bad[0]]} states and {lengths[bad[0]]} actions. "
                "Give a state before each action, with or without the final state."
            )
        ends = np.cumsum(n_states)
        following = np.append(visited[1:], UNKNOWN)[: len(visited)]
        following[ends - 1] = UNKNOWN
        acted = np.ones(len(visited), bool)
        acted[ends[closed == 1] - 1] = False
        self._fill(visited[acted], action, following[acted], lengths, visited[ends - n_states], individuals)

    @classmethod
    def from_decisions(
        cls, state: Array, action: Array, next_state: Array, lengths: Array, starts: Array, individuals: Any = None
    ) -> "Trajectories":
        data = cls.__new__(cls)
        data._fill(state, action, next_state, lengths, starts, individuals)
        return data

    @classmethod
    def join(cls, parts: Sequence["Trajectories"]) -> "Trajectories":
        named = [part.individuals for part in parts if part.individuals is not None]
        if 0 < len(named) < len(parts):
            raise InputError("Either all of the trials name their individual, or none.")
        fields = ("state", "action", "next_state", "lengths", "starts")
        columns: Any = [np.concatenate([getattr(part, field) for part in parts]) for field in fields]
        return cls.from_decisions(*columns).named(np.concatenate(named) if named else None)

    def named(self, individuals: Any) -> "Trajectories":
        """The same trials under other individuals' names, or under none."""
        return self.from_decisions(self.state, self.action, self.next_state, self.lengths, self.starts, individuals)

    def with_actions(self, action: Array) -> "Trajectories":
        return self.from_decisions(self.state, action, self.next_state, self.lengths, self.starts, self.individuals)

    def without_outcomes(self) -> "Trajectories":
        """The same decisions, with what followed each left unrecorded."""
        unknown = np.full(self.n_decisions, UNKNOWN)
        return self.from_decisions(self.state, self.action, unknown, self.lengths, self.starts, self.individuals)

    def only(self, decisions: Array) -> "Trajectories":
        """The same trials with only the flagged decisions."""
        lengths = np.bincount(self.trial[decisions], minlength=len(self))
        columns = self.state[decisions], self.action[decisions], self.next_state[decisions]
        return self.from_decisions(*columns, lengths, self.starts, self.individuals)

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, chosen: Any) -> "Trajectories":
        trials = np.atleast_1d(np.arange(len(self))[chosen])
        lengths = self.lengths[trials]
        picked = np.repeat(self.offsets[trials] - (np.cumsum(lengths) - lengths), lengths)
        picked += np.arange(len(picked))
        individuals = None if self.individuals is None else self.individuals[trials]
        columns = self.state[picked], self.action[picked], self.next_state[picked]
        return self.from_decisions(*columns, lengths, self.starts[trials], individuals)

    def __repr__(self) -> str:
        return f"Trajectories({len(self)} trials, {self.n_decisions} decisions)"

    @property
    def n_decisions(self) -> int:
        return len(self.action)

    @cached_property
    def offsets(self) -> Array:
        return np.append(0, np.cumsum(self.lengths))

    @property
    def trial(self) -> Array:
        """The trial of each decision."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @property
    def step(self) -> Array:
        """The number of each decision within its trial, from 0."""
        return np.arange(self.n_decisions) - np.repeat(self.offsets[:-1], self.lengths)

    @cached_property
    def actions(self) -> list[Array]:
        return np.split(self.action, self.offsets[1:])[:-1]

    @cached_property
    def states(self) -> list[Array]:
        """Each trial's states, with the final one where it is known."""
        later = np.split(self.next_state, self.offsets[1:])[:-1]
        return [np.append(start, rest[rest != UNKNOWN]) for start, rest in zip(self.starts, later, strict=True)]

    def check(self, model: TabularModel) -> None:
        """Refuse a decision that cannot happen in the model, naming its trial and step."""
        if not self.n_decisions:
            return
        for name, values, count in (
            ("state", np.maximum(self.state, self.next_state), model.n_states),
            ("action", self.action, model.n_actions),
        ):
            if values.max() >= count:
                place = self._place(first := int((values >= count).argmax()))
                raise InputError(f"{place}: there is no {name} {values[first]}; the model has {count} {name}s.")
        for wrong, cause in self.impossible(model):
            first = int(wrong.argmax())
            move = model.describe(int(self.state[first]) * model.n_actions + int(self.action[first]))
            raise InputError(f"{self._place(first)}: impossible move; {move} {cause}.")

    def impossible(self, model: TabularModel) -> Iterator[tuple[Array, str]]:
        """For each way in which some decisions cannot happen, their flags and the cause."""
        unlinked = model.find(self.state, self.action, np.maximum(self.next_state, 0)) < 0
        for wrong, cause in (
            (model.terminal.take(self.state), "comes after the trial has ended"),
            (~model.action_mask.take(self.state * model.n_actions + self.action), "is masked"),
            (unlinked & (self.next_state != UNKNOWN), "cannot lead to the next state"),
        ):
            if wrong.any():
                yield wrong, cause

    def _place(self, decision: int) -> str:
        return f"Trial {self.trial[decision]}, step {self.step[decision]}"

    def _fill(
        self, state: Array, action: Array, next_state: Array, lengths: Array, starts: Array, individuals: Any
    ) -> None:
        self.state, self.action, self.next_state = (a.astype(np.int32, copy=False) for a in (state, action, next_state))
        self.lengths, self.starts = lengths, starts
        self.individuals = None if individuals is None else np.asarray(individuals, dtype=object)
        if self.individuals is not None and self.individuals.shape != lengths.shape:
            raise InputError(f"There are {len(lengths)} trials but {self.individuals.size} names of individuals.")


def _flatten(name: str, sequences: Any) -> tuple[Array, Array]:
    try:
        rows = list(sequences)
        lengths = np.fromiter(map(len, rows), int, len(rows))
        flat = np.concatenate([*rows, []], dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must hold one sequence of whole numbers for each trial.") from None
    if len(bad := np.flatnonzero(~((flat >= 0) & (flat < 2**31) & (flat == np.floor(flat))))):
        trial = np.searchsorted(np.cumsum(lengths), bad[0], side="right")
        raise InputError(f"Trial {trial} has {flat[bad[0]]:g} among its {name}, which are whole numbers from 0.")
    return flat.astype(np.int32), lengths
