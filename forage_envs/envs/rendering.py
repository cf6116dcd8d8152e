"""Gymnasium's render modes. Matplotlib loads only when a picture is asked for."""

import time
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from forage_envs.envs.types import Options
from forage_envs.errors import require_choice
from forage_envs.layout import Array
from forage_envs.model import TabularModel, Weights
from forage_envs.transitions import row_of_entries

if TYPE_CHECKING:
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

METADATA: Options = {"render_modes": ["ansi", "rgb_array", "human"], "render_fps": 4}
Frame = str | Array

# 512 by 448 pixels. Both are multiples of 16, the block size of video encoders.
_FIGURE_INCHES = (5.12, 4.48)
_DOTS_PER_INCH = 100


def state_reward(model: TabularModel, weights: Weights) -> Array:
    """Give what each state pays, (S,): on leaving it, or for a terminal state on entering it."""
    rewards = model.transition_reward(weights)
    origins = row_of_entries(model.transitions) // model.n_actions
    targets = model.transitions.indices

    continues = ~model.terminal[targets]
    on_leaving = _mean_by_state(origins[continues], rewards[continues], model.n_states)
    # A move that ends the episode pays for leaving its origin too, and the rest is the terminal state's.
    ends = model.terminal[targets] & ~model.terminal[origins]
    on_entering = _mean_by_state(targets[ends], rewards[ends] - on_leaving[origins[ends]], model.n_states)
    return on_leaving + on_entering


def _mean_by_state(states: Array, values: Array, n_states: int) -> Array:
    """Average the values of each state. A state with none gets 0."""
    totals = np.bincount(states, values, minlength=n_states)
    counts: Array = np.maximum(np.bincount(states, minlength=n_states), 1)
    return totals / counts


def require_render_mode(mode: str | None) -> None:
    """Refuse a mode that `Renderer` does not have."""
    require_choice("render_mode", mode, [None, *METADATA["render_modes"]])


class Renderer:
    """Shows a model's states as text, as pictures or in a window."""

    def __init__(self, model: TabularModel, weights: Weights) -> None:
        self.model = model
        self.weights = weights
        self._canvas: FigureCanvasAgg | None = None
        self._window: Figure | None = None

    def render(self, state: int, mode: str | None) -> Frame | None:
        """Show a state in one of Gymnasium's modes."""
        require_render_mode(mode)
        if mode == "ansi":
            return self.text(state)
        if mode == "rgb_array":
            return self.picture(state)
        if mode == "human":
            self.show(state)
        return None

    def text(self, state: int) -> str:
        """Draw a state in characters."""
        return self.model.layout.text(state, self._reward) + "\n"

    def picture(self, state: int) -> Array:
        """Draw a state as a (height, width, 3) image."""
        self._canvas = self._canvas or _open_canvas()
        self._draw(self._canvas.figure, state)
        rgba = np.asarray(self._canvas.buffer_rgba())  # type: ignore[no-untyped-call]  # Matplotlib leaves it untyped
        return rgba[..., :3].copy()

    def show(self, state: int) -> None:
        """Draw a state in a window, and wait for the length of a frame."""
        self._window = self._window or _open_window()
        self._draw(self._window, state)
        self._window.canvas.flush_events()
        time.sleep(1 / METADATA["render_fps"])

    def close(self) -> None:
        """Release the figures."""
        if self._window is not None:
            from matplotlib import pyplot

            pyplot.close(self._window)
        self._window = None
        self._canvas = None

    @cached_property
    def _reward(self) -> Array:
        return state_reward(self.model, self.weights)

    def _draw(self, figure: "Figure", state: int) -> None:
        from forage_envs.envs.drawing import draw

        figure.clear()
        draw(self.model.layout, figure.add_subplot(), state, self._reward)
        figure.canvas.draw()

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_canvas": None, "_window": None}


def _open_canvas() -> "FigureCanvasAgg":
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    return FigureCanvasAgg(Figure(figsize=_FIGURE_INCHES, dpi=_DOTS_PER_INCH, layout="constrained"))


def _open_window() -> "Figure":
    from matplotlib import pyplot

    figure = pyplot.figure(figsize=_FIGURE_INCHES, dpi=_DOTS_PER_INCH, layout="constrained")
    if figure.canvas.required_interactive_framework:
        figure.show()
    return figure
