"""The profile likelihood of one parameter: the highest log-likelihood with that parameter held at each value x.

Each point is a climb in the other parameters. Write k for the held parameter, m for those that are moving, and I for
the information. The climb's last evaluation gives, at no further cost:

    drift       ∂θ/∂x along the profile: 1 for k, and −I[m, m]⁻¹·I[m, k] for m
    slope       the profile's derivative, which is the gradient's kth entry once the others are at their best
    curvature   I[k]·drift, the information about x that is left when the others adjust

The drift predicts where a neighbouring point's climb will end, so most climbs need only a step or two. The step that
a climb leaves untaken is applied to the result through the quadratic approximation.
"""

import math
from bisect import bisect_left
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from forage_envs.layout import Array
from irl.inference.ascent import ROUGH, Budget, Optimum, ascend
from irl.inference.evaluation import IMPOSSIBLE, Objective
from irl.inference.line_search import Trial
from irl.inference.space import Space
from irl.inference.step import sizes, solve_within

_QUADRATIC_SHIFT = 3.0  # an untaken step that shifts further changes some odds twentyfold, and no quadratic holds
_ORDINARY_DRIFT = 100.0  # over a tenth of a scan, it is a step that is short enough to need no damping
_DRIFT_DAMPING = 1e-6  # as in `step`: a weight whose whole size is worth less than this is not predicted to move
_LONGEST_UNTAKEN = 0.25  # of a parameter's own size; a longer step could carry a certain choice over to its rival
POLES = (0, 1)  # values of a scanned parameter towards which a weight may grow without limit
_POWER_TOLERANCE = 0.6  # growth counts as like 1/distance if its power is this near 1, which takes in 1/√distance

_position = attrgetter("x")


class Point(NamedTuple):
    """One point of a profile: the held value, the log-likelihood, and the terms that the module defines."""

    x: float
    value: float
    slope: float
    curvature: float
    theta: Array
    drift: Array
    converged: bool


