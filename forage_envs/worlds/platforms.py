"""Arrays of feeding platforms: where each one stands and what food it holds."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

from forage_envs.errors import InputError, listed, require_count

MOST_PLATFORMS = 1000  # baited or not; the worlds allow far fewer baited ones
CORN, BANANA = 0.05, 1.0  # vervets prefer a banana to corn 20 to 1 (Zheng 2023, §4.3.1)


@dataclass(frozen=True)
class PlatformArray:
    """Named platforms with coordinates in metres and an amount of food, which is 0 where there is no bait.

    `kinds` names the food on each platform; by default each amount is a kind of its own.
    """

    names: Sequence[str]
    positions: Sequence[tuple[float, float]]
    food: Sequence[float]
    kinds: Sequence[str] = ()

    def __post_init__(self) -> None:
        try:
            food = tuple(float(amount) for amount in self.food)
            positions = tuple((float(x), float(y)) for x, y in self.positions)
        except (TypeError, ValueError):
            raise InputError("Each platform needs two coordinates and an amount of food, all numbers.") from None
        names, kinds = tuple(map(str, self.names)), tuple(map(str, self.kinds)) or tuple(f"{f:g}" for f in food)
        vars(self).update(names=names, positions=positions, food=food, kinds=kinds)
        for what, values in (("positions", positions), ("amounts of food", food), ("kinds of food", kinds)):
            if len(values) != len(names):
                raise InputError(f"There are {len(names)} platforms ({listed(names)}) but {len(values)} {what}.")
        if len({name.casefold() for name in names if name}) < len(names):
            raise InputError(f"Platforms need names that differ by more than letter case; got {listed(names)}.")
        for name, position, amount in zip(names, positions, food, strict=True):
            if not all(map(math.isfinite, (*position, amount))) or amount < 0:
                raise InputError(f"Platform {name} needs finite coordinates and an amount of food of 0 or more.")
        if len(names) < 2 or not any(food):
            raise InputError("An array needs at least two platforms, and food on at least one.")

    def __len__(self) -> int:
        return len(self.names)

    def index(self, name: object) -> int:
        if str(name) not in self.names:
            raise InputError(f"Unknown platform {name!r}. The platforms are {listed(self.names)}.")
        return self.names.index(str(name))

    def with_food(self, food: Sequence[float]) -> "PlatformArray":
        return replace(self, food=food, kinds=())

    def with_bait_at(self, name: str) -> "PlatformArray":
        """The same array, with the richest food and the named platform's food swapped."""
        if self.food.count(max(self.food)) > 1:
            raise InputError(
                f"No one platform has the richest food ({self.describe_food()}), so there is no bait to move. "
                "Give amounts of food of which one is the largest."
            )
        order, richest, chosen = list(range(len(self))), self.food.index(max(self.food)), self.index(name)
        order[richest], order[chosen] = chosen, richest
        return replace(self, food=[self.food[i] for i in order], kinds=[self.kinds[i] for i in order])

    def describe_food(self) -> str:
        return ", ".join(f"{name}={amount:g}" for name, amount in zip(self.names, self.food, strict=True))


def polygon(n_platforms: int, side: float = 5.0, food: Sequence[float] | None = None) -> PlatformArray:
    """A regular polygon with platforms named 1, 2, …, and food 1 on each unless given."""
    require_count("The number of platforms", n_platforms, least=2)
    if n_platforms > MOST_PLATFORMS:
        raise InputError(f"{n_platforms:,} platforms are too many for any memory; the limit is {MOST_PLATFORMS:,}.")
    radius = side / (2 * math.sin(math.pi / n_platforms))
    angles = [2 * math.pi * (i + 1) / n_platforms for i in range(n_platforms)]
    positions = [(radius * math.sin(angle), radius * math.cos(angle)) for angle in angles]
    return PlatformArray(
        [str(i + 1) for i in range(n_platforms)], positions, [1] * n_platforms if food is None else food
    )


PENTAGON = PlatformArray(
    ("C1", "C2", "C3", "C4", "B5"), polygon(5).positions, [CORN] * 4 + [BANANA], ["corn"] * 4 + ["banana"]
)
# Reconstructed from the route lengths recorded by Kumpan et al. (2022); these are not published coordinates.
Z_ARRAY = PlatformArray(tuple("123456"), ((4, 0), (0, 0), (1.5, 3), (2.5, 5), (4, 8), (0, 8)), [1] * 6)
BUILT_IN = {"pentagon": PENTAGON, "z": Z_ARRAY}

ArraySpec = PlatformArray | str | int | Mapping[str, Sequence[float]]


def as_array(spec: Any) -> PlatformArray:
    """An array from a built-in name, a polygon's number of platforms, or {name: (x, y, food)}."""
    if isinstance(spec, PlatformArray):
        return spec
    if isinstance(spec, Integral):
        return polygon(int(spec))
    if isinstance(spec, Mapping) and all(hasattr(row, "__len__") and len(row) == 3 for row in spec.values()):
        return PlatformArray(list(spec), [row[:2] for row in spec.values()], [row[2] for row in spec.values()])
    if isinstance(spec, str) and spec in BUILT_IN:
        return BUILT_IN[spec]
    raise InputError(
        f"Unknown array {spec!r}. Give {listed(BUILT_IN)}, a polygon's number of platforms, {{name: (x, y, food)}} "
        "or a PlatformArray, such as irl.read_array makes from a file."
    )
