"""A task whose transitions are estimated from counted moves."""

from functools import partial
from typing import Any, NamedTuple, override

import numpy as np
from scipy import sparse

from forage_envs.errors import InputError, as_numbers, require_count
from forage_envs.layout import Array
from forage_envs.model import TabularModel, require_model
from forage_envs.smoothing import best_strength, draw_rows, guess_rows, normalised
from forage_envs.transitions import from_successors, row_of_entries
from forage_envs.validation import FeatureTable, TableLike, TransitionFeatures, as_sparse_rows


class _Known(NamedTuple):
    """All that is known of a task before any move is counted."""

    task: TabularModel  # its probabilities are never read
    features: FeatureTable | TransitionFeatures
    limits_moves: bool  # whether only the task's stored moves are possible, since no others have features


class _Estimated(TabularModel):
    """A task with one estimate of its transitions. A move may be possible although the estimate lacks it."""

    def __init__(self, known: _Known, transitions: sparse.csr_array, action_mask: Array | None = None) -> None:
        task = known.task
        self._known = known
        super().__init__(
            transitions,
            known.features,
            task.feature_names,
            initial=task.initial,
            terminal=task.terminal,
            base_reward=task.base_reward,
            action_mask=task.action_mask if action_mask is None else action_mask,
            durations=task.durations,
            state_labels=task.layout,
            action_labels=task.action_labels,
        )

    @override
    def rules_out(self, states: Array, actions: Array, next_states: Array) -> Array:
        if self._known.limits_moves:
            return self._known.task.rules_out(states, actions, next_states)
        return np.zeros(len(states), bool)


class LearntModel(_Estimated):
    """A `TabularModel` whose transitions are estimated from counts, which it remembers.

    `irl.learn_transitions` makes one from demonstrations, and `irl.fit` widens its intervals to match. Each row is
    (counts + strength·guess) / (steps + strength). The guess is even over the state's neighbours: itself, and the
    states seen just before or after it. So a state that was never seen stays put. An action that ends in the same few
    states wherever it is taken is guessed to lead to those. docs/transitions.md has the whole rule.

    Args:
        task: Gives everything but the transitions. Its own are ignored, except that if its features depend on the next
            state, only the moves that it stores are possible.
        counts: How often each move was seen: dense (S, A, S), or SciPy sparse (S·A, S) with row s·A + a.

    Attributes:
        counts: Sparse (S·A, S) counts.
        strength: The number of steps that the guess is worth in each row, chosen by marginal likelihood.

    Raises:
        InputError: If the counts have the wrong shape, are not whole numbers, or hold a move that cannot be made.

    Example:
        >>> task = blank_model(2, 1, [[0], [1]], ["food"])
        >>> model = LearntModel(task, [[[300, 100]], [[0, 0]]])
        >>> model.n_steps, model.unvisited.tolist()
        (400, [[False], [True]])
        >>> model.transitions.toarray().round(2).tolist()
        [[0.75, 0.25], [0.5, 0.5]]
    """

    def __init__(self, task: TabularModel, counts: TableLike) -> None:
        known = _known_of(require_model(task))
        self._counts = _checked_counts(counts, known)
        guess = _guess(self._counts, known, onward_only=False)
        self._strength = best_strength(self._counts, guess)
        self._dirichlet = self._counts + self._strength * guess
        super().__init__(known, normalised(self._dirichlet))

    @property
    def counts(self) -> sparse.csr_array:
        """A copy of the (S·A, S) counts."""
        return self._counts.copy()

    @property
    def strength(self) -> float:
        """The number of steps that the guess is worth in each row."""
        return self._strength

    @property
    def n_steps(self) -> int:
        """The number of steps that were counted."""
        return int(self._counts.sum())

    @property
    def unvisited(self) -> Array:
        """(S, A) flags of the actions that could be taken, but have no counted outcome."""
        is_empty = np.diff(self._counts.indptr).reshape(self.action_mask.shape) == 0
        flags: Array = is_empty & self.action_mask & ~self.terminal[:, None]
        return flags

    def draw(self, rng: np.random.Generator, reach: float = 1.0) -> TabularModel:
        """Draw a table that could have given the counts.

        Args:
            rng: The source of random numbers.
            reach: The share of the way to go from the estimate to the draw, above 0 and at most 1.

        Returns:
            The task with each visited row drawn from its Dirichlet posterior. An unvisited row keeps its guess.
        """
        table = normalised(self._dirichlet)
        change = draw_rows(self._dirichlet, rng).data - table.data
        is_visited = ~self.unvisited.ravel()[row_of_entries(table)]
        table.data[is_visited] += reach * change[is_visited]
        return _Estimated(self._known, table)

    def onward_only(self) -> TabularModel:
        """Guess that no move can be undone.

        Returns:
            The task as it would be if a state's only neighbours were the states seen just after it.
        """
        guess = _guess(self._counts, self._known, onward_only=True)
        return _Estimated(self._known, normalised(self._counts + best_strength(self._counts, guess) * guess))

    def without(self, actions: Array) -> TabularModel:
        """Guess that some actions lead somewhere so bad that they are never taken.

        Args:
            actions: (S, A) flags.

        Returns:
            The task with those actions masked, except in a state that would be left with none.
        """
        kept = self.action_mask & ~actions
        mask = np.where(kept.any(axis=1, keepdims=True), kept, self.action_mask)
        return _Estimated(self._known, self.transitions, mask)


