"""The PettingZoo environment of any game."""

from collections.abc import Mapping
from operator import index
from typing import NamedTuple, SupportsIndex

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from forage_envs.envs.rendering import METADATA, Frame, Renderer
from forage_envs.envs.tables import Observer, chosen_start, named_weights
from forage_envs.envs.types import Info, Observation, Options
from forage_envs.errors import InputError
from forage_envs.game import ROLES, TabularGame, qualified
from forage_envs.layout import Array
from forage_envs.model import World

AGENTS = {f"{role}_0": role for role in ROLES}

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
    own_weights = named_weights(World(view, dict(defaults), role), weights)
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
        max_cycles: The number of moves after which both agents are truncated.
        render_mode: "ansi", "rgb_array", "human" or None.

    Attributes:
        game: The tables.
        weights: The weights that are paid, under names such as `dominant.food`.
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
        max_cycles: int = 100,
        render_mode: str | None = None,
    ) -> None:
        self.game = game
        self.max_cycles = max_cycles
        self.render_mode = render_mode
        self.possible_agents = list(AGENTS)
        self.agents: list[str] = []
        self._players = {
            agent: _player(game, role, weights, defaults or {}, observation) for agent, role in AGENTS.items()
        }
        self.weights = {name: weight for player in self._players.values() for name, weight in player.weights.items()}
        self.observation_spaces = {agent: player.observer.space for agent, player in self._players.items()}
        self.action_spaces = {agent: spaces.Discrete(game.n_actions) for agent in AGENTS}
        self.state_space = spaces.Box(0, game.n_states - 1, (1,), np.int64)
        self._renderer = Renderer(game.joint, {"none": 0}, render_mode)
        self._rng = np.random.default_rng()
        self._state = 0
        self._cycles = 0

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
            seed: Restarts the random stream, which is used only to draw starts.
            options: `{"start": …}` chooses the first state, by number or as a pair of places with the dominant's first.

        Returns:
            Each agent's observation, and its info, which is empty.
        """
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        start = chosen_start(self.game.joint, options)
        if start is None:
            start = int(self._rng.choice(self.game.n_states, p=self.game.initial))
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
        move = (self._state, *self._checked_actions(actions))
        rewards = {agent: self._players[agent].reward.item(move) for agent in self.agents}
        self._state = self.game.successors.item(move)
        self._cycles += 1
        observations, infos = self._observe()
        terminations = {agent: self._has_finished(agent) for agent in self.agents}
        truncations = dict.fromkeys(self.agents, self._cycles >= self.max_cycles)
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
        return self._renderer.render(self._state)

    def close(self) -> None:
        """Close the window, if one was opened."""
        self._renderer.close()

    def _checked_actions(self, actions: Mapping[str, SupportsIndex]) -> list[int]:
        """Give both agents' actions in the game's order. An agent that has finished is given action 0."""
        n_actions = self.game.n_actions
        numbers = []
        for agent in AGENTS:
            if agent not in self.agents:
                numbers.append(0)
            elif agent in actions and 0 <= index(actions[agent]) < n_actions:
                numbers.append(index(actions[agent]))
            else:
                raise InputError(f"Each of {self.agents} needs an action below {n_actions}; got {actions}.")
        return numbers

    def _has_finished(self, agent: str) -> bool:
        return bool(self._players[agent].terminal[self._state])

    def _observe(self) -> tuple[_Observations, _Infos]:
        if self.render_mode == "human":
            self.render()
        observations = {agent: self._players[agent].observer.one(self._state) for agent in self.agents}
        return observations, {agent: {} for agent in self.agents}
