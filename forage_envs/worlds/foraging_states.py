"""The states of a foraging trial: where the animals are, and which platforms still hold food.

A *place* is a platform, an approach position, or GONE. A *pose* is the place of every animal, with the place before
it in a world that has turning angles. A *food set* is a whole number with one bit for each baited platform, which is
set while its food is there. A state is a pose with a food set.
"""

from collections.abc import Sequence
from copy import copy
from typing import NamedTuple, override

import numpy as np

from forage_envs.errors import InputError, listed, require_size
from forage_envs.layout import Array, Layout, Start
from forage_envs.task import Task
from forage_envs.worlds.moves import GONE
from forage_envs.worlds.platforms import PlatformArray

MOST_MOVES = 20_000_000
LIMITS = "The limit is 17 baited platforms alone, 14 with turning angles and 11 in competition."
NO_FOOD = 0  # the empty food set
BYTES_PER_MOVE = 250  # building the model and fitting it


def require_room(array: PlatformArray, n_moves: int) -> None:
    """Refuse an array whose tables would have too many moves."""
    require_size(f"An array of {len(array)} platforms", n_moves, MOST_MOVES, BYTES_PER_MOVE, LIMITS)


def count_moves(array: PlatformArray, n_animals: int, remembers: bool = False) -> int:
    """Estimate the moves in a world's tables, for one animal or two. It `remembers` the place before for turns."""
    n_platforms = len(array)
    n_food_sets = count_food_sets(array)
    # A visited platform is empty, so each platform that a pose names halves the food sets that can go with it.
    if n_animals == 2:
        # n poses share a platform and go with half of the food sets. The other n(n − 1) go with a quarter.
        return n_food_sets * n_platforms * (n_platforms + 1) * n_platforms**2 // 4
    if remembers:
        return n_food_sets * n_platforms**3 // 4
    return n_food_sets * n_platforms**2 // 2


def count_food_sets(array: PlatformArray) -> int:
    """Count the subsets of the baited platforms. The full food set is one less than this."""
    n_baited = sum(amount > 0 for amount in array.food)
    return 1 << n_baited


def food_bits(array: PlatformArray, n_places: int) -> Array:
    """Give each place's bit in a food set. It is 0 for a place without food, and for GONE, which comes last."""
    bits = np.zeros(n_places + 1, np.int32)
    baited = np.flatnonzero(array.food)
    bits[baited] = 1 << np.arange(len(baited))
    return bits


class Assumptions(NamedTuple):
    """What a world takes as known. A fit may question whatever was left to a default, and nothing that a user chose."""

    stay_cost: float = 0.0
    stay_cost_is_default: bool = False
    not_leaving_is_default: bool = False
    has_habit: bool = False


