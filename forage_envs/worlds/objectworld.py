"""ObjectWorld (Levine, Popović and Koltun 2011), as Giwa and Lee use it.

Objects have an inner and an outer colour. A cell pays 1 if it is within 3 of outer colour 1 and within 2 of outer
colour 2, and −1 if only the first holds. All else is a distraction.
"""

import numpy as np

from forage_envs.errors import InputError, require_choice, require_count, require_size
from forage_envs.layout import Array
from forage_envs.model import TabularModel, World
from forage_envs.worlds.cells import MOVES, GridLayout, grid_shape, neighbours, slippery

_MOST_COLOURS = 8
_MOST_VALUES = 100_000_000


def objectworld(
    size: int = 11,
    *,
    success: float = 0.7,
    features: str = "indicators",
    n_objects: int | None = None,
    n_colours: int = 2,
    layout_seed: int = 0,
) -> World:
    """features: "indicators", in which the rule is exactly linear; "continuous", the distance to each colour; or
    "discrete", those distances against each whole threshold. The last two default to the nearest linear reward."""
    shape = grid_shape(size)
    require_choice("features", features, ("indicators", "continuous", "discrete"))
    require_choice("n_colours", n_colours, range(2, _MOST_COLOURS + 1))
    count = max(shape[0] * shape[1] // 12, n_colours) if n_objects is None else n_objects
    require_count("n_objects", count, least=n_colours)
    if count > shape[0] * shape[1]:
        raise InputError(f"{count} objects do not fit on a grid of {shape[0]} by {shape[1]}.")

    rng = np.random.default_rng(layout_seed)
    cells = np.unravel_index(rng.choice(shape[0] * shape[1], count, replace=False), shape)
    inner, outer = (rng.permutation(np.arange(count) % n_colours) for _ in range(2))
    layout = GridLayout(np.zeros(shape, bool), np.zeros(shape, bool), np.column_stack([*cells, inner, outer]))
    distances = {
        f"{side}_{colour + 1}": _distance_to(layout.objects[colours == colour], shape)
        for side, colours in (("inner", inner), ("outer", outer))
        for colour in range(n_colours)
    }
    first, second = distances["outer_1"] <= 3, distances["outer_2"] <= 2
    columns, weights = {"near_both": first & second, "near_first_only": first & ~second}, np.array([1.0, -1.0])
    values = np.column_stack(list(columns.values()))
    if features != "indicators":
        columns, rule = distances if features == "continuous" else _thresholds(distances), values @ weights
        values = np.column_stack(list(columns.values()))
        weights = np.linalg.lstsq(np.column_stack([values, np.ones(len(rule))]), rule)[0][:-1]
    transitions = slippery(neighbours(layout.walls), success)
    model = TabularModel(transitions, values, list(columns), state_labels=layout, action_labels=list(MOVES))
    return World(model, dict(zip(columns, weights.tolist(), strict=True)))


def _distance_to(objects: Array, shape: tuple[int, int]) -> Array:
    from scipy.ndimage import distance_transform_edt

    elsewhere = np.ones(shape, bool)
    elsewhere[objects[:, 0], objects[:, 1]] = False
    return distance_transform_edt(elsewhere).ravel()


def _thresholds(distances: dict[str, Array]) -> dict[str, Array]:
    """Thresholds that every cell meets say nothing, and are left out."""
    entries = int(sum(d.max() * d.size * len(MOVES) for d in distances.values()))
    require_size("This set of discrete features", entries, _MOST_VALUES, 24, "Use more objects or a smaller grid.")
    return {f"{name}_within_{k}": d <= k for name, d in distances.items() for k in range(1, int(np.ceil(d.max())))}
