import copy
import threading

import gymnasium as gym
import minigrid  # noqa: F401
import numpy as np
import pytest
from gymnasium.utils import EzPickle
from hypothesis import given, settings
from hypothesis import strategies as st

import forage_envs
import irl
from forage_envs import InputError, crawl

GOAL = {"goal": lambda step: step.reward != 0}
TAXI = max(name for name in gym.registry if name.startswith("Taxi"))


class Ring(gym.Env):
    """Five cells in a ring, with no ending. `twist` may change each step's outcome."""

    action_space, observation_space = gym.spaces.Discrete(2), gym.spaces.Discrete(5)

    def __init__(self, twist=lambda env, reward: (reward, False)):
        self.twist = twist

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cell, self.count = (options or {}).get("cell", 0), 0
        return self.cell, {}

    def step(self, action):
        self.cell, self.count = (self.cell + 2 * action - 1) % 5, self.count + 1
        reward, terminated = self.twist(self, float(self.cell == 3))
        return self.cell, reward, terminated, False, {}


@pytest.fixture(scope="module")
def door_key():
    env = gym.make("MiniGrid-DoorKey-5x5-v0")
    picks_up = lambda step: bool(step.after.unwrapped.carrying and not step.before.unwrapped.carrying)  # noqa: E731
    return env, crawl(env, features=GOAL | {"pickup": picks_up}, seeds=[0, 1])


@pytest.mark.parametrize(
    ("env", "seeds"), [(gym.make("FrozenLake-v1", is_slippery=False), 0), (gym.make(TAXI), range(12))]
)
def test_a_crawl_finds_the_toy_text_table(env, seeds):
    model = crawl(env, seeds=seeds)
    found = forage_envs.to_toy_text(model, [1])
    assert model.n_states == {16: 16, 500: 404}[env.observation_space.n] and list(model.keys) == sorted(model.keys)
    for state in np.flatnonzero(~model.terminal):
        for action, [(chance, successor, reward, ends)] in found[state].items():
            assert env.unwrapped.P[model.keys[state]][action] == [(chance, model.keys[successor], reward, ends)]


def test_minigrid_follows_its_crawled_table(door_key):
    env, model = door_key
    table, rng, n_goals = forage_envs.to_toy_text(model, {"goal": 1, "pickup": 10}), np.random.default_rng(1), 0
    for episode in range(20):
        state, over = model.state_of(env, env.reset(seed=episode % 2)[0]), False
        assert model.initial[state] == 0.5
        while not over:
            action, had_key = int(rng.choice([0, 1, 2, 2, 3, 4, 5])), env.unwrapped.carrying is not None
            seen, reward, ended, cut, _ = env.step(action)
            paid = (reward > 0) + 10 * (env.unwrapped.carrying is not None and not had_key)
            assert table[state][action] == [(1, model.state_of(env, seen, ended), paid, ended)]
            state, over, n_goals = table[state][action][0][1], ended or cut, n_goals + ended
    assert 0 < n_goals < 20  # both endings were met


def test_a_discount_comes_back_from_episodes_in_minigrid(door_key):
    env, model = door_key
    data = irl.collect(env, {"goal": 60, "pickup": 0, "discount": 0.9}, 150, seed=0, model=model)
    assert set(data.starts) == set(np.flatnonzero(model.initial))
    low, high = irl.fit(model, data).intervals["discount"]
    assert 0.85 < low < 0.9 < high < 0.95


def test_a_world_that_was_not_crawled_is_refused(door_key):
    with pytest.raises(InputError, match="never reached"):
        irl.collect(gym.make("MiniGrid-DoorKey-6x6-v0"), lambda seen: 0, 1, model=door_key[1])
    mirrored = gym.wrappers.TransformAction(Ring(), lambda action: 1 - action, None)
    with pytest.raises(InputError, match="do not follow the model"):
        irl.collect(mirrored, lambda seen: 0, 1, max_steps=2, model=crawl(Ring()))


def test_a_time_limit_ends_no_state():
    short = crawl(gym.make("MiniGrid-Empty-5x5-v0", max_steps=3), features=GOAL)
    assert (short.n_states, short.terminal.sum(), short.features.sum()) == (8 * 4 + 2, 2, 2)
    assert not crawl(gym.wrappers.TimeLimit(Ring(), 1)).terminal.any()


