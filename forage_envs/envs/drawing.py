"""Pictures of the worlds, on Matplotlib axes. They read in greyscale, and users' names are never markup."""

from functools import singledispatch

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

INK = "#22303c"
PALE = "#eef1f4"
BLUE = "#1f5fa8"
ORANGE = "#d9662b"
GOLD = "#f2b705"
_GRASS = "#dbe7d4"
_OBJECT_COLOURS = (BLUE, GOLD, "#7a4b22", "#b03a8c", ORANGE, "#6cc3e0", INK, "#999999")
_HEAT = LinearSegmentedColormap.from_list("heat", ["#f7f5ee", "#a9d6c5", "#2a8c82"])

# Markers on a grid are sized in points: this, divided by the number of cells along the grid's longer side.
_GRID_MARKER_POINTS = 170
_MOST_RULED_CELLS = 40  # along a side; the lines between more cells than this would hide their colours

_ANIMAL_POINTS = 21
_SHARING_OFFSET = 0.42  # how far aside each of two animals on one platform stands, in radii
_NAME_OFFSET = 1.7  # from a platform's centre to its name, in radii
_MARGIN = 2.4  # round the array, in radii, which leaves room for the names

_HILL_HEIGHT = 0.3
_FLAG_HEIGHT = 0.2
_CAR_BODY = [(-0.09, 0.03), (0.09, 0.03), (0.09, 0.075), (0.05, 0.08), (0.03, 0.12), (-0.05, 0.12), (-0.09, 0.075)]
_CAR_WHEELS = [(-0.05, 0.028), (0.05, 0.028)]


@singledispatch
def draw(layout: Layout, axes: Axes, state: int, reward: Array) -> None:
    """Draw a world in one state. `reward` is what each state pays, (S,).

    A world without a picture of its own has its states laid out in a square.
    """
    side = int(np.ceil(np.sqrt(len(reward))))
    square = np.pad(reward, (0, side * side - len(reward)), constant_values=np.nan).reshape(side, side)
    draw_cells(axes, square, "reward")
    row, column = divmod(state, side)
    _draw_agent(axes, column, row, size=min(24, _GRID_MARKER_POINTS / side + 4))
    _set_title(axes, f"state {layout.label(state)}")


@draw.register
def _draw_grid(layout: GridLayout, axes: Axes, state: int, reward: Array) -> None:
    shape = layout.walls.shape
    draw_cells(axes, np.where(layout.walls, np.nan, reward.reshape(shape)), "reward")
    size = _GRID_MARKER_POINTS / max(shape)

    rows, columns = np.nonzero(layout.ends)
    axes.scatter(columns, rows, s=(1.3 * size) ** 2, marker="s", facecolors="none", edgecolors=INK, linewidths=2)

    rows, columns, inner, outer = layout.objects.T
    for colour_numbers, diameter in ((outer, 1.15 * size), (inner, 0.55 * size)):
        colours = [_OBJECT_COLOURS[number] for number in colour_numbers]
        axes.scatter(columns, rows, s=diameter**2, c=colours, edgecolors="white")

    row, column = divmod(state, shape[1])
    _draw_agent(axes, column, row, size=max(0.9 * size, 6))


@draw.register
def _draw_foraging(layout: ForagingLayout, axes: Axes, state: int, reward: Array) -> None:
    radius = draw_platforms(axes, layout, layout.has_food(state))
    centre = np.mean(layout.array.positions, axis=0)
    points = np.where(np.isnan(layout.points), centre, layout.points)  # a place without coordinates goes in the middle
    if layout.n_animals == 1:
        _draw_animal(axes, points, layout.places[state, 0], ORANGE)
        return
    dominant, subordinate = layout.places[state]
    aside = _SHARING_OFFSET * radius if dominant == subordinate else 0.0
    _draw_animal(axes, points, dominant, BLUE, letter="D", aside=-aside)
    _draw_animal(axes, points, subordinate, ORANGE, letter="S", aside=aside)


@draw.register
def _draw_mountain(layout: mountaincar.CarLayout, axes: Axes, state: int, reward: Array) -> None:
    road = np.linspace(mountaincar.LOW[0], mountaincar.HIGH[0], 200)
    heights = _HILL_HEIGHT * mountaincar.altitude(road)
    axes.fill_between(road, heights, -0.5, color=_GRASS)
    axes.plot(road, heights, color=INK, linewidth=2)

    goal = mountaincar.GOAL
    foot = _HILL_HEIGHT * mountaincar.altitude(goal)
    top = foot + _FLAG_HEIGHT
    axes.plot([goal, goal], [foot, top], color=INK)
    axes.fill([goal, goal + 0.1, goal], [top, top - 0.04, top - 0.08], color=GOLD)

    position, velocity = layout.centres[state]
    _draw_car(axes, position, velocity)
    _set_title(axes, f"position {position:.2f}, velocity {velocity:+.3f}")
    axes.set(xlim=(-1.25, 0.65), ylim=(-0.5, 0.65), aspect="equal")
    axes.set_axis_off()


