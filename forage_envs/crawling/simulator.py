"""A user's environment as the crawl sees it: starts, copies, named states and measured steps."""

from collections.abc import Callable, Hashable, Mapping, Set
from copy import deepcopy
from dataclasses import dataclass
from enum import Enum
from numbers import Number
from typing import Any, NamedTuple, SupportsFloat

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec

from forage_envs.errors import InputError

type Observation = Any  # whatever the environment gives
Env = gym.Env[Observation, Any]
Key = Callable[[Env], object]


class Reset(NamedTuple):
    """The arguments of a `reset` that gives one start."""

    seed: int
    options: dict[str, Any] | None = None

    def apply(self, env: Env) -> Observation:
        """Start an episode, and give the first observation."""
        return env.reset(seed=self.seed, options=deepcopy(self.options))[0]

    def __str__(self) -> str:
        options = "" if self.options is None else f", options={self.options}"
        return f"reset(seed={self.seed}{options})"


class Step(NamedTuple):
    """What a feature is computed from.

    Attributes:
        before: The environment before the step.
        action: The action's number.
        after: The environment after the step.
        reward: What the environment paid.
        terminated: Whether the episode ended, other than by a time limit.
    """

    before: Env
    action: int
    after: Env
    reward: float
    terminated: bool


Feature = Callable[[Step], SupportsFloat]


class State(NamedTuple):
    """What identifies a state. One key may be reached both with and without ending the episode."""

    key: Hashable
    is_terminal: bool


class Result(NamedTuple):
    """What one step led to."""

    state: State
    features: tuple[float, ...]
    is_truncated: bool


def identify(key: Key | None, env: Env, observation: Observation, terminated: bool) -> State:
    """Name the state that an environment is in: by the key, or else its own `hash` method, or else the observation."""
    if key is not None:
        description = key(env)
    elif callable(own_hash := getattr(env.unwrapped, "hash", None)):
        description = own_hash()
    else:
        description = observation
    return State(_frozen(description), bool(terminated))


def _frozen(value: object) -> Hashable:
    """Copy a description into something that is hashable, and equal to any other of the same content."""
    if isinstance(value, np.ndarray | np.generic):
        return _frozen(value.tolist())
    if value is None or isinstance(value, str | bytes | Number | Enum):
        return value
    if isinstance(value, tuple | list):
        return tuple(map(_frozen, value))
    if isinstance(value, Mapping):
        return frozenset(map(_frozen, value.items()))
    if isinstance(value, Set):
        return frozenset(map(_frozen, value))
    raise InputError(
        f"A state's key holds a {type(value).__name__}, which its copies may not equal. "
        "Give a key made of numbers, text and arrays, or of tuples, lists, sets and dicts of those."
    )


def copy_of(env: Env) -> Env:
    """Copy an environment in its present state. Its spaces, specs and toy-text table never change, so are shared."""
    table = vars(env.unwrapped).get("P")
    constants: list[object] = [table] if isinstance(table, dict) else []
    layer: Env | None = env
    while layer is not None:
        constants += [part for part in vars(layer).values() if isinstance(part, gym.Space | EnvSpec)]
        layer = layer.env if isinstance(layer, gym.Wrapper) else None
    try:
        return deepcopy(env, {id(part): part for part in constants})
    except Exception as error:  # each thing that cannot be copied raises its own kind
        raise InputError(f"A crawl copies the environment at each state, but copy.deepcopy failed: {error}") from error


@dataclass(frozen=True)
class Simulator:
    """An environment, with the user's account of its states and features. Only copies of `env` are ever stepped."""

    env: Env
    n_actions: int
    key: Key | None
    features: Mapping[str, Feature]

    def start(self, env: Env, reset: Reset) -> State:
        """Reset a copy, and name its first state."""
        return identify(self.key, env, reset.apply(env), terminated=False)

    def step(self, env: Env, action: int, before: Env) -> Result:
        """Step a copy. `before` is another in the same state, which is left there for the features to read."""
        observation, reward, terminated, truncated, _ = env.step(action)
        step = Step(before, action, env, float(reward), bool(terminated))
        features = tuple(self._measure(name, step) for name in self.features)
        return Result(identify(self.key, env, observation, terminated), features, bool(truncated))

    def _measure(self, name: str, step: Step) -> float:
        value = self.features[name](step)
        try:
            return float(value)
        except TypeError, ValueError:
            raise InputError(f"The feature {name} must give one number for a step, not {value!r}.") from None
