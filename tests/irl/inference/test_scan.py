"""Parameters that are searched globally."""

import math

import numpy as np
import pytest
from scipy import stats

from irl.inference.evaluation import Evaluation
from irl.inference.precision import expected_precision
from irl.inference.profile import Profile
from tests.irl.inference.known import (
    CUTOFF,
    SCANNED,
    WEIGHT,
    Parameter,
    Watched,
    Z,
    brute_profile,
    fit,
    interval,
    logistic,
    peaked,
    quadratic,
    simulated_regression,
    space_of,
)


def with_weight(objective, path, path_slope, information=100.0):
    """Add a weight, as θ[1], whose best value is path(x). The profile of x is unchanged."""

    def evaluate(theta):
        x, weight = theta
        alone = objective(theta[:1])
        miss = weight - path(x)
        miss_slopes = np.array([-path_slope(x), 1])
        return Evaluation(
            alone.value - information * miss**2 / 2,
            np.append(alone.gradient, 0) - information * miss * miss_slopes,
            np.diag([alone.information.item(), 0]) + information * np.outer(miss_slopes, miss_slopes),
        )

    return evaluate


@pytest.mark.parametrize("position", [0.013, 0.25, 0.5, 0.777, 0.96, 0.9985])
def test_a_single_peak_anywhere(position):
    result = fit(peaked((position, -7, 0.0005)), SCANNED)
    assert result.theta == pytest.approx([position], abs=1e-6)
    assert result.log_likelihood == pytest.approx(-7)
    assert interval(result) == pytest.approx((position - Z * 0.0005, position + Z * 0.0005), abs=1e-5)


@pytest.mark.parametrize("upper", [0.02, 0.5, 0.995, 0.999])
def test_the_scan_keeps_to_a_shorter_range(upper):
    parameter = Parameter(upper / 2, 0, upper, scanned=True)
    two_peaks = peaked((0.5 * upper, 0, 0.03 * upper), (0.15 * upper, 3, 0.03 * upper))
    assert fit(two_peaks, parameter).theta == pytest.approx([0.15 * upper], rel=1e-3)
    rising = fit(peaked((2, 0, 0.02)), parameter)
    assert (rising.theta, rising.status, interval(rising)[1]) == (upper, ["at_bound"], upper)


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_higher_peak_is_found_between_grid_points_that_slope_the_same_way(mirrored):
    # On the grid, the profile falls all the way from the broad peak. Only the steepness at one point betrays the other.
    broad, hidden = (0.3, 0.575) if not mirrored else (0.7, 0.425)
    objective = peaked((broad, 0, 0.15), (hidden, 2, 0.01))
    on_grid = [objective(np.array([x])) for x in (0.4, 0.5, 0.6) if abs(x - broad) > 0.15]
    assert all(point.gradient[0] * (broad - 0.5) > 0 and point.value < 0 for point in on_grid)
    result = fit(objective, SCANNED)
    assert result.theta == pytest.approx([hidden], abs=1e-3)
    assert result.curves[0].peaks == pytest.approx([hidden, broad], abs=1e-3)


def test_a_higher_peak_is_found_in_what_looks_like_a_valley():
    result = fit(peaked((0.3, 0, 0.06), (0.6, 0, 0.06), (0.452, 1, 0.012)), SCANNED)
    assert result.theta == pytest.approx([0.452], abs=1e-3)


def test_a_higher_peak_is_found_in_a_shallow_valley():
    def objective(theta):
        offset = theta - 0.45
        bump = 3 * np.exp(-((offset / 0.005) ** 2) / 2)
        return Evaluation((6 * offset**2 + bump).item(), 12 * offset - bump * offset / 0.005**2, np.eye(1))

    assert fit(objective, SCANNED).theta == pytest.approx([0.45], abs=1e-5)


def test_a_higher_peak_is_found_between_grid_points_that_are_far_below_the_best():
    result = fit(peaked((0.2, 0, 0.02), (0.75, 0.5, 0.01)), SCANNED)
    assert result.theta == pytest.approx([0.75], abs=1e-5)


@pytest.mark.parametrize("seed", range(30))
def test_random_peaks_against_a_fine_grid(seed):
    rng = np.random.default_rng(seed)
    positions, heights, widths = rng.uniform(-0.1, 1.1, 3), rng.uniform(0, 3, 3), rng.uniform(0.04, 0.1, 3)
    result = fit(peaked(*zip(positions, heights, widths, strict=True)), SCANNED)
    grid = np.linspace(0, 1, 4001)
    values = np.logaddexp.reduce(heights - ((grid[:, None] - positions) / widths) ** 2 / 2, axis=1)
    assert result.log_likelihood == pytest.approx(values.max(), abs=1e-5)
    covered = np.any([(low <= grid) & (grid <= high) for low, high in result.pieces[0]], axis=0)
    assert covered[values > values.max() - CUTOFF + 0.01].all()
    ends = np.setdiff1d(result.pieces[0], [0, 1])
    assert np.interp(ends, grid, values) == pytest.approx(values.max() - CUTOFF, abs=2e-3)


