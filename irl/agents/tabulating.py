"""Reading a trained agent's policy back as a table."""

from inspect import signature
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import QRDQN, MaskablePPO, RecurrentPPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.base_class import BaseAlgorithm

from forage_envs import TabularModel
from forage_envs.envs.tables import Observer
from forage_envs.errors import InputError
from forage_envs.layout import Array
from forage_envs.model import require_model
from irl.agents.soft_q import SoftQ
from irl.simulation.trained_agents import normaliser_of, require_own_world

Learner = SoftQ | PPO | MaskablePPO | DQN

_STATES_A_BATCH = 2048  # bounds the memory of one-hot observations, which take S numbers each


def agent_policy(agent: BaseAlgorithm, model: TabularModel, *, deterministic: bool = False) -> Array:
    """Tabulate how a trained agent chooses.

    Args:
        agent: A Stable-Baselines3 agent without memory, which observes state numbers or the layout's coordinates. It
            sees them through its `VecNormalize`, if it has one.
        model: The task that it was trained on. An agent of another world is refused.
        deterministic: Give its single best action in each state. A DQN has only that.

    Returns:
        (S, A) action probabilities. Those of a masked action go to the one that the environment takes in its place.
    """
    require_model(model)
    _require_readable(agent, deterministic)
    sees_coordinates = not isinstance(agent.observation_space, spaces.Discrete)
    observer = Observer(model, "factored" if sees_coordinates else "index")
    coordinates = model.layout.coordinates() if sees_coordinates else None
    require_own_world(agent, observer.space, spaces.Discrete(model.n_actions), coordinates)
    as_input = normaliser_of(agent)

    chosen = np.zeros((model.n_states, model.n_actions))
    for states in np.array_split(np.arange(model.n_states), model.n_states // _STATES_A_BATCH + 1):
        inputs = as_input(observer.many(states))
        if not hasattr(agent.policy, "get_distribution"):
            chosen[states, agent.predict(inputs, deterministic=True)[0]] = 1
        elif deterministic:
            chosen[states, _probabilities(agent, inputs, model.action_mask[states]).argmax(axis=1)] = 1
        else:
            chosen[states] = _probabilities(agent, inputs, model.action_mask[states])
    taken = np.bincount(model.acting_rows().ravel(), chosen.ravel(), chosen.size).reshape(chosen.shape)
    probabilities: Array = taken / taken.sum(axis=1, keepdims=True)
    return probabilities


def _require_readable(agent: BaseAlgorithm, deterministic: bool) -> None:
    name = type(agent).__name__
    if not isinstance(agent, BaseAlgorithm):
        raise InputError(f"Give an agent of Stable-Baselines3, not a {name}.")
    if isinstance(agent, RecurrentPPO):
        raise InputError(f"A {name} has a memory, so no table describes it. Use irl.collect.")
    is_greedy = type(agent).predict in (DQN.predict, QRDQN.predict)
    if not (deterministic or is_greedy or hasattr(agent.policy, "get_distribution")):
        raise InputError(f"A {name} may sample its actions, but its policy has no get_distribution to say how.")


def _probabilities(agent: BaseAlgorithm, inputs: Array, masks: Array) -> Array:
    policy: Any = agent.policy  # no one class of the library's has `get_distribution`
    policy.set_training_mode(False)  # as `predict` does, so that dropout is off
    takes_masks = "action_masks" in signature(policy.get_distribution).parameters
    extras = {"action_masks": masks} if takes_masks else {}
    with torch.no_grad():
        choices = policy.get_distribution(policy.obs_to_tensor(inputs)[0], **extras).distribution
    return np.asarray(choices.probs.cpu())
