"""Demonstrations without graded noise say only which moves are best, and so only bracket the discount."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from irl.data.dataset import Dataset
from irl.data.learning import learnt_tasks
from irl.fitting.best_moves import STAIRCASE_CUTOFF, BestMoves
from irl.fitting.estimation import Attempt, attempt
from irl.fitting.screens import unplanned_choices
from irl.fitting.spanning import spanning
from irl.inference.status import Status
from irl.models.extensions import FROM_EARLIER_TRIALS, Extension, core_and_extensions, extended, parameter_names
from irl.models.mixtures import Lapse
from irl.models.planner.optimal_planner import OptimalPlanner
from irl.models.planner.planner import Planner
from irl.parameters.parameter import Discount
from irl.results.estimate import Estimate, Span
from irl.results.fit import Fit
from irl.results.request import Request

# Shares of the likeliest move's probability, under the soft fit. Tied moves get uneven ones, but seldom under 0.25.
_UNLIKELY = 0.05
_RULED_OUT = 0.001
_FEW_SLIPS = 0.005  # as a share of the choices; where ties come from rounding it is about 0.001
# Of the soft fit's distance from certainty or from chance, whichever is nearer. Graded noise mostly loses over half.
_MOST_LOST = 0.25


@np.errstate(all="ignore")  # an overflow at a proposal only rejects that proposal
def noise_free_instead(request: Request, data: Dataset, soft: Attempt) -> Fit | None:
    """Give the fit of an optimal planner, if the choices are those of one, apart from any lapses."""
    planner, _ = core_and_extensions(soft.fit.model)
    if not isinstance(planner, Planner) or soft.fit.ridge or soft.fit.discounts[0].profile is None:
        return None
    if learnt_tasks(data):
        return None  # which moves are best cannot be known without the true transitions
    if request.model.remembers_trials:
        return None  # a bonus of some size means nothing to a planner that takes only the best moves
    for extensions in _worth_trying(request, planner, soft):
        search = BestMoves(planner, extensions, data, request.fixed)
        fits_as_well = search.best.log_likelihood > soft.fit.log_likelihood - STAIRCASE_CUTOFF
        if search.best.is_perfect or ("lapse" in extensions and fits_as_well):
            return _bracketing_fit(request, data, search, soft.fit)
    return None


def _worth_trying(request: Request, planner: Planner, soft: Attempt) -> Iterator[list[Extension]]:
    _, extensions = core_and_extensions(soft.fit.model)
    # Ties that are always broken alike pass for habit.
    extensions = [name for name in extensions if name not in FROM_EARLIER_TRIALS]
    lapse_was_asked_for = "lapse" in core_and_extensions(request.model)[1]
    if not lapse_was_asked_for and _never_slips(soft):
        yield [name for name in extensions if name != "lapse"]  # evenly shared ties can pass for lapses
    if "lapse" in extensions and _owes_little_to_softness(planner, extensions, soft):
        yield extensions


def _never_slips(soft: Attempt) -> bool:
    """Say whether the soft fit all but rules some moves out, and no move that it thinks unlikely was made.

    A fit that fails its check may be wrong about which those are, so it is allowed a few.
    """
    evaluation = soft.evaluation
    situation = soft.likelihood.situation_of_cells
    probability = np.exp(evaluation.log_p)
    likeliest = np.zeros(situation.max() + 1)
    np.maximum.at(likeliest, situation, probability)
    odds = probability / likeliest[situation]
    if odds[evaluation.totals > 0].min() >= _RULED_OUT:
        return False
    share_of_slips = evaluation.counts[odds < _UNLIKELY].sum() / evaluation.counts.sum()
    return bool(share_of_slips == 0 or (share_of_slips < _FEW_SLIPS and soft.fit.misfit))


def _owes_little_to_softness(planner: Planner, extensions: list[Extension], soft: Attempt) -> bool:
    """Say whether an optimal planner with the soft fit's values, and its own lapse rate, does nearly as well."""
    held = {key: value for key, value in soft.fit.items() if key not in ("lapse", "repeat", *parameter_names("habit"))}
    request = Request(extended(OptimalPlanner(planner), extensions), held, intervals=False)
    loss = soft.fit.log_likelihood - attempt(request, soft.fit.require_data()).fit.log_likelihood

    evaluation = soft.evaluation
    is_made = evaluation.counts > 0
    at_random = evaluation.counts[is_made] @ np.log(unplanned_choices(soft, Lapse)[is_made])
    to_nearer_extreme = min(-evaluation.value, evaluation.value - at_random)
    is_better_than_chance = evaluation.value > at_random + STAIRCASE_CUTOFF
    return bool(is_better_than_chance and loss < _MOST_LOST * to_nearer_extreme + STAIRCASE_CUTOFF)


def _bracketing_fit(request: Request, data: Dataset, search: BestMoves, soft: Fit) -> Fit:
    """Fit any shares at the best proposal, whose weights and discount are only working values."""
    working = {
        parameter.key: float(value)
        for parameter, value in zip(search.parameters, search.best.theta, strict=True)
        if (parameter.searched_globally or parameter.is_weight) and soft.parameters[parameter.key].is_free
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
        return spanning(fit, [replace(soft, parameters={row.parameter.key: row for row in soft.discounts})])
    return fit


def _range(row: Estimate, search: BestMoves, n_weights: int) -> Span:
    """Give what the best moves show of a parameter. Of a lone weight, that is its sign."""
    if isinstance(row.parameter, Discount):
        return search.discount_range()
    if row.parameter.searched_globally or n_weights > 1:
        return row.parameter.search_range
    return (0.0, math.inf) if row.value > 0 else (-math.inf, 0.0)
