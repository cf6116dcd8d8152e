"""Several animals as one agent, whose action is all of their moves. One animal is its own joint agent."""

from collections.abc import Sequence

from forage_envs.errors import InputError
from forage_envs.game import TabularGame
from forage_envs.layout import Array
from forage_envs.model import TabularModel
from forage_envs.task import Task
from irl.data.play import Play, require_game
from irl.data.trajectories import Trajectories
from irl.data.trials import Trials


def joint_model(task: Task) -> TabularModel:
    """Give the task as that of one agent, who makes every animal's move."""
    if isinstance(task, TabularGame):
        return task.joint
    if isinstance(task, TabularModel):
        return task
    raise InputError(f"Give a TabularModel, such as env.unwrapped.model, or a TabularGame; got {task!r}.")


def joint_policy(policies: Sequence[Array]) -> Array:
    """Give the joint agent's policy, when the animals choose independently."""
    joint = policies[0]
    for policy in policies[1:]:
        joint = (joint[..., :, None] * policy[..., None, :]).reshape(*policy.shape[:-1], -1)
    return joint


def to_joint(task: Task, trials: Trials) -> Trajectories:
    """Turn trials of the task into the joint agent's trials."""
    if isinstance(trials, Play):
        return trials.as_joint(require_game(task))
    assert isinstance(trials, Trajectories)
    return trials


def from_joint(task: Task, trials: Trajectories) -> Trials:
    """Turn the joint agent's trials into trials of the task."""
    return Play.from_joint(task, trials) if isinstance(task, TabularGame) else trials
