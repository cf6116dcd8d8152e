"""What a fit found, as plain data: the part of it that is put into words, and saved."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from irl.inference.curve import ProfileCurve
from irl.inference.status import Status
from irl.models.extensions import Extension
from irl.models.model import Model
from irl.models.settings import Settings
from irl.parameters.parameter import Discount
from irl.results.estimate import Estimate, Span
from irl.results.fit_check import FitCheck
from irl.results.variation import Variation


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
    variation: Variation | None = None

    @property
    def is_population(self) -> bool:
        """Whether each individual has its own values. The `estimates` are then those of the median individual."""
        return self.variation is not None and bool(self.variation.individuals)

    @property
    def spread(self) -> dict[str, float]:
        """The standard deviation between individuals of each parameter, in logits for a discount.

        These are working values, as `estimates` are. `variation.spreads` has their statuses and intervals.
        """
        spreads = () if self.variation is None else self.variation.spreads
        return {row.key: row.value for row in spreads if row.term is None}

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
