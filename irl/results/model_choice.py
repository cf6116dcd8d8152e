"""Which model a call means, when it may name one, pass a fit that brings one, or do neither."""

from forage_envs.errors import InputError
from forage_envs.task import Task
from irl.models.level_k import LevelK
from irl.models.model import Model
from irl.models.planner.planner import Planner
from irl.models.settings import Levels, Settings
from irl.parameters.values import Params
from irl.results.fit import Fit


def model_for(
    task: Task,
    params: Params | None = None,
    model: Model | None = None,
    *,
    likelihood: str | None = None,
    horizon: int | None = None,
    discounting: str | None = None,
    levels: Levels | None = None,
) -> Model:
    """Choose the model that is given, or else the one that a fit brings, or else the usual one for the task.

    A given model that has no settings of its own takes the fit's. Settings that are given here override both.
    """
    if model is None:
        model = _brought_by(params, task) if isinstance(params, Fit) else _usual_model(task)
    if not isinstance(model, Model):
        raise InputError(f"model must be an irl.Model, such as irl.Planner(); got {model!r}.")
    settings = model.settings
    if isinstance(params, Fit) and settings == Settings() and bool(params.levels) == bool(task.roles):
        settings = params.settings
    settings = settings.updated(likelihood=likelihood, horizon=horizon, discounting=discounting, levels=levels)
    return model if settings == model.settings else model.with_settings(settings)


def _usual_model(task: Task) -> Model:
    return LevelK() if task.roles else Planner()


def _brought_by(fit: Fit, task: Task) -> Model:
    if task.roles and isinstance(fit.model, Planner):  # one animal's values may serve for both
        return LevelK(discounting=fit.model.discounting)
    return fit.model
