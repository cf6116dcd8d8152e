"""The global maximum of a scanned parameter's profile, which may have several peaks or peak on a bound.

A *stretch* is the part of the profile between two neighbouring known points. The scan has three stages:

1. Take the profile, with its slope, on a grid.
2. Halve each stretch that could be near the maximum, for as long as its ends do not fit one gentle curve.
3. Find the peak in each stretch that rises and then falls, as a root of the slope.

Some weights act only through their product with the scanned parameter, as a delayed reward does with a discount. They
*diverge* as it nears 0, and the profile's limit there differs from its value at 0. So `ALMOST_ZERO` stands for the
limit, and nothing between it and 0 is searched.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from forage_envs.layout import Array
from irl.inference.profile import Point, Profile
from irl.progress import Progress

ALMOST_ZERO = 1e-4

_GRID = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.995)  # closer where 1/(1 − x) changes fast
_BESIDE_ZERO = 0.01  # a second point from which to take the slope next to 0
_LATER_WORK = 3  # the progress bar's allowance for the stages after the grid, in grid points

# Differences in log-likelihood.
_CONTENDING = 6.0  # a stretch that stays further than this below the maximum, three cutoffs, is left as it is
_CLIFF = 0.5  # a point this far below both a neighbour and its parabola may be on a lower branch
_RESOLUTION = 5e-3  # a few times the tolerance of a rough point: less than this may be error
_CLEAR_TURN = 10 * _RESOLUTION  # a rise or fall that is surely real

# The narrowest stretches that are still halved.
_NARROWEST_SHARE = 0.06  # of 1 − x, the scale on which a discount's profile changes
_NARROWEST = 1e-3  # added to that, so that the halving ends next to 1 as well
_NARROWEST_VALLEY = 0.07  # under the grid's 0.1 and over half of that, so a valley is halved once

# The search for a peak.
_PEAK_TOLERANCE = 1e-6  # of each climb: the slope needs more precision than the value does
_PEAK_GAIN = 5e-8  # a point from which a parabola rises by less than this is the peak
_PEAK_SLOPE = 1e-4  # so is one this level, which could gain no more than that over the whole range
_USUAL_PEAK_POINTS = 8  # a smooth peak is found within this many
_PEAK_WIDTH = 1e-7  # the search ends at this width even if the slope jumps across 0


class _Stretch(NamedTuple):
    left: Point
    right: Point

    @property
    def width(self) -> float:
        return self.right.x - self.left.x

    def ceiling(self) -> float:
        """Give the highest value that either end's tangent reaches, which a concave profile cannot exceed."""
        from_left = self.left.value + max(self.left.slope, 0) * self.width
        from_right = self.right.value - min(self.right.slope, 0) * self.width
        return max(from_left, from_right)

    def could_hide_a_peak(self) -> bool:
        """Say whether the profile could turn more often than the slopes at the ends show."""
        if self.width < _NARROWEST_SHARE * (1 - self.left.x) + _NARROWEST:
            return False
        # What each end's tangent would rise over the stretch.
        left_rise = self.left.slope * self.width
        right_rise = self.right.slope * self.width
        if left_rise > 0 > right_rise:
            return False  # a peak in plain view, which the last stage finds
        if left_rise < 0 < right_rise:
            return right_rise - left_rise > 2 * _CLEAR_TURN and self.width > _NARROWEST_VALLEY
        # Both ends slope one way. The cubic through them can turn back only if their rises sum to over 3 real rises.
        rise = self.right.value - self.left.value
        direction = 1 if left_rise + right_rise > 0 else -1
        return direction * (left_rise + right_rise - 3 * rise) > _CLEAR_TURN

    def has_peak_worth_finding(self, highest: Point) -> bool:
        """Say whether there is a peak that is beside the highest point, or may stand clear of both ends."""
        if not self.left.slope > 0 > self.right.slope:
            return False
        if highest.x in (self.left.x, self.right.x):
            return True
        return self.ceiling() > max(self.left.value, self.right.value) + _RESOLUTION


def scan(profile: Profile, progress: Progress) -> Point:
    """Fill in a profile over its parameter's whole range, and give its maximum."""
    _take_grid(profile, progress)
    if profile.space.shares.any():
        _mend_cliffs(profile)
    return _refine(profile)


def rescan(profile: Profile, low: float, high: float) -> Point:
    """Give the maximum of a profile whose weights do not diverge, and which is known to peak between two values."""
    inner = [x for x in _grid(profile) if low < x < high]
    for x in _outwards(profile, [low, *inner, high]):
        _add_rough_point(profile, x)
    return _refine(profile)


def range_above(profile: Profile, level: float) -> tuple[float, float]:
    """Give the range outside which a scanned profile stays below a level. It holds the highest point at least."""
    least = min(level, profile.highest().value) - _CLEAR_TURN
    stretches = [_Stretch(left, right) for left, right in pairwise(profile.points)]
    reaching = [stretch for stretch in stretches if stretch.ceiling() >= least]
    return reaching[0].left.x, reaching[-1].right.x


def diverging_weights(profile: Profile) -> Array:
    """Flag the weights that grow without limit as the scanned parameter nears 0."""
    limit = next(point for point in profile.points if point.x == ALMOST_ZERO)
    # x·|∂θ/∂x| is |θ| for a weight that is proportional to 1/x, and near 0 for one that has a limit.
    diverging: Array = np.abs(limit.drift) * ALMOST_ZERO > np.abs(limit.theta) / 2
    return diverging & ~profile.space.scanned


