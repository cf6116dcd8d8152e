"""Profile-likelihood intervals: every value at which the best fit is within a cutoff of the best of all."""

from collections.abc import Callable
from dataclasses import replace
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from forage_envs.layout import Array
from irl.inference.ascent import Budget
from irl.inference.dependence import FEWEST_CLUSTERS, INDEPENDENT_CUTOFF, Clusters, Dependence, measure_dependence
from irl.inference.evaluation import Objective
from irl.inference.maximum import Maximum
from irl.inference.profile import Point, Profile
from irl.inference.scan import ALMOST_ZERO, confidence_set, peaks, vanishing
from irl.inference.space import Space

Pieces = list[tuple[Point | None, Point | None]]  # None is an open end


class Interval(NamedTuple):
    pieces: list[tuple[float, float]]
    dependence: Dependence = Dependence()
    converged: bool = True


def interval(objective: Objective, space: Space, best: Maximum, index: int, clusters: Clusters | None) -> Interval:
    if index in best.scans and not best.gave_up:
        profile, level = best.scans[index], best.status[index] == "not_identified"
        profile.budget = Budget()
        found = allowing_for(
            clusters, objective, best, lambda drop: [*confidence_set(profile, best.found.value, drop, level)]
        )
        return found._replace(pieces=[(0.0 if low <= ALMOST_ZERO else low, high) for low, high in found.pieces])
    if best.flat[index]:
        return Interval([(float(space.lower[index]), float(space.upper[index]))])
    unit = 1 / np.sqrt(best.found.design()[index, index])

    # A weight that only acts through its product with a discount is open wherever that discount can near 0.
    products = [i for i, profile in best.scans.items() if vanishing(profile).any()]
    lower = space.lower.copy()
    lower[products] = ALMOST_ZERO

    def profile_from(start: Array) -> Profile:
        return Profile(objective, replace(space, lower=lower), index, start, best.floor)

    def end(side: int, drop: float) -> Point | None:
        if best.status[index] == "unbounded" and side * best.theta[index] > 0:
            return None
        point = outermost(profile_from, itemgetter(index), best, side, drop, unit)
        if point and side * point.x > 0:
            escapes = any(point.theta[i] <= ALMOST_ZERO and vanishing(best.scans[i])[index] for i in products)
            return None if escapes else point
        return point

    return allowing_for(clusters, objective, best, lambda drop: [(end(-1, drop), end(1, drop))])


def allowing_for(
    clusters: Clusters | None, objective: Objective, best: Maximum, within: Callable[[float], Pieces]
) -> Interval:
    """The set `within` the usual cutoff, or within a wider one if the clusters differ."""
    pieces, measured = within(INDEPENDENT_CUTOFF), Dependence()
    if clusters is not None and clusters.count >= FEWEST_CLUSTERS:
        ends = pieces[0][0], pieces[-1][1]
        low, high = (best.found if end is None else objective(end.theta) for end in ends)
        both_cross = all(abs(best.found.value - end.value - INDEPENDENT_CUTOFF) < 0.1 for end in (low, high))
        measured = measure_dependence(clusters.scores(low, high), both_at_cutoff=both_cross)
        if measured.cutoff > INDEPENDENT_CUTOFF:
            pieces = within(measured.cutoff)
    converged = all(end.converged for piece in pieces for end in piece if end)
    return Interval(
        [(low.x if low else -np.inf, high.x if high else np.inf) for low, high in pieces], measured, converged
    )


def outermost(
    profile_from: Callable[[Array], Profile],
    quantity: Callable[[Array], float],
    best: Maximum,
    side: int,
    drop: float,
    unit: float,
    limit: float = np.inf,
) -> Point | None:
    """One end for a quantity. Walk out from the most extreme point known to be inside, and from any separate peak."""
    top, inside, separate = best.found.value, [best.theta], []
    for profile in best.scans.values():
        inside += [point.theta for point in profile.points if point.value > top - drop]
        if len(contenders := [peak.theta for peak in peaks(profile) if peak.value > top - drop]) > 1:
            separate += contenders
    starts = [max(inside, key=lambda theta: side * quantity(theta)), *separate]
    ends = [profile_from(start).edge(side, top, drop, unit, limit) for start in starts]
    return max(ends, key=lambda end: np.inf if end is None else side * end.x)
