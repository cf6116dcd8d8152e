"""How far a profile must fall to rule a value out, when there are few individuals.

The usual cutoff of 1.92 gives 90% intervals for the mean of 8 individuals, since maximum likelihood underestimates
their spread. These cutoffs are exact for n individuals whose values are known, and tend to the usual one as n grows.
"""

import math
from dataclasses import dataclass

from scipy import special

from irl.inference.dependence import INDEPENDENT_CUTOFF, LEVEL

_TAIL = (1 - LEVEL) / 2


@dataclass(frozen=True)
class Calibration:
    """For a value that all individuals share.

    Attributes:
        inflation: The factor on its variance, for learnt transitions or for individuals that the model lacks.
    """

    inflation: float

    def cutoff(self, direction: int) -> float:
        """Give the shortfall at the lower (−1) or the upper (+1) end of the interval."""
        return self.inflation * self._cutoff(direction)

    def p_value(self, shortfall: float) -> float:
        """Test the value at which the profile has this shortfall."""
        return self._p_value(max(shortfall, 0.0) / self.inflation)

    def _cutoff(self, direction: int) -> float:
        return INDEPENDENT_CUTOFF

    def _p_value(self, shortfall: float) -> float:
        return float(special.chdtrc(1, 2 * shortfall))


@dataclass(frozen=True)
class MeanCalibration(Calibration):
    """For a mean or an effect over n individuals. Its shortfall is n/2·log(1 + t²/df), with Student's t."""

    n: float
    degrees_of_freedom: float

    def _cutoff(self, direction: int) -> float:
        t = special.stdtrit(self.degrees_of_freedom, 1 - _TAIL)
        return self.n / 2 * math.log1p(t**2 / self.degrees_of_freedom)

    def _p_value(self, shortfall: float) -> float:
        return float(special.betainc(self.degrees_of_freedom / 2, 0.5, math.exp(-2 * shortfall / self.n)))


@dataclass(frozen=True)
class SpreadCalibration(Calibration):
    """For a spread. Its shortfall is n/2·(s − 1 − log s), where n·s is χ². Its test is one-sided."""

    n: int
    degrees_of_freedom: int

    def _cutoff(self, direction: int) -> float:
        ratio = special.chdtri(self.degrees_of_freedom, _TAIL if direction < 0 else 1 - _TAIL) / self.n
        return float(self.n / 2 * (ratio - 1 - math.log(ratio)))

    def _p_value(self, shortfall: float) -> float:
        if not shortfall:
            return 1.0
        # Lambert's W gives the ratio above 1 that has this shortfall. Beyond 700, the exponential would be 0.
        ratio = -special.lambertw(-math.exp(-min(1 + 2 * shortfall / self.n, 700)), k=-1).real
        return float(special.chdtrc(self.degrees_of_freedom, self.n * ratio))


def p_on_bounds(shortfall: float, n_on_bounds: int, n_others: int = 0, inflation: float = 1.0) -> float:
    """Test several values at once, some of which can move only one way. Each of those counts half the time."""
    if shortfall <= 0:
        return 1.0
    return sum(
        math.comb(n_on_bounds, n_moved)
        / 2**n_on_bounds
        * float(special.chdtrc(n_moved + n_others, 2 * shortfall / inflation))
        for n_moved in range(n_on_bounds + 1)
        if n_moved + n_others
    )
