"""Running one episode at a time, in a Gymnasium environment or in a PettingZoo one."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import gymnasium as gym
import numpy as np
from pettingzoo import AECEnv, ParallelEnv
from pettingzoo.utils import aec_to_parallel

from forage_envs.crawling.model import CrawledModel
from forage_envs.crawling.simulator import Env, Observation
from forage_envs.envs.parallel import AGENTS, TabularParallelEnv
from forage_envs.envs.single import TabularEnv
from forage_envs.errors import InputError, listed
from forage_envs.game import ROLES
from forage_envs.layout import Array
from forage_envs.model import TabularModel, require_model
from forage_envs.task import Task
from irl.data.play import Play
from irl.data.trajectories import Trajectories
from irl.data.trials import Trials
from irl.parameters.values import Params
from irl.results.model_choice import model_for
from irl.simulation import behaviour
from irl.simulation.actors import Policy, Seat, actor_for

StateReader = Callable[[Observation], int]


class Episode(NamedTuple):
    """The states of an episode, with the final one, and at each step the action of each seat."""

    states: list[int]
    actions: list[list[int]]

    def actions_of(self, seat: int) -> list[int]:
        """Give one seat's actions."""
        return [chosen[seat] for chosen in self.actions]


class LoneRunner:
    """One policy in a Gymnasium environment. The arguments are those of `collect`."""

    def __init__(
        self,
        env: Env,
        policy: Policy,
        rng: np.random.Generator,
        model: TabularModel | None,
        state_of: StateReader | None,
    ) -> None:
        self._env = env
        self._rng = rng
        self._state_of = state_of
        self._given_model = None if model is None else require_model(model)
        inner = env.unwrapped
        own_model = inner.model if isinstance(inner, TabularEnv) else None
        self._model = own_model if model is None else model
        # An environment that was made from crawled tables is not the simulator that was crawled.
        self._crawled = model if isinstance(model, CrawledModel) and model is not own_model else None
        is_numbered = isinstance(inner, TabularEnv) or isinstance(env.observation_space, gym.spaces.Discrete)
        if not (is_numbered or state_of or self._crawled):
            raise InputError(
                "These observations are not state numbers. Give state_of, which turns one into a state, or the model "
                "from forage_envs.crawl."
            )
        seat = Seat(
            env.observation_space,
            env.action_space,
            state_counts=self._state_counts(),
            coordinates=self._coordinates(),
            action_masks=self._action_masks,
            tabulate=self._tabulate,
        )
        self.seats = [seat]
        self.actors = [actor_for(policy, seat, rng)]

    def run(self, limit: int, seed: int | None) -> Episode:
        """Run an episode of at most `limit` steps."""
        observation = self._reset(seed)
        episode = Episode([self._state(observation, terminated=False)], [])
        for step in range(limit):
            action = int(self.actors[0].choose(observation, episode.states[-1], step))
            observation, _, terminated, truncated, _ = self._env.step(action)
            episode.actions.append([action])
            episode.states.append(self._state(observation, terminated))
            if terminated or truncated:
                break
        return episode

    def trials(self, episodes: Sequence[Episode]) -> Trajectories:
        """Gather the episodes."""
        trials = Trajectories([episode.states for episode in episodes], [episode.actions_of(0) for episode in episodes])
        if self._given_model is not None:
            _require_possible(trials, self._given_model)
        return trials

    def _reset(self, seed: int | None) -> Observation:
        if self._crawled is not None:
            resets = self._crawled.resets
            return resets[self._rng.integers(len(resets))].apply(self._env)
        return self._env.reset(seed=seed)[0]

    def _state(self, observation: Observation, terminated: bool) -> int:
        inner = self._env.unwrapped
        if self._state_of is not None:
            return self._state_of(observation)
        if self._crawled is not None:
            return self._crawled.state_of(self._env, observation, terminated)
        if isinstance(inner, TabularEnv):
            return inner.state
        if terminated and self._model is not None and self._model.n_states == self._count_observations() + 1:
            return self._model.n_states - 1  # the state that `from_gymnasium` added for every ending
        return int(observation)

    def _state_counts(self) -> tuple[int, ...]:
        if self._state_of is not None and self._given_model is None:
            return ()
        if self._model is not None:
            return (self._model.n_states,)
        return self._count_observations(), self._count_observations() + 1  # `from_gymnasium` may add a state to end in

    def _count_observations(self) -> int:
        space = self._env.observation_space
        assert isinstance(space, gym.spaces.Discrete)
        return int(space.start + space.n)

    def _coordinates(self) -> Array | None:
        inner = self._env.unwrapped
        space = self._env.observation_space
        if isinstance(inner, TabularEnv) and space is inner.observation_space and isinstance(space, gym.spaces.Box):
            return inner.model.layout.coordinates()
        return None

    def _action_masks(self) -> Array | None:
        if not self._env.has_wrapper_attr("action_masks"):
            return None
        masks: Array = self._env.get_wrapper_attr("action_masks")()
        return masks

    def _tabulate(self, params: Params) -> Array:
        if self._model is None:
            raise InputError("Only our own environments know their model. Give it as model.")
        return behaviour.policy(self._model, params)


