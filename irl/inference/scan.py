"""Global search of a bounded parameter, and its confidence set.

The profile is taken on a grid, with slopes. A stretch that could hold a contender is split while its ends do not
fit one gentle curve, and every peak is then found as a root of the slope.
"""

from itertools import groupby, pairwise

import numpy as np
from scipy.optimize import brentq

from forage_envs.layout import Array
from irl.inference.ascent import TIGHT
from irl.inference.profile import Point, Profile
from irl.progress import Progress

# Some weights only act through their product with the parameter, so its limit at 0 can differ from its value there.
ALMOST_ZERO = 1e-4
_GRID = (0, ALMOST_ZERO, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.995)
_REACH = 6.0  # log-likelihood below the best at which a peak stops mattering
_LEVEL = 5e-3  # differences that rough points cannot resolve


def scan(profile: Profile, progress: Progress) -> Point:
    """Fill in the profile and return its highest point."""
    grid, origin = (*_GRID, float(profile.space.upper[profile.index])), profile.first.x
    walk = [x for x in grid if x > origin] + [x for x in grid[::-1] if x < origin]
    for done, x in enumerate(walk):
        profile.at(x, rival=_best(profile).value)
        progress(done / (len(walk) + 3))
    if vanishing(profile).any():
        # Such weights magnify the slope's error by 1/x, so next to 0 it is taken from a neighbour instead.
        near, beside = profile.points[1], profile.at(0.01, rival=_best(profile).value)
        profile.points[1] = near._replace(slope=(beside.value - near.value) / (beside.x - near.x))
    while doubtful := [(a, b) for a, b in _contenders(profile) if _could_hide_a_turn(a, b)]:
        for a, b in doubtful:
            profile.at((a.x + b.x) / 2, rival=_best(profile).value)
    best = _best(profile)
    for a, b in _contenders(profile):
        if a.slope > 0 > b.slope and (best.x in (a.x, b.x) or _ceiling(a, b) > max(a.value, b.value) + _LEVEL):
            _refine(profile, a, b)
    best = _best(profile)
    ends = [point for point in (profile.points[0], profile.points[-1]) if point.value > best.value - _LEVEL]
    # A tie goes to a bound only if the likelihood is still rising there.
    return next((p for p in ends if p.slope * (p.x - 0.5) > 0 and abs(p.x - best.x) <= ALMOST_ZERO), best)


def confidence_set(profile: Profile, top: float, drop: float, level: bool) -> list[tuple[Point, Point]]:
    """The ends of each stretch of a scanned profile that lies within `drop` of `top`.

    A `level` profile may end in cliffs, near which the weights must be ever larger, so its ends are found less finely.
    """
    precision = 3e-4 * level
    points, pieces = list(profile.points), []
    for inside, run in groupby(range(len(points)), key=lambda i: points[i].value >= top - drop):
        if inside:
            members = list(run)
            low, high = points[members[0]], points[members[-1]]
            if low.x > ALMOST_ZERO:
                low = profile.crossing(low, points[members[0] - 1], top, drop, precision)
            if members[-1] + 1 < len(points) and high.x > 0:
                high = profile.crossing(high, points[members[-1] + 1], top, drop, precision)
            pieces.append((low, high))
    return pieces


def vanishing(profile: Profile) -> Array:
    """Which weights grow without limit as the scanned parameter nears 0."""
    near = next(point for point in profile.points if point.x == ALMOST_ZERO)
    return ~profile.space.scanned & (np.abs(near.drift) * ALMOST_ZERO > np.abs(near.theta) / 2)


def peaks(profile: Profile) -> list[Point]:
    """Local maxima that stand clear of the dips between them, highest first."""
    found: list[Point] = []
    summit, dip, rising = profile.points[0], profile.points[0], True
    for point in profile.points:
        if rising and point.value > summit.value:
            summit = point
        elif rising and point.value < summit.value - 10 * _LEVEL:
            found.append(summit)
            dip, rising = point, False
        elif not rising and point.value < dip.value:
            dip = point
        elif not rising and point.value > dip.value + 10 * _LEVEL:
            summit, rising = point, True
    return sorted(found + [summit] * rising, key=lambda point: -point.value)


def _best(profile: Profile) -> Point:
    return max(profile.points, key=lambda point: point.value)


def _ceiling(a: Point, b: Point) -> float:
    width = b.x - a.x
    return max(a.value + max(a.slope, 0) * width, b.value - min(b.slope, 0) * width)


def _contenders(profile: Profile) -> list[tuple[Point, Point]]:
    least = _best(profile).value - _REACH
    return [(a, b) for a, b in pairwise(profile.points) if a.x > 0 and _ceiling(a, b) > least]


def _could_hide_a_turn(a: Point, b: Point) -> bool:
    """Whether the mean slope lies outside the middle of the slopes at the ends, as no parabola's does."""
    width = b.x - a.x
    if width < 0.06 * (1 - a.x) + 1e-3:
        return False
    rise, low, high = b.value - a.value, width * min(a.slope, b.slope), width * max(a.slope, b.slope)
    if low < 0 < high:
        return a.slope < 0 and high - low > 20 * _LEVEL and width > 0.07
    # The cubic through both ends turns back only if the ends are much steeper than the mean.
    return abs(low + high) - 3 * rise * (1 if high > 0 else -1) > 10 * _LEVEL


def _refine(profile: Profile, a: Point, b: Point) -> None:
    slopes = {a.x: a.slope, b.x: b.slope}

    def slope(x: float) -> float:
        if x not in slopes:
            point = profile.at(x, 1e3 * TIGHT)
            settled = point.slope**2 < 100 * TIGHT * point.curvature or abs(point.slope) < 1e-4
            slopes[x] = 0.0 if settled else point.slope
        return slopes[x]

    brentq(slope, a.x, b.x, xtol=1e-7)
