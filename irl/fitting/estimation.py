"""From a model and a dataset to a fit. This is written once, for every model."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from forage_envs.errors import InputError
from irl.data.dataset import Dataset
from irl.data.learning import describe_learning, require_counts
from irl.fitting.widening import widened
from irl.inference.dependence import INDEPENDENT_CUTOFF
from irl.inference.estimation import MANY_WEIGHTS, Estimation, estimate
from irl.models.model import Model, Variant
from irl.parameters.parameter import Parameter
from irl.parameters.values import Params, fixed_values, named
from irl.progress import Progress, no_progress, portion
from irl.results.fit import Fit
from irl.results.summary import Estimate

# Deep levels of reasoning converge on one policy, so variants that agree to this many decimals in log-likelihood are
# tied, and the simpler one wins.
_TIE_DECIMALS = 3


@dataclass(frozen=True)
class FitOptions:
    """What `irl.fit` takes besides the model and the data. See there for their meanings."""

    fixed: Params | None = None
    intervals: bool | Sequence[str] = True
    ridge: float = 0.0

    def __post_init__(self) -> None:
        if not 0 <= self.ridge < math.inf:
            raise InputError(f"ridge must be 0 or more, not {self.ridge!r}.")
        if isinstance(self.intervals, np.bool_):
            object.__setattr__(self, "intervals", bool(self.intervals))
        if not isinstance(self.intervals, bool | Iterable):
            raise InputError(f"intervals must be True, False or a list of parameters, not {self.intervals!r}.")


def with_default_horizon(model: Model, longest_trial: int) -> Model:
    """Give a model whose horizon follows from the data that horizon."""
    settings = model.settings.with_default_horizon(longest_trial)
    return model if settings is model.settings else model.with_settings(settings)


def fit_model(model: Model, data: Dataset, options: FitOptions, progress: Progress = no_progress) -> Fit:
    """Fit the likeliest of a model's variants."""
    data.require_decisions()
    require_counts(data)
    model = with_default_horizon(model, data.longest)
    data = model.usable(data)
    variants = model.variants()
    if len(variants) == 1:
        best = _fit_variant(variants[0], data, options, progress)
        ranked, n_plausible = [best], 1
    else:
        ranked = _rank_variants(variants, data, options, progress)
        n_plausible = _count_plausible(ranked, options)
        best = _unite_intervals(ranked, n_plausible, data, options)
    outcomes = [Variant(fit.model, fit.log_likelihood) for fit in ranked]
    notes = (*describe_learning(data), *data.notes, *model.describe_variants(outcomes, n_plausible))
    source = {} if data.origin is None else data.origin.record()
    return replace(best, notes=notes, source=source)


def refit(fit: Fit, data: Dataset, intervals: bool | Sequence[str] = False) -> Fit:
    """Fit a fit's own model, with its fixed values and penalty, to other trials. The result does not hold them."""
    options = FitOptions(fixed=fit.fixed, intervals=intervals, ridge=fit.ridge)
    return replace(fit_model(fit.model, replace(data, remarks=()), options), data=None)


def _fit_variant(model: Model, data: Dataset, options: FitOptions, progress: Progress = no_progress) -> Fit:
    likelihood = model.bind(data)
    model.check(likelihood)
    parameters = likelihood.parameters
    fixed = fixed_values(parameters, options.fixed)
    clusters = likelihood.clusters()
    result = estimate(
        likelihood.objective(),
        likelihood.space(fixed),
        profiled=_to_profile(parameters, fixed, options.intervals),
        clusters=clusters,
        ridge=options.ridge,
        progress=progress,
    )
    result = widened(result, model, data, likelihood.space(fixed), options.ridge)
    rows = [_row(result, index, parameter, options) for index, parameter in enumerate(parameters)]
    return Fit(
        model=model,
        parameters={row.parameter.key: row for row in rows},
        log_likelihood=float(result.log_likelihood),
        converged=bool(result.converged),
        n_trials=len(data),
        n_decisions=likelihood.n_decisions,
        n_individuals=None if clusters is None else clusters.count,
        ridge=float(options.ridge),
        group=data.group,
        data=data,
    )


def _to_profile(
    parameters: Sequence[Parameter], fixed: Mapping[Parameter, float], intervals: bool | Sequence[str]
) -> list[int]:
    """Choose the parameters that get an interval. Those that are searched globally always do, if any does."""
    if intervals is False:
        return []
    free = {index: parameter for index, parameter in enumerate(parameters) if parameter not in fixed}
    if intervals is True:
        n_weights = sum(not parameter.searched_globally for parameter in free.values())
        if n_weights <= MANY_WEIGHTS:
            return list(free)
        intervals = []
    asked = set(named(parameters, [intervals] if isinstance(intervals, str) else intervals))
    return [index for index, parameter in free.items() if parameter.searched_globally or parameter in asked]


def _row(result: Estimation, index: int, parameter: Parameter, options: FitOptions) -> Estimate:
    value = float(result.theta[index])
    status = result.status[index]
    pieces = result.pieces.get(index, [])
    interval = None
    if pieces:
        interval = pieces[0][0], pieces[-1][1]
    elif status == "fixed" and options.intervals is not False:
        interval = value, value
    gaps = tuple((below[1], above[0]) for below, above in pairwise(pieces))
    return Estimate(parameter, value, status, interval, gaps, result.curves.get(index))


def _rank_variants(variants: Sequence[Model], data: Dataset, options: FitOptions, progress: Progress) -> list[Fit]:
    """Fit each variant without intervals, and put the likeliest first."""
    quick = replace(options, intervals=False)
    n_parts = len(variants) + 1  # the last is for the intervals
    fits = [
        _fit_variant(variant, data, quick, portion(progress, number, n_parts))
        for number, variant in enumerate(variants)
    ]
    return sorted(fits, key=lambda fit: -round(fit.log_likelihood, _TIE_DECIMALS))


def _count_plausible(ranked: Sequence[Fit], options: FitOptions) -> int:
    """Count the variants that the data do not rule out."""
    if options.intervals is not False and not ranked[0].converged:
        return 1  # no interval can be trusted then, and each would be slow to give up
    least = ranked[0].log_likelihood - INDEPENDENT_CUTOFF
    return max(1, sum(fit.log_likelihood > least for fit in ranked))


def _unite_intervals(ranked: Sequence[Fit], n_plausible: int, data: Dataset, options: FitOptions) -> Fit:
    """Give the likeliest variant's fit, with intervals that hold those of every plausible one."""
    plausible = list(ranked[:n_plausible])
    if options.intervals is not False:
        plausible = [_fit_variant(fit.model, data, options) for fit in plausible]
    best = plausible[0]
    return replace(
        best,
        parameters={key: _widest([fit.parameters[key] for fit in plausible]) for key in best},
        converged=all(fit.converged for fit in (*ranked, *plausible)),
    )


def _widest(rows: Sequence[Estimate]) -> Estimate:
    """Widen the first row's interval to hold the others."""
    best = rows[0]
    intervals = [row.interval for row in rows if row.interval is not None]
    if len(intervals) < 2:
        return best
    interval = min(low for low, _ in intervals), max(high for _, high in intervals)
    rules_nothing_out = interval == best.parameter.search_range
    return replace(best, interval=interval, gaps=(), status="not_identified" if rules_nothing_out else best.status)
