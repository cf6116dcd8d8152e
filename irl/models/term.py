"""The trials on one task, reduced once to counts, with a model's log-probabilities for them.

A cell is one option in one situation, and is numbered option·N + situation. Only the N situations that were observed
are kept, so the cost of an evaluation does not grow with the number of trials.
"""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from forage_envs.errors import InputError
from forage_envs.layout import Array
from irl.data.decisions import Decisions
from irl.inference.evaluation import IMPOSSIBLE, is_possible
from irl.models.logits import LogitFunction, Logits, Situations, checked_logits
from irl.parameters.parameter import Parameter
from irl.planning.workspace import Workspace


class Tally(NamedTuple):
    """Decisions counted by cell."""

    keys: Array  # (N,) the key of each situation, in rising order
    cell: Array  # the cell of each decision
    counts: Array  # (options·N,)

    @classmethod
    def of(cls, keys: Array, options: Array, n_options: int) -> Tally:
        """Count decisions from the key of the situation in which each was made, and the option that it took."""
        is_observed = np.bincount(keys) > 0
        observed_keys = np.flatnonzero(is_observed)
        situation_of_key = np.cumsum(is_observed) - 1
        cell = options.astype(np.intp) * len(observed_keys) + situation_of_key.take(keys)
        counts = np.bincount(cell, minlength=n_options * len(observed_keys))
        return cls(observed_keys, cell, counts.astype(float))


class SituationKeys(NamedTuple):
    """Gives each situation of a task a whole number: (mover·T + step)·S + state."""

    n_states: int
    horizon: int | None

    def encode(self, decisions: Decisions) -> Array:
        """Give the key of each decision's situation."""
        keys = decisions.state
        if self.horizon is not None:
            _require_within(self.horizon, decisions)
            keys = keys + decisions.step * self.n_states
        if decisions.n_movers > 1:
            keys = keys + decisions.mover * self.for_each_mover
        return keys

    def key(self, state: int, step: int, mover: int) -> int:
        """Give the key of one situation."""
        return mover * self.for_each_mover + (step if self.horizon else 0) * self.n_states + state

    def decode(self, keys: Array) -> Situations:
        """Give the situations that have these keys."""
        mover, rest = np.divmod(keys, self.for_each_mover)
        step, state = np.divmod(rest, self.n_states)
        return Situations(state, step, mover)

    @property
    def for_each_mover(self) -> int:
        """The number of situations that one animal can be in."""
        return (self.horizon or 1) * self.n_states


class Gradient(Protocol):
    """A term's log-likelihood and gradient alone."""

    def __call__(self, theta: Array, workspace: Workspace) -> tuple[float, Array]:
        """Give both at `theta`, changing nothing but the workspace."""


@dataclass(frozen=True, eq=False)
class Term:
    """One task's share of a log-likelihood.

    Attributes:
        parameters: What the entries of `theta` stand for.
        decisions: What was counted.
        situations: The N situations in which they were made.
        tally: The counts.
        allowed: (options, N) whether each option could be taken.
        logits: The model's log-odds for every cell.
        unmixed: For a model that mixes unplanned choices in, the log-odds without them.
    """

    parameters: tuple[Parameter, ...]
    decisions: Decisions
    situations: Situations
    tally: Tally
    allowed: Array
    logits: LogitFunction
    unmixed: LogitFunction | None = None

    def log_probabilities(self, theta: Array, workspace: Workspace, *, with_slopes: bool = True) -> tuple[Array, Array]:
        """Give the log-probability of each of the C cells, and their (P, C) slopes."""
        given = self.logits(theta, workspace, with_slopes=with_slopes)
        values, slopes = checked_logits(given, len(theta), self.allowed.shape, with_slopes=with_slopes)
        log_p, slopes = Logits(np.where(self.allowed, values, IMPOSSIBLE), slopes).normalised()
        return log_p.ravel(), slopes.reshape(len(slopes), log_p.size)

    def scores(self, theta: Array) -> Array:
        """Give the log-probability of each decision."""
        log_p, _ = self.log_probabilities(theta, Workspace(), with_slopes=False)
        return np.where(is_possible(log_p), log_p, -np.inf)[self.tally.cell]

    def forward_gradient(self, theta: Array, workspace: Workspace) -> tuple[float, Array]:
        """Give the log-likelihood, and its gradient from the slopes of every cell."""
        log_p, slopes = self.log_probabilities(theta, workspace)
        return float(self.tally.counts @ log_p), slopes @ self.tally.counts


def _require_within(horizon: int, decisions: Decisions) -> None:
    lengths = decisions.trials.lengths
    if lengths.max() > horizon:
        raise InputError(f"Trial {lengths.argmax()} has {lengths.max()} decisions, more than the horizon.")
