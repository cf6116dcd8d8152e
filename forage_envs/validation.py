"""Checking the input of a `TabularModel`, and copying it into the one form in which the model holds it."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from forage_envs.errors import InputError, as_numbers, listed
from forage_envs.layout import Array, Layout
from forage_envs.transitions import row_of_entries, with_loops

type TableLike = ArrayLike | sparse.sparray | sparse.spmatrix
type FeatureTable = Array | sparse.csr_array
TransitionFeatures = Callable[[Array, Array, Array], Array]  # from n states, actions and next states to (n, K)

SUM_TOLERANCE = 1e-6  # how far from 1 a distribution may sum; wide enough for one held in single precision


class Features(NamedTuple):
    """A model's features. They are 0 in terminal states."""

    by_action: FeatureTable  # (S·A, K), averaged over the next states
    by_transition: Array | None = None  # a row for each stored transition, if they depend on the next state


def as_sparse_rows(transitions: TableLike) -> sparse.csr_array:
    """Copy dense (S, A, S) or sparse (S·A, S) transitions into a sparse table with sorted rows."""
    if sparse.issparse(transitions):
        table = sparse.csr_array(transitions, dtype=float, copy=True)
        if table.ndim != 2 or 0 in table.shape or table.shape[0] % table.shape[1]:
            raise InputError(f"Sparse transitions have shape {table.shape}; expected (S·A, S).")
        table.sum_duplicates()
    else:
        dense = as_numbers("transitions", transitions)
        if dense.ndim != 3 or dense.shape[0] != dense.shape[2] or not dense.size:
            raise InputError(f"transitions has shape {dense.shape}; expected (S, A, S), or sparse (S·A, S).")
        table = sparse.csr_array(dense.reshape(-1, len(dense)))
    table.indices, table.indptr = sparse.safely_cast_index_arrays(table, np.int32)
    return table


def as_names(argument: str, given: Iterable[str | int], count: int | None = None) -> tuple[str, ...]:
    """Check that there are `count` different names, or one or more if no count is given."""
    if isinstance(given, str):
        raise InputError(f"{argument} must be a list of names, such as [{given!r}].")
    names = tuple(map(str, given))
    has_repeats = len(set(names)) < len(names)
    has_wrong_count = not names or (count is not None and len(names) != count)
    if has_repeats or has_wrong_count:
        raise InputError(f"{argument} must be {count or 'one or more'} different names; got {listed(names) or 'none'}.")
    return names


def as_layout(state_labels: Sequence[str] | Layout | None, n_states: int) -> Layout:
    """Wrap a list of labels in a layout."""
    if state_labels is None:
        return Layout()
    if isinstance(state_labels, Layout):
        return state_labels
    return Layout(as_names("state_labels", state_labels, n_states))


def as_flags(argument: str, given: ArrayLike | None, shape: tuple[int, ...], default: bool) -> Array:
    """Copy booleans, or zeros and ones, of the given shape."""
    flags = np.full(shape, default) if given is None else np.array(given)
    if flags.shape != shape or not (flags.dtype == bool or np.isin(flags, (0, 1)).all()):
        raise InputError(f"{argument} must be booleans of shape {shape}, not {flags.dtype} of shape {flags.shape}.")
    return flags.astype(bool)


def describe_row(row: int, layout: Layout, action_labels: Sequence[str]) -> str:
    """Put row s·A + a into words."""
    state, action = divmod(row, len(action_labels))
    state_name = _number_and_label(state, layout.label(state))
    action_name = _number_and_label(action, action_labels[action])
    return f"state {state_name}, action {action_name}"


def _number_and_label(number: int, label: str) -> str:
    return label if label == str(number) else f"{number} ({label})"


