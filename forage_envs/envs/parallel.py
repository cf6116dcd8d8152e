"""The PettingZoo environments of any game."""

from collections.abc import Mapping
from operator import index
from typing import NamedTuple, SupportsIndex

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv
from pettingzoo.utils.conversions import parallel_to_aec_wrapper

from forage_envs.envs.read_only import ReadOnlyDict
from forage_envs.envs.rendering import METADATA, Frame, Renderer, require_render_mode
from forage_envs.envs.tables import (
    NO_TIME_LIMIT,
    Observer,
    action_error,
    checked_time_limit,
    chosen_start,
    named_weights,
)
from forage_envs.envs.types import Info, Observation, Options
from forage_envs.errors import InputError, require_count
from forage_envs.game import ROLES, TabularGame, qualified, values_of
from forage_envs.layout import Array
from forage_envs.model import World

AGENTS = {f"{role}_0": role for role in ROLES}
DEFAULT_MAX_CYCLES = 100  # the time limit of the foraging worlds for one animal

_Observations = dict[str, Observation]
_Infos = dict[str, Info]


class _Player(NamedTuple):
    """What the environment holds for one agent."""

    weights: dict[str, float]  # under qualified names
    reward: Array  # (S, A, A), by state, the dominant's action and the subordinate's
    terminal: Array
    observer: Observer


def _player(
    game: TabularGame, role: str, weights: Mapping[str, float], defaults: Mapping[str, float], observation: str
) -> _Player:
    # Only the names and the layout of this view are used, so it does not matter how the competitor plays.
    random_play = np.full((game.n_states, game.n_actions), 1 / game.n_actions)
    view = game.model(role, random_play)
    own_weights = named_weights(World(view, values_of(role, defaults, game.feature_names), role), weights)
    side = game.sides[role]
    reward = side.features @ view.weight_vector(own_weights) + side.base_reward
    return _Player(
        weights={qualified(role, name): weight for name, weight in own_weights.items()},
        reward=reward if role == ROLES[0] else reward.swapaxes(1, 2),
        terminal=side.terminal,
        observer=Observer(view, observation),
    )


