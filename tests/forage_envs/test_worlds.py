import gymnasium as gym
import numpy as np
import pytest

import irl
from forage_envs import InputError, polygon
from tests.oracles import covers, model_of


@pytest.mark.parametrize(
    ("values", "start", "expected"),
    [
        ((10.623, 0.888, 0.99), "C1", {"B5": 0.5621, "C2": 0.4248}),
        ((10.666, 0.689, 0.98), "C2", {"C1": 0.5116, "C3": 0.4336}),
        ((10.657, 0.785, 0.99), "B5", {"C1": 0.4870, "C4": 0.4870}),
    ],
)
def test_thesis_probabilities(values, start, expected):
    env = gym.make("forage/ForagingAlone-v0")
    state, model = env.reset(options={"start": start})[0], env.unwrapped.model
    chances = irl.policy(model, dict(zip(("food", "distance", "discount"), values, strict=True)))[state]
    assert model.n_states == 80
    assert {name: chances[model.action_labels.index(name)] for name in expected} == pytest.approx(expected, abs=1e-4)


def test_a_trial_on_the_users_own_array():
    array = {"oak": (0, 0, 1), "elm": (3, 4, 0), "ash": (3, 0, 2)}
    env = gym.make("forage/ForagingAlone-v0", array=array, weights={"food": 10, "distance": 1})
    state, _ = env.reset(options={"start": "oak"})
    assert env.unwrapped.model.state_labels[state] == "oak, food on ash"
    assert [env.step(action)[1:3] for action in (0, 1, 2)] == [(-10, False), (-5, False), (16, True)]


def test_polygon_sides():
    points = np.array(polygon(7, side=2).positions)
    assert np.allclose(np.linalg.norm(points - np.roll(points, 1, axis=0), axis=1), 2)


@pytest.mark.parametrize(
    ("world", "settings", "message"),
    [
        ("ForagingAlone", {"array": 30}, r"30 platforms is too large: it would need about [\d,]+ GB"),
        ("ForagingAlone", {"array": 18}, "limit is 17"),
        ("ForagingAlone", {"array": 15, "features": ["turn"]}, "14 with turning"),
        ("ForagingCompetition", {"array": 12}, "11 in competition"),
        ("ForagingAlone", {"array": "hexagon"}, "Unknown array"),
        ("ForagingAlone", {"weights": {"fod": 1}}, "Unknown weights fod"),
        ("ForagingAlone", {"size": 3}, "no setting size"),
        ("GridWorld", {"size": 10**5}, "too large"),
        ("GridWorld", {"walls": [(5, 0)]}, "within the 5 by 5 grid"),
        ("GridWorld", {"success": 1.2}, "probability"),
        ("MountainCar", {"size": 3}, "at least 5"),
    ],
)
def test_bad_settings(world, settings, message):
    with pytest.raises(InputError, match=message):
        model_of(world, **settings)


def test_grid_moves_slip_and_walls_block():
    model = model_of("GridWorld", size=(2, 3), walls=[(0, 2)])
    east_from_middle = model.transitions[[1 * 5 + 3]].toarray()[0]
    assert np.allclose(east_from_middle, [0.075, 0.85, 0, 0, 0.075, 0])
    assert model.initial[2] == 0


@pytest.mark.parametrize("features", ["map", "cells"])
def test_a_terminal_cell_pays_on_entry(features):
    env = gym.make("forage/GridWorld-v0", reward=[[-1, -2, 7]], terminals=[(0, 2)], success=1, features=features)
    env.reset(options={"start": (0, 0)})
    assert [env.step(3)[1:3] for _ in range(2)] == [(-1, False), (5, True)]


def test_objectworld_follows_the_papers_rule():
    env = gym.make("forage/ObjectWorld-v0", layout_seed=3).unwrapped
    objects, paid = env.model.layout.objects, env.model.reward(env.weights)[:, 0]
    for state, cell in enumerate(np.ndindex(11, 11)):
        first, second = (min(np.hypot(*(o[:2] - cell)) for o in objects if o[3] == colour) for colour in (0, 1))
        assert paid[state] == (0 if first > 3 else 1 if second <= 2 else -1)
    assert set(paid) == {-1, 0, 1}
    assert len(model_of("ObjectWorld", features="continuous").feature_names) == 4
    assert set(np.unique(model_of("ObjectWorld", features="discrete").features)) == {0, 1}
    assert not np.array_equal(objects, model_of("ObjectWorld").layout.objects)


