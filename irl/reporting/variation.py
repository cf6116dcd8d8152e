"""What a report shows of a population's distribution, and of the effects of covariates."""

from collections.abc import Iterator

from scipy import special

from irl.display import Display, chance, number
from irl.inference.dependence import LEVEL
from irl.parameters.links import from_link
from irl.reporting import plots
from irl.reporting.blocks import Block, Picture
from irl.reporting.plots.populations import centre_on_link, varying_keys
from irl.results.estimate import format_span
from irl.results.fit import Fit
from irl.results.variation import Coefficient, Variation

_REACH = float(special.ndtri((1 + LEVEL) / 2))  # standard deviations on either side, which hold 95% of individuals


def about_variation(fit: Fit) -> Iterator[Block]:
    """Show whichever of the spreads and the effects a fit has. Its verdict's table has any correlations."""
    variation = fit.variation or Variation()
    if fit.is_population:
        yield _distribution(fit, variation)
        yield _spreads(fit, variation)
    if variation.effects:
        yield _effects(fit, variation)


def _distribution(fit: Fit, variation: Variation) -> Block:
    caption = (
        "The fitted density of individuals' values, with a tick at each one's estimate. Estimates are drawn towards "
        "the median, so they spread less than the density does."
    )
    if variation.effects:
        caption += " The density leaves out the effects of covariates, but the ticks include them."
    picture = Picture("distribution", plots.distribution(fit, varying_keys(fit)))
    return Block(heading="The population", caption=caption, pictures=[picture])


def _spreads(fit: Fit, variation: Variation) -> Block:
    header = "parameter", "spread", "95% interval", "scale", "95% of individuals"
    rows = [[spread.key, *_cells(spread), _usual_range(fit, spread)] for spread in variation.spreads]
    caption = "A spread is a standard deviation between individuals. The last column takes the estimates as exact."
    if variation.p_alike is not None:
        caption += f" Against individuals that are all alike, {chance(variation.p_alike)}."
    return Block(Display([], header, rows).html(), caption=caption)


def _usual_range(fit: Fit, spread: Coefficient) -> str:
    """Give the middle 95% of individuals' values, on the parameter's own scale."""
    if spread.term is not None:
        return ""
    centre = centre_on_link(fit.parameters[spread.key], spread)
    if centre is None or spread.value == 0:
        return "—"
    low, high = from_link(spread.parameter, [centre - _REACH * spread.value, centre + _REACH * spread.value])
    return format_span(spread.parameter, (low, high))


def _effects(fit: Fit, variation: Variation) -> Block:
    header = "term", "effect", "95% interval", "scale", "test against 0", "varies"
    rows = [
        [
            effect.key,
            *_cells(effect),
            "" if effect.p_value is None else chance(effect.p_value),
            _where_it_varies(effect) if fit.n_individuals else "between trials",
        ]
        for effect in variation.effects
    ]
    caption = (
        "An effect is the change in its parameter for one unit of its term, or from a factor's reference level. "
        "The tests are not adjusted for their number."
    )
    table = Display([], header, rows).html()
    return Block(table, "Effects of covariates", caption, [Picture("effects", plots.effects(fit))])


def _where_it_varies(effect: Coefficient) -> str:
    return "within individuals" if effect.is_within else "between individuals"


def _cells(row: Coefficient) -> list[str]:
    """Give the estimate, its interval and its scale."""
    estimate = number(row.value) if row.is_determined else "—"
    return [estimate, " to ".join(map(number, row.interval or ())), row.scale]
