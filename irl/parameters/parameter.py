"""A parameter's properties, as data. Its name is only ever looked up, never parsed."""

import math
from dataclasses import KW_ONLY, dataclass, field
from numbers import Real
from typing import Literal, override

from forage_envs.errors import InputError
from forage_envs.game import qualified

Link = Literal["identity", "log", "logit"]

# Without a horizon, values grow like 1 / (1 − discount), so the search has to stop short of 1.
HIGHEST_DISCOUNT = 0.999


@dataclass(frozen=True)
class Parameter:
    """One number that a model needs.

    Args:
        name: What it is called, such as "food".
        lower: Its least value.
        upper: Its greatest value.
        owner: The animal that it belongs to, where a model has several; in a comparison, its group too.
        searched_globally: Whether to scan its whole range, because the likelihood may have several peaks along it.
            It must then be a share: from 0 to at most 1. Other parameters are climbed from their `start`.
        guess: Where a search begins. By default, the value that is 0 on the scale of the `link`.

    Example:
        >>> Parameter("food", owner="dominant").key
        'dominant.food'
        >>> lapse = Parameter("lapse", lower=0, upper=0.5, searched_globally=True)
        >>> lapse.link, lapse.start
        ('logit', 0.25)
    """

    name: str
    _: KW_ONLY
    lower: float = -math.inf
    upper: float = math.inf
    owner: str | None = None
    searched_globally: bool = False
    guess: float | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        if not self.lower < self.upper:
            raise InputError(f"{self.key} needs a lower bound below its upper one; got {self.lower} and {self.upper}.")
        if self.searched_globally and not (self.lower == 0 and self.upper <= 1):
            raise InputError(f"To be searched globally, {self.key} needs lower=0, and an upper bound of at most 1.")
        if self.guess is not None:
            self.check(self.guess)

    @property
    def key(self) -> str:
        """The name under which a fit holds it, such as `food` or `dominant.food`."""
        return qualified(self.owner, self.name)

    @property
    def link(self) -> Link:
        """The scale on which it has no bounds: "identity" if it has none, "log" if one and "logit" if two.

        It sets the usual `start`, and individuals are normal on it. A pooled search keeps to the parameter's own scale.
        """
        if math.isfinite(self.lower) and math.isfinite(self.upper):
            return "logit"
        if math.isfinite(self.lower) or math.isfinite(self.upper):
            return "log"
        return "identity"

    @property
    def is_weight(self) -> bool:
        """Whether it has no bounds, as the weight of a feature has none."""
        return self.link == "identity"

    @property
    def start(self) -> float:
        """Where a search begins."""
        if self.guess is not None:
            return self.guess
        if self.link == "identity":
            return 0.0
        if self.link == "logit":
            return (self.lower + self.upper) / 2
        return self.lower + 1 if math.isfinite(self.lower) else self.upper - 1

    @property
    def search_range(self) -> tuple[float, float]:
        """The least and the greatest value that a fit tries."""
        return float(self.lower), float(self.upper)

    def check(self, value: object) -> float:
        """Refuse a value that this parameter cannot take.

        Args:
            value: What the user gave.

        Returns:
            The value as a float.
        """
        if not isinstance(value, float | Real) or not math.isfinite(value):
            raise InputError(f"{self.key} must be a finite number, not {value!r}.")
        number = float(value)
        if not self._allows(number):
            raise InputError(f"{self.key} must be in {self._describe_range()}; got {number:g}.")
        return number

    def _allows(self, value: float) -> bool:
        return self.lower <= value <= self.upper

    def _describe_range(self) -> str:
        return f"[{self.lower:g}, {self.upper:g}]"


@dataclass(frozen=True, kw_only=True)
class Discount(Parameter):
    """How far ahead an animal looks. A verdict tests it against 0, and a study is planned round it."""

    name: str = "discount"
    lower: float = field(default=0.0, init=False)
    upper: float = field(default=1.0, init=False)
    searched_globally: bool = field(default=True, init=False)
    may_be_one: bool = field(default=False, compare=False)  # true where only finitely many rewards are summed

    @property
    @override
    def search_range(self) -> tuple[float, float]:
        return 0.0, HIGHEST_DISCOUNT

    @override
    def _allows(self, value: float) -> bool:
        return 0 <= value < 1 or (value == 1 and self.may_be_one)

    @override
    def _describe_range(self) -> str:
        return "[0, 1), or 1 with a horizon"


PRESENT_BIAS = Parameter("present_bias", lower=0.0, upper=1.0, searched_globally=True)
