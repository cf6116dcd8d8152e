"""The features of a move between platforms. Costs are negative, so every weight reads as a positive amount."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from forage_envs.errors import InputError, listed
from forage_envs.layout import Array
from forage_envs.worlds.platforms import PlatformArray

GONE = -1  # the place of an animal that has left


@dataclass(frozen=True)
class Move:
    """Every move of a world at once, as arrays that broadcast together. A feature is a function of one of these.

    Places are numbered platforms first, then approach positions; `points` holds their coordinates.
    """

    array: PlatformArray
    points: Array
    origin: Array
    target: Array  # the origin again, for leaving
    fed: Array  # whether the animal gets the target's food
    leaving: Array
    previous: Array | None = None  # where it came from, in worlds that remember
    other: Array | None = None  # where the other animal goes, in competition

    @property
    def x(self) -> Array:
        return self.points[self.target, 0]

    @property
    def y(self) -> Array:
        return self.points[self.target, 1]

    @property
    def food(self) -> Array:
        return np.asarray(self.array.food).take(self.target, mode="clip") * self.fed

    @property
    def stays(self) -> Array:
        return (self.origin == self.target) & ~self.leaving

    @property
    def distance(self) -> Array:
        return self._gaps[self.origin, np.minimum(self.target, len(self.array) - 1)] * ~self.leaving

    @property
    def turn(self) -> Array:
        """Radians between the last move and this one; 0 where either has no direction."""
        if self.previous is None:
            raise InputError('Turning angles need a forager that is alone and has the feature "turn".')
        place = self.points @ (1, 1j)
        bend = (place[self.target] - place[self.origin]) * np.conj(place[self.origin] - place[self.previous])
        return np.where(np.abs(bend) > 0, np.abs(np.angle(bend)), 0)

    @property
    def separation(self) -> Array:
        """Metres between the two animals after the move; 0 once either has left."""
        if self.other is None:
            raise InputError('The feature "separation" needs two animals.')
        return self._gaps[self.target, self.other] * (self.other != GONE) * ~self.leaving

    @cached_property
    def _gaps(self) -> Array:
        platforms = self.points[: len(self.array)]
        gaps = np.linalg.norm(self.points[:, None] - platforms, axis=-1)
        # A place without coordinates is equally far from every platform.
        return np.nan_to_num(gaps, nan=np.linalg.norm(platforms - platforms.mean(axis=0), axis=1).mean())


Feature = Callable[[Move], Array]
NAMED_FEATURES: dict[str, Feature] = {
    "food": lambda move: move.food,
    "distance": lambda move: -move.distance,
    "stay": lambda move: -1.0 * move.stays,
    "turn": lambda move: -move.turn,
    "separation": lambda move: move.separation,
}
DEFAULT_FEATURES = ("food", "distance")
_DEFAULT_WEIGHTS = {"food": 10.6, "distance": 0.65}  # the thesis's pooled estimates, rounded


def added_features(added: Sequence[Any]) -> list[Any]:
    """The thesis's features and the added ones; `kinds` takes the place of `food`."""
    return [name for name in dict.fromkeys([*DEFAULT_FEATURES, *added]) if name != "food" or "kinds" not in added]


def tabulate(move: Move, features: Sequence[str | Feature], stay_cost: float) -> tuple[Array, Array, list[str]]:
    """The feature values (…, K), the known part of the reward, and the features' names."""
    if isinstance(features, str):
        raise InputError(f"features must be a list, such as ['food', 'distance', {features!r}].")
    shape = np.broadcast_shapes(move.origin.shape, move.fed.shape)
    columns: list[tuple[str, Array]] = []
    for feature in features:
        if callable(feature):
            columns.append((feature.__name__, _user_values(feature, move, shape) * ~move.leaving))
        elif feature == "kinds":
            kinds = np.asarray(move.array.kinds)
            for kind in np.unique(kinds[np.array(move.array.food) > 0]):
                columns.append((f"food_{kind}", (kinds == kind).take(move.target, mode="clip") & move.fed))
        elif feature in NAMED_FEATURES:
            columns.append((feature, NAMED_FEATURES[feature](move)))
        else:
            raise InputError(f"Unknown feature {feature!r}. Choose from {listed([*NAMED_FEATURES, 'kinds'])}.")
    if move.leaving.any():
        columns.append(("leave", move.leaving))
    names = [name for name, _ in columns]
    if len(set(names)) < len(names) or not names:
        raise InputError(f"Give one or more features, each once; got {listed(names) or 'none'}.")
    values = np.stack([np.broadcast_to(column, shape) for _, column in columns], axis=-1, dtype=float)
    return values, (0.0 if "stay" in names else -stay_cost) * move.stays, names


def default_weights(array: PlatformArray, names: Sequence[str], stay_cost: float) -> dict[str, float]:
    """The thesis's reward in terms of these features."""
    kinds = {
        f"food_{kind}": _DEFAULT_WEIGHTS["food"] * food
        for kind, food in zip(array.kinds, array.food, strict=True)
        if food
    }
    return {name: (_DEFAULT_WEIGHTS | kinds | {"stay": stay_cost}).get(name, 0.0) for name in names}


def durations(move: Move, speed: float | None, handling: float | None) -> Array | None:
    """Travel time plus the time spent at a platform, where both settings are given."""
    if speed is None and handling is None:
        return None
    if speed is None or handling is None or not (speed > 0 and 0 < handling < math.inf):
        raise InputError("Elapsed time needs both a speed and a handling time, each above 0.")
    return move.distance / speed + handling


def _user_values(feature: Feature, move: Move, shape: tuple[int, ...]) -> Array:
    try:
        return np.broadcast_to(np.asarray(feature(move), dtype=float), shape)
    except (ValueError, TypeError, AttributeError, NameError, IndexError) as error:
        raise InputError(
            f"The feature {feature.__name__} failed: {error} It gets every move at once, as NumPy arrays, "
            "so write np.where(...) in place of `if`."
        ) from error
