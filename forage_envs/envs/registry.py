"""The registered worlds. A new world is a builder and a line in this table."""

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

import gymnasium as gym
import pettingzoo

from forage_envs.envs.rendering import METADATA
from forage_envs.envs.single import TabularEnv
from forage_envs.envs.tables import named_weights
from forage_envs.envs.vector import TabularVectorEnv
from forage_envs.errors import require_settings
from forage_envs.model import TabularModel, Weights, World
from forage_envs.worlds.competition import foraging_competition
from forage_envs.worlds.foraging import foraging_alone
from forage_envs.worlds.gridworld import gridworld
from forage_envs.worlds.mountaincar import mountaincar
from forage_envs.worlds.objectworld import objectworld


class Entry(NamedTuple):
    build: Callable[..., World]
    time_limit: int


WORLDS = {
    "ForagingAlone": Entry(foraging_alone, 100),
    "ForagingCompetition": Entry(foraging_competition, 100),
    "GridWorld": Entry(gridworld, 50),
    "ObjectWorld": Entry(objectworld, 50),
    "MountainCar": Entry(mountaincar, 200),
}


class _Maker:
    """An entry point: the environment takes the settings that it knows, and the world's builder takes the rest."""

    metadata = METADATA

    def __init__(self, environment: Any) -> None:
        self.environment = environment

    def __call__(self, world: str, weights: Weights | None = None, **settings: Any) -> Any:
        build, own = WORLDS[world].build, list(inspect.signature(self.environment).parameters)[1:]
        require_settings(world, settings, [*inspect.signature(build).parameters, *own])
        built = build(**{name: value for name, value in settings.items() if name not in own})
        return self.environment(
            built.model, named_weights(built, weights), **{n: settings[n] for n in own if n in settings}
        )


single, vector = _Maker(TabularEnv), _Maker(TabularVectorEnv)


def register_worlds() -> None:
    for name, entry in WORLDS.items():
        gym.register(
            f"forage/{name}-v0",
            entry_point=f"{__name__}:single",
            vector_entry_point=f"{__name__}:vector",
            max_episode_steps=entry.time_limit,
            kwargs={"world": name},
        )
    pettingzoo.register("parallel", "forage/competition-v0", "forage_envs.competition_v0:parallel_env")
    pettingzoo.register("aec", "forage/competition-v0", "forage_envs.competition_v0:env")


def make_env(
    model: TabularModel, weights: Weights, *, max_episode_steps: int | None = None, **settings: Any
) -> gym.Env:
    """An environment of any model that pays the given weights; a fit will do."""
    spec = gym.envs.registration.EnvSpec(
        "forage/Tabular-v0", "forage_envs:TabularEnv", max_episode_steps=max_episode_steps
    )
    return gym.make(spec, model=model, weights=weights, **settings)
