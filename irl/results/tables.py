"""Results as tidy tables. A value that the data do not determine is missing, and never a working value."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from forage_envs.errors import InputError
from forage_envs.layout import Array
from irl.data.dataset import Dataset
from irl.data.decisions import Decisions
from irl.display import Result
from irl.parameters.links import varies_between_individuals
from irl.results.estimate import Estimate, Span
from irl.results.rows import EstimateRow, IndividualRow, PredictionRow, column_types, frame
from irl.results.summary import Summary
from irl.results.variation import Coefficient, Correlation, Variation

if TYPE_CHECKING:
    import pandas as pd

_NATURAL = "natural"  # the scale on which a parameter is printed


class Tabular(Result):
    """A result that can also be given as a tidy table."""

    row_type: ClassVar[type]

    def table(self) -> "pd.DataFrame":
        """Give the result as a tidy table.

        Returns:
            A DataFrame, whose columns docs/results.md describes.
        """
        return frame(self.row_type, self._tidy_rows())

    @abstractmethod
    def _tidy_rows(self) -> Iterable[tuple[object, ...]]: ...


def estimates_table(fit: Summary) -> "pd.DataFrame":
    """Give a row for each parameter, and then for each spread, effect and correlation."""
    variation = fit.variation or Variation()
    rows = [
        *map(_parameter_row, fit.parameters.values()),
        *(_coefficient_row("spread", spread) for spread in variation.spreads),
        *(_coefficient_row("effect", effect) for effect in variation.effects),
        *map(_correlation_row, variation.correlations),
    ]
    return frame(EstimateRow, rows).assign(converged=fit.converged, misfit=fit.misfit)


def individuals_table(fit: Summary, data: Dataset | None) -> "pd.DataFrame":
    """Give a row for each individual and parameter. A pooled fit knows only how many trials each one ran."""
    if fit.variation is not None and fit.is_population:
        return frame(IndividualRow, _own_rows(fit.variation))
    if fit.n_individuals is None:
        return frame(IndividualRow, [])
    if data is None:
        raise InputError("A pooled fit that was loaded from a file does not name its individuals. Fit it again first.")
    return frame(IndividualRow, _pooled_rows(fit, data))


def predictions_table(data: Dataset, scores: Sequence[Array]) -> "pd.DataFrame":
    """Give a row for each decision, from each task's log-probabilities in the order of `Decisions`."""
    import pandas as pd

    trial_numbers = data.split(np.arange(len(data)))
    parts = [
        _decisions_on_task(Decisions(*pair), numbers, own_scores)
        for pair, numbers, own_scores in zip(data, trial_numbers, scores, strict=True)
    ]
    table = pd.concat(parts).sort_values(["trial", "step"], kind="stable", ignore_index=True)
    trials = data.table
    # Without a sheet, a column named `row` is the user's own.
    table["row"] = table["trial"].map(trials["row"]) if data.origin is not None else None
    table["individual"] = table["trial"].map(trials["individual"]) if data.individuals is not None else None
    types = column_types(PredictionRow)
    return table[list(types)].astype(types)


def trial_counts(data: Dataset) -> dict[str, int]:
    """Count each named individual's trials, in alphabetical order."""
    if data.individuals is None:
        return {}
    counts = dict(zip(data.individuals.names.tolist(), np.bincount(data.individuals.of_trial).tolist(), strict=True))
    return {name: counts[name] for name in sorted(counts, key=str.casefold)}


def _parameter_row(row: Estimate) -> EstimateRow:
    p_zero = None if row.profile is None or row.status == "not_identified" else row.profile.p_zero
    return EstimateRow("parameter", row.parameter.key, None, *_numbers(row), row.status, _NATURAL, p_zero, _gaps(row))


def _coefficient_row(kind: str, row: Coefficient) -> EstimateRow:
    estimate = row.value if row.is_determined else None
    low, high = _ends(row.interval)
    return EstimateRow(kind, row.parameter.key, row.term, estimate, low, high, row.status, row.scale, row.p_value)


def _correlation_row(row: Correlation) -> EstimateRow:
    status = "not_identified" if row.value is None else "estimated"
    return EstimateRow("correlation", row.first, row.second, row.value, *_ends(row.interval), status, "correlation")


def _own_rows(variation: Variation) -> Iterator[IndividualRow]:
    for name, individual in variation.individuals.items():
        for key, row in individual.values.items():
            yield IndividualRow(name, key, individual.n_trials, *_numbers(row), row.status, _gaps(row))


def _pooled_rows(fit: Summary, data: Dataset) -> Iterator[IndividualRow]:
    keys = [key for key, row in fit.parameters.items() if row.is_free and varies_between_individuals(row.parameter)]
    for name, n_trials in trial_counts(data).items():
        for key in keys:
            yield IndividualRow(name, key, n_trials)


def _numbers(row: Estimate) -> tuple[float | None, float | None, float | None]:
    """Give the estimate, and the ends of its interval."""
    estimate = row.value if row.is_determined else None
    return estimate, *_ends(row.interval if row.is_free else None)


def _ends(interval: Span | None) -> tuple[float | None, float | None]:
    return interval or (None, None)


def _gaps(row: Estimate) -> str | None:
    return "; ".join(f"{low:g} to {high:g}" for low, high in row.gaps) or None


def _decisions_on_task(decisions: Decisions, trial_numbers: Array, scores: Array) -> "pd.DataFrame":
    import pandas as pd

    task = decisions.task
    states, which = np.unique(decisions.state, return_inverse=True)  # each is put into words only once
    state_labels = [task.layout.label(state) for state in states.tolist()]
    columns = {
        "trial": trial_numbers[decisions.trial],
        "role": np.array(task.roles or [None], object)[decisions.mover],
        "step": decisions.step,
        "state": np.array(state_labels, object)[which],
        "action": np.array(task.action_labels, object)[decisions.action],
        "probability": np.exp(scores),
        "log_probability": scores,
    }
    return pd.DataFrame(columns)
