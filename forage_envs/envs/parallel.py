"""The PettingZoo environment of any game."""

from collections.abc import Mapping
from operator import index
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from forage_envs.envs.rendering import METADATA, Renderer
from forage_envs.envs.tables import Observer, chosen_start, named_weights
from forage_envs.errors import InputError
from forage_envs.game import ROLES, TabularGame
from forage_envs.layout import Array
from forage_envs.model import World

AGENTS = {f"{role}_0": role for role in ROLES}


class TabularParallelEnv(ParallelEnv):
    """Both agents see the whole state, as they would in their single-agent views. A start names the dominant first."""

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
        self.game, self.max_cycles, self.render_mode = game, max_cycles, render_mode
        self.possible_agents, self.agents = list(AGENTS), list[str]()
        self.weights: dict[str, float] = {}
        self._rewards, self._observers = {}, {}
        for agent, role in AGENTS.items():
            view, side = game.model(role, np.full(game.successors.shape[:2], 1 / game.n_actions)), game.sides[role]
            own = named_weights(World(view, dict(defaults or {}), role), weights)
            self.weights |= {f"{role}.{name}": weight for name, weight in own.items()}
            paid = side.features @ view.weight_vector(own) + side.base_reward
            self._rewards[agent] = paid if role == ROLES[0] else paid.swapaxes(1, 2)
            self._observers[agent] = Observer(view, observation)
        self.observation_spaces = {agent: observer.space for agent, observer in self._observers.items()}
        self.action_spaces = {agent: spaces.Discrete(game.n_actions) for agent in AGENTS}
        self.state_space = spaces.Box(0, game.n_states - 1, (1,), np.int64)
        self._renderer = Renderer(game.joint, [0], render_mode)
        self._rng = np.random.default_rng()
        self._state = self._cycles = 0

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        start = chosen_start(self.game.joint, options)
        self._state = int(self._rng.choice(self.game.n_states, p=self.game.initial)) if start is None else start
        self.agents, self._cycles = [agent for agent in AGENTS if not self._finished(agent)], 0
        return self._observe()

    def step(self, actions: Mapping[str, Any]) -> tuple[Any, Any, Any, Any, Any]:
        chosen = [index(actions.get(agent, -1)) if agent in self.agents else 0 for agent in AGENTS]
        if not 0 <= min(chosen) <= max(chosen) < self.game.n_actions:
            raise InputError(f"Each of {self.agents} needs an action below {self.game.n_actions}; got {actions}.")
        move = self._state, *chosen
        rewards = {agent: self._rewards[agent].item(move) for agent in self.agents}
        self._state, self._cycles = self.game.successors.item(move), self._cycles + 1
        observations, infos = self._observe()
        terminations = {agent: self._finished(agent) for agent in self.agents}
        truncations = dict.fromkeys(self.agents, self._cycles >= self.max_cycles)
        self.agents = [agent for agent in self.agents if not (terminations[agent] or truncations[agent])]
        return observations, rewards, terminations, truncations, infos

    def state(self) -> Array:
        return np.array([self._state])

    def render(self) -> Any:
        return self._renderer.render(self._state)

    def close(self) -> None:
        self._renderer.close()

    def _finished(self, agent: str) -> bool:
        return self.game.sides[AGENTS[agent]].terminal.item(self._state)

    def _observe(self) -> tuple[dict[str, Any], dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        return {agent: self._observers[agent].one(self._state) for agent in self.agents}, {a: {} for a in self.agents}
