"""Where a profile meets the cutoff, at one end of an interval.

A point's *shortfall* is how far its log-likelihood lies below the maximum. The point is *inside* the confidence set
while that is under the cutoff, and the difference is its *margin*. The lower `side` is −1, and the upper 1.

Between a point inside and one outside, `crossing` finds the end. A weight has no grid of points, so `walk_to_end`
first strides outwards, aiming each time at where a parabola would meet the cutoff.
"""

import math
from typing import NamedTuple

from scipy.optimize import brentq

from irl.inference.ascent import ROUGH
from irl.inference.profile import Point, Profile

_END_TOLERANCE = ROUGH  # a point whose shortfall is this near the cutoff is the end
_CLIMB_TOLERANCE = _END_TOLERANCE / 10  # so that a climb's own error cannot decide that
_ROOT_TOLERANCE = 3e-4  # about the same as the end's tolerance, for the square root of the shortfall
_WIDTH_TOLERANCE = 1e-4  # of the first bracket; it ends the search where the profile jumps across the cutoff

_MOST_STRIDES = 100  # an ordinary walk takes one or two
_LEAST_STRIDE = 1e-6  # of the longest allowed, so that a walk always moves
_LEVEL = 1e-4  # a profile that changes by less while x doubles has reached its asymptote
_OUTWARD_STRIDE = 3.0  # times |x|, heading away from 0: x quadruples, which is enough to test for an asymptote
_INWARD_STRIDE = 0.75  # times |x|, heading towards 0: x shrinks by the same factor, and does not leap past 0
_WILD_STRIDE = 100  # times |x|: the bracket that such a stride leaves would give the end to only 1% of x
_WILD_MISS = 1e4  # a stride that ends this far below the cutoff was aimed with a curvature that meant nothing
_TINY = 1e-300  # in place of a divisor of 0, where the profile has neither slope nor curvature


class Threshold(NamedTuple):
    """The edge of a confidence set: `cutoff` below the `maximum` log-likelihood."""

    maximum: float
    cutoff: float

    def margin(self, value: float) -> float:
        """Say how far a log-likelihood is above the edge. It is negative outside the set."""
        return self.cutoff - (self.maximum - value)


def crossing(profile: Profile, inside: Point, outside: Point, threshold: Threshold, precision: float = 0.0) -> Point:
    """Find the end between two points by Brent's method. `precision` is an error in x that is good enough."""
    points = {inside.x: inside, outside.x: outside}

    def excess(x: float) -> float:
        if x not in points:
            points[x] = profile.at(x, tolerance=_CLIMB_TOLERANCE)
        # The square root of a nearly quadratic shortfall is nearly linear in x.
        shortfall = max(threshold.maximum - points[x].value, 0)
        miss = math.sqrt(shortfall) - math.sqrt(threshold.cutoff)
        return 0.0 if abs(miss) < _ROOT_TOLERANCE else miss  # an exact 0 ends the search

    width_tolerance = max(_WIDTH_TOLERANCE * abs(outside.x - inside.x), precision)
    return points[brentq(excess, inside.x, outside.x, xtol=width_tolerance)]


def walk_to_end(profile: Profile, side: int, threshold: Threshold, unit: float) -> Point | None:
    """Walk from a profile's first point to the end on one side, which may be the parameter's bound.

    Args:
        profile: A profile whose first point is inside the set.
        side: Which way to walk.
        threshold: The edge of the set.
        unit: A change in x that moves the log-odds by about 1. A stride may always be this long.

    Returns:
        The end, or None if nothing on this side could be ruled out.
    """
    bound = float((profile.space.upper if side > 0 else profile.space.lower)[profile.index])
    inside = profile.first
    longest = max(unit, abs(inside.x) / 2)
    for _ in range(_MOST_STRIDES):
        distance = _distance_to_cutoff(inside, side, threshold)
        stride = min(max(distance, _LEAST_STRIDE * longest), longest)
        x = min(inside.x + stride, bound) if side > 0 else max(inside.x - stride, bound)
        point = profile.at(x, tolerance=_CLIMB_TOLERANCE)
        if profile.budget.exhausted:
            return None  # an open end is the safe answer
        if stride > _WILD_STRIDE * abs(inside.x) > 0 and threshold.margin(point.value) < -_WILD_MISS:
            # A saturated objective with no design of its own gives a useless unit. Take the scale from x instead.
            longest = unit = abs(inside.x) / 2
            continue
        if threshold.margin(point.value) < _END_TOLERANCE or x == bound:
            return _last_stride_end(profile, inside, point, threshold)
        if distance > longest:
            if _has_levelled_off(inside, point, side):
                return None
            longest = _next_longest_stride(longest, x, side, unit)
        inside = point
    heading_away_from_zero = side * inside.x > 0
    return None if heading_away_from_zero else inside._replace(converged=False)


def _distance_to_cutoff(point: Point, side: int, threshold: Threshold) -> float:
    """Solve margin + slope·d − curvature·d²/2 = 0 for d > 0, in a form that allows a curvature of 0."""
    margin = max(threshold.margin(point.value), 0)
    slope = side * point.slope
    return 2 * margin / max(math.sqrt(slope**2 + 2 * point.curvature * margin) - slope, _TINY)


def _last_stride_end(profile: Profile, inside: Point, point: Point, threshold: Threshold) -> Point:
    """Give the end, once a stride from `inside` has reached the cutoff or the bound at `point`."""
    if threshold.margin(point.value) > -_END_TOLERANCE:
        return point
    if threshold.margin(inside.value) <= 0:
        return inside  # the walk began on the very edge, so there is no bracket to search
    return crossing(profile, inside, point, threshold)


def _has_levelled_off(before: Point, after: Point, side: int) -> bool:
    has_doubled = side * before.x > 0 and abs(after.x) > 2 * abs(before.x)
    return has_doubled and abs(after.value - before.value) < _LEVEL


def _next_longest_stride(longest: float, x: float, side: int, unit: float) -> float:
    """Scale the stride to |x|, after one that fell short of where the parabola meets the cutoff."""
    if side * x > 0:
        return max(longest, _OUTWARD_STRIDE * abs(x))
    return max(unit, _INWARD_STRIDE * abs(x))
