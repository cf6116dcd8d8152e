"""Evaluating changes nothing that is shared."""

import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import irl
from forage_envs import competition_game
from irl.planning import linear
from tests.oracles import model_of


@pytest.fixture(autouse=True)
def switch_threads_often():
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(usual)


def assert_threads_agree_with_fresh_calls(prepare, names):
    points = [
        dict(zip(names, row, strict=True)) for row in np.random.default_rng(0).uniform(0.1, 0.9, (24, len(names)))
    ]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(prepare(), points))
    for point, (total, gradient) in zip(points, together, strict=True):
        expected_total, expected_gradient = prepare()(point)
        assert total == pytest.approx(expected_total, rel=1e-9)
        assert gradient == pytest.approx(expected_gradient, rel=1e-4, abs=1e-4)


@pytest.mark.parametrize("settings", [{}, {"horizon": 20}, {"likelihood": "trajectory"}])
@pytest.mark.parametrize("keeps_factors", [False, True])
def test_threads_may_share_one_gradient_function(settings, keeps_factors, monkeypatch):
    if keeps_factors:
        monkeypatch.setattr(linear, "_SUPERLU_ABOVE", 0)
    grid = model_of("GridWorld", size=8)
    trials = irl.simulate(grid, {"goal": 5, "discount": 0.8}, 30, seed=0, max_steps=20)
    assert_threads_agree_with_fresh_calls(lambda: irl.differentiate(grid, trials, **settings), ["goal", "discount"])


def test_threads_may_share_the_gradient_of_two_animals():
    game = competition_game(4)
    play = irl.simulate_play(game, {"food": 4, "distance": 0.5, "discount": 0.7}, 30, seed=0)
    names = ["food", "distance", "dominant.discount", "subordinate.discount"]
    assert_threads_agree_with_fresh_calls(lambda: irl.differentiate(game, play, levels=(2, 3)), names)


def test_a_likelihood_keeps_no_trace_of_an_evaluation():
    pentagon = model_of("ForagingAlone")
    trials = irl.simulate(pentagon, {"food": 4, "distance": 0.65, "discount": 0.8}, 50, seed=0)
    likelihood, theta = irl.Planner().bind(irl.Dataset([(pentagon, trials)])), np.array([4, 0.65, 0.8])
    before = likelihood.evaluate(theta, irl.Workspace())
    likelihood.evaluate(theta * 0.9, irl.Workspace())
    after = likelihood.evaluate(theta, irl.Workspace())
    assert after.value == before.value and np.array_equal(after.gradient, before.gradient)
