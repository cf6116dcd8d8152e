"""What the data say about one parameter, and how that is printed."""

from dataclasses import dataclass

from irl.display import number
from irl.inference.curve import ProfileCurve
from irl.inference.status import UNDETERMINED, Status
from irl.parameters.parameter import Parameter

Span = tuple[float, float]


@dataclass(frozen=True)
class Estimate:
    """What the data say about one parameter.

    Attributes:
        parameter: Which one.
        value: Its working value, which reproduces the fitted behaviour. It is an estimate only if `is_determined`.
        status: "estimated", "fixed", "at_bound", "unbounded" or "not_identified".
        interval: The outer ends of its 95% confidence set, if that was computed.
        gaps: Stretches within the interval that the data rule out.
        profile: Its profile likelihood, if it was searched globally.
    """

    parameter: Parameter
    value: float
    status: Status
    interval: Span | None = None
    gaps: tuple[Span, ...] = ()
    profile: ProfileCurve | None = None

    @property
    def is_determined(self) -> bool:
        """Whether the value may be shown as an estimate."""
        return self.status not in UNDETERMINED

    @property
    def is_free(self) -> bool:
        """Whether it was fitted, and not held fixed."""
        return self.status != "fixed"

    @property
    def value_text(self) -> str:
        """The estimate as it is printed: a dash if there is none."""
        return format_value(self.parameter, self.value) if self.is_determined else "—"

    @property
    def interval_text(self) -> str:
        """The interval as it is printed: empty if there is none."""
        if self.interval is None or not self.is_free:
            return ""
        return format_span(self.parameter, self.interval)


def format_value(parameter: Parameter, value: float) -> str:
    """Print a value with the digits that suit its parameter."""
    return number(value, fraction=parameter.searched_globally)


def format_span(parameter: Parameter, span: Span) -> str:
    """Print an interval with the digits that suit its parameter."""
    return " to ".join(format_value(parameter, end) for end in span)
