"""The Gymnasium environment of any model."""

from functools import cached_property
from operator import index
from typing import SupportsIndex

import gymnasium as gym
from gymnasium import spaces

from forage_envs.envs.rendering import METADATA, Frame, Renderer
from forage_envs.envs.tables import Observer, StepTables, chosen_start, named_weights
from forage_envs.envs.types import Info, Observation, Options
from forage_envs.errors import InputError
from forage_envs.exchange import ToyTextTable, to_toy_text
from forage_envs.layout import Array
from forage_envs.model import TabularModel, Weights, World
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


class TabularEnv(gym.Env[Observation, SupportsIndex]):
    """A Gymnasium environment that samples a model's transitions, and pays the given weights.

    It has no time limit. `make_env` and `gym.make` add one, with Gymnasium's other wrappers.

    Args:
        model: The tables to sample.
        weights: A weight for each feature, by name (a fit will do) or in order.
        observation: "index" for the state's number, or "factored" for the world's coordinates within [0, 1].
        render_mode: "ansi", "rgb_array", "human" or None.

    Attributes:
        model: The tables.
        weights: The weights that are paid, by name.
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
        self.model = model
        self.weights = named_weights(World(model, {}), weights)
        self.render_mode = render_mode
        self.state = -1
        self._tables = StepTables(model, self.weights)
        self._observer = Observer(model, observation)
        self._renderer = Renderer(model, self.weights, render_mode)
        self._uniforms: list[float] = []
        self._views: _Views | None = None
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
        super().reset(seed=seed)
        if seed is not None:
            self._uniforms = []
        start = chosen_start(self.model, options)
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
        action = index(action)
        if not 0 <= action < views.n_actions:
            raise InputError(f"Action {action} is not one of the {views.n_actions} actions.")
        row = self.state * views.n_actions + action
        if views.acting_rows is not None:
            row = views.acting_rows[row]

        uniforms = self._uniforms or self._draw_uniforms()
        entry = views.transitions.entry(row, uniforms.pop())
        self.state = state = views.transitions.column[entry]
        reward = views.reward[entry if self._tables.pays_by_transition else row]
        return self._observer.one(state), reward, views.terminal[state], False, self._show_state()

    @cached_property
    def P(self) -> ToyTextTable:
        """The toy-text table: `P[state][action] = [(probability, next state, reward, terminated), …]`."""
        return to_toy_text(self.model, self.weights)

    @property
    def initial_state_distrib(self) -> Array:
        """The (S,) start probabilities, under the name that toy-text environments give them."""
        return self.model.initial

    def action_masks(self) -> Array:
        """Say which actions the current state allows.

        Returns:
            (A,) booleans, as MaskablePPO expects.
        """
        mask: Array = self.model.action_mask[self.state]
        return mask.copy()

    def render(self) -> Frame | None:
        """Show the current state.

        Returns:
            Text for "ansi", a (height, width, 3) image for "rgb_array", and otherwise None.
        """
        return self._renderer.render(self.state)

    def close(self) -> None:
        """Close the window, if one was opened."""
        self._renderer.close()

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
        return vars(self) | {"_views": None}  # memory views cannot be pickled
