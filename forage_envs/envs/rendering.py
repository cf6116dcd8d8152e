"""Gymnasium's render modes. Matplotlib loads only when a picture is asked for."""

import time
from functools import cached_property
from typing import Any

import numpy as np

from forage_envs.errors import require_choice
from forage_envs.layout import Array
from forage_envs.model import TabularModel, Weights
from forage_envs.transitions import row_of_entries

METADATA: dict[str, Any] = {"render_modes": ["ansi", "rgb_array", "human"], "render_fps": 4}


def state_reward(model: TabularModel, weights: Weights) -> Array:
    """What each state pays, (S,): on leaving it, or for a terminal state on entering it."""
    table, paid = model.transitions, model.transition_reward(weights)
    source, entering = row_of_entries(table) // model.n_actions, model.terminal[table.indices]

    def mean(states: Array, values: Array) -> Array:
        return np.bincount(states, values, model.n_states) / np.maximum(
            np.bincount(states, minlength=model.n_states), 1
        )

    leaving, arrives = mean(source[~entering], paid[~entering]), entering & ~model.terminal[source]
    return leaving + mean(table.indices[arrives], paid[arrives] - leaving[source[arrives]])


class Renderer:
    def __init__(self, model: TabularModel, weights: Weights, mode: str | None) -> None:
        require_choice("render_mode", mode, [None, *METADATA["render_modes"]])
        self.model, self.weights, self.mode = model, weights, mode
        self._figure: Any = None

    def render(self, state: int) -> Any:
        if self.mode is None:
            return None
        if self.mode == "ansi":
            return self.model.layout.text(state, self._reward) + "\n"
        from forage_envs.envs.drawing import draw

        figure = self._figure = self._figure or self._open()
        figure.clear()
        draw(self.model.layout, figure.add_subplot(), state, self._reward)
        figure.canvas.draw()
        if self.mode == "rgb_array":
            return np.array(figure.canvas.buffer_rgba())[..., :3].copy()
        figure.canvas.flush_events()
        time.sleep(1 / METADATA["render_fps"])
        return None

    def close(self) -> None:
        if self._figure is not None and self.mode == "human":
            from matplotlib import pyplot

            pyplot.close(self._figure)
        self._figure = None

    @cached_property
    def _reward(self) -> Array:
        return state_reward(self.model, self.weights)

    def _open(self) -> Any:
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.figure import Figure

        style: Any = {"figsize": (5.12, 4.48), "dpi": 100, "layout": "constrained"}
        if self.mode == "rgb_array":
            return FigureCanvasAgg(Figure(**style)).figure
        from matplotlib import pyplot

        figure = pyplot.figure(**style)
        if figure.canvas.required_interactive_framework:
            figure.show()
        return figure

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_figure": None}
