"""Competitors that do not plan, as (S, A) policies of one role."""

import numpy as np
from numpy.typing import ArrayLike

from forage_envs.errors import InputError
from forage_envs.game import ROLES, TabularGame
from forage_envs.layout import Array
from forage_envs.worlds.foraging_states import foraging_layout
from forage_envs.worlds.moves import GONE
from forage_envs.worlds.platforms import PENTAGON

# Zheng 2023, Tables 5.4 and 5.5: from each of C1 … B5 (rows) to each (columns).
THESIS_MOVES = {
    "dominant": (
        (0.053, 0.158, 0.211, 0.079, 0.5),
        (0.311, 0.067, 0.444, 0.044, 0.133),
        (0.069, 0.103, 0.069, 0.759, 0),
        (0.3, 0.05, 0.45, 0, 0.2),
        (0.083, 0.019, 0.037, 0.176, 0.685),
    ),
    "subordinate": (
        (0.565, 0.217, 0.13, 0.043, 0.043),
        (0.157, 0.333, 0.451, 0.039, 0.02),
        (0.073, 0.091, 0.218, 0.6, 0.018),
        (0.184, 0.053, 0.132, 0.632, 0),
        (0.04, 0, 0, 0.1, 0.86),
    ),
}

# How a level-0 animal divides its choices.
_SENSIBLE_SHARE = 0.9
_OTHER_SHARE = 0.1


def level0(game: TabularGame, role: str) -> Array:
    """Spread 90% evenly over staying and the baited platforms, and 10% over any other actions."""
    is_sensible = _stays(game, role) | _goes_to_food(game)
    return _normalised(_SENSIBLE_SHARE * _normalised(is_sensible) + _OTHER_SHARE * _normalised(~is_sensible))


def empirical(game: TabularGame, role: str, moves: ArrayLike | None = None) -> Array:
    """Follow counted moves, renormalised over staying, leaving and the food that is left.

    Where none of those was ever seen, half goes to staying and half to the food.

    Args:
        game: A game on an array of platforms.
        role: The animal whose policy this is.
        moves: Counts from each platform (rows) to each platform or action (columns). By default, the thesis's.

    Returns:
        (S, A) probabilities.
    """
    layout = foraging_layout(game)
    counts = _checked_counts(game, role, moves)
    stays = _stays(game, role)
    goes_to_food = _goes_to_food(game)
    leaves = np.arange(game.n_actions) == layout.leave_action

    places = layout.places[:, ROLES.index(role)]
    usable_counts = np.where(stays | goes_to_food | leaves, counts[places], 0.0)
    was_seen = usable_counts.any(axis=1, keepdims=True)
    half_and_half = _normalised(stays) + _normalised(goes_to_food)
    return _normalised(np.where(was_seen, usable_counts, half_and_half))


def _checked_counts(game: TabularGame, role: str, moves: ArrayLike | None) -> Array:
    """Give the counts with a column for every action."""
    array = foraging_layout(game).array
    if moves is None and array != PENTAGON:
        raise InputError('Only the thesis\'s pentagon has published moves. Use "level0", or irl.empirical_competitor.')
    counts = np.asarray(THESIS_MOVES[role] if moves is None else moves, float)
    full_shape = (len(array), game.n_actions)
    if counts.shape not in ((len(array), len(array)), full_shape) or not (counts >= 0).all():
        raise InputError(f"moves must be non-negative counts of shape {full_shape}.")
    return _with_every_action(counts, game.n_actions)


def _stays(game: TabularGame, role: str) -> Array:
    """Flag the (S, A) actions that keep an animal where it is. For one that has left, that is leaving."""
    layout = foraging_layout(game)
    places = layout.places[:, ROLES.index(role), None]
    staying_action = np.where(places == GONE, len(layout.array), places)
    stays: Array = staying_action == np.arange(game.n_actions)
    return stays


def _goes_to_food(game: TabularGame) -> Array:
    """Flag the (S, A) actions that go to a platform with food."""
    return _with_every_action(foraging_layout(game).has_food(slice(None)), game.n_actions)


def _with_every_action(table: Array, n_actions: int) -> Array:
    """Add a column of zeros for leaving, if the game has that action and the table lacks it."""
    return np.pad(table, ((0, 0), (0, n_actions - table.shape[1])))


def _normalised(weights: Array) -> Array:
    """Scale each row to sum to 1. A row of zeros is left as it is."""
    totals = weights.sum(axis=1, keepdims=True)
    return weights / np.where(totals > 0, totals, 1)
