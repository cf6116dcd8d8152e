"""One model's data, reduced once to counts, and the agent's log-probabilities for them.

A situation is a state, at a time if there is a horizon. A cell is an option in a situation. Only observed
situations are kept, so the cost of an evaluation does not grow with the number of trials.
"""

from typing import Protocol

import numpy as np
from scipy import sparse

from forage_envs.errors import InputError
from forage_envs.layout import Array
from forage_envs.model import TabularModel
from irl.data.trajectories import Trajectories
from irl.data.trials import UNKNOWN
from irl.inference.evaluation import IMPOSSIBLE
from irl.likelihoods.agent import Agent
from irl.likelihoods.settings import Settings

_ROUNDING = 1e-11


class Tally:
    """Decisions counted by option and situation. Cells are numbered option · N + situation."""

    def __init__(self, keys: Array, options: Array, n_options: int) -> None:
        seen = np.bincount(keys)
        self.keys = np.flatnonzero(seen)
        self.shape = n_options, len(self.keys)
        self.cell = options.astype(np.intp) * len(self.keys) + (np.cumsum(seen > 0) - 1).take(keys)
        self.counts = np.bincount(self.cell, minlength=n_options * len(self.keys)).astype(float)


class Term(Protocol):
    """Part of a likelihood: cells whose log-probabilities (C,) and slopes (P, C) follow from its parameters."""

    names: tuple[str, ...]
    data: Trajectories
    tally: Tally
    allowed: Array

    def __call__(self, theta: Array) -> tuple[Array, Array]: ...


class Choices:
    """The term of one agent in one model. With `without`, choices are conditional on not taking that action."""

    def __init__(self, model: TabularModel, data: Trajectories, settings: Settings, without: int | None = None) -> None:
        data.check(model)
        if settings.horizon is not None and data.lengths.max() > settings.horizon:
            trial = data.lengths.argmax()
            raise InputError(f"Trial {trial} has {data.lengths[trial]} decisions, more than the horizon.")
        self.data, self.agent = data, Agent(model, settings)
        self.names, tables, n_states = self.agent.names, self.agent.tables, model.n_states
        keys, options = data.state if settings.horizon is None else data.step * n_states + data.state, data.action
        last = (settings.horizon or 1) * n_states
        if tables.width > 1:
            unknown = data.next_state == UNKNOWN
            first = model.transitions.indptr[data.state * model.n_actions + data.action]
            outcome = model.find(data.state, data.action, np.maximum(data.next_state, 0)) - first
            keys, options = keys + last * unknown, options * tables.width + outcome * ~unknown
        self.tally = Tally(keys, options, tables.dynamics.n_actions)
        self.agent.require_room(len(self.names) * max(last, self.tally.counts.size, 2 * len(self.names)))

        self.open_ended = np.flatnonzero(self.tally.keys >= last)
        self.time, state = np.divmod(self.tally.keys % last, n_states)
        self.cells = cells = (np.arange(self.tally.shape[0])[:, None] * n_states + state).ravel()
        rows = tables.dynamics.by_action[cells]
        columns = rows.indices + np.repeat(np.tile(self.time, self.tally.shape[0]) * n_states, np.diff(rows.indptr))
        self._rows = sparse.csr_array((rows.data, columns, rows.indptr), (len(cells), last))
        self._features, self._base, self._prior = (
            tables.features_at(cells),
            tables.base.take(cells),
            tables.prior.take(cells),
        )
        if without is not None:
            self._prior.reshape(-1, tables.width, len(state))[without] = -np.inf
        self.allowed = np.isfinite(self._prior)

    def __call__(self, theta: Array, with_slopes: bool = True) -> tuple[Array, Array]:
        agent, shape = self.agent, self.tally.shape
        outlook, factor = agent.outlook(theta, with_slopes), agent.factor(theta, 0)
        discount, *discount_slopes = (
            np.take(f, self.cells) if np.ndim(f) else f for f in (factor.value, *factor.slopes)
        )
        reward, ahead = theta[: agent.n_weights] @ self._features + self._base, self._rows @ outlook.values.ravel()
        scales = np.tile(agent.scales(theta)[:, self.time], shape[0]) if agent.whole_paths else None
        q = self._prior + (reward if scales is None else scales[0] * reward) + discount * ahead
        slopes: Array = np.empty((0, len(q)))
        if with_slopes:
            slopes = np.multiply((self._rows @ outlook.slopes.reshape(len(theta), -1).T).T, discount, order="C")
            slopes[: agent.n_weights] += self._features if scales is None else scales[0] * self._features
            for j, slope in enumerate(discount_slopes):
                slopes[agent.n_weights + j] += slope * ahead if scales is None else scales[1 + j] * reward
        q, slopes = np.maximum(q, IMPOSSIBLE).reshape(shape), slopes.reshape(len(slopes), *shape)
        if len(self.open_ended):
            self._merge_outcomes(q, slopes)
        return log_softmax(q, slopes)

    def _merge_outcomes(self, q: Array, slopes: Array) -> None:
        """Where the final state went unrecorded, an action's first outcome stands for all of them."""
        width, columns = self.agent.tables.width, self.open_ended
        for first in range(0, len(q), width):
            outcomes = q[first : first + width, columns]
            total = np.logaddexp.reduce(outcomes)
            slopes[:, first, columns] = (slopes[:, first : first + width, columns] * np.exp(outcomes - total)).sum(1)
            q[first : first + width, columns] = IMPOSSIBLE
            q[first, columns] = total


def log_softmax(q: Array, slopes: Array) -> tuple[Array, Array]:
    """Log-probabilities (A·N,) and their slopes (P, A·N), from logits (A, N) and theirs. Overwrites its input."""
    likeliest = q.argmax(axis=0), np.arange(q.shape[1])
    q -= q[likeliest]
    chances = np.exp(q)
    total = np.add.reduce(chances)
    q -= np.log(total)
    # Options that a parameter moves alike must differ by exactly 0, or the search would fit the rounding.
    reference = slopes[:, likeliest[0], likeliest[1]][:, None]
    slopes -= reference
    slopes *= np.abs(slopes) > _ROUNDING * np.abs(reference)
    slopes -= np.einsum("pan,an->pn", slopes, chances / total)[:, None]
    return q.ravel(), slopes.reshape(len(slopes), q.size)
