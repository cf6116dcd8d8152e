from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
from scipy import stats

import forage_envs
import irl
from tests.oracles import model_of, random_problem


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


@pytest.mark.parametrize(
    "model",
    [
        random_problem(0, masked=True, by_transition=True).model,
        model_of("GridWorld", features="cells"),
        model_of("ForagingAlone"),
    ],
)
def test_a_saved_model_opens_whole(model, tmp_path):
    forage_envs.save_model(model, tmp_path / "model.npz")
    loaded, weights = forage_envs.load_model(tmp_path / "model.npz"), np.arange(len(model.feature_names)) + 1
    assert np.allclose(loaded.transition_reward(weights), model.transition_reward(weights))
    assert abs(loaded.transitions - model.transitions).max() < 1e-15
    assert loaded.state_labels == model.state_labels and (loaded.action_mask == model.action_mask).all()


def test_a_pickle_is_never_loaded(tmp_path):
    np.savez(tmp_path / "model.npz", format=np.array([{}], object))
    with pytest.raises(forage_envs.InputError, match="not a model"):
        forage_envs.load_model(tmp_path / "model.npz")
