"""Pooling unlike individuals hides neither a planner nor the uncertainty of a difference. The sheets are simulated."""

from pathlib import Path

import numpy as np
import pytest

import irl
from forage_envs.worlds.foraging import foraging_alone
from irl.studies import contrasts

CASES = Path(__file__).with_name("cases")
PENTAGON = foraging_alone().model
MYOPIC = {"food": 4, "distance": 0.65, "discount": 0}
POOLED = [{"plain": True}, {"population": False}]


def read(name, **options):
    return irl.read_trials(CASES / name, array="z", route="route", individual="id", **options)


@pytest.mark.parametrize("options", POOLED)
def test_one_planner_more_does_not_erase_the_evidence(options, tmp_path):
    trials = read("one-planner.csv")
    assert "The choices look beyond" in irl.fit(trials[trials.table["individual"] != "a0"], **options).verdict
    fit = irl.fit(trials, **options)
    assert fit.profiles["discount"].p_zero is None
    assert "no clear sign" not in fit.verdict and "--population" in fit.verdict
    fit.save(tmp_path / "fit.json")
    assert irl.Fit.load(tmp_path / "fit.json").verdict == fit.verdict


@pytest.mark.parametrize("count", [4, 12])
def test_a_planner_is_not_denied_even_where_the_pooled_likelihood_misses_it(count):
    animals = {f"myopic {number}": {} for number in range(count - 1)} | {"planner": {"discount": 0.95}}
    trials = irl.simulate(PENTAGON, MYOPIC, [1200 // count] * (count - 1) + [8], individuals=animals, seed=1)
    assert irl.fit(PENTAGON, trials[-8:], plain=True).profiles["discount"].p_zero < 1e-4
    assert irl.fit(PENTAGON, trials.named(None), plain=True).intervals["discount"][0] == 0
    assert "cannot say" in irl.fit(PENTAGON, trials, plain=True).verdict


def test_alike_myopic_animals_keep_their_test_and_unlike_ones_are_seldom_called_planners():
    def p_values(spread):
        samples = (irl.simulate(PENTAGON, MYOPIC, 240, individuals=8, spread=spread, seed=seed) for seed in range(40))
        fits = (irl.fit(PENTAGON, trials, plain=True, intervals=["discount"]) for trials in samples)
        return np.array([fit.profiles["discount"].p_zero for fit in fits], float)

    assert np.isnan(p_values({})).sum() <= 2
    assert (p_values({"food": 0.8, "distance": 0.15}) < 0.05).sum() <= 3


def test_unlike_weights_do_not_pass_for_looking_ahead():
    task = foraging_alone("z").model

    def fit(discount):
        median = {"food": 13, "distance": 1.6, "discount": discount}
        spread = {"food": 4, "distance": 0.45}
        trials = irl.simulate(task, median, 8000, individuals=200, spread=spread, seed=1, max_steps=30)
        return irl.fit(task, trials, plain=True, intervals=["discount"])

    myopic = fit(0)
    assert myopic.intervals["discount"][0] > 0
    assert myopic.profiles["discount"].p_zero is None
    assert fit(0.3).profiles["discount"].p_zero < 0.001


@pytest.mark.parametrize("options", POOLED)
def test_a_difference_agrees_with_the_groups_own_intervals(options):
    comparison = irl.compare(read("both-myopic.csv", by="group"), **options)
    (_, first_high), (_, second_high) = (fit.intervals["discount"] for fit in comparison.fits.values())
    (difference,) = comparison.differences
    assert (difference.low, difference.high) == pytest.approx((-second_high, first_high), abs=0.02)
    assert first_high > 0.8 and second_high > 0.3


def test_groups_on_a_bound_that_share_their_weights_still_allow_for_individuals():
    (difference,) = irl.compare(read("both-myopic.csv", by="group"), shared=True).differences
    assert difference.low < -0.3 and difference.high > 0.6


def test_a_pair_that_breaks_down_is_undetermined_and_the_others_are_reported(monkeypatch):
    sound = contrasts._fitted_together

    def fragile(shared, fixed, question):
        if (question.first.name, question.second.name) == ("A", "B"):
            raise ArithmeticError("Soft planning did not converge.")
        return sound(shared, fixed, question)

    monkeypatch.setattr(contrasts, "_fitted_together", fragile)
    groups = read("two-small.csv").by_individual() | {"C": read("one-planner.csv").by_individual()["a0"]}
    broken, *others = irl.compare(groups, workers=1).differences
    assert broken[2:7] == (None, -0.999, 0.999, 1, False)
    assert all(other.converged for other in others)


def test_the_command_fits_each_group_once(cli, monkeypatch):
    from irl.fitting import pooled

    fitted = []
    attempt = pooled.attempt
    monkeypatch.setattr(pooled, "attempt", lambda *given: fitted.append(given[1].group) or attempt(*given))
    printed = cli("compare", CASES / "both-myopic.csv", "--array=z", "--route=route", "--by=group", "--plain").out
    assert fitted == ["A", "B"] and "== A ==" in printed and "A − B" in printed
