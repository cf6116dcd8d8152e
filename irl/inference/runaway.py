"""Weights that have run off along a scanned parameter.

A lump sum that is set against a stream of rewards grows like 1/(1 − x) with a discount x, and a delayed reward like
1/x. If the maximum happens to lie by such a *pole*, while values far from it fit about as well, then the weight's size
says only where the search stopped. So does the size of a large weight that could be far larger still, or of a very
large one that only the end of the search has stopped.
"""

import numpy as np

from forage_envs.layout import Array
from irl.inference.profile import POLES, Profile

_LEAST_POWER = 0.5  # of 1/distance from the pole, at which a weight is growing; one that has a limit has about 0
_FAR = 10.0  # a weight that the plausible points leave uncertain by this factor has not even an order of magnitude
_LARGE = 100.0  # for a feature of order 1; a smaller weight is still worth reporting if the scanned parameter is


def runaway_weights(profile: Profile, theta: Array, least_value: float, *, is_undetermined: bool) -> Array:
    """Flag the weights that have run off at the maximum θ. Points down to `least_value` are plausible."""
    magnitude = np.abs(theta)
    is_large: Array = magnitude > _LARGE
    if not (is_undetermined or is_large.any()):
        return is_large
    x = theta[profile.index]
    peak = min(profile.points, key=lambda point: abs(point.x - x))
    plausible = [point for point in profile.points if point.value >= least_value] or [peak]
    is_cut_short = (magnitude > _FAR * _LARGE) & (peak is profile.points[-1])
    has_run_off = np.zeros(len(theta), bool)
    for pole in POLES:
        by_distance = plausible if pole == 0 else plausible[::-1]
        nearest, furthest = np.abs(by_distance[0].theta), np.abs(by_distance[-1].theta)
        is_growing = peak.drift * (pole - x) * theta > _LEAST_POWER * theta**2
        has_come_far = (magnitude > _FAR * furthest) & (is_large | is_undetermined)
        may_go_far = (nearest > _FAR**2 * magnitude) & is_large
        has_run_off |= is_growing & (has_come_far | may_go_far | is_cut_short)
    flagged: Array = has_run_off & ~profile.space.scanned
    return flagged
