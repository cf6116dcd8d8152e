import random

import gymnasium as gym
import numpy as np
import pytest
import supersuit
import torch
from pettingzoo.utils import wrappers as zoo
from sb3_contrib import QRDQN, RecurrentPPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

import forage_envs
import irl
from forage_envs import InputError, competition_v0

GRID = "forage/GridWorld-v0"
TRUTH = {"food": 4, "distance": 0.65, "discount": 0.8}


def grid(**settings):
    return gym.make(GRID, **settings)


def trained(algorithm, normalised=False, **settings):
    envs = make_vec_env(GRID, 4, seed=0, env_kwargs=settings)
    quick = {"n_steps": 16, "n_epochs": 1} if issubclass(algorithm, PPO) else {"buffer_size": 100}
    return algorithm("MlpPolicy", VecNormalize(envs) if normalised else envs, seed=0, **quick).learn(64)


def everything(trials):
    return trials.state.tolist(), trials.action.tolist()


@pytest.fixture(scope="module", params=[PPO, DQN])
def normalised(request):
    agent = trained(request.param, normalised=True, observation="factored")
    if isinstance(agent, PPO):
        agent.policy.action_net.weight.data *= 1e6  # all but certain, so that its samples can be compared
    return agent


def test_an_agent_sees_through_its_normaliser(normalised):
    env, envs = grid(observation="factored"), normalised.get_vec_normalize_env()
    model, count = env.unwrapped.model, envs.obs_rms.count
    raw = model.layout.coordinates().astype(np.float32)
    best = normalised.predict(envs.normalize_obs(raw), deterministic=True)[0]
    assert (best != normalised.predict(raw, deterministic=True)[0]).any()
    assert irl.agent_policy(normalised, model) == pytest.approx(np.eye(5)[best], abs=1e-3)
    data = irl.collect(env, normalised, 10, seed=0, max_steps=10)
    assert (data.action == best[data.state]).all() and envs.obs_rms.count == count and envs.training


def test_an_agent_that_was_loaded_without_its_statistics_is_refused(normalised, tmp_path):
    env, envs = grid(observation="factored"), irl.make_vec_env(GRID, 4, observation="factored")
    model = env.unwrapped.model
    normalised.save(tmp_path / "agent")
    normalised.get_vec_normalize_env().save(tmp_path / "statistics")
    for attached in (None, VecNormalize(envs)):
        loaded = type(normalised).load(tmp_path / "agent", env=attached)
        with pytest.raises(InputError, match="VecNormalize"):
            irl.agent_policy(loaded, model)
        with pytest.raises(InputError, match="VecNormalize"):
            irl.collect(env, loaded, 1)
    loaded.set_env(VecNormalize.load(tmp_path / "statistics", envs))
    assert irl.agent_policy(loaded, model) == pytest.approx(irl.agent_policy(normalised, model))


@pytest.mark.parametrize("algorithm", [PPO, DQN])
@pytest.mark.parametrize("observation", ["index", "factored"])
def test_an_agent_is_taken_only_in_its_own_world(algorithm, observation, tmp_path):
    trained(algorithm, observation=observation).save(tmp_path / "agent")
    agent, own, other = algorithm.load(tmp_path / "agent"), *(grid(observation=observation, size=n) for n in (5, 4))
    assert irl.agent_policy(agent, own.unwrapped.model).shape == (25, 5) and irl.collect(own, agent, 1, max_steps=2)
    with pytest.raises(InputError, match="another world"):
        irl.agent_policy(agent, other.unwrapped.model)
    with pytest.raises(InputError, match="another world"):
        irl.collect(other, agent, 1)


def test_a_table_is_taken_only_in_its_own_world():
    for env in (grid(size=4), gym.make("FrozenLake-v1")):
        with pytest.raises(InputError, match=r"expected \(16, "):
            irl.collect(env, np.full((25, env.action_space.n), 1 / env.action_space.n), 1)
    with pytest.raises(InputError, match="not a distribution"):
        irl.collect(grid(), np.ones((25, 5)), 1)


def test_a_seed_repeats_any_policy_and_leaves_global_streams_alone():
    env = grid()

    def global_states():
        return random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()  # noqa: NPY002

    def disturb():
        return random.randrange(5) + np.random.randint(5) + env.action_space.sample() + int(torch.randint(5, ()))  # noqa: NPY002

    for policy in (trained(PPO), lambda seen: disturb() % 5):
        runs = []
        for seed in (0, 0, 1):
            disturb()
            before = global_states()
            runs.append(everything(irl.collect(env, policy, 2, seed=seed, max_steps=15)))
            assert global_states() == before
        assert runs[0] == runs[1] != runs[2]


@pytest.mark.parametrize("algorithm", [DQN, QRDQN])
def test_a_dqn_does_not_explore(algorithm):
    agent, env = trained(algorithm), grid()
    agent.exploration_rate = 0.5
    best = agent.predict(np.arange(25), deterministic=True)[0]
    data = irl.collect(env, agent, 2, seed=0)
    assert (data.action == best[data.state]).all() and agent.exploration_rate == 0.5
    assert (irl.agent_policy(agent, env.unwrapped.model) == np.eye(5)[best]).all()


def test_a_dqn_that_samples_is_not_taken_to_be_greedy():
    class Sampling(DQN):
        def predict(self, observation, state=None, episode_start=None, deterministic=False):
            best, _ = super().predict(observation, deterministic=True)
            return (best if deterministic else np.array(random.randrange(5))), None

    agent, env = Sampling("MlpPolicy", grid(), buffer_size=1), grid(size=5, success=1)
    data = irl.collect(env, agent, 2, seed=0)
    assert len(set(data.action[data.state == data.state[0]])) > 1
    with pytest.raises(InputError, match="get_distribution"):
        irl.agent_policy(agent, env.unwrapped.model)


