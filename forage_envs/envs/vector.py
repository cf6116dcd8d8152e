"""Many copies of an environment, stepped as arrays."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from forage_envs.envs.rendering import METADATA, Renderer
from forage_envs.envs.tables import Observer, StepTables, chosen_start, named_weights
from forage_envs.errors import InputError, require_count
from forage_envs.layout import Array
from forage_envs.model import TabularModel, Weights, World

_START_POOL = 16  # starts drawn at once, for each copy


class TabularVectorEnv(VectorEnv[Any, Any, Any]):
    """All copies share one random stream. With same-step autoreset, `info["final_obs"]` is a plain array."""

    metadata = METADATA

    def __init__(
        self,
        model: TabularModel,
        weights: Weights,
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        observation: str = "index",
        render_mode: str | None = None,
        autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
    ) -> None:
        require_count("num_envs", num_envs)
        self.model, self.num_envs, self.render_mode = model, num_envs, render_mode
        self.weights = named_weights(World(model, {}), weights)
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = METADATA | {"autoreset_mode": self.autoreset_mode}
        self._limit = max_episode_steps if max_episode_steps and max_episode_steps > 0 else 2**62
        self._tables, self._observer = StepTables(model, self.weights), Observer(model, observation)
        self._renderer = Renderer(model, self.weights, render_mode)
        self.single_observation_space, self.single_action_space = self._observer.space, spaces.Discrete(model.n_actions)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.states = self._finished = self._pool = np.zeros(0, np.int64)
        self._clock, self._deadline = 0, np.zeros(num_envs, np.int64)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        if seed is not None:
            super().reset(seed=int(seed if np.ndim(seed) == 0 else np.random.SeedSequence(seed).generate_state(1)[0]))
            self._pool = self._pool[:0]
        if not len(self.states):
            self.states, options = np.zeros(self.num_envs, np.int64), {"start": (options or {}).get("start")}
        chosen = np.flatnonzero((options or {}).get("reset_mask", np.ones(self.num_envs)))
        self._restart(chosen, chosen_start(self.model, options))
        self._finished = np.setdiff1d(self._finished, chosen)
        return self._observer.many(self.states), self._arrive({})

    def step(self, actions: Any) -> tuple[Any, Array, Array, Array, dict[str, Any]]:
        model, tables, mode, waiting = self.model, self._tables, self.autoreset_mode, self._finished
        if not len(self.states) or (mode is AutoresetMode.DISABLED and len(waiting)):
            raise gym.error.ResetNeeded("Reset before stepping; without autoreset, pass options={'reset_mask': done}.")
        rows = self.states * model.n_actions
        rows += self._checked(actions)
        if tables.rows is not None:
            rows = tables.rows.take(rows)
        entries = model.sampler.entries(rows, self.np_random)
        rewards = tables.reward.take(entries if tables.by_transition else rows)
        self.states = model.sampler.column.take(entries).astype(np.int64)
        self._clock += 1
        terminated = model.terminal.take(self.states)
        if len(waiting):
            self._restart(waiting)
            rewards[waiting], terminated[waiting] = 0, False
        truncated = self._deadline <= self._clock
        done = terminated | truncated
        self._finished, info = done.nonzero()[0], {}
        if mode is AutoresetMode.SAME_STEP and len(self._finished):
            final = self._observer.many(self.states)
            info = {"final_obs": final, "_final_obs": done, "final_info": self._masks(), "_final_info": done.copy()}
            self._restart(self._finished)
            self._finished = waiting
        return self._observer.many(self.states), rewards, terminated, truncated, self._arrive(info)

    def action_masks(self) -> Array:
        return self.model.action_mask[self.states]

    def render(self) -> Any:
        if self.render_mode == "human":
            return self._renderer.render(int(self.states[0]))
        return self.render_mode and tuple(map(self._renderer.render, self.states.tolist()))

    def close_extras(self, **kwargs: Any) -> None:
        self._renderer.close()

    def _checked(self, actions: Any) -> Array:
        given = np.asarray(actions)
        if given.shape == self.states.shape and given.dtype.kind in "iu":
            whole = given.astype(np.int64, copy=False)
            # Seen as unsigned, a negative action is huge, so one comparison checks both ends.
            if whole.view(np.uint64).max() < self.model.n_actions:
                return whole
        raise InputError(
            f"Give {self.num_envs} actions, each a whole number below {self.model.n_actions}; got {given}."
        )

    def _restart(self, chosen: Array, start: int | None = None) -> None:
        self.states[chosen] = self._fresh_starts(len(chosen)) if start is None else start
        self._deadline[chosen] = self._clock + self._limit

    def _fresh_starts(self, count: int) -> Array:
        if len(self._pool) < count:
            rows = np.zeros(_START_POOL * self.num_envs, np.intp)
            self._pool = self._tables.starts.draw(rows, self.np_random).astype(np.int64)
        starts, self._pool = self._pool[:count], self._pool[count:]
        return starts

    def _masks(self) -> dict[str, Any]:
        if not self._tables.masked:
            return {}
        return {
            "action_mask": self._tables.masks.take(self.states, axis=0),
            "_action_mask": np.ones(self.num_envs, bool),
        }

    def _arrive(self, info: dict[str, Any]) -> dict[str, Any]:
        if self.render_mode == "human":
            self.render()
        return info | self._masks()
