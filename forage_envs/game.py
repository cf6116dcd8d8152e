"""A two-player game of simultaneous moves, which either player's policy turns into the other's model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from forage_envs.errors import InputError, require_choice
from forage_envs.layout import Array, Layout
from forage_envs.model import TabularModel
from forage_envs.task import Moves, Task
from forage_envs.transitions import from_successors

ROLES = ("dominant", "subordinate")


class Side(NamedTuple):
    """One player's tables, indexed by state, its own action, then the other's."""

    features: Array  # (S, A, A, K)
    base_reward: Array  # (S, A, A)
    terminal: Array  # (S,): true once this player has no more to do
    durations: Array | None = None  # (S, A)


@dataclass(frozen=True, eq=False, repr=False)
class TabularGame(Task):
    """Both players number the states alike. `successors[s, a, b]` follows the dominant's a and the subordinate's b."""

    successors: Array
    sides: Mapping[str, Side]
    feature_names: Sequence[str]
    initial: Array
    action_labels: Sequence[str]
    layout: Layout = field(default_factory=Layout)
    roles = ROLES

    def __post_init__(self) -> None:
        shape = self.successors.shape
        if (
            len(shape) != 3
            or shape[1] != shape[2]
            or not 0 <= self.successors.min() <= self.successors.max() < shape[0]
        ):
            raise InputError(f"successors must be state numbers of shape (S, A, A); got shape {shape}.")
        expected = (*shape, len(self.feature_names)), shape, shape[:1]
        if set(self.sides) != set(ROLES) or any(
            tuple(map(np.shape, side[:3])) != expected for side in self.sides.values()
        ):
            raise InputError(f"Each of {ROLES} needs features, base_reward and terminal of shapes {expected}.")
        for table in (self.successors, self.initial, *(table for side in self.sides.values() for table in side[:3])):
            table.flags.writeable = False
        object.__setattr__(self, "n_states", shape[0])
        object.__setattr__(self, "n_actions", shape[1])

    def allowed(self, states: Array) -> Array:
        return np.ones((len(states), self.n_actions), bool)

    def moves(self, states: Array, actions: Array, mover: int = 0) -> Moves:
        side = self.sides[ROLES[mover]]
        own, other = actions[:, mover], actions[:, 1 - mover]
        next_states = self.successors[states, actions[:, 0], actions[:, 1]]
        certain = np.ones(len(states)), next_states, np.arange(len(states) + 1)
        return Moves(
            successors=sparse.csr_array(certain, shape=(len(states), self.n_states)),
            features=side.features[states, own, other],
            base_reward=side.base_reward[states, own, other],
            durations=None if side.durations is None else side.durations[states, own],
        )

    @cached_property
    def joint(self) -> TabularModel:
        """The game as one model without rewards, whose action a·A + b is both players' moves."""
        return TabularModel(
            from_successors(self.successors.reshape(self.n_states, -1, 1)),
            sparse.csr_array((self.n_states, 1)),
            ["none"],
            initial=self.initial,
            terminal=np.all([side.terminal for side in self.sides.values()], axis=0),
            state_labels=self.layout,
            action_labels=[f"{a} and {b}" for a in self.action_labels for b in self.action_labels],
        )

    def successors_of(self, role: str) -> Array:
        """Next states by state, this role's action, then the other's."""
        require_choice("role", role, ROLES)
        return self.successors if role == ROLES[0] else self.successors.swapaxes(1, 2)

    def model(self, role: str, competitor: Any) -> TabularModel:
        """What one role faces when the other follows an (S, A) policy. Moves that the policy never makes stay
        possible, with probability 0."""
        successors, side = self.successors_of(role), self.sides[role]
        chances = np.broadcast_to(self._checked_policy(competitor, other_role(role))[:, None], successors.shape)
        rows = np.arange(self.n_states * self.n_actions).reshape(self.n_states, -1, 1)
        keys = rows * self.n_states + np.where(side.terminal[:, None, None], rows // self.n_actions, successors)
        stored, entry = np.unique(keys.ravel(), return_inverse=True)
        bounds = np.searchsorted(stored, np.arange(rows.size + 1) * self.n_states)
        table = np.bincount(entry, chances.ravel()), stored % self.n_states, bounds
        shares = chances.ravel() + 1e-200  # so that a move of probability 0 still has its features
        features = [np.bincount(entry, shares * column) for column in side.features.reshape(len(entry), -1).T]
        return TabularModel(
            sparse.csr_array(table, (rows.size, self.n_states)),
            lambda *_: np.column_stack(features) / np.bincount(entry, shares)[:, None],
            self.feature_names,
            initial=self.initial,
            terminal=side.terminal,
            base_reward=(chances * side.base_reward).sum(axis=2),
            durations=side.durations,
            state_labels=self.layout.seen_by(ROLES.index(role)),
            action_labels=self.action_labels,
        )

    def _checked_policy(self, policy: Any, role: str) -> Array:
        shape = self.n_states, self.n_actions
        if np.shape(policy) != shape:
            raise InputError(f"The competitor's policy has shape {np.shape(policy)}; expected {shape}.")
        chances = np.where(self.sides[role].terminal[:, None], 1 / self.n_actions, policy)
        if len(bad := np.flatnonzero(~((chances >= 0).all(axis=1) & (np.abs(chances.sum(axis=1) - 1) < 1e-6)))):
            raise InputError(f"The competitor's policy in state {self.layout.label(bad[0])} is not a distribution.")
        return chances

    def __deepcopy__(self, memo: Any) -> "TabularGame":
        return self

    def __repr__(self) -> str:
        return f"TabularGame({self.n_states} states, {self.n_actions} actions each)"


def other_role(role: str) -> str:
    return ROLES[1 - ROLES.index(role)]


def qualified(owner: str | None, name: str) -> str:
    """Give the name under which one animal's value is looked up, such as `dominant.food`."""
    return name if owner is None else f"{owner}.{name}"


def own_values(values: Mapping[str, float], role: str) -> dict[str, float]:
    """One role's values from names such as `dominant.food`. A name without a role applies to both."""
    shared = {name: value for name, value in values.items() if name.partition(".")[0] not in ROLES}
    return shared | {name.partition(".")[2]: value for name, value in values.items() if name.startswith(f"{role}.")}
