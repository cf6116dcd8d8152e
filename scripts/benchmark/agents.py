"""Stepping through Stable-Baselines3's interface. Times are for one step of one copy."""

from functools import partial

import gymnasium as gym
import numpy as np
from stable_baselines3.common.vec_env import DummyVecEnv

import forage_envs  # noqa: F401  # registers the worlds
import irl
from scripts.benchmark.measure import Row, seconds


def rows():
    for name in (name for name in gym.registry if name.startswith("forage/")):
        ours, theirs = irl.make_vec_env(name, 64), DummyVecEnv([partial(gym.make, name)] * 64)
        yield Row(
            f"64 copies, {name.removeprefix('forage/')}",
            _step_time(ours),
            "`DummyVecEnv`",
            _step_time(theirs),
            faster=10,
        )


def _step_time(envs):
    actions = np.random.default_rng(0).integers(envs.action_space.n, size=(300, envs.num_envs))
    envs.reset()
    return seconds(lambda: all(map(envs.step, actions)), 0.3) / actions.size
