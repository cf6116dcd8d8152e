"""From a request and a dataset to a fit, by one rule for first fits, refits and resamples alike."""

from collections.abc import Sequence
from dataclasses import replace

from forage_envs.errors import InputError
from irl.data.dataset import Dataset
from irl.fitting.estimation import with_default_horizon
from irl.fitting.pooled import fit_as_one
from irl.fitting.varying import fit_varying, wants_population
from irl.models.model import Model
from irl.population.covariates import Covariates, Formula
from irl.progress import Progress, no_progress
from irl.results.fit import Fit
from irl.results.model_choice import model_for, refuse_contradictions
from irl.results.request import Request


def fit_model(request: Request, data: Dataset, progress: Progress = no_progress) -> Fit:
    """Fit the requested model, with whatever more the data clearly call for."""
    request = replace(request, model=with_default_horizon(_with_varied_extensions(request, data), data.longest))
    for task in data.tasks:
        refuse_contradictions(request.model, task, request.fixed)
    if wants_population(request, data) or request.vary:
        fit = fit_varying(request, data, progress)
    else:
        fit = fit_as_one(request, data, progress).fit
    # Refits keep the levels that were chosen, as they keep the horizon.
    return replace(fit, request=replace(request, model=request.model.with_settings(fit.settings)))


def refit(fit: Fit, data: Dataset, intervals: bool | Sequence[str] = False) -> Fit:
    """Ask of other trials what was asked of a fit's own."""
    request = fit.request or Request(fit.model, fit.fixed, ridge=fit.ridge, plain=True)
    request = replace(request, intervals=intervals)
    data = replace(data, remarks=())
    if not fit.is_population or request.population is False:
        return fit_model(request, data)
    try:
        return fit_model(replace(request, population=request.population or True), data)
    except InputError:
        # These trials can have no population. Their pooled fit must not pass for one.
        return replace(fit_model(replace(request, population=False), data), converged=False)


def _with_varied_extensions(request: Request, data: Dataset) -> Model:
    """Give the requested model any extension that a formula names, as `lapse ~ age` does."""
    if not request.vary:
        return request.model
    formulas = [Formula.parse(text) for text in request.vary]
    for formula in formulas:
        Covariates.learn(formula, data)  # so that a fault in it shows before any search
    names = {name: 0.0 for formula in formulas for name in formula.names}
    return model_for(data.tasks[0], names, request.model)
