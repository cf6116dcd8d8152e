"""Gymnasium's MountainCar on a grid of positions and velocities.

One step moves the car far less than a cell, so stepping from centre to nearest centre would freeze it. Each step
is instead shared among the four centres round its exact end, in proportion to closeness. That keeps the mean
motion true at every resolution.
"""

from dataclasses import dataclass
from typing import override

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from forage_envs.errors import InputError, require_choice, require_count
from forage_envs.layout import Array, Layout, Start
from forage_envs.model import TabularModel, World
from forage_envs.transitions import from_successors
from forage_envs.worlds.cells import Size, every_cell, grid_shape

# Gymnasium's own values.
LOW = np.array([-1.2, -0.07])  # position, velocity
HIGH = np.array([0.6, 0.07])
GOAL = 0.5
FORCE = 0.001
GRAVITY = 0.0025
_VALLEY = (-0.6, -0.4)  # the car starts at rest, anywhere between these positions
_PUSHES = {"left": -1, "coast": 0, "right": 1}

_FEWEST_CELLS = 5  # along each side
_VALLEY_POINTS = 1000  # evenly spaced positions, which stand for the uniform start
_BOUNDS_TOLERANCE = 1e-6  # real observations are single precision, so one on a bound may round to beyond it
_CORNERS = np.array([(0, 0), (0, 1), (1, 0), (1, 1)])
_TEXT_WIDTH = 46
_TEXT_HEIGHT = 9


def altitude(position: float | Array) -> Array:
    """Give the height of the road, from −1 to 1."""
    return np.asarray(np.sin(3 * position))


@dataclass(eq=False)
class CarLayout(Layout):
    """A grid of (position, velocity) cells. A state's number is position cell × velocity cells + velocity cell.

    Attributes:
        shape: The numbers of position cells and of velocity cells.
    """

    shape: tuple[int, int]

    @property
    def centres(self) -> Array:
        """The (S, 2) position and velocity at the centre of each state's cell."""
        centres: Array = LOW + self.coordinates() * (HIGH - LOW)
        return centres

    @property
    def first_goal_cell(self) -> int:
        """The first position cell whose centre is at or past the goal, or else the last cell."""
        goal_in_cells = (GOAL - LOW[0]) / (HIGH[0] - LOW[0]) * self.shape[0]
        return min(int(np.ceil(goal_in_cells - 0.5)), self.shape[0] - 1)

    @property
    def first_forward_cell(self) -> int:
        """The first velocity cell whose centre is not negative."""
        return self.shape[1] // 2

    def in_cells(self, points: Array) -> Array:
        """Measure (…, 2) positions and velocities in cells, from the grid's lower corner."""
        scaled: Array = (points - LOW) / (HIGH - LOW) * self.shape
        return scaled

    def state_of(self, observation: ArrayLike) -> np.int64 | Array:
        """Find the state that holds an observation of Gymnasium's own MountainCar-v0.

        Args:
            observation: A (position, velocity), or an array of them.

        Returns:
            The state's number, or an array of them.
        """
        points = np.asarray(observation, float)
        is_pairs = points.shape[-1:] == (2,)
        if not is_pairs or not ((points >= LOW - _BOUNDS_TOLERANCE) & (points <= HIGH + _BOUNDS_TOLERANCE)).all():
            raise InputError("An observation is (position, velocity), within (-1.2, -0.07) and (0.6, 0.07).")
        cells = np.clip(self.in_cells(points).astype(int), 0, np.subtract(self.shape, 1))
        position_cell = cells[..., 0]
        velocity_cell = cells[..., 1]

        # The goal line falls inside a cell. A car is moved across it if need be, so that its state is terminal just
        # when it has arrived.
        has_arrived = (points[..., 0] >= GOAL) & (points[..., 1] >= 0)
        is_on_its_way = ~has_arrived & (velocity_cell >= self.first_forward_cell)
        position_cell = np.where(has_arrived, np.maximum(position_cell, self.first_goal_cell), position_cell)
        position_cell = np.where(is_on_its_way, np.minimum(position_cell, self.first_goal_cell - 1), position_cell)
        states: np.int64 | Array = position_cell * self.shape[1] + velocity_cell
        return states

    @override
    def label(self, state: int) -> str:
        cell = np.array(divmod(state, self.shape[1]))
        position, velocity = LOW + (cell + 0.5) / self.shape * (HIGH - LOW)
        return f"position {position:.4f}, velocity {velocity:.5f}"

    @override
    def locate(self, start: Start) -> int:
        return int(self.state_of(np.asarray(start)))

    @override
    def coordinates(self) -> Array:
        centres_in_cells: Array = every_cell(self.shape) + 0.5
        return centres_in_cells / self.shape

    @override
    def text(self, state: int, reward: Array) -> str:
        middle_row = _TEXT_HEIGHT // 2
        heights = altitude(np.linspace(LOW[0], HIGH[0], _TEXT_WIDTH))
        road_rows = np.rint(middle_row - middle_row * heights).astype(int)
        canvas = np.full((_TEXT_HEIGHT, _TEXT_WIDTH), " ")
        canvas[road_rows, np.arange(_TEXT_WIDTH)] = "."
        for mark, position in (("F", GOAL), ("@", self.centres[state, 0])):
            column = round((position - LOW[0]) / (HIGH[0] - LOW[0]) * (_TEXT_WIDTH - 1))
            canvas[road_rows[column], column] = mark
        lines = ["".join(row).rstrip() for row in canvas]
        return "\n".join([*lines, self.label(state)])


