"""Pictures of a reward and a policy on a grid."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from forage_envs.envs.drawing import INK, draw_cells
from forage_envs.envs.rendering import state_reward
from forage_envs.errors import InputError
from forage_envs.layout import Array
from forage_envs.model import TabularModel
from forage_envs.worlds.cells import MOVES, GridLayout
from irl.parameters.values import Params
from irl.reporting.plots.figures import new_figure
from irl.simulation.behaviour import policy

_STAY = list(MOVES).index("stay")
_MOST_ARROWS = 25  # along one side; more could not be told apart, so a larger grid has them only in some cells


def maps(model: TabularModel, params: Params) -> Figure:
    """Draw a grid's reward, and its policy as arrows whose lengths are the actions' probabilities.

    Args:
        model: The task of a GridWorld or an ObjectWorld.
        params: A value for each parameter. A fit brings its own model, which then gives the policy.

    Returns:
        A figure with both panels, or with only the policy for a model that does not weigh the task's features.
        With a horizon, the policy is that of the first decision.
    """
    layout = model.layout
    if not isinstance(layout, GridLayout):
        raise InputError("Maps are drawn for GridWorld and ObjectWorld.")
    by_step = policy(model, params).reshape(-1, *layout.walls.shape, len(MOVES))
    if has_reward(model, params):
        figure = new_figure(8, 3.6)
        reward_axes, policy_axes = figure.subplots(1, 2)
        reward = state_reward(model, params).reshape(layout.walls.shape)
        draw_cells(reward_axes, np.where(layout.walls, np.nan, reward), "reward")
        reward_axes.set_title("Reward")
    else:
        figure = new_figure(4, 3.6)
        policy_axes = figure.add_subplot()
    _draw_policy(policy_axes, layout, by_step[0])
    return figure


def has_reward(model: TabularModel, params: Params) -> bool:
    """Say whether there is a weight for each of a task's features, which a user's own model need not have."""
    return all(name in params for name in model.feature_names)


def _draw_policy(axes: Axes, layout: GridLayout, chances: Array) -> None:
    """Draw (rows, columns, A) probabilities: staying as a shade, and each step as an arrow."""
    has_no_choice = layout.walls | layout.ends
    chances = np.where(has_no_choice[..., None], 0, chances)
    draw_cells(axes, np.where(layout.walls, np.nan, chances[..., _STAY]), "chance of staying")
    axes.set_title("Policy")

    stride = math.ceil(max(layout.walls.shape) / _MOST_ARROWS)
    rows, columns = np.indices(layout.walls.shape)[:, ::stride, ::stride]
    likeliest_step = np.delete(chances, _STAY, axis=-1).max() or 1.0
    longest = stride / 2  # so that arrows from neighbouring cells at most touch
    for action, (down, across) in enumerate(MOVES.values()):
        if action == _STAY:
            continue
        lengths = longest * chances[rows, columns, action] / likeliest_step
        axes.quiver(
            columns,
            rows,
            across * lengths,
            down * lengths,
            angles="xy",
            scale_units="xy",
            scale=1,
            color=INK,
            minlength=0,
        )
