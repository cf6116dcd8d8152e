"""What the grid worlds share: cells numbered row by row, and five slippery moves."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import override

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from forage_envs.errors import InputError, require_count, require_size
from forage_envs.layout import Array, Layout, Start
from forage_envs.transitions import from_successors

Size = int | Sequence[int]  # one side of a square, or both sides

MOVES = {"north": (-1, 0), "west": (0, -1), "south": (1, 0), "east": (0, 1), "stay": (0, 0)}
MOST_CELLS = 4_000_000  # about 6 GB
_BYTES_PER_CELL = 1500
_BLOCKED = -1  # in place of the number of a cell that cannot be entered


@dataclass(eq=False)
class GridLayout(Layout):
    """The cells of a grid.

    Attributes:
        walls: (rows, columns) booleans, true for a cell that cannot be entered.
        ends: (rows, columns) booleans, true for a terminal cell.
        objects: (n, 4) the row, column, inner colour and outer colour of each of ObjectWorld's objects.
    """

    walls: Array
    ends: Array
    objects: Array = field(default_factory=lambda: np.zeros((0, 4), int))

    @override
    def label(self, state: int) -> str:
        row, column = divmod(state, self.walls.shape[1])
        return f"({row}, {column})"

    @override
    def locate(self, start: Start) -> int:
        is_start = cell_flags("start", [start], self.walls.shape)
        if (is_start & self.walls).any():
            raise InputError(f"Cannot start at {start}, which is a wall.")
        return int(is_start.argmax())

    @override
    def coordinates(self) -> Array:
        last_cell: Array = np.maximum(np.array(self.walls.shape) - 1, 1)
        return every_cell(self.walls.shape) / last_cell

    @override
    def text(self, state: int, reward: Array) -> str:
        reward = reward.reshape(self.walls.shape)
        marks = np.select([self.walls, self.ends, reward > 0, reward < 0], ["#", "T", "+", "-"], default=".")
        for row, column, _, outer_colour in self.objects:
            marks[row, column] = chr(ord("a") + outer_colour)
        marks.flat[state] = "@"
        return "\n".join(" ".join(row) for row in marks)


def every_cell(shape: tuple[int, ...]) -> Array:
    """Give the (row, column) of each state, (S, 2)."""
    return np.indices(shape).reshape(2, -1).T


def grid_shape(size: Size) -> tuple[int, int]:
    """Check a grid's size, and give its rows and columns."""
    sides = np.array(size, dtype=object)  # as objects, so that each is checked as it was given
    if sides.shape != (2,):
        require_count("size", size)
    rows, columns = np.broadcast_to(sides, 2)
    require_count("size", rows)
    require_count("size", columns)
    remedy = f"The limit is {MOST_CELLS:,} cells."
    require_size(f"A grid of {rows} by {columns}", rows * columns, MOST_CELLS, _BYTES_PER_CELL, remedy)
    return int(rows), int(columns)


def cell_flags(name: str, cells: ArrayLike | Sequence[Start], shape: tuple[int, ...]) -> Array:
    """Make a boolean map, from another or from a list of (row, column)."""
    given = np.asarray(cells)
    if given.dtype == bool and given.shape == shape:
        return given.copy()
    flags = np.zeros(shape, bool)
    if not given.size:
        return flags
    is_list_of_cells = given.shape[1:] == (2,) and given.dtype.kind in "iu"
    if not is_list_of_cells or (given < 0).any() or (given >= shape).any():
        raise InputError(f"{name} needs (row, column) cells within the {shape[0]} by {shape[1]} grid; got {cells!s}.")
    flags[given[:, 0], given[:, 1]] = True
    return flags


def neighbours(walls: Array) -> Array:
    """Give the (S, 5) cells to which the moves lead. A move into a wall or off the edge stays put."""
    n_rows, n_columns = walls.shape
    cells = np.arange(walls.size, dtype=np.int32).reshape(walls.shape)
    bordered = np.pad(np.where(walls, _BLOCKED, cells), 1, constant_values=_BLOCKED)
    reached = []
    for down, right in MOVES.values():
        adjacent = bordered[1 + down : 1 + down + n_rows, 1 + right : 1 + right + n_columns]
        stays_put = (adjacent == _BLOCKED) | walls
        reached.append(np.where(stays_put, cells, adjacent).ravel())
    return np.stack(reached, axis=1)


def slippery(reached: Array, success: float) -> sparse.csr_array:
    """Build transitions in which the chosen move happens with probability `success`, and the others share the rest."""
    if not 0 <= success <= 1:
        raise InputError(f"success is a probability, so it cannot be {success}.")
    n_moves = len(MOVES)
    probabilities = np.full((n_moves, n_moves), (1 - success) / (n_moves - 1))  # by the move chosen, then the move made
    np.fill_diagonal(probabilities, success)
    successors = np.broadcast_to(reached[:, None, :], (len(reached), n_moves, n_moves))
    return from_successors(successors, probabilities)