class TabularParallelEnv(ParallelEnv):  # type: ignore[misc]  # PettingZoo does not publish its types
    """A PettingZoo environment in which `dominant_0` and `subordinate_0` play a game.

    Both agents see the whole state, as they would in their single-agent views.

    Args:
        game: The tables to play.
        weights: The weights to pay; a fit will do. `dominant.food` is one role's, and `food` is that of both.
        defaults: The weights of features that `weights` leaves out.
        observation: "index" for the state's number, or "factored" for the world's coordinates within [0, 1].
        max_cycles: The number of moves after which both agents are truncated: None for 100, or −1 for no limit.
        render_mode: "ansi", "rgb_array", "human" or None.

    Attributes:
        game: The tables.
        weights: The weights that are paid, under names such as `dominant.food`. Assign to it to change them.
        agents: The agents that are still playing.
    """

    metadata = METADATA | {"name": "competition_v0", "is_parallelizable": True}

    def __init__(
        self,
        game: TabularGame,
        weights: Mapping[str, float],
        *,
        defaults: Mapping[str, float] | None = None,
        observation: str = "index",
        max_cycles: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        require_render_mode(render_mode)
        self._game = game
        self._observation = observation
        self.max_cycles = max_cycles
        self.render_mode = render_mode
        self.possible_agents = list(AGENTS)
        self.agents: list[str] = []
        self._set_weights(weights, defaults or {})
        self.observation_spaces = {agent: player.observer.space for agent, player in self._players.items()}
        self.action_spaces = {agent: spaces.Discrete(game.n_actions) for agent in AGENTS}
        self.state_space = spaces.Box(0, game.n_states - 1, (1,), np.int64)
        self._renderer = Renderer(game.joint, {"none": 0})
        self._np_random: np.random.Generator | None = None
        self._is_seeded = False
        self._has_started = False
        self._state = 0
        self._cycles = 0

    @property
    def game(self) -> TabularGame:
        """The tables. They cannot be replaced: make a new environment for a new game."""
        return self._game

    @property
    def weights(self) -> dict[str, float]:
        """The weights that are paid, under names such as `dominant.food`.

        Assign a dict or a fit to change them from the next step on. A weight that is left out keeps its value. An edit
        in place is refused.
        """
        return ReadOnlyDict(item for player in self._players.values() for item in player.weights.items())

    @weights.setter
    def weights(self, weights: Mapping[str, float]) -> None:
        if isinstance(weights, dict):
            _require_no_hidden_weight(weights, self._game)
        self._set_weights(weights, defaults=self.weights)

    @property
    def max_cycles(self) -> int:
        """The number of moves after which both agents are truncated, or −1 for no limit. It may be assigned."""
        return self._time_limit or NO_TIME_LIMIT

    @max_cycles.setter
    def max_cycles(self, max_cycles: int | None) -> None:
        self._time_limit = checked_time_limit("max_cycles", DEFAULT_MAX_CYCLES if max_cycles is None else max_cycles)

    @property
    def np_random(self) -> np.random.Generator:
        """The source of the starts. Assigning one counts as seeding."""
        if self._np_random is None:
            self._np_random = np.random.default_rng()
        return self._np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self._np_random = generator
        self._is_seeded = True

    def observation_space(self, agent: str) -> spaces.Space[Observation]:
        """Give the space of an agent's observations.

        Args:
            agent: "dominant_0" or "subordinate_0".

        Returns:
            `Discrete(S)`, or a `Box` within [0, 1] for "factored".
        """
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[np.int64]:
        """Give the space of an agent's actions.

        Args:
            agent: "dominant_0" or "subordinate_0".

        Returns:
            `Discrete(A)`.
        """
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Options | None = None) -> tuple[_Observations, _Infos]:
        """Start an episode.

        Args:
            seed: Restarts the random stream, which is used only to draw starts. A copy of the environment goes on with
                the same stream if it was ever seeded, and otherwise has its own.
            options: `{"start": …}` chooses the first state, by number or as a pair of places with the dominant's first.

        Returns:
            Each agent's observation, and its info, which is empty.
        """
        start = chosen_start(self._game.joint, options)
        if seed is not None:
            require_count("seed", seed, least=0)
            self.np_random = np.random.default_rng(seed)
        if start is None:
            start = int(self.np_random.choice(self._game.n_states, p=self._game.initial))
        self._has_started = True
        self._state = start
        self._cycles = 0
        self.agents = [agent for agent in AGENTS if not self._has_finished(agent)]
        return self._observe()

    def step(
        self, actions: Mapping[str, SupportsIndex]
    ) -> tuple[_Observations, dict[str, float], dict[str, bool], dict[str, bool], _Infos]:
        """Move both agents at once.

        Args:
            actions: An action's number for each agent that is still playing.

        Returns:
            The observation, reward, termination, truncation and info of each agent that moved.
        """
        if not self.agents:
            if not self._has_started:
                raise gym.error.ResetNeeded("Call reset before step.")
            return {}, {}, {}, {}, {}  # the episode is over, so nothing moves
        move = (self._state, *self._checked_actions(actions))
        rewards = {agent: self._players[agent].reward.item(move) for agent in self.agents}
        self._state = self._game.successors.item(move)
        self._cycles += 1
        observations, infos = self._observe()
        terminations = {agent: self._has_finished(agent) for agent in self.agents}
        truncations = dict.fromkeys(self.agents, self._time_limit is not None and self._cycles >= self._time_limit)
        self.agents = [agent for agent in self.agents if not (terminations[agent] or truncations[agent])]
        return observations, rewards, terminations, truncations, infos

    def state(self) -> Array:
        """Give the state of the whole game.

        Returns:
            The state's number, in an array of length 1.
        """
        return np.array([self._state])

    def render(self) -> Frame | None:
        """Show the current state.

        Returns:
            Text for "ansi", a (height, width, 3) image for "rgb_array", and otherwise None.
        """
        return self._renderer.render(self._state, self.render_mode)

    def close(self) -> None:
        """Close the window, if one was opened."""
        self._renderer.close()

    def _set_weights(self, weights: Mapping[str, float], defaults: Mapping[str, float]) -> None:
        self._players = {
            agent: _player(self._game, role, weights, defaults, self._observation) for agent, role in AGENTS.items()
        }

    def _checked_actions(self, actions: Mapping[str, SupportsIndex]) -> list[int]:
        """Give both agents' actions in the game's order. An agent that has finished is given action 0."""
        numbers = []
        for agent in AGENTS:
            if agent not in self.agents:
                numbers.append(0)
                continue
            try:
                action = actions[agent]
            except LookupError, TypeError:
                raise InputError(f"Give a dict with an action for each of {self.agents}; got {actions}.") from None
            numbers.append(_action_number(agent, action, self._game.n_actions))
        return numbers

    def _has_finished(self, agent: str) -> bool:
        return bool(self._players[agent].terminal[self._state])

    def _observe(self) -> tuple[_Observations, _Infos]:
        if self.render_mode == "human":
            self.render()
        observations = {agent: self._players[agent].observer.one(self._state) for agent in self.agents}
        return observations, {agent: {} for agent in self.agents}

    def __getstate__(self) -> dict[str, object]:
        # SuperSuit makes its many environments by copying one, and they should not all see the same starts.
        return vars(self) | {"_np_random": self._np_random if self._is_seeded else None}


class TabularTurnEnv(parallel_to_aec_wrapper):  # type: ignore[misc]  # PettingZoo does not publish its types
    """A `TabularParallelEnv` with turns. It refuses a bad action at once, and not on the other agent's turn."""

    def step(self, action: SupportsIndex | None) -> None:
        """Take the action of the agent whose turn it is.

        Args:
            action: The action's number, or None if the agent has finished.
        """
        agent = self.agent_selection
        if agent in self.env.agents:
            _action_number(agent, action, self.env.game.n_actions)
        elif action is not None:
            raise InputError(f"{agent} has finished, so its action must be None, not {action!r}.")
        super().step(action)


def _action_number(agent: str, action: SupportsIndex | None, n_actions: int) -> int:
    try:
        number = index(action)  # type: ignore[arg-type]  # None is among what this refuses
    except TypeError:
        raise action_error(action, n_actions, f"The action of {agent}") from None
    if not 0 <= number < n_actions:
        raise action_error(action, n_actions, f"The action of {agent}")
    return number


def _require_no_hidden_weight(weights: Mapping[str, float], game: TabularGame) -> None:
    """Refuse a bare name that would apply to neither role, as in `env.weights | {"food": 4}`."""
    for name in game.feature_names:
        own_names = [qualified(role, name) for role in ROLES]
        if name in weights and all(own_name in weights for own_name in own_names):
            raise InputError(f"The weight {name} would be ignored beside {' and '.join(own_names)}. Leave those out.")
