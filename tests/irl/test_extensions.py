"""Lapses, interruption, a fitted stay and leaving, against their definitions and the worlds that have them built in."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import irl
from forage_envs import competition_game
from irl.models.planner.optimal_planner import OptimalPlanner, SmoothedOptimalPlanner
from tests.oracles import model_of

TRUTH = {"food": 4, "distance": 0.65, "discount": 0.8}
WITH_STAY = ["food", "distance", "stay"]
PENTAGON = model_of("ForagingAlone")
EVERYTHING = TRUTH | {"stay": 1, "leave": 0.5, "interruption": 0.05, "lapse": 0.1}
STOPPING = irl.simulate(PENTAGON, EVERYTHING, 60, seed=0)


def in_a_world_with_leaving(task, trials):
    """Follow the same routes in a world whose states are numbered otherwise, and leave wherever one stops early."""
    states, actions = [], []
    for start, moves in zip(trials.starts, trials.actions, strict=True):
        path, taken = [task.layout.locate(PENTAGON.layout.start_label(start))], []
        for action in [*moves, 5]:
            if not task.terminal[path[-1]]:
                path.append(task.transitions.indices[path[-1] * 6 + action])
                taken.append(action)
        states.append(path)
        actions.append(taken)
    return irl.Trajectories(states, actions)


def test_the_likelihood_with_every_term_is_the_mixture_that_the_manual_gives():
    world = model_of("ForagingAlone", leave=True, features=WITH_STAY)
    planned = irl.policy(world, TRUTH | {"stay": 1, "leave": 0.5})
    chances = 0.95 * (0.9 * planned + 0.1 / 6) + 0.05 * (np.arange(6) == 5)
    trials = in_a_world_with_leaving(world, STOPPING)
    assert (trials.action == 5).sum() > 10 and (STOPPING.lengths == 0).any()
    expected = np.log(chances[trials.state, trials.action]).sum()
    assert irl.log_likelihood(PENTAGON, STOPPING, EVERYTHING) == pytest.approx(expected)


@pytest.mark.parametrize("settings", [{}, {"horizon": 30}, {"discounting": "hyperbolic"}])
def test_the_gradient_with_every_term_is_that_of_finite_differences(settings):
    fit = irl.fit(PENTAGON, STOPPING, fixed=EVERYTHING, **settings)
    value, gradient = irl.differentiate(fit.model, (PENTAGON, STOPPING))(EVERYTHING)
    assert value == pytest.approx(fit.log_likelihood)
    for name, slope in gradient.items():
        above, below = (EVERYTHING | {name: EVERYTHING[name] + step} for step in (1e-6, -1e-6))
        rise = irl.log_likelihood(PENTAGON, STOPPING, above, **settings)
        rise -= irl.log_likelihood(PENTAGON, STOPPING, below, **settings)
        assert slope == pytest.approx(rise / 2e-6, rel=1e-4, abs=1e-4)


def test_each_term_at_its_neutral_value_changes_nothing():
    neutral = TRUTH | {"stay": 10, "leave": -50, "interruption": 0, "lapse": 0}
    assert irl.policy(PENTAGON, neutral) == pytest.approx(irl.policy(PENTAGON, TRUTH), abs=1e-9)


@given(st.floats(-2, 12), st.floats(0, 0.95))
def test_a_fitted_stay_is_the_worlds_own_cost_of_staying(cost, discount):
    params = TRUTH | {"discount": discount}
    world = model_of("ForagingAlone", stay_cost=cost)
    policy = irl.policy(PENTAGON, params | {"stay": cost})
    assert policy == pytest.approx(irl.policy(world, params), abs=1e-9)
    assert irl.evaluate(PENTAGON, params | {"stay": cost}, policy) == pytest.approx(irl.evaluate(world, params, policy))
    assert (
        irl.policy(PENTAGON, params | {"stay": cost}, optimal=True) == irl.policy(world, params, optimal=True)
    ).all()


@pytest.mark.parametrize("role", ["dominant", "subordinate"])
def test_a_fitted_stay_serves_a_game_and_one_roles_view(role):
    game, costly = competition_game(4, leave=True), competition_game(4, leave=True, stay_cost=2)
    params = TRUTH | {"leave": 0}
    assert irl.level_policy(game, params | {"stay": 2}, role, 2) == pytest.approx(
        irl.level_policy(costly, params, role, 2)
    )
    view, costly_view = (model_of("ForagingCompetition", role=role, stay_cost=cost) for cost in (None, 2))
    assert irl.policy(view, TRUTH | {"stay": 2}) == pytest.approx(irl.policy(costly_view, TRUTH))


def test_a_lapse_never_takes_an_action_that_is_masked():
    grid = model_of("GridWorld", mask_walls=True)
    assert irl.policy(grid, {"goal": 10, "discount": 0.5, "lapse": 1}) == pytest.approx(
        grid.action_mask / grid.action_mask.sum(axis=1, keepdims=True)
    )


def test_a_feature_called_lapse_is_only_a_feature():
    def lapse(move):
        return move.y

    task = model_of("ForagingAlone", features=["food", "distance", lapse])
    fit = irl.fit(task, irl.simulate(task, TRUTH | {"lapse": -0.3}, 200, seed=0))
    assert fit.model == irl.Planner() and fit.intervals["lapse"][1] < 0


def test_interruption_needs_leaving():
    with pytest.raises(irl.InputError, match="No value was given for leave"):
        irl.simulate(PENTAGON, TRUTH | {"interruption": 0.1}, 5)


@pytest.mark.parametrize("settings", [{}, {"horizon": 6}, {"discounting": "present_biased"}])
def test_the_optimal_planner_is_the_optimal_policy_and_its_stand_in_has_the_right_slopes(settings):
    params = TRUTH | ({"present_bias": 0.7} if "discounting" in settings else {})
    planner = irl.Planner(**settings)
    expected = irl.policy(PENTAGON, params, optimal=True, **settings)
    assert OptimalPlanner(planner).policy(PENTAGON, params) == pytest.approx(expected, abs=1e-9)

    data = PENTAGON, irl.simulate(PENTAGON, params, 20, seed=0, max_steps=6, **settings)
    smoothed, params = SmoothedOptimalPlanner(planner, has_precision=True), params | {"precision": 1.5}
    _, gradient = irl.differentiate(smoothed, data)(params)
    for name, slope in gradient.items():
        above, below = (
            irl.log_likelihood(smoothed, data, params | {name: params[name] + step}) for step in (1e-5, -1e-5)
        )
        assert slope == pytest.approx((above - below) / 2e-5, rel=1e-3, abs=1e-3)
