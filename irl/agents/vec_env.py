"""Our vector environment as a Stable-Baselines3 `VecEnv`."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices
from typing_extensions import override

from forage_envs import InputError, TabularVectorEnv
from forage_envs.layout import Array

Info = dict[str, object]
Step = tuple[Array, Array, Array, list[Info]]  # each copy's observation, reward, whether it ended, and info


class TabularVecEnv(VecEnv):
    """Copies of a task that are stepped as arrays. They are one object, so they share attributes and a random stream.

    Args:
        envs: The copies, made with `autoreset_mode="SameStep"`.
    """

    def __init__(self, envs: TabularVectorEnv) -> None:
        if envs.autoreset_mode is not AutoresetMode.SAME_STEP:
            raise InputError(
                'Stable-Baselines3 resets in the same step. Make the copies with autoreset_mode="SameStep".'
            )
        self.envs = envs
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    @override
    def reset(self) -> Array:
        shared_options = self._options[0]
        observations, _ = self.envs.reset(seed=self._seeds[0], options=shared_options)
        for copy, options in enumerate(self._options):
            if options != shared_options:
                only_this_copy = np.arange(self.num_envs) == copy
                observations, _ = self.envs.reset(options=options | {"reset_mask": only_this_copy})
        self._reset_seeds()
        self._reset_options()
        return np.asarray(observations)

    @override
    def step_async(self, actions: Array) -> None:
        self._actions = actions

    @override
    def step_wait(self) -> Step:
        observations, rewards, terminated, truncated, info = self.envs.step(self._actions)
        done = terminated | truncated
        infos: list[Info] = [{"TimeLimit.truncated": False} for _ in range(self.num_envs)]
        for copy in done.nonzero()[0].tolist():
            infos[copy] = {"TimeLimit.truncated": not terminated[copy], "terminal_observation": info["final_obs"][copy]}
        return observations, rewards.astype("float32"), done, infos

    @override
    def close(self) -> None:
        self.envs.close()

    @override
    def get_images(self) -> Sequence[Array | None]:
        return [frame if isinstance(frame, np.ndarray) else None for frame in self._frames()]

    @override
    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[object]:
        return [getattr(self.envs, attr_name) for _ in self._get_indices(indices)]

    @override
    def set_attr(self, attr_name: str, value: object, indices: VecEnvIndices = None) -> None:
        if len(set(self._get_indices(indices))) < self.num_envs:
            raise InputError("The copies share their attributes, so one cannot be set for only some.")
        setattr(self.envs, attr_name, value)

    @override
    def env_method(
        self, method_name: str, *args: object, indices: VecEnvIndices = None, **kwargs: object
    ) -> list[Array | str | None]:
        if method_name not in ("action_masks", "render"):
            raise InputError(f"Only action_masks and render give a result for each copy, not {method_name}.")
        results = self.envs.action_masks() if method_name == "action_masks" else self._frames()
        return [results[copy] for copy in self._get_indices(indices)]

    @override
    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def _frames(self) -> Sequence[Array | str | None]:
        return self.envs.render() or [None] * self.num_envs


def make_vec_env(
    env_id: str,
    n_envs: int = 64,
    *,
    seed: int | None = None,
    **settings: Any,  # noqa: ANN401  # each world has its own
) -> TabularVecEnv:
    """Make copies of one of our worlds, for any Stable-Baselines3 algorithm.

    Args:
        env_id: The world, such as "forage/GridWorld-v0".
        n_envs: The number of copies.
        seed: Seeds their first reset.
        **settings: Those of `gym.make`, such as `weights`.

    Returns:
        A `VecEnv` that steps all of the copies at once.

    Example:
        >>> make_vec_env("forage/GridWorld-v0", 8, seed=0).reset().shape
        (8,)
    """
    envs = gym.make_vec(env_id, n_envs, autoreset_mode=AutoresetMode.SAME_STEP, **settings)
    if not isinstance(envs, TabularVectorEnv):
        raise InputError(f"{env_id!r} is not one of our environments, such as forage/GridWorld-v0.")
    vec_env = TabularVecEnv(envs)
    vec_env.seed(seed)
    return vec_env
