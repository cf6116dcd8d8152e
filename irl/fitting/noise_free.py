"""Demonstrations without graded noise say only which moves are best, and so only bracket the discount."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from forage_envs.layout import Array
from irl.data.dataset import Dataset
from irl.data.learning import learnt_tasks
from irl.fitting.best_moves import STAIRCASE_CUTOFF, BestMoves
from irl.fitting.estimation import Attempt, attempt
from irl.fitting.screens import unplanned_choices
from irl.fitting.spanning import spanning
from irl.inference.status import Status
from irl.models.extensions import Extension, core_and_extensions
from irl.models.mixtures import Lapse
from irl.models.planner.planner import Planner
from irl.parameters.parameter import Discount
from irl.results.fit import Fit
from irl.results.request import Request
from irl.results.summary import Estimate, Span

# Shares of the likeliest move's probability, under the soft fit. Tied moves get uneven ones, but seldom under 0.25.
_UNLIKELY = 0.05
_RULED_OUT = 0.001
_MOST_SLIPS = 0.005  # of the choices that are not lapses; with more unlikely ones, the noise is plainly graded


@np.errstate(all="ignore")  # an overflow at a proposal only rejects that proposal
def noise_free_instead(request: Request, data: Dataset, soft: Attempt) -> Fit | None:
    """Give the fit of an optimal planner, if the choices are those of one, apart from any lapses."""
    planner, _ = core_and_extensions(soft.fit.model)
    if not isinstance(planner, Planner) or soft.fit.ridge or soft.fit.discounts[0].profile is None:
        return None
    if learnt_tasks(data):
        return None  # which moves are best cannot be known without the true transitions
    for extensions in _worth_trying(request, soft):
        search = BestMoves(planner, extensions, data, request.fixed)
        fits_as_well = search.best.log_likelihood > soft.fit.log_likelihood - STAIRCASE_CUTOFF
        if search.best.is_perfect or ("lapse" in extensions and fits_as_well):
            return _bracketing_fit(request, data, search, soft.fit)
    return None


def _worth_trying(request: Request, soft: Attempt) -> Iterator[list[Extension]]:
    _, extensions = core_and_extensions(soft.fit.model)
    lapse_was_asked_for = "lapse" in core_and_extensions(request.model)[1]
    if not lapse_was_asked_for and _never_slips(soft):
        yield [name for name in extensions if name != "lapse"]  # evenly shared ties can pass for lapses
    if "lapse" in extensions and _slips_only_in_lapses(soft):
        yield extensions


def _never_slips(soft: Attempt) -> bool:
    """Say whether the soft fit all but rules some moves out, and no move that it thinks unlikely was made."""
    evaluation = soft.evaluation
    odds = _relative_to_likeliest(np.exp(evaluation.log_p), soft.likelihood.situation_of_cells)
    return bool(odds[evaluation.counts > 0].min() > _UNLIKELY and odds[evaluation.totals > 0].min() < _RULED_OUT)


def _slips_only_in_lapses(soft: Attempt) -> bool:
    """Say whether the soft fit, less its lapses, hardly ever expects an unlikely move."""
    evaluation = soft.evaluation
    lapsed = soft.fit["lapse"] * unplanned_choices(soft, Lapse)
    planned = np.maximum(np.exp(evaluation.log_p) - lapsed, 0)
    is_unlikely = _relative_to_likeliest(planned, soft.likelihood.situation_of_cells) < _UNLIKELY
    expected = evaluation.totals * planned
    return bool(expected[is_unlikely].sum() < _MOST_SLIPS * expected.sum())


def _relative_to_likeliest(probability: Array, situation: Array) -> Array:
    likeliest = np.full(situation.max() + 1, np.finfo(float).tiny)
    np.maximum.at(likeliest, situation, probability)
    relative: Array = probability / likeliest[situation]
    return relative


def _bracketing_fit(request: Request, data: Dataset, search: BestMoves, soft: Fit) -> Fit:
    """Fit any shares at the best proposal, whose weights and discount are only working values."""
    working = {
        parameter.key: float(value)
        for parameter, value in zip(search.parameters, search.best.theta, strict=True)
        if (parameter.searched_globally or math.isinf(parameter.upper)) and soft.parameters[parameter.key].is_free
    }
    fit = attempt(replace(request, model=search.model, fixed=soft.fixed | working), data).fit
    rows = dict(fit.parameters)
    n_weights = sum(not rows[key].parameter.searched_globally for key in working)
    for key in working:
        status: Status = "not_identified" if rows[key].parameter.searched_globally else "unbounded"
        interval = None if request.intervals is False else _range(rows[key], search, n_weights)
        rows[key] = replace(rows[key], status=status, interval=interval)
    fit = replace(fit, parameters=rows, additions={key: why for key, why in soft.additions.items() if key in fit})
    # A few noisy choices can all be the best by luck, so the soft planner's interval stands unless it fits worse.
    if soft.converged and soft.log_likelihood > fit.log_likelihood - STAIRCASE_CUTOFF:
        return spanning(fit, [soft])
    return fit


def _range(row: Estimate, search: BestMoves, n_weights: int) -> Span:
    """Give what the best moves show of a parameter. Of a lone weight, that is its sign."""
    if isinstance(row.parameter, Discount):
        return search.discount_range()
    if row.parameter.searched_globally or n_weights > 1:
        return row.parameter.search_range
    return (0.0, math.inf) if row.value > 0 else (-math.inf, 0.0)
