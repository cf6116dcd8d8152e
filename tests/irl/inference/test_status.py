"""Data that leave parameters undetermined, and searches that fail."""

import math

import numpy as np
import pytest
from scipy import special

from irl.inference import ascent, endpoints
from irl.inference.estimation import MANY_WEIGHTS
from irl.inference.evaluation import Evaluation
from tests.irl.inference.known import (
    CUTOFF,
    EVERYTHING,
    POSITIVE,
    SCANNED,
    WEIGHT,
    Parameter,
    binary_choices,
    fit,
    interval,
    logistic,
    quadratic,
    simulated_regression,
    solve_shortfall,
)

LEAST_LOG_ODDS = special.logit(math.exp(-CUTOFF / 10))  # that ten successes in ten allow


def product_model(successes, trials=200):
    """Log-odds of w·x and w·x·(1 + x) in two situations, for a weight w and a scanned x."""

    def log_odds(theta):
        weight, x = theta
        shape = np.array([x, x * (1 + x)])
        return weight * shape, np.array([shape, weight * np.array([1, 1 + 2 * x])])

    return binary_choices(log_odds, successes, trials)


@pytest.mark.parametrize("sign", [-1, 1])
@pytest.mark.parametrize("unit", [1e-3, 1, 1e3])
def test_a_separated_weight_is_unbounded_and_limited_on_one_side(sign, unit):
    result = fit(logistic([[sign * unit, 0], [0, 1]], [10, 4], 10), WEIGHT, WEIGHT)
    assert result.status == ["unbounded", "estimated"] and result.converged
    inner, outer = interval(result)[::sign]
    assert inner * unit == pytest.approx(sign * LEAST_LOG_ODDS, abs=2e-3)
    assert outer == sign * math.inf
    assert result.theta[1] == pytest.approx(math.log(4 / 6), abs=1e-4)


def test_weights_that_separate_only_together_are_both_unbounded():
    result = fit(logistic([[1, -1], [1, 1]], [10, 5], 10), WEIGHT, WEIGHT)
    assert result.status == ["unbounded", "unbounded"]
    assert interval(result, 0)[1] == math.inf
    assert interval(result, 1)[0] == -math.inf


@pytest.mark.parametrize(("design", "status"), [(np.eye(1), "unbounded"), (None, "estimated")])
def test_a_general_evaluation_shows_separation_in_its_interval_and_by_its_design(design, status):
    def objective(theta):
        counted = logistic([[1]], [10], 10)(theta)
        return Evaluation(counted.value, counted.gradient, counted.information, design)

    result = fit(objective, WEIGHT)
    assert result.status == [status]
    assert interval(result) == pytest.approx((LEAST_LOG_ODDS, math.inf), abs=2e-3)


@pytest.mark.parametrize("sign", [-1, 1])
@pytest.mark.parametrize("bound", [5, 15, 500])
def test_a_separated_weight_with_a_bound_ends_on_it(sign, bound):
    objective = logistic([[sign]], [10], 10)
    result = fit(objective, Parameter(0, *sorted([-sign, sign * bound])))
    assert (result.theta, result.status) == (sign * bound, ["at_bound"])
    expected = (solve_shortfall(objective, sign * bound, 0), sign * bound)
    assert interval(result)[::sign] == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("sign", [-1, 1])
@pytest.mark.parametrize(("bound", "status"), [(1e9, "not_identified"), (math.inf, "unbounded")])
def test_a_separated_weight_is_unbounded_only_if_its_range_is(sign, bound, status):
    result = fit(logistic([[sign * 100]], [10], 10), Parameter(0, *sorted([-sign, sign * bound])))
    assert result.status == [status]
    assert interval(result)[::sign] == pytest.approx((sign * LEAST_LOG_ODDS / 100, sign * bound), abs=2e-5)


