"""Training an agent on a model's environment."""

import numpy as np
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env.base_vec_env import VecEnv
from typing_extensions import override

from forage_envs import TabularModel, TabularVectorEnv
from forage_envs.errors import require_choice, require_count
from irl.agents.fits import learnable_values
from irl.agents.tabulating import Learner
from irl.agents.vec_env import Step, TabularVecEnv
from irl.models.planner.planner import Planner
from irl.parameters.values import Params
from irl.progress import Progress
from irl.results.model_choice import reward_alone

# These, and the settings in `_ppo` and `_dqn`, pass on every world that docs/agents.md lists. After changing one, run
# scripts/studies/agents.py again.
_N_COPIES = {"ppo": 256, "dqn": 64}
_USUAL_STEPS = {"ppo": 400_000, "dqn": 200_000}
_LONG_STEPS = {"ppo": 1_500_000, "dqn": 750_000}
_HIGH_DISCOUNT = 0.95  # from here credit has to travel further, which takes more experience
_MOST_ONE_HOT = 300  # states; above this, a network that shares what it learns between states does better

# An episode lasts this many times 1 / (1 − discount), after which a reward has under e⁻⁴, or 2%, of its weight.
_EFFECTIVE_HORIZONS = 4
_SHORTEST_EPISODE = 10
_LONGEST_EPISODE = 1000

_RANDOM_STEPS = 300  # of each copy, to measure the spread of returns; only its rough size matters


def train(
    model: TabularModel,
    params: Params,
    *,
    algorithm: str = "ppo",
    steps: int | None = None,
    seed: int | None = None,
    progress: Progress | None = None,
) -> Learner:
    """Train a Stable-Baselines3 agent on a reward, with its discount.

    The agent observes state numbers in a small task, and the layout's coordinates in a large one. Rewards are rescaled
    while it learns, which leaves the best policy as it was.

    Args:
        model: The task.
        params: The weights and the discount, or a fit of any model that has them and discounts exponentially.
        algorithm: "ppo", which is MaskablePPO where the task masks actions, or "dqn".
        steps: How long to train. By default PPO takes 400,000 steps, or 1,500,000 with coordinates or a discount of
            0.95 or more. DQN takes half as many.
        seed: Seeds the agent and its environments.
        progress: Called with the fraction of the training that is done.

    Returns:
        The trained agent. `irl.agent_policy` turns it into a table.
    """
    require_choice("algorithm", algorithm, ("ppo", "dqn"))
    model, params = reward_alone(model, params)
    values = learnable_values(Planner().parameters(model), params)
    discount = values["discount"]
    sees_coordinates = model.n_states > _MOST_ONE_HOT and model.layout.coordinates() is not None
    if steps is None:
        is_slow_to_learn = sees_coordinates or discount >= _HIGH_DISCOUNT
        steps = _LONG_STEPS[algorithm] if is_slow_to_learn else _USUAL_STEPS[algorithm]
    require_count("steps", steps)

    copies = TabularVectorEnv(
        model,
        model.weight_vector(values),
        num_envs=_N_COPIES[algorithm],
        max_episode_steps=int(np.clip(_EFFECTIVE_HORIZONS / (1 - discount), _SHORTEST_EPISODE, _LONGEST_EPISODE)),
        observation="factored" if sees_coordinates else "index",
        autoreset_mode="SameStep",
    )
    env = _RescaledVecEnv(copies, scale=_spread_of_returns(copies, discount, seed))
    agent: Learner
    if algorithm == "dqn":
        agent = _dqn(env, discount, seed, buffer_size=steps)
    else:
        agent = _ppo(env, discount, seed, has_masks=not model.action_mask.all())
    return agent.learn(steps, callback=None if progress is None else _ProgressCallback(progress, steps))


def _ppo(env: VecEnv, discount: float, seed: int | None, *, has_masks: bool) -> PPO | MaskablePPO:
    algorithm = MaskablePPO if has_masks else PPO
    return algorithm(
        "MlpPolicy",
        env,
        gamma=discount,
        learning_rate=lambda share_left: 5e-3 * share_left,
        n_steps=32,
        batch_size=1024,
        n_epochs=4,
        gae_lambda=0.8,
        ent_coef=0.02,
        seed=seed,
        device="cpu",
    )


def _dqn(env: VecEnv, discount: float, seed: int | None, *, buffer_size: int) -> DQN:
    return DQN(
        "MlpPolicy",
        env,
        gamma=discount,
        learning_rate=lambda share_left: 3e-3 * share_left,
        buffer_size=buffer_size,
        batch_size=256,
        train_freq=1,
        target_update_interval=2048,
        exploration_fraction=0.5,
        exploration_final_eps=0.1,
        seed=seed,
        device="cpu",
    )


def _spread_of_returns(copies: TabularVectorEnv, discount: float, seed: int | None) -> float:
    """Measure the standard deviation of running discounted returns under random play. It is 1 if they never vary."""
    copies.reset(seed=seed)
    random_actions = np.random.default_rng(seed).integers(copies.model.n_actions, size=(_RANDOM_STEPS, copies.num_envs))
    returns = [np.zeros(copies.num_envs)]
    for actions in random_actions:
        _, rewards, terminated, truncated, _ = copies.step(actions)
        carried = np.where(terminated | truncated, 0, discount * returns[-1])
        returns.append(rewards + carried)
    return float(np.std(returns)) or 1.0


class _RescaledVecEnv(TabularVecEnv):
    """Divides rewards by a constant. VecNormalize would do, but fails with DQN on state numbers."""

    def __init__(self, envs: TabularVectorEnv, scale: float) -> None:
        super().__init__(envs)
        self._scale = scale

    @override
    def step_wait(self) -> Step:
        observations, rewards, done, infos = super().step_wait()
        return observations, rewards / self._scale, done, infos


class _ProgressCallback(BaseCallback):
    def __init__(self, progress: Progress, steps: int) -> None:
        super().__init__()
        self._progress = progress
        self._steps = steps

    @override
    def _on_step(self) -> bool:
        self._progress(self.num_timesteps / self._steps)
        return True
