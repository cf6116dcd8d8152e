"""Local maximisation by Fisher scoring within bounds.

It stops, converged, when a full step would gain less than the tolerance, or less than 0.001 if rounding hides
every gain. Steps are capped by how far they move the
log-probabilities, halved until they gain, and doubled while the likelihood is still rising towards a limit.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from forage_envs.layout import Array
from irl.inference.evaluation import Evaluation, Objective
from irl.inference.space import Space

TIGHT = 1e-9
ROUGH = 1e-3

_MOST_TRIALS = 2000
_MOST_STEPS = 300
_NOISE = 1e-6  # gains this small can be lost in the planner's rounding
_LEAST_RADIUS = 30.0


class Budget:
    """Trial points left to a search."""

    def __init__(self) -> None:
        self.left = _MOST_TRIALS


class Summit(NamedTuple):
    theta: Array
    found: Evaluation
    converged: bool
    step: Array  # the step not taken
    moving: Array  # the parameters that are free and not pressed against a bound


def ascend(
    objective: Objective,
    space: Space,
    theta: Array,
    budget: Budget,
    tolerance: float = TIGHT,
    *,
    found: Evaluation | None = None,
    rival: float = -np.inf,
) -> Summit:
    """Climb from `theta`. Far below a `rival` value, precision is of no use, so the climb ends sooner."""
    found = found or objective(theta)
    secant: tuple[Array, Array] | None = None
    boxed = bool((space.free & space.scanned).any())
    for _ in range(_MOST_STEPS):
        step, moving = _direction(found, space, theta, secant, boxed)
        gain = float(found.gradient @ step) / 2
        if gain < max(tolerance, 1e-14 * abs(found.value), 3e-3 * (rival - found.value)):
            return Summit(theta, found, True, step, moving)
        if budget.left <= 0:
            break
        moved = _search_line(objective, space, theta, budget, found, step, tolerance, boxed)
        if moved is None:
            return Summit(theta, found, gain < ROUGH, 0 * step, moving)
        # Near the top, the last step measures how far the true curvature is from the expected one.
        there, after, stretched = moved
        secant = (there - theta, found.gradient - after.gradient) if gain < 1 and not stretched else None
        theta, found = there, after
    return Summit(theta, found, False, 0 * theta, moving)


def solve_within(information: Array, side: Array, moving: Array) -> Array:
    """information⁻¹·side over the moving parameters, damped just enough to leave flat directions alone."""
    solved, chosen = np.zeros(len(side)), moving.nonzero()[0]
    if len(chosen):
        block = information.take(chosen, 0).take(chosen, 1)
        diagonal = block.diagonal().copy()
        for damping in (1e-12, 1e-8, 1e-4, 1):
            block.flat[:: len(chosen) + 1] = diagonal * (1 + damping) + 1e-100
            _, solved[chosen], failed = lapack.dposv(block, side[chosen])
            if not failed:
                break
    return solved


def _direction(
    found: Evaluation, space: Space, theta: Array, secant: tuple[Array, Array] | None, boxed: bool
) -> tuple[Array, Array]:
    curvature, moving = found.information, space.free
    if secant is not None:
        step, change = secant
        expected = curvature @ step
        if 0 < 0.02 * (along := float(step @ expected)) < (seen := float(step @ change)):
            curvature = curvature + change[:, None] * (change / seen) - expected[:, None] * (expected / along)
    if not boxed:
        return solve_within(curvature, found.gradient, moving), moving

    def blocked(heading: Array) -> Array:
        return ((theta <= space.lower) & (heading < 0)) | ((theta >= space.upper) & (heading > 0))

    moving = moving & ~blocked(found.gradient)
    while (stuck := blocked(step := solve_within(curvature, found.gradient, moving))).any():
        moving = moving & ~stuck
    return step, moving


def _search_line(
    objective: Objective,
    space: Space,
    theta: Array,
    budget: Budget,
    found: Evaluation,
    step: Array,
    tolerance: float,
    boxed: bool,
) -> tuple[Array, Evaluation, bool] | None:
    room = np.inf
    if boxed and (heading := step != 0).any():
        room = ((np.where(step > 0, space.upper, space.lower) - theta)[heading] / step[heading]).min()

    def visit(length: float) -> tuple[Array, Evaluation]:
        budget.left -= 1
        there = theta + length * step
        if boxed:
            there = np.where(space.free, np.clip(theta + length * (1 + 1e-14) * step, space.lower, space.upper), there)
        return there, objective(there)

    slope, length = float(found.gradient @ step), min(1.0, room)
    if (shift := found.shift(step)) > _LEAST_RADIUS:
        length = min(length, max(_LEAST_RADIUS, found.trust_radius()) / shift)
    for halvings in range(30):
        there, after = visit(length)
        if boxed and after.value < found.value - _NOISE:
            # A curved ridge defeats straight steps, so the weights are brought back to its crest.
            there, after, *_ = ascend(
                objective, space.holding(space.scanned), there, budget, slope * length / 20, found=after
            )
        if after.value > found.value - (_NOISE if not halvings and (slope < _NOISE or length == room) else 0):
            break
        length /= 3
    else:
        return None
    stretched = False
    while (
        length >= 1 and 2 * length <= min(room, 16) and after.gradient @ step > max(0.35**length / 2 * slope, tolerance)
    ):
        if not stretched and after.gradient @ step < 0.3 * slope:
            break
        further, beyond = visit(length := 2 * length)
        if not beyond.value > after.value:
            break
        there, after, stretched = further, beyond, True
    return there, after, stretched
