"""Estimates, statuses and confidence sets for any objective: the way into this package."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from forage_envs.layout import Array
from irl.inference import zero
from irl.inference.ascent import Budget
from irl.inference.curve import ProfileCurve
from irl.inference.dependence import INDEPENDENT_CUTOFF, Clusters
from irl.inference.evaluation import Evaluation, Objective
from irl.inference.failure import guarded
from irl.inference.intervals import ConfidenceSet, confidence_set
from irl.inference.maximum import MANY_WEIGHTS, Maximum, maximise
from irl.inference.penalised import maximise_penalised
from irl.inference.scan import peaks
from irl.inference.space import Space
from irl.inference.status import Status, moved_to, without_runaways
from irl.inference.working_values import modest_values
from irl.progress import Progress, no_progress

__all__ = ["MANY_WEIGHTS", "Estimation", "Status", "estimate"]

_SEARCH_SHARE = 0.4  # of the progress bar, when intervals follow the search for the maximum


@dataclass(frozen=True, eq=False)
class Estimation:
    """What the data say about each parameter. Parameters are known by their position in θ.

    Attributes:
        theta: The estimates. That of an unbounded or unidentified parameter is only a modest working value.
        log_likelihood: The log-likelihood at `theta`, without any ridge penalty.
        converged: Whether the searches for the maximum and for the ends of the intervals all converged.
        status: How far each estimate can be taken at face value.
        pieces: The 95% confidence set of each profiled parameter, as (low, high) intervals in increasing order.
        curves: The profile of each parameter that was scanned.
        lower_peaks: For each of those, θ at every peak of its profile but the highest.
        evaluation: The unpenalised objective at `theta`.
    """

    theta: Array
    log_likelihood: float
    converged: bool
    status: list[Status]
    pieces: dict[int, list[tuple[float, float]]]
    curves: dict[int, ProfileCurve]
    lower_peaks: dict[int, list[Array]]
    evaluation: Evaluation


@np.errstate(all="ignore")  # an overflow at a trial point only rejects that point
def estimate(
    objective: Objective,
    space: Space,
    *,
    profiled: Sequence[int],
    clusters: Clusters | None = None,
    ridge: float = 0.0,
    progress: Progress = no_progress,
) -> Estimation:
    """Maximise a log-likelihood, and profile some of its parameters.

    Args:
        objective: The log-likelihood. Its free parameters are always given within their bounds.
        space: The parameters' ranges, and which of them are free and which scanned.
        profiled: The free parameters that need a confidence set, in any order.
        clusters: The independent units of the data, if observations within one may be dependent.
        ridge: Subtracts ridge·Σθ²/2, over the weights that have no bounds, when choosing θ. What is determined, the
            confidence sets and the curves come from the likelihood alone.
        progress: Called with the fraction of the work that is done.

    Returns:
        The estimates, with a status for each parameter and a confidence set for each profiled one.

    Raises:
        InputError: If the data are impossible at `space.start`.

    Example:
        The mean of 25 observations that average 3, each with a variance of 1:

        >>> import numpy as np
        >>> from irl.inference.evaluation import Evaluation
        >>> def objective(theta):
        ...     return Evaluation(-25 * (theta[0] - 3) ** 2 / 2, -25 * (theta - 3), np.array([[25.0]]))
        >>> infinity = np.array([np.inf])
        >>> space = Space(np.zeros(1), -infinity, infinity, free=np.array([True]), scanned=np.array([False]))
        >>> result = estimate(objective, space, profiled=[0])
        >>> result.status, np.round(result.pieces[0], 2).tolist()
        (['estimated'], [[2.61, 3.39]])
    """
    objective = guarded(objective)
    # Scanned parameters come first, since their sets give the weights their starting points.
    order = sorted(set(profiled), key=lambda index: (not space.scanned[index], index))
    search_share = _SEARCH_SHARE if order else 1.0
    maximum = maximise(objective, space, Budget(), ridge=ridge, progress=lambda part: progress(search_share * part))

    status = list(maximum.identification.status)
    sets: dict[int, ConfidenceSet] = {}
    for done, index in enumerate(order, start=1):
        sets[index] = confidence_set(objective, space, maximum, index, clusters)
        if sets[index].pieces[0] == (space.lower[index], space.upper[index]):
            status[index] = "not_identified"  # nothing is ruled out, wherever the peak is
        if index in maximum.scans:
            least_value = maximum.evaluation.value - sets[index].dependence.cutoff
            status = without_runaways(status, maximum.scans[index], maximum.theta, least_value)
        progress(search_share + (1 - search_share) * done / len(order))

    converged = maximum.converged and all(result.converged for result in sets.values())
    if ridge:
        reliable_scans = maximum.scans if maximum.converged else {}
        shrunk = maximise_penalised(objective, space, ridge, maximum.theta, reliable_scans)
        theta, evaluation = shrunk.theta, shrunk.evaluation
        status = moved_to(status, space, theta)
        # If the unpenalised search gave up, no status or interval claims anything, and only the values are at stake.
        converged = shrunk.converged and (converged or maximum.gave_up)
    else:
        theta, evaluation = modest_values(objective, space, maximum, status)
    return Estimation(
        theta=theta,
        log_likelihood=float(evaluation.value),
        converged=bool(converged),
        status=status,
        pieces={index: result.pieces for index, result in sets.items()},
        curves={index: _curve(objective, maximum, index, sets.get(index), clusters) for index in maximum.scans},
        lower_peaks={index: [peak.theta for peak in peaks(scan)[1:]] for index, scan in maximum.scans.items()},
        evaluation=evaluation,
    )


def _curve(
    objective: Objective, maximum: Maximum, index: int, interval: ConfidenceSet | None, clusters: Clusters | None
) -> ProfileCurve:
    """Describe a scanned profile, with the test against 0 if its confidence set was found."""
    profile = maximum.scans[index]
    x = [point.x for point in profile.points]
    shortfall = [max(maximum.evaluation.value - point.value, 0.0) for point in profile.points]
    peak_positions = [peak.x for peak in peaks(profile)]
    if interval is None:
        return ProfileCurve(x, shortfall, INDEPENDENT_CUTOFF, peak_positions)
    dependence = interval.dependence
    p_zero = zero.p_zero(objective, profile, maximum.evaluation.value, dependence, clusters)
    p_below_zero = zero.p_below_zero(profile.points[0], dependence) if maximum.theta[index] == 0 else None
    return ProfileCurve(x, shortfall, dependence.cutoff, peak_positions, p_zero, p_below_zero)
