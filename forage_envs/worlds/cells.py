"""What the grid worlds share: cells numbered row by row, and five slippery moves."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from forage_envs.errors import InputError, require_count, require_size
from forage_envs.layout import Array, Layout
from forage_envs.transitions import from_successors

MOVES = {"north": (-1, 0), "west": (0, -1), "south": (1, 0), "east": (0, 1), "stay": (0, 0)}
MOST_CELLS = 4_000_000


@dataclass(eq=False)
class GridLayout(Layout):
    walls: Array  # (rows, columns) booleans, as is `ends`
    ends: Array
    objects: Array = field(default_factory=lambda: np.zeros((0, 4), int))  # row, column, inner and outer colour

    def label(self, state: int) -> str:
        return "({}, {})".format(*divmod(state, self.walls.shape[1]))

    def locate(self, start: Any) -> int:
        chosen = cell_flags("start", [start], self.walls.shape)
        if (chosen & self.walls).any():
            raise InputError(f"Cannot start at {start}, which is a wall.")
        return int(chosen.argmax())

    def coordinates(self) -> Array:
        return np.indices(self.walls.shape).reshape(2, -1).T / np.maximum(np.array(self.walls.shape) - 1, 1)

    def text(self, state: int, reward: Array) -> str:
        paid = reward.reshape(self.walls.shape)
        marks = np.select([self.walls, self.ends, paid > 0, paid < 0], ["#", "T", "+", "-"], ".")
        marks[self.objects[:, 0], self.objects[:, 1]] = [chr(ord("a") + colour) for colour in self.objects[:, 3]]
        marks.flat[state] = "@"
        return "\n".join(map(" ".join, marks))


def grid_shape(size: Any) -> tuple[int, int]:
    rows, columns = size if np.shape(size) == (2,) else (size, size)
    require_count("size", rows)
    require_count("size", columns)
    require_size(
        f"A grid of {rows} by {columns}", rows * columns, MOST_CELLS, 1500, f"The limit is {MOST_CELLS:,} cells."
    )
    return int(rows), int(columns)


def cell_flags(name: str, cells: Any, shape: tuple[int, ...]) -> Array:
    """A boolean map, from one or from a list of (row, column)."""
    given, flags = np.asarray(cells), np.zeros(shape, bool)
    if given.dtype == bool and given.shape == shape:
        return given.copy()
    if given.size:
        if given.shape[1:] != (2,) or given.dtype.kind not in "iu" or ((given < 0) | (given >= shape)).any():
            raise InputError(f"{name} needs (row, column) cells within the {shape[0]} by {shape[1]} grid; got {cells}.")
        flags[tuple(given.T)] = True
    return flags


def neighbours(walls: Array) -> Array:
    """(S, 5): where each move leads. A move into a wall or off the edge stays put."""
    numbers = np.arange(walls.size, dtype=np.int32).reshape(walls.shape)
    padded = np.pad(np.where(walls, -1, numbers), 1, constant_values=-1)
    shifted = [np.roll(padded, (-down, -right), (0, 1))[1:-1, 1:-1] for down, right in MOVES.values()]
    return np.stack([np.where((there < 0) | walls, numbers, there).ravel() for there in shifted], axis=1)


def slippery(reached: Array, success: float) -> sparse.csr_array:
    """The chosen move happens with probability `success`, and the other four share the rest evenly."""
    if not 0 <= success <= 1:
        raise InputError(f"success is a probability, so it cannot be {success}.")
    chances = np.where(np.eye(len(MOVES)), success, (1 - success) / (len(MOVES) - 1))
    return from_successors(np.broadcast_to(reached[:, None], (len(reached), *chances.shape)), chances)
