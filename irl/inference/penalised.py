"""The global maximum of a likelihood less a ridge penalty.

A penalty can only lower a profile. So where the unpenalised profile has been scanned, and lies below the best
penalised point so far, there is no need to look again. That usually leaves a short stretch round the peak.
"""

from collections.abc import Mapping

import numpy as np

from forage_envs.layout import Array
from irl.inference.ascent import ROUGH, Budget, Optimum, ascend
from irl.inference.evaluation import Objective
from irl.inference.line_search import Trial
from irl.inference.maximum import is_reliable
from irl.inference.profile import Profile
from irl.inference.ridge import Ridge
from irl.inference.scan import range_above, rescan
from irl.inference.space import Space


def maximise_penalised(
    objective: Objective, space: Space, strength: float, guess: Array, unpenalised: Mapping[int, Profile]
) -> Optimum:
    """Find the penalised maximum.

    Args:
        objective: The log-likelihood.
        space: The parameters' ranges.
        strength: Of the penalty.
        guess: Where to start, unless the neutral start is higher.
        unpenalised: The profiles of the log-likelihood that have been scanned reliably, if any have.

    Returns:
        The maximum, whose evaluation is without the penalty.
    """
    penalised = Ridge(objective, space, strength)
    neutral_theta = space.clip(space.start)
    neutral = Trial(neutral_theta, penalised(neutral_theta))
    best = _higher(neutral, Trial(guess, penalised(guess)))
    profiles = []
    for index in np.flatnonzero(space.free & space.scanned).tolist():
        profile = Profile(penalised, space, index, best.theta, neutral.evaluation.value)
        low, high = float(space.lower[index]), float(space.upper[index])
        if index in unpenalised:
            low, high = range_above(unpenalised[index], profile.first.value)
        peak = rescan(profile, low, high)
        best = _higher(best, Trial(peak.theta, penalised(peak.theta)))
        profiles.append(profile)
    # A single scan has already found its peak precisely.
    searched = space.holding(space.scanned) if len(profiles) == 1 else space
    optimum = ascend(penalised, searched, best, Budget())
    converged = optimum.converged and all(is_reliable(profile, optimum.evaluation.value) for profile in profiles)
    return optimum._replace(evaluation=objective(optimum.theta), converged=converged)


def _higher(old: Trial, new: Trial) -> Trial:
    """Take the new point unless it is clearly lower, or could not be evaluated."""
    return new if new.evaluation.value > old.evaluation.value - ROUGH else old