def blank_model(
    n_states: int,
    n_actions: int,
    features: TableLike | TransitionFeatures,
    feature_names: list[str] | tuple[str, ...],
    **options: Any,  # noqa: ANN401 (TabularModel checks them)
) -> LearntModel:
    """Describe a task whose transitions are unknown, for `irl.learn_transitions` to fill in.

    Args:
        n_states: The number of states, S.
        n_actions: The number of actions, A.
        features: In any form that `TabularModel` takes, including those that depend on the next state.
        feature_names: The names of the features.
        **options: Other arguments of `TabularModel`, such as `terminal`, `action_mask` and `state_labels`.

    Returns:
        A task with no counts. It accepts trials with any moves, and can be saved, but cannot be fitted as it is.

    Example:
        >>> blank_model(3, 2, [[0], [0], [1]], ["food"], action_labels=["rest", "walk"])
        LearntModel(3 states, 2 actions, features food)
    """
    require_count("n_states", n_states, least=1)
    require_count("n_actions", n_actions, least=1)
    own_state = np.broadcast_to(np.arange(n_states)[:, None, None], (n_states, n_actions, 1))
    loops = from_successors(own_state)
    task = TabularModel(loops, features, feature_names, **options)
    kept: FeatureTable | TransitionFeatures = task.features
    if callable(features):
        kept = features
    elif task.transition_features is not None:
        kept = partial(_from_dense, as_numbers("features", features))
    return LearntModel(_Estimated(_Known(task, kept, limits_moves=False), loops), sparse.csr_array(loops.shape))


def _known_of(task: TabularModel) -> _Known:
    if isinstance(task, _Estimated):
        return task._known
    if task.transition_features is None:
        return _Known(task, task.features, limits_moves=False)
    return _Known(task, partial(_from_stored, task), limits_moves=True)


def _from_dense(features: Array, states: Array, actions: Array, next_states: Array) -> Array:
    rows: Array = features[states, actions, next_states]
    return rows


def _from_stored(task: TabularModel, states: Array, actions: Array, next_states: Array) -> Array:
    assert task.transition_features is not None
    rows: Array = task.transition_features[task.find(states, actions, next_states)]
    return rows


def _guess(counts: sparse.csr_array, known: _Known, *, onward_only: bool) -> sparse.csr_array:
    """Guess among the possible moves. A row with no possible neighbour is even over all that is possible."""
    guess = guess_rows(counts, onward_only=onward_only)
    if not known.limits_moves:
        return guess
    stored = known.task.transitions
    possible = sparse.csr_array((np.ones(stored.nnz), stored.indices, stored.indptr), shape=stored.shape)
    guess = guess.multiply(possible)
    is_empty = guess.sum(axis=1) == 0
    return normalised(guess + sparse.diags_array(is_empty.astype(float), format="csr") @ possible)


def _checked_counts(given: TableLike, known: _Known) -> sparse.csr_array:
    task = known.task
    counts = as_sparse_rows(given)
    counts.eliminate_zeros()
    if counts.shape != task.transitions.shape:
        raise InputError(f"counts must be for the task's {task.n_states} states and {task.n_actions} actions.")
    rows = row_of_entries(counts)
    states, actions = np.divmod(rows, task.n_actions)
    is_whole = np.isfinite(counts.data) & (counts.data > 0) & (counts.data == np.floor(counts.data))
    faults = {
        "must be whole numbers from 0": ~is_whole,
        "must be 0, since it is terminal or masked": task.terminal[states] | ~task.action_mask[states, actions],
    }
    if known.limits_moves:
        faults["hold a move for which the task has no features"] = task.rules_out(states, actions, counts.indices)
    for fault, flags in faults.items():
        if flags.any():
            raise InputError(f"The counts of {task.describe(int(rows[flags.argmax()]))} {fault}.")
    return counts
