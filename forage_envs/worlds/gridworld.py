"""GridWorld (Giwa and Lee 2021). A cell pays when it is left, and a terminal cell when it is entered."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from forage_envs.errors import InputError, require_choice
from forage_envs.layout import Array
from forage_envs.model import TabularModel, World
from forage_envs.worlds.cells import MOVES, GridLayout, cell_flags, grid_shape, neighbours, slippery


def gridworld(
    size: Any = None,
    *,
    success: float = 0.7,
    reward: Any = "sparse",
    features: str | Mapping[str, Any] = "map",
    walls: Any = (),
    terminals: Any = (),
    mask_walls: bool = False,
) -> World:
    """size: a side or (rows, columns); 5, or the shape of the reward map, by default.
    reward: "sparse" (10 in the last corner), "dense" (−4 to 10) or a map.
    features: "map" (one weight scales the reward), "cells" (a weight for each) or {name: map}, each of weight 1.
    mask_walls: forbid moves into a wall or off the edge.
    """
    shape = grid_shape(size if size is not None else np.shape(reward) if np.ndim(reward) == 2 else 5)
    layout = GridLayout(cell_flags("walls", walls, shape), cell_flags("terminals", terminals, shape))
    if not (starts := ~(layout.walls | layout.ends).ravel()).any():
        raise InputError("Every cell is a wall or terminal, so there is nowhere to start.")
    values, weights = _features(features, reward, shape)
    reached, terminal = neighbours(layout.walls), layout.ends.ravel()
    transitions = slippery(reached, success)
    moves = (reached != reached[:, -1:]) | (np.array(list(MOVES)) == "stay")
    model = TabularModel(
        transitions,
        _paid_on_entry(values, terminal, transitions) if terminal.any() else values,
        list(weights),
        initial=starts / starts.sum(),
        terminal=terminal,
        action_mask=moves if mask_walls else None,
        state_labels=layout,
        action_labels=list(MOVES),
    )
    return World(model, weights)


def dense_reward(shape: tuple[int, int]) -> Array:
    """A made-up landscape from −4 to 10, as the paper's own map is lost: a high corner, a low hill and a trough."""
    down, right = np.meshgrid(np.linspace(0, 1, shape[0]), np.linspace(0, 1, shape[1]), indexing="ij")
    bumps = ((10, 1, 1, 0.2), (5, 0, 0.25, 0.25), (-5, 0.5, 0.75, 0.25), (2, 1, 0, 0.3))
    height = sum(top * np.exp(-((down - y) ** 2 + (right - x) ** 2) / (2 * width**2)) for top, y, x, width in bumps)
    return np.asarray(np.interp(height, (np.min(height), np.max(height)), (-4, 10)))


def _features(features: Any, reward: Any, shape: tuple[int, int]) -> tuple[Any, dict[str, float]]:
    if isinstance(features, Mapping) and features:
        maps = [_cell_map(f"The feature {name!r}", cells, shape) for name, cells in features.items()]
        return np.column_stack(maps), dict.fromkeys(features, 1.0)
    require_choice("features", features, ("map", "cells"))
    name, weight = "reward", 1.0
    if isinstance(reward, str):
        require_choice("reward", reward, ("sparse", "dense"))
        if reward == "sparse":
            name, weight, reward = "goal", 10.0, cell_flags("goal", [np.subtract(shape, 1)], shape)
        else:
            reward = dense_reward(shape)
    paid = _cell_map("reward", reward, shape)
    if features == "map":
        return paid[:, None], {name: weight}
    names = [f"cell_{row}_{column}" for row, column in np.ndindex(shape)]
    return sparse.eye_array(len(paid), format="csr"), dict(zip(names, (weight * paid).tolist(), strict=True))


def _cell_map(name: str, cells: Any, shape: tuple[int, int]) -> Array:
    if np.shape(cells) != shape:
        raise InputError(f"{name} has shape {np.shape(cells)}; the grid has shape {shape}.")
    return np.asarray(cells, float).ravel()


def _paid_on_entry(values: Any, terminal: Array, transitions: sparse.csr_array) -> Any:
    if sparse.issparse(values):  # a column for every cell is too many to hold by transition, so pay the average
        return values[np.arange(len(terminal)).repeat(len(MOVES))] + transitions @ (values * terminal[:, None])
    return lambda states, actions, next_states: values[states] + (values * terminal[:, None])[next_states]
