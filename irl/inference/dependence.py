"""How far a profile must fall before a value is ruled out, when trials come in dependent clusters.

Between the two ends of the interval for independent trials, each cluster's change in log-likelihood is its score.
The leave-one-out variance of those scores, over what independence predicts, is the design effect. It is never taken
to narrow an interval. Degrees of freedom count clusters by their share of the information.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from irl.inference.evaluation import Clusters, Evaluation

LEVEL = 0.95
FEWEST_CLUSTERS = 5
INDEPENDENT_DROP = float(special.chdtri(1, 1 - LEVEL)) / 2


class Dependence(NamedTuple):
    design_effect: float = 0.0
    freedom: float = 1e9

    @property
    def drop(self) -> float:
        return max(
            INDEPENDENT_DROP, self.design_effect * float(special.stdtrit(self.freedom, (1 + LEVEL) / 2)) ** 2 / 2
        )

    def p_value(self, fall: float) -> float:
        """Of a fall in log-likelihood; below 1 − LEVEL exactly when the fall exceeds `drop`."""
        deviance = 2 * max(fall, 0)
        clustered = special.fdtrc(1, self.freedom, deviance / self.design_effect) if self.design_effect else 0
        return float(max(special.chdtrc(1, deviance), clustered))


def dependence(clusters: Clusters, low: Evaluation, high: Evaluation, both_cross: bool) -> Dependence:
    change = high.log_p - low.log_p
    by_situation = np.bincount(clusters.situation, np.exp((high.log_p + low.log_p) / 2) * change**2)
    information = clusters.counts @ by_situation[clusters.situation]
    if not information.sum() > 0:
        return Dependence()
    share, scores = information / information.sum(), clusters.counts @ change
    left_out = (scores - share * scores.sum()) / np.maximum(1 - share, 0.01)
    variance = float(left_out @ left_out) * (len(share) - 1) / len(share)
    # Two crossings measure the profile's real curvature, which differs from the expected if the model is wrong.
    predicted = 8 * INDEPENDENT_DROP if both_cross else float(information.sum())
    return Dependence(variance / predicted, max(1 / float(share @ share) - 1, 2))
