"""What each study does with an odd request, an odd sample or a fit that went wrong."""

from dataclasses import replace

import numpy as np
import pytest

import irl
from forage_envs import competition_game
from forage_envs.worlds.platforms import PlatformArray
from irl.fitting.units import Units
from irl.studies import ranking
from irl.studies.ladder import Ladder, Rung
from irl.studies.plans import Design, Plan
from irl.studies.resampling import percentile_interval
from irl.studies.validation import HeldOut
from tests.oracles import model_of

TRUTH = {"food": 4, "distance": 0.65, "discount": 0.8}
WEIGHTS = {"food": 4, "distance": 0.65}
PENTAGON = model_of("ForagingAlone")
TRIALS = irl.simulate(PENTAGON, TRUTH, 40, seed=0)
GAME = competition_game(4)
PLAY = irl.simulate_play(GAME, TRUTH, 20, seed=0, max_steps=8)


def test_the_ladder_holds_each_roles_own_values():
    fixed = WEIGHTS | {"dominant.discount": 0.7, "subordinate.discount": 0.2}
    rungs = irl.fit_ladder(GAME, PLAY, depth=1, fixed=fixed).rungs
    assert {(rung.role, rung.fit["discount"]) for rung in rungs} == {("dominant", 0.7), ("subordinate", 0.2)}


def test_the_ladder_takes_a_discount_of_one_with_a_horizon():
    ladder = irl.fit_ladder(GAME, PLAY, fixed=WEIGHTS | {"discount": 1}, horizon=8)
    assert all(np.isfinite(rung.scores).all() for rung in ladder.rungs)


def test_the_ladder_refuses_play_that_cannot_have_happened():
    start = GAME.layout.locate(("1", "2"))
    with pytest.raises(irl.InputError, match="rial 0"):
        irl.fit_ladder(GAME, irl.Play([[start, start]] * 5, [[2]] * 5, [[3]] * 5))


def test_the_ladder_shows_no_values_of_an_unsettled_fit():
    fit = irl.fit(PENTAGON, TRIALS, intervals=False)
    flat = replace(fit.parameters["food"], status="not_identified")
    fits = [fit, replace(fit, converged=False), replace(fit, parameters={**fit.parameters, "food": flat})]
    rungs = [Rung("dominant", "any", one, np.zeros(3)) for one in fits] + [Rung("subordinate", "any", fit, np.zeros(3))]
    rows = Ladder(rungs, [], "trial", np.ones(3)).display().rows
    assert [row[2:5].count("—") for row in rows] == [0, 3, 3, 0]


def test_a_ranking_says_when_only_a_refit_did_not_converge(monkeypatch):
    def rank():
        return str(irl.compare_models([(PENTAGON, TRIALS)], ["thesis", "myopic"], fixed=WEIGHTS, folds=2))

    assert "did not converge" not in rank()
    monkeypatch.setattr(ranking, "cross_validate", lambda fit, *_: HeldOut(np.zeros(fit.n_trials), converged=False))
    assert "A fit of 'myopic' did not converge" in rank()


def test_a_ranking_names_the_simplest_only_among_models_of_different_sizes():
    same_size = {"a": {}, "b": {"discounting": "hyperbolic"}}
    smaller = {"a": {}, "b": {"fixed": {"discount": 0.8}}}
    assert "simplest" not in str(irl.compare_models([(PENTAGON, TRIALS)], same_size, fixed=WEIGHTS, folds=2))
    assert "simplest of these is 'b'" in str(irl.compare_models([(PENTAGON, TRIALS)], smaller, fixed=WEIGHTS, folds=2))


@pytest.mark.parametrize(
    ("candidates", "message"),
    [
        (["thesis"], "two or more"),
        ({"a": {}, "b": {"pairs": [(PENTAGON, TRIALS[1:])]}}, "the same trials"),
        ({"a": {}, "b": {"fixed": {"luck": 1}}}, "Model 'b': Unknown parameter luck"),
    ],
)
def test_a_ranking_refuses_candidates_that_cannot_be_compared(candidates, message):
    with pytest.raises(irl.InputError, match=message):
        irl.compare_models([(PENTAGON, TRIALS)], candidates, fixed=WEIGHTS)


def test_a_candidates_own_levels_override_the_common_ones():
    candidates = {"own": irl.LevelK(levels=(2, 1)), "common": irl.LevelK()}
    result = irl.compare_models([(GAME, PLAY)], candidates, fixed=TRUTH, levels=(1, 2), folds=2)
    assert {one.name: one.fit.settings.levels for one in result.candidates} == {"own": (2, 1), "common": (1, 2)}


