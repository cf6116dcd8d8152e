"""What the soft agent's check promises about the discount and the whole policy. All trials are simulated."""

import json
from pathlib import Path

import numpy as np
import pytest
from torch import nn

import irl
import irl.neural
from forage_envs import TabularModel, competition_game
from forage_envs.worlds.platforms import BUILT_IN
from irl.agents.discount import DiscountTest, Reading
from irl.agents.regret import regret
from irl.simulation.sheets import simulate_sheet
from tests.oracles import model_of

PENTAGON = model_of("ForagingAlone")
GRID = model_of("GridWorld")
Z_ARRAY = model_of("ForagingAlone", array="z")
FOOD = {"food": 4, "distance": 0.65, "discount": 0.8}
GOAL = {"goal": 10, "discount": 0.5}
VERVETS = {"food": 13.27, "distance": 1.645, "discount": 0.472}


def check(task, params, **options):
    return irl.check(task, params, **{"steps": 30_000} | options)


def linear_network():
    network = nn.Linear(1, 1, bias=False)
    nn.init.zeros_(network.weight)
    return network


def verdict(result):
    return result.record()["verdict"]


@pytest.mark.parametrize("error", [-0.3, 0.3])
@pytest.mark.parametrize(
    ("task", "truth", "n"), [(PENTAGON, FOOD | {"discount": 0.5}, 750), (GRID, GOAL, 200), (Z_ARRAY, VERVETS, 1500)]
)
def test_a_discount_that_is_wrong_by_three_tenths_fails(task, truth, n, error):
    trials = irl.simulate(task, truth, n, seed=0, max_steps=50)
    wrong = {"discount": truth["discount"] + error}
    refitted = irl.fit(task, trials, fixed=wrong)
    for result in (check(task, truth | wrong, data=trials), check(task, refitted)):
        assert result.failed == ["resemblance"] and result.discount.demonstrations_disagree and result.discount_tested
    result = check(task, dict(refitted), truth=truth)
    assert result.failed == ["true reward"] and "is ruled out" in verdict(result)


@pytest.mark.parametrize(("task", "truth"), [(PENTAGON, FOOD), (GRID, GOAL), (Z_ARRAY, VERVETS)])
def test_right_values_pass_with_few_trials_and_with_many(task, truth):
    for seed, n in enumerate([50, 50, 50, 20_000]):
        trials = irl.simulate(task, truth, n, seed=seed, max_steps=50)
        results = check(task, truth, data=trials), check(task, irl.fit(task, trials), truth=truth)
        assert all(result.passed for result in results)
    assert all(result.discount_tested for result in results)


def test_weak_data_do_not_test_the_discount():
    trials = irl.simulate(Z_ARRAY, VERVETS, 20, seed=0)
    result = check(Z_ARRAY, irl.fit(Z_ARRAY, trials, fixed={"discount": 0.172}))
    assert result.passed and not result.discount_tested and "not tested, as the data are too weak" in verdict(result)
    assert "not tested, as there is no truth" in verdict(check(Z_ARRAY, VERVETS))


def test_a_fit_is_not_blamed_for_an_error_that_its_interval_admits():
    trials = irl.simulate(Z_ARRAY, VERVETS, 50, seed=1)
    fit = irl.fit(Z_ARRAY, trials, intervals=False)
    result = check(Z_ARRAY, fit, truth=VERVETS)
    assert fit["discount"] < 0.172 and result.passed and not result.discount_tested
    assert not check(Z_ARRAY, dict(fit), truth=VERVETS).passed


def test_a_weak_agent_neither_tests_the_discount_nor_fails_it():
    result = check(GRID, GOAL, data=irl.simulate(GRID, GOAL, 2000, seed=0, max_steps=50), truth=GOAL, steps=1)
    assert result.failed == ["learning"] and "not tested, as the agent is under-trained" in verdict(result)


