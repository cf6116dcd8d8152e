"""Trials that stop before their task has ended."""

import numpy as np

from forage_envs.layout import Array
from forage_envs.model import TabularModel
from irl.data.dataset import Dataset
from irl.data.trajectories import Trajectories
from irl.data.trials import Trials


def final_states(task: TabularModel, trials: Trials) -> Array:
    """Give the state in which each trial stopped, on a task whose moves each have one successor."""
    states = trials.starts.copy()
    has_moved = trials.lengths > 0
    last = trials.offsets[1:][has_moved] - 1
    states[has_moved] = task.transitions.indices[trials.state[last] * task.n_actions + trials.action[last]]
    return states


def stops_early(task: TabularModel, trials: Trials, horizon: int | None) -> Array:
    """Flag the trials in which the animal had another decision to make, and is not known to have made it."""
    could_go_on = ~task.terminal[final_states(task, trials)]
    if horizon is not None:
        could_go_on &= trials.lengths < horizon
    if task.layout.has_approach:
        could_go_on &= trials.lengths > 0  # an animal that never came has not left
    if trials.is_cut_short is not None:
        could_go_on &= ~trials.is_cut_short
    return could_go_on


def hides_leaving_at_once(data: Dataset) -> bool:
    """Say whether animals could leave before their first visit, and none is seen to. No sheet has a route for that."""
    if not all(task.layout.has_approach and task.layout.leave_action is not None for task in data.tasks):
        return False
    return not any((trials.action[trials.step == 0] == task.layout.leave_action).any() for task, trials in data)


def with_leave_decisions(task: TabularModel, trials: Trials, horizon: int | None) -> Trajectories:
    """End each trial that stops early with a further action, numbered after the task's own."""
    stopped = stops_early(task, trials, horizon)
    ends = trials.offsets[1:][stopped]
    return Trajectories.from_decisions(
        state=np.insert(trials.state, ends, final_states(task, trials)[stopped]),
        action=np.insert(trials.action, ends, task.n_actions),
        next_state=np.insert(trials.next_state, ends, task.terminal.argmax()),
        lengths=trials.lengths + stopped,
        starts=trials.starts,
        individuals=trials.individuals,
    ).with_past(trials.past)
