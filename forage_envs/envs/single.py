"""The Gymnasium environment of any model."""

from functools import cached_property
from operator import index
from typing import Any

import gymnasium as gym
from gymnasium import spaces

from forage_envs.envs.rendering import METADATA, Renderer
from forage_envs.envs.tables import Observer, StepTables, chosen_start, named_weights
from forage_envs.errors import InputError
from forage_envs.exchange import ToyTextTable, to_toy_text
from forage_envs.layout import Array
from forage_envs.model import TabularModel, Weights, World

_BATCH = 128  # uniform numbers drawn at once; one draw a step would cost as much as the step


class TabularEnv(gym.Env[Any, Any]):
    """Samples `model.transitions` and pays `weights`. Time limits are left to a wrapper."""

    metadata = METADATA

    def __init__(
        self, model: TabularModel, weights: Weights, observation: str = "index", render_mode: str | None = None
    ) -> None:
        self.model = model
        self.weights = named_weights(World(model, {}), weights)
        self.render_mode = render_mode
        self.state = -1
        self._tables = StepTables(model, self.weights)
        self._observer = Observer(model, observation)
        self._renderer = Renderer(model, self.weights, render_mode)
        self._uniforms: list[float] = []
        self._views: tuple[Any, ...] = ()
        self.observation_space = self._observer.space
        self.action_space = spaces.Discrete(model.n_actions)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is not None:
            self._uniforms = []
        start, starts = chosen_start(self.model, options), self._tables.starts
        if start is None:
            start = int(starts.column[self._draw(0, starts.first, starts.width, starts.cut, starts.alias)])
        self.state = start
        return self._observer.one(start), self._arrive()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        n_actions, rows, first, width, cut, alias, column, reward, terminal = self._views or self._open_views()
        action = index(action)
        if not 0 <= action < n_actions:
            raise InputError(f"Action {action} is not one of the {n_actions} actions.")
        row = rows[self.state * n_actions + action]
        entry = self._draw(row, first, width, cut, alias)
        self.state = state = column[entry]
        paid = reward[entry if self._tables.by_transition else row]
        return self._observer.one(state), paid, terminal[state], False, self._arrive()

    @cached_property
    def P(self) -> ToyTextTable:
        return to_toy_text(self.model, self.weights)

    @property
    def initial_state_distrib(self) -> Array:
        return self.model.initial

    def action_masks(self) -> Array:
        return self.model.action_mask[self.state].copy()

    def render(self) -> Any:
        return self._renderer.render(self.state)

    def close(self) -> None:
        self._renderer.close()

    def _draw(self, row: int, first: Any, width: Any, cut: Any, alias: Any) -> int:
        """`Sampler.entries` for one row, without NumPy's overhead."""
        if not self._uniforms:
            self._uniforms = self.np_random.random(_BATCH).tolist()
        spot = self._uniforms.pop() * width[row]
        slot = first[row] + int(spot)
        return slot if spot < cut[slot] else alias[slot]

    def _arrive(self) -> dict[str, Any]:
        if self.render_mode == "human":
            self.render()
        return {"action_mask": self._tables.masks[self.state].copy()} if self._tables.masked else {}

    def _open_views(self) -> tuple[Any, ...]:
        """Memory views give plain Python numbers, several times faster than indexing arrays."""
        if self.state < 0:
            raise gym.error.ResetNeeded("Call reset before step.")
        tables, sampler = self._tables, self.model.sampler
        rows = range(len(sampler.first)) if tables.rows is None else tables.rows.data
        arrays = sampler.first, sampler.width, sampler.cut, sampler.alias, sampler.column, tables.reward
        self._views = self.model.n_actions, rows, *(array.data for array in arrays), self.model.terminal.data
        return self._views

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_views": ()}