def test_discounts_disagree_only_by_much_and_clearly():
    half = Reading.point(0.5)
    assert Reading(0.7, ((0.6, 0.8),)).disagrees_with(half)
    assert not Reading(0.6, ((0.599, 0.601),)).disagrees_with(half)
    assert not Reading(0.8, ((0.52, 0.99),)).disagrees_with(half)
    two_peaks = Reading(0.8, ((0, 0.1), (0.7, 0.9)))
    assert two_peaks.disagrees_with(half)
    assert not DiscountTest(Reading.point(0.8), demonstrated=two_peaks, learnt=Reading.point(0.8)).is_tested


def test_weights_that_keep_the_best_routes_but_not_their_odds_fail():
    trials = irl.simulate(Z_ARRAY, VERVETS, 750, seed=0)
    result = check(Z_ARRAY, VERVETS | {"distance": 0.8}, data=trials)
    assert result.failed == ["resemblance"] and "other values explain them better" in verdict(result)
    assert check(GRID, GOAL | {"goal": 30}, truth=GOAL).failed == ["true reward"]


@pytest.mark.parametrize(
    ("extra", "who"),
    [
        ({"lapse": 0.2}, {}),
        ({"leave": 1, "interruption": 0.1}, {}),
        ({"stay": 1}, {}),
        ({"habit": 4, "habit_memory": 0.9}, {"individuals": 1}),
        ({}, {"individuals": 6, "spread": {"discount": 2, "distance": 0.3}}),
    ],
)
def test_what_the_agent_does_not_learn_is_not_held_against_a_fit(extra, who):
    trials = irl.simulate(PENTAGON, FOOD | {"distance": 0.3} | extra, 1200, seed=0, max_steps=20, **who)
    fit = irl.fit(PENTAGON, trials, intervals=[])
    assert (fit.additions or fit.is_population) and check(PENTAGON, fit).passed


def test_a_plain_fit_that_took_staying_for_a_discount_fails():
    trials = irl.simulate(PENTAGON, FOOD | {"stay": 3}, 1500, seed=0)
    plain = irl.fit(PENTAGON, trials, plain=True)
    assert abs(plain["discount"] - 0.8) > 0.3 and check(PENTAGON, plain).discount.demonstrations_disagree


def test_demonstrations_without_noise_get_an_agent_without_noise():
    trials = irl.simulate(PENTAGON, FOOD, 100, seed=0, optimal=True)
    for result in (check(PENTAGON, irl.fit(PENTAGON, trials), steps=1), check(PENTAGON, FOOD, data=trials, steps=1)):
        assert type(result.agent).__name__ == "PPO" and "resemblance" not in result.failed


def test_hundreds_of_weights_are_not_refitted():
    names = [f"w{k}" for k in range(300)]
    task = TabularModel(GRID.transitions, np.random.default_rng(0).normal(size=(25, 300)), names)
    values = dict.fromkeys(names, 0.1) | {"discount": 0.8}
    result = check(task, values, data=irl.simulate(task, values, 50, seed=0, max_steps=20), truth=values)
    assert result.passed and result.discount.demonstrated is None and not result.discount_tested


def test_only_the_role_whose_discount_is_wrong_fails():
    game = competition_game()
    truth = {"food": 10, "distance": 0.33, "discount": 0.85}
    play = irl.simulate_play(game, truth, 10_000, levels=(1, 1), seed=0, max_steps=10)
    wrong = truth | {"subordinate.discount": 0.55}
    dominant, subordinate = irl.check_game(game, wrong, play=play, truth=truth, steps=60_000).checks.values()
    assert dominant.passed and subordinate.discount.demonstrations_disagree and subordinate.discount.truth_disagrees


def test_the_command_fails_a_saved_fit_whose_discount_was_held_wrong(cli):
    simulate_sheet(Path("sheet.csv"), BUILT_IN["z"], VERVETS, n=1500, seed=0)
    cli("fit", "sheet.csv", "--array=z", "--route=route", "--fix=discount=0.172", "--json=fit.json")
    assert "0.17 is ruled out" in cli("check", "fit.json", "--steps=30000", "--json=check.json").out
    [record] = json.loads(Path("check.json").read_text())["checks"]
    assert record["failed"] == ["resemblance"] and record["discount_tested"]


