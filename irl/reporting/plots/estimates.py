"""Pictures of estimates and their intervals. They need neither a fit's trials nor its model."""

import math
from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.interpolate import pchip_interpolate

from forage_envs.envs.drawing import BLUE, INK
from forage_envs.errors import InputError, listed
from irl.inference.curve import ProfileCurve
from irl.reporting.plots.figures import new_figure, open_frame, row_chart
from irl.reporting.plots.intervals import axis_label, axis_limits, draw_intervals, shade
from irl.results.estimate import Estimate
from irl.results.fit import Fit

_PANEL_INCHES = 3.2
_MOST_COLUMNS = 2  # more would make the text too small at the width of a page
_CURVE_POINTS = 300  # enough for the curve to look smooth
# A profile is shown down to several cutoffs, and at least this far, so that a lower peak can be seen.
_DEPTH_IN_CUTOFFS = 4
_LEAST_DEPTH = 10
_HEADROOM = 1 / 15  # of the depth, for the estimate's marker


def profile(fit: Fit) -> Figure:
    """Draw how the log-likelihood falls away from the best discount, with the 95% set shaded.

    Args:
        fit: A fit, which may have been loaded from a file.

    Returns:
        A figure with a panel for each parameter that was searched globally, such as each animal's discount.
    """
    if not fit.profiles:
        reason = "its discount was not searched" if fit.discounts else "none of its parameters was searched globally"
        raise InputError(f"This fit has no profile, since {reason}.")
    n_columns = min(len(fit.profiles), _MOST_COLUMNS)
    n_rows = math.ceil(len(fit.profiles) / n_columns)
    figure = new_figure(_PANEL_INCHES * (n_columns + 1), _PANEL_INCHES * n_rows)
    for panel, (key, curve) in enumerate(fit.profiles.items(), start=1):
        _draw_profile(figure.add_subplot(n_rows, n_columns, panel), fit.parameters[key], curve)
    return figure


def _draw_profile(axes: Axes, estimate: Estimate, curve: ProfileCurve) -> None:
    depth = max(_DEPTH_IN_CUTOFFS * curve.cutoff, _LEAST_DEPTH)
    # Infinity cannot be interpolated, and anything below the picture looks the same.
    shortfall = np.nan_to_num(curve.shortfall, posinf=2 * depth)
    x = np.union1d(curve.x, np.linspace(curve.x[0], curve.x[-1], _CURVE_POINTS))
    axes.plot(x, -pchip_interpolate(curve.x, shortfall, x), color=BLUE)
    axes.axhline(-curve.cutoff, color=INK, linestyle="--", linewidth=1, label="95% cutoff")
    if estimate.is_determined:
        axes.plot(estimate.value, 0, "v", color=INK, clip_on=False, label="estimate")

    axes.set_xlim(estimate.parameter.lower, estimate.parameter.upper)
    shade(axes, estimate)
    axes.set_ylim(-depth, _HEADROOM * depth)
    axes.set_xlabel(axis_label(estimate.parameter), parse_math=False)
    axes.set_ylabel("log-likelihood, from the best")
    axes.legend(frameon=False, loc="best")
    open_frame(axes)


def groups(fits: Mapping[str, Fit], parameter: str = "discount", pooled: Fit | None = None) -> Figure:
    """Draw one parameter of several groups or individuals, side by side.

    Args:
        fits: Each one's fit, under the name to show.
        parameter: The key of a parameter that they all have, such as `food` or `dominant.discount`.
        pooled: The fit to all of their trials together, whose interval is shaded.

    Returns:
        A figure with a row for each fit. A value that is not determined has a dotted interval, and no dot.
        Values that are ruled out within an interval are left as a gap.
    """
    if not fits:
        raise InputError("There are no fits to draw.")
    estimates = [_estimate_of(parameter, name, fit) for name, fit in fits.items()]
    figure, axes, rows = row_chart([f"{name} ({fit.n_trials:,})" for name, fit in fits.items()])
    axes.set_xlim(axis_limits(estimates))
    if pooled is not None and parameter in pooled.intervals:
        shade(axes, pooled.parameters[parameter], "median individual" if pooled.is_population else "pooled interval")
        figure.legend(frameon=False, loc="outside upper right")
    draw_intervals(axes, rows, estimates)
    name = axis_label(estimates[0].parameter)
    axes.set_xlabel(f"{name}, with 95% intervals (trials in brackets)", parse_math=False)
    return figure


def _estimate_of(key: str, name: str, fit: Fit) -> Estimate:
    if key not in fit.parameters:
        raise InputError(f"The fit {name!r} has no parameter {key!r}. Its parameters are {listed(fit)}.")
    return fit.parameters[key]
