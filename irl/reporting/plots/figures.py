"""What the pictures share. Sizes are in inches."""

import textwrap
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from forage_envs.layout import Array
from irl.display import printable

_LINE_HEIGHT = 0.18  # of 10-point text, with its leading
_ROW_GAP = 0.13
_MARGINS = 1.2  # above and below the rows, for a legend and the axis
_LETTER_WIDTH = 0.08  # a little over the mean, at 10 points
_AXIS_WIDTH = 4.4  # the least that is left beside the names
_LEAST_WIDTH = 6.4  # Matplotlib's default
_LONGEST_LINE = 44  # characters, so that the names take less than half of the picture


class RowChart(NamedTuple):
    """An empty chart with a named row for each item, from the top down."""

    figure: Figure
    axes: Axes
    y: Array  # of each row


def new_figure(width: float, height: float) -> Figure:
    """Make a figure that pyplot does not know of, so that no window opens and nothing has to be closed."""
    return Figure(figsize=(width, height), layout="constrained")


def row_chart(names: Sequence[str]) -> RowChart:
    """Lay out a row for each name. A long name wraps, and its row and the figure grow to hold it."""
    wrapped = [textwrap.wrap(printable(name), _LONGEST_LINE) or [""] for name in names]
    heights = np.array([_ROW_GAP + _LINE_HEIGHT * len(lines) for lines in wrapped])
    names_width = _LETTER_WIDTH * max((len(line) for lines in wrapped for line in lines), default=0)
    figure = new_figure(max(names_width + _AXIS_WIDTH, _LEAST_WIDTH), heights.sum() + _MARGINS)

    axes = figure.add_subplot()
    middles = np.cumsum(heights) - heights / 2
    axes.set_yticks(middles, ["\n".join(lines) for lines in wrapped], parse_math=False)
    axes.set_ylim(heights.sum(), 0)
    open_frame(axes)
    return RowChart(figure, axes, middles)


def open_frame(axes: Axes) -> None:
    """Keep only the two sides of the frame that have scales."""
    axes.spines[["top", "right"]].set_visible(False)
