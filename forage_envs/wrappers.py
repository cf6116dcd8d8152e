"""What Gymnasium's wrappers do to the table of the environment inside them."""

from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import wrappers

from forage_envs.errors import InputError
from forage_envs.layout import Array

_Wrapper = gym.Wrapper[Any, Any, Any, Any]

# These only watch, or end an episode by truncation, which no table describes.
_WATCHERS = (
    wrappers.HumanRendering,
    wrappers.OrderEnforcing,
    wrappers.PassiveEnvChecker,
    wrappers.RecordEpisodeStatistics,
    wrappers.RecordVideo,
    wrappers.RenderCollection,
    wrappers.TimeLimit,
)
_MONITOR = "stable_baselines3.common.monitor"  # one more watcher, known by its module since importing that is slow


def wrapped_rewards(env: object, rewards: Array) -> Array:
    """Give what a wrapped environment pays for the inner one's rewards. Refuse a wrapper that may change more."""
    for wrapper in _from_the_inside(env):
        if type(wrapper) in (wrappers.TransformReward, wrappers.ClipReward):
            rewards = _transformed(wrapper, rewards)
        elif not _keeps_the_table(wrapper):
            raise InputError(
                f"The wrapper {type(wrapper).__name__} may change the steps, rewards or starts that the table P lists. "
                "Give env.unwrapped to leave it out, or use forage_envs.crawl if the environment is deterministic."
            )
    return rewards


def _from_the_inside(env: object) -> Iterator[_Wrapper]:
    if isinstance(env, gym.Wrapper):
        yield from _from_the_inside(env.env)
        yield env


def _steps_like(wrapper: _Wrapper, kind: type[_Wrapper]) -> bool:
    """Say whether it resets and steps by the code of this class. A subclass may do anything."""
    return type(wrapper).step is kind.step and type(wrapper).reset is kind.reset


def _keeps_the_table(wrapper: _Wrapper) -> bool:
    if _steps_like(wrapper, gym.ObservationWrapper):
        # Other numbers would be taken for the table's states. Anything else, such as a one-hot vector, cannot be.
        return not isinstance(wrapper.observation_space, gym.spaces.Discrete)
    is_monitor = type(wrapper).__module__ == _MONITOR
    return is_monitor or any(_steps_like(wrapper, kind) for kind in (gym.Wrapper, *_WATCHERS))


def _transformed(wrapper: _Wrapper, rewards: Array) -> Array:
    assert isinstance(wrapper, gym.RewardWrapper)
    paid = [float(wrapper.reward(reward)) for reward in rewards.tolist()]
    paid_again = [float(wrapper.reward(reward)) for reward in rewards.tolist()]
    if not np.array_equal(paid, paid_again, equal_nan=True):
        raise InputError(f"The wrapper {type(wrapper).__name__} does not always pay the same for the same reward.")
    return np.array(paid)
