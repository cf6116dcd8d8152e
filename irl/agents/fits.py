"""What an agent can learn of a fit, which is a reward and a discount, and what a check says about the rest."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from forage_envs.errors import InputError, listed
from forage_envs.layout import Array
from forage_envs.task import Task
from irl.data.origin import Pair
from irl.data.trials import Trials
from irl.models.amended import Amended
from irl.models.extensions import core_and_extensions, soft_core
from irl.models.joint import joint_model, joint_policy
from irl.models.level_k import LevelK
from irl.models.model import Model
from irl.models.planner.planner import Planner
from irl.parameters.parameter import Parameter
from irl.parameters.values import Params, as_vector, list_keys
from irl.results.fit import Fit
from irl.simulation.exact import occupancy

_MOST_NAMES = 6  # in a note, so that a fit with hundreds of weights still gets one line
_FEWEST_VISITS = 1e-12  # so that a state which nobody reaches still has a policy


def is_plain(params: Params) -> bool:
    """Say whether the animals only plan, so that their weights and discounts are all that there is to learn."""
    return not isinstance(params, Fit) or isinstance(params.model, Planner | LevelK)


def learnable_values(parameters: Sequence[Parameter], params: Params) -> dict[str, float]:
    """Give the values of a plain planner's `parameters` by key, and refuse a fit that no agent can stand for."""
    if isinstance(params, Fit):
        _require_learnable(parameters, params)
    values = as_vector(parameters, params).tolist()
    return {parameter.key: value for parameter, value in zip(parameters, values, strict=True)}


def trials_on(task: Task, params: Params) -> list[Trials]:
    """Give the trials that a fit holds for a task. The same world, built again, counts as that task."""
    if not isinstance(params, Fit) or params.data is None:
        return []
    pairs = [pair for pair in params.data if pair.trials.n_decisions]
    own = [pair.trials for pair in pairs if pair.task is task]
    return own or [pair.trials for pair in pairs if _predicts_alike(params, pair, task)]


def _predicts_alike(fit: Fit, fitted: Pair, other: Task) -> bool:
    """Say whether a fit gives some trials the same probabilities on another task."""
    if (other.n_states, other.n_actions) != (fitted.task.n_states, fitted.task.n_actions):
        return False
    try:
        scores = fit.model.scores(other, fitted.trials, fit)
    except InputError:  # they cannot have happened there
        return False
    return np.allclose(scores, fit.model.scores(fitted.task, fitted.trials, fit))


def noisy_policies(model: Model, task: Task, params: Params, longest_trial: int) -> list[Array]:
    """Tabulate how each of a task's animals chooses.

    A population's table mixes those of its individuals, each by its share of the visits to a state. That gives the
    same mean totals as they do together, which the median individual's table does not.
    """
    if not (isinstance(params, Fit) and params.variation is not None and params.is_population):
        return model.policies(task, params)
    arena = joint_model(task)
    weighted_policies, all_visits = np.zeros(()), np.zeros(())
    for individual in params.variation.individuals.values():
        policies = model.policies(task, replace(params, parameters={**params.parameters, **individual.values}))
        by_step = occupancy(arena, joint_policy(policies), horizon=model.settings.horizon or longest_trial)
        visits = by_step.sum(axis=-1, keepdims=True) + _FEWEST_VISITS
        visits = individual.n_trials * (visits if model.settings.horizon else visits.sum(axis=0))
        weighted_policies = weighted_policies + visits * np.array(policies)
        all_visits = all_visits + visits
    return list(weighted_policies / all_visits)


def caveats(fit: Fit, learnt_names: Iterable[str], *, has_demonstrations: bool) -> list[str]:
    """Say where the agent's task departs from one animal's fit."""
    notes = ["The fit's own check found that the choices depart from it."] if fit.misfit else []
    undetermined = {name for name, estimate in fit.parameters.items() if not estimate.is_determined}
    guessed = [name for name in learnt_names if name in undetermined]
    if guessed:
        notes.append(f"The fit does not determine {listed(guessed, _MOST_NAMES)}, so a working value was used.")
    if fit.settings.horizon:
        notes.append("The fit has a horizon, but the agent and its yardsticks plan without one.")
    if unlearnt := _unlearnt(fit.model):
        note = f"The agent learns the weights and the discount, but not {unlearnt}."
        if has_demonstrations:
            note += " The fitted noisy policy is that model's own"
            note += ", in a first trial." if fit.model.remembers_trials else "."
        notes.append(note)
    if fit.is_population:
        notes.append("The agent stands for the median individual, and the fitted noisy policy for them all.")
    return notes


def _unlearnt(model: Model) -> str:
    """Name what a model has besides a reward and a discount, if anything."""
    core, extensions = core_and_extensions(model)
    while isinstance(core, Amended):  # what such a model adds is in the task that the agent is given
        core = core.base
    if not isinstance(soft_core(core), Planner | LevelK):
        return f"what the model {type(core).__name__} adds"
    return listed(name for name in extensions if name != "stay")


def _require_learnable(parameters: Sequence[Parameter], fit: Fit) -> None:
    shape = fit.settings.discounting
    if shape != "exponential":
        raise InputError(
            f"Stable-Baselines3 agents discount exponentially, so they cannot stand for {shape} discounting."
        )
    missing = [parameter for parameter in parameters if parameter.key not in fit and parameter.name not in fit]
    if missing and not is_plain(fit):  # a plain fit lacks them only if it is of another task, as `as_vector` will say
        raise InputError(
            "An agent learns from a weight for each feature and a discount, but this fit of the model "
            f"{type(fit.model).__name__} has no {list_keys(missing)}."
        )
