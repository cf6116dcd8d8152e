"""Simulated individuals have the distribution that was asked for, and behave as their own values say."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import special

import irl
from forage_envs import competition_game
from forage_envs.worlds.foraging import foraging_alone
from irl.results.variation import Coefficient, Correlation, Variation

TASK = foraging_alone().model
MEDIAN = {"food": 4, "distance": 0.65, "discount": 0.6}
SPREAD = {"discount": 0.7, "food": 1}
PARAMS = [f"--param={name}={value}" for name, value in MEDIAN.items()]


def linked(truths):
    table = pd.DataFrame(truths).T
    return table.assign(discount=special.logit(table["discount"] / 0.999))


def test_individuals_are_normal_on_the_link_scale_round_the_median():
    table = linked(irl.draw_individuals(TASK, MEDIAN, 4000, spread=SPREAD, seed=0))
    assert table.std().to_dict() == pytest.approx({"food": 1, "distance": 0, "discount": 0.7}, abs=0.03)
    assert table.median().tolist() == pytest.approx([4, 0.65, special.logit(0.6)], abs=0.05)
    assert abs(table["food"].corr(table["discount"])) < 0.05


def test_a_population_fit_brings_its_spread_and_correlations_unless_a_spread_is_given():
    fit = irl.fit(TASK, irl.simulate(TASK, MEDIAN, 200, seed=0), plain=True, intervals=False)
    spreads = tuple(Coefficient(fit.parameters[key].parameter, None, value) for key, value in SPREAD.items())
    fit = replace(fit, variation=Variation(spreads=spreads, correlations=(Correlation("food", "discount", -0.8),)))
    table = linked(irl.draw_individuals(TASK, fit, 4000, seed=0))
    assert table[list(SPREAD)].std().to_dict() == pytest.approx(SPREAD, abs=0.03)
    assert table["food"].corr(table["discount"]) == pytest.approx(-0.8, abs=0.02)
    assert irl.draw_individuals(TASK, fit, 1, spread={}) == {"sim1": dict(fit)}


def test_each_individual_behaves_as_the_values_drawn_from_the_same_seed():
    trials = irl.simulate(TASK, MEDIAN, 3000, individuals=3, spread={"discount": 1.5}, seed=3)
    truths = irl.draw_individuals(TASK, MEDIAN, 3, spread={"discount": 1.5}, seed=3)
    for name in truths:
        own = trials[trials.individuals == name]
        assert max(truths, key=lambda other: irl.log_likelihood(TASK, own, truths[other])) == name


@pytest.mark.parametrize(("n", "counts"), [(8, [3, 3, 2]), ([1, 5, 2], [1, 5, 2])])
@pytest.mark.parametrize("optimal", [False, True])
def test_trials_come_one_individual_after_another_from_their_starts(n, counts, optimal):
    starts = np.resize(np.flatnonzero(TASK.initial), 8)
    trials = irl.simulate(TASK, MEDIAN, n, individuals=3, spread=SPREAD, starts=starts, optimal=optimal, max_steps=9)
    assert trials.individuals.tolist() == np.repeat(["sim1", "sim2", "sim3"], counts).tolist()
    assert trials.starts.tolist() == starts.tolist()


def test_given_values_override_the_common_ones():
    trials = irl.simulate(TASK, MEDIAN, 100, individuals={"keen": {"food": 30}, "idle": {"food": -30}}, max_steps=20)
    assert trials.lengths[:50].mean() < 5 < 15 < trials.lengths[50:].mean()


def test_each_animal_of_a_pair_draws_its_own_value():
    game = competition_game()
    truths = irl.draw_individuals(game, MEDIAN, 2, spread={"discount": 1, "dominant.food": 1}, seed=0)["sim1"]
    assert truths["dominant.discount"] != truths["subordinate.discount"]
    assert truths["dominant.food"] != truths["subordinate.food"] == 4
    play = irl.simulate_play(game, MEDIAN, 5, individuals=2, spread={"discount": 1}, seed=0)
    assert play.individuals.tolist() == ["sim1"] * 3 + ["sim2"] * 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"spread": SPREAD}, "needs individuals"),
        ({"n": [2, 2]}, "needs individuals"),
        ({"n": [2, 2], "individuals": 3}, "2 counts"),
        ({"n": [2, 0], "individuals": 2}, "Each count"),
        ({"individuals": 11}, "at least 11"),
        ({"individuals": 2, "spread": {"fod": 1}}, "Unknown parameter fod"),
        ({"individuals": 2, "spread": {"food": -1}}, "spread of food"),
        ({"individuals": 2, "spread": 0.7}, "must map"),
        ({"individuals": 2, "spread": {"lapse": 1}}, "common to all"),
        ({"individuals": {"a": {}}, "spread": SPREAD}, "Drop the spread"),
        ({"individuals": {"a": 0.3}}, "map each name"),
        ({"individuals": 2, "starts": [0, 1]}, "one for each"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(irl.InputError, match=message):
        irl.simulate(TASK, MEDIAN | {"lapse": 0.1}, **{"n": 10} | options)


def test_a_sheet_of_one_individual_takes_no_spread(cli):
    assert "--individuals" in cli("simulate", "s.csv", "--array=pentagon", *PARAMS, "--spread=food=1").error


def test_habit_stays_with_its_own_individual_in_a_sheet(cli):
    options = "--array=pentagon", *PARAMS, "--param=habit=4", "--param=habit_memory=0", "--individuals=10"
    assert not cli("simulate", "s.csv", *options, "--trials=400").error
    data = irl.read_trials("s.csv", array="pentagon", route="route", individual="individual", sequence="rows")
    fit = irl.fit(data, fixed=MEDIAN | {"habit_memory": 0}, plain=True, intervals=False)
    assert fit["habit"] == pytest.approx(4, abs=0.4)
    assert "one baiting" in cli("simulate", "s.csv", *options, "--move-bait").error


@pytest.mark.parametrize("bait", [[], ["--move-bait"]])
def test_a_sheet_holds_the_true_values_that_its_routes_follow(cli, bait):
    sizes = "--trials=600", "--individuals=6"
    assert not cli("simulate", "s.csv", "--array=pentagon", *PARAMS, *sizes, "--spread=distance=1.2", *bait).error
    sheet = pd.read_csv("s.csv")
    truths = irl.draw_individuals(TASK, MEDIAN, 6, spread={"distance": 1.2}, seed=0)
    assert sheet["true_distance"].tolist() == pytest.approx([truths[name]["distance"] for name in sheet["individual"]])
    assert sheet["true_distance"].min() < 0  # and it is still a number
    data = irl.read_trials(
        "s.csv", array="pentagon", route="route", individual="individual", bait="bait" if bait else None
    )
    fixed = {"food": 4, "discount": 0.6}
    for name, own in data.by_individual().items():
        fit = irl.fit(own, fixed=fixed, plain=True, intervals=False)
        assert fit["distance"] == pytest.approx(truths[name]["distance"], abs=0.15, rel=0.15)
