"""The small calculations inside the studies, each against a hand calculation or its definition."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import irl
from irl.fitting.units import Units, lead
from irl.studies import parallel
from irl.studies.differences import Comparison, Difference, holm
from irl.studies.ranking import Candidate, Ranking
from irl.studies.resampling import percentile_interval
from irl.studies.validation import Validation
from tests.oracles import model_of

TRUTH = {"food": 4, "distance": 0.65, "discount": 0.8}
PENTAGON = model_of("ForagingAlone")
TRIALS = irl.simulate(PENTAGON, TRUTH, 30, seed=0)
WEIGHT, SHARE = irl.Parameter("weight"), irl.Parameter("share", lower=0, upper=1)


def test_holm_by_hand():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])
    assert holm([0.7, 0.6]) == [1, 1]


@given(st.lists(st.floats(-50, 50), min_size=2, max_size=12))
def test_the_margin_of_equal_units_is_that_of_a_paired_t_test(differences):
    n = len(differences)
    result = lead(np.array(differences) + 3, np.full(n, 3.0), np.full(n, 7))
    assert result.total == pytest.approx(sum(differences), abs=1e-9)
    assert result.margin == pytest.approx(n * stats.t.ppf(0.975, n - 1) * stats.sem(differences), abs=1e-6)


@pytest.mark.parametrize(("sizes", "freedom"), [([1, 2, 3, 4], 100 / 30 - 1), ([1, 1, 1, 97], 1)])
def test_the_margin_of_unequal_units_is_a_jackknife_of_the_lead_for_each_trial(sizes, freedom):
    differences, sizes = np.array([1.0, -2.0, 4.0, 9.0]), np.array(sizes)
    left_out = (differences.sum() - differences) / (sizes.sum() - sizes) * sizes.sum()
    error = math.sqrt(3 / 4 * np.sum((left_out - differences.sum()) ** 2))
    assert lead(differences, np.zeros(4), sizes).margin == pytest.approx(stats.t.ppf(0.975, freedom) * error)


def test_one_unit_or_an_impossible_trial_gives_no_margin():
    assert lead(np.ones(1), np.zeros(1), np.ones(1)).margin == math.inf
    assert lead(np.zeros(3), np.array([0, 1, -np.inf]), np.ones(3)) == (math.inf, math.inf)


@pytest.mark.parametrize(("names", "noun", "count"), [("abcd", "trial", 30), ("abcde", "individual", 5)])
def test_five_individuals_are_enough_to_be_the_units(names, noun, count):
    units = Units.of(irl.Dataset([(PENTAGON, TRIALS.named(list(names * 8)[:30]))]))
    assert (units.noun, units.count, units.sizes.sum()) == (noun, count, 30)


@given(st.integers(2, 9), st.integers(0, 99))
def test_folds_hold_each_unit_out_whole_and_once(n_folds, seed):
    units = Units(True, np.arange(20) % 6, 6)
    folds = units.folds(n_folds, seed)
    held = [set(units.of_trial[fold]) for fold in folds]
    assert len(folds) == min(n_folds, 6) and np.sum(folds, axis=0).tolist() == [1] * 20
    assert sum(map(len, held)) == 6 and np.ptp([len(fold) for fold in held]) <= 1


@given(st.integers(0, 99))
def test_a_resample_draws_whole_units(seed):
    units = Units(True, np.array([0, 1, 1, 2, 2, 2]), 3)
    copies = np.bincount(units.resample(seed), minlength=6)
    assert copies[1] == copies[2] and copies[3] == copies[4] == copies[5] and copies[[0, 1, 3]].sum() == 3


def test_percentiles_count_an_undetermined_value_towards_both_ends():
    samples = np.linspace(0.1, 0.9, 81)
    assert percentile_interval(SHARE, samples[::-1]) == pytest.approx((0.12, 0.88))
    samples[[40, 41]] = np.nan
    assert percentile_interval(SHARE, samples) == pytest.approx((0.1, 0.9))
    samples[42] = np.nan
    assert percentile_interval(SHARE, samples) == (0, 1)
    assert percentile_interval(WEIGHT, np.array([1, 2, np.inf])) == (1, math.inf)
    assert percentile_interval(WEIGHT, np.full(3, np.inf)) == (-math.inf, math.inf)
    assert percentile_interval(WEIGHT, np.full(3, 2.0)) == (2, 2)


def test_the_bootstrap_never_counts_a_working_value_as_an_estimate():
    greedy = irl.simulate(PENTAGON, TRUTH | {"food": 900}, 10, seed=0)
    unbounded = irl.bootstrap(irl.fit(PENTAGON, greedy, fixed={"discount": 0.5, "distance": 0.65}), 3)
    assert unbounded.samples["food"].tolist() == [math.inf] * 3 and "100%" in str(unbounded)
    one_action = irl.Trajectories([[0]] * 3, [[0]] * 3)
    flat = irl.fit(type(PENTAGON)([[[1], [1]]], [[[1], [1]]], ["same"]), one_action, fixed={"discount": 0.5})
    assert np.isnan(irl.bootstrap(flat, 3).samples["same"]).all()


def test_the_bootstrap_over_individuals_needs_two():
    def resample(names):
        return irl.bootstrap(irl.fit(PENTAGON, TRIALS.named(names), fixed={"discount": 0.8}), 2, over="individuals")

    assert resample(["a", "b"] * 15).over == "individuals"
    with pytest.raises(irl.InputError, match="two or more"):
        resample(["a"] * 30)


@pytest.mark.parametrize(("shift", "phrase"), [(5, "better than"), (-5, "worse than"), (0.5, "about as well as")])
def test_the_verdict_on_prediction_follows_the_margin(shift, phrase):
    noise = np.array([1.0, -1.0, 1.0, -1.0])
    validation = Validation({"the fit": noise + shift, "a rule": np.zeros(4)}, 8, "trial", np.ones(4), converged=True)
    assert f"trials {phrase} a rule" in str(validation) and "converge" not in str(validation)
    assert "did not converge" in str(replace(validation, converged=False))


def test_a_contender_trails_by_no_more_than_its_margin_or_by_two():
    simple, rich = (irl.fit(PENTAGON, TRIALS, fixed=held, intervals=False) for held in ({"discount": 0.8}, {}))
    trailing = {"first": [0, 0, 0], "slightly": [0.6, 0.6, 0.6], "noisily": [9, 0, -3], "clearly": [0.7, 0.7, 0.7]}
    candidates = [
        Candidate(name, simple if name in ("noisily", "clearly") else rich, -np.array(gaps), -np.array(gaps))
        for name, gaps in trailing.items()
    ]
    ranking = Ranking(candidates, "trial", np.ones(3), [])
    assert [candidate.name for candidate in ranking.contenders] == ["first", "slightly", "noisily"]
    assert ranking.best.name == "noisily" and "The simplest of these is 'noisily'" in str(ranking)
    assert ranking.aic_behind(candidates[2]) == pytest.approx((10, 2 * ranking.behind(candidates[2]).margin))


def test_only_a_converged_and_adjusted_difference_is_called_clear():
    def verdict(**changes):
        difference = Difference("a", "b", -0.2, -0.3, -0.1, p_value=0.01, converged=True, p_adjusted=0.04)
        return str(Comparison("discount", [difference._replace(**changes)], [], is_proportion=True))

    assert "is lower for a than for b (p = 0.040)" in verdict() and "clear" not in verdict()
    assert "is higher" in verdict(low=0.1, high=0.3) and "is different" in verdict(high=0.1)
    assert "No difference is clear" in verdict(p_adjusted=0.06)
    assert "did not converge" in verdict(converged=False) and "is lower" not in verdict(converged=False)


def test_work_moves_to_other_processes_without_losing_or_reordering_any(monkeypatch):
    import joblib

    monkeypatch.setattr(parallel, "_is_worth_sharing", lambda seconds, n_done, n_items: n_done == 2)
    monkeypatch.setattr(joblib, "Parallel", lambda *_, **__: lambda calls: (-job(*items) for job, items, _ in calls))
    assert parallel.run_all(lambda item: item + 1, range(5), "Counting") == [1, 2, -3, -4, -5]
