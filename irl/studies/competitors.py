"""The empirical competitor, counted from one role's own moves (Zheng 2023, Tables 5.4 and 5.5)."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from forage_envs.errors import require_choice
from forage_envs.game import ROLES, TabularGame
from forage_envs.layout import Array
from forage_envs.worlds.competitors import empirical
from forage_envs.worlds.foraging_states import foraging_layout
from forage_envs.worlds.platforms import PlatformArray
from irl.data.dataset import Dataset
from irl.data.decisions import Decisions
from irl.data.play import Play
from irl.data.trials import Trials

_SAME_DISTANCE = 1e-3  # relative; coordinates are typed to a few digits


class _Frame(NamedTuple):
    """How to turn one game's table of moves so that it lines up with those of its like."""

    key: Hashable  # equal for games that line up
    cells: tuple[Array, ...]  # indexes the table in the common order


def empirical_competitor(game: TabularGame, play: Play, role: str) -> Array:
    """Count one role's moves between platforms, and turn them into a policy.

    Args:
        game: The game.
        play: Trials of it.
        role: "dominant" or "subordinate".

    Returns:
        (S, A) action probabilities: the counts, renormalised over staying and the food that is left.
    """
    require_choice("role", role, ROLES)
    Dataset([(game, play)]).require_decisions()
    return empirical_competitors([game], [play], role)[0]


def empirical_competitors(games: Sequence[TabularGame], plays: Sequence[Trials], role: str) -> list[Array]:
    """Give the role's policy in each game. Turns of one regular polygon pool their counts, as in the thesis."""
    frames = [_frame(game) for game in games]
    counts = [_count_moves(Decisions(game, play), ROLES.index(role)) for game, play in zip(games, plays, strict=True)]
    pooled: dict[Hashable, Array] = {}
    for frame, own in zip(frames, counts, strict=True):
        pooled[frame.key] = pooled.get(frame.key, 0) + own[frame.cells]
    for frame, own in zip(frames, counts, strict=True):
        own[frame.cells] = pooled[frame.key]
    return [empirical(game, role, own) for game, own in zip(games, counts, strict=True)]


def _count_moves(decisions: Decisions, mover: int) -> Array:
    """Count how often one animal took each action from each platform."""
    layout = foraging_layout(decisions.task)
    is_own = decisions.mover == mover
    counts = np.zeros((len(layout.array), decisions.task.n_actions))
    np.add.at(counts, (layout.places[decisions.state[is_own], mover], decisions.action[is_own]), 1)
    return counts


def _frame(game: TabularGame) -> _Frame:
    array = foraging_layout(game).array
    order = _richest_last(array) if _is_regular(array) else np.arange(len(array))
    other_actions = np.arange(len(array), game.n_actions)
    key = tuple(array.positions), tuple(np.take(array.food, order))
    return _Frame(key, np.ix_(order, np.concatenate([order, other_actions])))


def _is_regular(array: PlatformArray) -> bool:
    """Say whether the array looks the same after a turn by one platform."""
    points = np.array(array.positions)
    distances = np.linalg.norm(points[:, None] - points, axis=-1)
    return bool(np.allclose(distances, np.roll(distances, 1, axis=(0, 1)), rtol=_SAME_DISTANCE))


def _richest_last(array: PlatformArray) -> Array:
    return np.roll(np.arange(len(array)), -1 - int(np.argmax(array.food)))
