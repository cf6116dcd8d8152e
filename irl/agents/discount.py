"""Whether the discount under test is the one that the demonstrations, the truth and a soft agent's choices show."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from irl.results.estimate import Estimate, Span

WRONG_BY = 0.3  # a discount counts as tested only if one that is this far from it would have failed

# Two discounts disagree only if both of these hold. docs/agents.md has the error rates that follow.
_LEAST_DIFFERENCE = WRONG_BY / 2  # between their values, since with enough trials any misfit is significant
_LEAST_GAP = 0.05  # between their 95% intervals, since the truth is just outside one in twenty of those


class Reading(NamedTuple):
    """A discount, with the intervals that make up its 95% confidence set. One that is given is a single point."""

    value: float
    intervals: tuple[Span, ...]

    @classmethod
    def point(cls, value: float) -> Self:
        """Take a discount as exact."""
        return cls(value, ((value, value),))

    @classmethod
    def of(cls, estimate: Estimate) -> Self:
        """Read a fit's discount. One that was fitted, but has no interval, could be anything."""
        if not estimate.is_free:
            return cls.point(estimate.value)
        low, high = estimate.interval or (0.0, 1.0)
        ends = [low, *(end for gap in estimate.gaps for end in gap), high]
        return cls(estimate.value, tuple(zip(ends[::2], ends[1::2], strict=True)))

    def disagrees_with(self, other: Reading) -> bool:
        """Say whether two discounts differ both by much and clearly."""
        gap = min(
            max(low - other_high, other_low - high)
            for low, high in self.intervals
            for other_low, other_high in other.intervals
        )
        return abs(self.value - other.value) > _LEAST_DIFFERENCE and gap > _LEAST_GAP

    def __str__(self) -> str:
        low, high = self.intervals[0][0], self.intervals[-1][1]
        return f"{self.value:.2f}" if low == high else f"{self.value:.2f} ({low:.2f} to {high:.2f})"


@dataclass(frozen=True)
class DiscountTest:
    """The discount under test, beside the evidence. A reading that could not be had is None.

    Attributes:
        claimed: The discount that the agent was trained with, and any interval that its fit gave it.
        demonstrated: That of a default fit to the demonstrations, with the discount free.
        true: The true discount.
        learnt: That of a plain fit to the agent's rollouts.
        is_misfit: Whether the demonstrations clearly depart from their own fit, which then settles nothing.
    """

    claimed: Reading
    demonstrated: Reading | None = None
    true: Reading | None = None
    learnt: Reading | None = None
    is_misfit: bool = False

    @property
    def demonstrations_disagree(self) -> bool:
        """Whether the demonstrations rule the discount out."""
        return self.demonstrated is not None and not self.is_misfit and self.demonstrated.disagrees_with(self.claimed)

    @property
    def truth_disagrees(self) -> bool:
        """Whether the true discount is another, beyond what the fit's own interval allows."""
        return self.true is not None and self.true.disagrees_with(self.claimed)

    @property
    def is_ruled_out(self) -> bool:
        """Whether the demonstrations or the truth disagree with it."""
        return self.demonstrations_disagree or self.truth_disagrees

    @property
    def is_tested(self) -> bool:
        """Whether the discount failed, or else one that is wrong by 0.3 would have."""
        return self.is_ruled_out or self._why_untested() is None

    def sentence(self) -> str:
        """Give the verdict on the discount, and then the evidence."""
        if self.is_ruled_out:
            verdict = f"Discount: {self.claimed} is ruled out."
        elif reason := self._why_untested():
            verdict = f"The discount was not tested, as {reason}."
        else:
            verdict = f"Discount: {self.claimed.value:.2f} holds, and one wrong by {WRONG_BY} would have failed."
        evidence = {
            "The demonstrations show": self.demonstrated,
            "The truth is": self.true,
            "The agent's rollouts give back": self.learnt,
        }
        return " ".join([verdict, *(f"{source} {reading}." for source, reading in evidence.items() if reading)])

    def _why_untested(self) -> str | None:
        """Say why a wrong discount might have passed, if it might."""
        references = [reading for reading in (None if self.is_misfit else self.demonstrated, self.true) if reading]
        if not references and self.is_misfit:
            return "the demonstrations clearly depart even from a default fit, whose discount may be far off"
        if not references:
            return "there is no truth, and no refit of demonstrations, to compare it with"
        if not any(map(self._rules_out_rivals, references)):
            return f"the data are too weak to tell one that is wrong by {WRONG_BY}"
        if not self._rules_out_rivals(self.claimed):
            return f"the fit's own {self.claimed} leaves room for one that is wrong by {WRONG_BY}"
        if self.learnt is None:
            return "the agent is under-trained, or has too many weights for a fit to its rollouts"
        if not self._rules_out_rivals(self.learnt):
            return f"the agent's rollouts cannot tell one that is wrong by {WRONG_BY}"
        return None

    def _rules_out_rivals(self, reading: Reading) -> bool:
        """Say whether a reading's whole interval is clear of the discounts that are wrong by 0.3 or more."""
        below, above = self.claimed.value - WRONG_BY, self.claimed.value + WRONG_BY
        rivals = [Reading(below, ((0, below),))] if below >= 0 else []
        if above <= 1:
            rivals.append(Reading(above, ((above, 1),)))
        return all(map(reading.disagrees_with, rivals))
