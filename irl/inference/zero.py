"""Tests of a scanned parameter against its bound at 0.

The pooled test asks about the one value that fits all the clusters best. That can mislead about the clusters themselves
in two ways, and the test is withheld where the data show either:

    hidden     One cluster far above 0 raises the design effect faster than the likelihood ratio, so it can weaken the
               test. The pooled peak may even stay at 0.
    spurious   Clusters that are all at 0, but whose weights differ, can have a pooled value above 0.
"""

import numpy as np
from scipy import special

from irl.inference.dependence import LEVEL, Clusters, Dependence
from irl.inference.evaluation import Objective
from irl.inference.maximum import MANY_WEIGHTS
from irl.inference.profile import Point, Profile

_NO_SHORTFALL = 1e-6  # less than this is rounding, and the estimate is 0 itself
_CLEAR = 0.01  # a p-value; alike clusters that are all at 0 lose their test in about 1% of samples


def p_zero(
    objective: Objective, profile: Profile, maximum: float, dependence: Dependence, clusters: Clusters | None
) -> float | None:
    """Give the one-sided p-value against 0, or None if pooling may have made it misleading."""
    at_zero = max(profile.points[:2], key=lambda point: point.value)  # at 0 itself, or in the limit towards it
    shortfall = maximum - at_zero.value
    p_value = _one_sided(shortfall, dependence)
    if clusters is None or clusters.count == 1:
        return p_value
    interval_reaches_zero = p_value >= (1 - LEVEL) / 2
    if interval_reaches_zero and _may_be_hidden(objective, profile, at_zero, shortfall, clusters):
        return None
    if p_value < 1 - LEVEL and _may_be_spurious(objective, profile, at_zero, shortfall, clusters):
        return None
    return p_value


def p_below_zero(at_zero: Point, dependence: Dependence) -> float:
    """Give the one-sided score test, from what a parabola would gain if it could cross the bound."""
    if not (at_zero.slope < 0 and at_zero.curvature > 0):
        return 1.0
    return dependence.p_value(at_zero.slope**2 / (2 * at_zero.curvature)) / 2


def _one_sided(shortfall: float, dependence: Dependence) -> float:
    # If the truth is on the bound, half of all estimates are 0 exactly, so the usual tail probability is halved.
    return dependence.p_value(shortfall) / 2 if shortfall > _NO_SHORTFALL else 1.0


def _may_be_hidden(
    objective: Objective, profile: Profile, at_zero: Point, shortfall: float, clusters: Clusters
) -> bool:
    """Say whether 0 is clearly rejected by the observations taken as independent, or by any one cluster's."""
    if _one_sided(shortfall, Dependence()) < _CLEAR:
        return True
    null = objective(at_zero.theta)
    if not null.allows_data:
        return False
    evaluations = (objective(point.theta) for point in profile.points)
    largest_gain = max(clusters.scores(null, other).change.max() for other in evaluations if other.allows_data)
    return clusters.count * _one_sided(largest_gain, Dependence()) < _CLEAR  # Bonferroni's correction


def _may_be_spurious(
    objective: Objective, profile: Profile, at_zero: Point, shortfall: float, clusters: Clusters
) -> bool:
    """Say whether the clusters' weights clearly differ, and 0 would stand if each had its own."""
    space = profile.space
    is_weight = space.free & np.isinf(space.lower) & np.isinf(space.upper)
    if not 0 < is_weight.sum() <= MANY_WEIGHTS:
        return False
    null = objective(at_zero.theta)
    if not null.allows_data:
        return False
    gain_at_zero = clusters.gain_from_own_values(null, is_weight)
    p_alike = special.chdtrc(is_weight.sum() * (clusters.count - 1), 2 * gain_at_zero)
    if p_alike >= _CLEAR:
        return False
    gain_at_peak = clusters.gain_from_own_values(objective(profile.highest().theta), is_weight)
    return _one_sided(shortfall + gain_at_peak - gain_at_zero, Dependence()) >= 1 - LEVEL
