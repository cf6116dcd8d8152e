"""How many animals, and how many trials each."""

import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import irl
from forage_envs import competition_game
from forage_envs.worlds.foraging import foraging_alone
from irl.simulation.population import Population
from irl.studies.sample_sizes import MedianPrecision

TASK = foraging_alone().model
MEDIAN = {"food": 4, "distance": 0.65, "discount": 0.6}
SPREAD = {"discount": 0.7, "food": 1}


def design(params=MEDIAN, **options):
    return irl.plan(TASK, params, **options).designs[0]


def test_equal_information_gives_the_textbook_variance_of_a_mean():
    information = np.array([[2.0, 1.5], [1.5, 3.0]])
    correlation = np.array([[1, 0.5], [0.5, 1]])
    population = Population([irl.Parameter("a"), irl.Parameter("b")], np.zeros(2), np.array([0.3, 2]), correlation)
    median = MedianPrecision.of(population, lambda theta: information, wanted=[0])
    variance = (0.3**2 + np.linalg.inv(information)[0, 0] / 7) / 6
    assert median.half_width(6, 7) == pytest.approx(stats.t.ppf(0.975, 5) * math.sqrt(variance))


def test_the_fewest_animals_are_those_whose_known_discounts_would_do():
    def half_width(count):
        ends = stats.t.interval(0.95, count - 1, special.logit(0.6 / 0.999), 0.7 / math.sqrt(count))
        return 0.999 * np.ptp(special.expit(ends)) / 2

    planned = design(spread=SPREAD)
    assert half_width(planned.fewest_individuals) <= 0.05 < half_width(planned.fewest_individuals - 1)
    counts = [sample.individuals for sample in planned.samples]
    assert counts == sorted(counts, reverse=True) and planned.fewest_individuals <= counts[-1] < counts[0]


def test_many_alike_animals_need_as_many_trials_as_one():
    assert design(individuals=200, precision=0.01).trials == pytest.approx(design(precision=0.01).trials, rel=0.04)


def test_settled_animals_get_the_trials_that_the_table_gives_them():
    sample = design(spread=SPREAD).samples[1]
    (enough,), (too_few,) = (design(spread=SPREAD, individuals=sample.individuals - less).samples for less in (0, 1))
    assert enough.trials_each <= sample.trials_each < too_few.trials_each
    assert "No number of trials" in str(irl.plan(TASK, MEDIAN, spread=SPREAD, individuals=20))


@pytest.mark.parametrize("more", [{"discount": 0}, {"lapse": 0}, {"habit": 2, "habit_memory": 0.5}, {"leave": -2}])
def test_bounds_and_additions_have_a_plan(more):
    plan = irl.plan(TASK, MEDIAN | more, spread=SPREAD, precision=0.1)
    assert plan.designs[0].trials and ("Habit is left out" in str(plan)) == ("habit" in more)


def test_a_game_is_planned_in_pairs():
    assert " pairs with " in str(irl.plan(competition_game(), MEDIAN, spread=SPREAD, precision=0.2, max_steps=10))


def test_too_few_animals_for_a_population_are_refused():
    with pytest.raises(irl.InputError, match="at least 5"):
        design(spread=SPREAD, individuals=4)


def test_the_command_saves_every_trade_off(cli):
    params = [f"--param={name}={value}" for name, value in MEDIAN.items()]
    printed = cli("plan", "--array=pentagon", *params, "--spread=discount=0.7", "--json=plan.json", "--csv=out").out
    (saved,) = json.loads(Path("plan.json").read_text())["plans"][0]["designs"]
    counts = [sample.individuals for sample in design(spread={"discount": 0.7}).samples]
    assert [sample["individuals"] for sample in saved["samples"]] == counts
    assert pd.read_csv("out/plans.csv")["individuals"].tolist() == counts
    assert f"at least {saved['fewest_individuals']} animals" in printed
