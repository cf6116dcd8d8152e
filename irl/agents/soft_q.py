"""Soft Q-learning (Haarnoja, Tang, Abbeel and Levine 2017) with a table, as a Stable-Baselines3 algorithm."""

from typing import Any, ClassVar, override

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
from stable_baselines3.common.distributions import CategoricalDistribution
from stable_baselines3.common.noise import ActionNoise
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.type_aliases import GymEnv, PyTorchObs, Schedule

from forage_envs.errors import InputError, require_count
from forage_envs.layout import Array
from irl.agents.experience import Experience

_LEAST_LOGIT = -1000.0  # its probability is exactly 0, yet it can be chosen if a mask leaves nothing else

# Exploration is soft Q-learning too, of a reward for the actions that were tried least.
_EXPLORATION_DISCOUNT = 0.95  # it heads for what is new from some twenty steps away
_EXPLORATION_SWEEPS = 10  # its reward changes with every rollout, so its values need not settle
_UNTRIED = 0.01  # stands in for a count of 0, whose logarithm would be infinite


class TablePolicy(BasePolicy):
    """Chooses by a table of log-probabilities, with a row for each state.

    Args:
        observation_space: The states' numbers.
        action_space: The actions' numbers.
        lr_schedule: Not used, as a table has no learning rate.
    """

    logits: torch.Tensor

    def __init__(
        self, observation_space: spaces.Space[Any], action_space: spaces.Space[Any], lr_schedule: Schedule | None = None
    ) -> None:
        if not (isinstance(observation_space, spaces.Discrete) and isinstance(action_space, spaces.Discrete)):
            raise InputError('A soft agent observes state numbers. Make its environment with observation="index".')
        super().__init__(observation_space, action_space)
        self.register_buffer("logits", torch.zeros(int(observation_space.n), int(action_space.n), dtype=torch.float64))

    def get_distribution(self, obs: PyTorchObs, action_masks: Array | None = None) -> CategoricalDistribution:
        """Give the distribution of actions in each of some states, as an actor-critic policy does."""
        assert isinstance(obs, torch.Tensor)
        logits = self.logits[obs.long().flatten()]
        if action_masks is not None:
            is_allowed = torch.as_tensor(np.array(action_masks, bool), device=logits.device).reshape(logits.shape)
            logits = logits.masked_fill(~is_allowed, -torch.inf)
        return CategoricalDistribution(logits.shape[1]).proba_distribution(logits)

    @override
    def _predict(self, observation: PyTorchObs, deterministic: bool = False) -> torch.Tensor:
        return self.get_distribution(observation).get_actions(deterministic)

    @override
    def _get_constructor_parameters(self) -> dict[str, Any]:
        return {"observation_space": self.observation_space, "action_space": self.action_space}


