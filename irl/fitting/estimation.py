"""Fitting one model, exactly as it is given. This is written once, for every model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from irl.data.dataset import Dataset
from irl.data.learning import describe_learning, require_counts
from irl.fitting.populations import undetermined, with_pooled_limits, with_variation
from irl.fitting.ridge import choose_ridge
from irl.fitting.rivals import with_close_peaks
from irl.fitting.spanning import spanning
from irl.fitting.widening import widened
from irl.inference.dependence import INDEPENDENT_CUTOFF
from irl.inference.estimation import MANY_WEIGHTS, Estimation, estimate
from irl.inference.evaluation import ChoiceEvaluation
from irl.inference.status import UNDETERMINED
from irl.models.extensions import without_absent_extensions
from irl.models.likelihood import Likelihood
from irl.models.model import Model, Variant
from irl.parameters.parameter import Parameter
from irl.parameters.values import fixed_values, named
from irl.planning.workspace import Workspace
from irl.progress import Progress, no_progress, portion
from irl.results.estimate import Estimate
from irl.results.fit import Fit
from irl.results.request import Request

# Deep levels of reasoning converge on one policy, so variants that agree to this many decimals in log-likelihood are
# tied, and the simpler one wins.
_TIE_DECIMALS = 3


class Attempt(NamedTuple):
    """A fit of one model, with the likelihood that it maximised and that likelihood at its values.

    Under a population or formulas, the last two are those of the pooled fit that the search started from.
    """

    fit: Fit
    likelihood: Likelihood
    evaluation: ChoiceEvaluation


def with_default_horizon(model: Model, longest_trial: int) -> Model:
    """Give a model whose horizon follows from the data that horizon."""
    settings = model.settings.with_default_horizon(longest_trial)
    return model if settings is model.settings else model.with_settings(settings)


def attempt(request: Request, data: Dataset, progress: Progress = no_progress) -> Attempt:
    """Fit the likeliest variant of exactly the model that is requested."""
    data.require_decisions()
    require_counts(data)
    model = request.model
    data = model.usable(data)
    variants = [replace(request, model=variant) for variant in model.variants()]
    if len(variants) == 1:
        best = _fit_variant(variants[0], data, progress)
        ranked, n_plausible = [best], 1
    else:
        ranked = _rank_variants(variants, data, progress)
        n_plausible = _count_plausible([one.fit for one in ranked], request)
        best = _span_variants(ranked, n_plausible, request, data)
    outcomes = [Variant(one.fit.model, one.fit.log_likelihood) for one in ranked]
    notes = (*describe_learning(data), *data.notes, *model.describe_variants(outcomes, n_plausible))
    if request.ridge == "auto":
        notes = ("Cross-validation chose the strength of the ridge penalty.", *notes)
    source = {} if data.origin is None else data.origin.record()
    return best._replace(fit=replace(best.fit, notes=notes, source=source))


def _fit_variant(request: Request, data: Dataset, progress: Progress = no_progress) -> Attempt:
    if not request.varies:
        return _fit_pooled(request, data, progress)
    pooled = _fit_pooled(replace(request, intervals=False), data)
    parameters = pooled.likelihood.parameters
    profiled = [
        parameters[index]
        for index in _to_profile(parameters, fixed_values(parameters, request.fixed), request.intervals)
    ]
    fit = with_variation(request, pooled.fit, pooled.likelihood, profiled, progress)
    held = [parameter.key for parameter in undetermined(pooled.fit) if parameter in profiled]
    if held:
        fit = with_pooled_limits(fit, _fit_pooled(replace(request, intervals=held), data).fit, held)
    return pooled._replace(fit=fit)


def _fit_pooled(request: Request, data: Dataset, progress: Progress = no_progress) -> Attempt:
    model = request.model
    likelihood = model.bind(data)
    model.check(likelihood)
    parameters = likelihood.parameters
    fixed = fixed_values(parameters, request.fixed)
    space = likelihood.space(fixed)
    clusters = likelihood.clusters()
    ridge = choose_ridge(model, data, request.fixed) if request.ridge == "auto" else float(request.ridge)
    result = estimate(
        likelihood.objective(),
        space,
        profiled=_to_profile(parameters, fixed, request.intervals),
        clusters=clusters,
        ridge=ridge,
        progress=progress,
    )
    if request.intervals is not False:
        result = widened(with_close_peaks(result, likelihood), model, data, space, ridge)
    if any(status in UNDETERMINED for status in result.status):
        # Working values can be large enough for a warm start to show, so give what anyone would recompute.
        result = replace(result, log_likelihood=likelihood.evaluate(result.theta, Workspace()).value)
    rows = [_row(result, index, parameter, request) for index, parameter in enumerate(parameters)]
    fit = Fit(
        model=model,
        parameters={row.parameter.key: row for row in rows},
        log_likelihood=float(result.log_likelihood),
        converged=bool(result.converged),
        n_trials=len(data),
        n_decisions=likelihood.n_decisions,
        n_individuals=None if clusters is None else clusters.count,
        ridge=ridge,
        group=data.group,
        data=data,
    )
    assert isinstance(result.evaluation, ChoiceEvaluation)
    return Attempt(fit, likelihood, result.evaluation)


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
    asked = set(named(parameters, without_absent_extensions(intervals, parameters)))
    return [index for index, parameter in free.items() if parameter.searched_globally or parameter in asked]


def _row(result: Estimation, index: int, parameter: Parameter, request: Request) -> Estimate:
    value = float(result.theta[index])
    status = result.status[index]
    pieces = result.pieces.get(index, [])
    interval = None
    if pieces:
        interval = pieces[0][0], pieces[-1][1]
    elif status == "fixed" and request.intervals is not False:
        interval = value, value
    gaps = tuple((below[1], above[0]) for below, above in pairwise(pieces))
    return Estimate(parameter, value, status, interval, gaps, result.curves.get(index))


def _rank_variants(variants: Sequence[Request], data: Dataset, progress: Progress) -> list[Attempt]:
    """Fit each variant without intervals, and put the likeliest first."""
    n_parts = len(variants) + 1  # the last is for the intervals
    attempts = [
        _fit_variant(replace(variant, intervals=False), data, portion(progress, number, n_parts))
        for number, variant in enumerate(variants)
    ]
    return sorted(attempts, key=lambda one: -round(one.fit.log_likelihood, _TIE_DECIMALS))


def _count_plausible(ranked: Sequence[Fit], request: Request) -> int:
    """Count the variants that the data do not rule out."""
    if request.intervals is not False and not ranked[0].converged:
        return 1  # no interval can be trusted then, and each would be slow to give up
    least = ranked[0].log_likelihood - INDEPENDENT_CUTOFF
    return max(1, sum(fit.log_likelihood > least for fit in ranked))


def _span_variants(ranked: Sequence[Attempt], n_plausible: int, request: Request, data: Dataset) -> Attempt:
    """Give the likeliest variant's fit, with intervals that hold those of every plausible one."""
    plausible = list(ranked[:n_plausible])
    if request.intervals is not False:
        plausible = [_fit_variant(replace(request, model=one.fit.model), data) for one in plausible]
    best, *others = plausible
    fit = spanning(best.fit, [other.fit for other in others])
    return best._replace(fit=replace(fit, converged=fit.converged and all(one.fit.converged for one in ranked)))
