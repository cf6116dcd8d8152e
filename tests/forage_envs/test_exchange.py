from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
from scipy import stats

import forage_envs
import irl
from tests.oracles import model_of


@pytest.mark.parametrize(
    ("name", "settings"),
    [("FrozenLake-v1", {}), ("Taxi", {}), ("CliffWalking-v1", {}), ("CliffWalking-v1", {"is_slippery": True})],
)
def test_imported_policies_earn_the_predicted_return(name, settings):
    name = max(known for known in gym.registry if known.startswith(name))
    env, params = gym.make(name, max_episode_steps=2000, **settings), {"reward": 1, "discount": 0.97}
    model = forage_envs.from_gymnasium(env)
    assert model.n_states == env.observation_space.n
    policy, returns = irl.policy(model, params, optimal=True), []
    for seed in range(500):
        state, rewards, over = env.reset(seed=seed)[0], [], False
        while not over:
            state, reward, over, *_ = env.step(int(policy[state].argmax()))
            rewards.append(reward)
        returns.append(np.polyval(rewards[::-1], 0.97))
    assert abs(np.mean(returns) - model.initial @ irl.evaluate(model, params, policy)) < 3.5 * stats.sem(returns) + 1e-9


def test_an_ending_that_depends_on_the_move_gets_its_own_state():
    table = {0: {0: [(0.5, 0, 1.0, False), (0.5, 0, 3.0, True)]}}
    model = forage_envs.from_gymnasium(SimpleNamespace(P=table, initial_state_distrib=[1]))
    assert irl.evaluate(model, {"reward": 1, "discount": 1}, np.ones((2, 1))) == pytest.approx([4, 0])


def test_tables_out_and_in_again():
    env = gym.make("forage/GridWorld-v0", reward="dense", terminals=[(4, 4)]).unwrapped
    again = forage_envs.from_gymnasium(env)
    transitions, features = forage_envs.to_dense(env.model)
    assert np.allclose(forage_envs.to_dense(again)[0], transitions)
    assert np.allclose(again.reward([1]), features[..., 0])
    with pytest.raises(forage_envs.InputError, match="GB"):
        forage_envs.to_dense(model_of("GridWorld", size=100))
