"""Estimates and intervals of parameters that are climbed locally."""

import math

import numpy as np
import pytest
from scipy import optimize, special

from forage_envs.errors import InputError
from irl.inference.estimation import MANY_WEIGHTS
from irl.inference.evaluation import ChoiceEvaluation, Evaluation
from tests.irl.inference.known import (
    CUTOFF,
    POSITIVE,
    PROPORTION,
    SCANNED,
    WEIGHT,
    Parameter,
    Z,
    binomial,
    brute_maximum,
    brute_profile,
    fit,
    interval,
    logistic,
    peaked,
    poisson,
    quadratic,
    simulated_regression,
    solve_shortfall,
)


@pytest.mark.parametrize("parameter", [PROPORTION, SCANNED])
@pytest.mark.parametrize(("successes", "trials"), [(7, 20), (1, 12), (11, 12), (970, 1000), (9999, 10_000)])
def test_a_binomial_proportion(parameter, successes, trials):
    objective = binomial(successes, trials)
    share = successes / trials
    result = fit(objective, parameter)
    assert result.theta == pytest.approx([share], abs=1e-4)
    assert result.log_likelihood == pytest.approx(
        successes * math.log(share) + (trials - successes) * math.log(1 - share)
    )
    assert result.status == ["estimated"] and result.converged
    expected = [solve_shortfall(objective, share, outside) for outside in (1e-9, 1 - 1e-9)]
    assert interval(result) == pytest.approx(expected, abs=2e-4)


@pytest.mark.parametrize("parameter", [PROPORTION, SCANNED])
@pytest.mark.parametrize("successes", [0, 10])
def test_a_proportion_on_its_bound(parameter, successes):
    result = fit(binomial(successes, 10), parameter)
    reach = 1 - math.exp(-CUTOFF / 10)
    assert result.theta == successes / 10
    assert result.status == ["at_bound"] and result.converged
    assert interval(result) == pytest.approx((1 - reach, 1) if successes else (0, reach), abs=2e-4)


@pytest.mark.parametrize("longest_odds", [3, 60])
def test_a_lapse_rate_of_zero_beside_a_weight(longest_odds):
    predictor = np.array([0.5, 1, longest_odds])
    successes = np.array([62, 73, 100])
    counts = np.concatenate([successes, 100 - successes])

    def objective(theta):
        weight, lapse = theta
        signed = np.concatenate([predictor, -predictor])
        deliberate = special.expit(weight * signed)
        chances = np.maximum((1 - lapse) * deliberate + lapse / 2, 1e-100)
        slopes = np.array([(1 - lapse) * signed * deliberate * special.expit(-weight * signed), 0.5 - deliberate])
        return ChoiceEvaluation(np.log(chances), slopes / chances, counts, np.full(6, 100))

    result = fit(objective, WEIGHT, PROPORTION._replace(start=0.1))
    assert result.theta[1] == 0
    assert result.status == ["estimated", "at_bound"] and result.converged
    low, high = interval(result, 1)
    shortfall = result.log_likelihood - brute_profile(objective, result.theta, 1, high)
    assert (low, shortfall) == pytest.approx((0, CUTOFF), abs=2e-3)


def test_multinomial_log_odds_against_a_reference_option():
    counts = np.array([30.0, 12, 58])

    def objective(theta):
        log_p = special.log_softmax([*theta, 0])
        slopes = np.eye(2, 3) - np.exp(log_p[:2, None])
        return ChoiceEvaluation(log_p, slopes, counts, np.full(3, 100.0))

    result = fit(objective, WEIGHT, WEIGHT)
    assert result.theta == pytest.approx(np.log(counts[:2] / 58), abs=1e-5)
    for index in (0, 1):
        # The profile is the binomial likelihood of this option against the reference alone.
        pair = logistic([[1]], [counts[index]], counts[index] + 58)
        expected = [solve_shortfall(pair, result.theta[index], outside) for outside in (-9, 9)]
        assert interval(result, index) == pytest.approx(expected, abs=5e-4)