class TableChecker:
    """Checks each table against a model's states and actions, and names the place of a fault."""

    def __init__(self, layout: Layout, action_labels: Sequence[str], terminal: Array) -> None:
        self.layout = layout
        self.action_labels = action_labels
        self.terminal = terminal
        self.n_states = len(terminal)
        self.n_actions = len(action_labels)
        self.is_terminal_row = np.repeat(terminal, self.n_actions)

    def action_mask(self, given: ArrayLike | None) -> Array:
        """Give the (S, A) mask. A terminal state allows every action."""
        mask = as_flags("action_mask", given, (self.n_states, self.n_actions), default=True)
        mask[self.terminal] = True
        dead_ends = np.flatnonzero(~mask.any(axis=1))
        if len(dead_ends):
            raise InputError(f"State {self.layout.label(dead_ends[0])} is not terminal, yet it allows no action.")
        return mask

    def initial(self, given: ArrayLike | None) -> Array:
        """Give the (S,) start probabilities."""
        if self.terminal.all():
            raise InputError("Every state is terminal, so there is nothing to decide.")
        if given is None:
            return np.where(self.terminal, 0.0, 1 / np.count_nonzero(~self.terminal))
        probabilities = as_numbers("initial", given)
        if probabilities.shape != (self.n_states,):
            raise InputError(f"initial has shape {probabilities.shape}; expected ({self.n_states},).")
        total = float(probabilities.sum())
        if not ((probabilities >= 0).all() and abs(total - 1) <= SUM_TOLERANCE):
            raise InputError(f"initial must be non-negative and sum to 1; it sums to {total:g}.")
        return probabilities / total

    def transitions(self, table: sparse.csr_array, action_mask: Array) -> sparse.csr_array:
        """Normalise the rows in place. Terminal states, and masked actions that lead nowhere, become loops."""
        bad_entries = np.flatnonzero(~(table.data >= 0))  # unlike `< 0`, this catches NaN
        if len(bad_entries):
            entry = bad_entries[0]
            row = row_of_entries(table)[entry]
            raise InputError(f"The transitions of {self._describe(row)} hold {table.data[entry]}, not a probability.")

        totals = table @ np.ones(self.n_states)
        is_unused = self.is_terminal_row | (~action_mask.ravel() & (totals == 0))
        bad_rows = np.flatnonzero(~is_unused & (np.abs(totals - 1) > SUM_TOLERANCE))
        if len(bad_rows):
            row = bad_rows[0]
            raise InputError(f"The transitions of {self._describe(row)} sum to {totals[row]:.7g}, not 1.")

        table.data /= np.repeat(np.where(is_unused, 1, totals), np.diff(table.indptr))
        return with_loops(table, is_unused, self.n_actions) if is_unused.any() else table

    def features(
        self, given: TableLike | TransitionFeatures, names: Sequence[str], transitions: sparse.csr_array
    ) -> Features:
        """Bring features in any of the accepted forms into rows."""
        if callable(given):
            return self._features_by_transition(given, names, transitions)
        table = sparse.csr_array(given, dtype=float) if sparse.issparse(given) else as_numbers("features", given)
        by_state = (self.n_states, len(names))
        by_action = (self.n_states, self.n_actions, len(names))
        by_row = (self.n_states * self.n_actions, len(names))
        by_next_state = (self.n_states, self.n_actions, self.n_states, len(names))

        if table.shape == by_next_state:
            return self._features_by_transition(lambda *move: table[move], names, transitions)
        if table.shape == by_state:
            self._require_payable(table, names)
            return self._features_by_row(table[np.repeat(np.arange(self.n_states), self.n_actions)])
        if table.shape in (by_action, by_row):
            return self._features_by_row(table.reshape(by_row))
        raise InputError(
            f"features has shape {table.shape}; with {len(names)} names, expected {by_state}, "
            f"{by_action} or {by_next_state}."
        )

    def base_reward(self, given: ArrayLike | None) -> Array:
        """Give the (S, A) known reward, which is 0 in terminal states."""
        reward = self._by_action("base_reward", 0.0 if given is None else given)
        reward[self.terminal] = 0
        return reward

    def durations(self, given: ArrayLike | None) -> Array | None:
        """Give the (S, A) durations, if there are any."""
        if given is None:
            return None
        durations = self._by_action("durations", given)
        if (durations <= 0).any():
            raise InputError(f"durations must be positive: see {self._describe(durations.argmin())}.")
        return durations

    def _require_payable(self, by_state: FeatureTable, names: Sequence[str]) -> None:
        """Refuse a feature that only terminal states have, since no step would ever pay it."""
        is_nonzero = (by_state != 0).astype(np.float32)
        in_terminal_states = self.terminal @ is_nonzero > 0
        in_other_states = ~self.terminal @ is_nonzero > 0
        never_paid = np.flatnonzero(in_terminal_states & ~in_other_states)
        if len(never_paid):
            raise InputError(
                f"Feature {names[never_paid[0]]!r} is non-zero only on terminal states, which pay "
                "nothing. Pay it on entry: give features of shape (S, A, K) or by transition."
            )

    def _features_by_row(self, rows: FeatureTable) -> Features:
        self._require_finite("features", rows @ np.ones(rows.shape[1]))
        if isinstance(rows, np.ndarray):
            rows[self.is_terminal_row] = 0
            return Features(rows)
        row_scale = np.where(self.is_terminal_row, 0.0, 1.0)
        return Features(sparse.csr_array(rows * row_scale[:, None]))

    def _features_by_transition(
        self, function: TransitionFeatures, names: Sequence[str], transitions: sparse.csr_array
    ) -> Features:
        states, actions = np.divmod(row_of_entries(transitions), self.n_actions)
        values = as_numbers("features", function(states, actions, transitions.indices))
        expected_shape = (transitions.nnz, len(names))
        if values.shape != expected_shape:
            raise InputError(f"The feature function returned shape {values.shape}; expected {expected_shape}.")
        values[self.terminal[states]] = 0
        means = np.add.reduceat(values * transitions.data[:, None], transitions.indptr[:-1])
        self._require_finite("features", means.sum(axis=1))
        return Features(by_action=means, by_transition=values)

    def _by_action(self, argument: str, given: ArrayLike) -> Array:
        """Spread one number, or one for each state, over the actions."""
        values = as_numbers(argument, given)
        by_state = (self.n_states,)
        by_action = (self.n_states, self.n_actions)
        if values.shape not in ((), by_state, by_action):
            raise InputError(f"{argument} has shape {values.shape}; expected {by_state} or {by_action}.")
        if values.shape == by_state:
            values = values[:, None]
        table = np.broadcast_to(values, by_action).copy()
        self._require_finite(argument, table.ravel())
        return table

    def _require_finite(self, argument: str, by_row: Array) -> None:
        is_finite = np.isfinite(by_row)
        if not is_finite.all():
            raise InputError(f"{argument} must be finite: see {self._describe(is_finite.argmin())}.")

    def _describe(self, row: np.integer) -> str:
        return describe_row(int(row), self.layout, self.action_labels)
