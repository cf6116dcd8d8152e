"""The difference between two parameters of one kind: its profile interval, and the likelihood-ratio test against 0.

To profile θ[first] − θ[second], the likelihood is rewritten in coordinates φ. They are the same as θ, except that
φ[first] holds the difference.
"""

import math
from dataclasses import replace
from typing import NamedTuple, override

import numpy as np

from forage_envs.layout import Array
from irl.inference.ascent import Budget
from irl.inference.dependence import LEVEL, Clusters
from irl.inference.endpoints import Threshold
from irl.inference.evaluation import Evaluation, Objective
from irl.inference.failure import guarded
from irl.inference.intervals import ConfidenceSet, Piece, Quantity, allowing_for, outermost_end
from irl.inference.maximum import Maximum, maximise
from irl.inference.profile import Point, Profile
from irl.inference.scan import ALMOST_ZERO
from irl.inference.space import Space
from irl.inference.status import UNDETERMINED

_LEAST_DESIGN = 1e-12  # keeps the first stride finite for a parameter that has no effect
_FEWEST_STRIDES = 8  # across a bounded difference's whole range, at the length of the first


class Contrast(NamedTuple):
    """A difference between two parameters.

    Attributes:
        estimate: The first less the second, or None if either is unbounded or not identified.
        low: The lower end of its 95% interval.
        high: The upper end.
        p_value: Of the two-sided test that the parameters are equal.
        converged: Whether both fits and both ends converged.
    """

    estimate: float | None
    low: float
    high: float
    p_value: float
    converged: bool


@np.errstate(all="ignore")  # an overflow at a trial point only rejects that point
def contrast(
    apart: Objective,
    apart_space: Space,
    tied: Objective,
    tied_space: Space,
    *,
    first: int,
    second: int,
    clusters: Clusters | None,
) -> Contrast:
    """Estimate θ[first] − θ[second], and test it against 0.

    Args:
        apart: The log-likelihood in which the two parameters may differ.
        apart_space: Its parameters.
        tied: The same log-likelihood with one parameter standing for both.
        tied_space: Its parameters.
        first: The position of one parameter in `apart_space`. It must be free.
        second: The position of the other, which must be free too.
        clusters: The independent units of `apart`'s data, which both the interval and the test allow for.

    Returns:
        The difference, with its interval and p-value.
    """
    apart = guarded(apart)
    maximum = maximise(apart, apart_space, Budget())
    null = maximise(guarded(tied), tied_space, Budget())
    interval = _interval(_Difference(apart, apart_space, first, second), maximum, clusters)
    low, high = interval.pieces[0]
    p_value = interval.dependence.p_value(maximum.evaluation.value - null.evaluation.value)
    if p_value > 1 - LEVEL:
        # The tied search is global, so it may find 0 in a piece of the set that the walks did not reach.
        low = min(low, 0.0)
        high = max(high, 0.0)
    is_undetermined = any(maximum.identification.status[index] in UNDETERMINED for index in (first, second))
    return Contrast(
        estimate=None if is_undetermined else float(maximum.theta[first] - maximum.theta[second]),
        low=low,
        high=high,
        p_value=p_value,
        converged=maximum.converged and null.converged and interval.converged,
    )


class _Difference:
    """A likelihood in the coordinates φ."""

    def __init__(self, objective: Objective, space: Space, first: int, second: int) -> None:
        self._objective = objective
        self._original = space
        self.first = first
        self.second = second
        self._jacobian = np.eye(len(space.start))
        self._jacobian[first, second] = 1
        self.bounds = (float(space.lower[first] - space.upper[second]), float(space.upper[first] - space.lower[second]))
        lower = space.lower.copy()
        upper = space.upper.copy()
        lower[first], upper[first] = self.bounds
        self.space = replace(space, lower=lower, upper=upper)

    def value_at(self, theta: Array) -> float:
        return float(theta[self.first] - theta[self.second])

    def coordinates(self, theta: Array) -> Array:
        phi = theta.copy()
        phi[self.first] = self.value_at(theta)
        return phi

    def evaluate_original(self, phi: Array) -> Evaluation:
        """Evaluate at φ, leaving the derivatives in terms of θ."""
        return self._objective(self._original.clip(self._jacobian @ phi))  # rounding may have crossed a bound

    def evaluate(self, phi: Array) -> Evaluation:
        return self.evaluate_original(phi).reparametrised(self._jacobian)

    def on_bounds(self, phi: Array) -> list[bool]:
        """Say whether the first parameter is on a bound at φ, and whether the second is."""
        theta = self._jacobian @ phi
        margins = np.minimum(theta - self._original.lower, self._original.upper - theta)
        return [bool(margins[index] <= ALMOST_ZERO) for index in (self.first, self.second)]

    def space_at(self, difference: float) -> Space:
        """Narrow the second parameter's bounds so that the first keeps within its own."""
        lower = self.space.lower.copy()
        upper = self.space.upper.copy()
        lower[self.second] = max(lower[self.second], self._original.lower[self.first] - difference)
        upper[self.second] = min(upper[self.second], self._original.upper[self.first] - difference)
        return replace(self.space, lower=lower, upper=upper).holding(self.first)


class _DifferenceProfile(Profile):
    def __init__(self, difference: _Difference, theta: Array, neutral_value: float) -> None:
        self._difference = difference
        phi = difference.coordinates(theta)
        super().__init__(difference.evaluate, difference.space, difference.first, phi, neutral_value)

    @override
    def space_at(self, x: float) -> Space:
        return self._difference.space_at(x)


def _interval(difference: _Difference, maximum: Maximum, clusters: Clusters | None) -> ConfidenceSet:
    if maximum.gave_up:
        return ConfidenceSet([difference.bounds], converged=False)
    lower, upper = difference.bounds
    design = max(maximum.evaluation.design()[difference.first, difference.first], _LEAST_DESIGN)
    quantity = Quantity(
        value_at=difference.value_at,
        profile_from=lambda theta: _DifferenceProfile(difference, theta, maximum.neutral_value),
        unit=min(1 / math.sqrt(design), (upper - lower) / _FEWEST_STRIDES),
    )

    def pieces_within(threshold: Threshold) -> list[Piece]:
        low = outermost_end(quantity, maximum, -1, threshold)
        high = outermost_end(quantity, maximum, 1, threshold)
        return [Piece(low, high)]

    def is_past_a_kink(end: Point) -> bool:
        """Where a parameter leaves a bound or meets one, the other takes over the moving."""
        return difference.on_bounds(end.theta) != difference.on_bounds(difference.coordinates(maximum.theta))

    objective = difference.evaluate_original
    return allowing_for(clusters, objective, maximum, pieces_within, difference.bounds, is_past_a_kink)
