"""The profile likelihood of one parameter: the best value with that parameter held at each x."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from forage_envs.layout import Array
from irl.inference.ascent import ROUGH, Budget, ascend, solve_within
from irl.inference.evaluation import Objective
from irl.inference.space import Space

_FLAT = 1e-4
_MOST_STRIDES = 100


class Point(NamedTuple):
    x: float
    value: float
    slope: float
    curvature: float  # the information left once the other parameters have adjusted
    theta: Array
    drift: Array  # ∂θ/∂x along the profile
    converged: bool


class Profile:
    """Points are kept in order, and each new one starts from its nearer neighbour."""

    def __init__(self, objective: Objective, space: Space, index: int, theta: Array, floor: float = -np.inf) -> None:
        """A warm start that is worse than `floor` is checked against a cold one."""
        self.objective, self.space, self.index, self.floor = objective, space.holding(index), index, floor
        self.budget = Budget()
        self.points: list[Point] = []
        self.first = self.adopt(theta)

    def at(self, x: float, tolerance: float = ROUGH, rival: float = -np.inf) -> Point:
        place = bisect_left(self.points, x, key=lambda point: point.x)
        near = min(self.points[max(place - 1, 0) : place + 1], key=lambda point: abs(point.x - x))
        return self._climb(x, self._predict(near, x), tolerance, rival)

    def adopt(self, theta: Array) -> Point:
        """Take in a maximum that was found by other means."""
        return self._climb(float(theta[self.index]), theta, ROUGH, -np.inf)

    def crossing(self, inside: Point, outside: Point, top: float, drop: float, precision: float = 0.0) -> Point:
        """Where the profile falls to `drop` below `top`. The root of the fall is nearly linear in x."""
        tried = {inside.x: inside, outside.x: outside}

        def excess(x: float) -> float:
            point = tried[x] = tried.get(x) or self.at(x, ROUGH / 10)
            miss = np.sqrt(max(top - point.value, 0)) - np.sqrt(drop)
            return 0.0 if abs(miss) < 3e-4 else float(miss)

        return tried[brentq(excess, inside.x, outside.x, xtol=max(1e-4 * abs(outside.x - inside.x), precision))]

    def edge(self, side: int, top: float, drop: float, unit: float, limit: float = np.inf) -> Point | None:
        """Walk a weight outwards to the end of its interval. None if the profile levels off first."""
        inside, stride = self.first, max(unit, abs(self.first.x) / 2)
        for _ in range(_MOST_STRIDES):
            slack, slope = max(inside.value - top + drop, 0), side * inside.slope
            # Where a parabola through this point meets the cutoff.
            reach = 2 * slack / max(np.sqrt(slope**2 + 2 * inside.curvature * slack) - slope, 1e-300)
            x = side * min(side * inside.x + min(max(reach, 1e-6 * stride), stride), limit)
            point = self.at(x, ROUGH / 10)
            if self.budget.left <= 0:
                return None  # open is the safe answer
            if abs(point.value - top + drop) < ROUGH or (abs(x) == limit and point.value > top - drop):
                return point
            if point.value < top - drop:
                return self.crossing(inside, point, top, drop) if slack else inside
            if reach > stride:
                if side * inside.x > 0 and abs(point.value - inside.value) < _FLAT and abs(point.x) > 2 * abs(inside.x):
                    return None
                stride = max(stride, 3 * side * point.x) if side * point.x > 0 else max(unit, 0.75 * abs(point.x))
            inside = point
        return None if side * inside.x > 0 else inside._replace(converged=False)

    def bounds_at(self, x: float) -> Space:
        return self.space

    def _climb(self, x: float, start: Array, tolerance: float, rival: float) -> Point:
        space = self.bounds_at(x)

        def placed(theta: Array) -> Array:
            theta = np.where(space.free, np.clip(theta, space.lower, space.upper), theta)
            theta[self.index] = x
            return theta

        found = self.objective(start := placed(start))
        if not found.value >= self.floor:
            cold = placed(np.where(space.scanned, start, space.start))
            start, found = max((cold, self.objective(cold)), (start, found), key=lambda option: option[1].value)
        theta, found, converged, step, moving = ascend(
            self.objective, space, start, self.budget, tolerance, found=found, rival=rival
        )
        coupling = found.information[self.index]
        drift = -solve_within(found.information, coupling, moving)
        drift[self.index] = 1
        # The step not taken is only to be trusted where it is short.
        step = step * (found.shift(step) < 3)
        value, slope = found.value + float(found.gradient @ step) / 2, found.gradient[self.index] - coupling @ step
        point = Point(
            float(x), value, float(slope), max(float(coupling @ drift), 0), placed(theta + step), drift, converged
        )
        place = bisect_left(self.points, x, key=lambda point: point.x)
        self.points[place : place + (place < len(self.points) and self.points[place].x == x)] = [point]
        return point

    def _predict(self, near: Point, x: float) -> Array:
        """Follow the drift in a line, or as a power where a weight grows like 1/x or 1/(1 − x)."""
        theta = near.theta + near.drift * (x - near.x)
        if self.space.scanned[self.index] and 0 < near.x < 1:
            weights = ~self.space.scanned & (near.theta != 0)
            rate = np.divide(near.drift, near.theta, out=np.zeros(len(theta)), where=weights)
            for pole in (0, 1):
                power = rate * (pole - near.x)
                if (growing := np.abs(power - 1) < 0.6).any() and x != pole:
                    ratio = (pole - near.x) / (pole - x)
                    theta[growing] = near.theta[growing] * ratio ** np.minimum(power[growing], 1)
        return theta
