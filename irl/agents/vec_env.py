"""Our vector environment as a Stable-Baselines3 `VecEnv`."""

import time
from collections.abc import Sequence
from typing import Any, override

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices

from forage_envs import InputError, TabularVectorEnv
from forage_envs.envs.tables import chosen_start
from forage_envs.envs.types import Info as VectorInfo
from forage_envs.layout import Array

Info = dict[str, object]
Step = tuple[Array, Array, Array, list[Info]]  # each copy's observation, reward, whether it ended, and info


class TabularVecEnv(VecEnv):
    """Copies of a task that are stepped as arrays. They are one object, so they share attributes and a random stream.

    The infos are those of a `DummyVecEnv` of environments in `Monitor`. When an episode ends, `info["episode"]` holds
    its return "r", its length "l", and the seconds "t" since this object was made. The return is what the task paid,
    whatever a wrapper or a subclass then does to the rewards.

    Args:
        envs: The copies, made with `autoreset_mode="SameStep"`.
    """

    def __init__(self, envs: TabularVectorEnv) -> None:
        if envs.autoreset_mode is not AutoresetMode.SAME_STEP:
            raise InputError(
                'Stable-Baselines3 resets in the same step. Make the copies with autoreset_mode="SameStep".'
            )
        self.envs = envs
        self._returns = np.zeros(envs.num_envs)
        # One count of steps serves all copies: an episode's length is the count, less the count when it began.
        self._step_count = 0
        self._began_at = [0] * envs.num_envs
        self._made_at = time.time()
        self._blank_infos: list[Info] = [{"TimeLimit.truncated": False}] * envs.num_envs
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    @override
    def reset(self) -> Array:
        if len(self._options) != self.num_envs:
            raise InputError(f"Give options for each of the {self.num_envs} copies, not for {len(self._options)}.")
        starts = [chosen_start(self.envs.model, options) for options in self._options]
        observations, info = self.envs.reset(seed=self._seeds[0], options={"start": starts[0]})
        for copy, start in enumerate(starts):
            if start != starts[0]:
                only_this_copy = np.arange(self.num_envs) == copy
                observations, info = self.envs.reset(options={"start": start, "reset_mask": only_this_copy})
        if "action_mask" in info:
            self.reset_infos = [{"action_mask": mask} for mask in info["action_mask"]]
        self._returns[:] = 0
        self._began_at = [self._step_count] * self.num_envs
        self._reset_seeds()
        self._reset_options()
        return np.asarray(observations)

    @override
    def step_async(self, actions: Array) -> None:
        self._actions = actions

    @override
    def step_wait(self) -> Step:
        observations, rewards, terminated, truncated, info = self.envs.step(self._actions)
        self._returns += rewards
        self._step_count += 1
        infos = self._step_infos(info)
        if "final_obs" in info:
            self._report_endings(infos, info, terminated)
        return observations, rewards.astype(np.float32), terminated | truncated, infos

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
        # `evaluate_policy` reads `info["episode"]` only from what claims to be in a `Monitor`.
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def _step_infos(self, info: VectorInfo) -> list[Info]:
        """Give each copy an info of its own, as if its episode went on."""
        if "action_mask" not in info:
            return list(map(dict.copy, self._blank_infos))  # quicker than building each one
        masks_before_restarts = info.get("final_info", info)["action_mask"]
        return [{"TimeLimit.truncated": False, "action_mask": mask} for mask in masks_before_restarts]

    def _report_endings(self, infos: list[Info], info: VectorInfo, terminated: Array) -> None:
        """Add to the infos of the copies whose episodes ended, and start the statistics of their next ones."""
        ended = info["_final_obs"].nonzero()[0].tolist()
        # Memory views give plain Python numbers, several times faster than indexing arrays.
        returns = self._returns.data
        is_terminal = terminated.data
        last_observations = info["final_obs"]
        seconds = time.time() - self._made_at
        for copy in ended:
            ending = infos[copy]
            ending["TimeLimit.truncated"] = not is_terminal[copy]
            ending["terminal_observation"] = last_observations[copy]
            ending["episode"] = {"r": returns[copy], "l": self._step_count - self._began_at[copy], "t": seconds}
            returns[copy] = 0
            self._began_at[copy] = self._step_count
        if "action_mask" in info:
            for copy in ended:
                self.reset_infos[copy] = {"action_mask": info["action_mask"][copy]}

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
        A `VecEnv` that steps all of the copies at once, and reports each episode as `Monitor` does.

    Example:
        >>> make_vec_env("forage/GridWorld-v0", 8, seed=0).reset().shape
        (8,)
    """
    if not env_id.rpartition(":")[2].startswith("forage/"):  # a module to import may come before a colon
        raise InputError(f"{env_id!r} is not one of our environments, such as forage/GridWorld-v0.")
    settings.setdefault("autoreset_mode", AutoresetMode.SAME_STEP)
    envs = gym.make_vec(env_id, n_envs, **settings)
    assert isinstance(envs, TabularVectorEnv)
    vec_env = TabularVecEnv(envs)
    vec_env.seed(seed)
    return vec_env
