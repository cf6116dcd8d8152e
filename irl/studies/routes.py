"""Goodness of fit: the frequencies of whole routes, against those of simulated studies."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from forage_envs.layout import Array
from forage_envs.task import Task
from forage_envs.worlds.foraging_states import ForagingLayout
from irl.data.trajectories import Trajectories
from irl.data.trials import Trials
from irl.inference.dependence import LEVEL
from irl.models.joint import joint_model, joint_policy, to_joint
from irl.models.model import Model
from irl.models.rollouts import rollouts_like
from irl.parameters.values import Params
from irl.results.fit import Fit
from irl.studies.own_values import with_own_values

_MOST_TRIALS = 3000  # each is simulated again in every replicate, so a larger study is sampled down to about this
_MOST_MOVES_NAMED = 12  # a longer name would not fit beside a picture


class RouteCount(NamedTuple):
    """How often one route was run.

    Attributes:
        route: Its start, and then its moves.
        observed: The number of trials that ran it.
        predicted: The mean number in the simulated studies.
        low: The lower end of the band that holds 95% of the simulated studies.
        high: The upper end of that band.
    """

    route: str
    observed: int
    predicted: float
    low: float
    high: float


def route_frequencies(fit: Fit, *, most: int = 12, replicates: int = 200, seed: int | None = 0) -> list[RouteCount]:
    """Set the commonest routes beside their counts in simulated studies with the same starts.

    Above 3,000 trials, it uses a random sample of about that many. In a population, each individual is simulated
    from its own estimates; of more than 200, a random 200 are used. With habit, every simulated trial is a first one.

    Args:
        fit: A fit that holds its trials.
        most: The number of routes to give.
        replicates: The number of studies to simulate.
        seed: Seeds the simulation.

    Returns:
        The routes that are commonest, in the data or under the fit, with the commonest first.
    """
    model, _ = fit.model.on_amended_task(fit.require_data().tasks[0])
    data = fit.model.amended_data(fit.require_data())
    rng = np.random.default_rng(seed)
    counts = []
    for task, trials in data:
        is_sampled = rng.random(len(trials)) < _MOST_TRIALS / len(data)
        by_individual = [
            _observed_and_simulated(model, task, own, values, replicates, rng)
            for values, own in with_own_values(fit, trials[is_sampled & (trials.lengths > 0)])
            if len(own)
        ]
        if not by_individual:
            continue
        study_of_trial = np.concatenate([np.arange(len(own)) * (1 + replicates) // len(own) for own in by_individual])
        studies = Trajectories.join(by_individual)[np.argsort(study_of_trial, kind="stable")]
        suffix = _richest(task) if len(data.tasks) > 1 else ""
        for example, by_study in _commonest_routes(studies, len(studies) // (1 + replicates), most):
            counts.append(_route_count(_route_name(task, example) + suffix, by_study))
    distinct = dict.fromkeys(counts)
    return sorted(distinct, key=lambda count: -max(count.observed, count.predicted))[:most]


def _observed_and_simulated(
    model: Model, task: Task, trials: Trials, values: Params, replicates: int, rng: np.random.Generator
) -> Trajectories:
    """Give the real trials, and then those of each simulated study."""
    observed = to_joint(task, trials).named(None).with_past(None)
    policy = joint_policy(model.policies(task, values))
    templates = observed[np.tile(np.arange(len(observed)), replicates)]
    return Trajectories.join([observed, rollouts_like(joint_model(task), policy, templates, rng)])


def _commonest_routes(studies: Trajectories, n_trials: int, most: int) -> Iterator[tuple[Trajectories, Array]]:
    """Yield a trial of each common route, with the route's count in each study. The real study is the first."""
    keys = _route_keys(studies)
    for keys_in_part in (keys[:n_trials], keys[n_trials:]):
        for key, _ in Counter(keys_in_part.tolist()).most_common(most):
            ran_it = keys == key
            yield studies[int(ran_it.argmax())], ran_it.reshape(-1, n_trials).sum(axis=1)


def _route_count(name: str, by_study: Array) -> RouteCount:
    observed, simulated = by_study[0], by_study[1:]
    low, high = np.quantile(simulated, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    return RouteCount(name, int(observed), simulated.mean(), low, high)


def _route_keys(trials: Trajectories) -> Array:
    """Hash each trial's start and actions into 64 bits, as a sum with a random multiplier for each position."""
    multipliers = np.random.default_rng(0).integers(2**62, size=trials.lengths.max() + 1)
    by_step = (trials.action + 1) * multipliers[trials.step]  # from 1, so that a last action of 0 still counts
    keys: Array = np.add.reduceat(by_step, trials.offsets[:-1]) + trials.starts * multipliers[-1]
    return keys


def _route_name(task: Task, trial: Trajectories) -> str:
    labels = joint_model(task).action_labels
    words = [task.layout.start_label(int(trial.starts[0]))]
    words += [labels[action] for action in trial.action[:_MOST_MOVES_NAMED]]
    if trial.n_decisions > _MOST_MOVES_NAMED:
        words.append("…")
    separator = ", " if task.roles else " "  # a move of two animals has spaces within it
    return separator.join(words)


def _richest(task: Task) -> str:
    """Tell apart arrays that differ in where the bait was."""
    if not isinstance(task.layout, ForagingLayout):
        return ""
    array = task.layout.array
    return f" (richest: {array.names[int(np.argmax(array.food))]})"
