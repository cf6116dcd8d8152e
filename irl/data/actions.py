"""Finding the action behind each move, where only the states were recorded."""

from typing import NamedTuple

import numpy as np

from forage_envs.layout import Array
from forage_envs.model import TabularModel

IMPOSSIBLE = -1  # no action makes the move
AMBIGUOUS = -2  # several may have, and it matters which
_SEED = 0  # any constant, so that the same sheet gives the same trials


class Actions(NamedTuple):
    """What is known of each step.

    Attributes:
        move: A number for its pair of states: state·S + next state.
        action: The action behind it, or `IMPOSSIBLE` or `AMBIGUOUS`.
        is_one_of_several: Whether that action is one of several that are alike.
    """

    move: Array
    action: Array
    is_one_of_several: Array


def actions_between(model: TabularModel, state: Array, next_state: Array) -> Actions:
    """Find each move's action.

    Actions with the same features and outcomes, such as staying and walking into a wall, have the same probability
    under any reward and discount. So one of them is drawn, and the likelihood does not depend on which.
    """
    moves, move_of_step = np.unique(state.astype(np.int64) * model.n_states + next_state, return_inverse=True)
    origin, target = np.divmod(moves, model.n_states)
    can_make = np.column_stack(
        [~model.rules_out(origin, np.full(len(moves), action), target) for action in range(model.n_actions)]
    )
    can_make &= model.action_mask[origin] & ~model.terminal[origin, None]
    n_candidates = can_make.sum(axis=1)

    candidates = np.argsort(~can_make, axis=1, kind="stable")  # those that can make each move come first
    drawn = np.random.default_rng(_SEED).integers(np.maximum(n_candidates, 1)[move_of_step])
    action = candidates[move_of_step, drawn]
    action[(n_candidates == 0)[move_of_step]] = IMPOSSIBLE
    action[~_are_alike(model, origin, can_make)[move_of_step]] = AMBIGUOUS
    return Actions(moves[move_of_step], action, (n_candidates > 1)[move_of_step])


def _are_alike(model: TabularModel, origin: Array, can_make: Array) -> Array:
    """Flag the moves whose possible actions no reward or discount could tell apart."""
    move, action = np.nonzero(can_make)
    each = model.moves(origin[move], action)
    first = model.moves(origin[move], can_make.argmax(axis=1)[move])
    differs = abs(each.successors - first.successors).sum(axis=1) > 0
    differs |= (each.features != first.features).any(axis=1)
    differs |= each.base_reward != first.base_reward
    differs |= each.durations != first.durations
    return ~np.isin(np.arange(len(origin)), move[differs])
