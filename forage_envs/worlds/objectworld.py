"""ObjectWorld (Levine, Popović and Koltun 2011), as Giwa and Lee use it."""

import math

import numpy as np

from forage_envs.errors import InputError, require_choice, require_count, require_size
from forage_envs.layout import Array
from forage_envs.model import World
from forage_envs.worlds.cells import MOVES, GridLayout, Size, grid_shape
from forage_envs.worlds.rules import rule_world

# The rule: how near, in cells, the first two outer colours must be, and what that pays.
_FIRST_COLOUR_RANGE = 3
_SECOND_COLOUR_RANGE = 2
_RULE_WEIGHTS = {"near_both": 1.0, "near_first_only": -1.0}

_CELLS_PER_OBJECT = 12  # by default, which puts 10 objects on the default grid
_MOST_COLOURS = 8  # as many as the picture has
_LONGEST_THRESHOLD = 32  # Levine's, on his 32×32 grid. More would only make a large grid's table huge
_MOST_FEATURE_VALUES = 100_000_000  # about 2.4 GB
_BYTES_PER_FEATURE_VALUE = 24


def objectworld(
    size: Size = 11,
    *,
    success: float = 0.7,
    features: str = "indicators",
    n_objects: int | None = None,
    n_colours: int = 2,
    layout_seed: int = 0,
) -> World:
    """Build `forage/ObjectWorld-v0`, a slippery grid whose reward depends on the distances to coloured objects.

    Each object has an inner and an outer colour. Only the first two outer colours matter; the rest is a distraction.

    Actions:
        0 is north, 1 west, 2 south, 3 east and 4 stay. A move off the edge stays put, and objects block nothing.

    Observations:
        The state is the agent's cell, numbered row by row. Factored, it is (row, column), scaled to [0, 1].

    Rewards:
        A cell pays when it is left: 1 if it is within 3 of outer colour 1 and within 2 of outer colour 2, −1 if only
        the first holds, and otherwise 0.

    Start:
        A cell, drawn uniformly. `reset(options={"start": (row, column)})` names one.

    Ending:
        No state is terminal. `gym.make` truncates an episode after 50 steps.

    Args:
        size: One side, or (rows, columns).
        success: The probability that the chosen move happens. The other four share the rest evenly.
        features: "indicators" are `near_both` and `near_first_only`, in which the rule is exactly linear.
            "continuous" are the distances to the nearest object of each inner and outer colour. "discrete" say whether
            each of those distances is within 1, 2, and so on up to the grid's diagonal, or 32. With the last two, the
            default weights are the least-squares fit to the rule. Every layout of one size has the same features.
        n_objects: The number of objects, at least one for each colour. By default, one for every 12 cells.
        n_colours: The number of colours, from 2 to 8.
        layout_seed: Decides where the objects stand and what colours they have.

    Returns:
        The model and its default weights.

    Example:
        >>> objectworld(features="continuous").model.feature_names
        ('inner_1', 'inner_2', 'outer_1', 'outer_2')
    """
    shape = grid_shape(size)
    require_choice("features", features, ("indicators", "continuous", "discrete"))
    require_choice("n_colours", n_colours, range(2, _MOST_COLOURS + 1))
    objects = _scatter_objects(shape, n_objects, n_colours, layout_seed)
    layout = GridLayout(walls=np.zeros(shape, bool), ends=np.zeros(shape, bool), objects=objects)

    distances = _distances_to_colours(objects, n_colours, shape)
    indicators = _indicators(distances)
    if features == "indicators":
        shown = indicators
    elif features == "continuous":
        shown = distances
    else:
        shown = _thresholds(distances, shape)
    return rule_world(layout, success, shown, indicators, _RULE_WEIGHTS)


def _scatter_objects(shape: tuple[int, int], n_objects: int | None, n_colours: int, seed: int) -> Array:
    """Give each object's row, column, inner colour and outer colour. The colours are as even as they can be."""
    n_cells = shape[0] * shape[1]
    if n_objects is None:
        n_objects = max(n_cells // _CELLS_PER_OBJECT, n_colours)
    require_count("n_objects", n_objects, least=n_colours)
    if n_objects > n_cells:
        raise InputError(f"{n_objects} objects do not fit on a grid of {shape[0]} by {shape[1]}.")

    rng = np.random.default_rng(seed)
    rows, columns = np.unravel_index(rng.choice(n_cells, n_objects, replace=False), shape)
    colours = np.arange(n_objects) % n_colours
    inner = rng.permutation(colours)
    outer = rng.permutation(colours)
    return np.column_stack([rows, columns, inner, outer])


def _distances_to_colours(objects: Array, n_colours: int, shape: tuple[int, int]) -> dict[str, Array]:
    """Give each cell's distance to the nearest object of each colour, under names such as `outer_1`."""
    from scipy.ndimage import distance_transform_edt

    rows, columns, inner, outer = objects.T
    distances = {}
    for part, colours in (("inner", inner), ("outer", outer)):
        for colour in range(n_colours):
            has_colour = colours == colour
            is_elsewhere = np.ones(shape, bool)
            is_elsewhere[rows[has_colour], columns[has_colour]] = False
            distances[f"{part}_{colour + 1}"] = distance_transform_edt(is_elsewhere).ravel()
    return distances


def _indicators(distances: dict[str, Array]) -> dict[str, Array]:
    near_first = distances["outer_1"] <= _FIRST_COLOUR_RANGE
    near_second = distances["outer_2"] <= _SECOND_COLOUR_RANGE
    return {"near_both": near_first & near_second, "near_first_only": near_first & ~near_second}


def _thresholds(distances: dict[str, Array], shape: tuple[int, int]) -> dict[str, Array]:
    """Compare each distance with 1, 2, and so on. The thresholds follow from the size, so that rewards transfer."""
    diagonal = math.hypot(shape[0] - 1, shape[1] - 1)
    longest = int(np.clip(diagonal, 1, _LONGEST_THRESHOLD))
    n_values = len(distances) * longest * math.prod(shape) * len(MOVES)
    remedy = "Use fewer colours or a smaller grid."
    require_size("This set of discrete features", n_values, _MOST_FEATURE_VALUES, _BYTES_PER_FEATURE_VALUE, remedy)
    return {
        f"{name}_within_{threshold}": distance <= threshold
        for name, distance in distances.items()
        for threshold in range(1, longest + 1)
    }
