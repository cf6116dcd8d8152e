"""The result of comparing a parameter between groups or roles."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple, override

import numpy as np

from forage_envs.errors import listed
from forage_envs.game import qualified
from irl.display import Display, chance, number
from irl.inference.dependence import LEVEL
from irl.results.fit import Fit
from irl.results.rows import DifferenceRow
from irl.results.tables import Tabular

_MOST_SENTENCES = 10  # about clear differences; the table has them all


class Difference(NamedTuple):
    """The first group's value less the second's.

    Attributes:
        first: The name of the first group.
        second: The name of the second.
        estimate: The difference, or None if either value is undetermined.
        low: The lower end of its 95% profile interval.
        high: The upper end.
        p_value: Of the likelihood-ratio test against no difference.
        converged: Whether every search behind these numbers converged.
        p_adjusted: The p-value adjusted by Holm's method, for all the differences in the comparison.
        owner: Whose parameter it is, where each of two animals has its own.
    """

    first: str
    second: str
    estimate: float | None
    low: float
    high: float
    p_value: float
    converged: bool
    p_adjusted: float = 1.0
    owner: str | None = None


@dataclass(frozen=True, repr=False)
class Comparison(Tabular):
    """Differences in one parameter.

    Attributes:
        parameter: What was compared.
        differences: One for each pair of groups; with two animals, one for each animal too.
        notes: What the comparison assumed.
        is_proportion: Whether the parameter lies between 0 and 1, as the discount does.
        misfits: The groups whose choices clearly depart from their model.
        group: The name of the group whose roles were compared.
        fits: Each group's own fit, by name.
    """

    parameter: str
    differences: list[Difference]
    notes: list[str]
    is_proportion: bool
    misfits: Sequence[str] = ()
    group: str | None = None
    fits: Mapping[str, Fit] = field(default_factory=dict, compare=False)
    json_key: ClassVar[str] = "comparisons"
    row_type: ClassVar[type] = DifferenceRow

    @override
    def record(self) -> dict[str, object]:
        differences = [difference._asdict() for difference in self.differences]
        for difference in differences:
            if difference["owner"] is None:
                del difference["owner"]
        return {"parameter": self.parameter, "differences": differences, "notes": self.notes, "misfits": self.misfits}

    @override
    def _tidy_rows(self) -> Iterator[DifferenceRow]:
        for row in self.differences:
            key = qualified(row.owner, self.parameter)
            yield DifferenceRow(
                key, row.first, row.second, row.estimate, row.low, row.high, row.p_value, row.p_adjusted, row.converged
            )

    @override
    def display(self) -> Display:
        sentences = [
            f"The search did not converge for {difference.first} and {difference.second}."
            for difference in self.differences
            if not difference.converged
        ]
        if self.misfits:
            sentences.append(
                f"The choices of {listed(self.misfits)} clearly depart from the model, so a difference may come from "
                "what it leaves out."
            )
        clear = [
            difference for difference in self.differences if difference.converged and difference.p_adjusted < 1 - LEVEL
        ]
        sentences += [self._sentence(difference) for difference in clear[:_MOST_SENTENCES]]
        if len(clear) < len(self.differences):
            subject = "No other difference" if clear else "No difference"
            sentences.append(f"{subject} is clear; the intervals show how large one could be.")
        header = "groups", "difference", "95% interval", "test", "adjusted (Holm)"
        rows = [self._row(difference) for difference in self.differences]
        return Display([*sentences, *self.notes], header, rows, title=f"Differences in the {self.parameter}")

    def _sentence(self, difference: Difference) -> str:
        subject = f"{self.parameter} of the {difference.owner}" if difference.owner else self.parameter
        direction = "different"
        if difference.low > 0:
            direction = "higher"
        elif difference.high < 0:
            direction = "lower"
        test = chance(difference.p_adjusted)
        return f"The {subject} is {direction} for {difference.first} than for {difference.second} ({test})."

    def _row(self, difference: Difference) -> list[str]:
        groups = f"{difference.first} − {difference.second}"
        return [
            f"{groups} ({difference.owner})" if difference.owner else groups,
            "—" if difference.estimate is None else number(difference.estimate, self.is_proportion),
            f"{number(difference.low, self.is_proportion)} to {number(difference.high, self.is_proportion)}",
            chance(difference.p_value),
            chance(difference.p_adjusted),
        ]


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values by Holm's step-down method: the i-th smallest of m is multiplied by m − i, counting from 0."""
    order = np.argsort(p_values)
    multiplied = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(multiplied), 1)
    return [float(p_value) for p_value in adjusted]
