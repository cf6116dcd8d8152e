"""Arrays of feeding platforms: where each one stands and what food it holds."""

import math
from collections.abc import Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from numbers import Integral

from forage_envs.errors import InputError, listed, require_count

MOST_PLATFORMS = 1000  # baited or not; the worlds allow far fewer baited ones

# Vervets prefer a banana to corn 20 to 1 (Zheng 2023, §4.3.1).
CORN = 0.05
BANANA = 1.0


@dataclass(frozen=True)
class PlatformArray:
    """Two or more named feeding platforms, with their positions and their food.

    Args:
        names: A name for each platform. They must differ by more than letter case.
        positions: Each platform's (x, y), in metres.
        food: The amount of food on each platform, which is 0 where there is no bait. At least one has some.
        kinds: The name of the food on each platform, for the feature "kinds". By default each amount is a kind of
            its own.

    Example:
        >>> array = PlatformArray(["oak", "elm", "ash"], [(0, 0), (3, 4), (3, 0)], food=[1, 0, 2])
        >>> array.with_bait_at("elm").describe_food()
        'oak=1, elm=2, ash=0'
    """

    names: Sequence[str]
    positions: Sequence[tuple[float, float]]
    food: Sequence[float]
    kinds: Sequence[str] = ()

    def __post_init__(self) -> None:
        try:
            food = tuple(float(amount) for amount in self.food)
            positions = tuple((float(x), float(y)) for x, y in self.positions)
        except TypeError, ValueError:
            raise InputError("Each platform needs two coordinates and an amount of food, all numbers.") from None
        kinds = tuple(map(str, self.kinds)) or tuple(f"{amount:g}" for amount in food)
        # Held as tuples, so that arrays can be compared and hashed.
        vars(self).update(names=tuple(map(str, self.names)), positions=positions, food=food, kinds=kinds)
        self._check_lengths()
        self._check_values()

    def _check_lengths(self) -> None:
        columns = {"positions": self.positions, "amounts of food": self.food, "kinds of food": self.kinds}
        for what, values in columns.items():
            if len(values) != len(self):
                raise InputError(f"There are {len(self)} platforms ({listed(self.names)}) but {len(values)} {what}.")

    def _check_values(self) -> None:
        distinct_names = {name.casefold() for name in self.names if name}
        if len(distinct_names) < len(self):
            raise InputError(f"Platforms need names that differ by more than letter case; got {listed(self.names)}.")
        for name, position, amount in zip(self.names, self.positions, self.food, strict=True):
            if not all(map(math.isfinite, (*position, amount))) or amount < 0:
                raise InputError(f"Platform {name} needs finite coordinates and an amount of food of 0 or more.")
        if len(self) < 2 or not any(self.food):
            raise InputError("An array needs at least two platforms, and food on at least one.")

    def __len__(self) -> int:
        return len(self.names)

    def index(self, name: str | int) -> int:
        """Find a platform.

        Args:
            name: Its name. A number is read as a name, so 1 means the platform called "1".

        Returns:
            Its place in the array, which is also the action that goes to it.
        """
        if str(name) not in self.names:
            raise InputError(f"Unknown platform {name!r}. The platforms are {listed(self.names)}.")
        return self.names.index(str(name))

    def with_food(self, food: Sequence[float]) -> PlatformArray:
        """Bait the same platforms differently.

        Args:
            food: The amount on each platform.

        Returns:
            A new array, in which each amount is a kind of its own.
        """
        return replace(self, food=food, kinds=())

    def with_bait_at(self, name: str) -> PlatformArray:
        """Move the richest food, which must be on one platform alone.

        Args:
            name: The platform that gets it.

        Returns:
            A new array, with the richest food and that platform's food swapped.
        """
        richest_food = max(self.food)
        if self.food.count(richest_food) > 1:
            raise InputError(
                f"No one platform has the richest food ({self.describe_food()}), so there is no bait to move. "
                "Give amounts of food of which one is the largest."
            )
        richest = self.food.index(richest_food)
        chosen = self.index(name)
        order = list(range(len(self)))
        order[richest], order[chosen] = chosen, richest
        return replace(self, food=[self.food[i] for i in order], kinds=[self.kinds[i] for i in order])

    def describe_food(self) -> str:
        """List the food.

        Returns:
            Each platform's amount, such as "oak=1, elm=0".
        """
        return ", ".join(f"{name}={amount:g}" for name, amount in zip(self.names, self.food, strict=True))


def polygon(n_platforms: int, side: float = 5.0, food: Sequence[float] | None = None) -> PlatformArray:
    """Place platforms at the corners of a regular polygon.

    Args:
        n_platforms: The number of platforms, from 2 to 1,000.
        side: The distance between neighbours, in metres.
        food: The amount on each platform. By default, 1.

    Returns:
        An array centred on (0, 0). Its platforms are named "1", "2", … clockwise, and the last is at the top.

    Example:
        >>> polygon(3, food=[1, 1, 5]).describe_food()
        '1=1, 2=1, 3=5'
    """
    require_count("The number of platforms", n_platforms, least=2)
    if n_platforms > MOST_PLATFORMS:
        raise InputError(f"{n_platforms:,} platforms are too many for any memory; the limit is {MOST_PLATFORMS:,}.")
    numbers = range(1, n_platforms + 1)
    radius = side / (2 * math.sin(math.pi / n_platforms))
    angles = [2 * math.pi * number / n_platforms for number in numbers]
    return PlatformArray(
        names=[str(number) for number in numbers],
        positions=[(radius * math.sin(angle), radius * math.cos(angle)) for angle in angles],
        food=[1] * n_platforms if food is None else food,
    )


PENTAGON = PlatformArray(
    names=("C1", "C2", "C3", "C4", "B5"),
    positions=polygon(5).positions,
    food=(CORN, CORN, CORN, CORN, BANANA),
    kinds=("corn", "corn", "corn", "corn", "banana"),
)
# Reconstructed from the route lengths recorded by Kumpan et al. (2022); these are not published coordinates.
Z_ARRAY = PlatformArray(
    names=("1", "2", "3", "4", "5", "6"),
    positions=((4, 0), (0, 0), (1.5, 3), (2.5, 5), (4, 8), (0, 8)),
    food=(1, 1, 1, 1, 1, 1),
)
BUILT_IN = {"pentagon": PENTAGON, "z": Z_ARRAY}

ArraySpec = PlatformArray | str | int | Mapping[str, Sequence[float]]


def as_array(spec: ArraySpec) -> PlatformArray:
    """Make an array from a built-in name, a polygon's number of platforms, or {name: (x, y, food)}."""
    if isinstance(spec, PlatformArray):
        return spec
    if isinstance(spec, int | Integral):
        return polygon(int(spec))
    if isinstance(spec, Mapping) and all(isinstance(row, Sized) and len(row) == 3 for row in spec.values()):
        positions = [(x, y) for x, y, _ in spec.values()]
        food = [amount for _, _, amount in spec.values()]
        return PlatformArray(list(spec), positions, food)
    if isinstance(spec, str) and spec in BUILT_IN:
        return BUILT_IN[spec]
    raise InputError(
        f"Unknown array {spec!r}. Give {listed(BUILT_IN)}, a polygon's number of platforms, {{name: (x, y, food)}} "
        "or a PlatformArray, such as irl.read_array makes from a file."
    )
