"""Simulating trials from tables of action probabilities."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from forage_envs.errors import InputError, as_numbers, require_count
from forage_envs.layout import Array
from forage_envs.model import TabularModel, require_model
from forage_envs.sampling import Sampler
from forage_envs.task import Task
from irl.data.trajectories import Trajectories
from irl.data.trials import UNKNOWN, Trials
from irl.models.joint import from_joint, joint_model, joint_policy
from irl.models.tables import action_tables
from irl.planning import evaluation

Seed = int | Sequence[int] | np.random.SeedSequence | np.random.Generator | None

_MOST_DECISIONS = 100_000_000  # over a gigabyte of states and actions
LONGEST_TRIAL = 100_000  # without max_steps; a policy that is this slow to finish is as good as endless
_ROW_TOLERANCE = 1e-6  # lets through a policy that was computed in single precision


class _Step(NamedTuple):
    """One step of all the trials that are still going."""

    trial: Array
    state: Array
    action: Array
    next_state: Array


def rollout(
    model: TabularModel,
    policy: ArrayLike,
    n: int,
    *,
    seed: Seed = None,
    max_steps: int | None = None,
    starts: ArrayLike | None = None,
) -> Trajectories:
    """Simulate trials of any policy.

    Args:
        model: The task.
        policy: (S, A) action probabilities, or (T, S, A) for each of T steps.
        n: The number of trials.
        seed: Seeds the random numbers.
        max_steps: Cuts a trial short. It is needed where a trial may never end.
        starts: The first state of every trial, or of each. By default they are drawn from `model.initial`.

    Returns:
        The trials, with their final states.
    """
    probabilities = checked_policy(require_model(model), policy)
    rng = np.random.default_rng(seed)
    first_states, max_steps = outset(model, probabilities, n, rng, max_steps, starts)
    steps = list(_take_steps(model, probabilities, first_states, max_steps, rng))
    return _by_trial(steps, first_states)


def outset(
    model: TabularModel,
    policy: Array,
    n: int,
    rng: np.random.Generator,
    max_steps: int | None,
    starts: ArrayLike | None,
) -> tuple[Array, int | None]:
    """Give the first state of each trial and the most steps that it may take. Refuse trials that might never end."""
    require_count("n", n)
    if max_steps is not None:
        require_count("max_steps", max_steps)
    fewest_steps = 1 if model.terminal.any() else max_steps or 1
    if n * fewest_steps > _MOST_DECISIONS:
        raise InputError(f"That is over {_MOST_DECISIONS:,} decisions, the limit. Give a smaller n or max_steps.")
    first_states = _first_states(model, n, starts, rng)
    if policy.ndim == 3:
        max_steps = min(max_steps or len(policy), len(policy))
    if max_steps is None:
        _require_an_end(model, policy, first_states)
    return first_states, max_steps


def rollouts_like(model: TabularModel, policy: Array, data: Trajectories, seed: Seed) -> Trajectories:
    """Simulate one trial for each in `data`, from the same start, and cut short where that one was."""
    last = data.offsets[1:] - 1
    chance_of_ending = (model.transitions @ model.terminal)[data.state[last] * model.n_actions + data.action[last]]
    probably_ended = chance_of_ending > 0.5
    final_state = data.next_state[last]
    has_ended = np.where(final_state == UNKNOWN, probably_ended, model.terminal[final_state])
    longest = np.where(has_ended, data.lengths.max(), data.lengths)
    simulated = rollout(model, policy, len(data), seed=seed, starts=data.starts, max_steps=int(longest.max()))
    return simulated.only(simulated.step < longest[simulated.trial])


def play_out(
    task: Task,
    policies: Sequence[Array],
    n: int,
    *,
    seed: Seed = None,
    max_steps: int | None = None,
    starts: ArrayLike | None = None,
) -> Trials:
    """Simulate trials in which each animal of a task follows its own policy."""
    trials = rollout(joint_model(task), joint_policy(policies), n, seed=seed, max_steps=max_steps, starts=starts)
    return from_joint(task, trials)


def checked_policy(model: TabularModel, policy: ArrayLike) -> Array:
    """Refuse what is not an (S, A) or (T, S, A) distribution over the allowed actions."""
    probabilities = as_numbers("The policy", policy)
    shape = model.n_states, model.n_actions
    if probabilities.shape[-2:] != shape or probabilities.ndim > 3:
        raise InputError(
            f"The policy has shape {probabilities.shape}; expected {shape}, or one of those for each step."
        )
    allowed_total = np.sum(probabilities, axis=-1, where=model.action_mask)
    is_distribution = (probabilities >= 0).all(axis=-1) & (np.abs(allowed_total - 1) < _ROW_TOLERANCE)
    is_wrong = ~is_distribution & ~model.terminal
    if is_wrong.any():
        state = model.layout.label(int(np.nonzero(is_wrong)[-1][0]))
        raise InputError(f"The policy in state {state} is not a distribution over the allowed actions.")
    return probabilities


def _first_states(model: TabularModel, n: int, starts: ArrayLike | None, rng: np.random.Generator) -> Array:
    if starts is None:
        return rng.choice(model.n_states, n, p=model.initial)
    states = np.broadcast_to(starts, n).copy()
    if not np.issubdtype(states.dtype, np.integer) or states.min() < 0 or states.max() >= model.n_states:
        raise InputError(f"starts must be state numbers below {model.n_states}.")
    return states


def _require_an_end(model: TabularModel, policy: Array, first_states: Array) -> None:
    times_started = np.bincount(first_states, minlength=model.n_states)
    if evaluation.may_never_end(action_tables(model).dynamics, policy.T, times_started):
        raise InputError("A trial may never end under this policy. Give max_steps.")


def _take_steps(
    model: TabularModel, policy: Array, first_states: Array, max_steps: int | None, rng: np.random.Generator
) -> Iterator[_Step]:
    chooser = Sampler(sparse.csr_array(policy.reshape(-1, model.n_actions)))
    rows_a_step = model.n_states if policy.ndim == 3 else 0
    trial = np.flatnonzero(~model.terminal[first_states])
    state = first_states[trial]
    n_decisions = 0
    for step in range(max_steps or LONGEST_TRIAL):
        if not len(trial) or n_decisions + len(trial) > _MOST_DECISIONS:
            break
        n_decisions += len(trial)
        action = chooser.draw(step * rows_a_step + state, rng)
        next_state = model.sampler.draw(state * model.n_actions + action, rng)
        yield _Step(trial, state, action, next_state)
        if step + 1 == max_steps:
            return
        goes_on = ~model.terminal[next_state]
        trial = trial[goes_on]
        state = next_state[goes_on]
    if len(trial):
        raise InputError(f"Trials were still going after {n_decisions:,} decisions. Give a smaller max_steps or n.")


def _by_trial(steps: Sequence[_Step], first_states: Array) -> Trajectories:
    """Reorder decisions from step after step to trial after trial."""
    lengths = np.zeros(len(first_states), int)
    for step in steps:
        lengths[step.trial] += 1
    offsets = np.cumsum(lengths) - lengths
    state, action, next_state = np.empty((3, lengths.sum()), np.int32)
    for number, step in enumerate(steps):
        places = offsets[step.trial] + number
        state[places] = step.state
        action[places] = step.action
        next_state[places] = step.next_state
    return Trajectories.from_decisions(state, action, next_state, lengths, first_states)
