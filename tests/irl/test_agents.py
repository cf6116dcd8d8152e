import json
import math
import runpy
import subprocess
import sys
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3 import PPO
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv

import irl
from scripts.figures import ROOT
from tests.oracles import model_of

IDS = [name for name in gym.registry if name.startswith("forage/")]
PENTAGON, TRUTH = model_of("ForagingAlone"), {"food": 4, "distance": 0.65, "discount": 0.8}
DATA = irl.simulate(PENTAGON, TRUTH, 750, seed=0)
QUICK = 150_000


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("observation", ["index", "factored"])
@pytest.mark.parametrize("name", IDS)
def test_their_checker(name, observation):
    check_env(gym.make(name, observation=observation))


@pytest.mark.parametrize("name", IDS)
def test_every_id_trains_in_subprocesses(name):
    envs = make_vec_env(f"forage_envs:{name}", 2, seed=0, vec_env_cls=SubprocVecEnv)
    assert PPO("MlpPolicy", envs, n_steps=32, n_epochs=1).learn(64).num_timesteps == 64
    envs.close()


def test_our_vec_env_behaves_as_theirs():
    walls = [(0, 0), (0, 1), (1, 0), (2, 0), (2, 1), (2, 2)]  # with the terminals, these leave one start
    settings = {
        "size": 3,
        "success": 1,
        "walls": walls,
        "terminals": [(0, 2), (1, 2)],
        "mask_walls": True,
        "max_episode_steps": 3,
    }
    ours = irl.make_vec_env("forage/GridWorld-v0", 5, reward="dense", **settings)
    theirs = DummyVecEnv([partial(gym.make, "forage/GridWorld-v0", reward="dense", **settings)] * 5)
    assert np.array_equal(ours.reset(), theirs.reset())
    endings = set()
    for actions in np.random.default_rng(0).choice(5, (60, 5), p=[0.1, 0.1, 0.1, 0.1, 0.6]):
        (*got, infos), (*wanted, wanted_infos) = ours.step(actions), theirs.step(actions)
        assert np.array_equal(got, wanted) and np.array_equal(get_action_masks(ours), get_action_masks(theirs))
        assert infos == [{key: value for key, value in info.items() if key != "action_mask"} for info in wanted_infos]
        endings |= {info["TimeLimit.truncated"] for info in infos if "terminal_observation" in info}
    assert endings == {True, False}
    first, again, other = (
        irl.make_vec_env("forage/GridWorld-v0", 30, seed=seed).reset().tolist() for seed in (1, 1, 2)
    )
    assert first == again != other


def test_a_recovered_reward_passes_with_default_settings():
    result = irl.check(PENTAGON, irl.fit(PENTAGON, DATA), seed=0, truth=TRUTH)
    assert result.passed and result.regret < 0.05 < result.greedy_regret and result.resemblance


@pytest.mark.parametrize(
    ("settings", "algorithm", "name"), [({"mask_walls": True}, "ppo", "MaskablePPO"), ({}, "dqn", "DQN")]
)
def test_the_other_algorithms_learn(settings, algorithm, name):
    result = irl.check(
        model_of("GridWorld", **settings), {"goal": 10, "discount": 0.8}, algorithm=algorithm, steps=100_000
    )
    assert result.passed and type(result.agent).__name__ == name


@pytest.mark.parametrize("wrong", [{"food": -4, "distance": -0.65}, {"discount": 0.05}])
def test_wrong_parameters_fail_on_the_reward_and_not_on_learning(wrong):
    result = irl.check(PENTAGON, TRUTH | wrong, data=DATA, truth=TRUTH, steps=QUICK)
    assert result.failed == ["resemblance", "true reward"] and not result.passed


def test_an_under_trained_agent_is_not_a_wrong_reward():
    result = irl.check(model_of("MountainCar"), truth := {"step": 5, "discount": 0.99}, truth=truth, steps=1)
    assert result.failed == ["learning"] and "under-trained" in str(result)


def test_nothing_to_learn_is_never_a_pass():
    result = irl.check(model_of("GridWorld"), {"goal": 10, "discount": 0}, steps=1)
    assert math.isnan(result.regret) and not result.passed and "uninformative" in str(result)


def test_the_real_vervets_from_a_saved_fit(cli, real_data):
    options = "--array z --route Trial --where Array=Zarray --where Species=Vervet --json fit.json"
    cli("fit", real_data / "primate_routes/Visits Raw.csv", *options.split())
    result = cli("check", "fit.json", "--json", "check.json")
    assert result.error is None and "cannot test the discount" in result.out and "like the demonstrations" in result.out
    assert json.loads(Path("check.json").read_text())["checks"][0]["passed"]


def test_both_roles_from_a_saved_fit(cli):
    cli("demo", "--competition", "--json", "fit.json")
    result = cli("check", "fit.json", "--steps", QUICK)
    assert result.error is None and result.out.count("The check passed") == 2 and "agents together" in result.out


@pytest.mark.parametrize(("script", "phrase"), [("train_ppo", "Route:"), ("train_and_recover", "50 trials")])
def test_the_training_scripts(script, phrase, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [script, "4096"])
    runpy.run_path(str(ROOT / f"scripts/{script}.py"))
    assert phrase in capsys.readouterr().out


def test_without_the_extra_it_says_what_to_install():
    program = "import sys; sys.modules['sb3_contrib'] = None; import irl; irl.fit; irl.check"
    assert (
        'pip install ".[sb3]"' in subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    )
