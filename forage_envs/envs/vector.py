"""Many copies of an environment, stepped as arrays."""

from collections.abc import Sequence

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from forage_envs.envs.base import ModelEnv
from forage_envs.envs.rendering import METADATA, Frame, require_render_mode
from forage_envs.envs.tables import checked_time_limit, chosen_start
from forage_envs.envs.types import Info, Options, Setting
from forage_envs.errors import InputError, require_choice, require_count
from forage_envs.layout import Array
from forage_envs.model import TabularModel, Weights

# Starts are drawn ahead in bulk, so that a step in which a few copies end does not pay for a draw.
_STARTS_PER_COPY = 16
_NEVER = 2**62  # a time limit that is never reached, and to which the step count can be added within int64
_AUTORESET_MODES = [mode.value for mode in AutoresetMode]
_NO_COPIES = np.zeros(0, np.int64)

Seeds = int | Sequence[int | None] | None


class TabularVectorEnv(ModelEnv, VectorEnv[Array, ArrayLike, Array]):
    """Many copies of a model's environment, which step together as arrays and share one random stream.

    `gym.make_vec` gives one of these for every registered world.

    Args:
        model: The tables to sample.
        weights: A weight for each feature, by name (a fit will do) or in order.
        num_envs: The number of copies.
        max_episode_steps: The number of steps after which an episode is truncated. With None or −1 there is no limit.
        observation: "index" for the state's number, or "factored" for the world's coordinates within [0, 1].
        render_mode: "ansi", "rgb_array", "human" or None.
        autoreset_mode: When a finished copy starts again. With "NextStep" its next step is a reset, which ignores the
            action and pays 0. With "SameStep" it restarts at once. With "Disabled" the caller resets it.

    Attributes:
        model: The tables.
        weights: The weights that are paid, by name. Assign to it to change them, for all of the copies.
        role: The animal whose weights are taken from those of both, where the model is one side of a game.
        states: The number of each copy's current state, whatever is observed. It is empty before the first reset.

    Example:
        >>> model = TabularModel([[[0, 1]], [[0, 1]]], [[1], [0]], ["food"], terminal=[False, True])
        >>> envs = TabularVectorEnv(model, {"food": 5}, num_envs=3)
        >>> states, info = envs.reset(seed=0)
        >>> states, rewards, terminated, truncated, info = envs.step([0, 0, 0])
        >>> rewards.tolist()
        [5.0, 5.0, 5.0]
    """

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
        require_choice("autoreset_mode", getattr(autoreset_mode, "value", autoreset_mode), _AUTORESET_MODES)
        super().__init__(model, weights, observation, render_mode)
        self.num_envs = num_envs
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = METADATA | {"autoreset_mode": self.autoreset_mode}

        self.single_observation_space = self._observer.space
        self.single_action_space = spaces.Discrete(model.n_actions)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

        # With few copies, converting a Python number or filling an array on every step would be a cost that shows.
        self._rows_per_state = np.array(model.n_actions)
        self._every_copy = np.ones(num_envs, bool)

        self.states: Array = np.zeros(0, np.int64)
        self._spare_starts: Array = np.zeros(0, np.int64)
        self._awaiting_reset: Array = _NO_COPIES
        # One count of steps serves all copies: each is truncated when the count reaches its own deadline.
        self._time_limit = min(checked_time_limit("max_episode_steps", max_episode_steps) or _NEVER, _NEVER)
        self._step_count = 0
        self._deadlines = np.zeros(num_envs, np.int64)

    @property
    def np_random(self) -> np.random.Generator:
        """The source of all the copies' random numbers. One that is assigned is used from the next draw on."""
        return super().np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self._np_random = generator
        self._np_random_seed = -1  # Gymnasium's mark of an unknown seed
        self._spare_starts = self._spare_starts[:0]

    def reset(self, *, seed: Seeds = None, options: Options | None = None) -> tuple[Array, Info]:
        """Start new episodes.

        Args:
            seed: Restarts the random stream. A list has a seed or None for each copy, and its seeds are mixed into one.
            options: `"start"` chooses the first state, as in `TabularEnv.reset`. `"reset_mask"` holds a boolean for
                each copy, and only the flagged ones restart. The first reset starts them all.

        Returns:
            Every copy's observation, and the info, which holds `action_mask` if the model masks any action.
        """
        start = chosen_start(self._model, options)
        copies = _copies_to_reset(options, self.num_envs)
        single_seed = _single_seed(seed, self.num_envs)
        if single_seed is not None:
            super().reset(seed=single_seed)
            self._spare_starts = self._spare_starts[:0]
        if not len(self.states):
            self.states = np.zeros(self.num_envs, np.int64)
            copies = np.arange(self.num_envs)
        self._restart(copies, start)
        self._awaiting_reset = np.setdiff1d(self._awaiting_reset, copies)
        return self._observer.many(self.states), self._show_states()

    def step(self, actions: ArrayLike) -> tuple[Array, Array, Array, Array, Info]:
        """Take an action in every copy.

        Args:
            actions: An action's number for each copy. A masked action acts as the first allowed one.

        Returns:
            Each copy's observation, reward, termination and truncation, and the info. That holds `action_mask` if the
            model masks any action. When "SameStep" restarts a copy, `final_obs` is a plain array of the observations
            before the restart, and `_final_obs` flags the copies that ended.
        """
        awaiting_reset = self._awaiting_reset
        if not len(self.states) or (len(awaiting_reset) and self.autoreset_mode is AutoresetMode.DISABLED):
            raise gym.error.ResetNeeded("Reset before stepping; without autoreset, pass options={'reset_mask': done}.")
        rewards = self._advance(self._checked_actions(actions))
        terminated = self._model.terminal.take(self.states)
        if len(awaiting_reset):
            self._restart(awaiting_reset)
            rewards[awaiting_reset] = 0
            terminated[awaiting_reset] = False
        truncated = self._deadlines <= self._step_count

        is_done = terminated | truncated
        finished = is_done.nonzero()[0]
        if len(finished) and self.autoreset_mode is AutoresetMode.SAME_STEP:
            info = self._final_info(is_done)
            self._restart(finished)
            info |= self._show_states()
        else:
            self._awaiting_reset = finished
            info = self._show_states()
        return self._observer.many(self.states), rewards, terminated, truncated, info

    def action_masks(self) -> Array:
        """Say which actions each copy's current state allows.

        Returns:
            (num_envs, A) booleans.
        """
        return self._model.allowed(self.states)

    def render(self) -> tuple[Frame, ...] | None:
        """Show the current states. The window of "human" shows the first copy.

        Returns:
            Each copy's text for "ansi", its image for "rgb_array", and otherwise None.
        """
        require_render_mode(self.render_mode)
        if self.render_mode == "ansi":
            return tuple(map(self._renderer.text, self.states.tolist()))
        if self.render_mode == "rgb_array":
            return tuple(map(self._renderer.picture, self.states.tolist()))
        if self.render_mode == "human":
            self._renderer.show(int(self.states[0]))
        return None

    def close_extras(self, **kwargs: Setting) -> None:
        """Close the window, if one was opened. Gymnasium's `close` calls this.

        Args:
            **kwargs: Whatever `close` was given. It is not used.
        """
        self._renderer.close()

    def _checked_actions(self, actions: ArrayLike) -> Array:
        n_actions = self._model.n_actions
        given = _as_array(actions)
        if given.shape == self.states.shape and given.dtype.kind in "iu":
            numbers = given.astype(np.int64, copy=False)
            # Seen as unsigned, a negative action is huge, so one comparison checks both ends.
            unsigned = numbers.view(np.uint64)
            if unsigned.item(unsigned.argmax()) < n_actions:  # `max` has several times the overhead
                return numbers
        raise InputError(f"Give {self.num_envs} actions, each a whole number from 0 to {n_actions - 1}; got {given}.")

    def _advance(self, actions: Array) -> Array:
        """Move every copy to a next state, and give the rewards."""
        tables = self._tables
        sampler = self._model.sampler
        rows = self.states * self._rows_per_state
        rows += actions
        if tables.acting_rows is not None:
            rows = tables.acting_rows.take(rows)
        entries = sampler.entries(rows, self._np_random or self.np_random)  # the property takes longer
        self.states = sampler.column.take(entries).astype(np.int64)
        self._step_count += 1
        rewards: Array = tables.reward.take(entries if tables.pays_by_transition else rows)
        return rewards

    def _restart(self, copies: Array, start: int | None = None) -> None:
        self.states[copies] = self._draw_starts(len(copies)) if start is None else start
        self._deadlines[copies] = self._step_count + self._time_limit

    def _draw_starts(self, count: int) -> Array:
        if len(self._spare_starts) < count:
            rows = np.zeros(_STARTS_PER_COPY * self.num_envs, np.intp)
            self._spare_starts = self._tables.starts.draw(rows, self.np_random).astype(np.int64)
        starts = self._spare_starts[:count]
        self._spare_starts = self._spare_starts[count:]
        return starts

    def _final_info(self, is_done: Array) -> Info:
        """Record the states in which episodes ended. Gymnasium's `_key` flags the copies to which `key` applies."""
        return {
            "final_obs": self._observer.many(self.states),
            "_final_obs": is_done,
            "final_info": self._mask_info(),
            "_final_info": is_done.copy(),
        }

    def _mask_info(self) -> Info:
        if not self._tables.has_masks:
            return {}
        return {
            "action_mask": self._tables.masks.take(self.states, axis=0),
            "_action_mask": self._every_copy.copy(),
        }

    def _show_states(self) -> Info:
        """Update the window, if there is one, and give the current states' info."""
        if self.render_mode == "human":
            self.render()
        return self._mask_info()


