"""Training an agent on a model's environment."""

import math
from typing import override

import numpy as np
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.type_aliases import Schedule
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvObs, VecEnvStepReturn, VecEnvWrapper

from forage_envs import TabularModel, TabularVectorEnv
from forage_envs.errors import checked_seed, require_choice, require_count
from irl.agents.fits import learnable_values
from irl.agents.soft_q import SoftQ
from irl.agents.tabulating import Learner
from irl.agents.vec_env import TabularVecEnv
from irl.models.planner.planner import Planner
from irl.parameters.values import Params
from irl.progress import Progress, no_progress
from irl.results.model_choice import reward_alone

ALGORITHMS = "soft", "ppo", "dqn"

# These, and the settings in `_ppo` and `_dqn`, pass on every world that docs/agents.md lists. After changing one, run
# scripts/studies/agents.py again.
_N_COPIES = {"soft": 256, "ppo": 256, "dqn": 64}
_USUAL_STEPS = {"ppo": 400_000, "dqn": 200_000}
_LONG_STEPS = {"ppo": 1_500_000, "dqn": 750_000}
_HIGH_DISCOUNT = 0.95  # from here credit has to travel further, which takes more experience
_MOST_ONE_HOT = 300  # states; above this, a network that shares what it learns between states does better

_SOFT_STEPS_AN_ACTION = 500  # in each state; a mean of that many outcomes is good to a twentieth of their spread
_FEWEST_SOFT_STEPS = 1_000_000
_MOST_SOFT_STEPS = 5_000_000
_SOFT_ROLLOUTS = 200  # each ends in a replay, whose cost grows with the task and not with the rollout
_SHORTEST_SOFT_EPISODE = 200  # its policy should hold wherever a trial may go, however low the discount

# An episode lasts this many times 1 / (1 − discount), after which a reward has under e⁻⁴, or 2%, of its weight.
_EFFECTIVE_HORIZONS = 4
_SHORTEST_EPISODE = 10
_LONGEST_EPISODE = 1000

