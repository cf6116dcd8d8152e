"""From a request and a dataset to a fit, by one rule for first fits, refits and resamples alike."""

from collections.abc import Sequence
from dataclasses import replace

from irl.data.dataset import Dataset
from irl.fitting.additions import Additions
from irl.fitting.estimation import Attempt, attempt, with_default_horizon
from irl.fitting.noise_free import noise_free_instead
from irl.fitting.spanning import spanning, with_weaker_tests
from irl.models.extensions import core_and_extensions
from irl.models.level_k import LevelK
from irl.models.model import Model
from irl.models.planner.planner import Planner
from irl.progress import Progress, no_progress
from irl.results.fit import Fit
from irl.results.request import Request


def fit_model(request: Request, data: Dataset, progress: Progress = no_progress) -> Fit:
    """Fit the requested model, with whatever more the data clearly call for."""
    request = replace(request, model=with_default_horizon(request.model, data.longest))
    first = attempt(request, data, progress)
    fit = first.fit
    if not request.plain and _takes_additions(request.model):
        fit = _with_additions(replace(request, ridge=fit.ridge), data, first)
    # Refits keep the levels that were chosen, as they keep the horizon.
    return replace(fit, request=replace(request, model=request.model.with_settings(fit.settings)))


def refit(fit: Fit, data: Dataset, intervals: bool | Sequence[str] = False) -> Fit:
    """Ask of other trials what was asked of a fit's own."""
    request = fit.request or Request(fit.model, fit.fixed, ridge=fit.ridge, plain=True)
    return fit_model(replace(request, intervals=intervals), replace(data, remarks=()))


def _takes_additions(model: Model) -> bool:
    """A user's own model is fitted as it was written, and so is the papers' trajectory likelihood."""
    core, _ = core_and_extensions(model)
    return type(core) in (Planner, LevelK) and not model.settings.scores_outcomes


def _with_additions(request: Request, data: Dataset, first: Attempt) -> Fit:
    additions = Additions(request, data, first)
    chosen = additions.choose()
    final = additions.fitted(chosen)
    if chosen and request.intervals is not False:
        final = attempt(replace(request, model=additions.model(chosen)), data)
    fit = replace(final.fit, additions=additions.reasons(chosen), saved_check=additions.fitted(chosen).fit.check)
    if (noise_free := noise_free_instead(request, data, final._replace(fit=fit))) is not None:
        return noise_free

    doubtful = additions.doubtful(chosen)
    if doubtful and request.intervals is not False:
        wider = attempt(replace(request, model=additions.model(chosen | doubtful)), data).fit
        fit = with_weaker_tests(spanning(fit, [wider]), wider)
    return replace(fit, allowances=tuple(sorted(doubtful)))
