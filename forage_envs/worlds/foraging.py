"""One animal on an array of platforms (Zheng 2023, §4.3.1).

An action names the next platform, and arriving takes its food. The trial ends with the last food, or on leaving.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from forage_envs.errors import InputError, require_choice
from forage_envs.layout import Array
from forage_envs.model import TabularModel, World
from forage_envs.transitions import from_successors
from forage_envs.worlds.foraging_states import ForagingLayout, food_bits, require_room
from forage_envs.worlds.moves import DEFAULT_FEATURES, GONE, Feature, Move, default_weights, durations, tabulate
from forage_envs.worlds.platforms import ArraySpec, PlatformArray, as_array

Approach = str | Mapping[str, Sequence[float]] | None


def foraging_alone(
    array: ArraySpec = "pentagon",
    *,
    stay_cost: float = 10.0,
    features: Sequence[str | Feature] = DEFAULT_FEATURES,
    leave: bool = False,
    approach: Approach = None,
    speed: float | None = None,
    handling: float | None = None,
) -> World:
    """`approach` starts trials off the platforms, so that the first visit is a choice: "equidistant", "nearest"
    (a start called "near X" beside each platform X) or {name: (x, y)}."""
    platforms = as_array(array)
    entries = _entries(platforms, approach)
    layout, next_pose = _states(platforms, entries, turning="turn" in features, leave=leave)

    origin, remaining = layout.places, layout.remaining[:, None]
    actions = np.arange(len(platforms) + leave, dtype=np.int32)
    leaving = actions == len(platforms)
    target = np.where(leaving, origin, actions)
    taken = layout.bits[actions] * ~leaving
    previous = None if layout.previous is None else layout.previous[:, None]
    move = Move(platforms, layout.points, origin, target, (remaining & taken) > 0, leaving, previous)
    values, base_reward, names = tabulate(move, features, stay_cost)

    terminal = layout.remaining == 0
    successors = layout.number[(remaining & ~taken) * ~leaving, next_pose[layout.pose]]
    successors[terminal] = 0
    starts = [layout.locate(name) for name in entries or platforms.names]
    initial = np.bincount(starts, minlength=len(terminal)) * ~terminal
    model = TabularModel(
        from_successors(successors[..., None]),
        values,
        names,
        initial=initial / initial.sum(),
        terminal=terminal,
        base_reward=base_reward,
        durations=durations(move, speed, handling),
        state_labels=layout,
        action_labels=[*platforms.names, "leave"][: len(actions)],
    )
    return World(model, default_weights(platforms, names, stay_cost))


def _entries(array: PlatformArray, approach: Approach) -> Mapping[str, Sequence[float]]:
    if isinstance(approach, Mapping):
        for name, point in approach.items():
            if name in array.names or np.shape(point) != (2,) or not np.isfinite(point).all():
                raise InputError(f"Approach {name!r} needs a name that no platform has, and two finite coordinates.")
        return approach
    require_choice("approach", approach, (None, "equidistant", "nearest"))
    if approach == "nearest":
        return {f"near {name}": point for name, point in zip(array.names, array.positions, strict=True)}
    return {"outside": (np.nan, np.nan)} if approach else {}


def _states(
    array: PlatformArray, entries: Mapping[str, Sequence[float]], turning: bool, leave: bool
) -> tuple[ForagingLayout, Array]:
    """The states, and the pose that each action leads to. A pose is (came from, at); the two are equal if no
    direction is remembered."""
    n, n_places = len(array), len(array) + len(entries)
    n_sets = 2 ** sum(amount > 0 for amount in array.food)
    require_room(array, n_sets * n * n * n // 4 if turning else n_sets * n * n // 2)
    poses = [(place, place) for place in range(n_places)]
    if turning:
        poses += [(source, place) for source in range(n_places) for place in range(n) if source != place]
    poses += [(GONE, GONE)] * leave
    require_room(array, n_sets * len(poses))
    number = {pose: i for i, pose in enumerate(poses)}

    def after(source: int, place: int, target: int) -> int:
        if target == n or place == GONE:
            return number[GONE, GONE]
        return number[(source if target == place else place) if turning else target, target]

    next_pose = np.array([[after(*pose, target) for target in range(n + leave)] for pose in poses], np.int32)
    source, place = np.array(poses, np.int32).T
    bits, sets = food_bits(array, n_places), np.arange(n_sets, dtype=np.int32)[:, None]
    emptied = bits[source] | bits[place]
    valid = np.where(source >= n, sets == (n_sets - 1) & ~emptied, sets & emptied == 0)
    valid[1:, place == GONE] = False
    points = np.array([*array.positions, *entries.values()], float)
    names = [*array.names, *map(str, entries)]
    return ForagingLayout(array, names, points, place[:, None], valid, source if turning else None), next_pose
