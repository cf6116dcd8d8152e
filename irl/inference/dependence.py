"""How far below its maximum a profile must be to rule a value out, when the data come in dependent clusters.

For independent observations the *cutoff* is χ²₁/2 = 1.92. A cluster's *score* is its change in log-likelihood between
the two ends of that interval. The *design effect* D is the leave-one-out variance of the total score, over the variance
that independence predicts. The cutoff becomes D·t²/2 if that is larger, so clusters never narrow an interval. Student's
t has 1/Σh² − 1 degrees of freedom, where h is each cluster's share of the information.
"""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple, override

import numpy as np
from scipy import sparse, special

from forage_envs.layout import Array
from irl.inference.evaluation import ChoiceEvaluation, Evaluation

LEVEL = 0.95
FEWEST_CLUSTERS = 5  # fewer say too little about their own variance, and the observations count as independent
INDEPENDENT_CUTOFF = float(special.chdtri(1, 1 - LEVEL)) / 2
Z = math.sqrt(2 * INDEPENDENT_CUTOFF)  # standard errors in half of a 95% interval

_FEWEST_DEGREES = 2  # t is 4.3 here; it is 12.7 at 1, and grows without limit as one cluster comes to dominate
_LEAST_REMAINDER = 0.01  # of the information, once a cluster is left out; it keeps a divisor away from 0


class Scores(NamedTuple):
    """What each of G clusters says about a move from one point to another.

    Attributes:
        change: The change in each cluster's log-likelihood, of shape (G,).
        information: The variance of each change if the cluster's observations were independent. For a move s, that is
            about s·I·s with the cluster's own information I.
    """

    change: Array
    information: Array


class Clusters(ABC):
    """The independent units of the data, such as individuals, within which observations may be dependent."""

    @property
    @abstractmethod
    def count(self) -> int:
        """The number of clusters."""

    @abstractmethod
    def scores(self, low: Evaluation, high: Evaluation) -> Scores:
        """Score the move from `low` to `high`. Both are exactly as the objective returned them."""

    def gain_from_own_values(self, at: Evaluation, own: Array) -> float:
        """Predict the rise in log-likelihood if each cluster had its own value of the flagged parameters.

        It is 0 for clusters that cannot say.
        """
        return 0.0


class ChoiceClusters(Clusters):
    """Clusters of counted choices, for an objective that returns a `ChoiceEvaluation`.

    Args:
        counts: How often each cluster chose each cell, of shape (G, C).
        situation: The number of each cell's situation, of shape (C,).
    """

    def __init__(self, counts: sparse.csr_array, situation: Array) -> None:
        self.counts = counts
        self.situation = situation

    @property
    @override
    def count(self) -> int:
        return int(self.counts.shape[0])

    @override
    def scores(self, low: Evaluation, high: Evaluation) -> Scores:
        if not (isinstance(low, ChoiceEvaluation) and isinstance(high, ChoiceEvaluation)):
            raise TypeError("ChoiceClusters need an objective that returns a ChoiceEvaluation.")
        change = high.log_p - low.log_p
        midway_probability = np.exp((high.log_p + low.log_p) / 2)
        variance_by_situation = np.bincount(self.situation, midway_probability * change**2)
        return Scores(self.counts @ change, self.counts @ variance_by_situation[self.situation])

    @override
    def gain_from_own_values(self, at: Evaluation, own: Array) -> float:
        assert isinstance(at, ChoiceEvaluation)
        slopes = at.slopes[own].T
        n_cells = len(self.situation)
        by_situation = sparse.csr_array((np.ones(n_cells), (np.arange(n_cells), self.situation)))
        visits = self.counts @ by_situation
        weighted = slopes * np.exp(at.log_p)[:, None]
        gradients = self.counts @ slopes
        informations = np.stack([visits @ (by_situation.T @ (weighted * one[:, None])) for one in slopes.T], axis=1)
        # One step of Fisher scoring for each cluster gains g·I⁻¹·g / 2.
        return float(np.einsum("gi,gij,gj->", gradients, np.linalg.pinv(informations, hermitian=True), gradients)) / 2


class Dependence(NamedTuple):
    """A design effect with its degrees of freedom. The default, of 0, leaves the observations independent."""

    design_effect: float = 0.0
    degrees_of_freedom: float = np.inf

    @property
    def cutoff(self) -> float:
        """The shortfall in log-likelihood at the ends of an interval."""
        if not self.design_effect:
            return INDEPENDENT_CUTOFF
        t = float(special.stdtrit(self.degrees_of_freedom, (1 + LEVEL) / 2))
        return max(INDEPENDENT_CUTOFF, self.design_effect * t**2 / 2)

    def p_value(self, shortfall: float) -> float:
        """Test a shortfall in log-likelihood. The result is below 1 − LEVEL exactly when it exceeds the cutoff."""
        deviance = 2 * max(shortfall, 0)
        independent = float(special.chdtrc(1, deviance))
        if not self.design_effect:
            return independent
        return max(independent, float(special.fdtrc(1, self.degrees_of_freedom, deviance / self.design_effect)))


def measure_dependence(scores: Scores, *, both_at_cutoff: bool) -> Dependence:
    """Find the design effect from the scores between an interval's ends, which may both lie at the usual cutoff."""
    information = float(scores.information.sum())
    if not information > 0:
        return Dependence()
    share = scores.information / information
    residuals = scores.change - share * scores.change.sum()
    left_out = residuals / np.maximum(1 - share, _LEAST_REMAINDER)
    variance = float(left_out @ left_out) * (len(share) - 1) / len(share)
    # A parabola that is c below its peak at both ends has curvature × width² = 8c. That measures the profile's real
    # curvature, which differs from the expected one if the model is wrong.
    predicted = 8 * INDEPENDENT_CUTOFF if both_at_cutoff else information
    effective_count = 1 / float(share @ share)
    return Dependence(variance / predicted, max(effective_count - 1, _FEWEST_DEGREES))
