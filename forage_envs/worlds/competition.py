"""Two animals on one array (Zheng 2023, §5.2.1). `foraging_states` explains poses and food sets."""

from collections.abc import Sequence
from itertools import permutations, product

import numpy as np
from numpy.typing import ArrayLike

from forage_envs.errors import InputError, require_choice
from forage_envs.game import ROLES, Side, TabularGame, other_role
from forage_envs.layout import Array
from forage_envs.model import World
from forage_envs.worlds import competitors
from forage_envs.worlds.foraging_states import (
    NO_FOOD,
    Assumptions,
    ForagingLayout,
    count_food_sets,
    count_moves,
    food_bits,
    foraging_layout,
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
from forage_envs.worlds.platforms import PENTAGON, ArraySpec, PlatformArray, as_array

DEFAULT_STAY_COST = 0.0

# Table 5.1: the subordinate's starts for each of the dominant's. The others are mirror images of these.
_THESIS_STARTS = {"C1": ("C2", "C3", "C4", "B5"), "C2": ("C1", "C3", "C4", "B5"), "B5": ("C1", "C2")}
_NAMED_COMPETITORS = {"empirical": competitors.empirical, "level0": competitors.level0}


def competition_game(
    array: ArraySpec = "pentagon",
    *,
    stay_cost: float | None = None,
    features: Sequence[str | Feature] = DEFAULT_FEATURES,
    leave: bool = False,
    speed: float | None = None,
    handling: float | None = None,
) -> TabularGame:
    """Build the game in which a dominant and a subordinate animal forage on one array, and move at the same time.

    Actions:
        Action i goes to platform i. Naming the current platform is staying. With `leave`, one more action ends that
        animal's trial, and the other goes on alone.

    Observations:
        The state is both animals' places and the set of platforms that still hold food. Both know all of it.

    Rewards:
        Each animal has its own weights for the features of its own move. It gets the food on the platform that it
        reaches, except that the dominant takes the food when both arrive together.

    Start:
        Two different platforms, whose food is gone. The pair is drawn uniformly: on the pentagon from the thesis's
        ten, and elsewhere from all that leave some food.

    Ending:
        The game ends with the last food, or when both animals have left.

    Args:
        array: "pentagon", "z", a polygon's number of platforms, `{name: (x, y, food)}` or a `PlatformArray`. Up to 11
            platforms may be baited.
        stay_cost: The known cost of staying. It is dropped if "stay" is a feature. By default it is 0, which a fit
            may overrule.
        features: What the reward depends on. "food" is the amount taken, and "kinds" gives a feature `food_<kind>`
            for each kind. "distance" in metres and "stay" are costs. "separation" is the distance between the animals
            after the move. A function of a `Move` is a feature of your own.
        leave: Whether an animal may end its trial while food remains. This adds the feature `leave`.
        speed: Metres travelled in a unit of time, for discounting by elapsed time. It needs `handling`.
        handling: The time that every move takes on top of its travel. It needs `speed`.

    Returns:
        The game's tables.

    Example:
        >>> game = competition_game("pentagon")
        >>> start = game.layout.locate(("C1", "C2"))
        >>> game.layout.label(game.successors[start, 4, 2])
        'B5 and C3, food on C4'
    """
    platforms = as_array(array)
    layout = _layout(platforms, leave)
    known_stay_cost = DEFAULT_STAY_COST if stay_cost is None else stay_cost
    layout.assumptions = Assumptions(
        known_stay_cost, stay_cost_is_default=stay_cost is None, has_habit="habit" in features
    )
    labels = action_labels(platforms, leave)

    sides = {}
    for animal, role in enumerate(ROLES):
        move = _every_move(layout, animal, len(labels))
        rewards = tabulate(move, features, known_stay_cost)
        times = durations(move, speed, handling)
        sides[role] = Side(
            features=rewards.features,
            base_reward=np.broadcast_to(rewards.base_reward, move.fed.shape).copy(),
            terminal=(layout.remaining == NO_FOOD) | (layout.places[:, animal] == GONE),
            durations=None if times is None else times[:, :, 0],  # the other's action makes no difference
        )
    return TabularGame(
        successors=_successors(layout, len(labels)),
        sides=sides,
        feature_names=tuple(rewards.feature_names),
        initial=_initial(layout),
        action_labels=labels,
        layout=layout,
    )


def foraging_competition(
    array: ArraySpec = "pentagon",
    *,
    role: str = "dominant",
    competitor: str | ArrayLike | None = None,
    stay_cost: float | None = None,
    features: Sequence[str | Feature] = DEFAULT_FEATURES,
    leave: bool = False,
    speed: float | None = None,
    handling: float | None = None,
) -> World:
    """Build `forage/ForagingCompetition-v0`: one animal's side of `competition_game`, against a fixed competitor.

    Actions:
        Action i goes to platform i, while the competitor makes its own move. Naming the current platform is staying.
        With `leave`, one more action ends the trial.

    Observations:
        The state is both animals' places and the set of platforms that still hold food. Factored, it is a flag for
        each platform for the animal's own place, then for the competitor's, then for the food.

    Rewards:
        By default, 10.6 for each unit of food, −0.65 for each metre, and −`stay_cost` for staying. The dominant takes
        the food when both arrive together. Other features have a default weight of 0.

    Start:
        Two different platforms, drawn as in `competition_game`. `reset(options={"start": ("C1", "C2")})` names them,
        with the animal's own first.

    Ending:
        The trial terminates with the last food, or on leaving. `gym.make` truncates it after 100 steps.

    Args:
        array: The platforms, as in `competition_game`.
        role: The animal that acts, "dominant" or "subordinate".
        competitor: How the other animal moves. "empirical" follows the moves counted in the thesis, and is the
            pentagon's default. "level0" mostly stays or goes to food, and is the default elsewhere. An (S, A) policy,
            such as `irl.policy` gives for the other role, is followed as it stands.
        stay_cost: The known cost of staying. With the feature "stay", it is that feature's default weight instead.
            By default it is 0, which a fit may overrule.
        features: What the reward depends on, as in `competition_game`.
        leave: Whether an animal may end its trial while food remains. This adds the feature `leave`.
        speed: Metres travelled in a unit of time, for discounting by elapsed time. It needs `handling`.
        handling: The time that every move takes on top of its travel. It needs `speed`.

    Returns:
        The model, its default weights and the role.

    Example:
        >>> foraging_competition(role="subordinate", competitor="level0").model
        TabularModel(240 states, 5 actions, features food, distance)
    """
    require_choice("role", role, ROLES)
    platforms = as_array(array)
    game = competition_game(
        platforms, stay_cost=stay_cost, features=features, leave=leave, speed=speed, handling=handling
    )
    if competitor is None:
        competitor = "empirical" if platforms == PENTAGON else "level0"
    if isinstance(competitor, str):
        require_choice("competitor", competitor, _NAMED_COMPETITORS)
        competitor = _NAMED_COMPETITORS[competitor](game, other_role(role))
    known_stay_cost = foraging_layout(game).assumptions.stay_cost
    weights = default_weights(platforms, game.feature_names, features=features, stay_cost=known_stay_cost)
    return World(game.model(role, competitor), weights, role)


def _layout(array: PlatformArray, leave: bool) -> ForagingLayout:
    """Pair each pose with the food sets in which both animals' platforms are empty."""
    n_platforms = len(array)
    n_food_sets = count_food_sets(array)
    require_room(array, count_moves(array, n_animals=2))

    places = list(range(n_platforms))
    if leave:
        places.append(GONE)
    poses = np.array(list(product(places, repeat=2)), np.int32)
    underfoot = np.bitwise_or.reduce(food_bits(array, n_platforms)[poses], axis=1)
    food_sets = np.arange(n_food_sets)[:, None]
    is_state = (food_sets & underfoot) == 0
    both_gone = (poses == GONE).all(axis=1)
    is_state[:, both_gone] = food_sets == NO_FOOD
    return ForagingLayout(array, array.names, np.array(array.positions), poses, is_state)


def _next_places(layout: ForagingLayout, animal: int, n_actions: int) -> Array:
    """Give the (S, A) places to which an animal's actions take it. One that has left stays gone."""
    actions = np.arange(n_actions)
    has_left = layout.places[:, animal, None] == GONE
    return np.where(has_left | (actions == layout.leave_action), GONE, actions)


def _every_move(layout: ForagingLayout, animal: int, n_actions: int) -> Move:
    """Describe one animal's moves, as arrays indexed by state, its own action, then the other's."""
    origin = layout.places[:, animal, None, None]
    own_place = _next_places(layout, animal, n_actions)[:, :, None]
    other_place = _next_places(layout, 1 - animal, n_actions)[:, None, :]

    fed = (layout.remaining[:, None, None] & layout.bits[own_place]) > 0
    if ROLES[animal] == "subordinate":
        fed = fed & (own_place != other_place)
    is_gone = own_place == GONE
    return Move(
        layout.array,
        layout.points,
        origin=origin,
        target=np.where(is_gone, origin, own_place),
        fed=np.broadcast_to(fed, (len(origin), n_actions, n_actions)),
        leaving=is_gone & (origin != GONE),
        other=other_place,
    )


def _successors(layout: ForagingLayout, n_actions: int) -> Array:
    """Give the (S, A, A) next states, by state, the dominant's action and the subordinate's."""
    dominant = _next_places(layout, 0, n_actions)[:, :, None]
    subordinate = _next_places(layout, 1, n_actions)[:, None, :]
    food_left = layout.remaining[:, None, None] & ~layout.bits[dominant] & ~layout.bits[subordinate]
    food_left[(dominant == GONE) & (subordinate == GONE)] = NO_FOOD
    # Poses run through every pair of places, and there is a place for each action. GONE is −1, so it indexes the last.
    pose_numbers = np.arange(n_actions**2).reshape(n_actions, n_actions)
    successors: Array = layout.number[food_left, pose_numbers[dominant, subordinate]]
    return successors


def _initial(layout: ForagingLayout) -> Array:
    """Give the (S,) start probabilities."""
    if layout.array == PENTAGON:
        pairs = [(dominant, other) for dominant, others in _THESIS_STARTS.items() for other in others]
    else:
        pairs = list(permutations(layout.array.names, 2))
    is_start = np.zeros(len(layout.remaining), bool)
    is_start[[layout.locate(pair) for pair in pairs]] = True
    is_start[layout.remaining == NO_FOOD] = False
    if not is_start.any():
        raise InputError("Two animals need at least three platforms, so that food is left when they start.")
    return np.where(is_start, 1 / is_start.sum(), 0.0)
