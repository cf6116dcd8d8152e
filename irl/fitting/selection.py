"""From a request and a dataset to a fit, by one rule for first fits, refits and resamples alike."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from forage_envs.errors import InputError
from forage_envs.worlds.foraging_states import foraging_layout
from irl.data.dataset import Dataset
from irl.data.stops import hides_leaving_at_once
from irl.fitting.additions import Extensions, StepwiseSelection
from irl.fitting.estimation import Attempt, attempt, with_default_horizon
from irl.fitting.noise_free import noise_free_instead
from irl.fitting.populations import obstacle, obstacle_to_population, wants_population, widening
from irl.fitting.reasons import COPYING_SUFFICES, reasons
from irl.fitting.spanning import spanning, with_weaker_tests
from irl.models.extensions import core_and_extensions, extended
from irl.models.level_k import LevelK
from irl.models.model import Model
from irl.models.planner.planner import Planner
from irl.population.covariates import Covariates, Formula
from irl.progress import Progress, no_progress
from irl.results.fit import Fit
from irl.results.model_choice import model_for
from irl.results.request import Request

_FIRST_FIT_SHARE = 0.6  # of the progress bar; the rest passes at once if the data call for nothing
_POOLED_SHARE = 0.1  # of the progress bar, when a population follows


class _Pooled(NamedTuple):
    """A pooled fit, with the selection that chose its extensions, if it takes any."""

    fit: Fit
    selection: StepwiseSelection | None = None
    chosen: Extensions = frozenset()


def fit_model(request: Request, data: Dataset, progress: Progress = no_progress) -> Fit:
    """Fit the requested model, with whatever more the data clearly call for."""
    request = replace(request, model=with_default_horizon(_with_varied_extensions(request, data), data.longest))
    _refuse_contradictions(request, data)
    if wants_population(request, data) or request.vary:
        fit = _fit_varying(request, data, progress)
    else:
        fit = _fit_pooled(request, data, progress).fit
    # Refits keep the levels that were chosen, as they keep the horizon.
    return replace(fit, request=replace(request, model=request.model.with_settings(fit.settings)))


def refit(fit: Fit, data: Dataset, intervals: bool | Sequence[str] = False) -> Fit:
    """Ask of other trials what was asked of a fit's own."""
    request = fit.request or Request(fit.model, fit.fixed, ridge=fit.ridge, plain=True)
    return fit_model(replace(request, intervals=intervals), replace(data, remarks=()))


def _with_varied_extensions(request: Request, data: Dataset) -> Model:
    """Give the requested model any extension that a formula names, as `lapse ~ age` does."""
    if not request.vary:
        return request.model
    formulas = [Formula.parse(text) for text in request.vary]
    for formula in formulas:
        Covariates.learn(formula, data)  # so that a fault in it shows before any search
    names = {name: 0.0 for formula in formulas for name in formula.names}
    return model_for(data.tasks[0], names, request.model)


def _refuse_contradictions(request: Request, data: Dataset) -> None:
    """Refuse a fixed value that would overrule what the user told the world."""
    _, extensions = core_and_extensions(request.model)
    fixed = set(request.fixed or ()) & set(extensions)
    for task in data.tasks:
        if "stay" in fixed and not foraging_layout(task).assumptions.stay_cost_is_default:
            raise InputError("The cost of staying is given twice, as stay_cost and as a fixed stay. Drop one of those.")
        may_not_leave = fixed & {"leave", "interruption"} and task.layout.leave_action is None
        if may_not_leave and not foraging_layout(task).assumptions.not_leaving_is_default:
            raise InputError("Leaving is ruled out, yet a fixed value asks for it. Drop one of those.")


def _takes_additions(model: Model) -> bool:
    """A user's own model is fitted as it was written, and so is the papers' trajectory likelihood."""
    core, _ = core_and_extensions(model)
    return type(core) in (Planner, LevelK) and not model.settings.scores_outcomes


def _fit_pooled(request: Request, data: Dataset, progress: Progress) -> _Pooled:
    request = request.pooled()
    if request.plain or not _takes_additions(request.model):
        return _Pooled(attempt(request, data, progress).fit)
    request = _with_hidden_leaving(request, data)
    as_requested = attempt(request, data, lambda done: progress(_FIRST_FIT_SHARE * done))
    selection = StepwiseSelection(request, data, as_requested)
    chosen = selection.choose()
    soft = _fit_chosen(request, data, selection, chosen)
    fit = noise_free_instead(request, data, soft)
    if fit is None:
        fit = _with_allowances(soft.fit, request, selection, chosen, selection.allowances(chosen))
    progress(1.0)
    return _Pooled(fit, selection, chosen)


