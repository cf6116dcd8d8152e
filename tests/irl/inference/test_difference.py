import math

import numpy as np
import pytest
from scipy import optimize, stats

from irl.inference import ascent
from irl.inference.difference import contrast
from irl.inference.evaluation import Evaluation
from tests.irl.inference.known import (
    CUTOFF,
    EVERYTHING,
    POSITIVE,
    PROPORTION,
    SCANNED,
    WEIGHT,
    GroupMeans,
    Parameter,
    Watched,
    Z,
    binomial,
    logistic,
    peaked,
    quadratic,
    simulated_regression,
    space_of,
)


def compare(objective, parameter, *, first=0, clusters=None):
    """Contrast the two parameters of a likelihood, which have the same range."""

    def tied(theta):
        return objective(np.repeat(theta, 2)).reparametrised(np.ones((2, 1)))

    space = space_of(parameter, parameter)
    watched = Watched(objective, space)
    return contrast(watched, space, tied, space_of(parameter), first=first, second=1 - first, clusters=clusters)


@pytest.mark.parametrize("parameter", [WEIGHT, POSITIVE, SCANNED])
@pytest.mark.parametrize(("first", "difference"), [(0, 0.1), (1, -0.1)])
@pytest.mark.parametrize("scale", [0.01, 0.05])
def test_correlated_normal_means_give_the_z_test(parameter, first, difference, scale):
    covariance = scale**2 * np.array([[1, 0.6], [0.6, 4]])
    error = scale * math.sqrt(1 + 4 - 2 * 0.6)
    result = compare(quadratic([0.55, 0.45], np.linalg.inv(covariance)), parameter, first=first)
    assert result.estimate == pytest.approx(difference, abs=1e-5)
    assert (result.low, result.high) == pytest.approx((difference - Z * error, difference + Z * error), abs=1e-4)
    assert result.p_value == pytest.approx(2 * stats.norm.sf(0.1 / error), rel=1e-4)
    assert result.converged


@pytest.mark.parametrize("parameter", [PROPORTION, SCANNED])
@pytest.mark.parametrize("successes", [(14, 6), (2, 3), (0, 7), (20, 15)])
def test_two_proportions_give_the_g_test_and_its_interval(parameter, successes):
    objective = binomial(successes, 20)
    result = compare(objective, parameter)
    table = [successes, [20 - count for count in successes]]
    assert result.p_value == pytest.approx(stats.chi2_contingency(table, correction=False, lambda_=0).pvalue, rel=1e-4)
    assert result.estimate == pytest.approx((successes[0] - successes[1]) / 20, abs=1e-4)
    assert result.low < result.estimate < result.high
    maximum = objective(np.array(successes) / 20).value
    for end in (result.low, result.high):
        best = optimize.minimize_scalar(
            lambda second, end=end: maximum - objective(np.array([second + end, second])).value,
            bounds=(max(-end, 0), min(1 - end, 1)),
        )
        assert best.fun == pytest.approx(CUTOFF, abs=3e-3)


def test_a_difference_stops_where_both_parameters_reach_their_bounds():
    result = compare(quadratic([0.65, 0.15], 100 * np.eye(2)), Parameter(0.4, 0.1, 0.7))
    assert result.high == 0.7 - 0.1
    assert result.low == pytest.approx(0.5 - Z * math.sqrt(0.02), abs=1e-3)


def test_other_parameters_are_profiled_out():
    predictors, outcomes = simulated_regression(3, n=4000)
    apart = logistic(predictors, outcomes)
    tied = logistic(np.column_stack([predictors[:, 0] + predictors[:, 2], predictors[:, 1]]), outcomes)
    result = contrast(apart, space_of(*[WEIGHT] * 3), tied, space_of(*[WEIGHT] * 2), first=2, second=0, clusters=None)
    theta = optimize.root(lambda theta: apart(theta).gradient, np.zeros(3)).x
    direction = np.array([-1, 0, 1])
    error = math.sqrt(direction @ np.linalg.solve(apart(theta).information, direction))
    assert (np.array([result.low, result.high]) - direction @ theta) / error == pytest.approx([-Z, Z], abs=0.03)


def test_clusters_give_students_test_on_their_means():
    rng = np.random.default_rng(0)
    groups = [rng.normal(1, 1, 10), rng.normal(0, 1, 10)]
    model = GroupMeans(groups, information=50)
    result = compare(model, WEIGHT, clusters=model)
    # Each of the 20 is left out of the whole sample, not of its own group, so the variance differs a little.
    squares = sum(((group - group.mean()) ** 2).sum() for group in groups)
    error = math.sqrt(squares * 20 / 19) / 10
    difference = groups[0].mean() - groups[1].mean()
    assert (result.low, result.high) == pytest.approx(stats.t.interval(0.95, 19, difference, error), abs=2e-3)
    assert result.p_value == pytest.approx(2 * stats.t.sf(abs(difference) / error, 19), rel=1e-2)


@pytest.mark.parametrize("first", [0, 1])
def test_a_difference_from_an_unbounded_weight_has_one_end_and_no_estimate(first):
    result = compare(logistic(np.eye(2), [20, 8], 20), WEIGHT, first=first)
    sign = 1 - 2 * first
    inner, outer = (result.low, result.high)[::sign]
    assert result.estimate is None
    assert 0 < sign * inner < 5
    assert outer == sign * math.inf


def test_a_difference_between_collinear_weights_could_be_anything():
    result = compare(logistic([[1, 1]], [14], 20), WEIGHT)
    assert (result.estimate, result.low, result.high) == (None, *EVERYTHING)
    assert result.p_value == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("first", [0, 1])
def test_the_interval_takes_in_zero_whenever_the_test_does_not_reject_it(first):
    # The tied fit stands for a second peak, at equal values, that the search of the two apart never meets.
    apart = quadratic([3, 1], 100 * np.eye(2))
    space = space_of(WEIGHT, WEIGHT)
    result = contrast(
        apart, space, peaked((7, -1, 0.1)), space_of(WEIGHT), first=first, second=1 - first, clusters=None
    )
    assert result.p_value == pytest.approx(stats.chi2.sf(2, 1))
    assert (result.low, result.high)[first] == 0
    assert abs((result.high, result.low)[first]) == pytest.approx(2 + Z * math.sqrt(0.02), abs=1e-3)


def test_a_search_that_gives_up_rules_out_no_difference(monkeypatch):
    monkeypatch.setattr(ascent, "_MOST_TRIALS", 1)
    result = compare(binomial([14, 6], 20), SCANNED)
    assert (result.estimate, result.low, result.high, result.converged) == (None, -1, 1, False)


def test_a_tied_fit_that_fails_is_reported():
    def stuck(theta):
        return Evaluation(-9.0, np.ones(1), np.eye(1))

    apart = quadratic([3, 1], np.eye(2))
    result = contrast(apart, space_of(WEIGHT, WEIGHT), stuck, space_of(WEIGHT), first=0, second=1, clusters=None)
    assert not result.converged
