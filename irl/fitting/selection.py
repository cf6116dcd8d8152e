"""From a request and a dataset to a fit, by one rule for first fits, refits and resamples alike."""

from collections.abc import Sequence
from dataclasses import replace

from forage_envs.errors import InputError
from forage_envs.worlds.foraging_states import foraging_layout
from irl.data.dataset import Dataset
from irl.data.stops import hides_leaving_at_once
from irl.fitting.additions import Extensions, StepwiseSelection
from irl.fitting.estimation import Attempt, attempt, with_default_horizon
from irl.fitting.noise_free import noise_free_instead
from irl.fitting.reasons import reasons
from irl.fitting.spanning import spanning, with_weaker_tests
from irl.models.extensions import core_and_extensions, extended
from irl.models.level_k import LevelK
from irl.models.model import Model
from irl.models.planner.planner import Planner
from irl.progress import Progress, no_progress
from irl.results.fit import Fit
from irl.results.request import Request

_FIRST_FIT_SHARE = 0.6  # of the progress bar; the rest passes at once if the data call for nothing


def fit_model(request: Request, data: Dataset, progress: Progress = no_progress) -> Fit:
    """Fit the requested model, with whatever more the data clearly call for."""
    request = replace(request, model=with_default_horizon(request.model, data.longest))
    _refuse_contradictions(request, data)
    if request.plain or not _takes_additions(request.model):
        fit = attempt(request, data, progress).fit
    else:
        fit = _fit_with_additions(request, data, progress)
    # Refits keep the levels that were chosen, as they keep the horizon.
    return replace(fit, request=replace(request, model=request.model.with_settings(fit.settings)))


def refit(fit: Fit, data: Dataset, intervals: bool | Sequence[str] = False) -> Fit:
    """Ask of other trials what was asked of a fit's own."""
    request = fit.request or Request(fit.model, fit.fixed, ridge=fit.ridge, plain=True)
    return fit_model(replace(request, intervals=intervals), replace(data, remarks=()))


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


def _fit_with_additions(request: Request, data: Dataset, progress: Progress) -> Fit:
    if hides_leaving_at_once(data):
        request = replace(request, model=extended(request.model, ["leave"]))
    as_requested = attempt(request, data, lambda done: progress(_FIRST_FIT_SHARE * done))
    selection = StepwiseSelection(request, data, as_requested)
    chosen = selection.choose()
    soft = _fit_chosen(request, data, selection, chosen)
    fit = noise_free_instead(request, data, soft)
    if fit is None:
        fit = _with_allowances(soft.fit, request, selection, chosen)
    progress(1.0)
    return fit


def _fit_chosen(request: Request, data: Dataset, selection: StepwiseSelection, chosen: Extensions) -> Attempt:
    """Fit the chosen extensions as the user asked. The selection's own fits have no intervals, and the first ridge."""
    result = selection.fitted(chosen)
    if chosen and (request.intervals is not False or request.ridge == "auto"):
        result = attempt(replace(request, model=selection.model(chosen)), data)
    additions = reasons(selection.p_values(chosen), data, request.model.settings.horizon)
    return result._replace(fit=replace(result.fit, additions=additions, saved_check=result.fit.check))


def _with_allowances(fit: Fit, request: Request, selection: StepwiseSelection, chosen: Extensions) -> Fit:
    allowances = selection.allowances(chosen)
    if allowances and request.intervals is not False:
        larger_model = selection.model(chosen | allowances)
        larger = attempt(replace(request, model=larger_model, ridge=fit.ridge), fit.require_data()).fit
        fit = with_weaker_tests(spanning(fit, [larger]), larger)
    return replace(fit, allowances=tuple(sorted(allowances)))