def peaks(profile: Profile) -> list[Point]:
    """List the local maxima that stand clear of the valleys between them, highest first."""
    maxima = []
    rising = True
    extreme = profile.points[0]  # the highest point of this rise, or the lowest of this descent
    for point in profile.points:
        advance = point.value - extreme.value if rising else extreme.value - point.value
        if advance > 0:
            extreme = point
        elif advance < -_CLEAR_TURN:
            if rising:
                maxima.append(extreme)
            rising = not rising
            extreme = point
    if rising:
        maxima.append(extreme)
    return sorted(maxima, key=lambda point: point.value, reverse=True)


def _scale(profile: Profile) -> float:
    """Give the factor by which the grid is shrunk to fit a short range."""
    upper = float(profile.space.upper[profile.index])
    return 1.0 if upper > _GRID[-1] else upper


def _grid(profile: Profile) -> list[float]:
    scale = _scale(profile)
    return [0.0, ALMOST_ZERO, *(scale * x for x in _GRID), float(profile.space.upper[profile.index])]


def _outwards(profile: Profile, grid: list[float]) -> list[float]:
    """Work outwards from the first point, so that each climb starts beside a known one."""
    above = [x for x in grid if x > profile.first.x]
    below = [x for x in reversed(grid) if x < profile.first.x]
    return above + below


def _take_grid(profile: Profile, progress: Progress) -> None:
    walk = _outwards(profile, _grid(profile))
    for done, x in enumerate(walk):
        _add_rough_point(profile, x)
        progress(done / (len(walk) + _LATER_WORK))
    if diverging_weights(profile).any():
        # Such weights magnify the slope's error by 1/x, so next to 0 it is taken from a neighbour instead.
        limit = profile.points[1]
        beside = _add_rough_point(profile, _scale(profile) * _BESIDE_ZERO)
        profile.points[1] = limit._replace(slope=(beside.value - limit.value) / (beside.x - limit.x))


def _mend_cliffs(profile: Profile) -> None:
    """Retry each point that is far below where a contending neighbour's parabola leads, from that neighbour's weights.

    A mixture can explain away what a weight is for. The weight then has no effect, and a climb that has strayed onto
    that plateau never leaves it.
    """
    n_points = len(profile.points)
    upwards = [(place, place + 1) for place in range(n_points - 1)]
    downwards = [(place, place - 1) for place in range(n_points - 1, 0, -1)]
    for source, target in (*upwards, *downwards):
        neighbour, point = profile.points[source], profile.points[target]
        distance = point.x - neighbour.x
        expected = neighbour.value + neighbour.slope * distance - neighbour.curvature * distance**2 / 2
        is_contending = expected > profile.highest().value - _CONTENDING
        if is_contending and point.value < min(expected, neighbour.value) - _CLIFF:
            profile.retry(target, neighbour.theta)


def _refine(profile: Profile) -> Point:
    """Take the two stages that follow the grid, and give the maximum."""
    _halve_doubtful_stretches(profile)
    highest = profile.highest()
    for stretch in _contending_stretches(profile):
        if stretch.has_peak_worth_finding(highest) and not profile.budget.exhausted:
            _find_peak(profile, stretch)
    return _highest_or_bound(profile)


def _add_rough_point(profile: Profile, x: float) -> Point:
    return profile.at(x, rival=profile.highest().value)


def _contending_stretches(profile: Profile) -> list[_Stretch]:
    least = profile.highest().value - _CONTENDING
    stretches = (_Stretch(left, right) for left, right in pairwise(profile.points) if left.x > 0)
    return [stretch for stretch in stretches if stretch.ceiling() > least]


def _halve_doubtful_stretches(profile: Profile) -> None:
    while not profile.budget.exhausted:
        doubtful = [stretch for stretch in _contending_stretches(profile) if stretch.could_hide_a_peak()]
        if not doubtful:
            return
        for left, right in doubtful:
            _add_rough_point(profile, (left.x + right.x) / 2)


def _find_peak(profile: Profile, stretch: _Stretch) -> None:
    """Add points that close in on the peak of a stretch, by Brent's method."""
    slopes = {end.x: end.slope for end in stretch}
    values: list[float] = []

    def slope_at(x: float) -> float:
        if x not in slopes:
            point = profile.at(x, tolerance=_PEAK_TOLERANCE)
            values.append(point.value)
            is_done = _is_peak(point) or _has_stalled(values)
            slopes[x] = 0.0 if is_done else point.slope  # an exact 0 ends the search
        return slopes[x]

    brentq(slope_at, stretch.left.x, stretch.right.x, xtol=_PEAK_WIDTH)


def _is_peak(point: Point) -> bool:
    return point.slope**2 < 2 * _PEAK_GAIN * point.curvature or abs(point.slope) < _PEAK_SLOPE


def _has_stalled(values: list[float]) -> bool:
    """Say whether a long search for a peak has stopped gaining, as when it closes in on a jump in the slope."""
    return len(values) > _USUAL_PEAK_POINTS and max(values[-2:]) < max(values[:-2]) + _RESOLUTION


def _highest_or_bound(profile: Profile) -> Point:
    """Give the highest point, or a bound just beside it that is as high and where the profile is still rising."""
    highest = profile.highest()
    for bound, outwards in ((profile.points[0], -1), (profile.points[-1], 1)):
        is_beside = abs(bound.x - highest.x) <= ALMOST_ZERO
        if is_beside and bound.value > highest.value - _RESOLUTION and outwards * bound.slope > 0:
            return bound
    return highest
