"""What counts as the same move, from one trial to another and from one task to another.

On an array it is one animal's step from a place to a platform, whatever food is left. All places outside the array
count as one, and leaving is no move, so the numbers do not depend on a world's options. On any other task it is an
action in a state.
"""

from collections.abc import Hashable

import numpy as np

from forage_envs.layout import Array
from forage_envs.task import Task
from forage_envs.worlds.foraging_states import ForagingLayout
from forage_envs.worlds.moves import GONE
from irl.data.decisions import Decisions
from irl.data.history import NO_MOVE


def arena_of(task: Task) -> Hashable:
    """Give what is equal for tasks whose moves are the same."""
    if isinstance(task.layout, ForagingLayout):
        return task.layout.array.names, task.layout.array.positions
    return task.n_states, task.n_actions


def move_numbers(task: Task, state: Array, action: Array, mover: Array) -> Array:
    """Give the number of each move within its arena, or `NO_MOVE`. The arrays broadcast."""
    layout = task.layout
    if not isinstance(layout, ForagingLayout):
        return np.asarray((mover.astype(np.int64) * task.n_states + state) * task.n_actions + action)
    animal = np.take(layout.own_first, mover)
    return _on_array(len(layout.array), animal, origin=layout.places[state, animal], target=action)


def entries(task: Task, starts: Array) -> Array:
    """Give the (trials, animals) moves from outside that a start on a platform implies, or `NO_MOVE`."""
    layout = task.layout
    if not isinstance(layout, ForagingLayout):
        return np.full((len(starts), 1), NO_MOVE)
    n_platforms = len(layout.array)
    return _on_array(
        n_platforms, np.arange(layout.n_animals), origin=np.array(n_platforms), target=layout.places[starts]
    )


def moves_made(decisions: Decisions) -> tuple[Array, Array]:
    """Give every move in some trials, with the entries first, and the trial of each."""
    entered = entries(decisions.task, decisions.trials.starts)
    chosen = move_numbers(decisions.task, decisions.state, decisions.action, decisions.mover)
    moves = np.append(entered, chosen)
    trial = np.append(np.indices(entered.shape)[0], decisions.trial)
    is_move = moves != NO_MOVE
    return moves[is_move], trial[is_move]


def _on_array(n_platforms: int, animal: Array, origin: Array, target: Array) -> Array:
    is_move = (origin != GONE) & (target != GONE) & (target < n_platforms)
    origin = np.minimum(origin, n_platforms)  # the outside is numbered after the platforms
    return np.where(is_move, (animal * (n_platforms + 1) + origin) * n_platforms + target, NO_MOVE)
