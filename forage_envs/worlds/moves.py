"""The features of a move between platforms. Costs are negative, so every weight reads as a positive amount."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from forage_envs.errors import InputError, listed
from forage_envs.layout import Array
from forage_envs.worlds.platforms import PlatformArray

GONE = -1  # the place of an animal that has left


@dataclass(frozen=True)
class Move:
    """Every move of a foraging world at once, as arrays that broadcast together.

    A feature of your own is a function that takes a `Move` and returns an array. It is named after the function, is 0
    for leaving, and has a default weight of 0, even if it shares its name with a built-in feature.

    Places are numbered with the platforms first, and then any approach positions.

    Attributes:
        array: The platforms.
        points: (places, 2) coordinates, in metres. They are NaN for the equidistant start.
        origin: The place that the animal moves from.
        target: The place that it moves to. For leaving, this is the origin again.
        fed: Whether it gets the target's food.
        leaving: Whether the move ends its trial.
        previous: The place before the origin, in a world with the feature "turn".
        other: The place that the other animal moves to, in competition. It is −1 once that animal leaves.

    Example:
        >>> import gymnasium as gym
        >>> def northward(move):
        ...     return move.y > move.points[move.origin, 1]
        >>> gym.make("forage/ForagingAlone-v0", features=["food", northward]).unwrapped.weights
        {'food': 10.6, 'northward': 0.0}
    """

    array: PlatformArray
    points: Array
    origin: Array
    target: Array
    fed: Array
    leaving: Array
    previous: Array | None = None
    other: Array | None = None

    @property
    def x(self) -> Array:
        """The target's x coordinate."""
        x: Array = self.points[self.target, 0]
        return x

    @property
    def y(self) -> Array:
        """The target's y coordinate."""
        y: Array = self.points[self.target, 1]
        return y

    @property
    def food(self) -> Array:
        """The amount of food that the animal gets."""
        return np.where(self.fed, np.take(self.array.food, self._target_platform), 0.0)

    @property
    def stays(self) -> Array:
        """Whether the animal stays where it is."""
        ends_where_it_began: Array = self.origin == self.target
        return ends_where_it_began & ~self.leaving

    @property
    def distance(self) -> Array:
        """Metres travelled; 0 for staying and for leaving."""
        return np.where(self.leaving, 0.0, self._distances[self.origin, self._target_platform])

    @property
    def turn(self) -> Array:
        """Radians between the last move and this one; 0 where either has no direction."""
        if self.previous is None:
            raise InputError('Turning angles need a forager that is alone and has the feature "turn".')
        # With points as complex numbers, one step times the conjugate of another has the angle between the two.
        points = self.points[:, 0] + 1j * self.points[:, 1]
        last_step = points[self.origin] - points[self.previous]
        this_step = points[self.target] - points[self.origin]
        rotation = this_step * np.conj(last_step)
        return np.where(np.abs(rotation) > 0, np.abs(np.angle(rotation)), 0)

    @property
    def separation(self) -> Array:
        """Metres between the two animals after the move; 0 once either has left."""
        if self.other is None:
            raise InputError('The feature "separation" needs two animals.')
        is_alone = self.leaving | (self.other == GONE)
        return np.where(is_alone, 0.0, self._distances[self.target, self.other])

    @property
    def _target_platform(self) -> Array:
        """The target, as a safe index into the platforms. Only leaving from an approach position is changed."""
        platform: Array = np.minimum(self.target, len(self.array) - 1)
        return platform

    @cached_property
    def _distances(self) -> Array:
        """(places, platforms) distances. A place without coordinates is equally far from every platform."""
        platforms = self.points[: len(self.array)]
        distances: Array = np.linalg.norm(self.points[:, None] - platforms, axis=-1)
        mean_radius = np.linalg.norm(platforms - platforms.mean(axis=0), axis=1).mean()
        return np.nan_to_num(distances, nan=mean_radius)


Feature = Callable[[Move], Array]
NAMED_FEATURES: dict[str, Feature] = {
    "food": lambda move: move.food,
    "distance": lambda move: -move.distance,
    "stay": lambda move: np.where(move.stays, -1.0, 0.0),
    "turn": lambda move: -move.turn,
    "separation": lambda move: move.separation,
}
DEFAULT_FEATURES = ("food", "distance")

# The thesis's pooled estimates, rounded.
_FOOD_WEIGHT = 10.6
_DISTANCE_WEIGHT = 0.65


class RewardTables(NamedTuple):
    """The parts of the reward of every move."""

    feature_names: list[str]
    features: Array  # the shape of the moves, then K
    base_reward: Array  # broadcasts to the shape of the moves


