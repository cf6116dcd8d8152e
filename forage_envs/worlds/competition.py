"""Two animals on one array (Zheng 2023, §5.2.1).

They move at the same time, and the dominant takes the food on a shared platform. With `leave`, an animal may end its
own trial, and the other goes on alone.
"""

from collections.abc import Sequence
from itertools import permutations, product
from typing import Any

import numpy as np

from forage_envs.errors import InputError, require_choice
from forage_envs.game import ROLES, Side, TabularGame, other_role
from forage_envs.model import World
from forage_envs.worlds import competitors
from forage_envs.worlds.foraging_states import ForagingLayout, food_bits, require_room
from forage_envs.worlds.moves import DEFAULT_FEATURES, GONE, Feature, Move, default_weights, durations, tabulate
from forage_envs.worlds.platforms import PENTAGON, ArraySpec, PlatformArray, as_array

# Table 5.1, as (dominant, subordinate): one of each mirror-image pair.
_THESIS_STARTS = [(d, s) for d, s in permutations(range(5), 2) if d < 2 or (d == 4 and s < 2)]


def competition_game(
    array: ArraySpec = "pentagon",
    *,
    stay_cost: float = 0.0,
    features: Sequence[str | Feature] = DEFAULT_FEATURES,
    leave: bool = False,
    speed: float | None = None,
    handling: float | None = None,
) -> TabularGame:
    platforms = as_array(array)
    layout, n = _states(platforms, leave), len(platforms)
    actions, remaining = np.arange(n + leave), layout.remaining[:, None, None]
    origins = layout.places.T[:, :, None, None]
    goals = np.where((origins == GONE) | (actions[:, None] == n), GONE, actions[:, None])  # (2, S, A, 1)

    sides = {}
    for i, role in enumerate(ROLES):
        goal, other = goals[i], goals[1 - i].swapaxes(1, 2)
        fed = (remaining & layout.bits[goal] > 0) & ((role == "dominant") | (goal != other))
        leaving = (actions[:, None] == n) & (origins[i] != GONE)
        move = Move(
            platforms, layout.points, origins[i], np.where(goal == GONE, origins[i], goal), fed, leaving, other=other
        )
        values, base_reward, names = tabulate(move, features, stay_cost)
        times = durations(move, speed, handling)
        terminal = (layout.remaining == 0) | (layout.places[:, i] == GONE)
        sides[role] = Side(
            values, base_reward + np.zeros(fed.shape), terminal, None if times is None else times[..., 0]
        )

    first, second = goals[0], goals[1].swapaxes(1, 2)
    left = (remaining & ~layout.bits[first] & ~layout.bits[second]) * ((first != GONE) | (second != GONE))
    successors = layout.number[left, first % len(actions) * len(actions) + second % len(actions)]
    pairs: Any = _THESIS_STARTS if platforms == PENTAGON else permutations(range(n), 2)
    initial = np.bincount([layout.starts[pair] for pair in pairs], minlength=len(successors)) * (layout.remaining > 0)
    if not initial.any():
        raise InputError("Two animals need at least three platforms, so that food is left when they start.")
    labels = [*platforms.names, "leave"][: len(actions)]
    return TabularGame(successors, sides, tuple(names), initial / initial.sum(), labels, layout)


def foraging_competition(
    array: ArraySpec = "pentagon",
    *,
    role: str = "dominant",
    competitor: Any = None,
    stay_cost: float = 0.0,
    features: Sequence[str | Feature] = DEFAULT_FEATURES,
    leave: bool = False,
    speed: float | None = None,
    handling: float | None = None,
) -> World:
    """One role's view. competitor: "empirical" (the pentagon's default), "level0" (the default elsewhere) or an
    (S, A) policy, such as `irl.policy` gives for the other role."""
    require_choice("role", role, ROLES)
    platforms = as_array(array)
    game = competition_game(
        platforms, stay_cost=stay_cost, features=features, leave=leave, speed=speed, handling=handling
    )
    if competitor is None:
        competitor = "empirical" if platforms == PENTAGON else "level0"
    if isinstance(competitor, str):
        require_choice("competitor", competitor, ("empirical", "level0"))
        competitor = (competitors.empirical if competitor == "empirical" else competitors.level0)(
            game, other_role(role)
        )
    return World(game.model(role, competitor), default_weights(platforms, game.feature_names, stay_cost), role)


def _states(array: PlatformArray, leave: bool) -> ForagingLayout:
    n, n_sets = len(array), 2 ** sum(amount > 0 for amount in array.food)
    require_room(array, n_sets * n**3 * (n + 1) // 4)
    poses = np.array(list(product([*range(n), *[GONE] * leave], repeat=2)), np.int32)
    valid = np.arange(n_sets)[:, None] & np.bitwise_or.reduce(food_bits(array, n)[poses], axis=1) == 0
    valid[1:, (poses == GONE).all(axis=1)] = False
    return ForagingLayout(array, array.names, np.array(array.positions), poses, valid)
