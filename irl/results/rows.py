"""The columns of each tidy table, as the fields of one row. docs/results.md says what they mean.

None is a missing value. An interval's end that the data leave open is infinite.
"""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple, get_type_hints

if TYPE_CHECKING:
    import pandas as pd

# A column keeps its type even if it is empty, or all missing.
_DTYPES: Mapping[object, str] = {
    str: "string",
    str | None: "string",
    int: "int64",
    int | None: "Int64",
    float: "float64",
    float | None: "float64",
    bool: "bool",
}


class EstimateRow(NamedTuple):
    """A parameter, a spread, an effect or a correlation."""

    kind: str
    parameter: str
    term: str | None
    estimate: float | None
    low: float | None
    high: float | None
    status: str
    scale: str
    p_value: float | None = None
    gaps: str | None = None
    converged: bool = True
    misfit: bool = False


class IndividualRow(NamedTuple):
    """One parameter of one individual."""

    individual: str
    parameter: str
    n_trials: int
    estimate: float | None = None
    low: float | None = None
    high: float | None = None
    status: str = "pooled"
    gaps: str | None = None


class PredictionRow(NamedTuple):
    """One decision."""

    trial: int
    row: int | None
    individual: str | None
    role: str | None
    step: int
    state: str
    action: str
    probability: float
    log_probability: float


class DifferenceRow(NamedTuple):
    """One pair of groups."""

    parameter: str
    first: str
    second: str
    estimate: float | None
    low: float
    high: float
    p_value: float
    p_adjusted: float
    converged: bool


class CandidateRow(NamedTuple):
    """One of the models that were ranked."""

    model: str
    n_parameters: int
    held_out: float
    behind: float
    margin: float
    aic: float
    aic_behind: float
    aic_margin: float
    contender: bool
    best: bool
    converged: bool


class RungRow(NamedTuple):
    """One role, against one competitor."""

    role: str
    model: str
    held_out: float
    behind: float
    margin: float
    converged: bool


class PredictorRow(NamedTuple):
    """The fit, or a baseline, on held-out trials."""

    predictor: str
    held_out: float
    per_decision: float
    lead: float | None
    margin: float | None
    unit: str
    converged: bool


class BootstrapRow(NamedTuple):
    """One parameter's percentile interval."""

    parameter: str
    estimate: float | None
    low: float
    high: float
    undetermined: float
    resamples: int
    over: str


class DesignRow(NamedTuple):
    """One design of a study."""

    design: str
    trials: int | None
    precision: float
    simulated: float | None
    individuals: int | None = None
    trials_each: int | None = None


def column_types(row_type: type) -> dict[str, str]:
    """Give the name and the pandas type of each column."""
    return {name: _DTYPES[hint] for name, hint in get_type_hints(row_type).items()}


def frame(row_type: type, rows: Iterable[tuple[object, ...]]) -> "pd.DataFrame":
    """Make a table of rows."""
    import pandas as pd

    types = column_types(row_type)
    return pd.DataFrame(list(rows), columns=list(types)).astype(types)
