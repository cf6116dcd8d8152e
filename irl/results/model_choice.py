"""Which model a call means, when it may name one, pass a fit that brings one, or do neither."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import cast

from forage_envs.errors import InputError
from forage_envs.game import qualified
from forage_envs.task import Task
from forage_envs.worlds.foraging_states import ForagingLayout, foraging_layout
from irl.models.amended import FittedStay
from irl.models.extensions import (
    Extension,
    core_and_extensions,
    extended,
    parameter_names,
    possible_extensions,
    soft_core,
)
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
    if settings != model.settings:
        model = model.with_settings(settings)
    return extended(model, _extensions_named(model, task, params))


def refuse_contradictions(model: Model, task: Task, params: Params | None) -> None:
    """Refuse a value for an extension that would overrule what the user told the world. A fit brings its own model."""
    if isinstance(params, Fit):
        return
    _, extensions = core_and_extensions(model)
    asked = set(params or ()) & set(extensions)
    if "stay" in asked and not foraging_layout(task).assumptions.stay_cost_is_default:
        raise InputError("The cost of staying is given twice, as stay_cost and as a value of stay. Drop one of those.")
    may_not_leave = asked & {"leave", "interruption"} and task.layout.leave_action is None
    if may_not_leave and not foraging_layout(task).assumptions.not_leaving_is_default:
        raise InputError("Leaving is ruled out, yet a value of leave or interruption asks for it. Drop one of those.")


def _extensions_named(model: Model, task: Task, params: Params | None) -> list[Extension]:
    """List the extensions that the model lacks, and that are given a value, such as `lapse`, or that the task names."""
    if isinstance(params, Fit):
        return []
    given = params if isinstance(params, Mapping) else {}
    names = [name for name in possible_extensions(task) if not extension_keys([name], task).isdisjoint(given)]
    if _asks_for_habit(task):
        names.append("habit")
    if not names:
        return []
    if "interruption" in names:
        names.append("leave")  # without it, no stop is scored
    taken = {parameter.name for parameter in model.parameters(task)}
    return [name for name in names if name not in taken]


def _asks_for_habit(task: Task) -> bool:
    """Say whether a world has the feature "habit". One role's view of a game is the thesis's own, and never has."""
    layout = task.layout
    is_whole_world = isinstance(layout, ForagingLayout) and layout.n_animals == (len(task.roles) or 1)
    return is_whole_world and foraging_layout(task).assumptions.has_habit


def extension_keys(names: Iterable[Extension], task: Task) -> set[str]:
    """Give every key under which a value could be given to a parameter of some extensions."""
    owners = None, *task.roles
    return {qualified(owner, own) for name in names for own in parameter_names(name) for owner in owners}


def reward_alone[TaskKind: Task](task: TaskKind, params: Params) -> tuple[TaskKind, Params]:
    """Set the built-in extensions aside, for a use that needs only a reward and a way of discounting.

    A fitted cost of staying is part of the reward, so the task that is given back has it as a feature. So it has the
    output of a reward network.
    """
    model = model_for(task, params)
    _, extensions = core_and_extensions(model)
    if "stay" in extensions:
        task = cast(TaskKind, FittedStay().amended(task))
    if isinstance(params, Fit):
        core, rewarded_task = soft_core(model).on_amended_task(task)
        return cast(TaskKind, rewarded_task), replace(params, model=core)
    set_aside = extension_keys(set(extensions) - {"stay"}, task)
    return task, {key: value for key, value in params.items() if key not in set_aside} if set_aside else params


def _usual_model(task: Task) -> Model:
    return LevelK() if task.roles else Planner()


def _brought_by(fit: Fit, task: Task) -> Model:
    core = soft_core(fit.model)
    if task.roles and isinstance(core, Planner):  # one animal's values may serve for both
        return LevelK(discounting=core.settings.discounting)
    return fit.model
