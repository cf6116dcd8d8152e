"""Demonstrations from any Gymnasium environment and any policy."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol, SupportsInt, TypeAlias, runtime_checkable

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from forage_envs.envs.single import TabularEnv
from forage_envs.errors import InputError, require_count
from forage_envs.layout import Array
from irl.data.trajectories import Trajectories
from irl.parameters.values import Params
from irl.simulation import behaviour

Observation: TypeAlias = Any  # whatever the environment gives
Env = gym.Env[Observation, int]
StateReader = Callable[[Observation], int]

_LONGEST_EPISODE = 1_000_000  # steps; an episode that outlasts this is taken to be endless


@runtime_checkable
class Predictor(Protocol):
    """An agent in the style of Stable-Baselines3, whose `predict` returns an action and a hidden state."""

    @property
    def predict(self) -> Callable[..., tuple[SupportsInt, object]]:
        """The method that acts on an observation. It may also take `action_masks`."""


Policy = Params | ArrayLike | Callable[[Observation], SupportsInt] | Predictor


class _Actor(NamedTuple):
    """Any kind of policy, in one form."""

    choose: Callable[[Observation, int, int], SupportsInt]  # from the observation, its state and the step
    most_steps: int = _LONGEST_EPISODE


def collect(
    env: Env,
    policy: Policy,
    n: int,
    *,
    seed: int | None = None,
    max_steps: int | None = None,
    state_of: StateReader | None = None,
) -> Trajectories:
    """Run episodes in a Gymnasium environment, and keep them as demonstrations.

    Args:
        env: An environment with discrete actions.
        policy: (S, A) action probabilities, or (T, S, A) for each of T steps; a function from an observation to an
            action; or an agent with Stable-Baselines3's `predict`, whose actions are sampled. In our own environments
            it may also be parameters, or a fit.
        n: The number of episodes.
        seed: Seeds the environment, and the draws from a table of probabilities.
        max_steps: Cuts an episode short.
        state_of: Turns an observation into a state number, where it is not one already.

    Returns:
        The episodes, with their final states.

    Example:
        >>> collect(gym.make("forage/GridWorld-v0"), lambda observation: 0, n=2, seed=0, max_steps=3)
        Trajectories(2 trials, 6 decisions)
    """
    require_count("n", n)
    if max_steps is not None:
        require_count("max_steps", max_steps)
    state_of = state_of or _state_reader(env)
    actor = _actor(env, policy, seed)
    limit = min(max_steps or _LONGEST_EPISODE, actor.most_steps)
    all_states = []
    all_actions = []
    for episode in range(n):
        states, actions = _run_episode(env, actor, state_of, limit, seed=seed if episode == 0 else None)
        if len(actions) == _LONGEST_EPISODE and max_steps is None:
            raise InputError(f"An episode was still going after {_LONGEST_EPISODE:,} steps. Give max_steps.")
        all_states.append(states)
        all_actions.append(actions)
    return Trajectories(all_states, all_actions)


def _run_episode(
    env: Env, actor: _Actor, state_of: StateReader, limit: int, seed: int | None
) -> tuple[list[int], list[int]]:
    """Give the states and the actions of one episode."""
    observation, _ = env.reset(seed=seed)
    states = [state_of(observation)]
    actions = []
    for step in range(limit):
        action = int(actor.choose(observation, states[-1], step))
        observation, _, terminated, truncated, _ = env.step(action)
        actions.append(action)
        states.append(state_of(observation))
        if terminated or truncated:
            break
    return states, actions


def _state_reader(env: Env) -> StateReader:
    unwrapped = env.unwrapped
    if isinstance(unwrapped, TabularEnv):
        return lambda observation: unwrapped.state
    if not isinstance(env.observation_space, gym.spaces.Discrete):
        raise InputError("These observations are not state numbers. Give state_of, which turns one into a state.")
    return int


def _actor(env: Env, policy: Policy, seed: int | None) -> _Actor:
    if isinstance(policy, Mapping):
        if not isinstance(env.unwrapped, TabularEnv):
            raise InputError("Only our own environments know their model. Give irl.policy(model, params).")
        return _table_actor(env, behaviour.policy(env.unwrapped.model, policy), seed)
    if isinstance(policy, Predictor):
        return _agent_actor(env, policy)
    if callable(policy):
        return _Actor(lambda observation, state, step: policy(observation))
    return _table_actor(env, np.asarray(policy, float), seed)


def _agent_actor(env: Env, agent: Predictor) -> _Actor:
    takes_masks = "action_masks" in inspect.signature(agent.predict).parameters

    def choose(observation: Observation, state: int, step: int) -> SupportsInt:
        if takes_masks:
            return agent.predict(observation, action_masks=env.get_wrapper_attr("action_masks")())[0]
        return agent.predict(observation)[0]

    return _Actor(choose)


def _table_actor(env: Env, table: Array, seed: int | None) -> _Actor:
    space = env.action_space
    if table.ndim not in (2, 3) or not isinstance(space, gym.spaces.Discrete) or table.shape[-1] != space.n:
        raise InputError(f"The policy has shape {table.shape}; expected (S, A) or (T, S, A) for {space}.")
    n_actions: int = table.shape[-1]
    # The seed alone would give the environment's own stream, and so tie each choice to an outcome.
    rng = np.random.default_rng(None if seed is None else [seed, 1])
    if table.ndim == 2:
        return _Actor(lambda observation, state, step: rng.choice(n_actions, p=table[state]))
    return _Actor(lambda observation, state, step: rng.choice(n_actions, p=table[step, state]), most_steps=len(table))
