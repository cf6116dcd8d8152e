"""Competitors that do not plan, as (S, A) policies of one role."""

from typing import Any

import numpy as np

from forage_envs.errors import InputError
from forage_envs.game import ROLES, TabularGame
from forage_envs.layout import Array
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


def level0(game: TabularGame, role: str) -> Array:
    """90% spread evenly over staying and the baited platforms, and 10% over any other actions."""
    sensible = np.logical_or(*_options(game, role))
    return _normalised(0.9 * _normalised(sensible) + 0.1 * _normalised(~sensible))


def empirical(game: TabularGame, role: str, moves: Any = None) -> Array:
    """Counts of moves from each platform to each action, renormalised over staying, leaving and the food that is
    left. Where none of those was ever seen, half goes to staying and half to the food."""
    layout: Any = game.layout
    n = len(layout.array)
    if moves is None and layout.array != PENTAGON:
        raise InputError('Only the thesis\'s pentagon has published moves. Use "level0", or irl.empirical_competitor.')
    counts = np.asarray(THESIS_MOVES[role] if moves is None else moves, float)
    if counts.shape not in ((n, n), (n, game.n_actions)) or not (counts >= 0).all():
        raise InputError(f"moves must be non-negative counts of shape ({n}, {game.n_actions}).")
    stay, food = _options(game, role)
    counts = np.pad(counts, ((0, 0), (0, game.n_actions - counts.shape[1])))
    seen = counts[layout.places[:, ROLES.index(role)]] * (stay | food | (np.arange(game.n_actions) == n))
    return _normalised(np.where(seen.any(axis=1, keepdims=True), seen, stay + _normalised(food)))


def _options(game: TabularGame, role: str) -> tuple[Array, Array]:
    """(S, A) flags for staying, and for going to food."""
    layout: Any = game.layout
    stay = layout.places[:, [ROLES.index(role)]] % game.n_actions == np.arange(game.n_actions)
    return stay, np.pad(layout.has_food(slice(None)), ((0, 0), (0, game.n_actions - len(layout.array))))


def _normalised(weights: Array) -> Array:
    totals = weights.sum(axis=1, keepdims=True)
    return weights / np.where(totals > 0, totals, 1)