_LEAST_SHARE_OF_RATE = 0.01  # so that even a training shorter than one rollout learns something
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

    Args:
        model: The task.
        params: The weights and the discount, or a fit of any model that has them and discounts exponentially.
        algorithm: "soft" learns the noisy policy that `irl.fit` assumes, and observes state numbers. "ppo", which is
            MaskablePPO where the task masks actions, and "dqn" learn the best policy. They observe state numbers in a
            small task, and the layout's coordinates in a large one.
        steps: How long to train. By default the soft agent takes 1,000,000 to 5,000,000 steps, by the task's size.
            PPO takes 400,000, or 1,500,000 with coordinates or a discount of 0.95 or more. DQN takes half as many.
        seed: Seeds the agent and its environments.
        progress: Called with the fraction of the training that is done.

    Returns:
        The trained agent, whose environment pays the true rewards. `irl.agent_policy` turns it into a table.
    """
    require_choice("algorithm", algorithm, ALGORITHMS)
    model, params = reward_alone(model, params)
    values = learnable_values(Planner().parameters(model), params)
    discount = values["discount"]
    if steps is None:
        steps = _default_steps(model, discount, algorithm)
    require_count("steps", steps)
    seed = checked_seed(seed)

    copies = TabularVectorEnv(
        model,
        model.weight_vector(values),
        num_envs=_N_COPIES[algorithm],
        max_episode_steps=_episode_length(discount, algorithm),
        observation="factored" if _sees_coordinates(model, algorithm) else "index",
        autoreset_mode="SameStep",
    )
    env = TabularVecEnv(copies)
    agent: Learner
    if algorithm == "soft":
        rollout_length = math.ceil(steps / (_SOFT_ROLLOUTS * env.num_envs))
        agent = SoftQ("TablePolicy", env, gamma=discount, train_freq=rollout_length, seed=seed, device="cpu")
        return agent.learn(steps, callback=_ProgressCallback(progress, steps), log_interval=steps)

    # A network learns best from returns of about unit size, and rescaling leaves the best policy as it was.
    scale = _spread_of_returns(copies, discount, seed)
    if algorithm == "dqn":
        agent = _dqn(_Rescaled(env, scale), discount, seed, buffer_size=steps)
    else:
        agent = _ppo(_Rescaled(env, scale), discount, seed, has_masks=not model.action_mask.all())
    agent.learn(steps, callback=_ProgressCallback(progress, steps))
    _undo_rescaling(agent, scale)
    agent.set_env(env, force_reset=False)  # its last observations tell `agent_policy` which world it knows
    return agent


def _sees_coordinates(model: TabularModel, algorithm: str) -> bool:
    return algorithm != "soft" and model.n_states > _MOST_ONE_HOT and model.layout.coordinates() is not None


def _default_steps(model: TabularModel, discount: float, algorithm: str) -> int:
    if algorithm == "soft":
        return int(np.clip(_SOFT_STEPS_AN_ACTION * model.action_mask.sum(), _FEWEST_SOFT_STEPS, _MOST_SOFT_STEPS))
    is_slow_to_learn = _sees_coordinates(model, algorithm) or discount >= _HIGH_DISCOUNT
    return _LONG_STEPS[algorithm] if is_slow_to_learn else _USUAL_STEPS[algorithm]


def _episode_length(discount: float, algorithm: str) -> int:
    shortest = _SHORTEST_SOFT_EPISODE if algorithm == "soft" else _SHORTEST_EPISODE
    return int(np.clip(_EFFECTIVE_HORIZONS / (1 - discount), shortest, _LONGEST_EPISODE))


def _ppo(env: VecEnv, discount: float, seed: int | None, *, has_masks: bool) -> PPO | MaskablePPO:
    algorithm = MaskablePPO if has_masks else PPO
    return algorithm(
        "MlpPolicy",
        env,
        gamma=discount,
        learning_rate=_falling_from(5e-3),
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
        learning_rate=_falling_from(3e-3),
        buffer_size=buffer_size,
        batch_size=256,
        train_freq=1,
        target_update_interval=2048,
        exploration_fraction=0.5,
        exploration_final_eps=0.1,
        seed=seed,
        device="cpu",
    )


def _falling_from(rate: float) -> Schedule:
    """Give a learning rate that falls as the steps are used. A last rollout can leave a negative share."""
    return lambda share_left: rate * max(share_left, _LEAST_SHARE_OF_RATE)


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


def _undo_rescaling(agent: PPO | MaskablePPO | DQN, scale: float) -> None:
    """Put the agent's values and memories in the reward's own units, so that it can go on learning in those."""
    if isinstance(agent, DQN):
        assert agent.replay_buffer is not None
        agent.replay_buffer.rewards *= scale
        last_layers = [agent.q_net.q_net[-1], agent.q_net_target.q_net[-1]]
    else:
        agent.vf_coef /= scale**2  # or squared errors of value would drown the gradient of the policy
        last_layers = [agent.policy.value_net]
    for layer in last_layers:
        for parameter in layer.parameters():
            parameter.detach().mul_(scale)


class _Rescaled(VecEnvWrapper):
    """Divides rewards by a constant. VecNormalize would do, but fails with DQN on state numbers."""

    def __init__(self, env: VecEnv, scale: float) -> None:
        super().__init__(env)
        self._scale = scale

    @override
    def reset(self) -> VecEnvObs:
        return self.venv.reset()

    @override
    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, done, infos = self.venv.step_wait()
        return observations, rewards / self._scale, done, infos


class _ProgressCallback(BaseCallback):
    def __init__(self, progress: Progress | None, steps: int) -> None:
        super().__init__()
        self._progress = progress or no_progress
        self._steps = steps

    @override
    def _on_step(self) -> bool:
        self._progress(self.num_timesteps / self._steps)
        return True
