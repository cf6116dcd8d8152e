"""Demonstrations from any Gymnasium environment, or our PettingZoo ones, and any policy."""

from collections.abc import Mapping
from typing import overload

import gymnasium as gym
import numpy as np
from pettingzoo import AECEnv, ParallelEnv

from forage_envs.crawling.simulator import Env
from forage_envs.errors import InputError, checked_seed, require_count
from forage_envs.model import TabularModel
from irl.data.play import Play
from irl.data.trajectories import Trajectories
from irl.simulation.actors import Policy, seeded_globals
from irl.simulation.runners import GameRunner, LoneRunner, StateReader

_LONGEST_EPISODE = 1_000_000  # steps; an episode that outlasts this is taken to be endless
_SEED_RANGE = 2**31  # every library takes a seed below this


@overload
def collect(
    env: Env,
    policy: Policy,
    n: int,
    *,
    seed: int | None = None,
    max_steps: int | None = None,
    state_of: StateReader | None = None,
    model: TabularModel | None = None,
) -> Trajectories: ...


@overload
def collect(
    env: ParallelEnv | AECEnv,
    policy: Policy | Mapping[str, Policy],
    n: int,
    *,
    seed: int | None = None,
    max_steps: int | None = None,
) -> Play: ...


def collect(
    env: Env | ParallelEnv | AECEnv,
    policy: Policy | Mapping[str, Policy],
    n: int,
    *,
    seed: int | None = None,
    max_steps: int | None = None,
    state_of: StateReader | None = None,
    model: TabularModel | None = None,
) -> Trajectories | Play:
    """Run episodes in an environment, and keep them as demonstrations.

    Args:
        env: A Gymnasium environment with discrete actions; or one of `competition_v0`, parallel or AEC. Either may be
            wrapped.
        policy: (S, A) action probabilities, or (T, S, A) for each of T steps; a function from an observation to an
            action; or an agent with Stable-Baselines3's `predict`. An agent samples its actions, sees through its
            `VecNormalize`, and does not explore. In our own environments, or with `model`, it may also be parameters or
            a fit. In a game it serves both agents, unless it is a dict with a policy for each agent or role.
        n: The number of episodes.
        seed: Seeds the environment, its action space and the policy. Global random generators are left as they were.
        max_steps: Cuts an episode short.
        state_of: Turns an observation into a state number, where it is not one already.
        model: The model of another library's environment. One from `forage_envs.crawl` also numbers the states, and
            each episode then begins at one of the starts that were crawled.

    Returns:
        The episodes, with their final states: `Trajectories`, or a `Play` of a game.

    Example:
        >>> collect(gym.make("forage/GridWorld-v0"), lambda observation: 0, n=2, seed=0, max_steps=3)
        Trajectories(2 trials, 6 decisions)
    """
    require_count("n", n)
    if max_steps is not None:
        require_count("max_steps", max_steps)
    seed = checked_seed(seed)
    # The seed alone would give the environment's own stream, and so tie each choice to an outcome.
    rng = np.random.default_rng(None if seed is None else [seed, 1])
    runner = _runner_for(env, policy, rng, model, state_of)

    policy_seed = None
    if seed is not None:
        seeds = rng.spawn(1)[0]  # which leaves the draws of `rng` as they would be
        policy_seed = int(seeds.integers(_SEED_RANGE))
        for seat in runner.seats:
            seat.action_space.seed(int(seeds.integers(_SEED_RANGE)))

    limit = min([max_steps or _LONGEST_EPISODE, *(actor.horizon for actor in runner.actors if actor.horizon)])
    episodes = []
    with seeded_globals(policy_seed):
        for index in range(n):
            episodes.append(runner.run(limit, seed if index == 0 else None))
            if len(episodes[-1].actions) == _LONGEST_EPISODE and max_steps is None:
                raise InputError(f"An episode was still going after {_LONGEST_EPISODE:,} steps. Give max_steps.")
    return runner.trials(episodes)


def _runner_for(
    env: Env | ParallelEnv | AECEnv,
    policy: Policy | Mapping[str, Policy],
    rng: np.random.Generator,
    model: TabularModel | None,
    state_of: StateReader | None,
) -> LoneRunner | GameRunner:
    if isinstance(env, gym.Env):
        return LoneRunner(env, policy, rng, model, state_of)  # type: ignore[arg-type]  # a mapping is parameters here
    if state_of is not None or model is not None:
        raise InputError(f"state_of and model are for one Gymnasium environment, not a {type(env).__name__}.")
    return GameRunner(env, policy, rng)
