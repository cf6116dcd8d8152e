"""A two-player game of simultaneous moves, which either player's policy turns into the other's model."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self, override

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from forage_envs.errors import InputError, require_choice
from forage_envs.layout import Array, Layout
from forage_envs.model import TabularModel
from forage_envs.task import Moves, Task
from forage_envs.transitions import from_successors
from forage_envs.validation import SUM_TOLERANCE

ROLES = ("dominant", "subordinate")

# Added to each probability when features are averaged, so that a transition of probability 0 still has features.
_NEGLIGIBLE_PROBABILITY = 1e-200


class Side(NamedTuple):
    """One player's tables, indexed by state, its own action, then the other's.

    Attributes:
        features: (S, A, A, K) features.
        base_reward: (S, A, A) the known part of the reward.
        terminal: (S,) booleans, true once this player has no more to do.
        durations: (S, A) the time that each of its actions takes, if the game records it.
    """

    features: Array
    base_reward: Array
    terminal: Array
    durations: Array | None = None


@dataclass(frozen=True, eq=False, repr=False)
class TabularGame(Task):
    """A game in which a dominant and a subordinate move at once, and their two actions decide the next state.

    There are S states, which both players number alike, A actions for each player and K features. The arrays are made
    read-only, and are not copied. `competition_game` builds the game of two animals on an array of platforms.

    Args:
        successors: (S, A, A) next states, by state, the dominant's action and the subordinate's action.
        sides: The tables of "dominant" and of "subordinate".
        feature_names: The names of the K features. Each player has its own weight for each.
        initial: (S,) start probabilities.
        action_labels: The names of the A actions.
        layout: What the states mean to a person.

    Example:
        >>> from forage_envs import competition_game
        >>> game = competition_game("pentagon")
        >>> random_play = np.full((game.n_states, game.n_actions), 1 / game.n_actions)
        >>> game.model("subordinate", competitor=random_play)
        TabularModel(240 states, 5 actions, features food, distance)
    """

    successors: Array
    sides: Mapping[str, Side]
    feature_names: Sequence[str]
    initial: Array
    action_labels: Sequence[str]
    layout: Layout = field(default_factory=Layout)
    roles = ROLES

    def __post_init__(self) -> None:
        self._check_successors()
        self._check_sides()
        tables = [self.successors, self.initial]
        for side in self.sides.values():
            tables += [side.features, side.base_reward, side.terminal]
        for table in tables:
            table.flags.writeable = False
        object.__setattr__(self, "n_states", self.successors.shape[0])
        object.__setattr__(self, "n_actions", self.successors.shape[1])

    @override
    def allowed(self, states: Array) -> Array:
        return np.ones((len(states), self.n_actions), bool)

    @override
    def moves(self, states: Array, actions: Array, mover: int = 0) -> Moves:
        side = self.sides[ROLES[mover]]
        own_actions = actions[:, mover]
        other_actions = actions[:, 1 - mover]
        next_states = self.successors[states, actions[:, 0], actions[:, 1]]
        one_in_each_row = np.ones(len(states)), next_states, np.arange(len(states) + 1)
        return Moves(
            successors=sparse.csr_array(one_in_each_row, shape=(len(states), self.n_states)),
            features=side.features[states, own_actions, other_actions],
            base_reward=side.base_reward[states, own_actions, other_actions],
            durations=None if side.durations is None else side.durations[states, own_actions],
        )

    @cached_property
    def joint(self) -> TabularModel:
        """The game as one model without rewards. Its action a·A + b is the dominant's a with the subordinate's b."""
        return TabularModel(
            from_successors(self.successors.reshape(self.n_states, -1, 1)),
            sparse.csr_array((self.n_states, 1)),
            ["none"],
            initial=self.initial,
            terminal=np.all([side.terminal for side in self.sides.values()], axis=0),
            state_labels=self.layout,
            action_labels=[f"{first} and {second}" for first in self.action_labels for second in self.action_labels],
        )

    def successors_of(self, role: str) -> Array:
        """Give the next states from one player's side.

        Args:
            role: "dominant" or "subordinate".

        Returns:
            (S, A, A) next states, by state, this player's action, then the other's.
        """
        require_choice("role", role, ROLES)
        return self.successors if role == ROLES[0] else self.successors.swapaxes(1, 2)

    def model(self, role: str, competitor: ArrayLike) -> TabularModel:
        """Give the problem that one player faces when the other follows a fixed policy.

        The competitor's choice becomes chance. A move that its policy never makes stays possible, with probability 0.

        Args:
            role: The player who decides, "dominant" or "subordinate".
            competitor: (S, A) probabilities of the other player's actions. They are ignored where it has finished.

        Returns:
            A model with the game's states, and this player's actions, features and terminal states.
        """
        successors = self.successors_of(role)
        side = self.sides[role]
        policy = self._checked_policy(competitor, other_role(role))

        # These are indexed by state, this player's action, then the competitor's.
        probabilities = np.broadcast_to(policy[:, None, :], successors.shape)
        same_state = np.arange(self.n_states)[:, None, None]
        next_states = np.where(side.terminal[:, None, None], same_state, successors)

        transitions, entries = _merge_outcomes(next_states, probabilities)
        features = _mean_by_entry(side.features, probabilities, entries)
        return TabularModel(
            transitions,
            lambda states, actions, next_states: features,  # already one row for each stored transition
            self.feature_names,
            initial=self.initial,
            terminal=side.terminal,
            base_reward=(probabilities * side.base_reward).sum(axis=2),
            durations=side.durations,
            state_labels=self.layout.seen_by(ROLES.index(role)),
            action_labels=self.action_labels,
        )

    def _check_successors(self) -> None:
        shape = self.successors.shape
        is_square = len(shape) == 3 and shape[1] == shape[2]
        if not is_square or self.successors.min() < 0 or self.successors.max() >= shape[0]:
            raise InputError(f"successors must be state numbers of shape (S, A, A); got shape {shape}.")

    def _check_sides(self) -> None:
        shape = self.successors.shape
        expected = ((*shape, len(self.feature_names)), shape, shape[:1])
        given = {
            role: (np.shape(side.features), np.shape(side.base_reward), np.shape(side.terminal))
            for role, side in self.sides.items()
        }
        if given != dict.fromkeys(ROLES, expected):
            raise InputError(f"Each of {ROLES} needs features, base_reward and terminal of shapes {expected}.")

    def _checked_policy(self, given: ArrayLike, role: str) -> Array:
        """Check a player's policy, and make it uniform where that player has finished."""
        shape = (self.n_states, self.n_actions)
        if np.shape(given) != shape:
            raise InputError(f"The competitor's policy has shape {np.shape(given)}; expected {shape}.")
        policy = np.where(self.sides[role].terminal[:, None], 1 / self.n_actions, given)
        is_distribution = (policy >= 0).all(axis=1) & (np.abs(policy.sum(axis=1) - 1) < SUM_TOLERANCE)
        if not is_distribution.all():
            state = self.layout.label(is_distribution.argmin())
            raise InputError(f"The competitor's policy in state {state} is not a distribution.")
        return policy

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        return self  # frozen tables can be shared

    def __repr__(self) -> str:
        return f"TabularGame({self.n_states} states, {self.n_actions} actions each)"


