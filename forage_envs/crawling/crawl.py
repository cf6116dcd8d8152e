"""The front door of crawling."""

from collections.abc import Iterable, Mapping
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import EzPickle

from forage_envs.crawling.audit import audit, refuse_plain_randomness
from forage_envs.crawling.model import CrawledModel
from forage_envs.crawling.simulator import Env, Feature, Key, Reset, Simulator, Step
from forage_envs.crawling.table import Table, fill_table
from forage_envs.errors import InputError, require_count


def crawl(
    env: Env,
    *,
    key: Key | None = None,
    features: Mapping[str, Feature] | None = None,
    seeds: int | Iterable[int] = 0,
    options: dict[str, Any] | Iterable[dict[str, Any]] | None = None,
    max_states: int = 10_000,
) -> CrawledModel:
    """Build the model of a small deterministic simulator, by trying every action on a copy of it in every state.

    Every move is then taken again, in real episodes that reach it by other routes. A simulator that departs from the
    table is refused. Time limits are ignored, and make no state terminal. If the environment has a method
    `action_masks()`, the model allows only what that does.

    Args:
        env: A Gymnasium environment with discrete actions, wrapped or not, that `copy.deepcopy` can copy. It is left
            as it was.
        key: A function from the environment to what identifies its state: numbers, text, arrays, or containers of
            those. By default, the environment's own `hash()` if it has one, as MiniGrid does, and else the observation.
        features: A function for each name, from a step to a number. A step has the environments `before` and `after`,
            which are only to be read, and the `action`, the `reward` and whether it `terminated`. By default the one
            feature, `reward`, is the environment's reward.
        seeds: The seed of each `reset` to start from.
        options: The `options` of each `reset` to start from. Each is used with every seed.
        max_states: A simulator with more states than this is refused.

    Returns:
        The model, whose starts are all equally likely. Give it to `irl.collect` as `model`.

    Raises:
        InputError: If the simulator is random or too large, or the key leaves out something that affects the next
            state or a feature.

    Example:
        >>> crawl(gym.make("FrozenLake-v1", is_slippery=False))
        CrawledModel(16 states, 4 actions, features reward)
    """
    require_count("max_states", max_states)
    if key is not None and not callable(key):
        raise InputError(f"key must be a function of the environment, not {key!r}.")
    simulator = Simulator(env, _count_actions(env), key, _checked_features(features))
    resets = _resets(seeds, options)

    refuse_plain_randomness(simulator, resets[0])
    table = fill_table(simulator, resets, max_states)
    model = _model_of(table, simulator)
    audit(simulator, table)
    return model


def _count_actions(env: Env) -> int:
    if not isinstance(env, gym.Env):
        raise InputError(f"Give one Gymnasium environment, as from gym.make, not a {type(env).__name__}.")
    if isinstance(env.unwrapped, EzPickle):
        raise InputError(f"{env.unwrapped} cannot be crawled: it uses EzPickle, so a copy of it forgets its state.")
    space = env.action_space
    if not isinstance(space, gym.spaces.Discrete) or space.start != 0:
        raise InputError(f"A crawl needs discrete actions that are numbered from 0, not {space}.")
    return int(space.n)


def _checked_features(features: Mapping[str, Feature] | None) -> Mapping[str, Feature]:
    if features is None:
        return {"reward": _reward}
    if not isinstance(features, Mapping) or not features or not all(map(callable, features.values())):
        raise InputError(f"features must map one or more names to functions of a step; got {features!r}.")
    return features


def _reward(step: Step) -> float:
    return step.reward


def _resets(seeds: int | Iterable[int], options: dict[str, Any] | Iterable[dict[str, Any]] | None) -> list[Reset]:
    every_seed = list(seeds) if isinstance(seeds, Iterable) else [seeds]
    every_option = list(options) if isinstance(options, Iterable) and not isinstance(options, dict) else [options]
    for seed in every_seed:
        require_count("A seed", seed, least=0)
    if not all(chosen is None or isinstance(chosen, dict) for chosen in every_option):
        raise InputError(f"options must be a dict for reset, or a list of them; got {options!r}.")
    if not every_seed or not every_option:
        raise InputError("There is no start to crawl from: seeds or options is empty.")
    return [Reset(int(seed), chosen) for seed in every_seed for chosen in every_option]


def _model_of(table: Table, simulator: Simulator) -> CrawledModel:
    """Build the model. Keys that are whole numbers are put in order, so that a simulator's own numbering survives."""
    order = np.arange(len(table.states))
    if all(isinstance(state.key, int) for state in table.states):
        order = np.array(sorted(range(len(table.states)), key=table.states.__getitem__))
    new_number = np.argsort(order)
    return CrawledModel(
        new_number[table.successors[order]],
        table.features[order],
        list(simulator.features),
        action_mask=table.action_mask[order],
        states=[table.states[old] for old in order],
        starts=[(reset, int(new_number[first])) for reset, first in table.starts],
        key=simulator.key,
    )
