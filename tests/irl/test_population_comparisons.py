"""Groups are compared by their median individuals."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import irl
from forage_envs import competition_game
from forage_envs.worlds.foraging import foraging_alone

TASK = foraging_alone().model
WEIGHTS = {"food": 4, "distance": 0.65}
SPREAD = {"discount": 0.7}


def animals(discount, count, seed, trials_each=40, prefix=None):
    truths = irl.draw_individuals(TASK, WEIGHTS | {"discount": discount}, count, spread=SPREAD, seed=seed)
    named = {f"{prefix or seed} {name}": values for name, values in truths.items()}
    trials = irl.simulate(TASK, truths["sim1"], count * trials_each, individuals=named, seed=seed)
    return irl.Dataset([(TASK, trials)]), np.array([values["discount"] for values in truths.values()])


def assert_agrees(difference, first, second):
    """It is no surer than either estimate, and no less sure than both together."""
    (first_low, first_high), (second_low, second_high) = first.interval, second.interval
    assert difference.estimate == pytest.approx(first.value - second.value)
    assert first_low - second_high <= difference.low + 2e-3
    assert difference.low <= min(first_low - second.value, first.value - second_high) + 2e-3
    assert max(first_high - second.value, first.value - second_low) <= difference.high + 2e-3
    assert difference.high <= first_high - second_low + 2e-3


def test_well_measured_animals_give_welchs_test_on_their_true_discounts():
    (far, far_truths), (near, near_truths) = animals(0.62, 20, 1, 300), animals(0.5, 20, 2, 300)
    comparison = irl.compare({"far": far, "near": near}, fixed=WEIGHTS)
    (difference,) = comparison.differences
    welch = stats.ttest_ind(special.logit(far_truths), special.logit(near_truths), equal_var=False)
    assert stats.norm.isf(difference.p_value / 2) == pytest.approx(stats.norm.isf(welch.pvalue / 2), rel=0.15)
    assert "median individuals" in str(comparison) and "pairing" not in str(comparison)


@pytest.mark.parametrize("parameter", ["discount", "distance"])
def test_a_small_group_keeps_its_pooled_fit_and_every_difference_agrees_with_the_fits(parameter):
    groups = {"a": animals(0.8, 6, 1)[0], "b": animals(0.3, 6, 2)[0], "few": animals(0.5, 3, 3)[0]}
    comparison = irl.compare(groups, parameter, fixed={"food": 4}, workers=1)
    assert [fit.is_population for fit in comparison.fits.values()] == [True, True, False]
    assert "that of few is pooled" in " ".join(comparison.notes) and "those individuals only" in comparison.notes[2]
    for difference in comparison.differences[:2]:
        assert_agrees(difference, *(comparison.fits[name].parameters[parameter] for name in difference[:2]))


def test_the_notes_say_what_was_not_used():
    groups = {name: animals(0.6, 5, seed, prefix="same")[0] for seed, name in enumerate("ab")}
    assert "pairing is not used" in " ".join(irl.compare(groups, fixed=WEIGHTS).notes)
    sharing = irl.compare(groups, shared=True)
    assert "Sharing needs pooled fits" in " ".join(sharing.notes) and not sharing.fits["a"].is_population
    with pytest.raises(irl.InputError, match="--vary"):
        irl.compare(groups, shared=True, population=True)


def test_formulas_reach_each_groups_fit():
    columns = pd.DataFrame({"day": np.tile(np.arange(40), 5)})
    groups = {name: replace(animals(0.6, 5, seed)[0], columns=columns) for seed, name in enumerate("ab", start=1)}
    comparison = irl.compare(groups, fixed=WEIGHTS, vary=["discount ~ day"])
    assert all(fit.variation.effects for fit in comparison.fits.values())
    assert_agrees(comparison.differences[0], *(fit.parameters["discount"] for fit in comparison.fits.values()))


def test_myopic_groups_that_repeat_themselves_have_a_difference_that_agrees_with_their_intervals():
    sheet = Path(__file__).with_name("cases") / "both-myopic.csv"
    comparison = irl.compare(irl.read_trials(sheet, array="z", route="route", individual="id", by="group"))
    (difference,) = comparison.differences
    assert_agrees(difference, *(fit.parameters["discount"] for fit in comparison.fits.values()))
    assert difference.low <= 0 <= difference.high and difference.p_value > 0.05


def test_the_roles_of_a_population_differ_only_as_far_as_their_own_intervals_allow():
    game = competition_game()
    fixed = {"food": 10, "discount": 0.7}
    truth = fixed | {"dominant.distance": 0.8, "subordinate.distance": 0.3}
    play = irl.simulate_play(game, truth, 300, individuals=6, spread={"distance": 0.1}, seed=0, max_steps=6)
    fit = irl.fit_joint(game, play, levels=(1, 1), fixed=fixed, plain=True, population=True)
    (difference,) = irl.compare_roles(fit, "distance").differences
    dominant, subordinate = fit.intervals["dominant.distance"], fit.intervals["subordinate.distance"]
    assert (difference.low, difference.high) == pytest.approx(np.subtract(dominant, subordinate[::-1]))
    assert 0 < difference.low < 0.5 < difference.high and difference.p_value < 0.05


def test_each_individual_of_a_population_is_still_fitted_alone():
    data, _ = animals(0.6, 5, 1)
    fit = irl.fit(data, fixed=WEIGHTS, plain=True, population=True, intervals=False)
    alone = irl.fit(data.by_individual()["1 sim2"], fixed=WEIGHTS, plain=True)
    assert irl.fit_individuals(fit, workers=1)["1 sim2"].intervals["discount"] == alone.intervals["discount"]


def test_a_population_fit_brings_its_spread_to_a_plan_which_simulated_studies_bear_out():
    fit = irl.fit(animals(0.6, 12, 1)[0], fixed=WEIGHTS)
    assert irl.plan(TASK, fit).designs == irl.plan(TASK, dict(fit), spread=fit.spread).designs
    (design,) = irl.plan(TASK, fit, individuals=20, precision=0.1, replicates=5, workers=1).designs
    assert design.simulated == pytest.approx(0.1, rel=0.25)
