"""BinaryWorld (Wulfmeier, Ondrúška and Posner 2015), whose reward no weighted sum of its features comes near."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from forage_envs.errors import require_choice
from forage_envs.layout import Array
from forage_envs.model import World
from forage_envs.worlds.cells import GridLayout, Size, grid_shape
from forage_envs.worlds.rules import rule_world

_RULE_WEIGHTS = {"four_blue": 1.0, "five_blue": -1.0}
_NEIGHBOURHOOD = ("northwest", "north", "northeast", "west", "here", "east", "southwest", "south", "southeast")
_BLUE = 0  # the first of the picture's colours


def binaryworld(size: Size = 32, *, success: float = 0.7, features: str = "indicators", layout_seed: int = 0) -> World:
    """Build `forage/BinaryWorld-v0`, a slippery grid whose reward depends on how many nearby cells are blue.

    Each cell is blue or red, as a coin falls. Pictures mark the blue ones with a dot.

    Actions:
        0 is north, 1 west, 2 south, 3 east and 4 stay. A move off the edge stays put.

    Observations:
        The state is the agent's cell, numbered row by row. Factored, it is (row, column), scaled to [0, 1].

    Rewards:
        A cell pays when it is left: 1 if exactly four of the nine cells round it, itself included, are blue, −1 if
        five are, and otherwise 0. Beyond the edge nothing is blue.

    Start:
        A cell, drawn uniformly. `reset(options={"start": (row, column)})` names one.

    Ending:
        No state is terminal. `gym.make` truncates an episode after 50 steps.

    Args:
        size: One side, or (rows, columns).
        success: The probability that the chosen move happens. The other four share the rest evenly.
        features: "indicators" are `four_blue` and `five_blue`, in which the rule is exactly linear. "discrete" say
            whether each of the nine cells is blue, and their default weights are the least-squares fit to the rule.
        layout_seed: Decides the colours.

    Returns:
        The model and its default weights.

    Example:
        >>> binaryworld(features="discrete").model.feature_names[3:6]
        ('blue_west', 'blue_here', 'blue_east')
    """
    shape = grid_shape(size)
    require_choice("features", features, ("indicators", "discrete"))
    is_blue = np.random.default_rng(layout_seed).random(shape) < 0.5
    rows, columns = np.nonzero(is_blue)
    colours = np.full(len(rows), _BLUE)
    objects = np.column_stack([rows, columns, colours, colours])
    layout = GridLayout(walls=np.zeros(shape, bool), ends=np.zeros(shape, bool), objects=objects)

    neighbourhood = _neighbourhood(is_blue)
    n_blue = np.sum(list(neighbourhood.values()), axis=0)
    indicators = {"four_blue": n_blue == 4, "five_blue": n_blue == 5}
    shown = indicators if features == "indicators" else neighbourhood
    return rule_world(layout, success, shown, indicators, _RULE_WEIGHTS)


def _neighbourhood(is_blue: Array) -> dict[str, Array]:
    """Say, for every cell, whether each of the nine round it is blue, under names such as `blue_north`."""
    windows = sliding_window_view(np.pad(is_blue, 1), (3, 3)).reshape(is_blue.size, len(_NEIGHBOURHOOD))
    return {f"blue_{place}": column for place, column in zip(_NEIGHBOURHOOD, windows.T, strict=True)}
