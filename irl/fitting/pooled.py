"""The default fit of one set of values: its extensions, its allowances, and an optimal planner if there is no noise."""

from dataclasses import replace
from typing import NamedTuple

from irl.data.dataset import Dataset
from irl.data.stops import hides_leaving_at_once
from irl.fitting.additions import Extensions, StepwiseSelection
from irl.fitting.estimation import Attempt, attempt
from irl.fitting.noise_free import noise_free_instead
from irl.fitting.reasons import COPYING_SUFFICES, reasons
from irl.fitting.spanning import spanning, with_weaker_tests
from irl.models.extensions import core_and_extensions, extended
from irl.models.level_k import LevelK
from irl.models.model import Model
from irl.models.planner.planner import Planner
from irl.progress import Progress
from irl.results.fit import Fit
from irl.results.request import Request

_FIRST_FIT_SHARE = 0.6  # of the progress bar; the rest passes at once if the data call for nothing


class PooledFit(NamedTuple):
    """A fit, with the selection that chose its extensions, if it takes any."""

    fit: Fit
    selection: StepwiseSelection | None = None
    chosen: Extensions = frozenset()


def fit_as_one(request: Request, data: Dataset, progress: Progress) -> PooledFit:
    """Fit one set of values to all the trials, with the extensions that they call for."""
    request = request.pooled()
    if request.plain or not _takes_additions(request.model):
        return PooledFit(attempt(request, data, progress).fit)
    request = with_hidden_leaving(request, data)
    as_requested = attempt(request, data, lambda done: progress(_FIRST_FIT_SHARE * done))
    selection = StepwiseSelection(request, data, as_requested)
    chosen = selection.choose()
    soft = _fit_chosen(request, data, selection, chosen)
    fit = noise_free_instead(request, data, soft)
    if fit is None:
        fit = with_allowances(soft.fit, request, selection, chosen, selection.allowances(chosen))
    progress(1.0)
    return PooledFit(fit, selection, chosen)


def _takes_additions(model: Model) -> bool:
    """A user's own model is fitted as it was written, and so is the papers' trajectory likelihood."""
    core, _ = core_and_extensions(model)
    return type(core) in (Planner, LevelK) and not model.settings.scores_outcomes


def with_hidden_leaving(request: Request, data: Dataset) -> Request:
    """Score first choices given that the animal came, where no trial could show one that did not."""
    return replace(request, model=extended(request.model, ["leave"])) if hides_leaving_at_once(data) else request


def _fit_chosen(request: Request, data: Dataset, selection: StepwiseSelection, chosen: Extensions) -> Attempt:
    """Fit the chosen extensions as the user asked. The selection's own fits have no intervals, and the first ridge."""
    result = selection.fitted(chosen)
    if chosen and (request.intervals is not False or request.ridge == "auto"):
        result = attempt(replace(request, model=selection.model(chosen)), data)
    additions = reasons(selection.p_values(chosen), data, request.model.settings.horizon)
    return result._replace(fit=replace(result.fit, additions=additions, saved_check=result.fit.check))


def with_allowances(
    fit: Fit, request: Request, selection: StepwiseSelection, chosen: Extensions, allowances: Extensions
) -> Fit:
    """Widen a fit's intervals, and weaken its tests, to hold those of the models that the data leave open."""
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
