"""A population, and the effects of covariates, in plain words and as rows of a table."""

from collections.abc import Iterator

from forage_envs.errors import listed
from irl.display import Display, chance, counted, number
from irl.inference.dependence import FEWEST_CLUSTERS, LEVEL
from irl.results.estimate import Estimate, Span, format_span
from irl.results.summary import Summary
from irl.results.variation import Coefficient, Variation

_SIGNIFICANT = 1 - LEVEL
_MOST_LISTED = 30  # individuals, which is what fits on a terminal


def about_anyone_looking_ahead(owner: str | None, p_zero: float, *, is_sound: bool) -> str:
    """Say whether anyone in a population looks ahead."""
    test = f"{chance(p_zero)} against a discount of 0 for all"
    if p_zero >= _SIGNIFICANT:
        return (
            f"There is no clear sign that {f'any {owner}' if owner else 'anyone'} looks beyond the next move ({test})."
        )
    opening = "At least some" if is_sound else "Under this model, at least some"
    return f"{opening} {owner or 'individual'}s look beyond the next move ({test})."


def about_variation(fit: Summary) -> Iterator[str]:
    """Say whether the individuals differ, and what the parameters depend on."""
    if fit.variation is None:
        return
    if fit.is_population:
        yield " ".join([*_about_differences(fit.variation), *_about_extremes(fit, fit.variation)])
    yield from filter(None, map(_about_effect, fit.variation.effects))


def about_sample(fit: Summary, variation: Variation) -> str:
    """Say whom the estimates describe."""
    at_covariates = ", at the average of each covariate" if variation.effects else ""
    if fit.is_population:
        return (
            f"Each of the {len(variation.individuals):,} individuals has its own values, and the estimates are those "
            f"of the median one{at_covariates}. A spread is a standard deviation between individuals."
        )
    opening = f"The estimates are for trials{at_covariates.lstrip(',')}."
    if (fit.n_individuals or 0) >= FEWEST_CLUSTERS:
        return f"{opening} The intervals allow for differences between the {fit.n_individuals:,} individuals."
    return f"{opening} The trials were treated as independent, so the effects describe the animals that ran them only."


def variation_rows(variation: Variation) -> Iterator[list[str]]:
    """Give the table's rows for the effects, the spreads and the correlations."""
    for effect in variation.effects:
        yield _row(effect.key, effect)
    for spread in variation.spreads:
        yield _row(f"spread of {spread.key}", spread)
    for first, second, value, interval in variation.correlations:
        estimate = "—" if value is None else f"{value:.2f}"
        span = "" if interval is None else f"{interval[0]:.2f} to {interval[1]:.2f}"
        yield [
            f"correlation of {first} and {second}",
            estimate,
            span,
            "not identified" if value is None else "estimated",
        ]


def describe_individuals(fit: Summary) -> Display:
    """List each individual's values, or say where to find them if there are many."""
    individuals = {} if fit.variation is None else fit.variation.individuals
    if len(individuals) > _MOST_LISTED:
        return Display(
            [f"--csv, --json and --report give the values of all {counted(len(individuals), 'individual')}."]
        )
    keys = list(next(iter(individuals.values())).values)
    keys = [row.parameter.key for row in fit.discounts if row.parameter.key in keys] or keys
    rows = [[name, f"{own.n_trials:,}", *(_cell(own.values[key]) for key in keys)] for name, own in individuals.items()]
    return Display([], ("individual", "trials", *(f"{key} (95% interval)" for key in keys)), rows)


def _cell(row: Estimate) -> str:
    gaps = "".join(f", but not {format_span(row.parameter, gap)}" for gap in row.gaps)
    return f"{row.value_text} ({row.interval_text}{gaps})" if row.interval else row.value_text


def _about_differences(variation: Variation) -> Iterator[str]:
    clear = listed(spread.key for spread in variation.spreads if spread.interval and spread.interval[0] > 0)
    beyond = " beyond their covariates" if variation.effects else ""
    if variation.p_alike is not None and variation.p_alike < _SIGNIFICANT:
        where = f", clearly so in {clear}" if clear else ""
        yield f"The individuals differ{beyond} ({chance(variation.p_alike)}){where}."
    elif variation.p_alike is not None:
        exception = f" Taken alone, the spread of {clear} would be clear." if clear else ""
        yield f"There is no clear sign that the individuals differ{beyond} ({chance(variation.p_alike)}).{exception}"
    collapsed = [spread.key for spread in variation.spreads if spread.term is None and spread.value == 0]
    if collapsed:
        yield (
            f"They are shrunk to one value of {' and of '.join(collapsed)}, because the data cannot tell them "
            f"apart{beyond}. That does not show that they are alike."
        )


def _about_extremes(fit: Summary, variation: Variation) -> Iterator[str]:
    for row in fit.discounts:
        key = row.parameter.key
        own_rows = {name: own.values[key] for name, own in variation.individuals.items() if key in own.values}
        ranked = sorted((own.value, name) for name, own in own_rows.items() if own.is_determined)
        if ranked and round(ranked[0][0], 3) < round(ranked[-1][0], 3):
            (least, first), (most, last) = ranked[0], ranked[-1]
            yield f"Their own values of {key} run from {least:.3f} ({first}) to {most:.3f} ({last})."


def _about_effect(effect: Coefficient) -> str:
    subject = effect.parameter.key
    if effect.p_value is None:
        return "" if effect.is_determined else f"The effect of {effect.term} on {subject} is not determined."
    if effect.p_value >= _SIGNIFICANT:
        return f"There is no clear effect of {effect.term} on {subject} ({chance(effect.p_value)})."
    direction = "rises" if effect.value > 0 else "falls"
    return f"The value of {subject} {direction} with {effect.term} ({chance(effect.p_value)})."


def _row(name: str, row: Coefficient) -> list[str]:
    label = name if row.parameter.is_weight else f"{name}, in {row.scale}s"
    return [label, number(row.value) if row.is_determined else "—", _span(row.interval), row.status.replace("_", " ")]


def _span(interval: Span | None) -> str:
    return "" if interval is None else " to ".join(map(number, interval))
