"""Differences between groups whose choices are noise-free, and so only bracket their parameters."""

from collections.abc import Sequence

from irl.fitting.selection import refit
from irl.inference.difference import Contrast
from irl.results.fit import Fit


def bracketed_contrast(fits: Sequence[Fit], key: str, soft: Contrast) -> Contrast:
    """Give every difference that the groups' own intervals allow. The soft planner's test stands if 0 is not one."""
    first, second = (refit(fit, fit.require_data(), intervals=[key]) for fit in fits)
    first_low, first_high = first.intervals[key]
    second_low, second_high = second.intervals[key]
    low, high = first_low - second_high, first_high - second_low
    p_value = 1.0 if low <= 0 <= high else soft.p_value
    return Contrast(None, low, high, p_value, converged=first.converged and second.converged)
