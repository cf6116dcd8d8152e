"""How many individuals, with how many trials each, give a population's median to a wanted precision.

Work on the link scales, where individuals have the covariance Σ. One whose trials each hold the information I tells
W = (Σ + (n·I)⁻¹)⁻¹ about the median in n trials. With N individuals, the median's covariance is the inverse of N times
the mean of W over the population. As Σ is estimated too, the interval uses Student's t with N − 1 degrees of freedom.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import special

from forage_envs.layout import Array
from irl.inference.dependence import LEVEL
from irl.parameters.links import from_link, link_slope, to_link
from irl.simulation.population import Population

_N_POINTS = 64  # quasi-random individuals; 16 times as many move a half-width by under 1%
_SEED = 0  # any constant, so that the same call gives the same numbers
_DAMPING = 1e-10  # added to a unit diagonal, so that the information has an inverse even along a flat direction


@dataclass(frozen=True, eq=False)
class MedianPrecision:
    """The half-width of the 95% interval of a population's median, in studies of any size.

    Attributes:
        population: The individuals. A parameter without a spread stays on its own scale, as it may be on a bound.
        informations: The information in one trial, for each of some individuals that stand for the population.
        wanted: The positions of the parameters of interest. The least precise one counts.
    """

    population: Population
    informations: Array
    wanted: Sequence[int]

    @classmethod
    def of(cls, population: Population, information_at: Callable[[Array], Array], wanted: Sequence[int]) -> Self:
        """Take the information in one trial at values all over the population."""
        from scipy.stats import qmc

        parameters = population.parameters
        is_inside = [np.isfinite(to_link(*pair)) for pair in zip(parameters, population.median, strict=True)]
        population = replace(population, spread=np.where(is_inside, population.spread, 0.0))
        normals = qmc.MultivariateNormalQMC(np.zeros(len(parameters)), seed=_SEED).random(_N_POINTS)
        informations = []
        for theta in population.values_at(normals):
            slopes = np.where(population.spread > 0, list(map(link_slope, parameters, theta, strict=True)), 1.0)
            informations.append(information_at(theta) * np.outer(slopes, slopes))
        return cls(population, np.array(informations), wanted)

    def half_width(self, individuals: int, trials_each: float) -> float:
        """Predict the half-width, on the parameter's own scale. `trials_each` may be infinite."""
        t = special.stdtrit(individuals - 1, (1 + LEVEL) / 2)
        margins = t * np.sqrt(self._variances_of_one(trials_each) / individuals)
        return max(self._on_own_scale(index, margins[index]) for index in self.wanted)

    def _variances_of_one(self, trials_each: float) -> Array:
        """Give the variance of each median, times the number of individuals."""
        between = self.population.covariance
        if math.isinf(trials_each):
            return between.diagonal()
        within = trials_each * self.informations
        identity = np.eye(len(between))
        # This form of W needs no inverse of Σ or of I, either of which may be singular.
        information = np.linalg.solve(identity + within @ between, within).mean(axis=0)
        diagonal = information.diagonal()
        scale = np.sqrt(np.where(diagonal > 0, diagonal, 1))
        inverse = np.linalg.inv(information / np.outer(scale, scale) + _DAMPING * identity)
        variances: Array = inverse.diagonal() / scale**2
        return variances

    def _on_own_scale(self, index: int, margin: float) -> float:
        if not self.population.spread[index]:
            return float(margin)
        parameter = self.population.parameters[index]
        median = to_link(parameter, self.population.median[index])
        low, high = from_link(parameter, [median - margin, median + margin])
        return float(high - low) / 2


def least_count(is_enough: Callable[[int], bool], counts: range) -> int | None:
    """Find the first count that is enough, given that all the later ones are too."""
    place = bisect_left(counts, True, key=is_enough)
    return counts[place] if place < len(counts) else None
