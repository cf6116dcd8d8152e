"""The shape of a saved fit, which pydantic checks on loading. Keys that are not declared here are passed over."""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator

from irl.data.sheets.schema import SavedSource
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


class SavedParameter(_Strict):
    """One row of the table. An open end is null."""

    estimate: float | None
    low: float | None
    high: float | None
    status: Status
    profiled: bool
    gaps: list[Ends]
    definition: SavedDefinition | None = None  # 0.1.0 saved none

    @model_validator(mode="after")
    def _ends_are_in_order(self) -> Self:
        if self.low is not None and self.high is not None and self.low > self.high:
            raise ValueError("low is above high")
        return self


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
