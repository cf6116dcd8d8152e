"""One animal on an array of platforms (Zheng 2023, §4.3.1). `foraging_states` explains poses and food sets."""

from collections.abc import Mapping, Sequence

import numpy as np

from forage_envs.errors import InputError, require_choice
from forage_envs.layout import Array
from forage_envs.model import TabularModel, World
from forage_envs.transitions import from_successors
from forage_envs.worlds.foraging_states import (
    NO_FOOD,
    Assumptions,
    ForagingLayout,
    count_food_sets,
    count_moves,
    food_bits,
    require_room,
)
from forage_envs.worlds.moves import (
    DEFAULT_FEATURES,
    GONE,
    Feature,
    Move,
    action_labels,
    default_weights,
    durations,
    tabulate,
)
from forage_envs.worlds.platforms import ArraySpec, PlatformArray, as_array

Positions = Mapping[str, Sequence[float]]
Approach = str | Positions | None

DEFAULT_STAY_COST = 10.0  # the thesis's values are reproduced with this, under which staying is all but ruled out

_Pose = tuple[int, int]  # the place before, and the place; they are equal where no direction is remembered
_HAS_LEFT = (GONE, GONE)


def foraging_alone(
    array: ArraySpec = "pentagon",
    *,
    stay_cost: float | None = None,
    features: Sequence[str | Feature] = DEFAULT_FEATURES,
    leave: bool | None = None,
    approach: Approach = None,
    speed: float | None = None,
    handling: float | None = None,
) -> World:
    """Build `forage/ForagingAlone-v0`, in which one animal collects the food on an array of platforms.

    Actions:
        Action i goes to platform i, and takes any food there. Naming the current platform is staying. With `leave`,
        one more action ends the trial.

    Observations:
        The state is the animal's place and the set of platforms that still hold food. With the feature "turn", it also
        holds the place before. Factored, it is a flag for each place, then for each place before, then for each
        platform's food.

    Rewards:
        By default, 10.6 for each unit of food, −0.65 for each metre, and −`stay_cost` for staying. Other features have
        a default weight of 0.

    Start:
        A platform, drawn uniformly, whose food is gone; or with `approach`, an approach position, with all the food in
        place. `reset(options={"start": "C1"})` names one.

    Ending:
        The trial terminates with the last food, or on leaving. `gym.make` truncates it after 100 steps.

    Args:
        array: "pentagon", "z", a polygon's number of platforms, `{name: (x, y, food)}` or a `PlatformArray`. Up to 17
            platforms may be baited, or 14 with "turn".
        stay_cost: The known cost of staying. With the feature "stay", it is that feature's default weight instead.
            By default it is 10, which a fit may overrule.
        features: What the reward depends on. "food" is the amount taken, and "kinds" gives a feature `food_<kind>`
            for each kind. "distance" in metres, "stay" and "turn" in radians are costs. A function of a `Move` is a
            feature of your own.
        leave: Whether the animal may end the trial while food remains. This adds the feature `leave`. By default it
            may not, which a fit may overrule.
        approach: Starts trials off the platforms, so that the first visit is a choice. "equidistant" is one start,
            "outside", equally far from them all. "nearest" is a start called "near X" beside each platform X.
            `{name: (x, y)}` gives your own.
        speed: Metres travelled in a unit of time, for discounting by elapsed time. It needs `handling`.
        handling: The time that every move takes on top of its travel. It needs `speed`.

    Returns:
        The model and its default weights.

    Example:
        >>> world = foraging_alone("pentagon", leave=True)
        >>> world.model.action_labels
        ('C1', 'C2', 'C3', 'C4', 'B5', 'leave')
        >>> world.weights
        {'food': 10.6, 'distance': 0.65, 'leave': 0.0}
    """
    platforms = as_array(array)
    approaches = _approach_positions(platforms, approach)
    assumptions = Assumptions(
        stay_cost=DEFAULT_STAY_COST if stay_cost is None else stay_cost,
        stay_cost_is_default=stay_cost is None,
        not_leaving_is_default=leave is None,
        has_habit="habit" in features,
    )
    labels = action_labels(platforms, bool(leave))
    remembers = "turn" in features
    poses = _poses(platforms, len(approaches), remembers=remembers, leave=bool(leave))
    layout = _layout(platforms, approaches, poses, remembers=remembers)
    layout.assumptions = assumptions

    move = _every_move(layout, len(labels))
    rewards = tabulate(move, features, assumptions.stay_cost)
    terminal = layout.remaining == NO_FOOD
    next_poses = _next_poses(poses, len(platforms), len(labels), remembers=remembers)
    successors = _successors(layout, next_poses, move.leaving)
    successors[terminal] = 0  # any state will do, as the model makes a terminal state absorbing

    is_start = np.zeros(len(terminal), bool)
    is_start[[layout.locate(name) for name in approaches or platforms.names]] = True
    is_start[terminal] = False
    model = TabularModel(
        from_successors(successors[..., None]),
        rewards.features,
        rewards.feature_names,
        initial=is_start / is_start.sum(),
        terminal=terminal,
        base_reward=rewards.base_reward,
        durations=durations(move, speed, handling),
        state_labels=layout,
        action_labels=labels,
    )
    weights = default_weights(platforms, model.feature_names, features=features, stay_cost=assumptions.stay_cost)
    return World(model, weights)


