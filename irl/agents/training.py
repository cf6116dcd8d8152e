"""Training an agent on a model's environment, and reading its policy back as a table."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.callbacks import BaseCallback

from forage_envs import InputError, TabularModel, TabularVectorEnv
from forage_envs.envs.tables import Observer
from forage_envs.errors import require_choice, require_count
from forage_envs.layout import Array
from irl.agents.vec_env import TabularVecEnv
from irl.models.planner.planner import Planner
from irl.parameters.values import Params, as_vector
from irl.progress import Progress
from irl.results.fit import model_for

_MOST_ONE_HOT = 300  # states; above this, a network that shares what it learns between states does better
_EPISODE = 1000


def train(
    model: TabularModel,
    params: Params,
    *,
    algorithm: str = "ppo",
    steps: int | None = None,
    seed: int | None = None,
    progress: Progress | None = None,
) -> Any:
    """A Stable-Baselines3 agent trained on the parameters' reward, with their discount.

    "ppo" is MaskablePPO where the model masks actions. The agent observes indices in small models, and the layout's
    coordinates in large ones. Rewards are rescaled while it learns, which leaves the best policy as it was.
    """
    require_choice("algorithm", algorithm, ("ppo", "dqn"))
    if (shape := model_for(model, params).settings.discounting) != "exponential":
        raise InputError(
            f"Stable-Baselines3 agents discount exponentially, so they cannot stand for {shape} discounting."
        )
    discount = as_vector(Planner().parameters(model), params)[-1]
    factored = model.n_states > _MOST_ONE_HOT and model.layout.coordinates() is not None
    # Credit has to travel further at high discounts, which takes more experience.
    steps = (
        (400_000 if discount < 0.95 and not factored else 1_500_000) // (1 if algorithm == "ppo" else 2)
        if steps is None
        else steps
    )
    require_count("steps", steps)
    envs = TabularVectorEnv(
        model,
        model.weight_vector(params),
        num_envs=256 if algorithm == "ppo" else 64,
        max_episode_steps=int(np.clip(4 / (1 - discount), 10, _EPISODE)),
        observation="factored" if factored else "index",
        autoreset_mode="SameStep",
    )
    scaled = _Rescaled(envs, discount, seed)
    shared: Any = {"policy": "MlpPolicy", "env": scaled, "gamma": float(discount), "seed": seed, "device": "cpu"}
    if algorithm == "dqn":
        agent: Any = DQN(
            **shared,
            learning_rate=lambda left: 3e-3 * left,
            buffer_size=steps,
            batch_size=256,
            train_freq=1,
            target_update_interval=2048,
            exploration_fraction=0.5,
            exploration_final_eps=0.1,
        )
    else:
        agent = (PPO if model.action_mask.all() else MaskablePPO)(
            **shared,
            learning_rate=lambda left: 5e-3 * left,
            n_steps=32,
            batch_size=1024,
            n_epochs=4,
            gae_lambda=0.8,
            ent_coef=0.02,
        )
    return agent.learn(steps, callback=progress and _Reporter(progress, steps))


def agent_policy(agent: Any, model: TabularModel, *, deterministic: bool = False) -> Array:
    """A trained agent's (S, A) action probabilities, or its single best action in each state. A DQN has only that."""
    observer = Observer(model, "index" if isinstance(agent.observation_space, spaces.Discrete) else "factored")
    chances = np.zeros((model.n_states, model.n_actions))
    for states in np.array_split(np.arange(model.n_states), model.n_states // 2048 + 1):
        seen = agent.policy.obs_to_tensor(observer.many(states))[0]
        masks = {"action_masks": model.action_mask[states]} if isinstance(agent, MaskablePPO) else {}
        with torch.no_grad():
            scores = (
                agent.q_net(seen)
                if isinstance(agent, DQN)
                else agent.policy.get_distribution(seen, **masks).distribution.probs
            )
        chances[states] = (
            np.eye(model.n_actions)[scores.argmax(dim=1)] if deterministic or isinstance(agent, DQN) else scores.numpy()
        )
    acted = np.bincount(model.acting_rows().ravel(), chances.ravel(), chances.size).reshape(chances.shape)
    return acted / acted.sum(axis=1, keepdims=True)


class _Rescaled(TabularVecEnv):
    """Rewards over the spread of returns under random play. VecNormalize would do, but fails with DQN on indices."""

    def __init__(self, envs: TabularVectorEnv, discount: float, seed: int | None) -> None:
        super().__init__(envs)
        envs.reset(seed=seed)
        returns = [np.zeros(envs.num_envs)]
        for actions in np.random.default_rng(seed).integers(envs.model.n_actions, size=(300, envs.num_envs)):
            _, rewards, terminated, truncated, _ = envs.step(actions)
            returns.append(rewards + discount * returns[-1] * ~(terminated | truncated))
        self.spread = float(np.std(returns)) or 1.0

    def step_wait(self) -> Any:
        observations, rewards, done, infos = super().step_wait()
        return observations, rewards / self.spread, done, infos


class _Reporter(BaseCallback):
    def __init__(self, progress: Progress, steps: int) -> None:
        super().__init__()
        self.progress, self.steps = progress, steps

    def _on_step(self) -> bool:
        self.progress(self.num_timesteps / self.steps)
        return True
