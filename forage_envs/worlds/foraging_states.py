"""The states of a foraging trial: where the animals are, and which platforms still hold food."""

from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np

from forage_envs.errors import InputError, listed, require_size
from forage_envs.layout import Array, Layout
from forage_envs.task import Task
from forage_envs.worlds.moves import GONE
from forage_envs.worlds.platforms import PlatformArray

MOST_MOVES = 20_000_000  # 17 platforms alone, 11 in competition
_BYTES_A_MOVE = 250  # building the model and fitting it


def require_room(array: PlatformArray, n_moves: int) -> None:
    require_size(
        f"An array of {len(array)} platforms",
        n_moves,
        MOST_MOVES,
        _BYTES_A_MOVE,
        "The limit is 17 baited platforms alone, 14 with turning angles and 11 in competition.",
    )


def food_bits(array: PlatformArray, n_places: int) -> Array:
    """Each place's bit in the set of remaining food; 0 for a place without food, and for GONE, which comes last."""
    bits = np.zeros(n_places + 1, np.int32)
    baited = np.flatnonzero(array.food)
    bits[baited] = 1 << np.arange(len(baited))
    return bits


class ForagingLayout(Layout):
    """Numbers the pairs of a pose and a set of remaining food for which `valid[remaining, pose]` holds.

    poses: (n, animals) places of the animals. Sets come in rising order, so that no move leads to a later set.
    """

    def __init__(
        self,
        array: PlatformArray,
        place_names: Sequence[str],
        points: Array,
        poses: Array,
        valid: Array,
        came_from: Array | None = None,
    ) -> None:
        super().__init__()
        self.array, self.place_names, self.points = array, tuple(place_names), points
        self.place_numbers = {name: place for place, name in enumerate(place_names)}
        self.own_first = slice(None)  # the order in which a start names the animals
        self.bits = food_bits(array, len(place_names))
        self.remaining, self.pose = (part.astype(np.int32) for part in np.nonzero(valid))
        self.places = poses[self.pose]
        self.previous = None if came_from is None else came_from[self.pose]
        self.number = np.where(valid, np.cumsum(valid, dtype=np.int32).reshape(valid.shape) - 1, -1)
        fresh = np.flatnonzero((poses != GONE).all(axis=1) & (True if came_from is None else came_from == poses[:, 0]))
        states = self.number[(len(valid) - 1) & ~np.bitwise_or.reduce(self.bits[poses[fresh]], axis=1), fresh]
        self.starts = dict(zip(map(tuple, poses[fresh].tolist()), states.tolist(), strict=True))
        self.leave_action = len(array) if (poses == GONE).any() else None
        self.has_approach = len(place_names) > len(array)

    def has_food(self, states: Any) -> Array:
        """(…, platforms) booleans."""
        return (self.remaining[states][..., None] & self.bits[: len(self.array)]) > 0

    def place_name(self, place: int) -> str:
        return "gone" if place == GONE else self.place_names[place]

    def start_at_approach(self, approach: int) -> int:
        """Give the first state of a trial that starts at the approach position with this number."""
        return int(self.starts[(len(self.array) + approach,)])

    def approach_of(self, starts: Array) -> Array:
        """Give the number of the approach position of each first state."""
        return self.places[starts, 0] - len(self.array)

    def start_label(self, state: int) -> str:
        where = " and ".join(map(self.place_name, self.places[state]))
        if self.previous is not None and self.previous[state] != self.places[state, 0]:
            where += f" from {self.place_name(self.previous[state])}"
        return where

    def label(self, state: int) -> str:
        where = self.start_label(state)
        food = " ".join(np.array(self.array.names)[self.has_food(state)])
        return f"{where}, food on {food}" if food else f"{where}, no food left"

    def locate(self, start: Any) -> int:
        names = [str(name) for name in start] if isinstance(start, tuple | list) else [str(start)]
        if len(names) != self.places.shape[1] or not set(names) <= self.place_numbers.keys():
            count = "one" if self.places.shape[1] == 1 else "a pair"
            raise InputError(f"Unknown start {start!r}. Name {count} of {listed(self.place_names)}.")
        return self.starts[tuple(self.place_numbers[name] for name in names[self.own_first])]

    def seen_by(self, player: int) -> "ForagingLayout":
        view = copy(self)
        view.own_first = slice(None, None, -1 if player else 1)
        return view

    def coordinates(self) -> Array:
        places = (
            self.places[:, self.own_first] if self.previous is None else np.column_stack([self.places, self.previous])
        )
        where = places[:, :, None] == np.arange(len(self.place_names))
        return np.hstack([where.reshape(len(places), -1), self.has_food(slice(None))])

    def text(self, state: int, reward: Array) -> str:
        marks = "@" if self.places.shape[1] == 1 else "DS"
        food = self.has_food(state)
        lines = []
        for place, name in enumerate(self.array.names):
            here = "".join(mark for mark, at in zip(marks, self.places[state], strict=True) if at == place)
            lines.append(f"{here:>2} {name}  {f'food {self.array.food[place]:g}' if food[place] else 'empty'}")
        return "\n".join(lines)


def foraging_layout(task: Task) -> ForagingLayout:
    """Give the layout of a task on an array of platforms, and refuse any other task."""
    if not isinstance(task.layout, ForagingLayout):
        raise InputError("This needs a foraging world, whose states are places on an array of platforms.")
    return task.layout