@settings(max_examples=10)
@given(st.integers(0, 10**6))
def test_a_random_table_comes_back(seed):
    rng = np.random.default_rng(seed)
    successors, rewards, ends = rng.integers(5, size=(5, 2)), rng.normal(size=(5, 2)), rng.random((5, 2)) < 0.2

    class Tabled(Ring):
        def step(self, action):
            move, self.cell = (self.cell, action), successors[self.cell, action]
            return self.cell, rewards[move], ends[move], False, {}

    model = crawl(Tabled(), options=[{"cell": cell} for cell in range(5)])
    table = forage_envs.to_toy_text(model, [1])
    assert [model.keys[state] for state in np.flatnonzero(model.initial)] == [0, 1, 2, 3, 4]
    for state in np.flatnonzero(~model.terminal):
        for action, [(_, successor, reward, ended)] in table[state].items():
            move = model.keys[state], action
            assert (model.keys[successor], reward, ended) == (successors[move], rewards[move], ends[move])


def slip(env, reward):
    env.cell = 0 if env.np_random.random() < 0.005 else env.cell
    return reward, False


class Forgetful(Ring, EzPickle):
    pass


class Shared(Ring):
    def __deepcopy__(self, memo):
        return copy.copy(self) if not hasattr(self, "cell") else self


class Unseeded(Ring):
    rng = np.random.default_rng(0)

    def reset(self, *, seed=None, options=None):
        return super().reset(options={"cell": int(self.rng.integers(5))})


def place(env):
    return env.unwrapped.agent_pos, env.unwrapped.agent_dir


@pytest.mark.parametrize(
    ("env", "arguments", "cause"),
    [
        ("FrozenLake-v1", {}, "is random"),
        ("MiniGrid-Dynamic-Obstacles-8x8-v0", {}, "is random"),
        (Ring(slip), {}, "is random"),
        (Ring(lambda env, reward: (env.np_random.random(), False)), {}, "is random"),
        (Unseeded(), {}, "is random"),
        ("MiniGrid-Empty-5x5-v0", {}, "feature reward depends on .* count of steps"),
        (gym.make("MiniGrid-Empty-5x5-v0", max_steps=5), {}, "feature reward depends"),
        ("MiniGrid-DoorKey-5x5-v0", {"features": GOAL, "key": place}, "key leaves out part"),
        (Ring(lambda env, reward: (reward, env.count == 200)), {}, "key leaves out part"),
        (Ring(), {"features": {"age": lambda step: step.before.count}}, "feature age depends"),
        (Ring(), {"key": lambda env: (env.cell, env.count), "max_states": 50}, "more than 50 states"),
        (Ring(), {"max_states": 4}, "more than 4 states"),
        (Ring(), {"key": lambda env: env}, "holds a Ring"),
        (Ring(), {"key": "cell"}, "key must be a function"),
        (Ring(), {"features": ["reward"]}, "features must map"),
        (Ring(), {"features": {"pair": lambda step: (1, 2)}}, "pair must give one number"),
        (Ring(), {"features": {"odd": lambda step: np.nan}}, "features must be finite"),
        (Ring(), {"seeds": []}, "no start"),
        (Ring(), {"seeds": [0.5]}, "seed must be a whole number"),
        (Ring(), {"options": "cell"}, "options must be"),
        (Ring(threading.Lock()), {}, "deepcopy failed"),
        (Shared(), {}, "copies do not carry on"),
        (Forgetful(), {}, "EzPickle"),
        ("Pendulum-v1", {}, "discrete actions"),
        (None, {}, "one Gymnasium environment"),
    ],
)
def test_what_would_make_the_table_wrong_is_refused(env, arguments, cause):
    with pytest.raises(InputError, match=cause):
        crawl(gym.make(env) if isinstance(env, str) else env, **arguments)


def test_the_environment_is_left_as_it_was():
    env = Ring()
    env.reset(seed=3, options={"cell": 2})
    assert crawl(env, max_states=5).n_states == 5
    assert (env.cell, env.count, env.np_random_seed) == (2, 0, 3)


def test_a_simulators_masks_are_kept():
    env = gym.make("forage/GridWorld-v0", size=3, success=1, mask_walls=True)
    crawled = irl.policy(crawl(env), {"reward": 1, "discount": 0.8})
    assert np.allclose(crawled, irl.policy(env.unwrapped.model, {"goal": 10, "discount": 0.8}))