@pytest.mark.parametrize("seed", range(5))
def test_logistic_regression_against_a_general_optimiser(seed):
    objective = logistic(*simulated_regression(seed, n=30))
    result = fit(objective, WEIGHT, WEIGHT, WEIGHT)
    theta, value = brute_maximum(objective, np.zeros(3))
    assert result.theta == pytest.approx(theta, abs=1e-4)
    assert result.log_likelihood == pytest.approx(value, abs=1e-8)
    for index in range(3):
        low, high = interval(result, index)
        assert low < theta[index] < high
        for end in (low, high):
            assert value - brute_profile(objective, theta, index, end) == pytest.approx(CUTOFF, abs=2e-3)


@pytest.mark.parametrize(("mean", "error"), [(3, 0.5), (0, 1), (-1e6, 0.01), (2e-7, 1e-9), (50, 1e5)])
def test_a_normal_mean_on_any_scale(mean, error):
    result = fit(quadratic(mean, error**-2), WEIGHT)
    assert result.status == ["estimated"] and result.converged
    assert (np.array([*result.theta, *interval(result)]) - mean) / error == pytest.approx([0, -Z, Z], abs=1e-3)


def test_a_normal_mean_and_variance():
    sample = np.random.default_rng(0).normal(5, 0.1, 12)
    n = len(sample)

    def objective(theta):
        mean, variance = theta
        if variance == 0:
            return Evaluation(-math.inf, np.full(2, np.nan), np.full((2, 2), np.nan))
        squares = ((sample - mean) ** 2).sum()
        gradient = np.array([(sample - mean).sum(), (squares / variance - n) / 2]) / variance
        value = -(n * math.log(variance) + squares / variance) / 2
        return Evaluation(value, gradient, np.diag([n / variance, n / variance**2 / 2]))

    result = fit(objective, WEIGHT, POSITIVE)
    assert result.theta == pytest.approx([sample.mean(), sample.var()], rel=1e-4)
    assert result.status == ["estimated", "estimated"] and result.converged
    half_width = sample.std() * math.sqrt(math.exp(2 * CUTOFF / n) - 1)
    assert interval(result, 0) == pytest.approx((sample.mean() - half_width, sample.mean() + half_width), abs=1e-4)
    ratios = np.array(interval(result, 1)) / sample.var()
    assert n / 2 * (np.log(ratios) + 1 / ratios - 1) == pytest.approx([CUTOFF, CUTOFF], abs=2e-3)


@pytest.mark.parametrize(("events", "exposure"), [(1, 1), (1, 1000), (14, 2), (90_000, 3)])
def test_a_poisson_rate_whose_bound_is_impossible(events, exposure):
    objective = poisson(events, exposure)
    rate = events / exposure
    result = fit(objective, POSITIVE)
    assert result.theta == pytest.approx([rate], rel=1e-4)
    assert result.status == ["estimated"] and result.converged
    expected = [solve_shortfall(objective, rate, outside) for outside in (1e-12, 100 * rate)]
    assert interval(result) == pytest.approx(expected, rel=2e-3)


def test_a_start_that_rules_out_the_data_is_refused():
    with pytest.raises(InputError, match="impossible at the starting values"):
        fit(poisson(3, 1), POSITIVE._replace(start=0))


@pytest.mark.parametrize("exposure", [0.01, 4, 1e6])
def test_a_poisson_rate_with_no_events(exposure):
    result = fit(poisson(0, exposure), POSITIVE)
    assert result.theta == 0
    assert result.status == ["at_bound"]
    assert interval(result) == pytest.approx((0, CUTOFF / exposure), rel=1e-3)


@pytest.mark.parametrize("correlation", [0, -0.6, 0.9999])
def test_a_correlated_quadratic_has_its_marginal_intervals(correlation):
    errors = np.array([2, 0.01])
    covariance = np.array([[1, correlation], [correlation, 1]]) * np.outer(errors, errors)
    result = fit(quadratic([1, 0.4], np.linalg.inv(covariance)), WEIGHT, SCANNED)
    assert result.status == ["estimated", "estimated"]
    for index, centre in enumerate([1, 0.4]):
        ends = (np.array(interval(result, index)) - centre) / errors[index]
        assert ends == pytest.approx([-Z, Z], abs=2e-3)


