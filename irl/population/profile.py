"""The profile of one hyperparameter, and where it meets a cutoff.

Each point of a profile is a search of its own, so they are few. The *root*, √(2·shortfall), is nearly straight, and
its slope comes free with each point. Newton's method on it usually finds an end with one or two.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from irl.inference.step import solve_within
from irl.parameters.links import from_link, link_slope, to_link
from irl.population.adaptation import Optimum
from irl.population.effort import CLOSE, ROUGH, Effort
from irl.population.problem import Problem
from irl.population.structure import Structure, decode_spread, encode_spread, encoding_slope

_FAR_ROOT = 1.8  # beyond it, a point only says how far a p-value is below 0.05
_NEAR = 0.25  # in the root; from so near, a Newton step leaves an error of about 0.02
_MOST_ROUNDS = 16  # for one end
_MOST_GROWTH = 3  # of the distance from the estimate, in one step
_LONGEST_STEP = 2.0  # in φ, unless the profile has already gone further than that
_TINY_P = 0.001  # the least that is printed
_FIRST_ROOT_OF_TEST = 4.3  # a little beyond where the p-value is usually tiny
_CLEARANCE = 0.15  # as a share of a bracket
_LEAST_STEP = 0.01  # on the axis


class Axis(NamedTuple):
    """The scale on which a profile is nearest to a parabola: a discount's own, or a standard deviation."""

    from_phi: Callable[[float], float]
    to_phi: Callable[[float], float]
    slope: Callable[[float], float]  # of `to_phi`


