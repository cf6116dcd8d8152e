"""The profile of one hyperparameter, and where it meets a cutoff.

Each point of a profile is a search of its own, so they are few. The *root*, √(2·shortfall), is nearly straight, and
its slope comes free with each point. Newton's method on it usually finds an end with one or two.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from irl.inference.space import Space
from irl.inference.step import solve_within
from irl.population.adaptation import Optimum, Search

_TOLERANCE = 0.01  # of each point's log-likelihood, which moves an end by 0.3% of the interval's half-width
_NEAR = 0.2  # in the root; from so near, a Newton step leaves an error of about 0.01
_MOST_POINTS = 12  # for one end
_MOST_GROWTH = 3  # of the distance from the estimate, in one step
_OVERWHELMING = 12.0  # a shortfall whose p-value is far below the least that is printed
_LEAST_STEP = 0.01  # on the axis


class Axis(NamedTuple):
    """The scale on which a profile is nearest to a parabola: a discount's own, or a standard deviation."""

    from_phi: Callable[[float], float]
    to_phi: Callable[[float], float]
    slope: Callable[[float], float]  # of `to_phi`


class Point(NamedTuple):
    """The best fit at one value on the axis."""

    x: float
    optimum: Optimum


class Profile:
    """The points of one entry of φ that have been visited.

    Attributes:
        points: The first is the estimate.
        converged: Whether every end that was asked for was found, from points that converged.
    """

    def __init__(self, search: Search, space: Space, best: Optimum, index: int, axis: Axis) -> None:
        self._search = search
        self._space = space.holding(index)
        self._index = index
        self._axis = axis
        self._best = best
        self.bounds = axis.from_phi(space.lower[index]), axis.from_phi(space.upper[index])
        self.points = [self.point_of(best)]
        self.converged = True

    def point_of(self, optimum: Optimum) -> Point:
        """Place an optimum on the axis."""
        return Point(self._axis.from_phi(optimum.phi[self._index]), optimum)

    def shortfall(self, point: Point) -> float:
        """Say how far a point is below the estimate."""
        return max(self._best.value - point.optimum.value, 0.0)

    def visit(self, x: float) -> Point:
        """Maximise over everything else, from the nearest point so far."""
        nearest = min(self.points, key=lambda point: abs(point.x - x))
        if nearest.x == x:
            return nearest
        start = nearest.optimum.phi.copy()
        information = nearest.optimum.evaluation.information
        change = self._axis.to_phi(x) - start[self._index]
        is_inside = self._space.free & (start > self._space.lower) & (start < self._space.upper)
        following = -solve_within(information, information[self._index] * change, is_inside)
        start += following / max(np.abs(following).max(), 1)  # a straight line is not trusted for over a unit
        start[self._index] = self._axis.to_phi(x)
        optimum = self._search.maximise(self._space, self._space.clip(start), _TOLERANCE, nearest.optimum.approximation)
        self.points.append(Point(x, optimum))
        return self.points[-1]

    def shortfall_at(self, x: float) -> float:
        """Give the shortfall at a value, by walking there. Past an overwhelming one, that stands for it."""
        direction = 1 if x > self.points[0].x else -1
        on_the_way = [
            point for point in self.points if direction * self.points[0].x <= direction * point.x <= direction * x
        ]
        furthest = max(on_the_way, key=lambda point: direction * point.x)
        while furthest.x != x and self.shortfall(furthest) < _OVERWHELMING:
            step = self._newton(furthest, direction, max(_MOST_GROWTH * self._root(furthest), 2.0))
            furthest = self.visit(step if direction * furthest.x < direction * step < direction * x else x)
        return self.shortfall(furthest)

    def reach(self, direction: int, shortfall: float) -> None:
        """Visit one more point, at about this shortfall, unless the profile is known that far."""
        inner, outer = self._bracket(direction, shortfall)
        if outer is None and inner.x != self.bounds[direction > 0]:
            x = self._newton(inner, direction, math.sqrt(2 * shortfall))
            self.visit(direction * min(direction * x, direction * self._furthest(inner, direction, x)))

    def end(self, direction: int, cutoff: float) -> float:
        """Find the outermost value within a cutoff, below (−1) or above (+1). It is infinite if the bound is within."""
        bound = self.bounds[direction > 0]
        target = math.sqrt(2 * cutoff)
        for _ in range(_MOST_POINTS):
            inner, outer = self._bracket(direction, cutoff)
            if inner.x == bound:
                return direction * math.inf
            closest = min(
                [inner] if outer is None else [inner, outer], key=lambda point: abs(self._root(point) - target)
            )
            x = self._newton(closest, direction, target)
            limit = self._furthest(inner, direction, x) if outer is None else outer.x
            is_within = direction * inner.x <= direction * x <= direction * limit
            is_near = abs(self._root(closest) - target) < _NEAR and closest is not self.points[0]
            if is_within and is_near:
                self.converged &= closest.optimum.converged
                return x
            if not is_within:
                x = limit if outer is None else (inner.x + outer.x) / 2
            self.visit(x)
        # A profile that jumps across the cutoff, as from one peak's ridge to another's, is bracketed closely by now.
        _, outer = self._bracket(direction, cutoff)
        return direction * math.inf if outer is None else outer.x

    def _bracket(self, direction: int, cutoff: float) -> tuple[Point, Point | None]:
        """Give the outermost point within the cutoff, and the next one beyond it."""
        outwards = sorted(self.points, key=lambda point: direction * point.x)
        last = max(number for number, point in enumerate(outwards) if self.shortfall(point) <= cutoff)
        return outwards[last], outwards[last + 1] if last + 1 < len(outwards) else None

    def _root(self, point: Point) -> float:
        return math.sqrt(2 * self.shortfall(point))

    def _newton(self, point: Point, direction: int, target: float) -> float:
        """Predict where the root meets its target. The answer is infinite if the profile is not falling that way."""
        evaluation = point.optimum.evaluation
        if point is self.points[0]:
            is_this = np.arange(len(evaluation.gradient)) == self._index
            variance = solve_within(evaluation.information, is_this, self._space.free | is_this)[self._index]
            change = direction * target * math.sqrt(variance)
            return self._axis.from_phi(point.optimum.phi[self._index] + min(max(change, -2), 2))
        fall = -direction * evaluation.gradient[self._index] * self._axis.slope(point.x)
        root = self._root(point)
        if fall <= 0 or root < _NEAR:
            return direction * math.inf
        return float(point.x + direction * (target - root) * root / fall)

    def _furthest(self, inner: Point, direction: int, proposed: float) -> float:
        """Limit a step into the unknown."""
        distance = abs(inner.x - self.points[0].x)
        reach = _MOST_GROWTH * distance if distance else abs(proposed - inner.x)
        lower, upper = self.bounds
        return min(max(self.points[0].x + direction * max(reach, _LEAST_STEP), lower), upper)
