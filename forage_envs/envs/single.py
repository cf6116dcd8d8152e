"""The Gymnasium environment of any model."""

from operator import index
from typing import SupportsIndex, override

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from forage_envs.envs.base import ModelEnv
from forage_envs.envs.read_only import ReadOnlyDict, ReadOnlyList
from forage_envs.envs.rendering import METADATA, Frame
from forage_envs.envs.tables import StepTables, action_error, chosen_start
from forage_envs.envs.types import Info, Observation, Options
from forage_envs.exchange import ToyTextTable, to_toy_text
from forage_envs.layout import Array
from forage_envs.model import TabularModel, Weights
from forage_envs.sampling import ScalarSampler

_UNIFORMS_AT_ONCE = 128  # asking NumPy for one random number a step would cost as much as the step


class _Views:
    """The tables as memory views. These give plain Python numbers, several times faster than indexing arrays."""

    def __init__(self, model: TabularModel, tables: StepTables) -> None:
        self.n_actions = model.n_actions
        self.starts = ScalarSampler(tables.starts)
        self.transitions = ScalarSampler(model.sampler)
        self.acting_rows = None if tables.acting_rows is None else tables.acting_rows.data
        self.reward = tables.reward.data
        self.terminal: memoryview[bool] = model.terminal.data  # type: ignore[assignment]  # typed as a view of ints


class TabularEnv(ModelEnv, gym.Env[Observation, SupportsIndex]):
    """A Gymnasium environment that samples a model's transitions, and pays the given weights.

    It has no time limit. `make_env` and `gym.make` add one, with Gymnasium's other wrappers.

    Args:
        model: The tables to sample.
        weights: A weight for each feature, by name (a fit will do) or in order.
        observation: "index" for the state's number, or "factored" for the world's coordinates within [0, 1].
        render_mode: "ansi", "rgb_array", "human" or None.

    Attributes:
        model: The tables.
        weights: The weights that are paid, by name. Assign to it to change them.
        role: The animal whose weights are taken from those of both, where the model is one side of a game.
        state: The number of the current state, whatever is observed. It is −1 before the first reset.

    Example:
        >>> model = TabularModel([[[0, 1]], [[0, 1]]], [[1], [0]], ["food"], terminal=[False, True])
        >>> env = TabularEnv(model, {"food": 5})
        >>> env.reset(seed=0)
        (np.int64(0), {})
        >>> env.step(0)
        (np.int64(1), 5.0, True, False, {})
    """

    metadata = METADATA

    def __init__(
        self, model: TabularModel, weights: Weights, observation: str = "index", render_mode: str | None = None
    ) -> None:
        self._views: _Views | None = None
        self._toy_text: ToyTextTable | None = None
        super().__init__(model, weights, observation, render_mode)
        self.state = -1
        self._uniforms: list[float] = []
        self.observation_space = self._observer.space
        self.action_space = spaces.Discrete(model.n_actions)

    def reset(self, *, seed: int | None = None, options: Options | None = None) -> tuple[Observation, Info]:
        """Start an episode.

        Args:
            seed: Restarts the random stream. Without one the stream goes on.
            options: `{"start": …}` chooses the first state, by number or in the world's own terms, such as a
                platform's name. By default it is drawn from `model.initial`.

        Returns:
            The observation and the info, which holds `action_mask` if the model masks any action.
        """
        start = chosen_start(self._model, options)
        if seed is not None:
            super().reset(seed=seed)
            self._uniforms = []
        if start is None:
            starts = (self._views or self._open_views()).starts
            uniforms = self._uniforms or self._draw_uniforms()
            start = starts.column[starts.entry(0, uniforms.pop())]
        self.state = start
        return self._observer.one(start), self._show_state()

    def step(self, action: SupportsIndex) -> tuple[Observation, float, bool, bool, Info]:
        """Take an action.

        Args:
            action: The action's number. A masked action acts as the first allowed one.

        Returns:
            The observation, the reward, whether the new state is terminal, False for truncation, and the info, which
            holds `action_mask` if the model masks any action.
        """
        if self.state < 0:
            raise gym.error.ResetNeeded("Call reset before step.")
        views = self._views or self._open_views()
        try:
            number = index(action)
        except TypeError:
            raise action_error(action, views.n_actions) from None
        if not 0 <= number < views.n_actions:
            raise action_error(action, views.n_actions)
        row = self.state * views.n_actions + number
        if views.acting_rows is not None:
            row = views.acting_rows[row]

        uniforms = self._uniforms or self._draw_uniforms()
        entry = views.transitions.entry(row, uniforms.pop())
        self.state = state = views.transitions.column[entry]
        reward = views.reward[entry if self._tables.pays_by_transition else row]
        return self._observer.one(state), reward, views.terminal[state], False, self._show_state()

    @property
    def np_random(self) -> np.random.Generator:
        """The source of random numbers. One that is assigned is used from the next draw on."""
        return super().np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self._np_random = generator
        self._np_random_seed = -1  # Gymnasium's mark of an unknown seed
        self._uniforms = []

    @property
    def P(self) -> ToyTextTable:
        """The toy-text table, read-only: `P[state][action] = [(probability, next state, reward, terminated), …]`."""
        if self._toy_text is None:
            self._toy_text = _read_only(to_toy_text(self._model, self._weights))
        return self._toy_text

    @property
    def s(self) -> int:
        """`state`, under the name that toy-text environments give it. Assigning to either moves the agent."""
        return self.state

    @s.setter
    def s(self, state: int) -> None:
        self.state = state

    @property
    def initial_state_distrib(self) -> Array:
        """The (S,) start probabilities, under the name that toy-text environments give them."""
        return self.model.initial

    def action_masks(self) -> Array:
        """Say which actions the current state allows.

        Returns:
            (A,) booleans, as MaskablePPO expects.
        """
        mask: Array = self._model.action_mask[self.state]
        return mask.copy()

    def render(self) -> Frame | None:
        """Show the current state.

        Returns:
            Text for "ansi", a (height, width, 3) image for "rgb_array", and otherwise None.
        """
        return self._renderer.render(self.state, self.render_mode)

    def close(self) -> None:
        """Close the window, if one was opened."""
        self._renderer.close()

    @override
    def _set_weights(self, weights: dict[str, float]) -> None:
        super()._set_weights(weights)
        self._views = None
        self._toy_text = None

    def _show_state(self) -> Info:
        """Update the window, if there is one, and give the current state's info."""
        if self.render_mode == "human":
            self.render()
        if self._tables.has_masks:
            return {"action_mask": self._tables.masks[self.state].copy()}
        return {}

    def _draw_uniforms(self) -> list[float]:
        uniforms: list[float] = self.np_random.random(_UNIFORMS_AT_ONCE).tolist()
        self._uniforms = uniforms
        return uniforms

    def _open_views(self) -> _Views:
        self._views = _Views(self.model, self._tables)
        return self._views

    def __getstate__(self) -> dict[str, object]:
        # Memory views cannot be pickled, and a copy of P would not be read-only.
        return vars(self) | {"_views": None, "_toy_text": None}


def _read_only(table: ToyTextTable) -> ToyTextTable:
    for state, by_action in table.items():
        table[state] = ReadOnlyDict({action: ReadOnlyList(outcomes) for action, outcomes in by_action.items()})
    return ReadOnlyDict(table)
