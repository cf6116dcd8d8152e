"""A local maximum, by Fisher scoring within bounds.

With gradient g and information I, the scoring step is s = I⁻¹·g, and its *gain* g·s/2 is the rise in log-likelihood
that a quadratic predicts. Each iteration finds that step, stops if the gain is below a tolerance, and otherwise moves
along it by a line search. Four things are added to the textbook method:

- A parameter that is on a bound, and heading out, is held for that iteration. The rest are *moving*.
- A long step is damped, as `step` explains.
- Near the maximum, I is corrected by a BFGS update from the last move, or from the last few if the climb is slow.
  Scoring alone converges slowly where the model is wrong, because the expected curvature is then not the real one.
- A step that moves a scanned parameter may run off the crest of a curved ridge. Before it is rejected, the weights
  climb back with the scanned parameters held.
"""

import math
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from forage_envs.layout import Array
from irl.inference.evaluation import Evaluation, Objective
from irl.inference.line_search import Line, Trial
from irl.inference.space import Space
from irl.inference.step import scoring_step

# Tolerances on the gain. A gain of ε leaves a parameter √(2ε) standard errors from the maximum.
TIGHT = 1e-9  # for estimates: 0.00004 standard errors
ROUGH = 1e-3  # for points of a profile, where only the log-likelihood matters

_ROUNDING = 1e-14  # relative to the log-likelihood, a gain that a sum of doubles cannot be relied on to show
_RIVAL_TOLERANCE = 3e-3  # relative to the distance below a rival, a gain that could hardly change the ranking

_USUAL_STEPS = 5  # in one climb
_MOST_STEPS = 300
_MOST_TRIALS = 2000  # an ordinary search needs about fifty; a handful of observations can need any number

_SECANT_GAIN = 1.0  # below this a step is about a standard error long, and the curvature much the same at both ends
_EARLIER_SECANTS = 5  # that a slow climb uses beside the last; limited-memory BFGS does well with about as many
_LEAST_CURVATURE_RATIO = 0.02  # of real to expected; the update would otherwise lengthen a step over fiftyfold


class Budget:
    """The trial points left to a search, which may span many climbs."""

    def __init__(self, trials: int | None = None) -> None:
        self._left = _MOST_TRIALS if trials is None else trials

    @property
    def exhausted(self) -> bool:
        """Whether the search should give up."""
        return self._left <= 0

    def give_up(self) -> None:
        """End the search, however many trials are left."""
        self._left = 0

    def evaluate(self, objective: Objective, theta: Array) -> Evaluation:
        """Spend one trial."""
        self._left -= 1
        return objective(theta)


class Optimum(NamedTuple):
    """The end of a climb.

    Attributes:
        theta: The highest point reached.
        evaluation: The objective there.
        converged: Whether the gain fell below the tolerance. If no higher point could be found, whether the gain was
            below `ROUGH` or the gradient was all but 0.
        next_step: The scoring step that was too small to take, or zeros if the climb ended for another reason.
        moving: The parameters that are free and not pressed against a bound.
    """

    theta: Array
    evaluation: Evaluation
    converged: bool
    next_step: Array
    moving: Array


class _Secant(NamedTuple):
    move: Array
    fall_in_gradient: Array


def ascend(
    objective: Objective,
    space: Space,
    start: Trial,
    budget: Budget,
    *,
    tolerance: float = TIGHT,
    rival: float = -math.inf,
) -> Optimum:
    """Climb to a local maximum. Far below a `rival` log-likelihood, precision is of no use, so it stops sooner."""
    if not start.evaluation.allows_data:
        return Optimum(*start, converged=False, next_step=np.zeros(len(start.theta)), moving=space.free)
    metered = partial(budget.evaluate, objective)
    correction = partial(_regain_crest, objective, space, budget) if space.has_free_scanned else None
    current = start
    curvature = start.evaluation.information
    secants: list[_Secant] = []
    for n_steps in range(_MOST_STEPS):
        theta, evaluation = current
        step, moving, gain = scoring_step(space, current, curvature)
        if gain < max(tolerance, _ROUNDING * abs(evaluation.value), _RIVAL_TOLERANCE * (rival - evaluation.value)):
            return Optimum(theta, evaluation, converged=True, next_step=step, moving=moving)
        if budget.exhausted:
            break
        move = Line(metered, space, current, step).search(tolerance, correction)
        if move is None:
            converged = gain < ROUGH or _is_level(current, moving)
            return Optimum(theta, evaluation, converged=converged, next_step=np.zeros(len(step)), moving=moving)
        if gain < _SECANT_GAIN and not move.extended:
            earlier = secants[-_EARLIER_SECANTS:] if n_steps >= _USUAL_STEPS else []
            secants = [
                *earlier,
                _Secant(move.trial.theta - theta, evaluation.gradient - move.trial.evaluation.gradient),
            ]
        else:
            secants = []
        curvature = reduce(_corrected, secants, move.trial.evaluation.information)
        current = move.trial
    return Optimum(current.theta, current.evaluation, converged=False, next_step=np.zeros(len(step)), moving=moving)


def _is_level(point: Trial, moving: Array) -> bool:
    """Say whether doubling every parameter would gain nothing, though scoring expects much where effects vanish."""
    rises = np.abs(point.evaluation.gradient) * (np.abs(point.theta) + 1)
    return bool(rises[moving].sum() < TIGHT)


def _corrected(information: Array, secant: _Secant) -> Array:
    """Correct the information, so that it explains the change in gradient that was seen over a move."""
    move, seen_change = secant
    expected_change = information @ move
    seen_curvature = float(move @ seen_change)
    expected_curvature = float(move @ expected_change)
    if not 0 < _LEAST_CURVATURE_RATIO * expected_curvature < seen_curvature:
        return information
    seen = seen_change[:, None] * (seen_change / seen_curvature)
    expected = expected_change[:, None] * (expected_change / expected_curvature)
    corrected: Array = information + seen - expected
    return corrected


def _regain_crest(objective: Objective, space: Space, budget: Budget, trial: Trial, tolerance: float) -> Trial:
    """Refit the weights at a trial's values of the scanned parameters."""
    crest = ascend(objective, space.holding(space.scanned), trial, budget, tolerance=tolerance)
    return Trial(crest.theta, crest.evaluation)
