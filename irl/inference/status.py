"""How far each estimate can be taken at face value.

estimated        an ordinary maximum
at_bound         the maximum is at an end of the parameter's range
unbounded        the likelihood keeps rising as the parameter goes to infinity
not_identified   other values fit as well
fixed            the parameter was not free
"""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np

from forage_envs.layout import Array
from irl.inference.ascent import ROUGH
from irl.inference.dependence import INDEPENDENT_CUTOFF
from irl.inference.identification import undetermined
from irl.inference.line_search import Trial
from irl.inference.profile import Profile
from irl.inference.runaway import runaway_weights
from irl.inference.scan import ALMOST_ZERO, diverging_weights
from irl.inference.space import Space

Status = Literal["estimated", "at_bound", "unbounded", "not_identified", "fixed"]
UNDETERMINED: tuple[Status, ...] = ("unbounded", "not_identified")  # the value is only a working one

_BESIDE_BOUND = 0.01  # points of a scan this near its bound may tie with it, however firmly the data prefer it
_PRESSING_GAIN = 1e-6  # from crossing a bound; far more than a converged climb leaves to a weight that is indifferent


class Identification(NamedTuple):
    """Each parameter's status, and which parameters can be traded against others at no cost."""

    status: list[Status]
    flat: Array


def nothing_identified(space: Space) -> Identification:
    """Give the verdict that no free parameter has an estimate."""
    return Identification(["not_identified" if free else "fixed" for free in space.free], space.free)


def judge(space: Space, maximum: Trial, scans: Mapping[int, Profile], known_flat: Array) -> Identification:
    """Judge the parameters at the maximum, given the profiles that were scanned and those already known to be flat."""
    if known_flat[space.free].all():
        return nothing_identified(space)
    theta, evaluation = maximum
    at_bound = _at_bound(space, theta)
    # A parameter pressed against its bound is held there by the data, whatever its information says.
    pressed = _pressed(space, maximum, scans, at_bound)
    never_scanned = known_flat & space.scanned
    flat, saturated = undetermined(evaluation, among=space.free & ~pressed & ~never_scanned)
    flat = flat | known_flat

    unidentified = flat.copy()
    for index, profile in scans.items():
        if theta[index] == ALMOST_ZERO:
            saturated |= diverging_weights(profile)
        if _rules_nothing_out(profile, evaluation.value):
            unidentified |= diverging_weights(profile)
            unidentified[index] = True

    status = [
        _status(space, index, theta[index], unidentified[index], saturated[index], at_bound[index])
        for index in range(len(theta))
    ]
    for profile in scans.values():
        status = without_runaways(status, profile, theta, evaluation.value - INDEPENDENT_CUTOFF)
    return Identification(status, flat)


def without_runaways(status: list[Status], profile: Profile, theta: Array, least_value: float) -> list[Status]:
    """Withdraw the estimate of each weight that has run off along a profile, which is plausible to `least_value`."""
    has_run_off = runaway_weights(profile, theta, least_value, is_undetermined=status[profile.index] in UNDETERMINED)
    return [
        "not_identified" if verdict == "estimated" and ran else verdict
        for verdict, ran in zip(status, has_run_off, strict=True)
    ]


def moved_to(status: list[Status], space: Space, theta: Array) -> list[Status]:
    """Say which estimates are on a bound, once a penalty has moved them to θ. It determines nothing new."""
    at_bound = _at_bound(space, theta)
    moved = list(status)
    for index, verdict in enumerate(status):
        if verdict in ("estimated", "at_bound"):
            moved[index] = "at_bound" if at_bound[index] else "estimated"
    return moved


def _at_bound(space: Space, theta: Array) -> Array:
    flags: Array = (theta <= np.where(space.scanned, ALMOST_ZERO, space.lower)) | (theta >= space.upper)
    return flags


def _status(space: Space, index: int, value: float, unidentified: bool, saturated: bool, at_bound: bool) -> Status:
    if not space.free[index]:
        return "fixed"
    if unidentified or (saturated and space.scanned[index]):
        return "not_identified"
    if at_bound:
        return "at_bound"
    if not saturated:
        return "estimated"
    # If a bound lies ahead, the climb stopped short of it because every value from here to there fits as well.
    bound_ahead = space.upper[index] if value > 0 else space.lower[index]
    return "unbounded" if np.isinf(bound_ahead) else "not_identified"


def _pressed(space: Space, maximum: Trial, scans: Mapping[int, Profile], at_bound: Array) -> Array:
    """Flag the parameters that are on a bound because the likelihood is lower away from it."""
    if not at_bound.any():
        return at_bound
    theta, evaluation = maximum
    would_gain = evaluation.gradient**2 > 2 * _PRESSING_GAIN * evaluation.information.diagonal()
    pressed = np.where(space.scanned, at_bound, space.blocked(theta, evaluation.gradient) & would_gain)
    for index, profile in scans.items():
        elsewhere = (point for point in profile.points if abs(point.x - theta[index]) > _BESIDE_BOUND)
        pressed[index] &= all(point.value < evaluation.value - ROUGH for point in elsewhere)
    return pressed


def _rules_nothing_out(profile: Profile, maximum: float) -> bool:
    """Say whether every value above 0 is within the cutoff. 0 itself may differ from the limit towards it."""
    return all(point.value >= maximum - INDEPENDENT_CUTOFF for point in profile.points[1:])