def test_a_fixed_parameter_is_conditioned_on_even_outside_its_bounds():
    result = fit(quadratic([0, 0], [[4, 2], [2, 3]]), WEIGHT, SCANNED._replace(start=3, free=False))
    assert result.theta == pytest.approx([-1.5, 3])
    assert result.status == ["estimated", "fixed"]
    assert interval(result) == pytest.approx((-1.5 - Z / 2, -1.5 + Z / 2), abs=1e-3)
    assert not result.curves


def test_a_fixed_parameter_is_not_moved_to_a_bound_that_fits_as_well():
    result = fit(logistic(np.eye(2), [7, 10], 10), POSITIVE, Parameter(25, 0, 30, free=False))
    assert result.theta == pytest.approx([math.log(7 / 3), 25], abs=1e-4)


def test_with_nothing_free_the_likelihood_is_only_evaluated():
    result = fit(quadratic(0, 1), Parameter(2, free=False))
    assert (result.log_likelihood, result.status, result.converged) == (-2, ["fixed"], True)


@pytest.mark.parametrize("side", [-1, 1])
@pytest.mark.parametrize(
    ("centre", "status", "inner_end"),
    [(0.9, "estimated", 0.9 - Z / 10), (1.0, "at_bound", 1 - Z / 10), (1.2, "at_bound", 1.2 - math.hypot(0.2, Z / 10))],
)
def test_an_interval_stops_at_a_bound(side, centre, status, inner_end):
    result = fit(quadratic(side * centre, 100), Parameter(side * 7, -1, 1))
    assert result.theta == pytest.approx([side * min(centre, 1)])
    assert result.status == [status]
    inner, outer = interval(result)[::side]
    assert outer == side
    assert inner == pytest.approx(side * inner_end, abs=1e-4)


def test_a_weight_whose_interval_is_its_whole_range_is_not_identified():
    objective = quadratic(0.2, 1)
    assert fit(objective, Parameter(0, -1, 1), profiled=[]).status == ["estimated"]
    result = fit(objective, Parameter(0, -1, 1))
    assert interval(result) == (-1, 1)
    assert result.status == ["not_identified"]


@pytest.mark.parametrize("seed", range(8))
def test_intervals_respect_the_bounds_of_the_other_parameters(seed):
    objective = logistic(*simulated_regression(seed))
    bounds = [(-0.3, 0.8), (0, math.inf), (-math.inf, 0.2)]
    result = fit(objective, *(Parameter(0, *bound) for bound in bounds))
    theta, value = brute_maximum(objective, np.zeros(3), bounds)
    assert result.theta == pytest.approx(theta, abs=1e-4)
    for index, bound in enumerate(bounds):
        for end in interval(result, index):
            shortfall = value - brute_profile(objective, theta, index, end, bounds)
            assert shortfall < CUTOFF + 2e-3
            assert shortfall > CUTOFF - 2e-3 or end in bound


@pytest.mark.parametrize("seed", range(5))
def test_results_follow_the_units_and_order_of_the_predictors(seed):
    predictors, outcomes = simulated_regression(seed)
    units = np.array([1e-4, -1, 1e5])
    plain = fit(logistic(predictors, outcomes), WEIGHT, WEIGHT, WEIGHT)
    changed = fit(logistic((predictors * units)[:, ::-1], outcomes), WEIGHT, WEIGHT, WEIGHT)
    assert changed.theta[::-1] * units == pytest.approx(plain.theta, abs=1e-5)
    assert changed.status == ["estimated"] * 3
    for index, unit in enumerate(units):
        assert sorted(unit * end for end in interval(changed, 2 - index)) == pytest.approx(
            interval(plain, index), abs=1e-3
        )


