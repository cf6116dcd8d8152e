"""Coverage and false alarms with few individuals, on a task that is quick: one choice, for something sweet."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

import irl
from forage_envs import TabularModel

SWEET = TabularModel([[[0, 1], [0, 1]], [[0, 1], [0, 1]]], [[[0], [1]], [[0], [0]]], ["sweet"], terminal=[False, True])
LOGIT = {"fixed": {"discount": 0}, "plain": True, "population": True}


def choices(log_odds, rng, **columns):
    """Give one trial for each entry of an (individuals, trials) array."""
    took = (rng.random(log_odds.shape) < special.expit(log_odds)).astype(int).ravel()
    names = np.repeat([f"i{number}" for number in range(len(log_odds))], log_odds.shape[1])
    trials = irl.Trajectories(np.zeros((len(took), 1), int), took[:, None], names)
    table = pd.DataFrame({name: np.broadcast_to(values, log_odds.shape).ravel() for name, values in columns.items()})
    return irl.Dataset([(SWEET, trials)], columns=table if columns else None)


def holds(interval, truth):
    return interval[0] <= truth <= interval[1]


def test_five_individuals_give_intervals_that_cover():
    """The usual cutoff of 1.92 covers 90% here."""
    covered = []
    for seed in range(150):
        rng = np.random.default_rng(seed)
        fit = irl.fit(choices(np.repeat(rng.normal(0.3, 0.8, (5, 1)), 200, axis=1), rng), **LOGIT)
        covered.append([holds(fit.intervals["sweet"], 0.3), holds(fit.variation.spreads[0].interval, 0.8)])
    assert np.mean(covered, axis=0) == pytest.approx([0.955, 0.955], abs=0.03)


@pytest.mark.slow
def test_individuals_that_are_shrunk_to_one_value_keep_their_uncertainty():
    covered = []
    for seed in range(80):
        rng = np.random.default_rng(seed)
        truths = rng.normal(0, 0.25, (12, 1))
        fit = irl.fit(choices(np.repeat(truths, 30, axis=1), rng), **LOGIT)
        if fit.spread["sweet"] == 0:
            own = [fit.variation.individuals[f"i{number}"].values["sweet"] for number in range(12)]
            assert "shrunk to one value" in fit.verdict
            assert len({row.value for row in own}) == 1
            covered += [holds(row.interval, truth) for row, (truth,) in zip(own, truths, strict=True)]
    assert len(covered) > 100
    assert np.mean(covered) > 0.8  # 0.7 from the median's uncertainty alone


@pytest.mark.parametrize("population", [True, False])
@pytest.mark.slow
def test_effects_allow_for_individuals_that_differ_in_level_and_in_slope(population):
    """Nothing depends on either covariate on average, and the individuals are not normal. Independent trials fail."""
    sex, wet = np.arange(10)[:, None] % 2, np.arange(100) % 2
    rejections = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        log_odds = rng.uniform(-1.2, 1.2, (10, 1)) + rng.choice([-0.8, 0.8], (10, 1)) * (wet - 0.5)
        fit = irl.fit(
            choices(log_odds, rng, sex=sex, wet=wet), vary=["sweet ~ sex + wet"], **LOGIT | {"population": population}
        )
        assert [effect.is_within for effect in fit.variation.effects] == [False, True]
        rejections.append([effect.p_value < 0.05 for effect in fit.variation.effects])
    assert np.mean(rejections, axis=0).max() <= 0.125


def test_real_effects_and_correlations_are_found():
    rng = np.random.default_rng(0)
    wet = np.arange(200) % 2
    level = rng.normal(0, 0.8, (60, 1))
    slope = 0.5 + 0.7 * level + rng.normal(0, 0.4, (60, 1))  # a correlation of 0.81
    data = choices(level + slope * (wet - 0.5), rng, wet=wet)
    fit = irl.fit(data, vary=["sweet ~ wet"], **LOGIT | {"population": "correlated"})
    (effect,), (correlation,) = fit.variation.effects, fit.variation.correlations
    assert effect.p_value < 0.001 and holds(effect.interval, 0.5)
    assert correlation.interval[0] > 0.4 and holds(correlation.interval, 0.81)
    assert "rises with wet" in fit.verdict
