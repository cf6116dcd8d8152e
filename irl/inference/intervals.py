"""Profile-likelihood confidence sets: every value at which the best fit is within a cutoff of the best of all.

A scanned parameter's set is read from its scan, and may be in several pieces. A weight's is one interval, whose ends
are found by walking outwards. Either is found first at the cutoff for independent observations. Its ends then measure
how the clusters differ, and if that raises the cutoff, the set is found again.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import NamedTuple

from forage_envs.layout import Array
from irl.inference.ascent import Budget
from irl.inference.dependence import FEWEST_CLUSTERS, INDEPENDENT_CUTOFF, Clusters, Dependence, measure_dependence
from irl.inference.endpoints import Threshold, crossing, walk_to_end
from irl.inference.evaluation import Evaluation, Objective
from irl.inference.maximum import Maximum
from irl.inference.profile import Point, Profile
from irl.inference.scan import ALMOST_ZERO, diverging_weights, peaks
from irl.inference.space import Space

_AT_CUTOFF = 0.1  # an end whose shortfall is further than this from the cutoff is at a bound or a cliff instead
_CLIFF_PRECISION = 3e-4  # in x, which is shown to three decimals; nearer a cliff, the weights must be ever larger


class Piece(NamedTuple):
    """The ends of one interval of a set. None is an end on a side where nothing could be ruled out."""

    low: Point | None
    high: Point | None


class ConfidenceSet(NamedTuple):
    """A set's intervals in increasing order, the dependence that it allows for, and whether its ends converged."""

    pieces: list[tuple[float, float]]
    dependence: Dependence = Dependence()
    converged: bool = True


class Quantity(NamedTuple):
    """A function of the parameters whose interval is found by walking: a weight, or a difference.

    Attributes:
        value_at: Its value at θ.
        profile_from: Starts its profile at θ.
        unit: A change in it that moves the log-odds by about 1.
    """

    value_at: Callable[[Array], float]
    profile_from: Callable[[Array], Profile]
    unit: float


def confidence_set(
    objective: Objective, space: Space, maximum: Maximum, index: int, clusters: Clusters | None
) -> ConfidenceSet:
    """Find one free parameter's confidence set."""
    bounds = (float(space.lower[index]), float(space.upper[index]))
    if index in maximum.scans and not maximum.gave_up:
        maximum.scans[index].budget = Budget()  # this is a new search, from the points of the last
        result = allowing_for(clusters, objective, maximum, partial(_scanned_pieces, maximum, index), bounds)
        return result._replace(pieces=[(0.0 if low <= ALMOST_ZERO else low, high) for low, high in result.pieces])
    if maximum.identification.flat[index]:
        return ConfidenceSet([bounds])
    return allowing_for(clusters, objective, maximum, _WeightInterval(objective, space, maximum, index).pieces, bounds)


def allowing_for(
    clusters: Clusters | None,
    objective: Objective,
    maximum: Maximum,
    pieces_within: Callable[[Threshold], list[Piece]],
    bounds: tuple[float, float],
    is_past_a_kink: Callable[[Point], bool] = lambda end: False,
) -> ConfidenceSet:
    """Find a set at the usual cutoff, or at a higher one if the clusters differ. Open ends go to the bounds.

    `is_past_a_kink` says whether the profile bends sharply between the maximum and an end, and so is no parabola.
    """
    usual = Threshold(maximum.evaluation.value, INDEPENDENT_CUTOFF)
    pieces = pieces_within(usual)
    dependence = Dependence()
    if clusters is not None and clusters.count >= FEWEST_CLUSTERS:
        outer_ends = (pieces[0].low, pieces[-1].high)
        low, high = (_evaluate_end(objective, maximum, end) for end in outer_ends)
        both_at_cutoff = all(abs(usual.margin(end.value)) < _AT_CUTOFF for end in (low, high))
        is_smooth = not any(end is not None and is_past_a_kink(end) for end in outer_ends)
        dependence = measure_dependence(clusters.scores(low, high), both_at_cutoff=both_at_cutoff and is_smooth)
        if dependence.cutoff > INDEPENDENT_CUTOFF:
            pieces = pieces_within(usual._replace(cutoff=dependence.cutoff))
    lower, upper = bounds
    spans = [(lower if low is None else low.x, upper if high is None else high.x) for low, high in pieces]
    converged = all(end is None or end.converged for piece in pieces for end in piece)
    return ConfidenceSet(spans, dependence, converged)


