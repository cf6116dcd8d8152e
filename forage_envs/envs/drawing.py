"""Pictures of the worlds, on Matplotlib axes. They read in greyscale, and users' names are never markup."""

from functools import singledispatch
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.patches import Circle, Polygon
from matplotlib.transforms import Affine2D

from forage_envs.layout import Array, Layout
from forage_envs.worlds import mountaincar
from forage_envs.worlds.cells import GridLayout
from forage_envs.worlds.foraging_states import ForagingLayout
from forage_envs.worlds.moves import GONE

INK, PALE, BLUE, ORANGE, GOLD = "#22303c", "#eef1f4", "#1f5fa8", "#d9662b", "#f2b705"
_OBJECT_COLOURS = (BLUE, GOLD, "#7a4b22", "#b03a8c", ORANGE, "#6cc3e0", INK, "#999999")
_HEAT = LinearSegmentedColormap.from_list("heat", ["#f7f5ee", "#a9d6c5", "#2a8c82"])
PLAIN_TEXT: Any = {"parse_math": False, "ha": "center", "va": "center", "color": INK}


@singledispatch
def draw(layout: Layout, axes: Axes, state: int, reward: Array) -> None:
    """The world in one state. `reward` is what each state pays, (S,)."""
    side = int(np.ceil(np.sqrt(len(reward))))
    shown = np.pad(reward, (0, side * side - len(reward)), constant_values=np.nan).reshape(side, side)
    draw_cells(axes, shown, "reward")
    _token(axes, state % side, state // side, size=min(24, 170 / side + 4))
    axes.set_title(f"state {layout.label(state)}", **PLAIN_TEXT)


@draw.register
def _(layout: GridLayout, axes: Axes, state: int, reward: Array) -> None:
    draw_cells(axes, np.where(layout.walls, np.nan, reward.reshape(layout.walls.shape)), "reward")
    size = 170 / max(layout.walls.shape)
    rows, columns = np.nonzero(layout.ends)
    axes.scatter(columns, rows, (1.3 * size) ** 2, marker="s", facecolors="none", edgecolors=INK, linewidths=2)
    rows, columns, inner, outer = layout.objects.T
    for colours, scale in ((outer, 1.15), (inner, 0.55)):
        axes.scatter(columns, rows, (scale * size) ** 2, [_OBJECT_COLOURS[c] for c in colours], edgecolors="white")
    row, column = divmod(state, layout.walls.shape[1])
    _token(axes, column, row, size=max(0.9 * size, 6))


@draw.register
def _(layout: ForagingLayout, axes: Axes, state: int, reward: Array) -> None:
    radius = draw_platforms(axes, layout, layout.has_food(state))
    points = np.nan_to_num(layout.points, nan=0) + np.isnan(layout.points) * np.mean(layout.array.positions, axis=0)
    alone = layout.places.shape[1] == 1
    animals = [("", ORANGE, 0.0)] if alone else [("D", BLUE, -0.42), ("S", ORANGE, 0.42)]
    for place, (letter, colour, aside) in zip(layout.places[state], animals, strict=True):
        if place != GONE:
            x, y = points[place] + (aside * radius * (len(set(layout.places[state])) == 1), 0)
            _token(axes, x, y, size=21, colour=colour)
            axes.text(x, y, letter, **PLAIN_TEXT | {"color": "white"}, weight="bold", zorder=6)


@draw.register
def _(layout: mountaincar.CarLayout, axes: Axes, state: int, reward: Array) -> None:
    def height(position: Any) -> Any:
        return 0.3 * np.sin(3 * position)

    road = np.linspace(mountaincar.LOW[0], mountaincar.HIGH[0], 200)
    axes.fill_between(road, height(road), -0.5, color="#dbe7d4")
    axes.plot(road, height(road), color=INK, linewidth=2)
    goal, top = mountaincar.GOAL, height(mountaincar.GOAL) + 0.2
    axes.plot([goal, goal], [top - 0.2, top], color=INK)
    axes.fill([goal, goal + 0.1, goal], [top, top - 0.04, top - 0.08], color=GOLD)
    position, velocity = layout.centres[state]
    seat = (
        Affine2D().rotate(np.arctan(0.9 * np.cos(3 * position))).translate(position, height(position)) + axes.transData
    )
    body = [(-0.09, 0.03), (0.09, 0.03), (0.09, 0.075), (0.05, 0.08), (0.03, 0.12), (-0.05, 0.12), (-0.09, 0.075)]
    axes.add_patch(Polygon(body, color=ORANGE, transform=seat))
    for wheel in (-0.05, 0.05):
        axes.add_patch(Circle((wheel, 0.028), 0.024, color=INK, transform=seat))
    axes.arrow(0, 0.18, 4 * velocity, 0, width=0.008, color=BLUE, transform=seat)
    axes.set_title(f"position {position:.2f}, velocity {velocity:+.3f}", **PLAIN_TEXT)
    axes.set(xlim=(-1.25, 0.65), ylim=(-0.5, 0.65), aspect="equal")
    axes.set_axis_off()


def draw_cells(axes: Axes, values: Array, label: str) -> None:
    """A heat map with a scale. Missing cells are walls."""
    image = axes.imshow(values, cmap=_HEAT)
    axes.set(xticks=[], yticks=[], facecolor=INK)
    if max(values.shape) <= 40:
        axes.hlines(np.arange(values.shape[0] + 1) - 0.5, -0.5, values.shape[1] - 0.5, color="white", linewidth=1)
        axes.vlines(np.arange(values.shape[1] + 1) - 0.5, -0.5, values.shape[0] - 0.5, color="white", linewidth=1)
    axes.spines[:].set_visible(False)
    axes.figure.colorbar(image, ax=axes, label=label, shrink=0.7)


def draw_platforms(axes: Axes, layout: ForagingLayout, has_food: Array) -> float:
    """Named platforms, with a disc of food whose size shows the amount. Returns a platform's radius."""
    points, food = np.array(layout.array.positions), np.array(layout.array.food)
    gaps = np.linalg.norm(points[:, None] - points, axis=-1)
    extent = gaps.max() or 1.0
    radius = float(np.clip(0.2 * gaps[gaps > 0].min(initial=extent), extent / 40, extent / 10))
    for name, point, amount in zip(layout.array.names, points, food * has_food / food.max(), strict=True):
        axes.add_patch(Circle(point, radius, facecolor=PALE, edgecolor=INK, linewidth=1.2, zorder=3))
        if amount:
            axes.add_patch(Circle(point, radius * (0.15 + 0.55 * amount**0.5), color=GOLD, zorder=4))
        away = point - points.mean(axis=0)
        beside = away / np.linalg.norm(away) if np.linalg.norm(away) > extent / 5 else np.array([-1, 0])
        x, y = point + 1.7 * radius * beside
        axes.text(x, y, name, **PLAIN_TEXT, fontsize=11, zorder=5)
    low, high = np.nanmin(layout.points, axis=0) - 2.4 * radius, np.nanmax(layout.points, axis=0) + 2.4 * radius
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
    axes.set_axis_off()
    return radius


def _token(axes: Axes, x: float, y: float, size: float, colour: str = ORANGE) -> None:
    axes.plot(x, y, "D", markersize=0.85 * size, color=colour, markeredgecolor="white", markeredgewidth=2, zorder=5)
