"""Stepping, beside Gymnasium's own environments. Times are for one step of one copy, resets included."""

import gymnasium as gym
import numpy as np

import forage_envs
from scripts.benchmark.measure import Row, isolated, memory_row, seconds

_WORLDS = [(name, {}) for name in gym.registry if name.startswith("forage/")] + [
    ("forage/GridWorld-v0", {"success": 1}),
    ("forage/GridWorld-v0", {"size": 100, "mask_walls": True}),
    ("forage/ForagingAlone-v0", {"array": 10}),
]


def rows():
    for make, time, theirs, label in (
        (gym.make, step_time, "FrozenLake-v1", "`gym.make`"),
        (
            lambda name, **kw: gym.make_vec(name, 1024, **kw),
            vector_step_time,
            "CartPole-v1",
            "`gym.make_vec`, 1,024 copies",
        ),
    ):
        for name, settings in _WORLDS:
            shown = ", ".join([label, name.removeprefix("forage/"), *(f"{k}={v}" for k, v in settings.items())])
            yield Row(shown, time(make(name, **settings)), theirs, time(make(theirs)), faster=2)
    yield memory_row("Building and stepping a GridWorld of a million states", isolated(_million_states)[1], 2)


def step_time(env, steps=20_000):
    actions = np.random.default_rng(0).integers(env.action_space.n, size=steps).tolist()

    def run():
        env.reset(seed=0)
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()

    return seconds(run, 0.3) / steps


def vector_step_time(envs, steps=500):
    actions = np.random.default_rng(0).integers(envs.single_action_space.n, size=(steps, envs.num_envs))
    envs.reset(seed=0)
    return seconds(lambda: all(map(envs.step, actions)), 0.3) / actions.size


def _million_states():
    env = gym.make(f"{forage_envs.__name__}:forage/GridWorld-v0", size=1000)
    env.reset(seed=0)
    env.step(0)