def test_one_failure_in_a_million_is_enough_for_an_estimate():
    result = fit(logistic([[1]], [999_999], 1_000_000), WEIGHT)
    assert result.status == ["estimated"]
    assert result.theta == pytest.approx([math.log(999_999)], abs=1e-3)


def test_collinear_and_idle_weights_are_not_identified_and_do_not_disturb_the_rest():
    predictors, outcomes = simulated_regression(0, n_weights=2)
    redundant = np.column_stack([predictors, 1000 * predictors[:, 0], np.zeros(len(outcomes))])
    plain = fit(logistic(predictors, outcomes), WEIGHT, WEIGHT)
    result = fit(logistic(redundant, outcomes), WEIGHT, WEIGHT, WEIGHT, WEIGHT)
    assert result.status == ["not_identified", "estimated", "not_identified", "not_identified"]
    assert result.converged
    assert result.log_likelihood == pytest.approx(plain.log_likelihood)
    assert interval(result, 1) == pytest.approx(interval(plain, 1), abs=1e-3)
    assert [interval(result, index) for index in (0, 2, 3)] == [EVERYTHING] * 3


def test_nearly_collinear_weights_are_still_estimated():
    result = fit(logistic([[1, 1], [1, 1.001]], [300, 600], 1000), WEIGHT, WEIGHT)
    assert result.status == ["estimated", "estimated"]


def test_a_likelihood_that_ignores_its_parameters_identifies_none():
    result = fit(logistic([[0, 0, 0]], [3], 10), WEIGHT, POSITIVE, SCANNED)
    assert result.status == ["not_identified"] * 3
    assert result.pieces == {0: [EVERYTHING], 1: [(0, math.inf)], 2: [(0, 1)]}


@pytest.mark.parametrize(
    ("successes", "status"), [(3, "at_bound"), (5 - 1e-9, "not_identified"), (7, "not_identified")]
)
def test_bounds_identify_collinear_weights_only_if_the_data_press_on_them(successes, status):
    at_zero = POSITIVE._replace(start=0)
    assert fit(logistic([[1, 1]], [successes], 10), at_zero, at_zero, profiled=[]).status == [status] * 2


def test_a_scanned_parameter_that_a_weight_mimics_is_not_identified():
    result = fit(logistic([[1, 1]], [70], 100), WEIGHT, SCANNED._replace(start=0))
    assert result.status == ["not_identified"] * 2
    assert result.pieces == {0: [EVERYTHING], 1: [(0, 1)]}


def test_a_bound_that_wins_only_by_rounding_does_not_identify_the_weight_that_mimics_it():
    def objective(theta):
        flat = quadratic([1, 0], np.ones((2, 2)))(theta)
        return Evaluation(flat.value - 1e-5 * theta[1], flat.gradient, flat.information)

    result = fit(objective, WEIGHT, SCANNED, profiled=[])
    assert result.theta[1] == 0
    assert result.status == ["not_identified"] * 2


def test_a_weight_keeps_its_estimate_beside_a_scanned_parameter_that_has_none():
    result = fit(quadratic([2, 0.5], [[100, 1], [1, 1]]), WEIGHT, SCANNED)
    assert result.status == ["estimated", "not_identified"]


def test_a_weight_that_acts_through_a_product_is_estimated_while_the_other_factor_is():
    result = fit(product_model(special.expit([1, 1.5]) * 2000, 2000), WEIGHT, SCANNED)
    assert result.theta == pytest.approx([2, 0.5], abs=1e-3)
    assert result.status == ["estimated", "estimated"]
    assert np.isfinite(interval(result, 0)).all()


@pytest.mark.parametrize("sign", [-1, 1])
def test_that_weight_is_unbounded_if_the_other_factor_tends_to_zero(sign):
    result = fit(product_model(special.expit([sign, sign * 0.9]) * 200), WEIGHT, SCANNED)
    assert result.status == ["unbounded", "at_bound"] and result.converged
    assert interval(result, 0)[::sign][1] == sign * math.inf
    assert interval(result, 1)[0] == 0
    assert result.curves[1].p_zero == 1