class SoftQ(OffPolicyAlgorithm):
    """A maximum-entropy learner at a temperature of 1, whose policy tends to that of `irl.Planner`.

    It knows only what `step` and `action_masks` tell it. While it learns it seeks out the actions that it has tried
    least, and after each rollout it replays all of its experience. `predict` samples the soft policy. The experience
    is saved with the agent, so one from `SoftQ.load` can go on learning.

    Args:
        policy: "TablePolicy".
        env: An environment whose observations are state numbers.
        gamma: The discount.
        train_freq: The number of steps of each copy in a rollout.
        gradient_steps: The most replays after each rollout.
        _init_setup_model: False only while an agent is being loaded.
        **settings: Those that Stable-Baselines3's algorithms share, such as `seed` and `verbose`.
    """

    policy_aliases: ClassVar[dict[str, type[BasePolicy]]] = {"TablePolicy": TablePolicy}
    policy: TablePolicy

    def __init__(
        self,
        policy: str | type[TablePolicy],
        env: GymEnv | str,
        gamma: float = 0.99,
        train_freq: int = 32,
        gradient_steps: int = 100,
        _init_setup_model: bool = True,
        **settings: Any,  # noqa: ANN401  # they are the library's
    ) -> None:
        require_count("train_freq", train_freq)  # the buffer holds a rollout, so its length must be known
        super().__init__(
            policy,
            env,
            learning_rate=1.0,  # a replay replaces each value
            learning_starts=0,
            gamma=gamma,
            train_freq=train_freq,
            gradient_steps=gradient_steps,
            support_multi_env=True,
            sde_support=False,
            **settings,
        )
        if _init_setup_model:
            self._setup_model()
            n_states, n_actions = self.policy.logits.shape
            self._experience = Experience(n_states, n_actions)
            self._values = np.zeros(n_states)
            self._is_allowed = np.ones((n_actions, n_states), bool)  # until a mask says otherwise
            self._exploration_q = np.zeros((n_actions, n_states))
            self._exploration_values = np.zeros(n_states)
            self._rng = np.random.default_rng(None if self.seed is None else [self.seed, 1])  # not the environment's

    @override
    def predict(
        self,
        observation: Array | dict[str, Array],
        state: tuple[Array, ...] | None = None,
        episode_start: Array | None = None,
        deterministic: bool = False,
        action_masks: Array | None = None,
    ) -> tuple[Array, tuple[Array, ...] | None]:
        """Sample the soft policy.

        Args:
            observation: A state's number, or an array of them.
            state: Not used, as the policy has no memory.
            episode_start: Not used either.
            deterministic: Take the likeliest action.
            action_masks: The allowed actions. The agent remembers those of every state that it has met.

        Returns:
            The action for each observation, and `state`.
        """
        states, is_batch = self.policy.obs_to_tensor(observation)
        actions = self.policy.get_distribution(states, action_masks).get_actions(deterministic).cpu().numpy()
        return actions if is_batch else actions.squeeze(axis=0), state

    @override
    def train(self, gradient_steps: int, batch_size: int) -> None:
        """Learn from the last rollout and all before it. `learn` calls this.

        Args:
            gradient_steps: The most replays.
            batch_size: Not used, as each replay is of everything.
        """
        self._count_rollout()
        experience = self._experience
        q, self._values = experience.replay(experience.mean_reward(), self.gamma, self._values, gradient_steps)
        self.policy.logits.copy_(torch.as_tensor(np.maximum(q - self._values, _LEAST_LOGIT).T))
        self._exploration_q, self._exploration_values = experience.replay(
            self._novelty(), _EXPLORATION_DISCOUNT, self._exploration_values, _EXPLORATION_SWEEPS
        )

    @override
    def _setup_model(self) -> None:
        self._convert_train_freq()
        self.buffer_size = self.train_freq.frequency * self.n_envs  # type: ignore[union-attr]  # it holds one rollout
        super()._setup_model()

    @override
    def _get_torch_save_params(self) -> tuple[list[str], list[str]]:
        return ["policy"], []

    @override
    def _sample_action(
        self, learning_starts: int, action_noise: ActionNoise | None = None, n_envs: int = 1
    ) -> tuple[Array, Array]:
        states = np.asarray(self._last_obs)
        assert self.env is not None
        if is_masking_supported(self.env):
            self._is_allowed[:, states] = get_action_masks(self.env).T
        logits = np.where(self._is_allowed[:, states], self._exploration_q[:, states], -np.inf)
        actions = (logits + self._rng.gumbel(size=logits.shape)).argmax(axis=0)  # a draw from their softmax
        return actions, actions

    def _count_rollout(self) -> None:
        """Empty the replay buffer into the experience."""
        buffer = self.replay_buffer
        assert buffer is not None
        terminated = (buffer.dones > 0) & (buffer.timeouts == 0)
        columns = buffer.observations, buffer.actions, buffer.rewards, buffer.next_observations, terminated
        self._experience.add(*(column[: buffer.size()].ravel() for column in columns))
        buffer.reset()

    def _novelty(self) -> Array:
        """Give a reward under which a state is worth 0 if its actions were tried as often as is usual."""
        tries = np.maximum(self._experience.tries, _UNTRIED)
        usual = tries[self._experience.tries > 0].mean()
        return np.where(self._is_allowed, np.log(usual / tries / self._is_allowed.sum(axis=0)), -np.inf)
