"""How every picture draws an interval: in pieces if it has gaps, and with an arrowhead where it runs off the axis."""

import math
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
from matplotlib.axes import Axes

from forage_envs.envs.drawing import BLUE, INK, PALE
from forage_envs.layout import Array
from irl.display import printable
from irl.parameters.parameter import Parameter
from irl.results.estimate import Estimate, Span

_MARGIN = 0.2  # of a weight's axis, into which an interval without an end can run
_LINE_POINTS = 2.0
_DOT_POINTS = 6.0


def pieces(estimate: Estimate) -> list[Span]:
    """List the stretches of the confidence set: its interval, less the gaps."""
    if estimate.interval is None:
        return []
    low, high = estimate.interval
    ends = [low, *chain.from_iterable(estimate.gaps), high]
    return list(zip(ends[::2], ends[1::2], strict=True))


def axis_limits(estimates: Sequence[Estimate]) -> Span:
    """Span the whole range of a parameter such as the discount; for a weight, 0 and every finite end."""
    parameter = estimates[0].parameter
    if parameter.searched_globally:
        return parameter.lower, parameter.upper
    values = [estimate.value for estimate in estimates if estimate.is_determined]
    ends = [0.0, *values, *chain.from_iterable(estimate.interval or () for estimate in estimates)]
    finite = [end for end in ends if math.isfinite(end)]
    margin = _MARGIN * (max(finite) - min(finite)) or 1.0
    left = min(finite) - margin if min(ends) < 0 else 0.0
    return left, max(finite) + margin


def draw_intervals(axes: Axes, rows: Iterable[float], estimates: Sequence[Estimate], scale: float = 1.0) -> None:
    """Draw an estimate in each row, within the axes' present limits. An undetermined one is dotted, and has no dot.

    `scale` thins the lines and the dots, for a picture with many rows.
    """
    left, right = axes.get_xlim()
    placed = list(zip(rows, estimates, strict=True))
    for is_determined, style in ((True, "solid"), (False, "dotted")):
        y, low, high = _stretches((y, row) for y, row in placed if row.is_determined == is_determined)
        ends = np.clip([low, high], left, right)
        axes.hlines(y, *ends, color=BLUE, linestyle=style, linewidth=scale * _LINE_POINTS)
        _mark(axes, [(left, row) for row in y[low < left]], "<", BLUE, scale)
        _mark(axes, [(right, row) for row in y[high > right]], ">", BLUE, scale)
    _mark(axes, [(row.value, y) for y, row in placed if row.is_determined], "o", INK, scale)


def shade(axes: Axes, estimate: Estimate, label: str | None = None) -> None:
    """Shade a confidence set behind everything else, within the axes' present limits."""
    for number, piece in enumerate(pieces(estimate)):
        low, high = np.clip(piece, *axes.get_xlim())
        axes.axvspan(low, high, color=PALE, zorder=0, label=None if number else label)


def axis_label(parameter: Parameter) -> str:
    """Name a parameter, with its owner."""
    return printable(parameter.name if parameter.owner is None else f"{parameter.owner} {parameter.name}")


def _stretches(placed: Iterable[tuple[float, Estimate]]) -> Array:
    """Give the row, the low end and the high end of every piece."""
    return np.reshape([(y, *piece) for y, estimate in placed for piece in pieces(estimate)], (-1, 3)).T


def _mark(axes: Axes, points: Sequence[tuple[float, float]], marker: str, colour: str, scale: float) -> None:
    if points:
        x, y = np.transpose(points)
        axes.plot(x, y, marker, color=colour, markersize=scale * _DOT_POINTS, markeredgewidth=0, clip_on=False)
