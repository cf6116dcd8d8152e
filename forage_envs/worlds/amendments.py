"""A foraging task with one of its assumptions lifted. The states keep their numbers, so trials carry over."""

from copy import copy
from dataclasses import replace

import numpy as np

from forage_envs.game import TabularGame
from forage_envs.layout import Array
from forage_envs.model import TabularModel, require_model
from forage_envs.task import Task
from forage_envs.transitions import from_successors, row_of_entries
from forage_envs.validation import TransitionFeatures
from forage_envs.worlds.foraging_states import foraging_layout


def stays(task: Task, states: Array, movers: Array | int = 0) -> Array:
    """Flag the action by which an animal stays where it is, with shape (states, actions)."""
    layout = foraging_layout(task)
    place = layout.places[states, np.take(layout.own_first, movers)]
    actions = np.arange(task.n_actions)
    is_stay: Array = (actions == place[:, None]) & (actions < len(layout.array))
    return is_stay


def with_stay_feature(task: Task) -> Task:
    """Make the cost of staying a weight, as the feature "stay" does."""
    if isinstance(task, TabularGame):
        return _game_with_stay_feature(task)
    model = require_model(task)
    is_stay = stays(model, np.arange(model.n_states))
    stay_feature = np.where(is_stay, -1.0, 0.0).reshape(-1, 1)
    features: Array | TransitionFeatures
    if model.transition_features is None:
        features = np.hstack([model.features, stay_feature]).reshape(*is_stay.shape, -1)
    else:
        by_entry = np.hstack([model.transition_features, stay_feature[row_of_entries(model.transitions)]])

        def features(states: Array, actions: Array, next_states: Array) -> Array:
            return by_entry  # already one row for each stored transition

    return TabularModel(
        model.transitions,
        features,
        [*model.feature_names, "stay"],
        initial=model.initial,
        terminal=model.terminal,
        base_reward=model.base_reward + np.where(is_stay, foraging_layout(model).assumptions.stay_cost, 0),
        action_mask=model.action_mask,
        durations=model.durations,
        state_labels=model.layout,
        action_labels=model.action_labels,
    )


def with_leaving(task: Task) -> TabularModel:
    """Let a lone forager end its trial, once it is on the array. One that never came would not have been recorded."""
    model = require_model(task)
    if model.layout.leave_action is None:
        model = _with_leave_action(model)
    layout = foraging_layout(model)
    if not layout.has_approach:
        return model
    action_mask = model.action_mask.copy()
    action_mask[layout.places[:, 0] >= len(layout.array), layout.leave_action] = False
    return TabularModel(
        model.transitions,
        model.features.reshape(*action_mask.shape, -1),
        model.feature_names,
        initial=model.initial,
        terminal=model.terminal,
        base_reward=model.base_reward,
        action_mask=action_mask,
        durations=model.durations,
        state_labels=layout,
        action_labels=model.action_labels,
    )


def _with_leave_action(model: TabularModel) -> TabularModel:
    """Add the action that `leave=True` does. It leads to the first terminal state."""
    n_states, n_actions = model.n_states, model.n_actions
    successors = model.transitions.indices.reshape(n_states, n_actions)  # each move has one
    features = np.zeros((n_states, n_actions + 1, len(model.feature_names) + 1))
    features[:, :-1, :-1] = model.features.reshape(n_states, n_actions, -1)
    features[:, -1, -1] = 1
    layout = copy(foraging_layout(model))
    layout.leave_action = n_actions

    def with_column(table: Array, value: float) -> Array:
        return np.pad(table, ((0, 0), (0, 1)), constant_values=value)

    return TabularModel(
        from_successors(with_column(successors, int(model.terminal.argmax()))[..., None]),
        features,
        [*model.feature_names, "leave"],
        initial=model.initial,
        terminal=model.terminal,
        base_reward=with_column(model.base_reward, 0),
        action_mask=with_column(model.action_mask, True),
        durations=None if model.durations is None else with_column(model.durations, 1),  # nothing follows to be delayed
        state_labels=layout,
        action_labels=[*model.action_labels, "leave"],
    )


def _game_with_stay_feature(game: TabularGame) -> TabularGame:
    known_cost = foraging_layout(game).assumptions.stay_cost
    sides = {}
    for mover, role in enumerate(game.roles):
        side = game.sides[role]
        is_stay = np.broadcast_to(stays(game, np.arange(game.n_states), mover)[..., None], side.base_reward.shape)
        sides[role] = side._replace(
            features=np.concatenate([side.features, np.where(is_stay, -1.0, 0.0)[..., None]], axis=-1),
            base_reward=side.base_reward + np.where(is_stay, known_cost, 0),
        )
    return replace(game, sides=sides, feature_names=(*game.feature_names, "stay"))
