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
_PANEL_WIDTH = 2.4  # of each, where there are several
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


def row_chart(names: Sequence[str], n_panels: int = 1) -> RowChart:
    """Lay out a row for each name. A long name wraps, and its row and the figure grow to hold it.

    Further panels share the rows, and are found in `figure.axes`.
    """
    wrapped = _wrapped(names)
    names_width = _LETTER_WIDTH * max((len(line) for lines in wrapped for line in lines), default=0)
    width = max(names_width + max(_AXIS_WIDTH, n_panels * _PANEL_WIDTH), _LEAST_WIDTH)
    figure = new_figure(width, _row_heights(wrapped).sum() + _MARGINS)
    first, *others = figure.subplots(1, n_panels, sharey=True, squeeze=False)[0]
    for axes in others:
        open_frame(axes)
    return RowChart(figure, first, label_rows(first, names))


def label_rows(axes: Axes, names: Sequence[str]) -> Array:
    """Give some axes a row for each name, from the top down, and return the rows' heights on them."""
    wrapped = _wrapped(names)
    heights = _row_heights(wrapped)
    middles: Array = np.cumsum(heights) - heights / 2
    axes.set_yticks(middles, ["\n".join(lines) for lines in wrapped], parse_math=False)
    axes.set_ylim(heights.sum(), 0)
    open_frame(axes)
    return middles


def _wrapped(names: Sequence[str]) -> list[list[str]]:
    return [textwrap.wrap(printable(name), _LONGEST_LINE) or [""] for name in names]


def _row_heights(wrapped: Sequence[Sequence[str]]) -> Array:
    return np.array([_ROW_GAP + _LINE_HEIGHT * len(lines) for lines in wrapped])


def open_frame(axes: Axes) -> None:
    """Keep only the two sides of the frame that have scales."""
    axes.spines[["top", "right"]].set_visible(False)
