"""Tests of a scanned parameter against its bound at 0.

The pooled test asks about the one value that fits all the clusters best. A cluster that is far above 0 raises the
design effect faster than it raises the likelihood ratio, so it can make that test weaker, and the pooled peak may even
stay at 0. Failing to rule out 0 is then no evidence that every cluster is there, and the test is withheld.
"""

from irl.inference.dependence import LEVEL, Clusters, Dependence
from irl.inference.evaluation import Objective
from irl.inference.profile import Point, Profile

_NO_SHORTFALL = 1e-6  # less than this is rounding, and the estimate is 0 itself
_CLEAR = 0.01  # a p-value; alike clusters that are all at 0 lose their test in about 1% of samples


def p_zero(
    objective: Objective, profile: Profile, maximum: float, dependence: Dependence, clusters: Clusters | None
) -> float | None:
    """Give the one-sided p-value against 0, or None if pooling may have hidden clusters that are above it."""
    at_zero = max(profile.points[:2], key=lambda point: point.value)  # at 0 itself, or in the limit towards it
    shortfall = maximum - at_zero.value
    p_value = _one_sided(shortfall, dependence)
    interval_excludes_zero = p_value < (1 - LEVEL) / 2
    if interval_excludes_zero or clusters is None or clusters.count == 1:
        return p_value
    p_if_independent = _one_sided(shortfall, Dependence())
    p_of_best_cluster = clusters.count * _one_sided(_largest_gain(objective, profile, at_zero, clusters), Dependence())
    return None if min(p_if_independent, p_of_best_cluster) < _CLEAR else p_value


def p_below_zero(at_zero: Point, dependence: Dependence) -> float:
    """Give the one-sided score test, from what a parabola would gain if it could cross the bound."""
    if not (at_zero.slope < 0 and at_zero.curvature > 0):
        return 1.0
    return dependence.p_value(at_zero.slope**2 / (2 * at_zero.curvature)) / 2


def _one_sided(shortfall: float, dependence: Dependence) -> float:
    # If the truth is on the bound, half of all estimates are 0 exactly, so the usual tail probability is halved.
    return dependence.p_value(shortfall) / 2 if shortfall > _NO_SHORTFALL else 1.0


def _largest_gain(objective: Objective, profile: Profile, at_zero: Point, clusters: Clusters) -> float:
    """Give the most that any one cluster's log-likelihood gains, from 0 to any point of the pooled profile."""
    null = objective(at_zero.theta)
    if not null.allows_data:
        return 0.0
    evaluations = (objective(point.theta) for point in profile.points)
    return max(float(clusters.scores(null, other).change.max()) for other in evaluations if other.allows_data)