def test_demonstrations_that_no_fit_explains_settle_nothing_about_the_discount():
    north = np.tile([0.8, 0.05, 0.05, 0.05, 0.05], (25, 1))
    trials = irl.rollout(GRID, (north + irl.policy(GRID, GOAL | {"discount": 0.9})) / 2, 500, seed=0, max_steps=50)
    result = check(GRID, irl.fit(GRID, trials, plain=True))
    assert not result.discount_tested and "clearly depart even from a default fit" in verdict(result)


def test_a_vague_fit_or_an_agent_that_drifted_tests_nothing():
    half, vague, drifted = Reading.point(0.5), Reading(0.5, ((0.1, 0.6),)), Reading(0.7, ((0.69, 0.71),))
    assert DiscountTest(half, true=half, learnt=half).is_tested
    assert "the fit's own 0.50 (0.10 to 0.60) leaves room" in DiscountTest(vague, true=half, learnt=half).sentence()
    assert "the agent's rollouts cannot tell" in DiscountTest(half, true=half, learnt=drifted).sentence()


def test_a_refit_that_gains_by_chance_on_a_few_trials_is_no_failure():
    for seed in range(3):
        assert check(PENTAGON, FOOD, data=irl.simulate(PENTAGON, FOOD, 5, seed=seed)).passed


def test_a_fit_without_intervals_is_held_to_the_truth_as_well():
    fit = irl.fit(PENTAGON, irl.simulate(PENTAGON, FOOD, 750, seed=0), intervals=False)
    assert check(PENTAGON, fit, truth=FOOD | {"discount": 0.5}).discount.truth_disagrees


def test_the_agents_error_is_not_added_to_that_of_the_reward():
    truth = GOAL | {"goal": 8}
    result = check(GRID, GOAL, truth=truth, steps=8000)
    assert result.passed and regret(GRID, truth, result.policy, soft=True) > 0.05


def test_a_neural_fit_is_judged_by_its_own_interval():
    fit = irl.neural.fit(GRID, irl.simulate(GRID, GOAL, 100, seed=0, max_steps=20), network=linear_network())
    result = check(GRID, fit)
    assert result.passed and result.discount.demonstrated == Reading.of(fit.parameters["discount"])
    assert not result.notes


@pytest.mark.parametrize(("discount", "failed"), [(0.8, []), (0.5, ["resemblance"])])
def test_a_neural_fit_with_a_fixed_discount_is_judged_by_its_stand_in(discount, failed):
    trials = irl.simulate(GRID, {"goal": 3, "discount": 0.8}, 300, seed=0, max_steps=20)
    result = check(GRID, irl.neural.fit(GRID, trials, network=linear_network(), fixed={"discount": discount}))
    assert result.failed == failed and result.discount_tested
    assert result.discount.demonstrated.value == pytest.approx(0.8, abs=0.05)


def test_the_same_world_built_again_keeps_the_fits_trials_and_another_does_not():
    trials = irl.simulate(GRID, GOAL | {"discount": 0.8}, 200, seed=0, max_steps=20)
    wrong = irl.fit(GRID, trials, fixed={"discount": 0.4})
    result = check(model_of("GridWorld"), wrong, seed=np.int64(1))
    assert result.failed == ["resemblance"] and "own check found" in verdict(result)
    assert check(model_of("GridWorld", success=0.9), wrong).resemblance is None


def test_a_soft_agent_refuses_rollouts_of_unknown_length():
    with pytest.raises(irl.InputError, match="train_freq must be a whole number"):
        irl.SoftQ("TablePolicy", irl.make_vec_env("forage/GridWorld-v0", 1), train_freq=(1, "episode"))