@pytest.mark.parametrize("sign", [-1, 1])
def test_that_weights_interval_is_open_if_the_other_factor_may_be_near_zero(sign):
    result = fit(product_model(special.expit([sign, sign * 1.1]) * 200), WEIGHT, SCANNED)
    assert result.status == ["estimated", "estimated"]
    assert result.theta == pytest.approx([sign * 10, 0.1], rel=1e-2)
    inner, outer = interval(result, 0)[::sign]
    assert 0 < sign * inner < 10
    assert outer == sign * math.inf


def test_neither_factor_is_identified_if_only_their_product_is():
    result = fit(product_model(special.expit([1, 1.5]) * 30, 30), WEIGHT, SCANNED, profiled=[])
    assert result.status == ["not_identified"] * 2


@pytest.mark.parametrize("ridge", [0, 1])
def test_a_parameter_that_many_weights_mimic_is_not_scanned(ridge):
    n = MANY_WEIGHTS + 1
    predictors = np.column_stack([np.eye(n), np.ones(n)])
    result = fit(logistic(predictors, [7] * n, 10), *[WEIGHT] * n, SCANNED, profiled=[n], ridge=ridge)
    assert result.status == ["not_identified"] * (n + 1) and result.converged
    assert result.pieces == {n: [(0, 1)]}
    assert not result.curves
    share = math.log(7 / 3) if ridge else 0.5  # the penalty leaves all the work to the parameter that it spares
    assert result.theta == pytest.approx([math.log(7 / 3) - share] * n + [share], abs=5e-3)


def test_a_parameter_that_many_weights_do_not_mimic_is_scanned():
    n = MANY_WEIGHTS + 1
    result = fit(quadratic([1] * n + [0.33], 100 * np.eye(n + 1)), *[WEIGHT] * n, SCANNED, profiled=[], ridge=100)
    assert result.theta == pytest.approx([0.5] * n + [0.33], abs=1e-4)
    assert result.status == ["estimated"] * (n + 1)
    assert list(result.curves) == [n]


def test_a_scan_that_exhausts_its_budget_claims_nothing(monkeypatch):
    monkeypatch.setattr(ascent, "_MOST_TRIALS", 3)
    result = fit(logistic(*simulated_regression(0)), WEIGHT, Parameter(free=False), SCANNED)
    assert not result.converged
    assert result.status == ["not_identified", "fixed", "not_identified"]
    assert result.pieces == {0: [EVERYTHING], 2: [(0, 1)]}


@pytest.mark.parametrize(("trouble", "converged"), [(0.9, True), (0.5, False)])
def test_a_failed_climb_in_a_scan_matters_only_near_the_maximum(trouble, converged):
    def objective(theta):
        true = quadratic([0, 0.3], np.diag([1, 400]))(theta)
        if theta[1] != trouble:
            return true
        return Evaluation(true.value - 10 * abs(theta[0]), np.array([1, true.gradient[1]]), true.information)

    assert fit(objective, WEIGHT, SCANNED, profiled=[]).converged is converged


def test_a_walk_that_exhausts_its_budget_leaves_the_end_open(monkeypatch):
    objective = logistic(*simulated_regression(0, n=30, n_weights=2))
    best = fit(objective, WEIGHT, WEIGHT).theta
    monkeypatch.setattr(ascent, "_MOST_TRIALS", 1)
    assert interval(fit(objective, Parameter(best[0]), Parameter(best[1]))) == EVERYTHING


def test_a_walk_that_runs_out_of_strides_towards_zero_has_not_converged(monkeypatch):
    monkeypatch.setattr(endpoints, "_MOST_STRIDES", 1)
    result = fit(quadratic(1.5, 1), WEIGHT)
    assert not result.converged
    assert interval(result)[1] == math.inf
