"""Profile-likelihood intervals: every value at which the best fit is within a cutoff of the best of all."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from irl.inference.dependence import FEWEST_CLUSTERS, INDEPENDENT_DROP, Dependence, dependence
from irl.inference.estimation import Maximum
from irl.inference.evaluation import Clusters, Objective
from irl.inference.profile import Point, Profile
from irl.inference.scan import ALMOST_ZERO, confidence_set, peaks
from irl.inference.space import Space

Pieces = list[tuple[Point | None, Point | None]]  # None is an open end


class Interval(NamedTuple):
    pieces: list[tuple[float, float]]
    dependence: Dependence = Dependence()


def interval(objective: Objective, space: Space, best: Maximum, index: int, clusters: Clusters | None) -> Interval:
    if index in best.scans:
        profile = best.scans[index]
        found = allowing_for(clusters, objective, best, lambda drop: [*confidence_set(profile, best.found.value, drop)])
        return found._replace(pieces=[(0.0 if low <= ALMOST_ZERO else low, high) for low, high in found.pieces])
    if best.flat[index]:
        return Interval([(float(space.lower[index]), float(space.upper[index]))])
    unit = 1 / np.sqrt(best.found.design()[index, index])

    def ends(drop: float) -> Pieces:
        low, high = (_weight_end(objective, space, best, index, side, drop, unit) for side in (-1, 1))
        return [(low, high)]

    return allowing_for(clusters, objective, best, ends)


def allowing_for(
    clusters: Clusters | None, objective: Objective, best: Maximum, within: Callable[[float], Pieces]
) -> Interval:
    """The set `within` the usual cutoff, or within a wider one if the clusters differ."""
    pieces, measured = within(INDEPENDENT_DROP), Dependence()
    if clusters is not None and clusters.counts.shape[0] >= FEWEST_CLUSTERS:
        ends = pieces[0][0], pieces[-1][1]
        low, high = (best.found if end is None else objective(end.theta) for end in ends)
        both_cross = all(abs(best.found.value - end.value - INDEPENDENT_DROP) < 0.1 for end in (low, high))
        measured = dependence(clusters, low, high, both_cross)
        if measured.drop > INDEPENDENT_DROP:
            pieces = within(measured.drop)
    return Interval([(low.x if low else -np.inf, high.x if high else np.inf) for low, high in pieces], measured)


def _weight_end(
    objective: Objective, space: Space, best: Maximum, index: int, side: int, drop: float, unit: float
) -> Point | None:
    """Walk out from the most extreme point already known to be inside, and from any separate peak."""
    top, inside, separate = best.found.value, [best.theta], []
    if best.status[index] == "unbounded" and side * best.theta[index] > 0:
        return None
    for profile in best.scans.values():
        inside += [point.theta for point in profile.points if point.value > top - drop]
        if len(contenders := [peak.theta for peak in peaks(profile) if peak.value > top - drop]) > 1:
            separate += contenders
    starts = [max(inside, key=lambda theta: side * theta[index]), *separate]
    ends = [Profile(objective, space, index, start).edge(side, top, drop, unit) for start in starts]
    return max(ends, key=lambda end: np.inf if end is None else side * end.x)
