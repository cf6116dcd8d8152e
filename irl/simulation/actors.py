"""Every kind of policy that `collect` takes, in one form."""

import inspect
import random
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from typing import Any, NamedTuple, Protocol, SupportsInt, runtime_checkable

import numpy as np
from gymnasium import Space, spaces
from numpy.typing import ArrayLike

from forage_envs.crawling.simulator import Observation
from forage_envs.errors import InputError, as_numbers
from forage_envs.layout import Array
from forage_envs.validation import SUM_TOLERANCE
from irl.parameters.values import Params
from irl.simulation.trained_agents import normaliser_of, require_own_world


@runtime_checkable
class Predictor(Protocol):
    """An agent in the style of Stable-Baselines3, whose `predict` returns an action and a hidden state."""

    @property
    def predict(self) -> Callable[..., tuple[SupportsInt, object]]:
        """The method that acts on an observation. It may also take `action_masks`, and its hidden `state`."""


Policy = Params | ArrayLike | Callable[[Observation], SupportsInt] | Predictor


class Seat(NamedTuple):
    """The place in an environment from which one policy acts.

    Attributes:
        observation_space: What it sees, through any wrappers.
        action_space: What it chooses from.
        state_counts: The numbers of states that a table may have, or none if any will do.
        coordinates: (S, D) observations, if it is known to see these.
        action_masks: Gives the actions that are allowed now.
        tabulate: Turns parameters into action probabilities.
    """

    observation_space: Space[Any]
    action_space: Space[Any]
    state_counts: tuple[int, ...]
    coordinates: Array | None
    action_masks: Callable[[], Array | None]
    tabulate: Callable[[Params], Array]


class Actor(NamedTuple):
    """A policy, ready to act.

    Attributes:
        choose: Gives an action from the observation, its state and the step.
        horizon: The number of steps that it has actions for, if there is a last one.
    """

    choose: Callable[[Observation, int, int], SupportsInt]
    horizon: int | None = None


def actor_for(policy: Policy, seat: Seat, rng: np.random.Generator) -> Actor:
    """Check that a policy fits its seat, and bring it into one form. A table draws from `rng`."""
    if not isinstance(seat.action_space, spaces.Discrete) or seat.action_space.start != 0:
        raise InputError(f"Demonstrations need discrete actions that are numbered from 0, not {seat.action_space}.")
    if isinstance(policy, Mapping):
        return _table_actor(seat.tabulate(policy), seat, rng)
    if isinstance(policy, Predictor):
        return _agent_actor(policy, seat)
    if callable(policy):
        return _function_actor(policy)
    return _table_actor(as_numbers("policy", policy), seat, rng)


def _function_actor(function: Callable[[Observation], SupportsInt]) -> Actor:
    def choose(observation: Observation, state: int, step: int) -> SupportsInt:
        action = function(observation)
        if not isinstance(action, SupportsInt):
            raise InputError(f"A policy must give one action, as `predict(observation)[0]` does; got {action!r}.")
        return action

    return Actor(choose)


def _agent_actor(agent: Predictor, seat: Seat) -> Actor:
    require_own_world(agent, seat.observation_space, seat.action_space, seat.coordinates)
    as_input = normaliser_of(agent)
    if hasattr(agent, "exploration_rate"):
        # A DQN's random moves are for training. `deterministic=True` would also stop a soft agent from sampling.
        agent = copy(agent)
        vars(agent)["exploration_rate"] = 0.0
    accepted = inspect.signature(agent.predict).parameters
    memory = None

    def choose(observation: Observation, state: int, step: int) -> SupportsInt:
        nonlocal memory
        extras: dict[str, object] = {}
        if "action_masks" in accepted:
            extras["action_masks"] = seat.action_masks()
        if "state" in accepted and step > 0:
            extras["state"] = memory
        action, memory = agent.predict(as_input(observation), **extras)
        return action

    return Actor(choose)


def _table_actor(table: Array, seat: Seat, rng: np.random.Generator) -> Actor:
    assert isinstance(seat.action_space, spaces.Discrete)
    n_actions = int(seat.action_space.n)
    if table.ndim not in (2, 3) or table.shape[-1] != n_actions or not _has_every_state(table, seat):
        expected = f"{min(seat.state_counts, default='S')}, {n_actions}"
        raise InputError(f"The policy has shape {table.shape}; expected ({expected}) or (T, {expected}).")

    def choose(observation: Observation, state: int, step: int) -> int:
        if state >= table.shape[-2]:
            raise InputError(f"The policy has {table.shape[-2]} states, but the environment reached state {state}.")
        chances = table[state] if table.ndim == 2 else table[step, state]
        if not (chances.min() >= 0 and abs(chances.sum() - 1) <= SUM_TOLERANCE):
            raise InputError(f"The policy in state {state} is not a distribution: {chances}.")
        return int(rng.choice(n_actions, p=chances / chances.sum()))

    return Actor(choose, horizon=len(table) if table.ndim == 3 else None)


def _has_every_state(table: Array, seat: Seat) -> bool:
    return not seat.state_counts or table.shape[-2] in seat.state_counts


@contextmanager
def seeded_globals(seed: int | None) -> Iterator[None]:
    """Seed the global generators of Python, NumPy and torch, which agents draw from, and put them back afterwards."""
    if seed is None:
        yield
        return
    torch = sys.modules.get("torch")  # if nobody has imported it, no policy uses it
    generators = [] if torch is None else [torch.default_generator, *torch.cuda.default_generators]
    torch_states = [generator.get_state() for generator in generators]
    python_state = random.getstate()
    numpy_state = np.random.get_state()  # noqa: NPY002
    try:
        random.seed(seed)
        np.random.seed(seed + 1)  # noqa: NPY002  # it shares its algorithm with torch, so must not share the seed
        for generator in generators:
            generator.manual_seed(seed)
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002
        for generator, state in zip(generators, torch_states, strict=True):
            generator.set_state(state)
