"""The profile interval of θⱼ − θᵢ, for two parameters of one kind."""

from dataclasses import replace

import numpy as np

from forage_envs.layout import Array
from irl.inference.estimation import Maximum
from irl.inference.evaluation import Clusters, Evaluation, Objective
from irl.inference.intervals import Interval, Pieces, allowing_for, outermost
from irl.inference.profile import Profile
from irl.inference.space import Space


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

    def by_gap(theta: Array) -> Evaluation:
        plain = theta.copy()
        plain[j] = np.clip(theta[i] + theta[j], space.lower[j], space.upper[j])
        found = objective(plain)
        found.slopes[i] += found.slopes[j]
        return Evaluation(found.log_p, found.slopes, found.counts, found.totals)

    def profile_from(theta: Array) -> Profile:
        start = theta.copy()
        start[j] -= theta[i]
        return _GapProfile(by_gap, space.afresh(), i, j, start, best.floor)

    def ends(drop: float) -> Pieces:
        unit = min(1 / np.sqrt(max(best.found.design()[j, j], 1e-12)), limit / 4)
        low, high = (
            outermost(profile_from, lambda theta: theta[j] - theta[i], best, side, drop, unit, limit)
            for side in (-1, 1)
        )
        return [(low, high)]

    found = allowing_for(clusters, by_gap, best, ends)
    return found._replace(pieces=[(max(low, -limit), min(high, limit)) for low, high in found.pieces])
