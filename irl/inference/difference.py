"""The profile interval of θⱼ − θᵢ, for two parameters of one kind."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from forage_envs.layout import Array
from irl.inference.ascent import Budget
from irl.inference.dependence import Clusters
from irl.inference.evaluation import Evaluation, Objective
from irl.inference.intervals import Interval, Pieces, allowing_for, outermost
from irl.inference.maximum import Maximum, maximise
from irl.inference.profile import Profile
from irl.inference.space import Space
from irl.inference.transforms import Reparametrised


class Contrast(NamedTuple):
    """A difference between two parameters. Its estimate is None if either is undetermined."""

    estimate: float | None
    low: float
    high: float
    p_value: float
    converged: bool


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
    """Estimate θ[first] − θ[second], and test it against the model in which the two are tied."""
    best, null = maximise(apart, apart_space, Budget()), maximise(tied, tied_space, Budget())
    ((low, high),), dependence, settled = difference_interval(apart, apart_space, best, second, first, clusters)
    known = {best.status[first], best.status[second]}.isdisjoint({"unbounded", "not_identified"})
    p_value = dependence.p_value(best.found.value - null.found.value)
    if p_value > 0.05:  # the tied search is global, so it may find 0 in a separate piece of the set
        low, high = min(low, 0), max(high, 0)
    estimate = float(best.theta[first] - best.theta[second]) if known else None
    return Contrast(estimate, low, high, p_value, best.converged and null.converged and settled)


class _GapProfile(Profile):
    """Slot j holds the difference, and the bounds of θᵢ close in so that θⱼ keeps within its own."""

    def __init__(self, objective: Objective, space: Space, i: int, j: int, theta: Array, floor: float) -> None:
        self.base = i
        super().__init__(objective, space, j, theta, floor)

    def bounds_at(self, x: float) -> Space:
        lower, upper = self.space.lower.copy(), self.space.upper.copy()
        lower[self.base] += max(-x, 0)
        upper[self.base] -= max(x, 0)
        return replace(self.space, lower=lower, upper=upper)


def difference_interval(
    objective: Objective, space: Space, best: Maximum, i: int, j: int, clusters: Clusters | None
) -> Interval:
    limit = float(space.upper[j] - space.lower[i])

    if best.gave_up:
        return Interval([(-limit, limit)], converged=False)

    jacobian = np.eye(len(space.start))
    jacobian[j, i] = 1

    def plain(theta: Array) -> Evaluation:
        theta = theta.copy()
        theta[j] = np.clip(theta[i] + theta[j], space.lower[j], space.upper[j])
        return objective(theta)

    def by_gap(theta: Array) -> Evaluation:
        return Reparametrised(plain(theta), jacobian)

    def profile_from(theta: Array) -> Profile:
        start = theta.copy()
        start[j] -= theta[i]
        return _GapProfile(by_gap, space, i, j, start, best.floor)

    def ends(drop: float) -> Pieces:
        unit = min(1 / np.sqrt(max(best.found.design()[j, j], 1e-12)), limit / 4)
        low, high = (
            outermost(profile_from, lambda theta: theta[j] - theta[i], best, side, drop, unit, limit)
            for side in (-1, 1)
        )
        return [(low, high)]

    found = allowing_for(clusters, plain, best, ends)
    return found._replace(pieces=[(max(low, -limit), min(high, limit)) for low, high in found.pieces])
