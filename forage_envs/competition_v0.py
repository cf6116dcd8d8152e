"""Foraging in competition, for PettingZoo. The agents are `dominant_0` and `subordinate_0`."""

from collections.abc import Mapping
from inspect import signature
from typing import Any

from pettingzoo import AECEnv
from pettingzoo.utils import parallel_to_aec

from forage_envs.envs.parallel import TabularParallelEnv
from forage_envs.errors import require_settings
from forage_envs.worlds.competition import competition_game
from forage_envs.worlds.moves import default_weights
from forage_envs.worlds.platforms import ArraySpec, as_array


def parallel_env(
    array: ArraySpec = "pentagon",
    weights: Mapping[str, float] | None = None,
    *,
    observation: str = "index",
    max_cycles: int = 100,
    render_mode: str | None = None,
    **settings: Any,
) -> TabularParallelEnv:
    """`weights` may name one role's, as `dominant.food`, or both, as `food`. `settings` go to `competition_game`."""
    require_settings("competition_v0", settings, [*signature(competition_game).parameters, "max_cycles", "observation"])
    game = competition_game(array, **settings)
    defaults = default_weights(as_array(array), game.feature_names, settings.get("stay_cost", 0.0))
    return TabularParallelEnv(
        game, weights or {}, defaults=defaults, observation=observation, max_cycles=max_cycles, render_mode=render_mode
    )


def env(*args: Any, **settings: Any) -> AECEnv:
    """The same game with turns. The second to act does not see the first's move."""
    return parallel_to_aec(parallel_env(*args, **settings))