@pytest.mark.parametrize(("size", "n_thresholds"), [(11, 14), (32, 32), (60, 32), ((1, 2), 1)])
def test_objectworlds_discrete_features_are_the_same_in_every_layout(size, n_thresholds):
    names = {
        model_of("ObjectWorld", size=size, features="discrete", layout_seed=seed).feature_names for seed in range(6)
    }
    assert [len(shared) for shared in names] == [4 * n_thresholds]


def test_a_threshold_that_every_cell_meets_has_no_weight():
    weights = gym.make("forage/ObjectWorld-v0", features="discrete").unwrapped.weights
    assert weights["outer_1_within_14"] == 0
    assert weights["outer_2_within_2"] > 0.1


@pytest.mark.parametrize("shape", [(32, 32), (3, 7)])
def test_binaryworld_follows_the_papers_rule(shape):
    env = gym.make("forage/BinaryWorld-v0", size=shape, layout_seed=3).unwrapped
    discrete = model_of("BinaryWorld", size=shape, layout_seed=3, features="discrete")
    blue = {(row, column) for row, column, *_ in env.model.layout.objects}
    paid = env.model.reward(env.weights)[:, 0]
    for state, (row, column) in enumerate(np.ndindex(shape)):
        around = [(row + down, column + right) in blue for down in (-1, 0, 1) for right in (-1, 0, 1)]
        assert paid[state] == {4: 1, 5: -1}.get(sum(around), 0)
        assert discrete.features[5 * state].tolist() == around
    assert set(paid) == {-1, 0, 1}
    assert 0.3 < len(blue) / len(paid) < 0.7
    assert not np.array_equal(paid, model_of("BinaryWorld", size=shape).reward(env.weights)[:, 0])


@pytest.mark.parametrize("size", [5, 6, 7, 9, 20, 33, (8, 50), 100])
def test_the_mountain_can_be_climbed_at_any_resolution(size):
    model = model_of("MountainCar", size=size)
    data = irl.simulate(model, {"step": 1, "discount": 0.99}, 50, seed=0, max_steps=1000, optimal=True)
    assert data.lengths.max() < 1000


@pytest.mark.parametrize(("size", "slowest"), [(20, 199), (40, 125)])
def test_our_policy_drives_the_real_car_to_the_goal(size, slowest):
    model = model_of("MountainCar", size=size)
    policy = irl.policy(model, {"step": 1, "discount": 0.99}, optimal=True)
    data = irl.collect(gym.make("MountainCar-v0"), policy, 50, seed=0, state_of=model.layout.state_of)
    assert data.lengths.max() <= slowest
    assert model.terminal[data.next_state].sum() == 50


@pytest.mark.parametrize(
    ("world", "settings", "truth", "widest"),
    [
        (
            "ForagingAlone",
            {},
            {"food": 4, "distance": 0.65, "discount": 0.8},
            {"food": 2.7, "distance": 0.14, "discount": 0.14},
        ),
        ("GridWorld", {}, {"goal": 10, "discount": 0.45}, {"goal": 3.3, "discount": 0.1}),
        (
            "GridWorld",
            {"reward": "dense", "terminals": [(4, 4)], "mask_walls": True},
            {"reward": 1, "discount": 0.8},
            {"reward": 0.07, "discount": 0.017},
        ),
        (
            "ObjectWorld",
            {},
            {"near_both": 1, "near_first_only": -1, "discount": 0.88},
            {"near_both": 0.18, "near_first_only": 0.3, "discount": 0.036},
        ),
        ("MountainCar", {}, {"step": 5, "discount": 0.99}, {"step": 0.6, "discount": 0.002}),
    ],
)
def test_parameters_are_recovered_in_every_world(world, settings, truth, widest):
    model = model_of(world, **settings)
    fit = irl.fit(model, irl.simulate(model, truth, 400, seed=0, max_steps=200 if world == "MountainCar" else 50))
    assert fit.converged and covers(fit, truth, widest)
    assert fit["discount"] == pytest.approx(truth["discount"], abs=0.05)
