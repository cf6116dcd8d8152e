"""The global maximum of a likelihood.

Each scanned parameter's profile is scanned in turn, starting from the best point so far. A last, tight climb from the
highest point of all gives the estimates.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from forage_envs.errors import InputError
from forage_envs.layout import Array
from irl.inference.ascent import ROUGH, TIGHT, Budget, Optimum, ascend
from irl.inference.dependence import INDEPENDENT_CUTOFF
from irl.inference.evaluation import Evaluation, Objective
from irl.inference.identification import undetermined
from irl.inference.line_search import Trial
from irl.inference.profile import Profile
from irl.inference.ridge import Ridge
from irl.inference.scan import scan
from irl.inference.space import Space
from irl.inference.status import Identification, judge, nothing_identified
from irl.progress import Progress, no_progress, portion

MANY_WEIGHTS = 20  # above this, a profile costs enough that none is taken without need

_GUIDING_RIDGE = 1e-2  # a standard deviation of 10, which restrains only the weights that the data leave free
# With a ridge, an unpenalised scan only decides the statuses. One of many weights takes about a hundred trial points
# unless they run off, and then it takes thousands to show that little is determined.
_TRIALS_FOR_STATUSES = 400
_FAR_BELOW = 10 * INDEPENDENT_CUTOFF  # a point of a scan this far below the maximum need not have converged
_NEARLY_ON_BOUND = (
    1e-6  # the most that the gradient promises from the rest of the way, once a climb has crept up to one
)


@dataclass(frozen=True, eq=False)
class Maximum:
    """The unpenalised maximum, and what the search learnt on its way there.

    Attributes:
        theta: The estimates.
        evaluation: The objective there.
        converged: Whether every climb that bears on the estimates converged.
        identification: The status of each parameter.
        neutral_value: The log-likelihood at the neutral start.
        scans: The profile of each parameter that was scanned. Later searches add points to these.
        gave_up: Whether a scan exhausted its budget or could not go on, in which case nothing is known.
    """

    theta: Array
    evaluation: Evaluation
    converged: bool
    identification: Identification
    neutral_value: float
    scans: dict[int, Profile] = field(default_factory=dict)
    gave_up: bool = False


def maximise(
    objective: Objective, space: Space, budget: Budget, *, ridge: float = 0.0, progress: Progress = no_progress
) -> Maximum:
    """Find the unpenalised maximum. `budget` is for climbs outside the scans, and `ridge` only shortens the search."""
    start = _neutral_start(objective, space)
    neutral_value = start.evaluation.value
    start = _with_shares_held(objective, space, start, budget)
    known_flat = np.zeros(len(space.free), bool)
    searched = space
    trials = None
    if np.count_nonzero(space.free & ~space.scanned) > MANY_WEIGHTS:
        # A scan is costly here, and pointless for a parameter that the weights can mimic exactly.
        rough = _fit_weights_roughly(objective, space, start, budget, ridge)
        start = Trial(rough.theta, rough.evaluation)
        known_flat = undetermined(rough.evaluation, among=space.free).flat
        if ridge and known_flat[space.free].all():
            return Maximum(rough.theta, rough.evaluation, rough.converged, nothing_identified(space), neutral_value)
        searched = space.holding(known_flat & space.scanned)
        trials = _TRIALS_FOR_STATUSES if ridge else None

    scans, start = _scan_each(objective, searched, start, neutral_value, trials, progress)
    if ridge and _any_gave_up(scans):
        return Maximum(*start, False, nothing_identified(space), neutral_value, scans, gave_up=True)
    if len(scans) == 1:
        searched = searched.holding(searched.scanned)  # its scan has already found the peak precisely
    optimum = ascend(objective, searched, start, budget)
    theta, evaluation = _settle_on_bounds(objective, searched, Trial(optimum.theta, optimum.evaluation))
    for profile in scans.values():
        profile.adopt(theta)

    if _any_gave_up(scans):
        return Maximum(theta, evaluation, False, nothing_identified(space), neutral_value, scans, gave_up=True)
    converged = optimum.converged and all(is_reliable(profile, evaluation.value) for profile in scans.values())
    identification = judge(space, Trial(theta, evaluation), scans, known_flat)
    return Maximum(theta, evaluation, converged, identification, neutral_value, scans)


def _with_shares_held(objective: Objective, space: Space, start: Trial, budget: Budget) -> Trial:
    """Climb first in the other weights. While they are neutral a share has no effect, and could be sent anywhere."""
    if not space.shares.any():
        return start
    optimum = ascend(objective, space.holding(space.shares | space.scanned), start, budget, tolerance=ROUGH)
    return Trial(optimum.theta, optimum.evaluation)


def _neutral_start(objective: Objective, space: Space) -> Trial:
    theta = space.clip(space.start)
    evaluation = objective(theta)
    if evaluation.has_failed:
        raise InputError("The likelihood overflows at the starting values. Rescale any huge feature or fixed value.")
    if not evaluation.allows_data:
        raise InputError("The data are impossible at the starting values. Start where their probability is above 0.")
    return Trial(theta, evaluation)


def _any_gave_up(scans: dict[int, Profile]) -> bool:
    return any(profile.budget.exhausted for profile in scans.values())


def _fit_weights_roughly(objective: Objective, space: Space, start: Trial, budget: Budget, ridge: float) -> Optimum:
    """Climb in the weights alone. A ridge guides the climb, but the evaluation that is returned is unpenalised.

    Without one, weights that have run off would drown every other effect, and anything would seem to mimic them.
    """
    weights_only = space.holding(space.scanned)
    penalised = Ridge(objective, space, ridge or _GUIDING_RIDGE)
    optimum = ascend(penalised, weights_only, Trial(start.theta, penalised(start.theta)), budget, tolerance=ROUGH)
    return optimum._replace(evaluation=objective(optimum.theta))


def _scan_each(
    objective: Objective, space: Space, start: Trial, neutral_value: float, trials: int | None, progress: Progress
) -> tuple[dict[int, Profile], Trial]:
    """Give the profile of every free scanned parameter, and the highest point on any."""
    if not space.has_free_scanned:
        return {}, start
    indices = np.flatnonzero(space.free & space.scanned).tolist()
    scans = {}
    theta = start.theta
    best_value = -math.inf
    for done, index in enumerate(indices):
        scans[index] = Profile(objective, space, index, theta, neutral_value, trials=trials)
        peak = scan(scans[index], portion(progress, done, len(indices)))
        if peak.value > best_value + ROUGH:
            best_value = peak.value
            theta = peak.theta
    highest = Trial(theta, objective(theta))
    if highest.evaluation.has_failed:
        scans[indices[0]].budget.give_up()
        return scans, start
    return scans, highest


def _settle_on_bounds(objective: Objective, space: Space, best: Trial) -> Trial:
    """Put each weight on the bound that it is heading for, if that loses nothing.

    A climb only approaches a bound at which the information becomes infinite, as a probability's does, or 0.
    """
    if not space.is_constrained:
        return best
    gradient = best.evaluation.gradient
    ahead = np.where(gradient > 0, space.upper, space.lower)
    for index in np.flatnonzero(space.free & ~space.scanned & np.isfinite(ahead)):
        if 0 < gradient[index] * (ahead[index] - best.theta[index]) < _NEARLY_ON_BOUND:
            theta = best.theta.copy()
            theta[index] = ahead[index]
            on_bound = objective(theta)
            if on_bound.value > best.evaluation.value - TIGHT:
                best = Trial(theta, on_bound)
    return best


def is_reliable(profile: Profile, maximum: float) -> bool:
    """Say whether a scan ran to its end, and converged wherever that bears on the maximum."""
    if profile.budget.exhausted:
        return False
    if profile.highest().value > maximum + INDEPENDENT_CUTOFF:
        return False  # the last climb lost the peak
    return all(point.converged or point.value < maximum - _FAR_BELOW for point in profile.points)
