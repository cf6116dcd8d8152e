"""The difference between two estimates, from what is known of each alone. Nothing is fitted again.

An estimate's *root* at x is the square root of its deviance there, scaled to be 1.96 at the ends of its own interval.
The difference's interval holds every x₁ − x₂ whose roots z₁ and z₂ are small enough together. For independent
estimates that is z₁² + z₂² ≤ 1.96², which is the profile interval. Where a root is linear on each side of the
estimate, it is the method of variance estimates recovery (MOVER).
"""

from typing import NamedTuple, Self

import numpy as np
from scipy import optimize, special

from forage_envs.layout import Array
from irl.inference.curve import ProfileCurve
from irl.inference.dependence import Z
from irl.inference.difference import Contrast

_LARGEST_ROOT = 37.0  # its p-value is about the least that a float holds
_AT_ONCE = 1e-15  # a root that stands for "just above 0"
_ROOT_TOLERANCE = 0.05  # a curve that misses the end of its interval by more is not the one behind that interval
_ANGLES = np.linspace(0, np.pi / 2, 361)  # so many leave an error of a few millionths of the interval's width

# The ways to share a root out between two estimates, with a row for each estimate.
INDEPENDENT = np.array([np.cos(_ANGLES), np.sin(_ANGLES)])
ANY_CORRELATION = np.ones((2, 1))  # both err at once, in opposite directions
ONE_AT_A_TIME = np.eye(2)  # the other is taken as known, so no interval for independent estimates is narrower


class Side(NamedTuple):
    """How far an estimate reaches in one direction: the outermost value `x` at each of some increasing roots."""

    root: Array
    x: Array

    def reach(self, root: Array) -> Array:
        """Give the outermost value that each root allows."""
        return np.asarray(np.interp(root, self.root, self.x))


class Evidence(NamedTuple):
    """What one fit says of one parameter.

    Attributes:
        value: The estimate, or a working value.
        is_determined: Whether it is an estimate.
        below: How far down it may lie.
        above: How far up.
    """

    value: float
    is_determined: bool
    below: Side
    above: Side

    @classmethod
    def of(
        cls,
        value: float,
        interval: tuple[float, float],
        bounds: tuple[float, float],
        curve: ProfileCurve | None = None,
        *,
        is_determined: bool = True,
    ) -> Self:
        """Read each side from the curve, if that is what the interval's end comes from, and otherwise from the end."""
        sides = []
        for direction, end, bound in zip((-1, 1), interval, bounds, strict=True):
            side = None if curve is None else _along_curve(curve, value, direction, bound)
            if side is None or direction * (side.reach(np.array(Z + _ROOT_TOLERANCE)) - end) < 0:
                side = _through_end(value, end, bound, is_determined)
            sides.append(side)
        return cls(value, is_determined, *sides)


def combine(first: Evidence, second: Evidence, shares: Array = INDEPENDENT) -> Contrast:
    """Give the first estimate less the second, with a 95% interval and the test that agrees with it."""

    def interval(root: float) -> tuple[float, float]:
        first_roots, second_roots = root * shares
        lows = first.below.reach(first_roots) - second.above.reach(second_roots)
        highs = first.above.reach(first_roots) - second.below.reach(second_roots)
        return float(lows.min()), float(highs.max())

    def excludes_zero(root: float) -> bool:
        low, high = interval(root)
        return not low <= 0 <= high

    if not excludes_zero(0):
        root_at_zero = 0.0
    elif excludes_zero(_LARGEST_ROOT):
        root_at_zero = _LARGEST_ROOT
    else:
        root_at_zero = optimize.bisect(lambda root: 1 if excludes_zero(root) else -1, 0, _LARGEST_ROOT)
    estimate = first.value - second.value if first.is_determined and second.is_determined else None
    return Contrast(estimate, *interval(Z), p_value=float(2 * special.ndtr(-root_at_zero)), converged=True)


def _along_curve(curve: ProfileCurve, value: float, direction: int, bound: float) -> Side:
    x = np.array(curve.x)[::direction]
    roots = np.minimum(Z * np.sqrt(np.array(curve.shortfall)[::direction] / curve.cutoff), _LARGEST_ROOT)
    is_beyond = direction * (x - value) > 0
    # An interval reaches across a valley to any peak that it holds, so a root counts only if none further out is less.
    roots = np.minimum.accumulate(roots[is_beyond][::-1])[::-1]
    return _continued(np.append(0, roots), np.append(value, x[is_beyond]), bound)


def _through_end(value: float, end: float, bound: float, is_determined: bool) -> Side:
    if end == bound:  # nothing is ruled out on this side
        return Side(np.array([0, _AT_ONCE]), np.array([value, bound]))
    nearest = value if is_determined else end  # any value in the interval may fit as well as a working value
    return _continued(np.array([0, _AT_ONCE, Z]), np.array([value, nearest, end]), bound)


def _continued(roots: Array, x: Array, bound: float) -> Side:
    """Continue a side as far as the bound, along the straight line from the estimate through its last point."""
    if roots[-1] == 0:
        return Side(np.array([0, _AT_ONCE]), np.array([x[0], bound]))
    if x[-1] == x[0]:
        return Side(roots, x)
    x_for_each_root = (x[-1] - x[0]) / roots[-1]
    last_root = min((bound - x[0]) / x_for_each_root, _LARGEST_ROOT)
    return Side(np.append(roots, max(last_root, roots[-1])), np.append(x, x[0] + last_root * x_for_each_root))
