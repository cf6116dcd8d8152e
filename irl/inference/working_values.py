"""Modest values for the parameters that the data do not determine.

A climb leaves them wherever it happened to stop. That is all the same for the observed choices, but it decides the
policy everywhere else. So they are replaced by about the smallest values that fit as well: the limit of the ridge
estimates as the penalty fades.
"""

import math
from collections.abc import Sequence

import numpy as np

from forage_envs.layout import Array
from irl.inference.ascent import ROUGH, TIGHT, Budget, ascend
from irl.inference.evaluation import Objective
from irl.inference.line_search import Trial
from irl.inference.maximum import Maximum
from irl.inference.profile import Point
from irl.inference.ridge import Ridge
from irl.inference.space import Space
from irl.inference.status import UNDETERMINED, Status

_MODEST = 30.0  # a feature of order 1 needs nearly this weight to rule an option out, so less is left alone
_MODEST_ALONE = 100.0  # one unbounded weight is common, and has no others to set its excess against
_AS_WELL = 1e-7  # a loss of log-likelihood that no printed number shows

# A reward that is k moves from every observed state grows like 1/xᵏ as the discount x falls. It may gain a trifle all
# the way, and it makes the policy absurdly certain in the states near it.
_ABSURD = 1e5  # about the most that a weight that grows like 1/x reaches
_WITHIN_NOISE = 0.5  # the most log-likelihood that is given up to avoid that: one standard error

_FIRST_STRENGTH = 1e-2  # a standard deviation of 10
_FADING = 30.0  # from one strength to the next; a weight that rules an option out then grows by about 3
_PRECISION = 0.01  # of each climb, beside the log-likelihood that is still to be regained
_MOST_TRIALS = 300  # a path that works takes about fifty


def modest_values(objective: Objective, space: Space, maximum: Maximum, status: Sequence[Status]) -> Trial:
    """Give the maximum, with its undetermined weights about as small as they can be."""
    best = Trial(maximum.theta, maximum.evaluation)
    if not any(verdict in UNDETERMINED for verdict in status):
        return best
    undetermined = np.isin(status, UNDETERMINED)
    loose = undetermined & space.unbounded_weights
    modest = _MODEST if np.count_nonzero(loose) > 1 else _MODEST_ALONE
    if _largest(best.theta, loose) <= modest:
        return best
    for index, profile in maximum.scans.items():
        if undetermined[index]:
            level = _level_to_keep(profile.points, maximum, loose)
            best = _move_along_scan(objective, space, best, profile.points, level, loose)
    if _largest(best.theta, loose) <= modest:
        return best
    is_lost = maximum.gave_up and _largest(best.theta, loose) > _ABSURD
    return _shrink(objective, space.holding(~loose), best, allowed_loss=_WITHIN_NOISE if is_lost else _AS_WELL)


def _largest(theta: Array, loose: Array) -> float:
    return float(np.abs(theta).max(where=loose, initial=0))


def _level_to_keep(points: Sequence[Point], maximum: Maximum, loose: Array) -> float:
    """Give the log-likelihood above which a point of a scan fits as well as can sensibly be asked."""
    highest = maximum.evaluation.value
    if _largest(maximum.theta, loose) > _ABSURD:
        sensible = [point.value for point in points if _largest(point.theta, loose) <= _ABSURD]
        highest = max((value for value in sensible if value > highest - _WITHIN_NOISE), default=highest)
    return highest - ROUGH


def _move_along_scan(
    objective: Objective, space: Space, best: Trial, points: Sequence[Point], level: float, loose: Array
) -> Trial:
    """Move to the point of a scan that has the smallest weights of those above a level, unless that changes little."""
    ties = [point.theta for point in points if point.value > level]
    theta = min(ties, key=lambda theta: _largest(theta, loose), default=best.theta)
    largest = _largest(best.theta, loose)
    if _largest(theta, loose) > largest / 2 and largest <= _ABSURD:
        return best
    start = Trial(theta, objective(theta))
    # A point of a scan is only rough. If polishing it sends the loose weights off again, the rest are polished alone.
    for held in (space.scanned, space.scanned | loose):
        optimum = ascend(objective, space.holding(held), start, Budget(_MOST_TRIALS))
        if optimum.evaluation.value > level - ROUGH and _largest(optimum.theta, loose) <= min(largest, _ABSURD):
            return Trial(optimum.theta, optimum.evaluation)
    return best


def _shrink(objective: Objective, space: Space, best: Trial, allowed_loss: float) -> Trial:
    """Follow the ridge estimates out from 0 until they fit as well as `best`. Failing that, keep `best`."""
    budget = Budget(_MOST_TRIALS)
    squared_length = float(best.theta[space.free] @ best.theta[space.free])
    theta = np.where(space.free, 0.0, best.theta)
    strength = _FIRST_STRENGTH
    shortfall = math.inf
    # The ridge optimum falls short of `best` by less than the penalty on `best`, so a fainter one cannot help.
    while strength * _FADING * squared_length > allowed_loss and not budget.exhausted:
        penalised = Ridge(objective, space, strength)
        tolerance = min(max(_PRECISION * shortfall, TIGHT), ROUGH)
        theta = ascend(penalised, space, Trial(theta, penalised(theta)), budget, tolerance=tolerance).theta
        if theta[space.free] @ theta[space.free] >= squared_length:
            break
        evaluation = objective(theta)
        shortfall = best.evaluation.value - evaluation.value
        if shortfall < allowed_loss:
            return Trial(theta, evaluation)
        strength /= _FADING
    return best
