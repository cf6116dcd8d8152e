"""Which model a call means, when it may name one, pass a fit that brings one, or do neither."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar, cast

from forage_envs.errors import InputError
from forage_envs.game import qualified
from forage_envs.task import Task
from irl.models.amended import FittedStay
from irl.models.extensions import Extension, core_and_extensions, extended, possible_extensions, soft_core
from irl.models.level_k import LevelK
from irl.models.model import Model
from irl.models.planner.planner import Planner
from irl.models.settings import Levels, Settings
from irl.parameters.values import Params
from irl.results.fit import Fit

TaskKind = TypeVar("TaskKind", bound=Task)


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
    if settings != model.settings:
        model = model.with_settings(settings)
    return extended(model, _extensions_named(model, task, params))


def _extensions_named(model: Model, task: Task, params: Params | None) -> list[Extension]:
    """List the extensions that are given a value, such as `lapse`, where the model has no parameter of that name."""
    if isinstance(params, Fit) or not isinstance(params, Mapping):
        return []
    names = [
        name
        for name in possible_extensions(task)
        if any(qualified(owner, name) in params for owner in (None, *task.roles))
    ]
    if not names:
        return []
    if "interruption" in names:
        names.append("leave")  # without it, no stop is scored
    taken = {parameter.name for parameter in model.parameters(task)}
    return [name for name in names if name not in taken]


def reward_alone(task: TaskKind, params: Params) -> tuple[TaskKind, Params]:
    """Set the built-in extensions aside, for a use that needs only a reward and a way of discounting.

    A fitted cost of staying is part of the reward, so the task that is given back has it as a feature.
    """
    model = model_for(task, params)
    _, extensions = core_and_extensions(model)
    if "stay" in extensions:
        task = cast(TaskKind, FittedStay.amended(task))
    if isinstance(params, Fit):
        return task, replace(params, model=soft_core(model))
    set_aside = set(extensions) - {"stay"}
    return task, {key: value for key, value in params.items() if key not in set_aside} if set_aside else params


def _usual_model(task: Task) -> Model:
    return LevelK() if task.roles else Planner()


def _brought_by(fit: Fit, task: Task) -> Model:
    core = soft_core(fit.model)
    if task.roles and isinstance(core, Planner):  # one animal's values may serve for both
        return LevelK(discounting=core.settings.discounting)
    return fit.model
