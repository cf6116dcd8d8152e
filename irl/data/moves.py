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

NO_MOVE = -1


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


def moves_made(decisions: Decisions) -> tuple[Array, Array]:
    """Give every move in some trials, and the trial of each. One that starts on a platform came to it from outside."""
    layout = decisions.task.layout
    moves = move_numbers(decisions.task, decisions.state, decisions.action, decisions.mover)
    trial = decisions.trial
    if isinstance(layout, ForagingLayout):
        n_platforms = len(layout.array)
        first_places = layout.places[decisions.trials.starts]
        animal = np.arange(layout.n_animals)
        entries = _on_array(n_platforms, animal, origin=np.array(n_platforms), target=first_places)
        moves = np.append(moves, entries)
        trial = np.append(trial, np.repeat(np.arange(len(entries)), layout.n_animals))
    is_move = moves != NO_MOVE
    return moves[is_move], trial[is_move]


def _on_array(n_platforms: int, animal: Array, origin: Array, target: Array) -> Array:
    is_move = (origin != GONE) & (target != GONE) & (target < n_platforms)
    origin = np.minimum(origin, n_platforms)  # the outside is numbered after the platforms
    return np.where(is_move, (animal * (n_platforms + 1) + origin) * n_platforms + target, NO_MOVE)
