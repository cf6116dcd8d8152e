"""Demonstrations from any Gymnasium environment and any policy."""

from collections.abc import Callable, Mapping
from typing import Any

import gymnasium as gym
import numpy as np

from forage_envs.envs.single import TabularEnv
from forage_envs.errors import InputError, require_count
from irl.data.trajectories import Trajectories
from irl.simulation import behaviour

_LONGEST = 1_000_000


def collect(
    env: gym.Env,
    policy: Any,
    n: int,
    *,
    seed: int | None = None,
    max_steps: int | None = None,
    state_of: Callable[[Any], Any] | None = None,
) -> Trajectories:
    """Run `n` episodes.

    policy: parameters, (S, A) or (T, S, A) probabilities, a function from an observation to an action, or an
        agent with Stable-Baselines3's `predict`, whose actions are sampled.
    state_of: turns an observation into a state number, where it is not one already.
    """
    require_count("n", n)
    inner = env.unwrapped
    if state_of is None and isinstance(inner, TabularEnv):
        state_of = lambda _: inner.state  # noqa: E731
    elif state_of is None and not isinstance(env.observation_space, gym.spaces.Discrete):
        raise InputError("These observations are not state numbers. Give state_of, which turns one into a state.")
    if isinstance(policy, Mapping):
        if not isinstance(inner, TabularEnv):
            raise InputError("Only our own environments know their model. Give irl.policy(model, params).")
        policy = behaviour.policy(inner.model, policy)
    act = _actor(env, policy, np.random.default_rng(None if seed is None else [seed, 1]))
    limit = min(max_steps or _LONGEST, len(policy) if isinstance(policy, np.ndarray) and policy.ndim == 3 else _LONGEST)
    number, states, actions = state_of or int, [], []
    for episode in range(n):
        observation, _ = env.reset(seed=None if episode else seed)
        visited, chosen, over = [number(observation)], list[int](), False
        while not over and len(chosen) < limit:
            chosen.append(int(act(observation, visited[-1], len(chosen))))
            observation, _, terminated, truncated, _ = env.step(chosen[-1])
            visited.append(number(observation))
            over = terminated or truncated
        if len(chosen) == _LONGEST and max_steps is None:
            raise InputError(f"An episode was still going after {_LONGEST:,} steps. Give max_steps.")
        states.append(visited)
        actions.append(chosen)
    return Trajectories(states, actions)


def _actor(env: gym.Env, policy: Any, rng: np.random.Generator) -> Callable[[Any, int, int], Any]:
    if hasattr(policy, "predict"):
        if "action_masks" in policy.predict.__code__.co_varnames:
            return lambda seen, *_: policy.predict(seen, action_masks=env.get_wrapper_attr("action_masks")())[0]
        return lambda seen, *_: policy.predict(seen)[0]
    if callable(policy):
        return lambda seen, *_: policy(seen)
    table = np.asarray(policy, float)
    if table.ndim not in (2, 3) or table.shape[-1] != getattr(env.action_space, "n", None):
        raise InputError(f"The policy has shape {table.shape}; expected (S, A) or (T, S, A) for {env.action_space}.")
    return lambda _, state, t: rng.choice(table.shape[-1], p=table[state] if table.ndim == 2 else table[t, state])