def _fit_varying(request: Request, data: Dataset, progress: Progress) -> Fit:
    """Fit a population or formulas, round the pooled fit. A population that was only the default may give way to it."""
    pooled = _fit_pooled(replace(request, intervals=False), data, lambda done: progress(_POOLED_SHARE * done))
    settled, reason = _as_far_as_possible(request, data, pooled.fit)
    fit = None
    if settled.varies:
        fit = _fit_settled(settled, data, pooled, lambda done: progress(_POOLED_SHARE + (1 - _POOLED_SHARE) * done))
        if not fit.converged and not request.varies:
            fit, reason = None, "the search for those did not converge"
    if fit is None:
        fit = pooled.fit if request.intervals is False else _fit_pooled(request, data, progress).fit
    if reason is None:
        return fit
    return replace(fit, notes=(f"The individuals were not given values of their own, because {reason}.", *fit.notes))


def _fit_settled(request: Request, data: Dataset, pooled: _Pooled, progress: Progress) -> Fit:
    """Test each of the pooled fit's extensions again, since unlike individuals can pass for lapses or for habit."""
    if pooled.selection is None:
        return attempt(request, data, progress).fit
    request = _with_hidden_leaving(request, data)
    largest = attempt(replace(request, model=pooled.selection.model(pooled.chosen)), data, progress)
    selection = StepwiseSelection(request, data, largest, pooled.chosen)
    chosen = selection.pruned(pooled.chosen)
    fit = largest.fit if chosen == pooled.chosen else attempt(replace(request, model=selection.model(chosen)), data).fit
    additions = reasons(selection.p_values(chosen), data, request.model.settings.horizon)
    fit = replace(fit, additions=additions)
    allowances = pooled.selection.allowances(pooled.chosen, widening(fit, largest.evaluation))
    return _with_allowances(fit, request, selection, chosen, allowances)


def _as_far_as_possible(request: Request, data: Dataset, pooled: Fit) -> tuple[Request, str | None]:
    """Settle whether there is a population. Where none can be had, say why, or refuse if it was asked for."""
    reason = obstacle(request, pooled)
    if reason and request.varies:
        raise InputError(f"Neither a population nor a formula can be fitted here, because {reason}.")
    if not wants_population(request, data):
        return request, None
    reason = reason or obstacle_to_population(request, pooled)
    if reason is None:
        return replace(request, population=request.population or True), None
    if request.population:
        raise InputError(f"The individuals cannot have values of their own, because {reason}.")
    return request, reason


def _with_hidden_leaving(request: Request, data: Dataset) -> Request:
    return replace(request, model=extended(request.model, ["leave"])) if hides_leaving_at_once(data) else request


def _fit_chosen(request: Request, data: Dataset, selection: StepwiseSelection, chosen: Extensions) -> Attempt:
    """Fit the chosen extensions as the user asked. The selection's own fits have no intervals, and the first ridge."""
    result = selection.fitted(chosen)
    if chosen and (request.intervals is not False or request.ridge == "auto"):
        result = attempt(replace(request, model=selection.model(chosen)), data)
    additions = reasons(selection.p_values(chosen), data, request.model.settings.horizon)
    return result._replace(fit=replace(result.fit, additions=additions, saved_check=result.fit.check))


def _with_allowances(
    fit: Fit, request: Request, selection: StepwiseSelection, chosen: Extensions, allowances: Extensions
) -> Fit:
    fit = replace(fit, allowances=tuple(sorted(allowances)))
    if request.intervals is False:
        return fit
    rivals = [chosen | allowances] if allowances else []
    if selection.copying_suffices(chosen):
        rivals.append(chosen - {"habit"})
        fit = replace(fit, notes=(COPYING_SUFFICES, *fit.notes))
    for names in rivals:
        rival = attempt(replace(request, model=selection.model(names), ridge=fit.ridge), fit.require_data()).fit
        fit = with_weaker_tests(spanning(fit, [rival]), rival)
    return fit
