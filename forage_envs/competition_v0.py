"""Foraging in competition, for PettingZoo. The agents are `dominant_0` and `subordinate_0`.

`parallel_env` has both move at once, and `env` has them take turns.
"""

from collections.abc import Mapping
from functools import partial
from inspect import signature

from pettingzoo import AECEnv
from pettingzoo.utils import OrderEnforcingWrapper

from forage_envs.envs.parallel import TabularParallelEnv, TabularTurnEnv
from forage_envs.envs.tables import NO_TIME_LIMIT
from forage_envs.envs.types import Setting
from forage_envs.errors import require_settings
from forage_envs.worlds.competition import competition_game
from forage_envs.worlds.foraging_states import foraging_layout
from forage_envs.worlds.moves import DEFAULT_FEATURES, default_weights
from forage_envs.worlds.platforms import ArraySpec, as_array

__all__ = ["env", "parallel_env"]


def parallel_env(
    array: ArraySpec = "pentagon",
    weights: Mapping[str, float] | None = None,
    *,
    observation: str = "index",
    max_cycles: int | None = None,
    render_mode: str | None = None,
    **settings: Setting,
) -> TabularParallelEnv:
    """Make the environment in which two animals forage on one array, and move at the same time.

    Actions:
        Each agent names the platform to go to, by its index. Naming its own platform is staying. With `leave=True`,
        one more action ends its trial.

    Observations:
        Both agents see the whole state: where each of them is, and which platforms still hold food.

    Rewards:
        By default, 10.6 for each unit of food and −0.65 for each metre. The dominant takes the food when both arrive
        together.

    Start:
        Two different platforms, drawn as in `competition_game`. `reset(options={"start": ("C1", "C2")})` chooses
        them, with the dominant's first.

    Ending:
        Both agents terminate with the last food, and one terminates when it leaves. Both are truncated after
        `max_cycles` moves.

    Args:
        array: "pentagon", "z", a polygon's number of platforms, `{name: (x, y, food)}` or a `PlatformArray`.
        weights: Weights to pay in place of the defaults; a fit will do. `dominant.food` is one role's, and `food`
            is that of both.
        observation: "index" for the state's number, or "factored" for flags that mark the agent's own platform, the
            other's, and the platforms with food.
        max_cycles: The time limit, in moves: None for 100, or −1 for no limit.
        render_mode: "ansi", "rgb_array", "human" or None.
        **settings: `stay_cost`, `features`, `leave`, `speed` and `handling`, as in `competition_game`.

    Returns:
        A PettingZoo `ParallelEnv`. Its `game` holds the exact tables.

    Example:
        >>> env = parallel_env(weights={"food": 10, "distance": 0})
        >>> observations, infos = env.reset(options={"start": ("C1", "C4")})
        >>> observations, rewards, terminated, truncated, infos = env.step({"dominant_0": 4, "subordinate_0": 4})
        >>> rewards
        {'dominant_0': 10.0, 'subordinate_0': 0.0}
    """
    known = [*signature(competition_game).parameters, "max_cycles", "observation"]
    require_settings("competition_v0", settings, known)
    platforms = as_array(array)
    game = competition_game(platforms, **settings)
    defaults = default_weights(
        platforms,
        game.feature_names,
        features=settings.get("features", DEFAULT_FEATURES),
        stay_cost=foraging_layout(game).assumptions.stay_cost,
    )
    return TabularParallelEnv(
        game,
        {} if weights is None else weights,
        defaults=defaults,
        observation=observation,
        max_cycles=max_cycles,
        render_mode=render_mode,
    )


def env(*args: Setting, **settings: Setting) -> AECEnv:
    """Make the same game with turns. The second to act does not see the first's move.

    Args:
        *args: `array` and `weights`, as in `parallel_env`.
        **settings: The other arguments of `parallel_env`.

    Returns:
        A PettingZoo `AECEnv`.
    """
    return OrderEnforcingWrapper(TabularTurnEnv(parallel_env(*args, **settings)))


# What `pettingzoo.make` calls. It always passes a time limit, except when it is asked for none.
_parallel_entry_point = partial(parallel_env, max_cycles=NO_TIME_LIMIT)
_aec_entry_point = partial(env, max_cycles=NO_TIME_LIMIT)
