"""Intervals that hold those of other models which the data do not rule out."""

from collections.abc import Sequence
from dataclasses import replace

from irl.results.estimate import Estimate
from irl.results.fit import Fit
from irl.results.variation import Coefficient, Individual, Variation


def spanning(fit: Fit, others: Sequence[Fit]) -> Fit:
    """Widen each of a fit's intervals to hold the same parameter's in the others."""
    parameters = {
        key: _widest(row, [other.parameters[key] for other in others if key in other])
        for key, row in fit.parameters.items()
    }
    variation = fit.variation
    for other in others:
        if variation is not None and other.variation is not None:
            variation = _widest_variation(variation, other.variation)
    return replace(
        fit, parameters=parameters, variation=variation, converged=all(one.converged for one in (fit, *others))
    )


def with_weaker_tests(fit: Fit, other: Fit) -> Fit:
    """Give each test against 0 the larger of two fits' p-values, so that it agrees with intervals that span both."""
    rows = dict(fit.parameters)
    for key in fit.profiles.keys() & other.profiles.keys():
        p_zero = _weaker(fit.profiles[key].p_zero, other.profiles[key].p_zero)
        rows[key] = replace(rows[key], profile=replace(fit.profiles[key], p_zero=p_zero))
    return replace(fit, parameters=rows)


def _widest_variation(own: Variation, other: Variation) -> Variation:
    individuals = {}
    for name, (n_trials, values) in own.individuals.items():
        rivals = other.individuals[name].values
        widened = {key: _widest(row, [rivals[key]] if key in rivals else []) for key, row in values.items()}
        individuals[name] = Individual(n_trials, widened)
    return replace(
        own,
        effects=tuple(_widest_coefficient(row, other.effects) for row in own.effects),
        spreads=tuple(_widest_coefficient(row, other.spreads) for row in own.spreads),
        individuals=individuals,
        p_alike=_weaker(own.p_alike, other.p_alike),
    )


def _widest_coefficient(row: Coefficient, others: Sequence[Coefficient]) -> Coefficient:
    for other in others:
        if other.key == row.key and row.interval is not None and other.interval is not None:
            lows, highs = zip(row.interval, other.interval, strict=True)
            return replace(row, interval=(min(lows), max(highs)), p_value=_weaker(row.p_value, other.p_value))
    return row


def _weaker(first: float | None, second: float | None) -> float | None:
    """Give the larger p-value. A withheld test is the weakest."""
    return None if first is None or second is None else max(first, second)


def _widest(row: Estimate, others: Sequence[Estimate]) -> Estimate:
    intervals = [other.interval for other in others if other.interval is not None]
    if row.interval is None or not intervals:
        return row
    lows, highs = zip(row.interval, *intervals, strict=True)
    interval = min(lows), max(highs)
    rules_nothing_out = interval == row.parameter.search_range
    return replace(row, interval=interval, gaps=(), status="not_identified" if rules_nothing_out else row.status)
