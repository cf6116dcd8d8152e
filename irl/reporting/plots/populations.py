"""Pictures of how a fit's parameters vary. They need neither its trials nor its model."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from forage_envs.envs.drawing import BLUE, INK, PALE
from forage_envs.errors import InputError, listed
from forage_envs.layout import Array
from irl.inference.status import Status
from irl.parameters.links import from_link, link_slope, to_link
from irl.parameters.parameter import Parameter
from irl.reporting.plots.figures import label_rows, new_figure, open_frame, row_chart
from irl.reporting.plots.intervals import axis_label, axis_limits, draw_intervals, shade
from irl.results.estimate import Estimate
from irl.results.fit import Fit
from irl.results.variation import Coefficient, Individual

MOST_NAMED = 40  # individuals; the names of more would not fit on a page
PANELS_ACROSS = 3  # more would make the text too small at the width of a page

_PANEL_INCHES = 2.6
_LEAST_WIDTH = 5.0  # inches, so that one panel has room for its legend
_RANKED_HEIGHT = 4.8  # inches, however many individuals there are
_THINNEST = 0.2  # of the usual lines and dots; anything thinner vanishes in print
_SCORES = np.linspace(-3.5, 3.5, 281)  # standard deviations at which a density is drawn; they hold 99.95% of it
_CENTRAL_SCORES = 1.5  # a density's axis is fitted to these, since a logit-normal one may soar at its very ends
_HEADROOM = 1.25
_EFFECT_INCHES = 0.4  # for each row
_EFFECT_AXIS_INCHES = 0.8
_EFFECTS_WIDTH = 7.0
_MEDIAN_BAND = "95% interval of the median individual"


def individuals(fit: Fit, parameters: Sequence[str] | None = None) -> Figure:
    """Draw each individual of a population, with its 95% intervals.

    Args:
        fit: A fit to a population, which may have been loaded from a file.
        parameters: The keys of those to draw. By default, up to three, with the discount first.

    Returns:
        A figure with a panel for each parameter. Up to 40 individuals are named, with their numbers of trials, in the
        order of the first panel. More are ranked within each panel.
    """
    everyone = _everyone(fit)
    keys = _chosen(fit, parameters, PANELS_ACROSS)
    draw = _named_individuals if len(everyone) <= MOST_NAMED else _ranked_individuals
    figure = draw(everyone, keys)
    for axes, key in zip(figure.axes, keys, strict=True):
        shade(axes, fit.parameters[key], _MEDIAN_BAND)
        axes.set_xlabel(axis_label(fit.parameters[key].parameter), parse_math=False)
    _one_legend(figure)
    return figure


def distribution(fit: Fit, parameters: Sequence[str] | None = None) -> Figure:
    """Draw a population's fitted density on the parameters' own scales, with the individuals' estimates beneath it.

    Args:
        fit: A fit to a population, which may have been loaded from a file.
        parameters: The keys of those to draw. By default, up to nine, with the discount first.

    Returns:
        A figure with a panel for each parameter. One whose median or spread is not determined has no density.
    """
    everyone = _everyone(fit)
    keys = _chosen(fit, parameters, PANELS_ACROSS**2)
    n_columns = min(len(keys), PANELS_ACROSS)
    n_rows = math.ceil(len(keys) / n_columns)
    figure = new_figure(max(_PANEL_INCHES * n_columns, _LEAST_WIDTH), _PANEL_INCHES * n_rows)
    for panel, key in enumerate(keys, start=1):
        axes = figure.add_subplot(n_rows, n_columns, panel)
        own = [individual.values[key] for individual in everyone.values() if key in individual.values]
        has_density = _draw_density(axes, fit.parameters[key], _spread_of(fit, key))
        _draw_estimates(axes, [estimate.value for estimate in own if estimate.is_determined])
        if fit.parameters[key].parameter.searched_globally or not has_density:
            axes.set_xlim(axis_limits(own))  # else it would magnify the rounding between values that are all alike
        axes.set_xlabel(axis_label(fit.parameters[key].parameter), parse_math=False)
        axes.set_yticks([])
        axes.spines[["left", "top", "right"]].set_visible(False)
    _one_legend(figure)
    return figure


def effects(fit: Fit) -> Figure:
    """Draw the effect of each covariate, with its 95% interval.

    Args:
        fit: A fit with formulas, which may have been loaded from a file.

    Returns:
        A figure with a panel for each parameter that has a formula, on its link scale.
    """
    if fit.variation is None or not fit.variation.effects:
        raise InputError('This fit has no effects. Give it a formula, such as vary=["discount ~ sex"].')
    by_parameter: dict[Parameter, list[Coefficient]] = {}
    for effect in fit.variation.effects:
        by_parameter.setdefault(effect.parameter, []).append(effect)
    n_terms = [len(terms) for terms in by_parameter.values()]
    figure = new_figure(_EFFECTS_WIDTH, _EFFECT_INCHES * sum(n_terms) + _EFFECT_AXIS_INCHES * len(n_terms))
    panels = figure.subplots(len(n_terms), squeeze=False, height_ratios=n_terms)[:, 0]
    for axes, (parameter, terms) in zip(panels, by_parameter.items(), strict=True):
        rows = label_rows(axes, [str(effect.term) for effect in terms])
        estimates = [_as_weight(effect) for effect in terms]
        reach = np.abs(axis_limits(estimates)).max()
        axes.set_xlim(-reach, reach)
        axes.axvline(0, color=INK, linestyle="--", linewidth=1)
        draw_intervals(axes, rows, estimates)
        scale = "" if parameter.is_weight else f", on the {parameter.link} scale"
        axes.set_xlabel(f"effect on {axis_label(parameter)}{scale}", parse_math=False)
    return figure


def varying_keys(fit: Fit) -> list[str]:
    """List the parameters of which individuals have their own values, with those like the discount first."""
    keys = dict.fromkeys(key for individual in _everyone(fit).values() for key in individual.values)
    return sorted(keys, key=lambda key: not fit.parameters[key].parameter.searched_globally)


def centre_on_link(median: Estimate, spread: Coefficient | None) -> float | None:
    """Give the mean on the link scale of a distribution that the data determine, and otherwise None."""
    if spread is None or not (median.is_determined and spread.is_determined):
        return None
    centre = float(to_link(median.parameter, median.value))
    return centre if math.isfinite(centre) else None


def _everyone(fit: Fit) -> Mapping[str, Individual]:
    if fit.variation is None or not fit.is_population:
        raise InputError("This fit is pooled. Fit a population, or draw groups(irl.fit_individuals(fit)).")
    return fit.variation.individuals


def _chosen(fit: Fit, parameters: Sequence[str] | None, most_by_default: int) -> list[str]:
    varying = varying_keys(fit)
    if parameters is None:
        parameters = varying[:most_by_default]
    keys = [parameters] if isinstance(parameters, str) else list(parameters)
    if not keys or not set(keys) <= set(varying):
        raise InputError(f"Choose among the parameters that differ between individuals: {listed(varying)}.")
    return keys


def _named_individuals(everyone: Mapping[str, Individual], keys: Sequence[str]) -> Figure:
    names = sorted(everyone, key=lambda name: _rank(everyone[name].values.get(keys[0])))
    figure, first_panel, rows = row_chart([f"{name} ({everyone[name].n_trials:,})" for name in names], len(keys))
    first_panel.set_ylabel("individual (trials)")
    for axes, key in zip(figure.axes, keys, strict=True):
        has_key = [key in everyone[name].values for name in names]
        estimates = [everyone[name].values[key] for name in names if key in everyone[name].values]
        axes.set_xlim(axis_limits(estimates))
        draw_intervals(axes, rows[has_key], estimates)
    return figure


def _ranked_individuals(everyone: Mapping[str, Individual], keys: Sequence[str]) -> Figure:
    figure = new_figure(max(_PANEL_INCHES * len(keys), _LEAST_WIDTH), _RANKED_HEIGHT)
    panels = figure.subplots(1, len(keys), sharey=True, squeeze=False)[0]
    for axes, key in zip(panels, keys, strict=True):
        estimates = sorted((own.values[key] for own in everyone.values() if key in own.values), key=_rank)
        axes.set_xlim(axis_limits(estimates))
        draw_intervals(axes, range(1, len(estimates) + 1), estimates, max(MOST_NAMED / len(everyone), _THINNEST))
        open_frame(axes)
    panels[0].set_ylim(len(everyone) + 1, 0)
    panels[0].set_ylabel("individuals, ranked within each panel")
    return figure


def _rank(estimate: Estimate | None) -> float:
    """Put the highest first, and those without an estimate last."""
    return -estimate.value if estimate is not None and estimate.is_determined else math.inf


def _spread_of(fit: Fit, key: str) -> Coefficient | None:
    assert fit.variation is not None
    return next((spread for spread in fit.variation.spreads if spread.key == key), None)


def _draw_density(axes: Axes, median: Estimate, spread: Coefficient | None) -> bool:
    """Draw the density, or else say why there is none. Give whether it was drawn."""
    centre = centre_on_link(median, spread)
    if spread is None or centre is None:
        _write_in_panel(axes, "the data do not\ndetermine a density")
        return False
    if spread.value == 0:
        _write_in_panel(axes, "the fitted\nspread is 0")
        return False
    x, density = _density(median.parameter, centre, spread.value)
    axes.plot(x, density, color=BLUE, label="fitted population")
    axes.fill_between(x, density, color=PALE)
    axes.set_ylim(0, _HEADROOM * density[np.isfinite(density) & (np.abs(_SCORES) <= _CENTRAL_SCORES)].max())
    return True


def _density(parameter: Parameter, centre: float, spread: float) -> tuple[Array, Array]:
    """Carry a normal density from the link scale to the parameter's own."""
    x = from_link(parameter, centre + spread * _SCORES)
    on_link = np.exp(-(_SCORES**2) / 2) / (spread * math.sqrt(2 * math.pi))
    with np.errstate(divide="ignore"):  # far enough out, a value rounds to its bound
        return x, on_link / link_slope(parameter, x)


