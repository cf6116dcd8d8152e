from collections import Counter
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers
from hypothesis import given
from hypothesis import strategies as st
from stable_baselines3.common.monitor import Monitor

import forage_envs
import irl
from forage_envs import InputError, from_gymnasium


def cliff(**settings):
    return gym.make("CliffWalking-v1", **settings)


class Bonus(gym.RewardWrapper):
    def reward(self, reward):
        return reward + self.unwrapped.s


class Impatient(wrappers.TimeLimit):
    def step(self, action):
        state, reward, ended, cut, info = super().step(action)
        return state, reward, ended or cut, False, info


def test_the_table_pays_what_the_wrappers_pay():
    env = wrappers.TransformReward(wrappers.ClipReward(cliff(), -5, 0), lambda reward: 2 * reward + 1)
    env = wrappers.FlattenObservation(Monitor(wrappers.RecordEpisodeStatistics(env)))
    rewards = from_gymnasium(env).reward([1])
    for action in range(4):
        state = env.reset()[0].argmax()
        assert rewards[state, action] == env.step(action)[1]
    assert set(rewards[36]) == {-9, -1}


@pytest.mark.parametrize(
    "wrap",
    [
        wrappers.NormalizeReward,
        wrappers.Autoreset,
        Bonus,
        lambda env: Impatient(env, 5),
        lambda env: wrappers.StickyAction(env, 0.5),
        lambda env: wrappers.TransformAction(env, lambda action: 3 - action, None),
        lambda env: wrappers.TransformObservation(env, lambda state: 47 - state, env.observation_space),
        lambda env: wrappers.TransformReward(env, lambda reward: reward + env.np_random.random()),
    ],
)
def test_a_wrapper_that_the_table_cannot_follow_is_refused(wrap):
    env = wrap(cliff())
    with pytest.raises(InputError, match=f"wrapper {type(env).__name__}"):
        from_gymnasium(wrappers.TimeLimit(env, 10))


def first_steps(env, n=600):
    env.reset(seed=0)
    return Counter((env.reset(), env.step(0)[:2])[1] for _ in range(n))


def test_outcomes_that_share_a_next_state_keep_their_rewards(tmp_path):
    model = from_gymnasium(cliff(is_slippery=True))
    forage_envs.save_model(model, tmp_path / "cliff.npz")
    real = first_steps(cliff(is_slippery=True))
    assert set(real) == {(24, -1), (36, -1), (36, -100)} and model.reward([1])[36, 0] == pytest.approx(-34)
    for same in (model, forage_envs.load_model(tmp_path / "cliff.npz")):
        ours = first_steps(forage_envs.make_env(same, [1]))
        assert set(ours) == set(real) and all(abs(count - 200) < 45 for count in ours.values())
    copies = forage_envs.TabularVectorEnv(model, [1], num_envs=100)
    copies.reset(seed=0)
    assert set(zip(*copies.step(np.zeros(100, int))[:2], strict=True)) == set(real)


def test_saved_outcomes_are_checked(tmp_path):
    forage_envs.save_model(from_gymnasium(cliff(is_slippery=True)), tmp_path / "cliff.npz")
    members = dict(np.load(tmp_path / "cliff.npz"))
    np.savez(tmp_path / "edited.npz", **members | {"outcomes_features": members["outcomes_features"] + 1})
    with pytest.raises(InputError, match="do not add up"):
        forage_envs.load_model(tmp_path / "edited.npz")


@given(st.integers(0, 10**6))
def test_any_table_comes_out_as_it_went_in(seed):
    rng = np.random.default_rng(seed)

    def row():
        targets = rng.integers(4, size=4).tolist()
        return [(0.25, target, float(rng.integers(3)), target == 3) for target in targets]

    def totals(outcomes):
        return sum((Counter({outcome[1:]: outcome[0]}) for outcome in outcomes), Counter())

    table = {state: {action: row() for action in range(2)} for state in range(4)}
    again = forage_envs.to_toy_text(from_gymnasium(SimpleNamespace(P=table)), [1])
    for state, action in np.ndindex(3, 2):
        expected = totals(table[state][action])
        assert totals((p, s, round(r, 9), end) for p, s, r, end in again[state][action]) == pytest.approx(expected)


def test_episodes_end_in_the_added_state():
    env = gym.make("FrozenLake-v1", desc=["SG"], is_slippery=False)
    env.unwrapped.P[0][1] = [(1.0, 0, 0.0, True)]  # it may give up where it stands
    data = irl.collect(env, {"reward": 1, "discount": 0.5}, 10, seed=0, model=from_gymnasium(env))
    assert {states[-1] for states in data.states} == {2}
