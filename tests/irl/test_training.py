"""`irl.train`: the soft agent beside the planner, and what every trained agent's environment pays."""

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3.common.evaluation import evaluate_policy

import irl
from forage_envs import TabularModel
from irl.agents.regret import regret
from tests.oracles import model_of

GRID = model_of("GridWorld")
PENTAGON = model_of("ForagingAlone")
GOAL = {"goal": 10, "discount": 0.8}
FOOD = {"food": 4, "distance": 0.65, "discount": 0.8}


def soft_agent(task, values, steps=30_000, seed=0):
    return irl.train(task, values, algorithm="soft", steps=steps, seed=seed)


def error(agent, task, values):
    return np.abs(irl.agent_policy(agent, task) - irl.policy(task, values))[~task.terminal].max()


@pytest.mark.parametrize("seed", range(8))
def test_without_chance_it_learns_the_planners_policy_exactly(seed):
    rng = np.random.default_rng(seed)
    mask = rng.random((12, 4)) < 0.7
    mask[:, -1] = True
    task = TabularModel(
        np.eye(12)[rng.integers(12, size=(12, 4))],
        rng.normal(size=(12, 4, 1)),
        ["pay"],
        terminal=np.arange(12) < seed % 3,
        action_mask=mask,
    )
    values = {"pay": [0.1, 1, 30][seed % 3], "discount": [0, 0.5, 0.9, 0.99][seed % 4]}
    assert error(soft_agent(task, values, steps=10_000), task, values) < 0.01


def test_large_rewards_do_not_change_the_temperature():
    task, vervets = model_of("ForagingAlone", array="z"), {"food": 13.27, "distance": 1.645, "discount": 0.472}
    assert error(soft_agent(task, vervets), task, vervets) < 0.001


def test_it_explores_as_far_as_a_goal_that_chance_would_not_reach():
    forwards = np.minimum(np.arange(40) + 1, 39)
    chain = TabularModel(np.eye(40)[np.c_[0 * forwards, forwards]], np.eye(40)[:, -1:], ["end"], initial=np.eye(40)[0])
    values = {"end": 20, "discount": 0.95}
    assert error(soft_agent(chain, values, steps=100_000), chain, values) < 0.001


def test_it_learns_from_another_librarys_steps_and_looks_past_a_truncation():
    env = gym.make("FrozenLake-v1", desc=["SF", "HG"], is_slippery=False, max_episode_steps=2)
    agent = irl.SoftQ("TablePolicy", env, gamma=0.9, seed=0).learn(500)
    q = np.zeros((2, 4))  # the other two cells end the episode
    for _ in range(300):
        start, frozen = 0.9 * np.log(np.exp(q).sum(axis=1))
        q = np.array([[start, 0, frozen, start], [start, 1, frozen, frozen]])
    assert agent.policy.logits[:2].exp().numpy() == pytest.approx(np.exp(q) / np.exp(q).sum(1, keepdims=True), abs=1e-3)


@pytest.mark.parametrize(("world", "values", "n"), [("GridWorld", GOAL, 200), ("ForagingAlone", FOOD, 1500)])
def test_its_discount_comes_back_from_its_rollouts(world, values, n):
    env = gym.make(f"forage/{world}-v0")
    task = env.unwrapped.model
    fit = irl.fit(task, irl.collect(env, soft_agent(task, values, steps=200_000), n, seed=0))
    assert fit["discount"] == pytest.approx(0.8, abs=0.05) and not fit.additions


def test_predict_takes_batches_and_masks():
    agent = soft_agent(GRID, GOAL)
    table = irl.agent_policy(agent, GRID)
    actions, _ = agent.predict(np.full(4000, 7))
    assert np.bincount(actions, minlength=5) / 4000 == pytest.approx(table[7], abs=0.03)
    assert agent.predict(np.int64(7), deterministic=True)[0] == table[7].argmax()
    assert agent.predict(7, action_masks=np.arange(5) == table[7].argmin())[0] == table[7].argmin()


def test_it_follows_its_seed_and_goes_on_learning_after_it_is_loaded(tmp_path):
    agent, again, other = (soft_agent(GRID, GOAL, steps=5000, seed=seed) for seed in (1, 1, 2))
    assert error(agent, GRID, GOAL) == error(again, GRID, GOAL) != error(other, GRID, GOAL)

    agent.save(tmp_path / "agent")
    assert error(irl.SoftQ.load(tmp_path / "agent"), GRID, GOAL) == error(agent, GRID, GOAL)
    loaded = irl.SoftQ.load(tmp_path / "agent", irl.make_vec_env("forage/GridWorld-v0", 64, weights=GOAL))
    assert error(loaded.learn(200_000), GRID, GOAL) < error(agent, GRID, GOAL) / 3


def test_it_refuses_coordinates():
    with pytest.raises(irl.InputError, match="observes state numbers"):
        irl.SoftQ("TablePolicy", gym.make("forage/GridWorld-v0", observation="factored"))


@pytest.mark.parametrize("algorithm", ["soft", "ppo", "dqn"])
def test_a_trained_agents_environment_pays_the_true_rewards(algorithm):
    # Every episode is one step, and the better action pays 100.
    task = TabularModel([[[0, 1]] * 2] * 2, [[[1], [0.5]], [[0], [0]]], ["pay"], terminal=[False, True])
    agent = irl.train(task, {"pay": 100, "discount": 0.5}, algorithm=algorithm, steps=16_000, seed=0)
    for _ in range(2):
        env = agent.get_env()
        assert {episode["r"] for episode in agent.ep_info_buffer} <= {50, 100}
        assert evaluate_policy(agent, env, 3) == (100, 0)
        assert set(env.step(np.zeros(env.num_envs, int))[1]) == {100}
        state, _ = agent.policy.obs_to_tensor(np.array(0))
        if algorithm == "dqn":
            assert agent.q_net(state).tolist()[0] == pytest.approx([100, 50], rel=0.2)
        if algorithm == "ppo":
            assert 60 < agent.policy.predict_values(state).item() < 120
        agent.learn(2000)


def test_ppo_goes_on_learning_a_large_reward():
    values = {"goal": 1000, "discount": 0.8}
    agent = irl.train(GRID, values, steps=1, seed=0).learn(120_000)
    assert regret(GRID, values, irl.agent_policy(agent, GRID)) < 0.05