def test_a_heavy_tail_is_followed_to_a_distant_end():
    def objective(theta):
        spread = 1 + theta[0] ** 2
        return Evaluation(-0.1 * math.log(spread), -0.2 * theta / spread, np.array([[0.2 / spread]]))

    end = math.sqrt(math.exp(CUTOFF / 0.1) - 1)
    assert interval(fit(objective, WEIGHT)) == pytest.approx((-end, end), rel=1e-2)


@pytest.mark.parametrize("n_weights", [3, MANY_WEIGHTS + 1])
def test_a_ridge_moves_the_estimates_and_nothing_else(n_weights):
    objective = logistic(*simulated_regression(0, n=300, n_weights=n_weights))
    plain = fit(objective, *[WEIGHT] * n_weights, profiled=[1])
    shrunk = fit(objective, *[WEIGHT] * n_weights, profiled=[1], ridge=5)
    expected = optimize.root(lambda theta: objective(theta).gradient - 5 * theta, np.zeros(n_weights)).x
    assert shrunk.theta == pytest.approx(expected, abs=1e-4)
    assert shrunk.log_likelihood == pytest.approx(objective(shrunk.theta).value)
    assert shrunk.status == plain.status and shrunk.converged
    assert interval(shrunk, 1) == pytest.approx(interval(plain, 1), abs=1e-3)


def test_a_scanned_parameter_goes_to_the_penalised_maximum():
    centre, information = np.array([2, 0.4]), np.array([[3, 10], [10, 100]])
    result = fit(quadratic(centre, information), WEIGHT, SCANNED, ridge=1)
    assert result.theta == pytest.approx(np.linalg.solve(information + np.diag([1, 0]), information @ centre), abs=1e-4)


def test_a_ridge_can_prefer_the_lower_of_two_peaks():
    # The higher peak, at 0.2, needs a weight of 6. The one at 0.8 needs none.
    peaks = peaked((0.2, 3, 0.03), (0.8, 0, 0.03))

    def objective(theta):
        weight, x = theta
        along = peaks(theta[1:])
        miss, slopes = weight - 10 * (0.8 - x), np.array([1.0, 10.0])
        gradient = np.array([0, along.gradient[0]]) - 50 * miss * slopes
        information = np.diag([0, along.information[0, 0]]) + 50 * np.outer(slopes, slopes)
        return Evaluation(along.value - 25 * miss**2, gradient, information)

    assert fit(objective, WEIGHT, SCANNED).theta == pytest.approx([6, 0.2], abs=1e-3)
    assert fit(objective, WEIGHT, SCANNED, ridge=1).theta == pytest.approx([0, 0.8], abs=1e-3)


@pytest.mark.parametrize(("centre", "coupling", "status"), [(0.9, 20, "at_bound"), (1.1, -20, "estimated")])
def test_whether_a_penalised_estimate_is_on_its_bound_follows_its_value(centre, coupling, status):
    objective = quadratic([2, centre], [[30, coupling], [coupling, 100]])
    assert fit(objective, WEIGHT, SCANNED).status[1] != status
    result = fit(objective, WEIGHT, SCANNED, ridge=100)
    assert result.status[1] == status
    assert (result.theta[1] == 1) == (status == "at_bound")


def test_a_ridge_does_not_shrink_a_parameter_that_has_a_bound():
    result = fit(quadratic([2, 0.3, 2], 10 * np.eye(3)), WEIGHT, PROPORTION, POSITIVE, ridge=10)
    assert result.theta == pytest.approx([1, 0.3, 2], abs=1e-4)


@pytest.mark.parametrize("profiled", [[], [0, 1]])
def test_progress_only_rises(profiled):
    reports = []
    fit(quadratic([0.3, 1], 400 * np.eye(2)), SCANNED, WEIGHT, profiled=profiled, progress=reports.append)
    assert reports == sorted(reports)
    assert reports[0] == 0
    assert reports[-1] == 1 if profiled else 0.5 < reports[-1] < 1
