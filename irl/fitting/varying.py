"""The default fit with a population or formulas: whether one can be had, and which extensions it keeps."""

import math
from dataclasses import replace

import numpy as np

from forage_envs.errors import InputError, listed
from irl.data.dataset import Dataset
from irl.fitting.additions import StepwiseSelection
from irl.fitting.estimation import Attempt, attempt
from irl.fitting.pooled import PooledFit, fit_as_one, with_allowances, with_hidden_leaving
from irl.fitting.populations import undetermined
from irl.fitting.reasons import reasons
from irl.inference.dependence import FEWEST_CLUSTERS, Z
from irl.inference.step import solve_within
from irl.models.extensions import is_noise_free
from irl.parameters.links import varies_between_individuals
from irl.parameters.parameter import Discount
from irl.population.logit_table import TooLargeError
from irl.population.structure import MOST_RANDOM
from irl.progress import Progress
from irl.results.fit import Fit
from irl.results.request import Request

_POOLED_SHARE = 0.1  # of the progress bar
_FEWEST_WHEN_ASKED = 3  # individuals; of two, the spread and the median's interval say nothing


def wants_population(request: Request, data: Dataset) -> bool:
    """Say whether a population is asked for, or is the default. Refuse one that the trials cannot have."""
    n_named = 0 if data.individuals is None else len(data.individuals.names)
    if request.population is None:
        return not request.plain and n_named >= FEWEST_CLUSTERS
    if request.population and n_named < _FEWEST_WHEN_ASKED:
        remedy = "Fit without one." if n_named else "Say who ran each trial with --individual COLUMN."
        raise InputError(
            f"A population needs {_FEWEST_WHEN_ASKED} or more individuals, and these trials name {n_named}. {remedy}"
        )
    return bool(request.population)


def fit_varying(request: Request, data: Dataset, progress: Progress) -> Fit:
    """Fit a population or formulas, round the pooled fit. A population that was only the default may give way to it."""
    pooled = fit_as_one(replace(request, intervals=False), data, lambda done: progress(_POOLED_SHARE * done))
    settled, reason = _as_far_as_possible(request, data, pooled.fit)
    fit = None
    if settled.varies:
        try:
            fit = _fit_settled(settled, data, pooled, lambda done: progress(_POOLED_SHARE + (1 - _POOLED_SHARE) * done))
        except TooLargeError:
            if request.varies:
                raise
            reason = "there are too many decisions for that"
    if fit is not None and not fit.converged and not request.varies:
        fit, reason = None, "the search for those did not converge"
    if fit is None:
        fit = pooled.fit if request.intervals is False else fit_as_one(request, data, progress).fit
    if reason is None:
        return fit
    return replace(fit, notes=(f"The individuals were not given values of their own, because {reason}.", *fit.notes))


def _fit_settled(request: Request, data: Dataset, pooled: PooledFit, progress: Progress) -> Fit:
    """Test each of the pooled fit's extensions again, since unlike individuals can pass for lapses or for habit."""
    if pooled.selection is None:
        return attempt(request, data, progress).fit
    request = with_hidden_leaving(request, data)
    largest = attempt(replace(request, model=pooled.selection.model(pooled.chosen)), data, progress)
    if not largest.fit.converged:
        return replace(largest.fit, additions=pooled.fit.additions)
    selection = StepwiseSelection(request, data, largest, pooled.chosen)
    chosen = selection.pruned(pooled.chosen)
    fit = largest.fit
    if chosen != pooled.chosen:
        fit = attempt(replace(request, model=selection.model(chosen)), data).fit
    fit = replace(fit, additions=reasons(selection.p_values(chosen), data, request.model.settings.horizon))
    # What was clear when pooled, and is not now, has not been ruled out either.
    allowances = pooled.selection.allowances(pooled.chosen, _width_ratio(largest)) | (pooled.chosen - chosen)
    return with_allowances(fit, request, selection, chosen, allowances)


def _width_ratio(population: Attempt) -> float:
    """Say how many times wider the discounts' intervals are, at least, than the pooled information would make them."""
    rows = list(population.fit.parameters.values())
    is_estimated = np.array([row.status == "estimated" for row in rows])
    ratios = []
    for index, row in enumerate(rows):
        if isinstance(row.parameter, Discount) and row.interval and is_estimated[index]:
            is_this = np.arange(len(rows)) == index
            variance = solve_within(population.evaluation.information, is_this, is_estimated)[index]
            ratios.append((row.interval[1] - row.interval[0]) / (2 * Z * math.sqrt(variance)))
    return max(min(ratios, default=1.0), 1.0)


def _as_far_as_possible(request: Request, data: Dataset, pooled: Fit) -> tuple[Request, str | None]:
    """Settle whether there is a population. Where none can be had, say why, or refuse if it was asked for."""
    reason = _obstacle(request, pooled)
    if reason and request.varies:
        raise InputError(f"Neither a population nor a formula can be fitted here, because {reason}.")
    if not wants_population(request, data):
        return request, None
    reason = reason or _obstacle_to_population(request, pooled)
    if reason is None:
        return replace(request, population=request.population or True), None
    if request.population:
        raise InputError(f"The individuals cannot have values of their own, because {reason}.")
    return request, reason


def _obstacle(request: Request, pooled: Fit) -> str | None:
    """Say why neither a population nor a formula can be built on a pooled fit, if anything stands in the way."""
    free = [row for row in pooled.parameters.values() if row.is_free]
    if request.ridge:
        return "the weights have a ridge penalty"
    if is_noise_free(pooled.model):
        return "the choices show no noise"
    if not pooled.converged:
        return "the pooled search did not converge"
    if not any(row.is_determined for row in free):
        return "the trials determine no parameter even when they are pooled"
    # Such a weight may trade against the discount, which holding it would then pin down.
    unidentified = [row.parameter.key for row in free if row.status == "not_identified" and row.parameter.is_weight]
    if unidentified and any(row.parameter.searched_globally for row in free):
        return f"even the pooled trials do not identify {listed(unidentified)}, which would have to be fixed"
    return None


def _obstacle_to_population(request: Request, pooled: Fit) -> str | None:
    """Say why individuals cannot have their own values. Unless the user asked for that, a weak fit is left pooled."""
    held = undetermined(pooled)
    varying = [row for row in pooled.parameters.values() if row.is_free and varies_between_individuals(row.parameter)]
    if len(varying) > MOST_RANDOM:
        return f"they would differ in {len(varying):,} parameters, and the limit is {MOST_RANDOM}"
    if all(row.parameter in held for row in varying):
        return "no parameter in which they could differ is both free and determined"
    weights = [row for row in varying if row.parameter.is_weight]
    lacks_discount = any(not row.is_determined for row in pooled.discounts)
    lacks_every_weight = bool(weights) and all(row.parameter in held for row in weights)
    if request.population is None and (lacks_discount or lacks_every_weight):
        return "even their pooled trials leave the discount, or every weight, undetermined"
    return None
