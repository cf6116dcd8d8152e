"""Our vector environment as a Stable-Baselines3 `VecEnv`."""

from typing import Any

import gymnasium as gym
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env import VecEnv

from forage_envs import InputError, TabularVectorEnv
from forage_envs.layout import Array


class TabularVecEnv(VecEnv):
    """The copies are one object, so they share their attributes, their random stream and their reset options."""

    def __init__(self, envs: TabularVectorEnv) -> None:
        if envs.autoreset_mode is not AutoresetMode.SAME_STEP:
            raise InputError(
                'Stable-Baselines3 resets in the same step. Make the copies with autoreset_mode="SameStep".'
            )
        self.envs = envs
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self) -> Any:
        observations, _ = self.envs.reset(seed=self._seeds[0], options=self._options[0])
        for copy, options in enumerate(self._options):
            if options != self._options[0]:
                alone = [i == copy for i in range(self.num_envs)]
                observations, _ = self.envs.reset(options=options | {"reset_mask": alone})
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        observations, rewards, terminated, truncated, info = self.envs.step(self._actions)
        done = terminated | truncated
        infos: list[dict[str, Any]] = [{"TimeLimit.truncated": False} for _ in range(self.num_envs)]
        for copy in done.nonzero()[0].tolist():
            infos[copy] = {"TimeLimit.truncated": not terminated[copy], "terminal_observation": info["final_obs"][copy]}
        return observations, rewards.astype("float32"), done, infos

    def close(self) -> None:
        self.envs.close()

    def get_images(self) -> Any:
        return self.envs.render()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.envs, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        if len(set(self._get_indices(indices))) < self.num_envs:
            raise InputError("The copies share their attributes, so one cannot be set for only some.")
        setattr(self.envs, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> Any:
        if method_name not in ("action_masks", "render"):
            raise InputError(f"Only action_masks and render give a result for each copy, not {method_name}.")
        results = getattr(self.envs, method_name)()
        return results if indices is None else [results[copy] for copy in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]


def make_vec_env(env_id: str, n_envs: int = 64, *, seed: int | None = None, **settings: Any) -> TabularVecEnv:
    """Copies of a registered world. `settings` are those of `gym.make`."""
    envs: Any = gym.make_vec(env_id, n_envs, autoreset_mode=AutoresetMode.SAME_STEP, **settings)
    wrapped = TabularVecEnv(envs)
    wrapped.seed(seed)
    return wrapped
