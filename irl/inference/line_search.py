"""How far to go along a scoring step.

The points tried are θ + length·step, so the full step has length 1. The *slope* is the derivative of the
log-likelihood by the length. The search has three stages:

1. Start with the full step, shortened to stay within the bounds and the trust radius.
2. Backtrack until the log-likelihood rises.
3. If the full step was taken and the slope is still steep, double it. That happens where the likelihood only
   approaches its supremum, as when the data are separated. There ℓ is like −exp(−t), and each full step adds just 1 to
   t, leaving 1/e = 0.37 of the slope.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from forage_envs.layout import Array
from irl.inference.evaluation import Evaluation, Objective
from irl.inference.space import Space

_NOISE = 1e-6  # changes in log-likelihood this small can be lost in an objective's rounding
_SAFE_SHIFT = 30.0  # always allowed; it takes an even chance to 1e-13, which is as good as certainty
_OVERSHOOT = 1 + 1e-14  # so that a step to a bound, once clipped, is exactly on it despite rounding
_BACKTRACK_FACTOR = 3
_MOST_BACKTRACKS = 30  # by then the step is under 1e-14 of the first, and lost in rounding
_CORRECTION_TOLERANCE = 1 / 20  # of the rise that the slope promises; it need only show whether the step gains

_STEEP = 0.3  # share of the slope that a full step must leave for doubling to start: a little under 1/e
_DECAY = 0.35  # doubling goes on while the slope is at least half of what this decay for each unit of length leaves
_LONGEST = 16  # at this length the slope towards a supremum is down to exp(−16) = 1e-7


class Trial(NamedTuple):
    """A point, and the objective there."""

    theta: Array
    evaluation: Evaluation


class Move(NamedTuple):
    """Where a line search ended, and whether it went beyond the full step."""

    trial: Trial
    extended: bool


Correction = Callable[[Trial, float], Trial]  # improves a trial by leaving the line, to within a tolerance


class Line:
    """The ray from a point along an uphill step."""

    def __init__(self, objective: Objective, space: Space, origin: Trial, step: Array) -> None:
        self._objective = objective
        self._space = space
        self._origin = origin
        self._step = step
        self._slope = self._slope_at(origin)
        self._room = self._length_to_bound()

    def search(self, tolerance: float, correction: Correction | None) -> Move | None:
        """Find a higher point, or None if there seems to be none. `correction` may rescue a trial that is lower."""
        length = self._first_length()
        # Two first steps count even if rounding hides their gain: a tiny one, and one that puts a parameter on a bound.
        allowed_loss = _NOISE if self._slope < _NOISE or length == self._room else 0.0
        level = self._origin.evaluation.value
        for _ in range(_MOST_BACKTRACKS):
            trial = self._visit(length)
            if correction is not None and trial.evaluation.value < level - _NOISE and trial.evaluation.allows_data:
                trial = correction(trial, _CORRECTION_TOLERANCE * self._slope * length)
            if trial.evaluation.value > level - allowed_loss:
                return self._extend(trial, tolerance) if length == 1 else Move(trial, extended=False)
            length /= _BACKTRACK_FACTOR
            allowed_loss = 0.0
        return None

    def _first_length(self) -> float:
        """Shorten the full step to the nearest bound and to the trust radius."""
        length = min(1.0, self._room)
        evaluation = self._origin.evaluation
        shift = evaluation.shift(self._step)
        if shift <= _SAFE_SHIFT:
            return length
        return min(length, max(_SAFE_SHIFT, evaluation.trust_radius()) / shift)

    def _extend(self, trial: Trial, tolerance: float) -> Move:
        """Double an accepted full step for as long as the likelihood behaves as if it were nearing a supremum."""
        length = 1.0
        share_needed = _STEEP
        while 2 * length <= min(self._room, _LONGEST):
            if not self._slope_at(trial) > max(share_needed * self._slope, tolerance):
                break
            further = self._visit(2 * length)
            if not further.evaluation.value > trial.evaluation.value:
                break
            trial = further
            length *= 2
            share_needed = _DECAY**length / 2
        return Move(trial, extended=length > 1)

    def _visit(self, length: float) -> Trial:
        if self._space.is_constrained:
            theta = self._space.clip(self._origin.theta + length * _OVERSHOOT * self._step)
        else:
            theta = self._origin.theta + length * self._step
        return Trial(theta, self._objective(theta))

    def _slope_at(self, trial: Trial) -> float:
        return float(trial.evaluation.gradient @ self._step)

    def _length_to_bound(self) -> float:
        if not self._space.is_constrained:
            return math.inf
        moves = self._step != 0
        distance = np.where(self._step > 0, self._space.upper, self._space.lower) - self._origin.theta
        return float((distance[moves] / self._step[moves]).min(initial=math.inf))
