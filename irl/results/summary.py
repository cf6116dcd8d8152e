"""What a fit found, as plain data: the part of it that is put into words, and saved."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from irl.display import number
from irl.inference.curve import ProfileCurve
from irl.inference.status import UNDETERMINED, Status
from irl.models.extensions import Extension
from irl.models.model import Model
from irl.models.settings import Settings
from irl.parameters.parameter import Discount, Parameter
from irl.results.fit_check import FitCheck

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


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Summary:
    """A fit without its data. `Fit` explains the attributes."""

    model: Model
    parameters: Mapping[str, Estimate]
    log_likelihood: float
    converged: bool
    n_trials: int
    n_decisions: int
    n_individuals: int | None = None
    ridge: float = 0.0
    notes: tuple[str, ...] = ()
    group: str | None = None
    source: dict[str, object] = field(default_factory=dict)
    additions: Mapping[str, str] = field(default_factory=dict)
    allowances: tuple[Extension, ...] = ()
    saved_check: FitCheck | None = None

    @property
    def check(self) -> FitCheck | None:
        """How far the choices depart from the fit, and where. A fit that 0.1.0 saved has none."""
        return self.saved_check

    @property
    def misfit(self) -> bool:
        """Whether the choices clearly depart from the fitted model, so that its numbers may be far off."""
        return self.check is not None and self.check.is_misfit

    @property
    def estimates(self) -> dict[str, float]:
        """Each parameter's working value."""
        return {key: row.value for key, row in self.parameters.items()}

    @property
    def status(self) -> dict[str, Status]:
        """Each parameter's status."""
        return {key: row.status for key, row in self.parameters.items()}

    @property
    def intervals(self) -> dict[str, Span]:
        """The outer ends of each 95% confidence set that was computed."""
        return {key: row.interval for key, row in self.parameters.items() if row.interval is not None}

    @property
    def gaps(self) -> dict[str, list[Span]]:
        """The stretches that are ruled out, for each confidence set that comes in pieces."""
        return {key: list(row.gaps) for key, row in self.parameters.items() if row.gaps}

    @property
    def profiles(self) -> dict[str, ProfileCurve]:
        """The profile likelihood of each parameter that was searched globally."""
        return {key: row.profile for key, row in self.parameters.items() if row.profile is not None}

    @property
    def fixed(self) -> dict[str, float]:
        """The values that were held."""
        return {key: row.value for key, row in self.parameters.items() if not row.is_free}

    @property
    def discounts(self) -> list[Estimate]:
        """What the data say about each animal's discount."""
        return [row for row in self.parameters.values() if isinstance(row.parameter, Discount)]

    @property
    def settings(self) -> Settings:
        """The `likelihood`, `horizon` and `discounting` of the model."""
        return self.model.settings

    @property
    def levels(self) -> dict[str, int]:
        """Each role's level of reasoning. It is empty for an animal alone."""
        return self.settings.levels_by_role


def format_value(parameter: Parameter, value: float) -> str:
    """Print a value with the digits that suit its parameter."""
    return number(value, fraction=parameter.searched_globally)


def format_span(parameter: Parameter, span: Span) -> str:
    """Print an interval with the digits that suit its parameter."""
    return " to ".join(format_value(parameter, end) for end in span)