def _draw_estimates(axes: Axes, values: Sequence[float]) -> None:
    """Mark values along the foot of the axes. The more there are, the fainter each is, so that crowds show."""
    if not values:
        return
    opacity = min(1.0, max(MOST_NAMED / len(values), _THINNEST))
    at_foot = axes.get_xaxis_transform()
    heights = np.zeros(len(values))
    axes.plot(values, heights, "|", color=INK, markersize=28, alpha=opacity, transform=at_foot, label="individuals")


def _write_in_panel(axes: Axes, text: str) -> None:
    axes.text(0.5, 0.55, text, color=INK, ha="center", va="center", transform=axes.transAxes)


def _one_legend(figure: Figure) -> None:
    """Explain each kind of mark once, whichever panels have it."""
    handles: dict[str, Artist] = {}
    for axes in figure.axes:
        marks, labels = axes.get_legend_handles_labels()
        handles.update(zip(labels, marks, strict=True))
    if handles:
        legend = figure.legend(handles=handles.values(), frameon=False, loc="outside upper right", ncols=len(handles))
        for line in legend.get_lines():
            line.set(markersize=10, alpha=1)


def _as_weight(effect: Coefficient) -> Estimate:
    """On its link scale an effect has no bounds, and so it is drawn as a weight is."""
    status: Status = "estimated" if effect.is_determined else "not_identified"
    return Estimate(Parameter(effect.key), effect.value, status, effect.interval)
