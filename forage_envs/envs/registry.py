"""The registered worlds. A new world is a builder and a line in this table."""

from collections.abc import Callable
from inspect import signature
from typing import NamedTuple, SupportsIndex

import gymnasium as gym
import pettingzoo
from gymnasium.envs.registration import EnvSpec

from forage_envs.envs.parallel import DEFAULT_MAX_CYCLES
from forage_envs.envs.rendering import METADATA
from forage_envs.envs.single import TabularEnv
from forage_envs.envs.tables import checked_time_limit, named_weights
from forage_envs.envs.types import Observation, Setting
from forage_envs.envs.vector import TabularVectorEnv
from forage_envs.errors import require_settings
from forage_envs.model import TabularModel, Weights, World
from forage_envs.worlds.binaryworld import binaryworld
from forage_envs.worlds.competition import foraging_competition
from forage_envs.worlds.foraging import foraging_alone
from forage_envs.worlds.gridworld import gridworld
from forage_envs.worlds.mountaincar import mountaincar
from forage_envs.worlds.objectworld import objectworld


class Entry(NamedTuple):
    """A world's builder, and the number of steps after which its episodes are truncated by default."""

    build: Callable[..., World]
    time_limit: int


WORLDS = {
    "ForagingAlone": Entry(foraging_alone, time_limit=100),
    "ForagingCompetition": Entry(foraging_competition, time_limit=100),
    "GridWorld": Entry(gridworld, time_limit=50),
    "ObjectWorld": Entry(objectworld, time_limit=50),
    "BinaryWorld": Entry(binaryworld, time_limit=50),
    "MountainCar": Entry(mountaincar, time_limit=200),
}


class _EntryPoint:
    """What Gymnasium calls. The environment takes the settings that it knows, and the builder takes the rest."""

    metadata = METADATA  # Gymnasium reads the render modes from here

    def __init__(self, env_class: type[TabularEnv] | type[TabularVectorEnv]) -> None:
        self.env_class = env_class

    def __call__(
        self, world: str, weights: Weights | None = None, **settings: Setting
    ) -> TabularEnv | TabularVectorEnv:
        build = WORLDS[world].build
        env_names = [name for name in signature(self.env_class).parameters if name != "model"]
        require_settings(world, settings, [*signature(build).parameters, *env_names])
        env_settings = {name: value for name, value in settings.items() if name in env_names}
        world_settings = {name: value for name, value in settings.items() if name not in env_names}
        if "max_episode_steps" in env_names and settings.get("max_episode_steps") is None:
            # `gym.make` takes None for the world's own limit, but `gym.make_vec` leaves that to us.
            env_settings["max_episode_steps"] = WORLDS[world].time_limit
        built = build(**world_settings)
        env = self.env_class(built.model, named_weights(built, {} if weights is None else weights), **env_settings)
        env.role = built.role
        return env


single = _EntryPoint(TabularEnv)
vector = _EntryPoint(TabularVectorEnv)


def register_worlds() -> None:
    """Give every world its Gymnasium ID, and the game its PettingZoo ID."""
    for name, entry in WORLDS.items():
        gym.register(
            f"forage/{name}-v0",
            entry_point=f"{__name__}:single",
            vector_entry_point=f"{__name__}:vector",
            max_episode_steps=entry.time_limit,
            kwargs={"world": name},
        )
    for kind in ("parallel", "aec"):
        entry_point = f"forage_envs.competition_v0:_{kind}_entry_point"
        pettingzoo.register(kind, "forage/competition-v0", entry_point, max_cycles=DEFAULT_MAX_CYCLES)


def make_env(
    model: TabularModel, weights: Weights, *, max_episode_steps: int | None = None, **settings: Setting
) -> gym.Env[Observation, SupportsIndex]:
    """Make a Gymnasium environment of any model.

    Args:
        model: The tables to sample.
        weights: A weight for each feature, by name (a fit will do) or in order.
        max_episode_steps: The number of steps after which an episode is truncated. With None or −1 there is no limit.
        **settings: `observation` and `render_mode`, as in `TabularEnv`, and the options of `gym.make`.

    Returns:
        A `TabularEnv` inside the wrappers that `gym.make` adds.

    Example:
        >>> model = TabularModel([[[1]]], [[1]], ["food"])
        >>> env = make_env(model, {"food": 5}, max_episode_steps=1)
        >>> state, info = env.reset(seed=0)
        >>> state, reward, terminated, truncated, info = env.step(0)
        >>> reward, terminated, truncated
        (5.0, False, True)
    """
    time_limit = checked_time_limit("max_episode_steps", max_episode_steps)
    spec = EnvSpec("forage/Tabular-v0", "forage_envs:TabularEnv", max_episode_steps=time_limit)
    return gym.make(spec, model=model, weights=weights, **settings)
