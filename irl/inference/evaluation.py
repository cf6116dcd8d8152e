"""A multinomial log-likelihood at one point, with its gradient and expected information."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from forage_envs.layout import Array

IMPOSSIBLE = -1e300  # a log-probability in place of −∞, so that a count of 0 times it is 0


def is_possible(log_p: Array) -> Array:
    return log_p > IMPOSSIBLE / 10


class Evaluation:
    """Over C cells: log-probabilities, their (P, C) slopes, the counts, and the count of each cell's situation."""

    def __init__(self, log_p: Array, slopes: Array, counts: Array, totals: Array) -> None:
        self.log_p, self.slopes, self.counts, self.totals = log_p, slopes, counts, totals
        self.value = float(counts @ log_p)
        self.gradient = slopes @ counts
        weighted = slopes * np.sqrt(totals * np.exp(log_p))
        self.information = weighted @ weighted.T

    def shift(self, step: Array) -> float:
        """About the most that a step would change any log-probability."""
        return float(np.abs(step @ self.slopes).max(where=self.totals > 0, initial=0))

    def spread(self) -> float:
        """The largest log-odds against any possible choice."""
        return -float(self.log_p.min(where=(self.totals > 0) & is_possible(self.log_p), initial=0))

    def design(self) -> Array:
        """The information per choice if all options were equally likely: it survives where choices are certain."""
        weighted = self.slopes * np.sqrt(self.totals / self.totals.sum())
        return weighted @ weighted.T


Objective = Callable[[Array], Evaluation]


class Clusters(NamedTuple):
    """The counts of each group of dependent trials."""

    counts: sparse.csr_array  # (G, C)
    situation: Array  # (C,)


def penalised(objective: Objective, ridge: Array) -> Objective:
    """The objective less ½·Σ ridge·θ²."""

    def evaluate(theta: Array) -> Evaluation:
        found = objective(theta)
        found.value -= float(ridge @ theta**2) / 2
        found.gradient -= ridge * theta
        found.information += np.diag(ridge)
        return found

    return evaluate
