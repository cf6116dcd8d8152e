"""Train PPO on the pentagon through the native VecEnv, and save a rollout as out/rollout.gif."""

import sys
from pathlib import Path

from stable_baselines3 import PPO

import irl
from forage_envs import animate

params = {"food": 4, "distance": 0.65, "discount": 0.8}  # or irl.Fit.load("fit.json")
envs = irl.make_vec_env("forage/ForagingAlone-v0", 64, weights=params, seed=0)
agent = PPO("MlpPolicy", envs, gamma=params["discount"], n_steps=32, batch_size=512, learning_rate=3e-3, seed=0)
agent.learn(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)

model = envs.get_attr("model")[0]
trial = irl.rollout(model, irl.agent_policy(agent, model, deterministic=True), 1, seed=0, max_steps=20)
print("Route:", *(model.action_labels[action] for action in trial.actions[0]))
Path("out").mkdir(exist_ok=True)
animate(model, params, trial.states[0], "out/rollout.gif")
