"""Intervals that hold those of other models which the data do not rule out."""

from collections.abc import Sequence
from dataclasses import replace

from irl.results.estimate import Estimate
from irl.results.fit import Fit


def spanning(fit: Fit, others: Sequence[Fit]) -> Fit:
    """Widen each of a fit's intervals to hold the same parameter's in the others."""
    parameters = {
        key: _widest(row, [other.parameters[key] for other in others if key in other])
        for key, row in fit.parameters.items()
    }
    return replace(fit, parameters=parameters, converged=all(one.converged for one in (fit, *others)))


def with_weaker_tests(fit: Fit, other: Fit) -> Fit:
    """Give each test against 0 the larger of two fits' p-values, so that it agrees with intervals that span both."""
    rows = dict(fit.parameters)
    for key in fit.profiles.keys() & other.profiles.keys():
        own, others = fit.profiles[key].p_zero, other.profiles[key].p_zero
        p_zero = None if own is None or others is None else max(own, others)  # a withheld test is the weakest
        rows[key] = replace(rows[key], profile=replace(fit.profiles[key], p_zero=p_zero))
    return replace(fit, parameters=rows)


def _widest(row: Estimate, others: Sequence[Estimate]) -> Estimate:
    intervals = [other.interval for other in others if other.interval is not None]
    if row.interval is None or not intervals:
        return row
    lows, highs = zip(row.interval, *intervals, strict=True)
    interval = min(lows), max(highs)
    rules_nothing_out = interval == row.parameter.search_range
    return replace(row, interval=interval, gaps=(), status="not_identified" if rules_nothing_out else row.status)
