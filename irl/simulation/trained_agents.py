"""What an agent of Stable-Baselines3 needs in order to act as it did in training. The library is never imported."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium import Space, spaces

from forage_envs.crawling.simulator import Observation
from forage_envs.errors import InputError
from forage_envs.layout import Array

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecNormalize

_IMAGE_AXES = 3


def normaliser_of(agent: object) -> Callable[[Observation], Observation]:
    """Give what turns one observation or a batch into an agent's input. It never updates the agent's statistics."""
    normaliser = _vec_normalize(agent)
    if normaliser is None:
        return lambda observation: observation
    return lambda observation: normaliser.normalize_obs(observation)


def require_own_world(
    agent: object, observation_space: Space[Any], action_space: Space[Any], every_observation: Array | None = None
) -> None:
    """Refuse an agent that was made for another world, or has lost the statistics that it saw this one through.

    Args:
        agent: Any agent. What it does not record about its training is not checked.
        observation_space: That of the world in which it is to act.
        action_space: That of the same world.
        every_observation: (S, D) coordinates, if the world's observations are known to be these.
    """
    normaliser = _vec_normalize(agent)
    is_normalised = normaliser is not None and normaliser.norm_obs
    has_trained = getattr(agent, "num_timesteps", 0) > 0
    trained_on = getattr(agent if normaliser is None else normaliser.venv, "observation_space", observation_space)
    _require_same("observations", trained_on, observation_space)
    _require_same("actions", getattr(agent, "action_space", action_space), action_space)
    if normaliser is None:
        _require_no_lost_statistics(agent, observation_space)
    elif is_normalised and has_trained and _is_blank(normaliser.obs_rms):
        raise _lost_statistics("has a VecNormalize that has seen no observations")
    if every_observation is not None:
        _require_familiar(agent, every_observation, is_normalised)


def _vec_normalize(agent: object) -> "VecNormalize | None":
    return agent.get_vec_normalize_env() if hasattr(agent, "get_vec_normalize_env") else None


def _require_same(what: str, own: Space[Any], given: Space[Any]) -> None:
    if _outline(own) != _outline(given):
        raise InputError(f"The agent was made for another world: its {what} are {own}, and these are {given}.")


def _outline(space: Space[Any]) -> object:
    """Describe a space by what an agent depends on. Stable-Baselines3 reorders the axes of images by itself."""
    if isinstance(space, spaces.Dict):
        return {name: _outline(part) for name, part in space.items()}
    if isinstance(space, spaces.Box) and len(space.shape) == _IMAGE_AXES:
        return sorted(space.shape)
    if isinstance(space, spaces.Box):
        return space.low.astype(np.float32).tolist(), space.high.astype(np.float32).tolist()
    if isinstance(space, spaces.Discrete):
        return int(space.start), int(space.n)
    return space


def _is_blank(statistics: object) -> bool:
    parts = statistics.values() if isinstance(statistics, Mapping) else [statistics]
    return any(getattr(part, "count", 1) < 1 for part in parts)


def _require_no_lost_statistics(agent: object, space: Space[Any]) -> None:
    """A saved agent has no `VecNormalize`, but has its last observations, which can show that it had one."""
    if not isinstance(space, spaces.Box | spaces.Dict):
        return  # nothing else can be normalised
    # An on-policy agent records observations as they were before normalising only if it has a VecNormalize.
    if hasattr(agent, "rollout_buffer") and getattr(agent, "_last_original_obs", None) is not None:
        raise _lost_statistics("was trained with a VecNormalize that it no longer has")
    last_seen = getattr(agent, "_last_obs", None)
    if last_seen is not None and _is_out_of_bounds(last_seen, getattr(agent, "observation_space", space)):
        raise _lost_statistics("last saw observations outside their space, as it would have with a VecNormalize")


def _is_out_of_bounds(observations: Observation, space: Space[Any]) -> bool:
    if isinstance(space, spaces.Dict):
        return any(_is_out_of_bounds(observations[name], part) for name, part in space.items())
    return isinstance(space, spaces.Box) and bool(((observations < space.low) | (observations > space.high)).any())


def _require_familiar(agent: object, every_observation: Array, is_normalised: bool) -> None:
    """Coordinates lie within [0, 1] in a world of any size, so only the values that the agent saw tell worlds apart."""
    records = ["_last_original_obs"] if is_normalised else ["_last_original_obs", "_last_obs"]
    known = set(map(tuple, every_observation.astype(np.float32).tolist()))
    for record in records:
        seen = getattr(agent, record, None)
        if seen is not None and not known.issuperset(map(tuple, seen.tolist())):
            raise InputError(
                "The agent last saw coordinates that no state here has. It was trained in another world, or with a "
                "VecNormalize that it no longer has."
            )


def _lost_statistics(evidence: str) -> InputError:
    return InputError(
        f"The agent {evidence}. Give it the statistics of its training, with "
        "agent.set_env(VecNormalize.load(path, envs)). If only rewards were normalised, VecNormalize(envs, "
        "norm_obs=False) will do."
    )
