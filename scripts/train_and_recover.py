"""Train MaskablePPO with Stable-Baselines3's own tools, then fit its rollouts as demonstrations."""

import sys

import gymnasium as gym
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env

import irl

NAME, SETTINGS = "forage_envs:forage/GridWorld-v0", {"mask_walls": True, "weights": {"goal": 1}}
envs = make_vec_env(NAME, 16, seed=0, env_kwargs=SETTINGS)
agent = MaskablePPO("MlpPolicy", envs, gamma=0.8, n_steps=64, batch_size=256, ent_coef=0.2, seed=0)
agent.learn(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)

env = gym.make(NAME, **SETTINGS)
# PPO is not exactly a soft planner, so this describes its behaviour and need not return its gamma.
print(irl.fit(env.unwrapped.model, irl.collect(env, agent, n=50, seed=0)))