def test_a_soft_agent_is_sampled():
    env = gym.make("forage/ForagingAlone-v0")
    agent = irl.train(env.unwrapped.model, TRUTH, algorithm="soft", steps=10_000, seed=0)
    table, data = irl.agent_policy(agent, env.unwrapped.model), irl.collect(env, agent, 200, seed=0)
    share_best = (data.action == table.argmax(axis=1)[data.state]).mean()
    assert share_best == pytest.approx(table.max(axis=1)[data.state].mean(), abs=0.04) and share_best < 0.9


def test_a_recurrent_agent_keeps_its_memory_within_an_episode():
    agent, env = RecurrentPPO("MlpLstmPolicy", grid(), seed=0, policy_kwargs={"lstm_hidden_size": 8}), grid()
    agent.policy.action_net.weight.data *= 1e9
    data = irl.collect(env, agent, 3, seed=0, max_steps=20)
    for states, actions in zip(data.states, data.actions, strict=True):
        memory = None
        for state, action in zip(states, actions, strict=False):
            best, memory = agent.predict(state, memory, deterministic=True)
            assert best == action
    with pytest.raises(InputError, match="memory"):
        irl.agent_policy(agent, env.unwrapped.model)


@pytest.mark.parametrize("leave", [False, True])
@pytest.mark.parametrize(
    "make",
    [
        competition_v0.env,
        lambda **settings: zoo.OrderEnforcingWrapper(zoo.AssertOutOfBoundsWrapper(competition_v0.env(**settings))),
        lambda **settings: supersuit.frame_stack_v2(competition_v0.env(observation="factored", **settings), 2),
        lambda **settings: supersuit.black_death_v3(competition_v0.parallel_env(observation="factored", **settings)),
    ],
)
def test_every_form_of_the_game_gives_the_same_play(make, leave):
    bare = competition_v0.parallel_env(leave=leave, max_cycles=6)
    uniform = np.full((bare.game.n_states, bare.game.n_actions), 1 / bare.game.n_actions)
    play = irl.collect(bare, uniform, 20, seed=0)
    assert everything(irl.collect(make(leave=leave, max_cycles=6), uniform, 20, seed=0)) == everything(play)
    assert play.lengths.max() == 6 and (play.view(bare.game, "dominant").lengths < play.lengths).any() == leave


def test_each_agent_follows_its_own_policy():
    env = competition_v0.env(observation="factored")
    side = gym.make("forage/ForagingCompetition-v0", observation="factored")
    agent = DQN("MlpPolicy", side, buffer_size=1, seed=0)
    play = irl.collect(env, {"subordinate": lambda seen: seen[:5].argmax(), "dominant_0": agent}, 10, max_steps=4)
    assert (play.action[:, 0] == irl.agent_policy(agent, side.unwrapped.model).argmax(axis=1)[play.state]).all()
    assert (play.action[:, 1] == env.unwrapped.game.layout.places[play.state, 1]).all()


def test_collected_play_gives_back_each_role():
    env, truth = competition_v0.parallel_env(), TRUTH | {"subordinate.food": 8}
    fit = irl.fit_joint(env.game, irl.collect(env, truth, 400, seed=0), levels=(1, 1))
    for name, value in (("dominant.food", 4), ("subordinate.food", 8)):
        assert fit[name] == pytest.approx(value, rel=0.25)  # about four standard errors
    tables = {role: irl.level_policy(env.game, fit, role) for role in env.game.roles}
    assert everything(irl.collect(env, fit, 20, seed=1)) == everything(irl.collect(env, tables, 20, seed=1))


@pytest.mark.parametrize(
    ("env", "policy", "cause"),
    [
        (competition_v0.env(), {"dominant_0": TRUTH}, "one policy for each"),
        (competition_v0.env(), np.full((80, 5), 0.2), "expected .240, 5"),
        (supersuit.sticky_actions_v0(competition_v0.parallel_env(), 0.5), TRUTH, "wrapper changes the actions"),
        (gym.make_vec(GRID, 2), TRUTH, "many copies"),
        (gym.make("FrozenLake-v1"), TRUTH, "Give it as model"),
    ],
)
def test_what_cannot_be_collected_is_refused(env, policy, cause):
    with pytest.raises(forage_envs.InputError, match=cause):
        irl.collect(env, policy, 20, seed=0)


def test_an_agent_from_train_that_sees_coordinates_is_taken_only_in_its_own_world():
    own = grid(size=18).unwrapped.model
    agent = irl.train(own, {"goal": 10, "discount": 0.8}, steps=1, seed=0)
    assert irl.agent_policy(agent, own).shape == (324, 5)
    with pytest.raises(InputError, match="another world"):
        irl.agent_policy(agent, grid(size=25).unwrapped.model)


def test_what_is_no_action_number_is_refused():
    with pytest.raises(InputError, match=r"predict\(observation\)\[0\]"):
        irl.collect(grid(), trained(PPO).predict, 1)
    shifted = gym.wrappers.TransformAction(grid(), lambda action: action - 1, gym.spaces.Discrete(5, start=1))
    with pytest.raises(InputError, match="numbered from 0"):
        irl.collect(shifted, np.full((25, 5), 0.2), 1)
