"""The shape of a saved fit, which pydantic checks on loading. Keys that are not declared here are passed over."""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator

from irl.data.sheets.records.schema import SavedSource
from irl.inference.estimation import Status
from irl.models.extensions import Extension

Probability = Annotated[float, Field(ge=0, le=1)]
Ends = Annotated[list[float], Field(min_length=2, max_length=2)]


class _Strict(BaseModel):
    """Nothing is coerced, so "no" is not a flag, and neither is "3" a number."""

    model_config = ConfigDict(strict=True, allow_inf_nan=False, frozen=True)


class SavedDefinition(_Strict):
    """A `Parameter`. An open bound is null."""

    name: str
    owner: str | None
    lower: float | None
    upper: float | None
    searched_globally: bool
    is_discount: bool


class SavedInterval(_Strict):
    """An estimate with its interval, if that was `profiled`. An open end is null."""

    estimate: float | None
    low: float | None
    high: float | None
    profiled: bool

    @model_validator(mode="after")
    def _ends_are_in_order(self) -> Self:
        if self.low is not None and self.high is not None and self.low > self.high:
            raise ValueError("low is above high")
        return self


class SavedParameter(SavedInterval):
    """One row of the table."""

    status: Status
    gaps: list[Ends]
    definition: SavedDefinition | None = None  # 0.1.0 saved none


class SavedCoefficient(SavedInterval):
    """A spread or an effect."""

    p_value: Probability | None
    parameter: str
    term: str | None
    within: bool
    working_value: float


class SavedCorrelation(SavedInterval):
    """A `Correlation`."""

    first: str
    second: str


class SavedOwnValue(SavedInterval):
    """One individual's value of one parameter."""

    status: Status
    gaps: list[Ends]
    working_value: float


class SavedProfile(_Strict):
    """A profile likelihood. Its fall is null where it was infinite."""

    x: Annotated[list[Probability], Field(min_length=1)]
    fall: list[NonNegativeFloat | None]
    cutoff: NonNegativeFloat
    peaks: list[Probability]
    p_zero: Probability | None
    p_below_zero: Probability | None = None  # 0.1.0 saved neither this nor the next
    close_peaks: list[Probability] = []

    @model_validator(mode="after")
    def _has_a_fall_for_each_x(self) -> Self:
        if len(self.x) != len(self.fall):
            raise ValueError("x and fall differ in length")
        return self


class SavedDeparture(_Strict):
    """A `Departure`."""

    context: str
    action: str
    n_choices: NonNegativeInt
    observed: NonNegativeInt
    expected: NonNegativeFloat


class SavedCheck(_Strict):
    """A `FitCheck`."""

    p_value: Probability
    dispersion: NonNegativeFloat | None
    departures: list[SavedDeparture]


class SavedSettings(_Strict):
    """How the animals plan."""

    likelihood: str
    horizon: PositiveInt | None
    discounting: str


class SavedFit(_Strict):
    """One fit."""

    group: str | None
    n_trials: NonNegativeInt
    n_decisions: NonNegativeInt
    n_individuals: NonNegativeInt | None
    log_likelihood: float | None
    converged: bool
    ridge: NonNegativeFloat
    notes: list[str]
    source: SavedSource
    levels: dict[str, NonNegativeInt]
    parameters: Annotated[dict[str, SavedParameter], Field(min_length=1)]
    working_values: dict[str, float]
    settings: SavedSettings
    profiles: dict[str, SavedProfile]
    # 0.1.0 saved none of the rest. It had only two models, which the levels tell apart.
    model: str | None = None
    extensions: list[Extension] = []
    additions: dict[str, str] = {}
    allowances: list[Extension] = []
    check: SavedCheck | None = None
    # Only a fit with a population or formulas has the rest.
    formulas: list[str] = []
    effects: dict[str, SavedCoefficient] = {}
    spread: dict[str, SavedCoefficient] = {}
    correlations: list[SavedCorrelation] = []
    p_alike: Probability | None = None
    individuals: dict[str, dict[str, SavedOwnValue]] = {}
    trials_of_individuals: dict[str, NonNegativeInt] = {}

    @model_validator(mode="after")
    def _variation_agrees(self) -> Self:
        if self.individuals.keys() != self.trials_of_individuals.keys():
            raise ValueError("individuals and trials_of_individuals name different individuals")
        if not {row.parameter for row in (*self.effects.values(), *self.spread.values())} <= self.parameters.keys():
            raise ValueError("a spread or an effect is of a parameter that the fit lacks")
        varying = {row.parameter for row in self.spread.values()}
        if any(values.keys() != varying for values in self.individuals.values()):
            raise ValueError("an individual's values are not those of the parameters that have a spread")
        return self

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if self.working_values.keys() != self.parameters.keys():
            raise ValueError("working_values and parameters name different parameters")
        if not self.profiles.keys() <= self.parameters.keys():
            raise ValueError("profiles names a parameter that the fit lacks")
        for key, row in self.parameters.items():
            if row.estimate not in (None, self.working_values[key]):
                raise ValueError(f"the estimate of {key} is not its working value")
        return self


class Versioned(_Strict):
    """The one key that every format has."""

    format: int


class SavedFile(Versioned):
    """A whole file."""

    fits: list[SavedFit]
