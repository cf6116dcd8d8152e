"""What ObjectWorld and BinaryWorld share: a rule for the reward, which a learner may have to find in other features."""

import numpy as np

from forage_envs.layout import Array
from forage_envs.model import TabularModel, World
from forage_envs.worlds.cells import MOVES, GridLayout, neighbours, slippery

Columns = dict[str, Array]  # each feature's value in every cell


def rule_world(
    layout: GridLayout, success: float, features: Columns, indicators: Columns, rule_weights: dict[str, float]
) -> World:
    """Build a slippery grid with some features, and the weights that come nearest to its rule.

    Args:
        layout: The cells.
        success: The probability that the chosen move happens.
        features: Those that the model has.
        indicators: Those in which the rule is exactly linear.
        rule_weights: The weight of each indicator.
    """
    transitions = slippery(neighbours(layout.walls), success)
    model = TabularModel(transitions, _table(features), list(features), state_labels=layout, action_labels=list(MOVES))
    if features is indicators:
        return World(model, dict(rule_weights))
    reward = _table(indicators) @ np.array([rule_weights[name] for name in indicators])
    return World(model, _least_squares_weights(features, reward))


def _least_squares_weights(features: Columns, reward: Array) -> dict[str, float]:
    """Fit a reward with these features and a constant. A constant changes no choice, so it gets no weight."""
    varying = {name: column for name, column in features.items() if (column != column[0]).any()}
    with_constant = np.column_stack([*varying.values(), np.ones(len(reward))])
    coefficients = np.linalg.lstsq(with_constant, reward)[0]
    return dict.fromkeys(features, 0.0) | dict(zip(varying, coefficients[:-1].tolist(), strict=True))


def _table(columns: Columns) -> Array:
    return np.column_stack(list(columns.values()))