class _Column(NamedTuple):
    name: str
    values: Array


def added_features(added: Sequence[str | Feature]) -> list[str | Feature]:
    """List the thesis's features and the added ones, each once. `kinds` takes the place of `food`."""
    features = list(dict.fromkeys([*DEFAULT_FEATURES, *added]))
    if "kinds" in features:
        features.remove("food")
    return features


def action_labels(array: PlatformArray, leave: bool) -> list[str]:
    """Name the actions: one for each platform, and then leaving, if that is allowed."""
    return [*array.names, "leave"] if leave else list(array.names)


def tabulate(move: Move, features: Sequence[str | Feature], stay_cost: float) -> RewardTables:
    """Evaluate the features of every move. A string is a built-in feature, and a function is the user's own."""
    if isinstance(features, str):
        raise InputError(f"features must be a list, such as ['food', 'distance', {features!r}].")
    shape = np.broadcast_shapes(move.origin.shape, move.fed.shape)
    columns = [column for feature in features for column in _columns_of(feature, move, shape)]
    if move.leaving.any():
        columns.append(_Column("leave", move.leaving))
    names = [column.name for column in columns]
    if len(set(names)) < len(names) or not names:
        raise InputError(f"Give one or more features, each once; got {listed(names) or 'none'}.")

    values = np.stack([np.broadcast_to(column.values, shape) for column in columns], axis=-1, dtype=float)
    known_stay_cost = 0.0 if "stay" in features else stay_cost  # the built-in feature makes the cost a weight
    return RewardTables(names, values, base_reward=np.where(move.stays, -known_stay_cost, 0.0))


def _columns_of(feature: str | Feature, move: Move, shape: tuple[int, ...]) -> list[_Column]:
    if callable(feature):
        values = _evaluate_own_feature(feature, move, shape)
        return [_Column(feature.__name__, np.where(move.leaving, 0.0, values))]
    if feature == "kinds":
        return _kind_columns(move)
    if feature == "habit":  # it is no part of the reward; the world only notes that a model of its animals needs it
        return []
    if feature in NAMED_FEATURES:
        return [_Column(feature, NAMED_FEATURES[feature](move))]
    raise InputError(f"Unknown feature {feature!r}. Choose from {listed([*NAMED_FEATURES, 'kinds', 'habit'])}.")


def _evaluate_own_feature(feature: Feature, move: Move, shape: tuple[int, ...]) -> Array:
    try:
        return np.broadcast_to(np.asarray(feature(move), dtype=float), shape)
    except (ValueError, TypeError, AttributeError, NameError, IndexError) as error:
        raise InputError(
            f"The feature {feature.__name__} failed: {error} It gets every move at once, as NumPy arrays, "
            "so write np.where(...) in place of `if`."
        ) from error


def _kind_columns(move: Move) -> list[_Column]:
    """Make a feature for each kind of food, which is 1 where the animal gets that kind."""
    columns = []
    for kind in sorted(_amounts_by_kind(move.array)):
        holds_kind = np.array(move.array.kinds) == kind
        goes_to_kind = holds_kind.take(move.target, mode="clip")  # a target that is no platform is never fed
        columns.append(_Column(_kind_feature(kind), goes_to_kind & move.fed))
    return columns


def _amounts_by_kind(array: PlatformArray) -> dict[str, float]:
    return {kind: amount for kind, amount in zip(array.kinds, array.food, strict=True) if amount > 0}


def _kind_feature(kind: str) -> str:
    return f"food_{kind}"


def default_weights(
    array: PlatformArray, names: Sequence[str], *, features: Sequence[str | Feature], stay_cost: float
) -> dict[str, float]:
    """Express the thesis's reward in the columns `names` that `features` gave rise to.

    Only a built-in feature has a weight other than 0, whatever a function happens to be called.
    """
    weights = dict.fromkeys(names, 0.0)
    built_in = {"food": _FOOD_WEIGHT, "distance": _DISTANCE_WEIGHT, "stay": stay_cost}
    for name, weight in built_in.items():
        if name in features:
            weights[name] = weight
    if "kinds" in features:
        for kind, amount in _amounts_by_kind(array).items():
            weights[_kind_feature(kind)] = _FOOD_WEIGHT * amount
    return weights


def durations(move: Move, speed: float | None, handling: float | None) -> Array | None:
    """Give the travel time plus the time spent at a platform, where both settings are given."""
    if speed is None and handling is None:
        return None
    if speed is None or handling is None or not (speed > 0 and 0 < handling < math.inf):
        raise InputError("Elapsed time needs both a speed and a handling time, each above 0.")
    return move.distance / speed + handling
