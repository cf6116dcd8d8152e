"""The result of planning a study."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, override

from irl.display import Display, counted
from irl.inference.dependence import Z
from irl.parameters.parameter import HIGHEST_DISCOUNT
from irl.results.rows import DesignRow
from irl.results.tables import Tabular

_SHOWN_TRIALS = 100  # a size at which the table compares the designs


class Sample(NamedTuple):
    """One way to reach the wanted precision in a population. A count is None if no field study could reach it.

    Attributes:
        individuals: The number of animals, or of pairs in a game.
        trials_each: The number of trials that each one runs.
        simulated: The median half-width of the interval in simulated studies of that size, if any were run.
    """

    individuals: int | None
    trials_each: int | None
    simulated: float | None = None

    @property
    def trials(self) -> int | None:
        """The number of trials in all."""
        return self.individuals * self.trials_each if self.individuals and self.trials_each else None


class Design(NamedTuple):
    """What one design would give.

    Attributes:
        name: What it was called.
        trials: The number of trials that it needs, or None if ten million would not do.
        error_of_one: The discount's standard error, times the root of the number of trials, for alike animals.
        simulated: The median half-width of the interval in simulated studies of that size, if any were run.
        samples: For a population, the ways to trade animals against trials. `trials` is then that of `suggested`.
        fewest_individuals: For a population, the number of animals that it needs however many trials each runs.
    """

    name: str
    trials: int | None
    error_of_one: float
    simulated: float | None = None
    samples: tuple[Sample, ...] = ()
    fewest_individuals: int | None = None

    @property
    def suggested(self) -> Sample:
        """The first of `samples` with at most twice the fewest animals. From there on, more trials each gain little."""
        most = 2 * (self.fewest_individuals or 0)
        return next((own for own in self.samples if (own.individuals or math.inf) <= most), self.samples[-1])

    def precision(self, trials: int) -> float:
        """Predict the half-width of the discount's 95% interval, for alike animals.

        Args:
            trials: The size of the study.

        Returns:
            The half-width.
        """
        return Z * self.error_of_one / math.sqrt(trials)


@dataclass(frozen=True, repr=False)
class Plan(Tabular):
    """Designs in order.

    Attributes:
        designs: The most informative first.
        precision: The half-width that was asked for.
        discounts: The guess at each animal's discount.
        max_steps: The length of a trial that does not end sooner.
        has_habit: Whether the guess includes habit, which the plan leaves out.
    """

    designs: list[Design]
    precision: float
    discounts: list[float]
    max_steps: int
    has_habit: bool = False
    json_key: ClassVar[str] = "plans"
    row_type: ClassVar[type] = DesignRow

    @override
    def record(self) -> dict[str, object]:
        return {"precision": self.precision, "designs": [_record(design) for design in self.designs]}

    @override
    def _tidy_rows(self) -> Iterator[DesignRow]:
        for design in self.designs:
            if not design.samples:
                yield DesignRow(design.name, design.trials, self.precision, design.simulated)
            for own in design.samples:
                yield DesignRow(
                    design.name, own.trials, self.precision, own.simulated, own.individuals, own.trials_each
                )

    @override
    def display(self) -> Display:
        if self.designs[0].samples:
            sentences = self._about_a_population()
            header = ["design", "trials each", f"{self._noun}s needed", "trials in all"]
            rows = [_sample_row(design, sample) for design in self.designs for sample in design.samples]
        else:
            sentences = self._about_alike_animals()
            header = ["design", "trials needed", f"with {_SHOWN_TRIALS} trials"]
            rows = [_row(design) for design in self.designs]
        header.append("simulated" if any(row[-1] for row in rows) else "")
        return Display([*sentences, *self._caveats()], header, rows)

    @property
    def _noun(self) -> str:
        return "pair" if len(self.discounts) > 1 else "animal"

    def _goal(self, subject: str) -> str:
        return f"{'each' if len(self.discounts) > 1 else 'the'} {subject} to ±{self.precision:g}"

    def _about_alike_animals(self) -> Iterator[str]:
        best = self.designs[0]
        goal = self._goal("discount")
        if best.trials is None:
            yield f"No design here gives {goal}: the choices hardly depend on it."
        else:
            yield f"About {counted(best.trials, 'trial')} on {best.name} give {goal}, at 95%."
        yield f"A trial runs to its end, or for {self.max_steps} moves."
        yield "This assumes that the guesses are right and the animals alike. If they differ, add animals."

    def _about_a_population(self) -> Iterator[str]:
        best = self.designs[0]
        goal = self._goal("median discount")
        individuals, trials_each, _ = best.suggested
        if individuals and trials_each:
            size = f"{counted(individuals, self._noun)} with {counted(trials_each, 'trial')} each"
            yield f"About {size} on {best.name} give {goal}, at 95%."
        elif individuals:
            yield f"No number of trials gives {goal} with {counted(individuals, self._noun)}."
        else:
            yield f"No design here gives {goal} in a study of any likely size."
        if best.fewest_individuals:
            yield f"However many trials each runs, it takes at least {counted(best.fewest_individuals, self._noun)}."
        yield f"A trial runs to its end, or for {self.max_steps} moves."
        yield "This assumes that the guesses are right, above all the discount's spread, which is 0 unless given."

    def _caveats(self) -> Iterator[str]:
        width = 2 * self.precision
        if not all(width < discount < HIGHEST_DISCOUNT - width for discount in self.discounts):
            yield "An interval so wide, or so near a bound, is lopsided, and this is only a rough guide."
        if self.has_habit:
            yield "Habit is left out of this plan. Animals that repeat themselves tell less, so add trials."


def _record(design: Design) -> dict[str, object]:
    record = design._asdict()
    if not design.samples:
        del record["samples"], record["fewest_individuals"]
        return record
    return record | {"samples": [sample._asdict() | {"trials": sample.trials} for sample in design.samples]}


def _row(design: Design) -> list[str]:
    with_shown_trials = "—" if design.trials is None else _plus_or_minus(design.precision(_SHOWN_TRIALS))
    return [design.name, _count(design.trials), with_shown_trials, _plus_or_minus(design.simulated)]


def _sample_row(design: Design, sample: Sample) -> list[str]:
    counts = sample.trials_each, sample.individuals, sample.trials
    return [design.name, *map(_count, counts), _plus_or_minus(sample.simulated)]


def _count(count: int | None) -> str:
    return "—" if count is None else f"{count:,}"


def _plus_or_minus(half_width: float | None) -> str:
    return "" if half_width is None else f"±{half_width:.3f}"