def test_a_confidence_set_in_two_pieces():
    result = fit(peaked((0.23, -1, 0.02), (0.74, 0, 0.03)), SCANNED)
    reach = 0.02 * math.sqrt(2 * (CUTOFF - 1))
    expected = [(0.23 - reach, 0.23 + reach), (0.74 - 0.03 * Z, 0.74 + 0.03 * Z)]
    assert np.array(result.pieces[0]) == pytest.approx(np.array(expected), abs=1e-4)
    assert result.curves[0].peaks == pytest.approx([0.74, 0.23], abs=1e-4)
    assert result.status == ["estimated"]


def test_a_weights_interval_spans_both_peaks_of_the_scanned_parameter():
    # The second peak's weight is lower, but it is so loosely held there that it reaches both ends.
    near, far = quadratic([0.2, 3], np.diag([2500, 100])), quadratic([0.8, 2.9], np.diag([2500, 1]))

    def objective(theta):
        if theta[0] < 0.5:
            return near(theta)
        lower = far(theta)
        return Evaluation(lower.value - 1, lower.gradient, lower.information)

    reach = math.sqrt(2 * (CUTOFF - 1))
    assert interval(fit(objective, SCANNED, WEIGHT), 1) == pytest.approx((2.9 - reach, 2.9 + reach), abs=2e-3)


def test_a_weights_interval_takes_in_an_excursion_that_is_barely_inside_the_set():
    def bump(x):
        return 5 * math.exp(-(((x - 0.7) / 0.02) ** 2) / 2)

    objective = with_weight(peaked((0.5, 0, 0.125)), bump, lambda x: -bump(x) * (x - 0.7) / 0.02**2)
    reach = math.sqrt(2 * (CUTOFF - (0.2 / 0.125) ** 2 / 2) / 100)
    assert interval(fit(objective, SCANNED, WEIGHT), 1)[1] == pytest.approx(5 + reach, abs=2e-3)


@pytest.mark.parametrize(("bound", "outwards", "beside"), [(0, -1, 0.0001), (1, 1, 0.99995)])
@pytest.mark.parametrize(
    ("error", "rising", "bound_wins"), [(1e-3, True, True), (0.1, True, False), (1e-3, False, False)]
)
def test_a_tie_goes_to_a_bound_if_the_profile_is_still_rising_there(bound, outwards, beside, error, rising, bound_wins):
    def objective(theta):
        (x,) = theta
        value = 0.5 * outwards * x + (error if x == beside else 0)
        slope = -0.5 * outwards if x == bound and not rising else 0.5 * outwards
        return Evaluation(value, np.array([slope]), np.eye(1))

    result = fit(objective, SCANNED._replace(start=beside), profiled=[])
    assert result.theta == (bound if bound_wins else beside)


def test_a_tie_does_not_go_to_a_distant_bound():
    assert fit(peaked((0.3, 0, 0.03), (1.03, 0.499, 0.03)), SCANNED).theta == pytest.approx([0.3], abs=1e-5)


@pytest.mark.parametrize(("ripple", "n_peaks"), [(0.01, 1), (0.05, 5)])
def test_ripples_count_as_peaks_only_if_they_stand_clear(ripple, n_peaks):
    def objective(theta):
        angle = 10 * math.pi * theta[0]
        return Evaluation(-ripple * math.cos(angle), np.array([10 * math.pi * ripple * math.sin(angle)]), np.eye(1))

    assert len(fit(objective, SCANNED).curves[0].peaks) == n_peaks


def test_two_scanned_parameters_reach_their_joint_maximum():
    covariance = 0.03**2 * np.array([[1, 0.9, 0], [0.9, 1, 0.3], [0, 0.3, 1]])
    result = fit(quadratic([0.27, 0.83, 4], np.linalg.inv(covariance)), SCANNED, SCANNED, WEIGHT)
    assert result.theta == pytest.approx([0.27, 0.83, 4], abs=1e-5)
    for index, centre in enumerate(result.theta):
        assert interval(result, index) == pytest.approx((centre - 0.03 * Z, centre + 0.03 * Z), abs=1e-4)


@pytest.mark.parametrize(("first", "second"), [(0, 1), (1, 0)])
def test_the_higher_peak_of_either_scanned_parameter_is_kept(first, second):
    two_peaks, one_peak = peaked((0.5, 0, 0.05), (0.1, 4, 0.05)), peaked((0.6, 0, 0.05))

    def objective(theta):
        parts = [two_peaks(theta[[first]]), one_peak(theta[[second]])][:: second - first]
        gradient = np.concatenate([part.gradient for part in parts])
        return Evaluation(parts[0].value + parts[1].value, gradient, np.diag([400.0, 400.0]))

    assert fit(objective, SCANNED, SCANNED).theta[[first, second]] == pytest.approx([0.1, 0.6], abs=1e-4)


