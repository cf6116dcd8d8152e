"""Whether a profile's lower peaks are clearly lower.

Two peaks are two different accounts of the choices. A likelihood-ratio cutoff assumes that one of them is exactly
right, whereas the scatter of their difference from trial to trial assumes nothing (Vuong 1989).
"""

from dataclasses import replace

import numpy as np

from forage_envs.layout import Array
from irl.fitting.units import lead
from irl.inference.estimation import Estimation
from irl.models.likelihood import Likelihood


def with_close_peaks(result: Estimation, likelihood: Likelihood) -> Estimation:
    """Mark the lower peaks that trail the estimate by less than the noise between trials."""
    if not any(result.lower_peaks.values()):
        return result
    best = likelihood.trial_scores(result.theta)

    def is_close(theta: Array) -> bool:
        gap = lead(best, likelihood.trial_scores(theta), sizes=np.ones(len(best)))
        return gap.total <= gap.margin

    curves = {}
    for index, curve in result.curves.items():
        close = [x for x, theta in zip(curve.peaks[1:], result.lower_peaks[index], strict=True) if is_close(theta)]
        curves[index] = replace(curve, close_peaks=tuple(close))
    return replace(result, curves=curves)