def outermost_end(quantity: Quantity, maximum: Maximum, side: int, threshold: Threshold) -> Point | None:
    """Walk out from the most extreme point known to be inside the set, and from each separate peak that is."""
    inside = [maximum.theta]
    separate_peaks = []
    for profile in maximum.scans.values():
        inside += [point.theta for point in profile.points if threshold.margin(point.value) > 0]
        contenders = [peak.theta for peak in peaks(profile) if threshold.margin(peak.value) > 0]
        if len(contenders) > 1:
            separate_peaks += contenders
    most_extreme = max(inside, key=lambda theta: side * quantity.value_at(theta))
    starts = [most_extreme, *separate_peaks]
    ends = [walk_to_end(quantity.profile_from(start), side, threshold, quantity.unit) for start in starts]
    return max(ends, key=lambda end: math.inf if end is None else side * end.x)


def _evaluate_end(objective: Objective, maximum: Maximum, end: Point | None) -> Evaluation:
    """Evaluate an end of a set. The maximum stands in for one that is open, or that cannot be evaluated."""
    evaluation = maximum.evaluation if end is None else objective(end.theta)
    return maximum.evaluation if evaluation.has_failed else evaluation


def _scanned_pieces(maximum: Maximum, index: int, threshold: Threshold) -> list[Piece]:
    """Extend each run of a scan's points that is inside the set to the crossings on either side of it."""
    profile = maximum.scans[index]
    # A level profile may end in cliffs, which are costly to approach.
    precision = _CLIFF_PRECISION if maximum.identification.status[index] == "not_identified" else 0.0
    points = list(profile.points)  # a copy, since each crossing adds to the profile
    pieces = []
    for is_inside, run in groupby(range(len(points)), key=lambda place: threshold.margin(points[place].value) >= 0):
        if not is_inside:
            continue
        places = list(run)
        low = points[places[0]]
        high = points[places[-1]]
        # Nothing is searched between 0 and ALMOST_ZERO.
        if low.x > ALMOST_ZERO:
            low = crossing(profile, low, points[places[0] - 1], threshold, precision)
        if 0 < high.x < points[-1].x:
            high = crossing(profile, high, points[places[-1] + 1], threshold, precision)
        pieces.append(Piece(low, high))
    return pieces


class _WeightInterval:
    """The search for the ends of one weight's interval."""

    def __init__(self, objective: Objective, space: Space, maximum: Maximum, index: int) -> None:
        self._maximum = maximum
        self._index = index
        self._diverging = {scanned: diverging_weights(profile) for scanned, profile in maximum.scans.items()}
        # At exactly 0, the weights that diverge have no effect, and a climb could not bring them back.
        lower = space.lower.copy()
        lower[[scanned for scanned, weights in self._diverging.items() if weights.any()]] = ALMOST_ZERO
        walked = replace(space, lower=lower)
        self._quantity = Quantity(
            value_at=lambda theta: theta[index],
            profile_from=lambda theta: Profile(objective, walked, index, theta, maximum.neutral_value),
            unit=self._unit(),
        )

    def pieces(self, threshold: Threshold) -> list[Piece]:
        return [Piece(self._end(-1, threshold), self._end(1, threshold))]

    def _unit(self) -> float:
        design = self._maximum.evaluation.design()[self._index, self._index]
        unit = 1 / math.sqrt(design) if design > 0 else 1.0
        if self._maximum.identification.status[self._index] == "at_bound":
            # A probability's design is huge on its bound, and strides that short would seem to have levelled off.
            return max(unit, 1.0)
        return unit

    def _end(self, side: int, threshold: Threshold) -> Point | None:
        is_unbounded = self._maximum.identification.status[self._index] == "unbounded"
        if is_unbounded and side * self._maximum.theta[self._index] > 0:
            return None
        end = outermost_end(self._quantity, self._maximum, side, threshold)
        if end is not None and side * end.x > 0 and self._diverges_at(end):
            return None
        return end

    def _diverges_at(self, end: Point) -> bool:
        """Say whether the weight was stopped only because a scanned parameter could go no nearer to 0."""
        return any(
            weights[self._index] and end.theta[scanned] <= ALMOST_ZERO for scanned, weights in self._diverging.items()
        )
