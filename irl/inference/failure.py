"""Points at which an objective breaks down.

A search tries wild points, where a planner may not converge or a sum may overflow. Such a point is neither good nor
impossible: its log-likelihood is unknown, and is given as NaN. No comparison prefers NaN, so a climb steps back from
it. A search that has to start from one gives up, and says so.
"""

import math

import numpy as np

from forage_envs.layout import Array
from irl.inference.evaluation import Evaluation, Objective


def guarded(objective: Objective) -> Objective:
    """Give an objective that answers NaN where this one raises an `ArithmeticError`, or overflows."""

    def evaluate(theta: Array) -> Evaluation:
        try:
            evaluation = objective(theta)
        except ArithmeticError:
            return _failure(len(theta))
        if evaluation.allows_data and not _is_finite(evaluation):
            return _failure(len(theta))
        return evaluation

    return evaluate


def _is_finite(evaluation: Evaluation) -> bool:
    # An infinity or a NaN in any of the three shows in this one number, which is much quicker than testing each.
    return math.isfinite(evaluation.value + evaluation.information.dot(evaluation.gradient).dot(evaluation.gradient))


def _failure(n_parameters: int) -> Evaluation:
    return Evaluation(math.nan, np.zeros(n_parameters), np.zeros((n_parameters, n_parameters)))
