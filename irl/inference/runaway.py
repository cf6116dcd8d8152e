"""Weights that have run off along a scanned parameter.

A lump sum that is set against a stream of rewards grows like 1/(1 − x) with a discount x, and a delayed reward like
1/x. If the maximum happens to lie by such a *pole*, while values far from it fit about as well, then the weight's size
says only where the search stopped. So does the size of a large weight that could be far larger still, or of a very
large one that only the end of the search has stopped.
"""

import numpy as np

from forage_envs.layout import Array
from irl.inference.profile import POLES, Point, Profile

_LEAST_POWER = 0.5  # of 1/distance from the pole, at which a weight is growing; one that has a limit has about 0

# Sizes, for a feature of order 1.
_LARGE = 100.0  # a smaller weight is still worth reporting, if the scanned parameter is
_VERY_LARGE = 1000.0  # at the end of the search, a weight this large is only where it was stopped

# Factors between a weight at the maximum and at another plausible point.
_GROWN_BY = 10.0  # since the point furthest from the pole: not even its order of magnitude is known
_YET_TO_GROW_BY = 100.0  # up to the point nearest the pole


def runaway_weights(profile: Profile, theta: Array, least_value: float, *, is_undetermined: bool) -> Array:
    """Flag the weights that have run off at the maximum θ. Points down to `least_value` are plausible."""
    magnitude = np.abs(theta)
    is_large = magnitude > _LARGE
    has_run_off = np.zeros(len(theta), bool)
    if not (is_undetermined or is_large.any()):
        return has_run_off
    x = theta[profile.index]
    peak = min(profile.points, key=lambda point: abs(point.x - x))
    plausible = [point for point in profile.points if point.value >= least_value] or [peak]
    is_cut_short = (magnitude > _VERY_LARGE) & (peak is profile.points[-1])
    for pole in POLES:
        nearest, furthest = (plausible[0], plausible[-1]) if pole == 0 else (plausible[-1], plausible[0])
        has_come_far = (magnitude > _GROWN_BY * np.abs(furthest.theta)) & (is_large | is_undetermined)
        may_go_far = (np.abs(nearest.theta) > _YET_TO_GROW_BY * magnitude) & is_large
        is_growing = _power(peak, theta, distance=pole - x) > _LEAST_POWER
        has_run_off |= is_growing & (has_come_far | may_go_far | is_cut_short)
    flagged: Array = has_run_off & ~profile.space.scanned
    return flagged


def _power(peak: Point, theta: Array, distance: float) -> Array:
    """Give the p for which each weight behaves like 1/distanceᵖ, at a signed distance from a pole."""
    power: Array = np.divide(peak.drift * distance, theta, out=np.zeros(len(theta)), where=theta != 0)
    return power
