"""What a network sees of some tasks: each distinct row of features, once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from forage_envs.errors import InputError, listed, require_size
from forage_envs.layout import Array, Layout
from forage_envs.model import TabularModel
from forage_envs.transitions import row_of_entries

_MOST_FEATURE_VALUES = 200_000_000  # of all the tasks together; docs/limits.md states it
_BYTES_A_VALUE = 32  # the rows, and the copies that sorting them makes


class Inputs(NamedTuple):
    """G distinct rows of K features. With a network's G outputs r, a task's reward is `mixture @ r`, plus its base.

    Attributes:
        rows: (G, K) features.
        mixtures: For each task, the sparse (S·A, G) chance that a move has each row. A move has several only where
            features depend on the next state. It has none if it is masked, or leaves a terminal state.
    """

    rows: Array
    mixtures: list[sparse.csr_array]

    @property
    def frequencies(self) -> Array:
        """The number of moves that have each row."""
        return np.sum([mixture.sum(axis=0) for mixture in self.mixtures], axis=0)


class _Outcomes(NamedTuple):
    """N ways in which the moves of one task can turn out."""

    move: Array  # the row s·A + a of each
    probability: Array
    features: Array  # (N, K)


def network_inputs(tasks: Sequence[TabularModel], feature_names: Sequence[str]) -> Inputs:
    """Gather the rows of some tasks, with their features in the given order."""
    n_values = sum(_feature_table(task).shape[0] for task in tasks) * len(feature_names)
    require_size("A network's input", n_values, _MOST_FEATURE_VALUES, _BYTES_A_VALUE, "Use fewer states or features.")
    by_task = [_outcomes(task, feature_names) for task in tasks]
    features = np.concatenate([outcomes.features for outcomes in by_task])
    # Single precision merges rows that differ only by rounding, as the sides of a polygon do.
    _, first_copy, which = np.unique(features.astype(np.float32), axis=0, return_index=True, return_inverse=True)

    ends = np.cumsum([len(outcomes.move) for outcomes in by_task])
    mixtures = []
    for task, outcomes, row in zip(tasks, by_task, np.split(which.ravel(), ends[:-1]), strict=True):
        shape = task.n_states * task.n_actions, len(first_copy)
        mixtures.append(sparse.csr_array((outcomes.probability, (outcomes.move, row)), shape=shape))
    return Inputs(features[first_copy], mixtures)


def with_features(
    task: TabularModel, features: Array | sparse.csr_array, names: Sequence[str], layout: Layout | None
) -> TabularModel:
    """Give the same task with other features, which have a row for each s·A + a."""
    return TabularModel(
        task.transitions,
        features.reshape(task.n_states, task.n_actions, -1) if isinstance(features, np.ndarray) else features,
        names,
        initial=task.initial,
        terminal=task.terminal,
        base_reward=task.base_reward,
        action_mask=task.action_mask,
        durations=task.durations,
        state_labels=layout,
        action_labels=task.action_labels,
    )


def _outcomes(task: TabularModel, feature_names: Sequence[str]) -> _Outcomes:
    if task.transition_features is None:
        move = np.arange(task.n_states * task.n_actions)
        probability = np.ones(len(move))
    else:
        move = row_of_entries(task.transitions)
        probability = task.transitions.data
    is_choice = (task.action_mask & ~task.terminal[:, None]).ravel()
    can_happen = is_choice[move] & (probability > 0)
    features = _feature_table(task)[can_happen][:, _columns(task, feature_names)]
    dense_features = features if isinstance(features, np.ndarray) else features.toarray()
    return _Outcomes(move[can_happen], probability[can_happen], dense_features)


def _feature_table(task: TabularModel) -> Array | sparse.csr_array:
    return task.features if task.transition_features is None else task.transition_features


def _columns(task: TabularModel, feature_names: Sequence[str]) -> list[int]:
    """Find the network's features among the task's, which must be the same but for their order."""
    column_of = {name: column for column, name in enumerate(task.feature_names)}
    missing = [name for name in feature_names if name not in column_of]
    if missing:
        raise InputError(f"The network needs {listed(missing)}, but this task has {listed(task.feature_names)}.")
    unknown = sorted(column_of.keys() - set(feature_names))
    if unknown:
        raise InputError(f"This task has {listed(unknown)}, but the network takes only {listed(feature_names)}.")
    return [column_of[name] for name in feature_names]
