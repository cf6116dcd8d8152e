import math

import numpy as np
import pytest
from scipy import sparse, stats

from irl.inference.dependence import ChoiceClusters, Dependence, Scores, measure_dependence
from tests.irl.inference.known import (
    CUTOFF,
    SCANNED,
    WEIGHT,
    GroupMeans,
    Z,
    binomial,
    fit,
    interval,
    logistic,
    quadratic,
    solve_shortfall,
)


def binary_clusters(successes, trials):
    return ChoiceClusters(sparse.csr_array(np.column_stack([successes, trials - successes])), np.array([0, 0]))


def test_the_design_effect_and_degrees_of_freedom_by_hand():
    scores = Scores(change=np.array([3.0, 1, 4, 0, 2]), information=np.array([8.0, 4, 4, 2, 2]))
    # The shares are .4, .2, .2, .1, .1, so the total of 10 leaves residuals of −1, −1, 2, −1, 1.
    variance = 4 / 5 * ((1 / 0.6) ** 2 + (1 / 0.8) ** 2 + (2 / 0.8) ** 2 + 2 * (1 / 0.9) ** 2)
    degrees = 1 / (0.16 + 0.04 + 0.04 + 0.01 + 0.01) - 1
    assert measure_dependence(scores, both_at_cutoff=False) == pytest.approx((variance / 20, degrees))
    assert measure_dependence(scores, both_at_cutoff=True) == pytest.approx((variance / (2 * Z) ** 2, degrees))


def test_one_cluster_with_all_the_information_leaves_two_degrees_of_freedom():
    scores = Scores(change=np.array([0.1, 0, 0, 0, 0]), information=np.array([0.5, 0, 0, 0, 0]))
    assert measure_dependence(scores, both_at_cutoff=False) == (0, 2)


def test_clusters_with_no_information_count_as_independent():
    assert measure_dependence(Scores(np.zeros(6), np.zeros(6)), both_at_cutoff=False).cutoff == pytest.approx(CUTOFF)


@pytest.mark.parametrize("dependence", [Dependence(), Dependence(0.2, 4), Dependence(0.9, 3), Dependence(7, 30)])
def test_the_p_value_is_five_percent_at_the_cutoff(dependence):
    assert dependence.p_value(dependence.cutoff) == pytest.approx(0.05)
    assert dependence.cutoff >= CUTOFF - 1e-12
    assert dependence.p_value(-1e-9) == 1


def test_the_scores_of_counted_choices_by_hand():
    objective = binomial([5, 5], 10)
    counts = sparse.csr_array([[3, 0, 1, 0], [2, 5, 4, 5]])
    clusters = ChoiceClusters(counts, situation=np.array([0, 1, 0, 1]))
    scores = clusters.scores(objective(np.array([0.2, 0.5])), objective(np.array([0.8, 0.5])))
    assert clusters.count == 2
    assert scores.change == pytest.approx(np.array([3 - 1, 2 - 4]) * math.log(4))
    assert scores.information == pytest.approx(np.array([4, 6]) * 2 * math.sqrt(0.2 * 0.8) * math.log(4) ** 2)


def test_the_gain_from_own_values_is_half_of_pearsons_statistic():
    successes = np.array([12, 20, 31, 17])
    at_pooled = logistic([[1]], [successes.sum()], 200)(np.array([math.log(0.4 / 0.6)]))
    gain = binary_clusters(successes, 50).gain_from_own_values(at_pooled, np.array([True]))
    assert 2 * gain == pytest.approx(stats.chi2_contingency([successes, 50 - successes]).statistic)


def test_clusters_of_choices_refuse_another_kind_of_likelihood():
    with pytest.raises(TypeError, match="ChoiceEvaluation"):
        fit(quadratic(0, 1), WEIGHT, clusters=binary_clusters(np.arange(5), 10))


@pytest.mark.parametrize("parameter", [WEIGHT, SCANNED])
@pytest.mark.parametrize("n_clusters", [5, 12])
def test_equal_clusters_give_students_interval_for_their_means(parameter, n_clusters):
    means = np.random.default_rng(0).normal(0.4, 0.1, n_clusters)
    model = GroupMeans([means], information=1e4)
    result = fit(model, parameter, clusters=model)
    assert interval(result) == pytest.approx(stats.ttest_1samp(means, 0).confidence_interval(), abs=1e-4)


@pytest.mark.parametrize("mean", [0.03, 0.25])
def test_the_test_against_zero_is_students_one_sided_test(mean):
    # The lower mean's usual interval stops at 0, where the design effect rests on the expected information instead.
    means = mean + np.array([-0.2, -0.1, 0, 0.05, 0.1, 0.15])
    model = GroupMeans([means], information=200)
    curve = fit(model, SCANNED, clusters=model).curves[0]
    assert curve.p_zero == pytest.approx(stats.ttest_1samp(means, 0, alternative="greater").pvalue, rel=2e-2)
    assert curve.cutoff == pytest.approx(200 * means.var(ddof=1) * stats.t.ppf(0.975, 5) ** 2 / 2, rel=2e-3)


@pytest.mark.parametrize("means", [[-9, -3, 3, 9], [-0.1, -0.1, 0, 0, 0.1, 0.1]])
def test_clusters_that_are_too_few_or_too_alike_leave_the_usual_interval(means):
    model = GroupMeans([means], information=1)
    half_width = Z / math.sqrt(len(means))
    assert interval(fit(model, WEIGHT, clusters=model)) == pytest.approx((-half_width, half_width), abs=1e-3)


def test_overdispersed_counts_widen_the_interval_by_their_variance_ratio():
    successes = np.array([300, 420, 380, 510, 450, 350, 470, 320])
    objective = logistic([[1]], [successes.sum()], 8000)
    cutoff = successes.var(ddof=1) / (1000 * 0.4 * 0.6) * stats.t.ppf(0.975, 7) ** 2 / 2
    expected = [solve_shortfall(objective, math.log(0.4 / 0.6), outside, cutoff) for outside in (-5, 5)]
    result = fit(objective, WEIGHT, clusters=binary_clusters(successes, 1000))
    assert interval(result) == pytest.approx(expected, abs=1e-3)


def test_clustered_intervals_keep_their_coverage_where_the_usual_ones_do_not():
    rng = np.random.default_rng(0)
    covered = {"clustered": 0, "usual": 0}
    for _ in range(200):
        successes = rng.binomial(50, rng.beta(4, 4, size=8))
        objective = logistic([[1]], [successes.sum()], 400)
        for name, clusters in (("clustered", binary_clusters(successes, 50)), ("usual", None)):
            low, high = interval(fit(objective, WEIGHT, clusters=clusters))
            covered[name] += low < 0 < high
    assert 182 <= covered["clustered"] <= 197
    assert covered["usual"] < 140
