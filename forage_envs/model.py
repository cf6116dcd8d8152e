"""The exact tables behind an environment."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, Self, override

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from forage_envs.errors import InputError, as_numbers, listed
from forage_envs.layout import Array, Layout
from forage_envs.sampling import Sampler
from forage_envs.task import Moves, Task
from forage_envs.transitions import take_rows
from forage_envs.validation import (
    FeatureTable,
    TableChecker,
    TableLike,
    TransitionFeatures,
    as_flags,
    as_layout,
    as_names,
    as_sparse_rows,
    describe_row,
)

Weights = Mapping[str, float] | Sequence[float] | Array

RESERVED_NAMES = ("discount", "present_bias")  # the planner's parameters, which share one mapping with the weights
_DENSE_LOOKUP_STATES = 200  # `find` is quicker on a dense table, but that has S·A·S entries, so only below this size

_TABLES = (
    "transitions",
    "features",
    "transition_features",
    "initial",
    "terminal",
    "base_reward",
    "action_mask",
    "durations",
)
_CACHES = ("sampler", "_entry_numbers")
_FROZEN = frozenset([*_TABLES, *_CACHES, "n_states", "n_actions", "feature_names", "action_labels", "layout", "roles"])


class TabularModel(Task):
    """A finite decision problem, whose tables are copied, checked and then frozen.

    There are S states, A actions and K features. The reward is R(s, a) = w·φ(s, a) + base(s, a). The model holds the
    features φ and the base reward, and neither the weights w nor a discount. A terminal state is absorbing and pays
    nothing. A subclass may add attributes of its own, which are not frozen.

    Args:
        transitions: Dense (S, A, S), or SciPy sparse (S·A, S) with row s·A + a. A stored zero marks a move that is
            possible but not expected. Rows of terminal states and masked actions may be empty.
        features: Dense (S, K), paid on leaving a state, or (S, A, K); or sparse (S, K) or (S·A, K). Where they depend
            on the next state, (S, A, S, K), or a function from arrays of n states, actions and next states to (n, K).
        feature_names: K different names, which also name the weights. `discount` and `present_bias` are taken.
        initial: (S,) start probabilities. By default, uniform over the states that are not terminal.
        terminal: (S,) booleans. By default no state is terminal.
        base_reward: The known part of the reward: one number, (S,) or (S, A). By default 0.
        action_mask: (S, A) booleans, true where an action is allowed. By default all are.
        durations: The time that each action takes, for discounting by elapsed time: one positive number, (S,) or
            (S, A).
        state_labels: S different names for messages and sheets, or a world's `Layout`. By default, their numbers.
        action_labels: A different names. By default, their numbers.

    Attributes:
        transitions: Sparse (S·A, S) probabilities, with row s·A + a.
        features: (S·A, K) features, averaged over the next states. They are sparse if they were given so.
        transition_features: A row of features for each entry of `transitions.data`, or None if the features do not
            depend on the next state.
        initial: (S,) start probabilities.
        terminal: (S,) booleans.
        base_reward: (S, A) known rewards.
        action_mask: (S, A) booleans.
        durations: (S, A) times, or None.

    Raises:
        InputError: If a table has the wrong shape or a bad value. The message names the state and the action.

    Example:
        An animal can stay where it is, or move to the other of two patches. Only the second patch has food.

        >>> transitions = [[[1, 0], [0, 1]], [[0, 1], [1, 0]]]
        >>> model = TabularModel(transitions, [[0], [1]], ["food"], action_labels=["stay", "move"])
        >>> model.reward({"food": 3}).tolist()
        [[0.0, 0.0], [3.0, 3.0]]
    """

    _tables_are_frozen = False

    def __init__(
        self,
        transitions: TableLike,
        features: TableLike | TransitionFeatures,
        feature_names: Sequence[str],
        *,
        initial: ArrayLike | None = None,
        terminal: ArrayLike | None = None,
        base_reward: ArrayLike | None = None,
        action_mask: ArrayLike | None = None,
        durations: ArrayLike | None = None,
        state_labels: Sequence[str] | Layout | None = None,
        action_labels: Sequence[str] | None = None,
    ) -> None:
        table = as_sparse_rows(transitions)
        self.n_states = table.shape[1]
        self.n_actions = table.shape[0] // self.n_states
        self.feature_names = as_names("feature_names", feature_names)
        reserved = [name for name in self.feature_names if name in RESERVED_NAMES]
        if reserved:
            raise InputError(f"{listed(reserved)} names a parameter of the planner, so it cannot name a feature.")
        actions = range(self.n_actions) if action_labels is None else action_labels
        self.action_labels = as_names("action_labels", actions, self.n_actions)
        self.layout = as_layout(state_labels, self.n_states)
        self.terminal = as_flags("terminal", terminal, (self.n_states,), default=False)

        check = TableChecker(self.layout, self.action_labels, self.terminal)
        self.action_mask = check.action_mask(action_mask)
        self.initial = check.initial(initial)
        self.transitions = check.transitions(table, self.action_mask)
        self.features, self.transition_features = check.features(features, self.feature_names, self.transitions)
        self.base_reward = check.base_reward(base_reward)
        self.durations = check.durations(durations)
        self._freeze_tables()

    @override
    def allowed(self, states: Array) -> Array:
        mask: Array = self.action_mask.take(states, axis=0)
        return mask

    @override
    def moves(self, states: Array, actions: Array, mover: int = 0) -> Moves:
        rows = self._rows(states, actions)
        if isinstance(self.features, np.ndarray):
            features = self.features.take(rows, axis=0)
        else:
            features = take_rows(self.features, rows).toarray()
        return Moves(
            successors=take_rows(self.transitions, rows),
            features=features,
            base_reward=self.base_reward.take(rows),
            durations=None if self.durations is None else self.durations.take(rows),
        )

    def reward(self, weights: Weights) -> Array:
        """Give the reward of each action in each state, averaged over the next states.

        Args:
            weights: A weight for each feature, by name (a fit will do) or in order.

        Returns:
            (S, A) rewards.
        """
        from_features: Array = self.features @ self.weight_vector(weights)
        return from_features.reshape(self.n_states, self.n_actions) + self.base_reward

    def transition_reward(self, weights: Weights) -> Array:
        """Give the reward of each stored transition.

        Args:
            weights: A weight for each feature, by name (a fit will do) or in order.

        Returns:
            A reward for each entry of `transitions.data`.
        """
        widths = np.diff(self.transitions.indptr)
        if self.transition_features is None:
            return np.repeat(self.reward(weights), widths)
        from_features: Array = self.transition_features @ self.weight_vector(weights)
        base: Array = np.repeat(self.base_reward, widths)
        return from_features + base

    @property
    def outcomes(self) -> sparse.csr_array:
        """What an environment draws from. It is `transitions`, unless ways to one next state pay differently."""
        return self.transitions

    def outcome_reward(self, weights: Weights) -> Array:
        """Give the reward of each outcome, which is what an environment pays.

        Args:
            weights: A weight for each feature, by name (a fit will do) or in order.

        Returns:
            A reward for each entry of `outcomes.data`.
        """
        return self.transition_reward(weights)

    def weight_vector(self, weights: Weights) -> Array:
        """Put weights in the order of the features.

        Args:
            weights: A weight for each feature, by name or in order. Other names, such as `discount`, are ignored.

        Returns:
            (K,) finite numbers.
        """
        if isinstance(weights, Mapping):
            missing = [name for name in self.feature_names if name not in weights]
            if missing:
                raise InputError(f"No weight was given for {listed(missing)}. Given: {listed(weights) or 'none'}.")
            weights = [weights[name] for name in self.feature_names]
        vector = as_numbers("weights", weights)
        if vector.shape != (len(self.feature_names),) or not np.isfinite(vector).all():
            raise InputError(f"weights must be one finite number for each of {listed(self.feature_names)}.")
        return vector

    @property
    def state_labels(self) -> tuple[str, ...]:
        """The name of every state. `layout.label(state)` gives one without making the rest."""
        return tuple(map(self.layout.label, range(self.n_states)))

    def describe(self, row: int) -> str:
        """Put a row of the tables into words.

        Args:
            row: The row s·A + a.

        Returns:
            Its state and action, such as "state 3 (den), action 0 (rest)".
        """
        return describe_row(row, self.layout, self.action_labels)

    def acting_rows(self) -> Array:
        """Give the row of the tables that an environment follows for each action.

        A masked action acts as its state's first allowed one, so there is nothing to gain by choosing it.

        Returns:
            (S, A) row numbers.
        """
        first_allowed = self.action_mask.argmax(axis=1, keepdims=True)
        actions = np.where(self.action_mask, np.arange(self.n_actions), first_allowed)
        return self._rows(np.arange(self.n_states)[:, None], actions)

    def find(self, states: Array, actions: Array, next_states: Array) -> Array:
        """Find transitions in the table.

        Args:
            states: (n,) state numbers.
            actions: (n,) the action taken in each.
            next_states: (n,) the state that followed.

        Returns:
            (n,) places in `transitions.data`, with −1 for a transition that is impossible.
        """
        if not len(states):
            return np.zeros(0, int)
        numbers: Array = self._entry_numbers[self._rows(states, actions), next_states]
        return numbers - 1

    def rules_out(self, states: Array, actions: Array, next_states: Array) -> Array:
        """Say which transitions cannot happen.

        Args:
            states: (n,) state numbers.
            actions: (n,) the action taken in each.
            next_states: (n,) the state that followed.

        Returns:
            (n,) booleans.
        """
        return self.find(states, actions, next_states) < 0

    @cached_property
    def sampler(self) -> Sampler:
        """Tables for drawing next states in constant time, built on first use."""
        return Sampler(self.outcomes)

    @cached_property
    def _entry_numbers(self) -> Array | sparse.csr_array:
        """The stored transitions numbered from 1, so that an impossible one reads as 0."""
        table = self.transitions
        numbers = np.arange(1, table.nnz + 1, dtype=table.indptr.dtype)
        numbered = sparse.csr_array((numbers, table.indices, table.indptr), shape=table.shape)
        return numbered.toarray() if self.n_states < _DENSE_LOOKUP_STATES else numbered

    def _rows(self, states: Array, actions: Array) -> Array:
        return states.astype(np.int64) * self.n_actions + actions

    def _freeze_tables(self) -> None:
        for name in _TABLES:
            _make_read_only(vars(self)[name])
        self._tables_are_frozen = True

    def _require_not_frozen(self, name: str) -> None:
        if self._tables_are_frozen and name in _FROZEN:
            raise AttributeError(f"A TabularModel is frozen; build a new one to change {name}.")

    def __setattr__(self, name: str, value: object) -> None:
        self._require_not_frozen(name)
        super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        self._require_not_frozen(name)
        super().__delattr__(name)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name not in _CACHES}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self._freeze_tables()  # unpickled arrays are writeable

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        return self  # Gymnasium deep-copies an environment's settings, and frozen tables can be shared

    def __repr__(self) -> str:
        size = f"{self.n_states} states, {self.n_actions} actions"
        return f"{type(self).__name__}({size}, features {listed(self.feature_names)})"


class World(NamedTuple):
    """What a world's builder returns.

    Attributes:
        model: The tables.
        weights: The weights that its environment pays by default.
        role: The animal whose view this is, where the model is one side of a game.
    """

    model: TabularModel
    weights: dict[str, float]
    role: str | None = None


def require_model(given: object) -> TabularModel:
    """Refuse anything but a `TabularModel`, and give it back as one."""
    if not isinstance(given, TabularModel):
        raise InputError(f"Give a TabularModel, such as env.unwrapped.model, not a {type(given).__name__}.")
    return given


def _make_read_only(table: FeatureTable | None) -> None:
    if isinstance(table, np.ndarray):
        table.flags.writeable = False
    elif table is not None:
        for part in (table.data, table.indices, table.indptr):
            part.flags.writeable = False