def axis_of(structure: Structure, index: int) -> Axis:
    """Give the axis of one entry of φ."""
    if index >= structure.spreads.start:
        return Axis(
            from_phi=lambda phi: float(decode_spread(phi)),
            to_phi=lambda x: float(encode_spread(x)),
            slope=lambda x: float(encoding_slope(x)),
        )
    if index >= len(structure.parameters):  # an effect
        return Axis(from_phi=float, to_phi=float, slope=lambda x: 1.0)
    parameter, origin, unit = structure.parameters[index], structure.origin[index], structure.unit[index]
    return Axis(
        from_phi=lambda phi: float(from_link(parameter, origin + unit * phi)),
        to_phi=lambda x: float((to_link(parameter, x) - origin) / unit),
        slope=lambda x: float(1 / (unit * link_slope(parameter, x))),
    )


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

    def __init__(self, problem: Problem, best: Optimum, rivals: Sequence[Optimum], index: int, axis: Axis) -> None:
        self._problem = problem
        self._space = problem.space.holding(index)
        self._index = index
        self._axis = axis
        self._best = best
        self._rivals = list(map(self.point_of, rivals))
        self.bounds = axis.from_phi(self._space.lower[index]), axis.from_phi(self._space.upper[index])
        self.points = [self.point_of(best)]
        self.converged = True

    def point_of(self, optimum: Optimum) -> Point:
        """Place an optimum on the axis."""
        return Point(self._axis.from_phi(optimum.phi[self._index]), optimum)

    def shortfall(self, point: Point) -> float:
        """Say how far a point is below the estimate."""
        return max(self._best.value - point.optimum.value, 0.0)

    def end(self, direction: int, cutoff: float) -> float:
        """Find the outermost value within a cutoff, below (−1) or above (+1). It is infinite if none is ruled out."""
        end = self._follow_ridge(direction, cutoff)
        for rival in self._rivals:
            if direction * rival.x > direction * end and self.shortfall(rival) <= cutoff:
                self.points.append(rival)
                end = self._follow_ridge(direction, cutoff)
        return end

    def p_value(self, x: float, test: Callable[[float], float], *, is_convex: bool) -> float:
        """Apply a test to the shortfall at a value, by walking there. It stops once the p-value is sure to be tiny.

        If the shortfall `is_convex` in φ, as a small variance's is, its tangent says so sooner.
        """
        direction = 1 if x > self.points[0].x else -1
        furthest = self._last_before(x)
        while furthest.x != x:
            optimum = furthest.optimum
            by_tangent = optimum.evaluation.gradient[self._index] * (optimum.phi[self._index] - self._axis.to_phi(x))
            at_most = test(self.shortfall(furthest) + (max(by_tangent, 0) if is_convex else 0))
            if at_most < _TINY_P:
                return at_most
            root = self._root(furthest)
            step = self._newton(furthest, direction, max(2 * root, _FIRST_ROOT_OF_TEST))
            step = step if direction * furthest.x < direction * step < direction * x else x
            furthest = self._visit(step, ROUGH if root > _FAR_ROOT else CLOSE)
        return test(self.shortfall(furthest))

    def continuations(self, shortfall: float) -> dict[float, float]:
        """Say where the profile would reach a shortfall on each side, if its root went straight on."""
        continued = {}
        for direction in (-1, 1):
            last, beyond = self._bracket(direction, shortfall)
            x = self._newton(last, direction, math.sqrt(2 * shortfall))
            if beyond is None and self.bounds[0] < x < self.bounds[1]:
                continued[x] = shortfall
        return continued

    def _follow_ridge(self, direction: int, cutoff: float) -> float:
        target = math.sqrt(2 * cutoff)
        for _ in range(_MOST_ROUNDS):
            inner, outer = self._bracket(direction, cutoff)
            if inner.x == self.bounds[direction > 0] or self._has_run_off(inner):
                return direction * math.inf
            closest = inner if outer is None or target - self._root(inner) < self._root(outer) - target else outer
            x = self._newton(closest, direction, target)
            limit = self._furthest(inner, direction, x) if outer is None else outer.x
            is_within = direction * inner.x <= direction * x <= direction * limit
            if is_within and abs(self._root(closest) - target) < _NEAR:
                if closest.optimum.checked_value is None:
                    self._check(closest)
                    continue
                self.converged &= closest.optimum.converged
                return direction * math.inf if self._has_run_off(closest) else x
            if outer is not None:
                x = self._well_inside(x if is_within else None, inner, outer)
            elif not is_within:
                x = limit
            self._visit(x, CLOSE)
        # The profile jumps across the cutoff, and the two sides of the jump are close by now.
        inner, outer = self._bracket(direction, cutoff)
        if outer is None:
            return direction * math.inf
        self.converged &= self._root(inner) > target - 2 * _NEAR
        return outer.x

    def _check(self, point: Point) -> None:
        self.points = [Point(one.x, one.optimum.checked()) if one is point else one for one in self.points]

    def _well_inside(self, x: float | None, inner: Point, outer: Point) -> float:
        """Keep a proposal clear of the ends of a bracket, so that it surely narrows. Without one, take the middle."""
        start, stop = inner.optimum.phi[self._index], outer.optimum.phi[self._index]
        share = 0.5 if x is None else (self._axis.to_phi(x) - start) / (stop - start)
        return self._axis.from_phi(start + min(max(share, _CLEARANCE), 1 - _CLEARANCE) * (stop - start))

    def _has_run_off(self, point: Point) -> bool:
        """Say whether the profile is held back only by a limit of the search, in its parameter's median or spread."""
        structure = self._problem.structure
        if point is self.points[0] or self._index >= len(structure.means):
            return False
        phi = point.optimum.phi
        median = structure.means[self._index].parameter
        if median != self._index:  # an effect, which has taken some individuals to a bound
            return bool(phi[median] <= self._space.lower[median] or phi[median] >= self._space.upper[median])
        if median not in structure.random:
            return False
        own_spread = structure.spreads.start + structure.random.tolist().index(median)
        is_outwards = (point.x > self.points[0].x) == (to_link(structure.parameters[median], self.points[0].x) > 0)
        return bool(is_outwards and phi[own_spread] >= self._space.upper[own_spread])

    def _visit(self, x: float, effort: Effort) -> Point:
        """Maximise over everything else. It starts on the estimate's side, so as to keep to the estimate's ridge."""
        origin = self._last_before(x).optimum
        start = origin.phi.copy()
        information = origin.evaluation.information
        change = self._axis.to_phi(x) - start[self._index]
        is_inside = self._space.free & (start > self._space.lower) & (start < self._space.upper)
        following = -solve_within(information, information[self._index] * change, is_inside)
        start += following / max(np.abs(following).max(), 1)  # a straight line is not trusted for over a unit
        start[self._index] = self._axis.to_phi(x)
        optimum = self._problem.search.maximise(self._space, self._space.clip(start), effort, origin.approximation)
        self.points.append(Point(x, optimum))
        return self.points[-1]

    def _last_before(self, x: float) -> Point:
        low, high = sorted([self.points[0].x, x])
        return min((point for point in self.points if low <= point.x <= high), key=lambda point: abs(point.x - x))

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
            return self._axis.from_phi(point.optimum.phi[self._index] + min(max(change, -_LONGEST_STEP), _LONGEST_STEP))
        steepness = -direction * evaluation.gradient[self._index] * self._axis.slope(point.x)
        root = self._root(point)
        if steepness <= 0 or root < _NEAR:
            return direction * math.inf
        return float(point.x + direction * (target - root) * root / steepness)

    def _furthest(self, inner: Point, direction: int, proposed: float) -> float:
        """Limit a step into the unknown."""
        distance = abs(inner.x - self.points[0].x)
        reach = _MOST_GROWTH * distance if distance else abs(proposed - inner.x)
        on_axis = self.points[0].x + direction * max(reach, _LEAST_STEP)
        here = inner.optimum.phi[self._index]
        in_phi = here + direction * max(2 * abs(here - self._best.phi[self._index]), _LONGEST_STEP)
        limits = on_axis, self._axis.from_phi(in_phi), self.bounds[direction > 0]
        return min(limits) if direction > 0 else max(limits)
