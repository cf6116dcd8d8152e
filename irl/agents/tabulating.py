"""Reading a trained agent's policy back as a table."""

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN, PPO
from torch.distributions import Categorical

from forage_envs import TabularModel
from forage_envs.envs.tables import Observer
from forage_envs.layout import Array
from irl.agents.soft_q import SoftQ

Learner = SoftQ | PPO | MaskablePPO | DQN

_STATES_A_BATCH = 2048  # bounds the memory of one-hot observations, which take S numbers each


def agent_policy(agent: Learner, model: TabularModel, *, deterministic: bool = False) -> Array:
    """Tabulate how a trained agent chooses.

    Args:
        agent: A soft, PPO, MaskablePPO or DQN agent that observes state numbers, or the layout's coordinates.
        model: The task that it was trained on.
        deterministic: Give its single best action in each state. A DQN has only that.

    Returns:
        (S, A) action probabilities. Those of a masked action go to the one that the environment takes in its place.
    """
    observer = Observer(model, "index" if isinstance(agent.observation_space, spaces.Discrete) else "factored")
    chosen = np.zeros((model.n_states, model.n_actions))
    for states in np.array_split(np.arange(model.n_states), model.n_states // _STATES_A_BATCH + 1):
        preferences = _preferences(agent, observer.many(states), model.action_mask[states])
        if deterministic or isinstance(agent, DQN):
            chosen[states, preferences.argmax(axis=1)] = 1
        else:
            chosen[states] = preferences
    taken = np.bincount(model.acting_rows().ravel(), chosen.ravel(), chosen.size).reshape(chosen.shape)
    probabilities: Array = taken / taken.sum(axis=1, keepdims=True)
    return probabilities


def _preferences(agent: Learner, observations: Array, masks: Array) -> Array:
    """Give a DQN's value of each action, or any other agent's probability."""
    inputs, _ = agent.policy.obs_to_tensor(observations)
    with torch.no_grad():
        if isinstance(agent, DQN):
            return np.asarray(agent.q_net(inputs))
        if isinstance(agent, MaskablePPO | SoftQ):
            choices = agent.policy.get_distribution(inputs, action_masks=masks).distribution
        else:
            choices = agent.policy.get_distribution(inputs).distribution
        assert isinstance(choices, Categorical)
        return choices.probs.numpy()
