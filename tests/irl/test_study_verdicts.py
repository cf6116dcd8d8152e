"""What the studies choose to score, and what they say at the edges of their rules."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import irl
from forage_envs import competition_game, polygon
from forage_envs.worlds.competitors import empirical
from forage_envs.worlds.platforms import Z_ARRAY
from irl.inference import ascent
from irl.studies import parallel, routes
from irl.studies.candidates import options_named
from irl.studies.competitors import empirical_competitors
from irl.studies.ladder import Ladder, Rung
from irl.studies.plans import Design, Plan
from tests.oracles import model_of

TRUTH = {"food": 4, "distance": 0.65, "discount": 0.8}
WEIGHTS = {"food": 4, "distance": 0.65}
PENTAGON = model_of("ForagingAlone")
TRIALS = irl.simulate(PENTAGON, TRUTH, 60, seed=0)
GAME = competition_game(4)


def test_each_individual_is_fitted_to_its_own_trials():
    idle = irl.Trajectories([[PENTAGON.layout.locate("C1")]], [[]], ["idle"])
    trials = irl.Trajectories.join([TRIALS.named(["b", "C", "a"] * 20), idle])
    fits = irl.fit_individuals(irl.fit(PENTAGON, trials, fixed=WEIGHTS))
    assert list(fits) == [fit.group for fit in fits.values()] == ["a", "b", "C"]
    assert fits["b"].intervals == irl.fit(PENTAGON, TRIALS[::3], fixed=WEIGHTS).intervals


def test_a_fixed_value_is_its_own_interval_and_an_unprofiled_weight_has_none():
    fit = irl.fit(PENTAGON, TRIALS, fixed={"food": 4}, intervals=[])
    assert list(fit.intervals) == ["food", "discount"] and fit.intervals["food"] == (4, 4)
    assert irl.fit(PENTAGON, TRIALS, fixed={"food": 4}, intervals=False).intervals == {}


@pytest.mark.parametrize("ridge", [-0.5, np.inf, np.nan])
def test_a_ridge_is_finite_and_not_negative(ridge):
    with pytest.raises(irl.InputError, match="ridge must be"):
        irl.fit(PENTAGON, TRIALS, ridge=ridge)


def test_a_discount_is_not_identified_once_tied_levels_span_its_whole_range():
    class Either(irl.Model):
        """Heads has a chance of `share` in one variant, and of 1 − `share` in the other."""

        def __init__(self, sign=None):
            self.sign = sign

        def variants(self):
            return [self] if self.sign else [Either(1), Either(-1)]

        def parameters(self, task):
            return [irl.Parameter("share", lower=0, upper=1, searched_globally=True)]

        def logits(self, task, situations):
            heads = self.sign * np.array([[0.0], [2.0]])
            return lambda theta, workspace, with_slopes: irl.Logits((theta - 0.5) * heads, heads[None])

    coin = type(PENTAGON)([[[1], [1]]], [[[0], [1]]], ["unused"])

    def fit(model, heads, tails):
        return irl.fit(model, (coin, irl.Trajectories([[0] * (heads + tails)], [[1] * heads + [0] * tails])))

    low, high = fit(Either(1), 70, 30).intervals["share"]
    assert high == 1 and low > 0.6 and fit(Either(), 70, 30).status == {"share": "not_identified"}
    assert fit(Either(), 70, 30).intervals["share"] == (0, 1)
    assert fit(Either(), 600, 400).status == {"share": "estimated"}


def test_a_joint_fit_that_did_not_converge_still_gives_its_likeliest_levels(monkeypatch):
    monkeypatch.setattr(ascent, "_MOST_STEPS", 1)
    fit = irl.fit(GAME, irl.simulate_play(GAME, TRUTH, 20, seed=0), fixed={"discount": 0.8, "distance": 0.65})
    assert not fit.converged and "The likeliest levels" in fit.verdict and "span them all" not in fit.verdict


@pytest.mark.parametrize(("count", "phrase"), [(4, "results for a describe those individuals only"), (5, "allow for")])
def test_a_comparison_says_when_a_group_has_too_few_individuals(count, phrase):
    groups = {"a": TRIALS[:30].named(np.arange(30) % count), "b": TRIALS[30:].named(9 + np.arange(30) % 5)}
    assert phrase in str(irl.compare({name: (PENTAGON, part) for name, part in groups.items()}, fixed=WEIGHTS))


def test_a_resample_that_did_not_converge_or_lacks_a_weight_determines_nothing(monkeypatch):
    leaving = model_of("ForagingAlone", leave=True)
    rare = irl.simulate(leaving, TRUTH | {"leave": -3}, 1, seed=0)
    fit = irl.fit([(PENTAGON, TRIALS), (leaving, rare)], fixed={"discount": 0.8}, intervals=False)
    samples = irl.bootstrap(fit, 8).samples
    assert 0 < np.isnan(samples["leave"]).sum() < 8 and np.isfinite(samples["food"]).all()
    assert "  0%" in str(irl.bootstrap(fit, 2))
    monkeypatch.setattr(ascent, "_MOST_STEPS", 1)
    assert np.isnan(irl.bootstrap(fit, 2).samples["food"]).all()


def test_the_words_of_a_candidates_name():
    assert options_named("thesis") == {}
    assert options_named("myopic + leave+first") == {"fixed": {"discount": 0}, "leave": True, "approach": "equidistant"}
    assert options_named("turn+hyperbolic") == {"features": ["food", "distance", "turn"], "discounting": "hyperbolic"}


def test_decisions_that_every_candidate_has_are_all_scored():
    frame = pd.DataFrame({"route": ["123", "6543", "21", "123456", "54", "3456"]})
    trials = irl.read_trials(frame, array="z", route="route", leave=True, approach="equidistant")
    ranking = irl.compare_models(trials, ["thesis", "myopic"], fixed={"food": 4}, folds=2, plain=True)
    assert not ranking.notes and "0.000 (fixed)" in str(ranking) and "0.0 ± 0.0" not in str(ranking)
    for candidate in ranking.candidates:
        assert candidate.in_sample.sum() == pytest.approx(candidate.fit.log_likelihood)


def test_a_routes_band_is_the_binomial_one():
    start = PENTAGON.layout.locate("C2")
    idle = irl.Trajectories([[start]], [[]])
    trials = irl.Trajectories.join([irl.simulate(PENTAGON, TRUTH, 100, seed=0, starts=start, max_steps=1), idle])
    commonest, *_ = irl.route_frequencies(irl.fit(PENTAGON, trials, fixed=TRUTH), replicates=2000)
    chance = irl.policy(PENTAGON, TRUTH)[start].max()
    assert commonest.observed == np.bincount(trials.action).max()
    assert (commonest.low, commonest.high) == pytest.approx(stats.binom.interval(0.95, 100, chance), abs=1)


def test_the_real_study_is_not_among_the_simulated_ones():
    stays = irl.Trajectories([[PENTAGON.layout.locate("C1")]] * 10, [[0]] * 10)
    assert ("C1 C1", 10, 0, 0, 0) in irl.route_frequencies(
        irl.fit(PENTAGON, stays, fixed=TRUTH, plain=True), replicates=3
    )


def test_a_large_study_is_sampled_for_its_routes(monkeypatch):
    monkeypatch.setattr(routes, "_MOST_TRIALS", 30)
    counts = irl.route_frequencies(irl.fit(PENTAGON, TRIALS, fixed=TRUTH), most=60, replicates=1)
    assert 20 < sum(count.observed for count in counts) < 40


def test_a_plan_asks_for_more_trials_where_a_distant_discount_fits_nearly_as_well():
    z = model_of("ForagingAlone", array="z")
    guess = {"food": 13, "distance": 1.6, "discount": 0.6}
    (narrow,), (wide,) = (irl.plan(z, guess, precision=precision).designs for precision in (0.05, 0.1))
    assert narrow.precision(narrow.trials) < 0.05 < narrow.precision(narrow.trials - 1)

    # For ±0.1 the curvature asks for a quarter as many, but then the best distant discount would often pass.
    many = irl.simulate(z, guess, 100_000, seed=0)
    rivals = [irl.fit(z, many, fixed={"discount": x}, intervals=False) for x in (0, 0.1, 0.2)]
    shortfall = irl.log_likelihood(z, many, guess) - max(rival.log_likelihood for rival in rivals)
    assert wide.trials * shortfall / len(many) == pytest.approx(8.8, rel=0.1)


@pytest.mark.parametrize(("discount", "is_near"), [(0.09, True), (0.11, False), (0.89, False), (0.91, True)])
def test_a_plan_warns_within_one_intervals_width_of_a_bound(discount, is_near):
    assert ("near a bound" in str(Plan([Design("a", 10, 0.1)], 0.05, [discount], 100))) == is_near


@pytest.mark.parametrize("precision", [0, 0.5])
def test_a_plan_needs_a_possible_precision(precision):
    with pytest.raises(irl.InputError, match="between 0 and"):
        irl.plan(PENTAGON, TRUTH, precision=precision)


def test_turns_of_a_regular_polygon_pool_their_moves_and_other_arrays_do_not():
    def policies(array):
        """One move in each of two games: from the platform after the bait, to the next or the one after that."""
        games, plays, size = [], [], len(array)
        for bait, stride in ((0, 1), (1, 2)):
            games.append(game := competition_game(array.with_food(np.roll([2] + [1] * (size - 1), bait))))
            start = game.layout.locate((array.names[bait + 1], array.names[bait]))
            plays.append(irl.Play([[start]], [[(bait + 1 + stride) % size]], [[bait]]))
        return games[0], empirical_competitors(games, plays, "dominant")[0]

    for array, expected in ((polygon(5), [0, 0, 1, 1, 0]), (Z_ARRAY, [0, 0, 1, 0, 0, 0])):
        game, policy = policies(array)
        counts = np.zeros((len(array), len(array)))
        counts[1] = expected
        assert policy == pytest.approx(empirical(game, "dominant", counts))


def test_the_ladder_names_the_rungs_that_are_not_clearly_worse():
    fit = irl.fit(PENTAGON, TRIALS, fixed=TRUTH, intervals=False)
    scores = {"best": [0, 0, 0], "close": [-9, 0, 3], "far": [-5, -5, -6]}
    rungs = [Rung("dominant", name, fit, np.array(values, float)) for name, values in scores.items()]
    rungs.append(Rung("subordinate", "only", replace(fit, converged=False), np.zeros(3)))
    assert Ladder(rungs, [], "trial", np.ones(3)).display().sentences == [
        "The dominant's held-out choices are best predicted by the best model, but not clearly better than by close.",
        "The subordinate's held-out choices are best predicted by the only model.",
        "The only fit of the subordinate did not converge.",
    ]


def test_the_ladder_reports_its_progress_rung_by_rung():
    done = []
    irl.fit_ladder(GAME, irl.simulate_play(GAME, TRUTH, 10, seed=0), depth=1, fixed=TRUTH, progress=done.append)
    assert done == [0.25, 0.5, 0.75, 1]


@pytest.mark.parametrize(
    ("seconds", "n_done", "n_items", "expected"),
    [(2, 2, 8, True), (2, 2, 6, False), (0.5, 1, 100, False), (9, 1, 2, False), (9, 1, 3, True), (9, 0, 9, False)],
)
def test_work_is_shared_once_enough_of_it_is_known_to_be_left(seconds, n_done, n_items, expected):
    assert parallel._is_worth_sharing(seconds, n_done, n_items) == expected
