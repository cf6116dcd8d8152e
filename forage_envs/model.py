"""The exact tables behind an environment.

Reward is R(s, a) = w·φ(s, a) + base(s, a). The model holds φ and base, and neither the weights w nor a discount.
A terminal state is absorbing and pays nothing.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, NoReturn

import numpy as np
from scipy import sparse

from forage_envs.errors import InputError, as_numbers, listed
from forage_envs.layout import Array, Layout
from forage_envs.sampling import Sampler
from forage_envs.task import Moves, Task
from forage_envs.transitions import as_rows, row_of_entries, with_loops

Weights = Mapping[str, float] | Sequence[float] | Array
TransitionFeatures = Callable[[Array, Array, Array], Array]

RESERVED_NAMES = ("discount", "present_bias")
_ROW_TOLERANCE = 1e-6


class TabularModel(Task):
    """A finite decision problem, validated once and then frozen.

    transitions: dense (S, A, S), or SciPy sparse (S·A, S) with row s·A + a. A stored zero marks a move that is
        possible but not expected. Rows of terminal states and masked actions may be empty.
    features: (S, K), paid on leaving a state; (S, A, K); sparse (S, K) or (S·A, K); or, where they depend on the
        next state, (S, A, S, K) or a function from arrays of states, actions and next states to (n, K).
    initial: (S,) start probabilities; uniform over non-terminal states by default.
    terminal: (S,) booleans.
    base_reward: the known part of the reward, (S,) or (S, A).
    action_mask: (S, A) booleans, true where an action is allowed.
    durations: (S, A) time that each action takes, for discounting by elapsed time.
    """

    transitions: sparse.csr_array
    features: Any  # (S·A, K), dense or sparse, averaged over next states
    transition_features: Array | None  # a row for each stored transition, if features depend on the next state

    def __init__(
        self,
        transitions: Any,
        features: Any,
        feature_names: Sequence[str],
        *,
        initial: Any = None,
        terminal: Any = None,
        base_reward: Any = None,
        action_mask: Any = None,
        durations: Any = None,
        state_labels: Sequence[str] | Layout | None = None,
        action_labels: Sequence[str] | None = None,
    ) -> None:
        table = as_rows(transitions)
        self.n_states = table.shape[1]
        self.n_actions = table.shape[0] // table.shape[1]
        shape = (self.n_states, self.n_actions)
        self.feature_names = _names("feature_names", feature_names)
        if reserved := set(self.feature_names) & set(RESERVED_NAMES):
            raise InputError(f"{listed(reserved)} names a parameter of the planner, so it cannot name a feature.")
        actions = range(self.n_actions) if action_labels is None else action_labels
        self.action_labels = _names("action_labels", actions, self.n_actions)
        if state_labels is None or isinstance(state_labels, Layout):
            self.layout = state_labels or Layout()
        else:
            self.layout = Layout(_names("state_labels", state_labels, self.n_states))

        self.terminal = _flags("terminal", terminal, shape[:1], default=False)
        self.action_mask = _flags("action_mask", action_mask, shape, default=True)
        self.action_mask[self.terminal] = True
        if len(stuck := np.flatnonzero(~self.action_mask.any(axis=1))):
            raise InputError(f"State {self.layout.label(stuck[0])} is not terminal, yet it allows no action.")
        self.initial = self._checked_initial(initial)
        self.transitions = self._checked_transitions(table)
        self.features, self.transition_features = self._checked_features(features)
        self.base_reward = self._per_action("base_reward", 0.0 if base_reward is None else base_reward)
        self.base_reward[self.terminal] = 0
        self.durations = None if durations is None else self._per_action("durations", durations)
        if self.durations is not None and (self.durations <= 0).any():
            raise InputError(f"durations must be positive: see {self.describe(int(self.durations.argmin()))}.")
        self._freeze()

    def allowed(self, states: Array) -> Array:
        return self.action_mask[states]

    def moves(self, states: Array, actions: Array, mover: int = 0) -> Moves:
        rows = states.astype(np.intp) * self.n_actions + actions
        features = self.features[rows].toarray() if sparse.issparse(self.features) else self.features.take(rows, axis=0)
        durations = None if self.durations is None else self.durations.take(rows)
        return Moves(self.transitions[rows], features, self.base_reward.take(rows), durations)

    def reward(self, weights: Weights) -> Array:
        """The (S, A) expected reward, for weights given by name (a fit will do) or in order."""
        return (self.features @ self.weight_vector(weights)).reshape(self.base_reward.shape) + self.base_reward

    def transition_reward(self, weights: Weights) -> Array:
        """The reward of each stored transition, in the order of `transitions.data`."""
        widths = np.diff(self.transitions.indptr)
        if self.transition_features is None:
            return np.repeat(self.reward(weights), widths)
        return self.transition_features @ self.weight_vector(weights) + np.repeat(self.base_reward, widths)

    def weight_vector(self, weights: Weights) -> Array:
        values: Any = weights
        if isinstance(weights, Mapping):
            if missing := [name for name in self.feature_names if name not in weights]:
                raise InputError(f"No weight was given for {listed(missing)}. Given: {listed(weights) or 'none'}.")
            values = [weights[name] for name in self.feature_names]
        vector = as_numbers("weights", values)
        if vector.shape != (len(self.feature_names),) or not np.isfinite(vector).all():
            raise InputError(f"weights must be one finite number for each of {listed(self.feature_names)}.")
        return vector

    @property
    def state_labels(self) -> tuple[str, ...]:
        return tuple(map(self.layout.label, range(self.n_states)))

    def describe(self, row: int) -> str:
        """Row s·A + a in words."""
        state, action = divmod(row, self.n_actions)
        return f"state {_named(state, self.layout.label(state))}, action {_named(action, self.action_labels[action])}"

    def acting_rows(self) -> Array:
        """The (S, A) rows that environments use. A masked action acts as the first allowed one, so it never pays."""
        actions = np.where(self.action_mask, np.arange(self.n_actions), self.action_mask.argmax(axis=1)[:, None])
        return actions + self.n_actions * np.arange(self.n_states)[:, None]

    def find(self, states: Array, actions: Array, next_states: Array) -> Array:
        """Where each move is stored in `transitions.data`, or −1 if it is impossible."""
        if not len(states):
            return np.zeros(0, int)
        return self._numbered[states.astype(np.int64) * self.n_actions + actions, next_states] - 1

    @cached_property
    def sampler(self) -> Sampler:
        return Sampler(self.transitions)

    @cached_property
    def _numbered(self) -> Any:
        table = self.transitions
        numbers = np.arange(1, table.nnz + 1, dtype=table.indptr.dtype)
        numbered = sparse.csr_array((numbers, table.indices, table.indptr), shape=table.shape)
        return numbered.toarray() if self.n_states < 200 else numbered  # a small table is quicker to index dense

    def _checked_initial(self, initial: Any) -> Array:
        if self.terminal.all():
            raise InputError("Every state is terminal, so there is nothing to decide.")
        if initial is None:
            return ~self.terminal / np.count_nonzero(~self.terminal)
        chances = as_numbers("initial", initial)
        if chances.shape != (self.n_states,):
            raise InputError(f"initial has shape {chances.shape}; expected ({self.n_states},).")
        if not ((chances >= 0).all() and abs(chances.sum() - 1) <= _ROW_TOLERANCE):
            raise InputError(f"initial must be non-negative and sum to 1; it sums to {chances.sum():g}.")
        return chances / chances.sum()

    def _checked_transitions(self, table: sparse.csr_array) -> sparse.csr_array:
        if len(bad := np.flatnonzero(~(table.data >= 0))):
            row = int(np.searchsorted(table.indptr, bad[0], side="right")) - 1
            raise InputError(f"The transitions of {self.describe(row)} hold {table.data[bad[0]]}, not a probability.")
        ended = np.repeat(self.terminal, self.n_actions)
        totals = table @ np.ones(self.n_states)
        unused = ended | (~self.action_mask.ravel() & (totals == 0))
        if len(bad := np.flatnonzero(~unused & (np.abs(totals - 1) > _ROW_TOLERANCE))):
            raise InputError(f"The transitions of {self.describe(bad[0])} sum to {totals[bad[0]]:.7g}, not 1.")
        table.data /= np.repeat(np.where(unused, 1, totals), np.diff(table.indptr))
        return with_loops(table, unused, self.n_actions) if unused.any() else table

    def _checked_features(self, features: Any) -> tuple[Any, Array | None]:
        n_states, n_actions, n_features = self.n_states, self.n_actions, len(self.feature_names)
        if callable(features):
            return self._averaged(features)
        given = (
            sparse.csr_array(features, dtype=float) if sparse.issparse(features) else as_numbers("features", features)
        )
        if given.shape == (n_states, n_actions, n_states, n_features):
            return self._averaged(lambda *move: given[move])
        if given.shape == (n_states, n_features):
            size = (given != 0).astype(np.float32)
            if (unpaid := (self.terminal @ size > 0) & (~self.terminal @ size == 0)).any():
                raise InputError(
                    f"Feature {self.feature_names[unpaid.argmax()]!r} is non-zero only on terminal states, which pay "
                    "nothing. Pay it on entry: give features of shape (S, A, K) or by transition."
                )
            given = given[np.repeat(np.arange(n_states), n_actions)]
        elif given.shape not in ((n_states, n_actions, n_features), (n_states * n_actions, n_features)):
            raise InputError(
                f"features has shape {given.shape}; with {n_features} names, expected ({n_states}, {n_features}), "
                f"({n_states}, {n_actions}, {n_features}) or ({n_states}, {n_actions}, {n_states}, {n_features})."
            )
        rows = given.reshape(n_states * n_actions, n_features)
        self._require_finite("features", rows @ np.ones(n_features))
        live = ~np.repeat(self.terminal, n_actions)[:, None]
        return (sparse.csr_array(rows * live) if sparse.issparse(rows) else np.multiply(rows, live, out=rows)), None

    def _averaged(self, function: TransitionFeatures) -> tuple[Array, Array]:
        table = self.transitions
        states, actions = np.divmod(row_of_entries(table), self.n_actions)
        values = as_numbers("features", function(states, actions, table.indices))
        if values.shape != (expected := (table.nnz, len(self.feature_names))):
            raise InputError(f"The feature function returned shape {values.shape}; expected {expected}.")
        values[self.terminal[states]] = 0
        mean = np.add.reduceat(values * table.data[:, None], table.indptr[:-1])
        self._require_finite("features", mean.sum(axis=1))
        return mean, values

    def _per_action(self, name: str, given: Any) -> Array:
        values, shape = as_numbers(name, given), (self.n_states, self.n_actions)
        if values.shape not in ((), shape[:1], shape):
            raise InputError(f"{name} has shape {values.shape}; expected {shape[:1]} or {shape}.")
        values = np.broadcast_to(values.T, shape[::-1]).T.copy()
        self._require_finite(name, values.ravel())
        return values

    def _require_finite(self, name: str, by_row: Array) -> None:
        if not (finite := np.isfinite(by_row)).all():
            raise InputError(f"{name} must be finite: see {self.describe(int(finite.argmin()))}.")

    def _freeze(self) -> None:
        for value in vars(self).values():
            for part in (value.data, value.indices, value.indptr) if sparse.issparse(value) else (value,):
                if isinstance(part, np.ndarray):
                    part.flags.writeable = False
        self._frozen = True

    def __setattr__(self, name: str, value: Any) -> None:
        if "_frozen" in vars(self):
            self.__delattr__(name)
        super().__setattr__(name, value)

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"A TabularModel is frozen; build a new one to change {name}.")

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("sampler", "_numbered", "_frozen")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._freeze()

    def __deepcopy__(self, memo: Any) -> "TabularModel":
        return self

    def __repr__(self) -> str:
        return f"TabularModel({self.n_states} states, {self.n_actions} actions, features {listed(self.feature_names)})"


class World(NamedTuple):
    """What a builder returns: a model and the weights that its environment pays by default."""

    model: TabularModel
    weights: dict[str, float]
    role: str | None = None  # where the model is one side of a game


def require_model(given: object) -> None:
    if not isinstance(given, TabularModel):
        raise InputError(f"Give a TabularModel, such as env.unwrapped.model, not a {type(given).__name__}.")


def _flags(name: str, given: Any, shape: tuple[int, ...], default: bool) -> Array:
    flags = np.full(shape, default) if given is None else np.array(given)
    if flags.shape != shape or not (flags.dtype == bool or np.isin(flags, (0, 1)).all()):
        raise InputError(f"{name} must be booleans of shape {shape}, not {flags.dtype} of shape {flags.shape}.")
    return flags.astype(bool)


def _names(name: str, given: Any, count: int | None = None) -> tuple[str, ...]:
    if isinstance(given, str):
        raise InputError(f"{name} must be a list of names, such as [{given!r}].")
    names = tuple(map(str, given))
    if len(set(names)) < len(names) or not names or count not in (None, len(names)):
        raise InputError(f"{name} must be {count or 'one or more'} different names; got {listed(names) or 'none'}.")
    return names


def _named(number: int, label: str) -> str:
    return label if label == str(number) else f"{number} ({label})"