class GameRunner:
    """A policy for each agent of our PettingZoo environment. The arguments are those of `collect`."""

    def __init__(
        self, env: ParallelEnv | AECEnv, policy: Policy | Mapping[str, Policy], rng: np.random.Generator
    ) -> None:
        inner = getattr(env, "unwrapped", None)
        if not isinstance(inner, TabularParallelEnv) or not isinstance(env, ParallelEnv | AECEnv):
            raise InputError(
                f"Give one Gymnasium environment, or one of competition_v0, not a {type(env).__name__}. "
                "Demonstrations of a game need its tables, and are not gathered from many copies at once."
            )
        self._inner = inner
        self._env = aec_to_parallel(env) if isinstance(env, AECEnv) else env
        self.seats = [self._seat(agent) for agent in AGENTS]
        self.actors = [actor_for(own, seat, rng) for own, seat in zip(_by_agent(policy), self.seats, strict=True)]

    def run(self, limit: int, seed: int | None) -> Episode:
        """Run an episode of at most `limit` steps. An agent that has finished is recorded as taking action 0."""
        observations, _ = self._env.reset(seed=seed)
        episode = Episode([self._inner.state().item()], [])
        for step in range(limit):
            if not (self._env.agents and self._inner.agents):
                break
            chosen = {
                agent: int(actor.choose(observations[agent], episode.states[-1], step))
                for agent, actor in zip(AGENTS, self.actors, strict=True)
                if agent in self._inner.agents
            }
            # A wrapper may keep a finished agent in play, and then wants an action for it.
            observations, *_ = self._env.step(dict.fromkeys(self._env.agents, 0) | chosen)
            episode.actions.append([chosen.get(agent, 0) for agent in AGENTS])
            episode.states.append(self._inner.state().item())
        return episode

    def trials(self, episodes: Sequence[Episode]) -> Play:
        """Gather the episodes."""
        dominant = [episode.actions_of(0) for episode in episodes]
        subordinate = [episode.actions_of(1) for episode in episodes]
        play = Play([episode.states for episode in episodes], dominant, subordinate)
        _require_possible(play, self._inner.game)
        return play

    def _seat(self, agent: str) -> Seat:
        game = self._inner.game

        def tabulate(params: Params) -> Array:
            return model_for(game, params).variants()[0].policy(game, params, mover=ROLES.index(AGENTS[agent]))

        return Seat(
            self._env.observation_space(agent),
            self._env.action_space(agent),
            state_counts=(game.n_states,),
            coordinates=None,  # flags, whose number shows the size of the array
            action_masks=lambda: None,
            tabulate=tabulate,
        )


def _by_agent(policy: Policy | Mapping[str, Policy]) -> list[Policy]:
    """Give each agent's policy. A mapping that names no agent and no role is parameters for both."""
    if not isinstance(policy, Mapping) or {*AGENTS, *ROLES}.isdisjoint(policy):
        return [policy] * len(AGENTS)  # type: ignore[list-item]
    by_role = {AGENTS.get(name, name): own for name, own in policy.items()}
    if len(policy) != len(ROLES) or set(by_role) != set(ROLES):
        raise InputError(f"Give one policy for each of {listed(AGENTS)}; got {listed(policy)}.")
    return [by_role[role] for role in ROLES]


def _require_possible(trials: Trials, task: Task) -> None:
    try:
        trials.check(task)
    except InputError as error:
        raise InputError(
            f"The episodes do not follow the model. It is another world's, or a wrapper changes the actions. {error}"
        ) from None
