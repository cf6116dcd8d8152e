"""Learning a task's transitions from demonstrations, and again from resampled or held-in ones."""

from collections.abc import Mapping
from dataclasses import replace
from typing import overload

import numpy as np
from scipy import sparse

from forage_envs.errors import InputError
from forage_envs.learnt import LearntModel
from forage_envs.model import TabularModel, require_model
from forage_envs.task import Task
from irl.data.dataset import Dataset
from irl.data.origin import Pair
from irl.data.trials import UNKNOWN, Trials
from irl.display import counted


@overload
def learn_transitions(task: TabularModel, trials: Trials | Dataset) -> LearntModel: ...


@overload
def learn_transitions(task: Dataset, trials: None = None) -> Dataset: ...


def learn_transitions(task: TabularModel | Dataset, trials: Trials | Dataset | None = None) -> LearntModel | Dataset:
    """Estimate a task's transitions from demonstrations. A fit on the result allows for their uncertainty.

    Call it as `learn_transitions(task, trials)` for a task, or as `learn_transitions(dataset)` for a dataset. A step
    whose next state was not recorded is not counted. `forage_envs.LearntModel` gives the rule for unvisited rows.

    Args:
        task: Gives the features, terminal states, masks and labels; its own transitions are ignored. Without a table,
            use `forage_envs.blank_model`. Or a dataset, each of whose tasks is learnt from its own trials.
        trials: After a task, the demonstrations, as `Trajectories` or as a dataset on one task. They need not be the
            trials that will be fitted.

    Returns:
        After a task, a `LearntModel`. After a dataset alone, the same trials on learnt tasks.

    Raises:
        InputError: If no step has a recorded next state, or a step is masked or follows a terminal state.

    Example:
        >>> from forage_envs import blank_model
        >>> from irl import Trajectories
        >>> blank = blank_model(2, 2, [[0], [1]], ["food"])
        >>> task = learn_transitions(blank, Trajectories(states=[[0, 1, 1, 0]], actions=[[1, 0, 1]]))
        >>> task.n_steps, task.unvisited.tolist()
        (3, [[True, False], [False, False]])
    """
    if isinstance(task, Dataset) and trials is None:
        if task.origin is not None and "arrays" in task.origin.record():
            raise InputError("The transitions of routes on an array are known, so there are none to learn.")
        return on_tasks(task, {own: _learn(own, trials_on(task, own)) for own in dict.fromkeys(task.tasks)})
    if isinstance(trials, Trials):
        return _learn(task, [trials])
    if not isinstance(trials, Dataset):
        raise InputError("Give a task and its Trajectories, a task and a dataset, or a dataset alone.")
    if len(set(trials.tasks)) > 1:
        raise InputError("These trials are on several tasks. To learn each, give the dataset alone.")
    return _learn(task, [own for _, own in trials])


def learnt_tasks(data: Dataset) -> list[LearntModel]:
    """List the tasks whose transitions were learnt, once each."""
    return [task for task in dict.fromkeys(data.tasks) if isinstance(task, LearntModel)]


def require_counts(data: Dataset) -> None:
    """Refuse a task whose transitions are neither known nor learnt."""
    if any(not task.n_steps for task in learnt_tasks(data)):
        raise InputError(
            "This task's transitions are unknown, and no step has been counted. "
            "Use irl.learn_transitions, or --learn-transitions."
        )


def describe_learning(data: Dataset) -> list[str]:
    """Say, for a verdict, what the transitions were learnt from and what was guessed. Known ones need no words."""
    tasks = learnt_tasks(data)
    if not tasks:
        return []
    steps = counted(sum(task.n_steps for task in tasks), "step")
    sentences = [f"The transitions were learnt from {steps}, and any intervals and tests are widened to allow for it."]
    n_pairs = sum(int(task.action_mask[~task.terminal].sum()) for task in tasks)
    n_unvisited = sum(int(task.unvisited.sum()) for task in tasks)
    if n_unvisited:
        sentences.append(
            f"Of {counted(n_pairs, 'state-action pair')}, {n_unvisited:,} had no counted outcome. Each was taken to "
            "stay put or lead to a state seen next to its own, or else to end where its action usually does."
        )
    else:
        sentences.append("Every state-action pair had a counted outcome.")
    if any(counts_besides(task, data) is None for task in tasks):
        sentences.append("The fitted trials hold steps that were not counted; learning from those too would help.")
    return sentences


def relearnt(fitted: Dataset, sample: Dataset, seed: np.random.SeedSequence | None = None) -> dict[Task, TabularModel]:
    """Learn a fit's learnt tasks again, with a sample of its trials in place of them all.

    Steps that came from other trials stay as they are, or with a seed are resampled one by one.
    """
    rng = None if seed is None else np.random.default_rng(seed.spawn(1)[0])
    tasks: dict[Task, TabularModel] = {}
    for task in learnt_tasks(fitted):
        besides = counts_besides(task, fitted)
        counts = task.counts if besides is None else besides
        if rng is not None:
            counts.data = rng.poisson(counts.data).astype(float)
        if besides is not None:
            counts = counts + count_moves(task, trials_on(sample, task))
        tasks[task] = LearntModel(task, counts)
    return tasks


def on_tasks(data: Dataset, replacements: Mapping[Task, TabularModel]) -> Dataset:
    """Put the same trials on other tasks. A task without a replacement stays."""
    if not replacements:
        return data
    return replace(data, pairs=tuple(Pair(replacements.get(task, task), trials) for task, trials in data))


def trials_on(data: Dataset, task: Task) -> list[Trials]:
    """List the sets of trials that were run on one task."""
    return [trials for own, trials in data if own is task]


def count_moves(task: TabularModel, parts: list[Trials]) -> sparse.csr_array:
    """Count the steps whose next state is known, as (S·A, S)."""
    shape = task.transitions.shape
    counts = sparse.csr_array(shape)
    for trials in parts:
        known = trials.next_state != UNKNOWN
        rows = trials.state[known].astype(np.int64) * task.n_actions + trials.action[known]
        counts += sparse.csr_array((np.ones(len(rows)), (rows, trials.next_state[known])), shape=shape)
    return counts


def counts_besides(task: LearntModel, data: Dataset) -> sparse.csr_array | None:
    """Give the task's counts less those of the data, or None if it was not learnt from them.

    It is taken to have been learnt from them if it counted each of their moves at least as often as they make it.
    """
    besides = task.counts - count_moves(task, trials_on(data, task))
    return None if (besides.data < 0).any() else besides


def without_transitions(task: object) -> LearntModel:
    """Forget a task's transitions, so that it accepts trials whose moves its own table rules out."""
    model = require_model(task)
    return LearntModel(model, sparse.csr_array(model.transitions.shape))


def _learn(task: object, parts: list[Trials]) -> LearntModel:
    blank = without_transitions(task)
    for trials in parts:
        trials.check(blank)
    counts = count_moves(blank, parts)
    if not counts.nnz:
        raise InputError(
            "No step has a recorded next state, so the transitions cannot be learnt. "
            "In a sheet, name the column of trials, so that each row leads to the next."
        )
    return LearntModel(blank, counts)