def test_a_comparison_refuses_what_a_group_cannot_show():
    groups = {"a": (PENTAGON, TRIALS), "b": (PENTAGON, TRIALS)}
    with pytest.raises(irl.InputError, match="food is fixed or absent"):
        irl.compare(groups, "food", fixed=WEIGHTS)
    leaving = model_of("ForagingAlone", leave=True)
    with pytest.raises(irl.InputError, match="leave is fixed or absent"):
        irl.compare(groups | {"b": (leaving, irl.simulate(leaving, TRUTH | {"leave": 1}, 20, seed=0))}, "leave")
    with pytest.raises(irl.InputError, match="no decisions"):
        irl.compare(groups | {"b": (PENTAGON, irl.Trajectories([[PENTAGON.layout.locate("C1")]], [[]]))})


def test_a_comparison_of_one_key_names_no_owner():
    groups = {"a": (GAME, PLAY[:10]), "b": (GAME, PLAY[10:])}
    fixed = WEIGHTS | {"subordinate.discount": 0.8}
    comparison = irl.compare(groups, "dominant.discount", fixed=fixed, levels=(1, 1))
    assert comparison.differences[0].owner is None and "owner" not in comparison.record()["differences"][0]


@pytest.mark.parametrize(("far", "is_tied"), [(1.0005, True), (1.002, False)])
def test_platforms_are_equally_near_within_the_digits_that_people_type(far, is_tied):
    array = PlatformArray(("mid", "left", "right", "far"), ((0, 0), (-1, 0), (far, 0), (0, 5)), (1, 1, 1, 1))
    task = model_of("ForagingAlone", array=array)
    trials = irl.Trajectories([[task.layout.locate("mid")]] * 20, [[1]] * 19 + [[2]])
    scores = irl.validate(irl.fit(task, trials, fixed=TRUTH), folds=20).scores["nearest neighbour"]
    assert (scores[-1] == pytest.approx(scores[0])) == is_tied


def test_a_plan_for_two_animals_speaks_of_each_discount():
    designs = [Design("a", 10, 0.1)]
    assert "each discount" in str(Plan(designs, 0.05, [0.5, 0.5], 100))
    assert "the discount" in str(Plan(designs, 0.05, [0.5], 100))


def test_a_plan_takes_level_one_by_default():
    assert irl.plan(GAME, TRUTH, max_steps=8).designs == irl.plan(GAME, TRUTH, max_steps=8, levels=(1, 1)).designs


def test_percentiles_leave_out_equal_tails_and_may_have_one_open_end():
    weight = irl.Parameter("weight")
    assert percentile_interval(weight, np.arange(201.0)) == (5, 195)
    assert percentile_interval(weight, np.append(np.arange(100.0), [np.inf] * 101)) == (5, np.inf)


def test_routes_are_told_apart_by_a_last_move_to_the_first_platform_and_by_their_bait():
    start = PENTAGON.layout.locate("C2")
    idle = irl.Trajectories([[start]], [[]])
    later = PENTAGON.moves(np.array([start]), np.array([2])).successors.indices[0]
    trials = irl.Trajectories([[start], [start, later]], [[2], [2, 0]])
    fit = irl.fit([(model_of("ForagingAlone"), idle), (PENTAGON, trials)], fixed=TRUTH)
    observed = {count.route: count.observed for count in irl.route_frequencies(fit) if count.observed}
    assert observed == {"C2 C3 (richest: B5)": 1, "C2 C3 C1 (richest: B5)": 1}


def test_an_individual_with_one_decision_is_fitted():
    brief = irl.simulate(PENTAGON, TRUTH, 1, seed=0, max_steps=1).named(["brief"])
    fit = irl.fit(PENTAGON, irl.Trajectories.join([TRIALS.named(["long"] * 40), brief]), fixed=WEIGHTS)
    assert irl.fit_individuals(fit)["brief"].n_decisions == 1


def test_two_trials_are_the_fewest_that_can_be_held_out():
    assert len(Units.of(irl.Dataset([(PENTAGON, TRIALS[:2])])).folds(5, seed=0)) == 2
    with pytest.raises(irl.InputError, match="at least two"):
        Units.of(irl.Dataset([(PENTAGON, TRIALS[:1])])).folds(5, seed=0)
