"""Simulated demonstrations without noise only bracket the discount."""

import numpy as np
import pytest

import irl
from scripts.studies.noise_free import WORLDS, demonstrations, world


@pytest.mark.parametrize("discount", [0.5, 0.9])
@pytest.mark.parametrize("name", WORLDS)
def test_the_range_holds_the_truth_and_the_fit_makes_the_same_moves(name, discount):
    task, trials = demonstrations(name, discount, seed=0)
    fit = irl.fit(task, trials)
    low, high = fit.intervals["discount"]
    assert low <= discount <= high and fit.converged and not fit.misfit
    assert not any(row.is_determined for row in fit.parameters.values())
    assert irl.policy(task, fit, optimal=True)[trials.state, trials.action].all()
    assert irl.log_likelihood(task, trials, fit) == pytest.approx(fit.log_likelihood)


@pytest.mark.parametrize("name", ["GridWorld, dense", "FrozenLake"])
def test_the_range_is_where_brute_force_finds_every_move_optimal(name):
    task, trials = demonstrations(name, 0.85, seed=0)
    _, weights = world(name)
    grid = np.linspace(0.3, 0.999, 700)
    policies = (irl.policy(task, weights | {"discount": discount}, optimal=True) for discount in grid)
    possible = grid[[policy[trials.state, trials.action].all() for policy in policies]]
    assert irl.fit(task, trials).intervals["discount"] == pytest.approx((possible[0], possible[-1]), abs=0.002)


def test_how_ties_were_broken_is_no_evidence():
    task, weights = world("GridWorld, `success=1`")
    first_best = irl.policy(task, weights | {"discount": 0.9}, optimal=True).argmax(axis=1)
    trials = irl.rollout(task, np.eye(task.n_actions)[first_best], 100, seed=0, max_steps=20)
    fit = irl.fit(task, trials)
    assert fit.intervals["discount"] == (0, 0.999) and not fit.misfit


def test_known_weights_do_not_pass_for_noise():
    _, weights = world("GridWorld, dense")
    fit = irl.fit(*demonstrations("GridWorld, dense", 0.8, seed=0), fixed=weights)
    low, high = fit.intervals["discount"]
    assert 0.7 < low <= 0.8 <= high < 0.9 and fit.fixed == weights


def test_a_noise_free_fit_is_saved_and_validated(tmp_path):
    task, trials = demonstrations("GridWorld", 0.8, seed=0)
    fit = irl.fit(task, trials)
    fit.save(tmp_path / "fit.json")
    loaded = irl.Fit.load(tmp_path / "fit.json")
    assert "only which moves are best" in loaded.verdict
    assert (irl.policy(task, loaded) == irl.policy(task, fit)).all()
    assert irl.validate(fit, folds=2).log_likelihoods["the fit"] == pytest.approx(fit.log_likelihood, rel=0.05)


@pytest.mark.parametrize(("name", "differ"), [("GridWorld, dense", True), ("GridWorld, `success=1`", False)])
def test_noise_free_groups_differ_only_if_their_ranges_do(name, differ):
    (difference,) = irl.compare({"a": demonstrations(name, 0.9, 0), "b": demonstrations(name, 0.5, 1)}).differences
    assert difference.estimate is None and difference.low <= 0.4 <= difference.high
    assert (difference.p_value < 0.05) == (difference.low > 0) == differ


@pytest.mark.parametrize(("discount", "seed"), [(0.68, 2), (0.7, 1), (0.72, 0)])
def test_ties_that_come_from_rounding_are_no_evidence_either(discount, seed):
    # Far from the goal, the car's moves agree to ten digits at this discount, and the soft planner fits them badly.
    low, high = irl.fit(*demonstrations("MountainCar", discount, seed)).intervals["discount"]
    assert low < discount <= high < 0.75
