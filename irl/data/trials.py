"""Ragged sequences of states and actions, stored flat. `Trajectories` and `Play` are the two kinds."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from copy import copy
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from forage_envs.errors import InputError, listed
from forage_envs.layout import Array
from forage_envs.task import Task
from irl.data.history import Past, joined

UNKNOWN = -1  # in place of a final state that was not recorded

Ragged = Iterable[Sequence[int] | Array]  # one sequence for each trial
Index = int | slice | Sequence[int] | Sequence[bool] | Array


class Trials(ABC):
    """Trials on one task, with the steps of all of them end to end.

    Indexing by a slice, a mask or a list of trial numbers gives those trials.

    Attributes:
        state: The state before each step.
        action: The action of each step; with several animals, a column for each.
        next_state: The state after each step, or −1 where a final state was not recorded.
        lengths: The number of steps in each trial.
        starts: The first state of each trial.
        individuals: The name of who ran each trial, if known.
        past: What each trial's individual had done before it, if the order of trials is known. Any subset keeps it.
        is_cut_short: A flag for each trial whose record stops though the animal went on, if any is known to.
    """

    state: Array
    action: Array
    next_state: Array
    lengths: Array
    starts: Array
    individuals: Array | None
    past: Past | None = None
    is_cut_short: Array | None = None

    @abstractmethod
    def check(self, task: Task) -> None:
        """Refuse trials that cannot have happened.

        Args:
            task: The task that they are said to have been run on.

        Raises:
            InputError: Names the first impossible step, and its trial.
        """

    @abstractmethod
    def by_mover(self, task: Task) -> Sequence[Trials]:
        """Split the trials into each animal's own choices.

        Args:
            task: The task, which says when an animal has no more to choose.

        Returns:
            The same trials once for each animal, in the order of `task.roles`.
        """

    @classmethod
    def from_decisions(
        cls,
        state: Array,
        action: Array,
        next_state: Array,
        lengths: Array,
        starts: Array,
        individuals: ArrayLike | None = None,
    ) -> Self:
        """Make trials from arrays that are already flat.

        Args:
            state: The state before each step.
            action: The action of each step.
            next_state: The state after each step, or −1.
            lengths: The number of steps in each trial.
            starts: The first state of each trial.
            individuals: The name of who ran each trial.

        Returns:
            The trials.
        """
        trials = cls.__new__(cls)
        trials._store(state, action, next_state, lengths, starts, individuals)
        return trials

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Put sets of trials on one task together.

        Args:
            parts: The sets, in order.

        Returns:
            All of their trials.
        """
        trials = cls.from_decisions(
            state=np.concatenate([part.state for part in parts]),
            action=np.concatenate([part.action for part in parts]),
            next_state=np.concatenate([part.next_state for part in parts]),
            lengths=np.concatenate([part.lengths for part in parts]),
            starts=np.concatenate([part.starts for part in parts]),
            individuals=all_individuals(parts),
        )
        if any(part.is_cut_short is not None for part in parts):
            flags = [np.zeros(len(part), bool) if part.is_cut_short is None else part.is_cut_short for part in parts]
            trials.is_cut_short = np.concatenate(flags)
        return trials.with_past(joined([part.past for part in parts]))

    def named(self, individuals: ArrayLike | None) -> Self:
        """Say who ran the trials.

        Args:
            individuals: A name for each trial, or None to treat the trials as independent.

        Returns:
            The same trials under those names. Each keeps any past that it has.
        """
        trials = self.from_decisions(self.state, self.action, self.next_state, self.lengths, self.starts, individuals)
        trials.is_cut_short = self.is_cut_short
        return trials.with_past(self.past)

    def with_past(self, past: Past | None) -> Self:
        """Hand on the order of trials. To give one in the first place, use `Dataset.in_sequence`.

        Args:
            past: The `past` of another form of the same trials, or None to forget their order.

        Returns:
            The same trials, with that past.
        """
        trials = copy(self)
        trials.past = past
        return trials

    def only(self, steps: Array) -> Self:
        """Keep some of the steps.

        Args:
            steps: A flag for each step.

        Returns:
            The same trials, with only the flagged steps.
        """
        lengths = np.bincount(self.trial[steps], minlength=len(self))
        return self._take(steps, lengths, slice(None)).with_past(self.past)

    @property
    def n_decisions(self) -> int:
        """The number of steps, at each of which every animal decides."""
        return len(self.action)

    @cached_property
    def offsets(self) -> Array:
        """Where each trial begins in the flat arrays, and then where the last one ends."""
        return np.append(0, np.cumsum(self.lengths))

    @property
    def trial(self) -> Array:
        """The trial of each step."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @property
    def step(self) -> Array:
        """The number of each step within its trial, from 0."""
        steps: Array = np.arange(self.n_decisions) - np.repeat(self.offsets[:-1], self.lengths)
        return steps

    @cached_property
    def actions(self) -> list[Array]:
        """Each trial's actions."""
        return self._by_trial(self.action)

    @cached_property
    def states(self) -> list[Array]:
        """Each trial's states, with the final one where it is known."""
        later_states = self._by_trial(self.next_state)
        return [
            np.append(start, later[later != UNKNOWN]) for start, later in zip(self.starts, later_states, strict=True)
        ]

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, chosen: Index) -> Self:
        trials = np.atleast_1d(np.arange(len(self))[chosen])
        lengths = self.lengths[trials]
        new_offsets = np.cumsum(lengths) - lengths
        steps = np.repeat(self.offsets[trials] - new_offsets, lengths)
        steps += np.arange(len(steps))
        past = None if self.past is None else self.past.take(trials)
        return self._take(steps, lengths, trials).with_past(past)

    def _by_trial(self, values: Array) -> list[Array]:
        return np.split(values, self.offsets[1:])[:-1]

    def _take(self, steps: Array, lengths: Array, trials: Array | slice) -> Self:
        individuals = None if self.individuals is None else self.individuals[trials]
        taken = self.from_decisions(
            self.state[steps], self.action[steps], self.next_state[steps], lengths, self.starts[trials], individuals
        )
        taken.is_cut_short = None if self.is_cut_short is None else self.is_cut_short[trials]
        return taken

    def _store(
        self,
        state: Array,
        action: Array,
        next_state: Array,
        lengths: Array,
        starts: Array,
        individuals: ArrayLike | None,
    ) -> None:
        self.state = state.astype(np.int32, copy=False)
        self.action = action.astype(np.int32, copy=False)
        self.next_state = next_state.astype(np.int32, copy=False)
        self.lengths = lengths
        self.starts = starts
        self.individuals = None if individuals is None else np.asarray(individuals, dtype=object)
        if self.individuals is not None and self.individuals.shape != lengths.shape:
            raise InputError(f"There are {len(lengths)} trials but {self.individuals.size} names of individuals.")
        if self.individuals is not None:
            _require_names(self.individuals)


def _require_names(individuals: Array) -> None:
    """Refuse None and NaN, whose trials would all pass for one animal's."""
    import pandas as pd

    unnamed = np.flatnonzero(pd.isna(individuals))
    if len(unnamed):
        raise InputError(
            f"The name of the individual is missing at these positions, counting from 0: {listed(unnamed)}. "
            "Name those trials, or leave them out."
        )


def all_individuals(parts: Sequence[Trials]) -> Array | None:
    """Give the names of who ran several sets of trials, end to end."""
    names = [part.individuals for part in parts if part.individuals is not None]
    if not names:
        return None
    if len(names) < len(parts):
        raise InputError("Either all of the trials name their individual, or none.")
    return np.concatenate(names)