def _approach_positions(array: PlatformArray, approach: Approach) -> Positions:
    if isinstance(approach, Mapping):
        for name, point in approach.items():
            if name in array.names or np.shape(point) != (2,) or not np.isfinite(point).all():
                raise InputError(f"Approach {name!r} needs a name that no platform has, and two finite coordinates.")
        return approach
    require_choice("approach", approach, (None, "equidistant", "nearest"))
    if approach == "nearest":
        return {f"near {name}": point for name, point in zip(array.names, array.positions, strict=True)}
    if approach == "equidistant":
        return {"outside": (np.nan, np.nan)}
    return {}


def _poses(array: PlatformArray, n_approaches: int, *, remembers: bool, leave: bool) -> list[_Pose]:
    """List the poses, after checking that the world will fit in memory."""
    n_platforms = len(array)
    n_food_sets = count_food_sets(array)
    require_room(array, count_moves(array, n_animals=1, remembers=remembers))

    places = range(n_platforms + n_approaches)
    poses = [(place, place) for place in places]
    if remembers:
        poses += [(before, platform) for before in places for platform in range(n_platforms) if before != platform]
    if leave:
        poses.append(_HAS_LEFT)
    require_room(array, n_food_sets * len(poses))  # many approach positions make many poses
    return poses


def _layout(array: PlatformArray, approaches: Positions, poses: list[_Pose], *, remembers: bool) -> ForagingLayout:
    """Pair each pose with the food sets that can go with it."""
    names = [*array.names, *map(str, approaches)]
    points = np.array([*array.positions, *approaches.values()], float)
    before, place = np.array(poses, np.int32).T
    bits = food_bits(array, len(names))
    visited = bits[before] | bits[place]
    food_sets = np.arange(count_food_sets(array), dtype=np.int32)[:, None]
    all_food = food_sets[-1]

    # The places of a pose are empty. At an approach position, or straight from one, no other place is.
    is_first_move = before >= len(array)
    is_state = np.where(is_first_move, food_sets == (all_food & ~visited), (food_sets & visited) == 0)
    is_state[:, place == GONE] = food_sets == NO_FOOD
    return ForagingLayout(array, names, points, place[:, None], is_state, came_from=before if remembers else None)


def _every_move(layout: ForagingLayout, n_actions: int) -> Move:
    """Describe each action in each state, as arrays that broadcast to (S, A)."""
    actions = np.arange(n_actions, dtype=np.int32)
    leaving = actions == layout.leave_action
    return Move(
        layout.array,
        layout.points,
        origin=layout.places,
        target=np.where(leaving, layout.places, actions),
        fed=(layout.remaining[:, None] & layout.bits[actions]) > 0,
        leaving=leaving,
        previous=None if layout.previous is None else layout.previous[:, None],
    )


def _next_poses(poses: list[_Pose], n_platforms: int, n_actions: int, *, remembers: bool) -> Array:
    """Give the number of the pose that each action leads to from each pose."""

    def pose_after(pose: _Pose, action: int) -> _Pose:
        before, place = pose
        if action == n_platforms or place == GONE:
            return _HAS_LEFT
        if not remembers:
            return action, action
        if action == place:  # staying keeps the direction
            return before, place
        return place, action

    numbers = {pose: number for number, pose in enumerate(poses)}
    return np.array([[numbers[pose_after(pose, action)] for action in range(n_actions)] for pose in poses], np.int32)


def _successors(layout: ForagingLayout, next_poses: Array, leaving: Array) -> Array:
    """Give the (S, A) next states. Leaving gives up the food that remains."""
    taken = layout.bits[: len(leaving)]
    food_left = np.where(leaving, NO_FOOD, layout.remaining[:, None] & ~taken)
    successors: Array = layout.number[food_left, next_poses[layout.pose]]
    return successors
