"""Weights whose effect vanishes or that run off, and objectives that break down."""

import math

import numpy as np
import pytest
from scipy import special

from forage_envs.errors import InputError
from irl.inference import maximum
from irl.inference.difference import contrast
from irl.inference.estimation import MANY_WEIGHTS
from irl.inference.evaluation import Evaluation
from tests.irl.inference.known import (
    EVERYTHING,
    SCANNED,
    WEIGHT,
    Parameter,
    Z,
    binary_choices,
    fit,
    interval,
    logistic,
    quadratic,
    simulated_regression,
    space_of,
)

pytestmark = pytest.mark.filterwarnings("error")


def raises(theta):
    raise ArithmeticError("The planner did not converge.")


def overflows(theta):
    huge = np.exp(np.full(len(theta), 1000.0))
    return Evaluation(1e3, huge, np.diag(huge))


def breaking(objective, where, breakdown):
    return lambda theta: breakdown(theta) if where(theta) else objective(theta)


def test_a_weight_whose_effect_vanishes_is_never_sent_far():
    tried = []

    def log_odds(theta):
        tried.append(np.abs(theta).max())
        effect = math.exp(min(theta[1], 50))
        return theta[0] + np.array([0, effect]), np.array([[1, 1], [0, effect]])

    # The second situation has fewer successes, so the best that the effect can do is to vanish.
    result = fit(binary_choices(log_odds, [7, 3], 10), WEIGHT, WEIGHT, profiled=[])
    assert result.converged
    assert result.log_likelihood == pytest.approx(20 * math.log(0.5), abs=1e-6)
    assert max(tried) < 1e3


@pytest.mark.parametrize("unit", [1e-4, 1e-7, 1e-10])
def test_a_weight_that_needs_to_be_huge_gets_there_beside_an_ordinary_one(unit):
    result = fit(logistic([[unit, 0], [0, 1]], [80, 40], 100), WEIGHT, WEIGHT)
    assert result.theta * [unit, 1] == pytest.approx(special.logit([0.8, 0.4]), abs=1e-4)
    assert result.status == ["estimated"] * 2 and result.converged


def test_redundant_weights_end_at_the_smallest_values_that_fit():
    predictors = np.array([[0.01, 0.001]])
    result = fit(logistic(predictors, [80], 100), WEIGHT, WEIGHT)
    assert result.theta == pytest.approx(np.linalg.pinv(predictors) @ [special.logit(0.8)], rel=1e-2)


def lump_sum(successes):
    """Log-odds of w·(1 − x), and of x/10 to tilt the profile. The best w is proportional to 1/(1 − x)."""

    def log_odds(theta):
        weight, x = theta
        return np.array([weight * (1 - x), x / 10]), np.array([[1 - x, 0], [-weight, 0.1]])

    return binary_choices(log_odds, [80, successes], 100)


@pytest.mark.parametrize(("successes", "status"), [(56, "not_identified"), (51, "estimated")])
def test_a_weight_has_no_estimate_once_it_has_run_off_along_an_undetermined_parameter(successes, status):
    result = fit(lump_sum(successes), WEIGHT, Parameter(0.5, 0, 0.999, scanned=True))
    assert result.status == [status, "not_identified"]
    assert result.theta[0] * (1 - result.theta[1]) == pytest.approx(special.logit(0.8), abs=1e-3)


@pytest.mark.parametrize("breakdown", [raises, overflows])
def test_a_climb_steps_back_from_a_point_that_breaks_down(breakdown):
    def overconfident(theta):
        true = quadratic(1, 1)(theta)
        return Evaluation(true.value, true.gradient, true.information / 10)

    result = fit(breaking(overconfident, lambda theta: theta[0] > 2, breakdown), WEIGHT, profiled=[])
    assert result.theta == pytest.approx([1], abs=1e-4) and result.converged


@pytest.mark.parametrize("breakdown", [raises, overflows])
def test_values_that_break_down_are_not_ruled_out(breakdown):
    result = fit(breaking(quadratic(1, 1), lambda theta: theta[0] > 2, breakdown), WEIGHT)
    assert interval(result) == pytest.approx((1 - Z, math.inf), abs=2e-3)


@pytest.mark.parametrize("breakdown", [raises, overflows])
def test_a_scan_that_cannot_go_on_claims_nothing(breakdown):
    objective = breaking(quadratic([1, 0.3], 400 * np.eye(2)), lambda theta: theta[1] > 0.9, breakdown)
    result = fit(objective, WEIGHT, SCANNED)
    assert not result.converged and result.status == ["not_identified"] * 2
    assert result.pieces == {0: [EVERYTHING], 1: [(0, 1)]}
    assert result.log_likelihood == objective(result.theta).value


def test_a_penalised_scan_that_cannot_go_on_has_not_converged():
    objective = breaking(quadratic([1, 0.3], 400 * np.eye(2)), lambda theta: theta[1] > 0.9, raises)
    assert not fit(objective, WEIGHT, SCANNED, ridge=1).converged


def test_a_difference_survives_a_scan_that_cannot_go_on():
    apart = breaking(quadratic([0.3, 0.4], 400 * np.eye(2)), lambda theta: theta[1] > 0.9, raises)
    tied = breaking(quadratic(0.35, 800), lambda theta: theta[0] > 0.9, overflows)
    result = contrast(apart, space_of(SCANNED, SCANNED), tied, space_of(SCANNED), first=0, second=1, clusters=None)
    assert (result.estimate, result.low, result.high, result.converged) == (None, -1, 1, False)


def test_a_start_that_breaks_down_is_refused():
    with pytest.raises(InputError, match="overflows at the starting values"):
        fit(raises, WEIGHT)


def test_a_ridge_fit_is_right_even_if_the_search_for_its_statuses_gives_up(monkeypatch):
    n = MANY_WEIGHTS + 1
    objective = logistic(*simulated_regression(0, n=300, n_weights=n + 1))
    full = fit(objective, *[WEIGHT] * n, SCANNED, profiled=[n], ridge=5)
    monkeypatch.setattr(maximum, "_TRIALS_FOR_STATUSES", 1)
    cut_short = fit(objective, *[WEIGHT] * n, SCANNED, profiled=[n], ridge=5)
    assert "estimated" in full.status and set(cut_short.status) == {"not_identified"}
    assert cut_short.converged and cut_short.theta == pytest.approx(full.theta, abs=1e-3)