def test_the_curve_is_the_shortfall_from_the_maximum():
    curve = fit(peaked((0.42, -30, 0.1)), SCANNED, profiled=[]).curves[0]
    assert curve.x == sorted(set(curve.x))
    assert (curve.x[0], curve.x[-1]) == (0, 1)
    assert curve.shortfall == pytest.approx((np.array(curve.x) - 0.42) ** 2 / 0.02, abs=1e-6)
    assert curve.cutoff == pytest.approx(CUTOFF)
    assert curve.p_zero is None


@pytest.mark.parametrize("z", [0.1, 1, 1.645, 4])
def test_the_test_against_zero_is_one_sided(z):
    result = fit(peaked((0.1 * z, 0, 0.1)), SCANNED)
    assert result.curves[0].p_zero == pytest.approx(stats.norm.sf(z), rel=1e-2)
    assert interval(result)[0] == pytest.approx(max(0.1 * (z - Z), 0), abs=1e-4)


def test_a_maximum_at_zero_is_no_evidence_against_zero():
    result = fit(peaked((-0.1, 0, 0.1)), SCANNED)
    assert (result.theta, result.status, result.curves[0].p_zero) == (0, ["at_bound"], 1)
    assert interval(result) == pytest.approx((0, 0.1 * math.hypot(1, Z) - 0.1), abs=1e-4)


@pytest.mark.parametrize("profiled", [[], [0]])
def test_a_profile_that_rules_nothing_out_is_not_identified(profiled):
    assert fit(peaked((0.4, 0, 0.32)), SCANNED, profiled=profiled).status == ["not_identified"]
    assert fit(peaked((0.4, 0, 0.30)), SCANNED, profiled=profiled).status == ["estimated"]


def test_a_points_value_and_slope_are_those_of_the_profile():
    objective = logistic(*simulated_regression(1))
    profile = Profile(objective, space_of(WEIGHT, WEIGHT, WEIGHT), 1, np.zeros(3))
    for x in (0.8, -0.5, 0.3):
        point = profile.at(x)
        below, exact, above = (brute_profile(objective, np.zeros(3), 1, x + change) for change in (-1e-3, 0, 1e-3))
        assert point.value == pytest.approx(exact, abs=5e-5)
        assert objective(point.theta).value == pytest.approx(exact, abs=5e-6)
        assert point.slope == pytest.approx((above - below) / 2e-3, abs=5e-3)


@pytest.mark.parametrize(
    ("path", "path_slope"),
    [
        (lambda x: 90 - 7 * x, lambda x: -7),
        (lambda x: 3 / x, lambda x: -3 / x**2),
        (lambda x: -2 / (1 - x), lambda x: -2 / (1 - x) ** 2),
        (lambda x: x**-0.5, lambda x: -0.5 * x**-1.5),
    ],
)
def test_a_weight_that_follows_a_line_or_a_power_is_predicted_without_a_climb(path, path_slope):
    space = space_of(SCANNED, WEIGHT)
    objective = Watched(with_weight(peaked((0.5, 0, 0.1)), path, path_slope), space)
    profile = Profile(objective, space, 0, np.array([0.4, path(0.4)]))
    for x in (0.9, 0.01):
        assert profile.at(x).theta == pytest.approx([x, path(x)])
    assert objective.calls == 3


@pytest.mark.parametrize(("guess", "optimum"), [(9.0, 0.0), (-8.1, -8.0)])
def test_a_poor_guess_gives_way_to_neutral_weights_only_if_they_do_better(guess, optimum):
    in_weight = peaked((0, 0, 1), (9, -20, 1), (-8, 1, 1))

    def objective(theta):
        part = in_weight(theta[1:])
        return Evaluation(part.value - 10 * theta[0], np.append(-10, part.gradient), np.eye(2))

    profile = Profile(objective, space_of(WEIGHT, WEIGHT), 0, np.array([1, guess]), neutral_value=0)
    assert profile.first.theta == pytest.approx([1, optimum], abs=1e-3)


def test_expected_precision_allows_for_the_other_parameters():
    information = np.array([[4.0, 30], [30, 400]])
    theta = np.array([2, 0.43])
    precision = expected_precision(quadratic(theta, information), space_of(WEIGHT, SCANNED), theta, 1, beyond=0.15)
    assert precision.information == pytest.approx(1 / np.linalg.inv(information)[1, 1])
    assert precision.rival_shortfall == pytest.approx(precision.information * (0.6 - 0.43) ** 2 / 2)


@pytest.mark.parametrize(("beyond", "shortfall"), [(0.15, 0.7), (0.9, math.inf)])
def test_expected_precision_finds_a_distant_rival(beyond, shortfall):
    objective = peaked((0.2, -5, 0.02), (0.84, -5.7, 0.02))
    precision = expected_precision(objective, space_of(SCANNED), np.array([0.2]), 0, beyond=beyond)
    assert precision == pytest.approx((2500, shortfall))