class Profile:
    """The points of a profile that are known so far. It is one search, with one budget.

    Args:
        objective: The log-likelihood.
        space: The parameters' ranges.
        index: The parameter to hold.
        theta: Where the first point's climb starts.
        neutral_value: The log-likelihood at `space.start`. A predicted start that is lower is suspect.
        trials: The size of the budget, if it is not the usual one.

    Attributes:
        points: The known points, in order of x.
        first: The point at `theta`'s own value of the parameter.
    """

    def __init__(
        self,
        objective: Objective,
        space: Space,
        index: int,
        theta: Array,
        neutral_value: float = -math.inf,
        *,
        trials: int | None = None,
    ) -> None:
        self._objective = objective
        self._neutral_value = neutral_value
        self.space = space.holding(index)
        self.index = index
        self.budget = Budget(trials)
        self.points: list[Point] = []
        self.first = self.adopt(theta)

    def at(self, x: float, *, tolerance: float = ROUGH, rival: float = -math.inf) -> Point:
        """Add the point at x, starting from its nearer neighbour. `tolerance` and `rival` are as in `ascend`."""
        place = bisect_left(self.points, x, key=_position)
        neighbours = self.points[max(place - 1, 0) : place + 1]
        nearest = min(neighbours, key=lambda point: abs(point.x - x))
        return self._add(x, self._predict(nearest, x), tolerance, rival)

    def adopt(self, theta: Array) -> Point:
        """Add the point at a maximum that was found by other means."""
        return self._add(float(theta[self.index]), theta, ROUGH, -math.inf)

    def retry(self, place: int, theta: Array) -> None:
        """Climb to a known point again from other weights, and keep the higher result."""
        earlier = self.points[place]
        if self._add(earlier.x, theta, ROUGH, rival=-math.inf).value < earlier.value:
            self.points[place] = earlier

    def highest(self) -> Point:
        """Give the highest of the known points."""
        return max(self.points, key=attrgetter("value"))

    def space_at(self, x: float) -> Space:
        """Give the ranges of the other parameters when this one is held at x."""
        return self.space

    def _add(self, x: float, guess: Array, tolerance: float, rival: float) -> Point:
        """Climb from a guess, and keep the result in place of any earlier point at x."""
        space = self.space_at(x)
        start = self._start(space, x, guess)
        if start.evaluation.allows_data:
            optimum = ascend(self._objective, space, start, self.budget, tolerance=tolerance, rival=rival)
            point = self._describe(space, x, optimum)
        elif start.evaluation.has_failed:
            self.budget.give_up()  # nothing is known here, so nothing may be ruled out
            point = self._impossible(x, start.theta)._replace(converged=False)
        else:
            point = self._impossible(x, start.theta)
        place = bisect_left(self.points, x, key=_position)
        if place < len(self.points) and self.points[place].x == x:
            self.points[place] = point
        else:
            self.points.insert(place, point)
        return point

    def _start(self, space: Space, x: float, guess: Array) -> Trial:
        """Take the guess, unless it is poor and neutral weights do at least as well."""
        warm_theta = self._place(space, x, guess)
        warm = Trial(warm_theta, self._objective(warm_theta))
        if warm.evaluation.value >= self._neutral_value:
            return warm
        cold_theta = self._place(space, x, np.where(space.scanned, warm_theta, space.start))
        cold = Trial(cold_theta, self._objective(cold_theta))
        return warm if cold.evaluation.has_failed or warm.evaluation.value > cold.evaluation.value else cold

    def _place(self, space: Space, x: float, theta: Array) -> Array:
        """Give a copy of θ that is within the bounds, with the held parameter at x."""
        placed = space.clip(theta)
        placed[self.index] = x
        return placed

    def _describe(self, space: Space, x: float, optimum: Optimum) -> Point:
        """Turn the end of a climb into a point of the profile."""
        evaluation = optimum.evaluation
        coupling = evaluation.information[self.index]
        drift = -solve_within(evaluation.information, coupling, optimum.moving)
        if not drift.dot(drift) < _ORDINARY_DRIFT**2:
            damping = _DRIFT_DAMPING / sizes(space, optimum.theta, evaluation) ** 2
            drift = -solve_within(evaluation.information, coupling, optimum.moving, damping)
        drift[self.index] = 1
        step = optimum.next_step
        # Where every choice is certain, a step can be huge and yet seem to shift nothing.
        is_short = (np.abs(step) < _LONGEST_UNTAKEN * (np.abs(optimum.theta) + 1)).all()
        if not (is_short and evaluation.shift(step) < _QUADRATIC_SHIFT):
            step = np.zeros(len(step))
        return Point(
            x=float(x),
            value=evaluation.value + float(evaluation.gradient @ step) / 2,
            slope=float(evaluation.gradient[self.index] - coupling @ step),
            curvature=max(float(coupling @ drift), 0.0),
            theta=self._place(space, x, optimum.theta + step),
            drift=drift,
            converged=optimum.converged,
        )

    def _impossible(self, x: float, theta: Array) -> Point:
        """Stand in for a value that rules out the data, where there is no gradient: a cliff that faces the start."""
        slope = math.copysign(math.inf, self.space.start[self.index] - x)
        return Point(
            float(x), IMPOSSIBLE, slope, curvature=0.0, theta=theta, drift=np.zeros(len(theta)), converged=True
        )

    def _predict(self, near: Point, x: float) -> Array:
        """Follow the drift from a known point: in a line, or as a power where a weight grows like 1/x or 1/(1 − x)."""
        theta: Array = near.theta + near.drift * (x - near.x)
        if not (self.space.scanned[self.index] and 0 < near.x < 1):
            return theta
        nonzero_weights = ~self.space.scanned & (near.theta != 0)
        growth_rate = np.divide(near.drift, near.theta, out=np.zeros(len(theta)), where=nonzero_weights)
        for pole in POLES:
            # A weight that is proportional to |pole − x|^−p has a growth rate of p / (pole − x).
            power = growth_rate * (pole - near.x)
            growing = np.abs(power - 1) < _POWER_TOLERANCE
            is_same_side = (pole - x) * (pole - near.x) > 0  # a difference of two shares may cross 0
            if is_same_side and growing.any():
                closer_by = (pole - near.x) / (pole - x)
                theta[growing] = near.theta[growing] * closer_by ** np.minimum(power[growing], 1)
        return theta