def _draw_car(axes: Axes, position: float, velocity: float) -> None:
    """Draw the car on the road, under an arrow that shows its velocity."""
    height = float(_HILL_HEIGHT * mountaincar.altitude(position))
    slope = _HILL_HEIGHT * 3 * np.cos(3 * position)  # the derivative of the height
    on_road = Affine2D().rotate(np.arctan(slope)).translate(position, height) + axes.transData
    axes.add_patch(Polygon(_CAR_BODY, color=ORANGE, transform=on_road))
    for wheel in _CAR_WHEELS:
        axes.add_patch(Circle(wheel, radius=0.024, color=INK, transform=on_road))
    axes.arrow(x=0, y=0.18, dx=4 * velocity, dy=0, width=0.008, color=BLUE, transform=on_road)


def draw_cells(axes: Axes, values: Array, label: str) -> None:
    """Draw a heat map with a scale. Missing cells are walls."""
    image = axes.imshow(values, cmap=_HEAT)
    axes.set(xticks=[], yticks=[], facecolor=INK)
    if max(values.shape) <= _MOST_RULED_CELLS:
        row_edges = np.arange(values.shape[0] + 1) - 0.5
        column_edges = np.arange(values.shape[1] + 1) - 0.5
        axes.hlines(row_edges, column_edges[0], column_edges[-1], color="white", linewidth=1)
        axes.vlines(column_edges, row_edges[0], row_edges[-1], color="white", linewidth=1)
    axes.spines[:].set_visible(False)
    axes.figure.colorbar(image, ax=axes, label=label, shrink=0.7)


def draw_platforms(axes: Axes, layout: ForagingLayout, has_food: Array) -> float:
    """Draw named platforms, each with a disc of food whose size shows the amount. Gives a platform's radius."""
    points = np.array(layout.array.positions)
    distances = np.linalg.norm(points[:, None] - points, axis=-1)
    extent = distances.max() or 1.0
    closest = distances[distances > 0].min(initial=extent)
    radius = float(np.clip(0.2 * closest, extent / 40, extent / 10))

    food = np.array(layout.array.food)
    shares = np.where(has_food, food / food.max(), 0)
    for name, point, share in zip(layout.array.names, points, shares, strict=True):
        axes.add_patch(Circle(point, radius, facecolor=PALE, edgecolor=INK, linewidth=1.2, zorder=3))
        if share:
            axes.add_patch(Circle(point, radius * (0.15 + 0.55 * share**0.5), color=GOLD, zorder=4))
        x, y = point + _NAME_OFFSET * radius * _name_direction(point - points.mean(axis=0), extent)
        axes.text(x, y, name, parse_math=False, ha="center", va="center", color=INK, fontsize=11, zorder=5)

    low = np.nanmin(layout.points, axis=0) - _MARGIN * radius
    high = np.nanmax(layout.points, axis=0) + _MARGIN * radius
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
    axes.set_axis_off()
    return radius


def _name_direction(from_centre: Array, extent: float) -> Array:
    """Point away from the array's centre, or to the left for a platform near the centre."""
    distance = float(np.linalg.norm(from_centre))
    return from_centre / distance if distance > extent / 5 else np.array([-1, 0])


def _draw_animal(axes: Axes, points: Array, place: int, colour: str, letter: str = "", aside: float = 0.0) -> None:
    if place == GONE:
        return
    x, y = points[place]
    _draw_agent(axes, x + aside, y, size=_ANIMAL_POINTS, colour=colour)
    axes.text(x + aside, y, letter, ha="center", va="center", color="white", weight="bold", zorder=6)


def _draw_agent(axes: Axes, x: float, y: float, size: float, colour: str = ORANGE) -> None:
    axes.plot(x, y, "D", markersize=0.85 * size, color=colour, markeredgecolor="white", markeredgewidth=2, zorder=5)


def _set_title(axes: Axes, title: str) -> None:
    axes.set_title(title, parse_math=False, ha="center", va="center", color=INK)
