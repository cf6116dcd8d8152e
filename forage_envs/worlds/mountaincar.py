"""Gymnasium's MountainCar on a grid of positions and velocities.

One step moves the car far less than a cell, so stepping from centre to nearest centre would freeze it. Each step
is instead shared among the four centres round its exact end, in proportion to closeness. That keeps the mean
motion true at every resolution.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from forage_envs.errors import InputError, require_choice, require_count
from forage_envs.layout import Array, Layout
from forage_envs.model import TabularModel, World
from forage_envs.transitions import from_successors
from forage_envs.worlds.cells import grid_shape

LOW, HIGH = np.array([-1.2, -0.07]), np.array([0.6, 0.07])  # position, velocity
GOAL, FORCE, GRAVITY = 0.5, 0.001, 0.0025
_COARSEST = 5


@dataclass(eq=False)
class CarLayout(Layout):
    shape: tuple[int, int]

    @property
    def centres(self) -> Array:
        return LOW + self.coordinates() * (HIGH - LOW)

    def state_of(self, observation: Any) -> Any:
        """The state of a real MountainCar-v0 observation, or the states of an array of them."""
        seen = np.asarray(observation, float)
        if seen.shape[-1:] != (2,) or not ((seen >= LOW - 1e-6) & (seen <= HIGH + 1e-6)).all():
            raise InputError("An observation is (position, velocity), within (-1.2, -0.07) and (0.6, 0.07).")
        cell = np.clip(((seen - LOW) / (HIGH - LOW) * self.shape).astype(int), 0, np.subtract(self.shape, 1))
        # The goal line falls inside a cell, so its side decides whether the state is terminal.
        arrived = (seen[..., 0] >= GOAL) & (seen[..., 1] >= 0)
        column = np.where(arrived, np.maximum(cell[..., 0], self.goal_column), cell[..., 0])
        column = np.where(
            ~arrived & (cell[..., 1] >= self.shape[1] // 2), np.minimum(column, self.goal_column - 1), column
        )
        return (column * self.shape[1] + cell[..., 1])[()]

    @property
    def goal_column(self) -> int:
        return min(int(np.ceil((GOAL - LOW[0]) / (HIGH[0] - LOW[0]) * self.shape[0] - 0.5)), self.shape[0] - 1)

    def label(self, state: int) -> str:
        position, velocity = LOW + (np.add(divmod(state, self.shape[1]), 0.5)) / self.shape * (HIGH - LOW)
        return f"position {position:.4f}, velocity {velocity:.5f}"

    def locate(self, start: Any) -> int:
        return int(self.state_of(start))

    def coordinates(self) -> Array:
        return (np.indices(self.shape).reshape(2, -1).T + 0.5) / self.shape

    def text(self, state: int, reward: Array) -> str:
        width = 46
        canvas = np.full((9, width), " ")
        level = np.rint(4 - 4 * np.sin(3 * np.linspace(LOW[0], HIGH[0], width))).astype(int)
        canvas[level, np.arange(width)] = "."
        for mark, position in (("F", GOAL), ("@", self.centres[state, 0])):
            column = round((position - LOW[0]) / (HIGH[0] - LOW[0]) * (width - 1))
            canvas[level[column], column] = mark
        return "\n".join([*("".join(line).rstrip() for line in canvas), self.label(state)])


def mountaincar(size: Any = 20, *, start: str = "valley") -> World:
    """size: cells of position and velocity, 5 or more each. start: "valley", as in Gymnasium, or "anywhere"."""
    layout = CarLayout(grid_shape(size))
    require_count("size", min(layout.shape), least=_COARSEST)
    require_choice("start", start, ("valley", "anywhere"))
    position, velocity = layout.centres.T[:, :, None]
    velocity = np.clip(velocity + np.array([-1, 0, 1]) * FORCE - GRAVITY * np.cos(3 * position), LOW[1], HIGH[1])
    position = np.clip(position + velocity, LOW[0], HIGH[0])
    # The left wall stops whatever part of the first cell reaches it.
    width = (HIGH[0] - LOW[0]) / layout.shape[0]
    stopped = np.clip((LOW[0] + width / 2 - position) / width, 0, 1)
    successors, chances = _spread(layout, position, velocity)
    rest, rest_chances = _spread(layout, np.full_like(position, LOW[0]), 0 * velocity)
    chances = np.concatenate([chances * (1 - stopped[..., None]), rest_chances * stopped[..., None]], axis=-1)

    column, speed = np.indices(layout.shape).reshape(2, -1)
    terminal = (column >= layout.goal_column) & (speed >= layout.shape[1] // 2)
    initial = None
    if start == "valley":
        cells, shares = _spread(layout, np.linspace(-0.6, -0.4, 1000), np.zeros(1000))
        initial = np.bincount(cells.ravel(), shares.ravel(), len(terminal)) / 1000
    model = TabularModel(
        from_successors(np.concatenate([successors, rest], axis=-1), chances),
        -np.ones((len(terminal), 1)),
        ["step"],
        initial=initial,
        terminal=terminal,
        state_labels=layout,
        action_labels=["left", "coast", "right"],
    )
    return World(model, {"step": 1.0})


def _spread(layout: CarLayout, position: Array, velocity: Array) -> tuple[Array, Array]:
    """The four centres round each point, (…, 4), and their bilinear shares."""
    last = np.subtract(layout.shape, 1)
    place = np.clip((np.stack([position, velocity], axis=-1) - LOW) / (HIGH - LOW) * layout.shape - 0.5, 0, last)
    corners = np.minimum(place.astype(int), last - 1)[..., None, :] + np.array([(0, 0), (0, 1), (1, 0), (1, 1)])
    return corners @ (layout.shape[1], 1), (1 - np.abs(corners - place[..., None, :])).prod(axis=-1)