class ForagingLayout(Layout):
    """Numbers the states of a foraging world. Food sets come in rising order, so no move leads to a later set.

    Args:
        array: The platforms.
        place_names: The names of the platforms, and then of any approach positions.
        points: (places, 2) their coordinates.
        poses: (poses, animals) the place of each animal in each pose.
        is_state: (food sets, poses) booleans, true for the pairs that are states.
        came_from: (poses,) the place before, in a world that remembers it. At a start, it is the place itself.

    Attributes:
        place_numbers: The number of each place, by its name.
        bits: Each place's bit in a food set.
        remaining: (S,) each state's food set.
        pose: (S,) each state's pose.
        places: (S, animals) each state's places, with the dominant's first.
        previous: (S,) each state's place before, or None.
        number: (food sets, poses) state numbers, with −1 for a pair that is not a state.
        own_first: The animals in the order in which a start names them and an observation shows them.
        starts: The first state of a trial, by the tuple of places on which it starts.
        assumptions: What the world's builder took as known.
    """

    assumptions = Assumptions()

    def __init__(
        self,
        array: PlatformArray,
        place_names: Sequence[str],
        points: Array,
        poses: Array,
        is_state: Array,
        came_from: Array | None = None,
    ) -> None:
        super().__init__()
        self.array = array
        self.place_names = tuple(place_names)
        self.place_numbers = {name: place for place, name in enumerate(place_names)}
        self.points = points
        self.bits = food_bits(array, len(place_names))
        self.n_animals: int = poses.shape[1]
        self.leave_action = len(array) if (poses == GONE).any() else None
        self.has_approach = len(place_names) > len(array)
        self.own_first = list(range(self.n_animals))

        food_sets, pose_numbers = np.nonzero(is_state)
        self.remaining: Array = food_sets.astype(np.int32)
        self.pose: Array = pose_numbers.astype(np.int32)
        self.places: Array = poses[self.pose]
        self.previous: Array | None = None if came_from is None else came_from[self.pose]
        self.number: Array = np.full(is_state.shape, -1, np.int32)
        self.number[is_state] = np.arange(len(self.pose))
        self.starts = self._find_starts(poses, came_from)

    def _find_starts(self, poses: Array, came_from: Array | None) -> dict[tuple[int, ...], int]:
        """Find the states with every animal present, no move behind it, and all the food but that underfoot."""
        can_start = (poses != GONE).all(axis=1)
        if came_from is not None:
            can_start &= came_from == poses[:, 0]
        all_food = count_food_sets(self.array) - 1
        underfoot = np.bitwise_or.reduce(self.bits[poses[can_start]], axis=1)
        states = self.number[all_food & ~underfoot, np.flatnonzero(can_start)]
        return {tuple(places): state for places, state in zip(poses[can_start].tolist(), states.tolist(), strict=True)}

    def has_food(self, states: int | slice | Array) -> Array:
        """Flag the platforms that still hold food, with shape (…, platforms)."""
        food_sets = self.remaining[states][..., None]
        platform_bits: Array = food_sets & self.bits[: len(self.array)]
        return platform_bits > 0

    def place_name(self, place: int) -> str:
        """Name a place."""
        return "gone" if place == GONE else self.place_names[place]

    def start_at_approach(self, approach: int) -> int:
        """Give the first state of a trial that starts at the approach position with this number."""
        return int(self.starts[(len(self.array) + approach,)])

    def approach_of(self, starts: Array) -> Array:
        """Give the number of the approach position of each first state."""
        places: Array = self.places[starts, 0]
        return places - len(self.array)

    @override
    def start_label(self, state: int) -> str:
        where = " and ".join(map(self.place_name, self.places[state]))
        if self.previous is not None and self.previous[state] != self.places[state, 0]:
            where += f" from {self.place_name(self.previous[state])}"
        return where

    @override
    def label(self, state: int) -> str:
        where = self.start_label(state)
        baited = " ".join(np.array(self.array.names)[self.has_food(state)])
        return f"{where}, food on {baited}" if baited else f"{where}, no food left"

    @override
    def locate(self, start: Start) -> int:
        names = [str(name) for name in start] if isinstance(start, tuple | list) else [str(start)]
        if len(names) != self.n_animals or any(name not in self.place_numbers for name in names):
            count = "one" if self.n_animals == 1 else "a pair"
            raise InputError(f"Unknown start {start!r}. Name {count} of {listed(self.place_names)}.")
        places = tuple(self.place_numbers[names[animal]] for animal in self.own_first)
        return self.starts[places]

    @override
    def seen_by(self, player: int) -> ForagingLayout:
        view = copy(self)
        view.own_first = [player, 1 - player]
        return view

    @override
    def coordinates(self) -> Array:
        places = self.places[:, self.own_first]
        if self.previous is not None:
            places = np.column_stack([places, self.previous])
        one_hot = places[:, :, None] == np.arange(len(self.place_names))
        return np.hstack([one_hot.reshape(len(places), -1), self.has_food(slice(None))])

    @override
    def text(self, state: int, reward: Array) -> str:
        marks = "@" if self.n_animals == 1 else "DS"
        has_food = self.has_food(state)
        lines = []
        for platform, name in enumerate(self.array.names):
            animals = "".join(mark for mark, place in zip(marks, self.places[state], strict=True) if place == platform)
            contents = f"food {self.array.food[platform]:g}" if has_food[platform] else "empty"
            lines.append(f"{animals:>2} {name}  {contents}")
        return "\n".join(lines)


def foraging_layout(task: Task) -> ForagingLayout:
    """Give the layout of a task on an array of platforms, and refuse any other task."""
    if not isinstance(task.layout, ForagingLayout):
        raise InputError("This needs a foraging world, whose states are places on an array of platforms.")
    return task.layout
