"""A log-likelihood at one point, with what the search needs to know about it there.

Notation: θ is the vector of P parameters, ℓ(θ) the log-likelihood, g its gradient and I the Fisher information. An
*objective* maps θ to an `Evaluation`. Nothing changes an evaluation once it is made, so an objective may cache them.
"""

import math
from collections.abc import Callable
from typing import override

import numpy as np

from forage_envs.layout import Array

IMPOSSIBLE = -1e300  # a log-probability in place of −∞, so that a count of 0 times it is 0
_LEAST_POSSIBLE = IMPOSSIBLE / 10  # arithmetic may have moved an impossible value a little


def is_possible(log_p: Array) -> Array:
    """Tell real log-probabilities from `IMPOSSIBLE`."""
    return log_p > _LEAST_POSSIBLE


class Evaluation:
    """A log-likelihood of whatever kind, at one point. Use it as it is, or subclass it to tell the search more.

    Args:
        value: ℓ(θ). It may be −∞ where θ rules out the data, as a Poisson rate of 0 does.
        gradient: g, of shape (P,).
        information: I, of shape (P, P): the expected curvature, or any positive semi-definite estimate of it.
            Both must be finite wherever the value is, even on a bound.
        design: A (P, P) matrix D such that a step s changes a typical observation's log-odds, or other linear
            predictor, by √(s·D·s). In a regression it is XᵀX/n. Unlike I, it does not vanish where the outcomes are
            certain, which is how a parameter is found to be unbounded. Without it I stands in, and none is.
    """

    def __init__(self, value: float, gradient: Array, information: Array, design: Array | None = None) -> None:
        self.value = value
        self.gradient = gradient
        self.information = information
        self._design = information if design is None else design

    @property
    def allows_data(self) -> bool:
        """Whether the data are possible here. If they are not, the derivatives mean nothing."""
        return self.value > _LEAST_POSSIBLE

    @property
    def has_failed(self) -> bool:
        """Whether the log-likelihood could not be computed here."""
        return math.isnan(self.value)

    def design(self) -> Array:
        """Give the design matrix D."""
        return self._design

    def effects(self) -> Array | None:
        """Give the most that a unit of each parameter moves any log-probability. Without it, no step is damped."""
        return None

    def shift(self, step: Array) -> float:
        """Say about how far a step would move the log-probabilities."""
        return math.sqrt(max(float(step @ self.design() @ step), 0.0))

    def trust_radius(self) -> float:
        """Give the largest shift that is worth trying in one step."""
        return math.inf

    def reparametrised(self, jacobian: Array) -> Evaluation:
        """Give the same point with its derivatives in terms of φ, where θ = jacobian·φ."""
        return Evaluation(
            self.value,
            gradient=self.gradient @ jacobian,
            information=jacobian.T @ self.information @ jacobian,
            design=jacobian.T @ self.design() @ jacobian,
        )


class ChoiceEvaluation(Evaluation):
    """The multinomial log-likelihood of counted choices. A *cell* is one option in one situation, and there are C.

    Args:
        log_p: The log-probability of each cell, of shape (C,), with `IMPOSSIBLE` in place of −∞.
        slopes: The derivatives of `log_p` by each parameter, of shape (P, C).
        counts: How often each cell was chosen.
        totals: How many choices were made in each cell's situation; 0 for an option that is not allowed.
    """

    def __init__(self, log_p: Array, slopes: Array, counts: Array, totals: Array) -> None:
        self.log_p = log_p
        self.slopes = slopes
        self.counts = counts
        self.totals = totals
        self.value = float(counts @ log_p)
        self.gradient = slopes @ counts
        weighted = slopes * np.sqrt(totals * np.exp(log_p))
        self.information = weighted @ weighted.T

    @override
    def design(self) -> Array:
        # The information per choice, with every option given the same weight however unlikely it is.
        weighted = self.slopes * np.sqrt(self.totals / self.totals.sum())
        design: Array = weighted @ weighted.T
        return design

    @override
    def effects(self) -> Array:
        effects: Array = np.abs(self.slopes).max(axis=1, where=self.totals > 0, initial=0)
        return effects

    @override
    def shift(self, step: Array) -> float:
        return float(np.abs(step @ self.slopes).max(where=self.totals > 0, initial=0))

    @override
    def trust_radius(self) -> float:
        # Twice the longest odds against any option is enough to reverse them.
        available = (self.totals > 0) & is_possible(self.log_p)
        return -2 * float(self.log_p.min(where=available, initial=0))

    @override
    def reparametrised(self, jacobian: Array) -> ChoiceEvaluation:
        return ChoiceEvaluation(self.log_p, jacobian.T @ self.slopes, self.counts, self.totals)


Objective = Callable[[Array], Evaluation]
