"""`irl.make_vec_env`, beside Stable-Baselines3's own `make_vec_env`: a `DummyVecEnv` of environments in `Monitor`."""

import numpy as np
import pytest
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecNormalize

import irl

GRID = "forage/GridWorld-v0"
NO_CHANCE = {
    "size": 3,
    "success": 1,
    "walls": [(0, 0), (0, 1), (1, 0), (2, 0), (2, 1), (2, 2)],  # with the terminals, these leave one start
    "terminals": [(0, 2), (1, 2)],
    "max_episode_steps": 3,
    "reward": "dense",
}


def ours_and_theirs(name=GRID, n_envs=3, **settings):
    return irl.make_vec_env(name, n_envs, **settings), make_vec_env(name, n_envs, env_kwargs=settings)


def without_clock(infos):
    for info in infos:
        if "episode" in info:
            assert 0 <= info["episode"].pop("t") < 600
            info["episode"]["r"] = round(info["episode"]["r"], 6)
    return infos


@pytest.mark.parametrize("observation", ["index", "factored"])
@pytest.mark.parametrize("mask_walls", [False, True])
def test_steps_infos_and_episode_statistics(mask_walls, observation):
    ours, theirs = ours_and_theirs(n_envs=5, mask_walls=mask_walls, observation=observation, **NO_CHANCE)
    endings = set()
    for step, actions in enumerate(np.random.default_rng(0).choice(5, (60, 5), p=[0.1, 0.1, 0.1, 0.1, 0.6])):
        if step % 20 == 0:  # which abandons some episodes half way
            np.testing.assert_equal(ours.reset(), theirs.reset())
        np.testing.assert_equal(ours.reset_infos, theirs.reset_infos)
        *arrays, infos = ours.step(actions)
        *expected_arrays, expected_infos = theirs.step(actions)
        np.testing.assert_equal(arrays, expected_arrays)
        np.testing.assert_equal(without_clock(infos), without_clock(expected_infos))
        np.testing.assert_equal(get_action_masks(ours), get_action_masks(theirs))
        endings |= {info["TimeLimit.truncated"] for info in infos if "episode" in info}
    assert endings == {True, False}


@pytest.mark.filterwarnings("error:.*Monitor")
def test_training_and_evaluation_see_the_returns_that_the_task_paid():
    results = []
    for envs in ours_and_theirs(observation="factored", **NO_CHANCE):
        rescaled = VecNormalize(envs, norm_obs=False)
        agent = PPO("MlpPolicy", rescaled, n_steps=8, batch_size=24, n_epochs=1, seed=0).learn(24)
        logged = [episode["r"] for episode in agent.ep_info_buffer]
        assert logged
        results.append([*logged, *evaluate_policy(agent, rescaled, 3)])
    assert results[0] == pytest.approx(results[1])


@pytest.mark.parametrize(
    ("name", "settings", "starts"),
    [
        (GRID, {"mask_walls": True}, np.array([[0, 0], [1, 1], [4, 2]])),
        (GRID, {}, [np.int64(3), (1, 1), 3]),
        ("forage/MountainCar-v0", {}, np.array([[-0.5, 0], [-1, 0.01], [0, 0]])),
        ("forage/ForagingAlone-v0", {}, ["C1", "C2", "C3"]),
    ],
)
def test_each_copy_may_have_its_own_start(name, settings, starts):
    ours, theirs = ours_and_theirs(name, **settings)
    for envs in (ours, theirs):
        envs.set_options([{"start": start} for start in starts])
    np.testing.assert_equal(ours.reset(), theirs.reset())
    np.testing.assert_equal(ours.reset_infos, theirs.reset_infos)


@pytest.mark.parametrize("limit", [None, -1, 7])
def test_the_time_limit_means_what_it_does_in_gym_make(limit):
    ours, theirs = ours_and_theirs(max_episode_steps=limit)
    ours.reset()
    theirs.reset()
    actions = np.zeros(3, int)
    for _ in range(60):
        np.testing.assert_equal(ours.step(actions)[2], theirs.step(actions)[2])


def test_weights_that_are_set_are_paid():
    envs = irl.make_vec_env(GRID, 3)
    envs.set_attr("weights", {"goal": 2})
    envs.set_options({"start": (4, 4)})
    envs.reset()
    assert envs.step(np.zeros(3, int))[1].tolist() == [2, 2, 2]


def test_the_seed_decides_the_starts():
    def starts(seed):
        return irl.make_vec_env(GRID, 30, seed=seed).reset().tolist()

    assert starts(1) == starts(1) != starts(2)


def test_bad_input_is_refused():
    with pytest.raises(irl.InputError, match="not one of our"):
        irl.make_vec_env("CartPole-v1")
    with pytest.raises(irl.InputError, match="same step"):
        irl.make_vec_env(GRID, autoreset_mode="NextStep")
    envs = irl.make_vec_env(f"forage_envs:{GRID}", 3)
    envs.set_options([{"start": 1}, {"start": 2}])
    with pytest.raises(irl.InputError, match="each of the 3 copies"):
        envs.reset()
