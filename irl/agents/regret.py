"""How far a policy falls short of the best one, computed exactly in the task's tables."""

import math

import numpy as np
from scipy.special import xlogy

from forage_envs.layout import Array
from forage_envs.model import TabularModel
from irl.parameters.values import Params
from irl.simulation.behaviour import policy
from irl.simulation.exact import evaluate, occupancy

# Regret is undefined where the best policy leads a random one by no more than the sum of these two shares.
_NEGLIGIBLE_LEAD = 1e-4  # of their values at the start
_ROUNDING = 1e-9  # of the largest value in any state, since those at the start may be 0


def regret(task: TabularModel, params: Params, probabilities: Array, *, soft: bool = False) -> float:
    """Give (V* − V) / (V* − V_uniform) from the task's starts: 0 is optimal, 1 is random, and NaN is undefined.

    With `soft`, values include the entropy of the choices, so that the best policy is the noisy planner's.
    """
    optimal = policy(task, params, optimal=not soft)
    uniform = task.action_mask / task.action_mask.sum(axis=1, keepdims=True)
    tables = optimal, probabilities, uniform
    values = np.array([evaluate(task, params, table) for table in tables])
    returns = values @ task.initial
    if soft:
        returns += [_discounted_entropy(task, table, params["discount"]) for table in tables]
    best, earned, random = returns
    negligible = _NEGLIGIBLE_LEAD * max(abs(best), abs(random)) + _ROUNDING * np.abs(values).max()
    if best - random <= negligible:
        return math.nan
    return max(float((best - earned) / (best - random)), 0.0)


def _discounted_entropy(task: TabularModel, probabilities: Array, discount: float) -> float:
    return -float(xlogy(occupancy(task, probabilities, discount=discount), probabilities).sum())