def mountaincar(size: Size = 20, *, start: str = "valley") -> World:
    """Build `forage/MountainCar-v0`, in which a weak car must rock back and forth to climb out of a valley.

    Actions:
        0 pushes left, 1 coasts and 2 pushes right.

    Observations:
        The state is a cell in a grid of positions, from −1.2 to 0.6, and velocities, from −0.07 to 0.07. Factored, it
        is the cell's centre, scaled to [0, 1]. `model.layout.state_of` gives the state of a real observation.

    Rewards:
        Every step has the feature `step` of −1, with a default weight of 1.

    Start:
        See `start`. `reset(options={"start": (position, velocity)})` names one.

    Ending:
        An episode terminates when the car reaches position 0.5 without rolling backwards. `gym.make` truncates it
        after 200 steps.

    Args:
        size: The number of cells along both sides, or (position cells, velocity cells). Each is at least 5.
        start: "valley" starts at rest between −0.6 and −0.4, as Gymnasium does. "anywhere" draws uniformly from the
            states that are not terminal.

    Returns:
        The model and its default weights.

    Example:
        >>> layout = mountaincar(size=10).model.layout
        >>> layout.label(layout.state_of((-0.5, 0.01)))
        'position -0.5700, velocity 0.00700'
    """
    layout = CarLayout(grid_shape(size))
    require_count("size", min(layout.shape), least=_FEWEST_CELLS)
    require_choice("start", start, ("valley", "anywhere"))
    position_cell, velocity_cell = every_cell(layout.shape).T
    terminal = (position_cell >= layout.first_goal_cell) & (velocity_cell >= layout.first_forward_cell)
    model = TabularModel(
        _transitions(layout),
        np.full((len(terminal), 1), -1.0),
        ["step"],
        initial=_valley_starts(layout) if start == "valley" else None,
        terminal=terminal,
        state_labels=layout,
        action_labels=list(_PUSHES),
    )
    return World(model, {"step": 1.0})


def _transitions(layout: CarLayout) -> sparse.csr_array:
    """Apply Gymnasium's equations of motion to the centre of each cell, for each action."""
    centres = layout.centres
    position = centres[:, :1]
    velocity = centres[:, 1:]
    pushes = np.array(list(_PUSHES.values()))
    next_velocity = np.clip(velocity + pushes * FORCE - GRAVITY * np.cos(3 * position), LOW[1], HIGH[1])
    next_position = np.clip(position + next_velocity, LOW[0], HIGH[0])
    moving_states, moving_shares = _surrounding_states(layout, next_position, next_velocity)

    # The car stands for a whole cell, and the left wall stops whatever part of that cell reaches it.
    cell_width = (HIGH[0] - LOW[0]) / layout.shape[0]
    stopped = np.clip((LOW[0] + cell_width / 2 - next_position) / cell_width, 0, 1)[..., None]
    at_wall = np.full_like(next_position, LOW[0])
    stopped_states, stopped_shares = _surrounding_states(layout, at_wall, np.zeros_like(next_velocity))

    successors = np.concatenate([moving_states, stopped_states], axis=-1)
    probabilities = np.concatenate([moving_shares * (1 - stopped), stopped_shares * stopped], axis=-1)
    return from_successors(successors, probabilities)


def _valley_starts(layout: CarLayout) -> Array:
    """Give the (S,) probabilities of Gymnasium's start."""
    positions = np.linspace(*_VALLEY, _VALLEY_POINTS)
    states, shares = _surrounding_states(layout, positions, np.zeros(_VALLEY_POINTS))
    n_states = layout.shape[0] * layout.shape[1]
    return np.bincount(states.ravel(), shares.ravel(), minlength=n_states) / _VALLEY_POINTS


def _surrounding_states(layout: CarLayout, position: Array, velocity: Array) -> tuple[Array, Array]:
    """Give the four states whose centres surround each point, (…, 4), and their bilinear shares."""
    last_cell = np.subtract(layout.shape, 1)
    points = np.stack([position, velocity], axis=-1)
    from_first_centre = np.clip(layout.in_cells(points) - 0.5, 0, last_cell)[..., None, :]
    corners = np.minimum(from_first_centre.astype(int), last_cell - 1) + _CORNERS
    states = corners[..., 0] * layout.shape[1] + corners[..., 1]
    shares = (1 - np.abs(corners - from_first_centre)).prod(axis=-1)
    return states, shares