def _merge_outcomes(next_states: Array, probabilities: Array) -> tuple[sparse.csr_array, Array]:
    """Add up the competitor's actions that lead to the same next state, keeping those of probability 0.

    Both arguments are (S, A, A). Gives the (S·A, S) transitions, and the stored entry that each of the S·A·A outcomes
    went into.
    """
    n_states, n_actions = next_states.shape[:2]
    n_rows = n_states * n_actions
    rows = np.arange(n_rows).reshape(n_states, n_actions, 1)
    cells = rows * n_states + next_states  # places in the table, read row by row
    stored_cells, entries = np.unique(cells.ravel(), return_inverse=True)
    totals = np.bincount(entries, probabilities.ravel())
    columns = stored_cells % n_states
    row_bounds = np.searchsorted(stored_cells, np.arange(n_rows + 1) * n_states)
    return sparse.csr_array((totals, columns, row_bounds), shape=(n_rows, n_states)), entries


def _mean_by_entry(features: Array, probabilities: Array, entries: Array) -> Array:
    """Average (S, A, A, K) features over the outcomes that were merged into each stored entry."""
    weights = probabilities.ravel() + _NEGLIGIBLE_PROBABILITY
    columns = features.reshape(len(entries), -1).T
    totals = np.column_stack([np.bincount(entries, weights * column) for column in columns])
    return totals / np.bincount(entries, weights)[:, None]


def other_role(role: str) -> str:
    """Give the role of the other player."""
    return ROLES[1 - ROLES.index(role)]


def qualified(owner: str | None, name: str) -> str:
    """Give the name under which one animal's value is looked up, such as `dominant.food`."""
    return name if owner is None else f"{owner}.{name}"


def values_of[Value](role: str | None, values: Mapping[str, Value], names: Iterable[str]) -> dict[str, Value]:
    """Look up one animal's values.

    Args:
        role: The animal, or None where there is only one.
        values: Values under qualified names, such as `dominant.food`, or under bare ones, which apply to every animal.
        names: The bare names to look up.

    Returns:
        The values by bare name. A qualified name comes before a bare one, and a name with neither is left out.

    Example:
        >>> values_of("dominant", {"food": 1, "dominant.food": 2, "distance": 3}, ["food", "distance", "stay"])
        {'food': 2, 'distance': 3}
    """
    own = {}
    for name in names:
        if qualified(role, name) in values:
            own[name] = values[qualified(role, name)]
        elif name in values:
            own[name] = values[name]
    return own
