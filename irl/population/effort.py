"""How carefully a maximum is found. Each step up costs about twice as much."""

from typing import NamedTuple


class Effort(NamedTuple):
    """Tolerances that are all about as tight as each other.

    Attributes:
        gain: The rise in log-likelihood that a climb may leave.
        n_points: The size of each individual's sample.
        error: That of the polynomials, in an individual's log-likelihood. It moves that individual's values by at most
            as many standard errors.
    """

    gain: float
    n_points: int
    error: float


# For a maximum that is only a start, or that only says how far a p-value is below 0.05.
ROUGH = Effort(gain=0.1, n_points=256, error=0.4)
# For a point of a profile. The gain moves an end by 0.5% of the interval's half-width.
CLOSE = Effort(gain=0.02, n_points=1024, error=0.12)
# For the estimate itself.
FINAL = Effort(gain=0.003, n_points=1024, error=0.08)

_FEW_DIMENSIONS = 4
_POINTS_FOR_MANY = 4096  # in six dimensions, 1,024 points leave an error of 0.05 for each individual


def final_effort(n_dimensions: int) -> Effort:
    """Give the effort for an estimate, whose log-likelihood is reported."""
    return FINAL if n_dimensions <= _FEW_DIMENSIONS else FINAL._replace(n_points=_POINTS_FOR_MANY)
