"""GridWorld (Giwa and Lee 2021)."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from forage_envs.errors import InputError, require_choice
from forage_envs.layout import Array
from forage_envs.model import TabularModel, World
from forage_envs.validation import FeatureTable, TransitionFeatures
from forage_envs.worlds.cells import MOVES, GridLayout, Size, cell_flags, grid_shape, neighbours, slippery

_DEFAULT_SIDE = 5
_GOAL_REWARD = 10.0
_DENSE_RANGE = (-4, 10)


class _Bump(NamedTuple):
    """A Gaussian hill or trough. Its centre and width are fractions of the grid's sides."""

    height: float
    down: float
    right: float
    width: float


# Made up, as the paper's own map is lost.
_DENSE_BUMPS = (
    _Bump(height=10, down=1, right=1, width=0.2),
    _Bump(height=5, down=0, right=0.25, width=0.25),
    _Bump(height=-5, down=0.5, right=0.75, width=0.25),
    _Bump(height=2, down=1, right=0, width=0.3),
)


def gridworld(
    size: Size | None = None,
    *,
    success: float = 0.7,
    reward: str | ArrayLike = "sparse",
    features: str | Mapping[str, ArrayLike] = "map",
    walls: ArrayLike = (),
    terminals: ArrayLike = (),
    mask_walls: bool = False,
) -> World:
    """Build `forage/GridWorld-v0`, a slippery grid with a reward in each cell.

    Actions:
        0 is north, 1 west, 2 south, 3 east and 4 stay. A move into a wall or off the edge stays put.

    Observations:
        The state is the agent's cell, numbered row by row. Factored, it is (row, column), scaled to [0, 1].

    Rewards:
        A cell pays when it is left, and a terminal cell when it is entered. With `features="cells"`, a move pays the
        expected value of the terminal cells that it may enter.

    Start:
        A cell that is neither a wall nor terminal, drawn uniformly. `reset(options={"start": (row, column)})` names
        one.

    Ending:
        An episode terminates on entering a terminal cell; by default there is none. `gym.make` truncates it after 50
        steps.

    Args:
        size: One side, or (rows, columns). By default it is the shape of the reward map, or else 5.
        success: The probability that the chosen move happens. The other four share the rest evenly.
        reward: "sparse" pays 10 in the last corner, and "dense" is a made-up landscape from −4 to 10. An array of the
            grid's shape is your own map.
        features: "map" has one weight that scales the reward: `goal` for "sparse", and otherwise `reward`. "cells" has
            a weight `cell_<row>_<column>` for each cell. `{name: map}` replaces `reward` with your own features, each
            with a default weight of 1.
        walls: The cells that cannot be entered, as a list of (row, column) or a boolean map.
        terminals: The cells that end an episode, in the same forms.
        mask_walls: Whether to forbid moves into a wall or off the edge.

    Returns:
        The model and its default weights.

    Example:
        >>> world = gridworld(reward=[[0, -1, 5]], terminals=[(0, 2)], success=1)
        >>> east = 3
        >>> world.model.reward(world.weights)[:, east].tolist()
        [0.0, 4.0, 0.0]
    """
    if size is None:
        size = np.shape(reward) if np.ndim(reward) == 2 else _DEFAULT_SIDE
    shape = grid_shape(size)
    layout = GridLayout(walls=cell_flags("walls", walls, shape), ends=cell_flags("terminals", terminals, shape))
    terminal = layout.ends.ravel()
    is_start = ~layout.walls.ravel() & ~terminal
    if not is_start.any():
        raise InputError("Every cell is a wall or terminal, so there is nowhere to start.")

    cell_features, weights = _features_and_weights(features, reward, shape)
    reached = neighbours(layout.walls)
    transitions = slippery(reached, success)
    model = TabularModel(
        transitions,
        _paid_on_entry(cell_features, terminal, transitions) if terminal.any() else cell_features,
        list(weights),
        initial=is_start / is_start.sum(),
        terminal=terminal,
        action_mask=_unblocked_moves(reached) if mask_walls else None,
        state_labels=layout,
        action_labels=list(MOVES),
    )
    return World(model, weights)


def dense_reward(shape: tuple[int, int]) -> Array:
    """Make a landscape from −4 to 10, with a high corner, two low hills and a trough."""
    down = np.linspace(0, 1, shape[0])[:, None]
    right = np.linspace(0, 1, shape[1])
    height = np.zeros(shape)
    for bump in _DENSE_BUMPS:
        squared_distance = (down - bump.down) ** 2 + (right - bump.right) ** 2
        height += bump.height * np.exp(-squared_distance / (2 * bump.width**2))
    return np.interp(height, (height.min(), height.max()), _DENSE_RANGE)


def _features_and_weights(
    features: str | Mapping[str, ArrayLike], reward: str | ArrayLike, shape: tuple[int, int]
) -> tuple[FeatureTable, dict[str, float]]:
    """Give the (S, K) features of the cells, and their default weights by name."""
    if isinstance(features, Mapping) and features:
        columns = [_flat_map(f"The feature {name!r}", values, shape) for name, values in features.items()]
        return np.column_stack(columns), dict.fromkeys(features, 1.0)
    require_choice("features", features, ("map", "cells"))
    name, weight, values = _reward_feature(reward, shape)
    if features == "map":
        return values[:, None], {name: weight}
    names = [f"cell_{row}_{column}" for row, column in np.ndindex(shape)]
    cell_rewards = (weight * values).tolist()
    return sparse.eye_array(len(names), format="csr"), dict(zip(names, cell_rewards, strict=True))


def _reward_feature(reward: str | ArrayLike, shape: tuple[int, int]) -> tuple[str, float, Array]:
    """Express the reward as one feature: its name, its weight, and its value in each cell."""
    if not isinstance(reward, str):
        return "reward", 1.0, _flat_map("reward", reward, shape)
    require_choice("reward", reward, ("sparse", "dense"))
    if reward == "dense":
        return "reward", 1.0, dense_reward(shape).ravel()
    last_corner = np.zeros(shape)
    last_corner[-1, -1] = 1
    return "goal", _GOAL_REWARD, last_corner.ravel()


def _flat_map(name: str, values: ArrayLike, shape: tuple[int, int]) -> Array:
    if np.shape(values) != shape:
        raise InputError(f"{name} has shape {np.shape(values)}; the grid has shape {shape}.")
    return np.asarray(values, float).ravel()


def _unblocked_moves(reached: Array) -> Array:
    """Flag staying, and the moves that reach another cell."""
    is_allowed: Array = reached != np.arange(len(reached))[:, None]
    is_allowed[:, list(MOVES).index("stay")] = True
    return is_allowed


def _paid_on_entry(
    cell_features: FeatureTable, terminal: Array, transitions: sparse.csr_array
) -> FeatureTable | TransitionFeatures:
    """Add the features of each terminal cell to the moves that enter it."""
    on_entry = sparse.diags_array(terminal.astype(float)) @ cell_features
    if isinstance(cell_features, np.ndarray):
        return lambda states, actions, next_states: cell_features[states] + on_entry[next_states]
    # A column for every cell is too many to hold by transition, so each move pays the average.
    origins = np.arange(len(terminal)).repeat(len(MOVES))
    return cell_features[origins] + transitions @ on_entry
