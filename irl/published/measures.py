"""The papers' scores of a set of parameters."""

import numpy as np

from forage_envs.layout import Array
from forage_envs.model import TabularModel
from irl.data.trajectories import Trajectories
from irl.models.planner.planner import Planner
from irl.parameters.values import Params, as_vector
from irl.published.gradients import Demonstrated
from irl.simulation.behaviour import policy
from irl.simulation.exact import evaluate


def discounted_log_likelihood(
    model: TabularModel, data: Trajectories, params: Params, horizon: int | None = None
) -> float:
    """Σ γᵗ·log πₜ(a|s) (Zheng, Eq. 3.22). It is not normalised, so it is a score and not something to maximise."""
    return float(params["discount"] ** data.step @ Planner(horizon=horizon).scores(model, data, params))


def feature_differences(model: TabularModel, data: Trajectories, params: Params) -> dict[str, float]:
    """The data's mean discounted feature totals, less the stationary policy's (Tables 4.4, 4.5 and 5.8)."""
    shown = Demonstrated(model, data)
    differences = shown.time_indexed(as_vector(shown.parameters, params))[:-1]
    return dict(zip(model.feature_names, differences.tolist(), strict=True))


def value_difference(model: TabularModel, truth: Params, learnt: Params) -> Array:
    """In each state, the gap between the two optimal values, each under its own reward and discount."""
    ours, theirs = (evaluate(model, dict(params), _optimal(model, params)) for params in (truth, learnt))
    return np.abs(ours - theirs)


def policy_disagreement(model: TabularModel, truth: Params, learnt: Params) -> int:
    """The number of states where the learnt optimal policy may take an action that is not truly optimal."""
    return int(((_optimal(model, learnt) > 0) & (_optimal(model, truth) == 0)).any(axis=1).sum())


def _optimal(model: TabularModel, params: Params) -> Array:
    return policy(model, dict(params), optimal=True)
