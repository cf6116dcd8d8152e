"""Maximum-entropy inverse reinforcement learning that estimates the discount as well as the reward.

Names load on first use, so that a command pays only for what it runs.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "forage_envs.errors": ["InputError"],
    "irl.trajectories": ["Trajectories"],
    "irl.results.fit": ["Fit"],
    "irl.fitting": ["fit", "log_likelihood", "differentiate"],
    "irl.simulation": ["policy", "simulate", "rollout", "evaluate", "occupancy"],
    "irl.field.alone": ["read_trials"],
    "irl.field.arrays": ["read_array"],
    "irl.field.contests": ["read_ethograms"],
    "irl.field.decisions": ["read_decisions"],
    "irl.play": ["Play"],
    "irl.competition.levels": ["level_policy", "simulate_play"],
    "irl.competition.ladder": ["fit_ladder", "empirical_competitor"],
    "irl.competition.joint": ["fit_joint"],
    "irl.studies.comparison": ["compare", "compare_roles"],
    "irl.studies.design": ["plan"],
    "irl.studies.prediction": ["validate", "route_frequencies"],
    "irl.studies.ranking": ["compare_models"],
    "irl.studies.refitting": ["fit_individuals"],
    "irl.studies.resampling": ["bootstrap"],
    "irl.reporting.page": ["report"],
    "irl.interop.episodes": ["collect"],
}
_NEED_EXTRAS = {
    "irl.interop.minari": ["from_minari", "to_minari"],
    "irl.agents.checking": ["check"],
    "irl.agents.training": ["train", "agent_policy"],
    "irl.agents.vec_env": ["make_vec_env"],
    "irl.competition.checking": ["check_game"],
}
_HOME_OF = {name: module for module, names in (_HOMES | _NEED_EXTRAS).items() for name in names}
__all__ = [name for names in _HOMES.values() for name in names]  # a star import must work without the extras


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'irl' has no attribute {name!r}")
    found = globals()[name] = getattr(import_module(_HOME_OF[name]), name)
    return found


def __dir__() -> list[str]:
    return __all__
