"""How well data that are yet to be collected would determine a scanned parameter."""

import math
from typing import NamedTuple

import numpy as np

from forage_envs.layout import Array
from irl.inference.evaluation import Objective
from irl.inference.failure import guarded
from irl.inference.profile import Profile
from irl.inference.scan import scan
from irl.inference.space import Space
from irl.progress import no_progress


class Precision(NamedTuple):
    """Two measures of a profile, each proportional to the amount of data.

    Attributes:
        information: The profile's curvature at the true value: one over the squared standard error.
        rival_shortfall: How far below the true value the best distant one lies, in log-likelihood; ∞ if none is
            distant. A second peak or a long shoulder makes it small, whatever the curvature.
    """

    information: float
    rival_shortfall: float


@np.errstate(all="ignore")  # an overflow at a trial point only rejects that point
def expected_precision(objective: Objective, space: Space, theta: Array, index: int, *, beyond: float) -> Precision:
    """Measure the profile of an expected log-likelihood.

    Args:
        objective: The log-likelihood of the data that `theta` leads one to expect, so that `theta` maximises it.
        space: The parameters' ranges. Those that are free are estimated alongside.
        theta: The true parameters.
        index: The scanned parameter of interest.
        beyond: How far a value must be from the true one to count as distant.

    Returns:
        The curvature at the true value, and the shortfall of its best distant rival.
    """
    profile = Profile(guarded(objective), space, index, theta)
    truth = profile.first
    scan(profile, no_progress)
    shortfalls = [truth.value - point.value for point in profile.points if abs(point.x - truth.x) > beyond]
    return Precision(truth.curvature, min(shortfalls, default=math.inf))
