"""The global maximum, and a status for every parameter."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from forage_envs.layout import Array
from irl.inference.ascent import ROUGH, Budget, ascend
from irl.inference.dependence import INDEPENDENT_CUTOFF
from irl.inference.evaluation import Evaluation, Objective
from irl.inference.identification import undetermined
from irl.inference.profile import Profile
from irl.inference.scan import ALMOST_ZERO, scan, vanishing
from irl.inference.space import Space
from irl.inference.transforms import Ridge
from irl.progress import Progress, portion

MANY_WEIGHTS = 20
Status = Literal["estimated", "at_bound", "unbounded", "not_identified", "fixed"]


@dataclass
class Maximum:
    theta: Array
    found: Evaluation
    converged: bool
    status: list[Status]
    flat: Array  # parameters that can be traded against others at no cost
    scans: dict[int, Profile]
    floor: float  # the log-likelihood at the neutral start
    gave_up: bool = False


def maximise(
    objective: Objective, space: Space, budget: Budget, *, ridge: float = 0.0, progress: Progress = lambda _: None
) -> Maximum:
    """The unpenalised maximum. `ridge` only serves to find a quick first point."""
    neutral, weights_only = objective(space.start), space.holding(space.scanned)
    theta, found, searched, flat = space.start, neutral, space, np.zeros(len(space.free), bool)
    if weights_only.free.sum() > MANY_WEIGHTS:
        # Searching is dear here, and pointless for a parameter that the weights can mimic exactly.
        guide = Ridge(objective, space, ridge) if ridge else objective
        theta, found, converged, *_ = ascend(
            guide, weights_only, theta, budget, ROUGH, found=None if ridge else neutral
        )
        found = objective(theta) if ridge else found
        flat = undetermined(found, space.free)[0]
        searched = space.holding(flat & space.scanned)
        if ridge and flat[space.free].all():
            return Maximum(theta, found, converged, _statuses(space, theta, flat, flat), flat, {}, neutral.value)

    scans, best = {}, None
    scanned = np.flatnonzero(searched.free & searched.scanned).tolist()
    for done, index in enumerate(scanned):
        scans[index] = Profile(objective, searched, index, theta, neutral.value)
        point = scan(scans[index], portion(progress, done, len(scanned)))
        if best is None or point.value > best[1].value + ROUGH:
            best, theta = (index, point), point.theta
    polished = searched if best is None or len(scanned) > 1 else searched.holding(best[0])
    theta, found, converged, *_ = ascend(objective, polished, theta, budget, found=None if scans else found)
    for profile in scans.values():
        profile.adopt(theta)
        converged &= all(
            point.converged or point.value < found.value - 10 * INDEPENDENT_CUTOFF for point in profile.points
        )

    if gave_up := any(profile.budget.left <= 0 for profile in scans.values()):
        flat = space.free
    status, flat = _judge(space, theta, found, scans, flat)
    return Maximum(theta, found, converged and not gave_up, status, flat, scans, neutral.value, gave_up)


def _judge(
    space: Space, theta: Array, found: Evaluation, scans: dict[int, Profile], flat: Array
) -> tuple[list[Status], Array]:
    """Each parameter's status, and which are flat, given those already known to be."""
    if flat[space.free].all():
        return _statuses(space, theta, flat, flat), flat
    # A parameter pressed against its bound is held there by the data, whatever its information says.
    pressed = _at_bound(space, theta)
    for index, profile in scans.items():
        elsewhere = (point.value for point in profile.points if abs(point.x - theta[index]) > 0.01)
        pressed[index] &= max(elsewhere) < found.value - ROUGH
    now_flat, saturated = undetermined(found, space.free & ~pressed & ~(flat & space.scanned))
    flat, loose = flat | now_flat, np.zeros(len(theta), bool)
    for index, profile in scans.items():
        saturated |= vanishing(profile) & (theta[index] == ALMOST_ZERO)
        if all(point.value >= found.value - INDEPENDENT_CUTOFF for point in profile.points[1:]):
            loose |= vanishing(profile) | (np.arange(len(theta)) == index)
    return _statuses(space, theta, flat | loose, saturated), flat


def _at_bound(space: Space, theta: Array) -> Array:
    return space.scanned & ((theta <= ALMOST_ZERO) | (theta >= space.upper))


def _statuses(space: Space, theta: Array, flat: Array, saturated: Array) -> list[Status]:
    return np.select(
        [~space.free, flat | (saturated & space.scanned), saturated, _at_bound(space, theta)],
        ["fixed", "not_identified", "unbounded", "at_bound"],
        "estimated",
    ).tolist()