def _as_array(given: ArrayLike) -> Array:
    """Make an array even of ragged lists, so that the caller can refuse them in its own words."""
    try:
        return np.asarray(given)
    except ValueError:
        return np.asarray(given, object)


def _copies_to_reset(options: Options | None, num_envs: int) -> Array:
    """Give the numbers of the copies that `options["reset_mask"]` flags, or of all if there is no mask."""
    if not options or "reset_mask" not in options:
        return np.arange(num_envs)
    mask = _as_array(options["reset_mask"])
    # Whole numbers are refused: [0, 1] could be two flags, or the numbers of two copies.
    if mask.dtype != bool or mask.shape != (num_envs,):
        raise InputError(f"reset_mask must hold True or False for each of the {num_envs} copies; got {mask}.")
    return np.flatnonzero(mask)


def _single_seed(seed: Seeds, num_envs: int) -> int | None:
    """Mix a list of seeds, which Gymnasium allows for one stream in each copy, into one. Give None if there is none."""
    if seed is None:
        return None
    given = np.asarray(seed, object)
    if given.shape not in ((), (num_envs,)):
        raise InputError(f"Give one seed, or a list with a seed or None for each of the {num_envs} copies; got {seed}.")
    seeds = [entry for entry in given.flat if entry is not None]
    for entry in seeds:
        require_count("A seed", entry, least=0)
    if given.ndim == 0:
        return int(seeds[0])
    return int(np.random.SeedSequence(seeds).generate_state(1)[0]) if seeds else None
