"""How a fit's parameters vary between individuals, and with covariates."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from irl.inference.status import Status
from irl.parameters.parameter import Parameter
from irl.results.estimate import Estimate, Span


@dataclass(frozen=True)
class Coefficient:
    """A spread or an effect. Both are on their parameter's link scale, which for a discount is logits.

    Attributes:
        parameter: The parameter that varies.
        term: The term of its formula, such as `sex[T.male]`; None for the spread of the parameter itself.
        value: The working value. It is an estimate only if `is_determined`.
        interval: Its 95% interval, if that was computed. An end that the data leave open is infinite.
        p_value: Of the test against 0, if that was made.
        is_determined: Whether the value may be shown as an estimate.
        is_within: Whether the term changes within individuals, as experience does and sex does not.
    """

    parameter: Parameter
    term: str | None
    value: float
    interval: Span | None = None
    p_value: float | None = None
    is_determined: bool = True
    is_within: bool = False

    @property
    def key(self) -> str:
        """Its name, such as `discount` or `discount ~ log(trial)`."""
        return self.parameter.key if self.term is None else f"{self.parameter.key} ~ {self.term}"

    @property
    def status(self) -> Status:
        """How far the value can be taken at face value, in the same words as for a parameter."""
        if self.is_determined:
            is_spread_of_zero = self.value == 0 and (self.interval is None or self.interval[0] == 0)
            return "at_bound" if is_spread_of_zero else "estimated"
        has_one_end = self.interval is not None and sum(math.isfinite(end) and end != 0 for end in self.interval) == 1
        return "unbounded" if has_one_end else "not_identified"

    @property
    def scale(self) -> str:
        """The name of its scale: "natural" for a weight, and otherwise "logit" or "log"."""
        return "natural" if self.parameter.is_weight else self.parameter.link


class Correlation(NamedTuple):
    """How two parameters go together across individuals, on their link scales.

    Attributes:
        first: The key of one spread.
        second: The key of the other.
        value: The correlation, or None if either spread is 0 or undetermined.
        interval: Its 95% interval, if that was computed.
    """

    first: str
    second: str
    value: float | None
    interval: Span | None = None


class Individual(NamedTuple):
    """One individual, judged from its own trials and from the population.

    Attributes:
        n_trials: The number of trials that it ran.
        values: Each parameter that differs between individuals, by key, at this one's average covariates.
    """

    n_trials: int
    values: Mapping[str, Estimate]


@dataclass(frozen=True)
class Variation:
    """What a fit says beyond its median individual.

    Attributes:
        formulas: The formulas that were fitted, such as "discount ~ sex".
        effects: One for each term of those.
        spreads: The standard deviation between individuals of each parameter, and of each effect within individuals.
        correlations: One for each pair of spreads, if they were asked for.
        individuals: Each individual, by name. It is empty for formulas without a population.
        p_alike: The p-value of the test that the individuals do not differ at all.
    """

    formulas: tuple[str, ...] = ()
    effects: tuple[Coefficient, ...] = ()
    spreads: tuple[Coefficient, ...] = ()
    correlations: tuple[Correlation, ...] = ()
    individuals: Mapping[str, Individual] = field(default_factory=dict)
    p_alike: float | None = None
