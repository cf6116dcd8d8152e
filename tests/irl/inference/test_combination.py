import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from irl.inference.combination import ANY_CORRELATION, ONE_AT_A_TIME, Evidence, combine
from irl.inference.curve import ProfileCurve
from tests.irl.inference.known import CUTOFF, EVERYTHING, Z

GRID = np.linspace(0, 1, 1001)


def weight(low, value, high, **options):
    return Evidence.of(value, (low, high), EVERYTHING, **options)


def share(shortfall, cutoff=CUTOFF):
    inside = GRID[shortfall <= cutoff]
    curve = ProfileCurve(GRID.tolist(), shortfall.tolist(), cutoff, peaks=[])
    return Evidence.of(GRID[shortfall.argmin()], (inside[0], inside[-1]), (0, 1), curve)


def binomial_shortfall(successes, trials=20):
    log_likelihood = special.xlogy(successes, GRID) + special.xlogy(trials - successes, 1 - GRID)
    return log_likelihood.max() - log_likelihood


def test_symmetric_intervals_give_the_z_test():
    result = combine(weight(5 - Z * 0.3, 5, 5 + Z * 0.3), weight(4 - Z * 0.4, 4, 4 + Z * 0.4))
    assert result[:4] == pytest.approx((1, 1 - Z * 0.5, 1 + Z * 0.5, 2 * stats.norm.sf(2)), abs=1e-4)


def test_lopsided_intervals_add_in_quadrature_or_in_full_or_one_at_a_time():
    first, second = weight(7, 10, 15), weight(-8, 4, 8)
    assert combine(first, second)[:3] == pytest.approx((6, 6 - 5, 6 + 13), abs=1e-4)
    assert combine(first, second, ANY_CORRELATION)[1:3] == pytest.approx((7 - 8, 15 + 8))
    assert combine(first, second, ONE_AT_A_TIME)[1:3] == pytest.approx((10 - 8, 10 + 8))


@pytest.mark.parametrize("successes", [(14, 6), (2, 3), (0, 7), (20, 15)])
def test_two_binomial_profiles_give_the_g_test(successes):
    table = [successes, [20 - count for count in successes]]
    result = combine(*(share(binomial_shortfall(count)) for count in successes))
    assert result.p_value == pytest.approx(stats.chi2_contingency(table, correction=False, lambda_=0).pvalue, rel=0.01)


def test_a_second_peak_and_unequal_cutoffs_match_a_search_of_every_pair():
    two_peaks = np.minimum(400 * (GRID - 0.2) ** 2, 3 + 900 * (GRID - 0.8) ** 2)
    one_peak = binomial_shortfall(30, 60)
    differences = np.subtract.outer(GRID, GRID)[np.add.outer(two_peaks / 5, one_peak / CUTOFF) <= 1]
    result = combine(share(two_peaks, cutoff=5), share(one_peak))
    assert (result.low, result.high) == pytest.approx((differences.min(), differences.max()), abs=2e-3)


def test_a_curve_that_stops_at_the_interval_is_continued():
    curve = ProfileCurve([0.6 - Z * 0.05, 0.6, 0.6 + Z * 0.05], [CUTOFF, 0, CUTOFF], CUTOFF, peaks=[])
    first = Evidence.of(0.6, (curve.x[0], curve.x[-1]), (0, 1), curve)
    assert combine(first, Evidence.of(0.4, (0.4, 0.4), (0, 1))).p_value == pytest.approx(2 * stats.norm.sf(4))


def test_an_interval_that_was_widened_beyond_its_curve_counts_in_full():
    curve = ProfileCurve(GRID.tolist(), binomial_shortfall(10).tolist(), CUTOFF, peaks=[])
    result = combine(Evidence.of(0.5, (0, 0.9), (0, 1), curve), Evidence.of(0.5, (0.5, 0.5), (0, 1)))
    assert (result.low, result.high) == pytest.approx((-0.5, 0.4))


def test_a_working_value_gives_no_estimate_and_decides_nothing():
    results = [combine(weight(5, value, math.inf, is_determined=False), weight(1, 2, 3)) for value in (6, 600)]
    for result in results:
        assert result[:3] == (None, pytest.approx(5 - 3, abs=1e-3), math.inf)


ENDS = st.lists(st.integers(0, 20).map(lambda twentieths: twentieths / 20), min_size=3, max_size=3).map(sorted)


@given(ENDS, ENDS)
def test_a_difference_agrees_with_both_intervals_and_with_its_test(first, second):
    result = combine(*(Evidence.of(value, (low, high), (0, 1)) for low, value, high in (first, second)))
    slack = 1e-9
    assert first[0] - second[2] - slack <= result.low <= min(first[0] - second[1], first[1] - second[2]) + slack
    assert max(first[2] - second[1], first[1] - second[0]) - slack <= result.high <= first[2] - second[0] + slack
    if min(abs(result.low), abs(result.high)) > slack:
        assert (result.p_value < 0.05) == (not result.low <= 0 <= result.high)
