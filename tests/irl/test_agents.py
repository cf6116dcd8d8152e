"""Stable-Baselines3 on our worlds, and the agent check. Trials are simulated unless a test says real."""

import json
import math
import runpy
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3 import PPO
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv

import irl
from forage_envs import competition_game
from irl.agents import checking
from scripts.figures import ROOT
from tests.irl.test_own_models import COIN, TOSSES, Lapse, Odds
from tests.oracles import model_of

IDS = [name for name in gym.registry if name.startswith("forage/")]
PENTAGON = model_of("ForagingAlone")
TRUTH = {"food": 4, "distance": 0.65, "discount": 0.8}
DATA = irl.simulate(PENTAGON, TRUTH, 750, seed=0)
GAME = competition_game()
QUICK = 150_000  # steps


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("observation", ["index", "factored"])
@pytest.mark.parametrize("name", IDS)
def test_every_id_passes_the_stable_baselines_checker(name, observation):
    check_env(gym.make(name, observation=observation))


@pytest.mark.parametrize("name", IDS)
def test_every_id_trains_in_subprocesses(name):
    envs = make_vec_env(f"forage_envs:{name}", 2, seed=0, vec_env_cls=SubprocVecEnv)
    assert PPO("MlpPolicy", envs, n_steps=32, n_epochs=1).learn(64).num_timesteps == 64
    envs.close()


def test_a_recovered_reward_passes_with_default_settings():
    result = irl.check(PENTAGON, irl.fit(PENTAGON, DATA), seed=0, truth=TRUTH)
    assert result.passed and result.regret < 0.05 < result.greedy_regret and result.resemblance
    assert result.discount_tested and result.policy == pytest.approx(irl.policy(PENTAGON, TRUTH), abs=0.1)


@pytest.mark.parametrize(
    ("settings", "algorithm", "name"), [({"mask_walls": True}, "ppo", "MaskablePPO"), ({}, "dqn", "DQN")]
)
def test_the_other_algorithms_learn(settings, algorithm, name):
    result = irl.check(
        model_of("GridWorld", **settings), {"goal": 10, "discount": 0.8}, algorithm=algorithm, steps=100_000
    )
    assert result.passed and type(result.agent).__name__ == name


@pytest.mark.parametrize("algorithm", ["soft", "ppo"])
@pytest.mark.parametrize("wrong", [{"food": -4, "distance": -0.65}, {"discount": 0.05}])
def test_wrong_parameters_fail_on_the_reward_and_not_on_learning(wrong, algorithm):
    result = irl.check(PENTAGON, TRUTH | wrong, data=DATA, truth=TRUTH, algorithm=algorithm, steps=QUICK)
    assert result.failed == ["resemblance", "true reward"] and not result.passed


@pytest.mark.parametrize("algorithm", ["soft", "ppo"])
def test_an_under_trained_agent_is_not_a_wrong_reward(algorithm):
    truth = {"step": 5, "discount": 0.99}
    result = irl.check(model_of("MountainCar"), truth, truth=truth, algorithm=algorithm, steps=1)
    assert result.failed == ["learning"] and "under-trained" in str(result) and not result.discount_tested


def test_nothing_to_learn_is_never_a_pass():
    result = irl.check(model_of("GridWorld"), {"goal": 10, "discount": 0}, steps=1)
    assert math.isnan(result.regret) and not result.passed and "uninformative" in str(result)


def mean_distance(task, policy):
    return irl.occupancy(task, policy).ravel() @ task.features[:, task.feature_names.index("distance")]


@pytest.mark.parametrize("horizon", [None, 40])
def test_a_wrappers_fit_is_compared_with_its_own_noisy_policy(horizon):
    model = Lapse(irl.Planner(horizon=horizon))
    values = TRUTH | {"lapse": 0.5}
    trials = model.simulate(PENTAGON, values, 500, seed=0)
    fit = irl.fit(model, (PENTAGON, trials), fixed=values, intervals=False)
    result = irl.check(PENTAGON, fit, steps=1)
    plain = irl.check(PENTAGON, TRUTH, data=trials, steps=1)
    assert np.array_equal(result.policy, plain.policy)

    _, distance = result.resemblance.totals
    assert distance.noisy == pytest.approx(mean_distance(PENTAGON, Lapse().policy(PENTAGON, values)), rel=0.04)
    assert "resemblance" in plain.failed and "resemblance" not in result.failed
    assert "not what the model Lapse adds" in result.notes[-1] and not plain.notes


def test_a_wrapped_animal_imagines_a_plain_competitor_and_meets_a_wrapped_one():
    model = Lapse(irl.LevelK(levels=(2, 2)))
    values = TRUTH | {"lapse": 0.5}
    play = model.simulate(GAME, values, 1000, seed=0, max_steps=6)
    fit = irl.fit(model, (GAME, play), fixed=values, intervals=False)
    both = irl.check_game(GAME, fit, steps=1)
    plain = irl.check_game(GAME, TRUTH, levels=(2, 2), play=play, truth=TRUTH, steps=1)
    for role, result in both.checks.items():
        assert result.regret == plain.checks[role].regret
        assert "not what the model Lapse adds" in result.notes[-1]
        _, distance = result.resemblance.totals
        _, plain_distance = plain.checks[role].resemblance.totals
        assert distance.noisy == pytest.approx(distance.demonstrated, rel=0.06)
        assert plain_distance.noisy != pytest.approx(distance.demonstrated, rel=0.2)
        assert result.true_regret is None and plain.checks[role].true_regret == 0


@pytest.fixture
def no_training(monkeypatch):
    monkeypatch.setattr(checking, "train", lambda *arguments, **settings: pytest.fail("An agent was trained."))


@pytest.mark.usefixtures("no_training")
def test_a_fit_that_no_agent_can_stand_for_is_refused_before_training():
    with pytest.raises(irl.InputError, match="the model Odds has no unused, discount"):
        irl.check(COIN, irl.fit(Odds(), TOSSES, intervals=False))
    hyperbolic = irl.fit(PENTAGON, DATA, fixed=TRUTH, discounting="hyperbolic", intervals=False)
    for check, task in ((irl.check, PENTAGON), (irl.check_game, GAME)):
        with pytest.raises(irl.InputError, match="cannot stand for hyperbolic"):
            check(task, hyperbolic)


@pytest.mark.usefixtures("no_training")
@pytest.mark.parametrize(
    ("params", "levels", "message"),
    [
        (TRUTH, (0, 1), "A level must be a whole number of at least 1"),
        (TRUTH | {"dominant.fod": 1}, None, "Unknown parameter dominant.fod"),
        ({"food": 4, "distance": 0.65, "dominant.discount": 0.8}, None, "No value was given for subordinate.discount"),
    ],
)
def test_a_game_check_refuses_bad_levels_and_names_before_training(params, levels, message):
    with pytest.raises(irl.InputError, match=message):
        irl.check_game(GAME, params, levels=levels)


def test_the_real_vervets_from_a_saved_fit(cli, real_data):
    options = "--array z --route Trial --where Array=Zarray --where Species=Vervet --plain --json fit.json"
    cli("fit", real_data / "primate_routes/Visits Raw.csv", *options.split())
    result = cli("check", "fit.json", "--json", "check.json")
    assert result.error is None and "like the demonstrations" in result.out
    assert "discount was not tested, as the demonstrations clearly depart" in result.out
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
    finished = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert 'pip install ".[sb3]"' in finished.stderr
