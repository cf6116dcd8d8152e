"""Each function returns a Matplotlib figure that reads in greyscale. Users' names are drawn as typed."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch
from scipy.interpolate import pchip_interpolate

from forage_envs.envs.drawing import BLUE, INK, PALE, draw_cells, draw_platforms
from forage_envs.envs.rendering import state_reward
from forage_envs.errors import InputError
from forage_envs.layout import Array
from forage_envs.model import TabularModel
from forage_envs.worlds.cells import MOVES, GridLayout
from forage_envs.worlds.foraging_states import ForagingLayout
from irl.display import printable
from irl.parameters.values import Params
from irl.results.fit import Fit
from irl.simulation.behaviour import policy
from irl.studies.routes import RouteCount, route_frequencies

_BAND = "#c9d3dd"


def profile(fit: Fit) -> Figure:
    """How the log-likelihood falls away from the best discount, with the 95% set shaded."""
    if not fit.profiles:
        raise InputError("This fit has no profile, since its discount was not searched.")
    figure = _figure(3.2 + 3.2 * len(fit.profiles), 3.2)
    for axes, (name, curve) in zip(
        figure.subplots(1, len(fit.profiles), squeeze=False)[0], fit.profiles.items(), strict=True
    ):
        if name in fit.intervals:
            low, high = fit.intervals[name]
            for ends in np.reshape([low, *np.ravel(fit.gaps.get(name, [])), high], (-1, 2)):
                axes.axvspan(*ends, color=PALE)
        between = np.union1d(curve.x, np.linspace(0, curve.x[-1], 300))
        axes.plot(between, -pchip_interpolate(curve.x, curve.shortfall, between), color=BLUE)
        axes.axhline(-curve.cutoff, color=INK, linestyle="--", linewidth=1, label="95% cutoff")
        if fit.parameters[name].is_determined:
            axes.plot(fit[name], 0, "v", color=INK, clip_on=False, label="estimate")
        depth = max(4 * curve.cutoff, 10)
        axes.set(
            xlim=(0, 1),
            ylim=(-depth, depth / 15),
            xlabel=name.replace(".", " "),
            ylabel="log-likelihood, from the best",
        )
        axes.legend(frameon=False, loc="best")
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def groups(fits: Mapping[str, Fit], parameter: str = "discount", pooled: Fit | None = None) -> Figure:
    """Groups or individuals side by side. An undetermined value has an interval but no dot."""
    figure = _figure(6.4, 1 + 0.28 * len(fits))
    axes = figure.add_subplot()
    spans = np.array([fit.intervals.get(parameter, (fit[parameter],) * 2) for fit in fits.values()])
    finite = np.append(spans[np.isfinite(spans)], 0)
    left, right = (
        (0, 1) if parameter.endswith("discount") else (finite.min(), finite.max() + 0.2 * np.ptp(finite) + 1e-9)
    )
    if pooled is not None and parameter in pooled.intervals:
        axes.axvspan(*np.clip(pooled.intervals[parameter], left, right), color=PALE, label="pooled interval")
        figure.legend(frameon=False, loc="outside upper right")
    for row, (fit, ends) in enumerate(zip(fits.values(), spans, strict=True)):
        known = fit.parameters[parameter].is_determined
        axes.plot(np.clip(ends, left, right), [row, row], "-" if known else ":", color=BLUE, linewidth=2)
        axes.plot([fit[parameter]] * known, [row] * known, "o", color=INK, clip_on=False)
    _name_rows(axes, [f"{name} ({fit.n_trials:,})" for name, fit in fits.items()])
    axes.set_xlim(left, right)
    axes.set_xlabel(f"{parameter.replace('.', ' ')}, with 95% intervals (trials in brackets)", parse_math=False)
    return figure


def routes(fit: Fit, counts: Sequence[RouteCount] | None = None) -> Figure:
    """The commonest routes: observed counts against the bands of simulated studies."""
    rows = route_frequencies(fit) if counts is None else counts
    figure = _figure(6.4, 1.2 + 0.28 * len(rows))
    axes, places = figure.add_subplot(), np.arange(len(rows))
    names, observed, predicted, low, high = zip(*rows, strict=True)
    axes.hlines(places, low, high, color=_BAND, linewidth=8, label="95% of simulations")
    axes.plot(predicted, places, "|", color=BLUE, markersize=10, markeredgewidth=2, label="predicted")
    axes.plot(observed, places, "o", color=INK, clip_on=False, label="observed")
    _name_rows(axes, names)
    axes.set(xlabel="trials", xlim=(0, None))
    figure.legend(frameon=False, loc="outside upper right", ncols=3)
    return figure


def moves(fit: Fit) -> Figure:
    """The array with most trials. Arrows show the moves made, and those predicted from the same situations."""
    world, data = max(fit.require_data(), key=lambda pair: len(pair[1]))
    layout = world.layout
    if not isinstance(layout, ForagingLayout):
        raise InputError("Moves are drawn on arrays of platforms. For a grid, use maps.")
    names = [f"{role}, " for role in world.roles] or [""]
    animals = list(zip(names, data.by_mover(world), fit.model.policies(world, fit), strict=True))
    figure, n = _figure(7, 3.7 * len(animals)), len(layout.array)
    for i, (panels, (who, own, chances)) in enumerate(
        zip(figure.subplots(len(animals), 2, squeeze=False), animals, strict=True)
    ):
        flows = np.zeros((2, len(layout.place_names), world.n_actions))
        np.add.at(flows[0], (layout.places[own.state, i], own.action), 1)
        np.add.at(
            flows[1],
            layout.places[own.state, i],
            chances[own.state] if chances.ndim == 2 else chances[own.step, own.state],
        )
        between = flows[:, :n, :n] * (1 - np.eye(n))
        for axes, shares, title in zip(panels, between / max(between.max(), 1), ("observed", "predicted"), strict=True):
            _arrows(axes, layout, shares)
            axes.set_title(f"{who}{title}".capitalize())
    return figure


def maps(model: TabularModel, params: Params) -> Figure:
    """A grid's reward, and its policy as arrows whose lengths are the actions' probabilities."""
    layout = model.layout
    if not isinstance(layout, GridLayout):
        raise InputError("Maps are drawn for GridWorld and ObjectWorld.")
    figure, shape = _figure(8, 3.6), layout.walls.shape
    chances = policy(model, params).reshape(-1, *shape, len(MOVES))[0] * ~(layout.walls | layout.ends)[..., None]
    left, right = figure.subplots(1, 2)
    draw_cells(left, np.where(layout.walls, np.nan, state_reward(model, params).reshape(shape)), "reward")
    draw_cells(right, np.where(layout.walls, np.nan, chances[..., -1]), "chance of staying")
    every = -(-max(shape) // 25)
    rows, columns = np.indices(shape)[:, ::every, ::every]
    for action, (down, across) in enumerate(list(MOVES.values())[:-1]):
        length = 0.5 * every * chances[::every, ::every, action] / chances[..., :-1].max()
        right.quiver(
            columns,
            rows,
            across * length,
            down * length,
            angles="xy",
            scale_units="xy",
            scale=1,
            color=INK,
            minlength=0,
        )
    left.set_title("Reward")
    right.set_title("Policy")
    return figure


def _arrows(axes: Any, layout: ForagingLayout, shares: Array) -> None:
    radius = draw_platforms(axes, layout, np.ones(len(shares), bool))
    for origin, target in np.argwhere(shares > 0.02):
        start, end = layout.points[origin], layout.points[target]
        inset, share = 1.15 * radius * (end - start) / max(np.linalg.norm(end - start), 1e-9), shares[origin, target]
        style: Any = {"arrowstyle": "-|>", "connectionstyle": "arc3,rad=0.2", "mutation_scale": 7 + 8 * share}
        axes.add_patch(
            FancyArrowPatch(
                start + inset, end - inset, linewidth=4.5 * share, color=BLUE, alpha=0.35 + 0.6 * share, **style
            )
        )


def _name_rows(axes: Any, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), list(map(printable, names)), parse_math=False)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.spines[["top", "right"]].set_visible(False)


def _figure(width: float, height: float) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")
