"""A local maximum, by Fisher scoring within bounds.

With gradient g and information I, the scoring step is s = I⁻¹·g, and its *gain* g·s/2 is the rise in log-likelihood
that a quadratic predicts. Each iteration finds that step, stops if the gain is below a tolerance, and otherwise moves
along it by a line search. Three things are added to the textbook method:

- A parameter that is on a bound, and heading out, is held for that iteration. The rest are *moving*.
- Near the maximum, I is corrected by one BFGS update from the last move. Scoring alone converges slowly where the
  model is wrong, because the expected curvature is then not the real one.
- A step that moves a scanned parameter may run off the crest of a curved ridge. Before it is rejected, the weights
  climb back with the scanned parameters held.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from forage_envs.layout import Array
from irl.inference.evaluation import Evaluation, Objective
from irl.inference.line_search import Line, Trial
from irl.inference.space import Space

# Tolerances on the gain. A gain of ε leaves a parameter √(2ε) standard errors from the maximum.
TIGHT = 1e-9  # for estimates: 0.00004 standard errors
ROUGH = 1e-3  # for points of a profile, where only the log-likelihood matters

_ROUNDING = 1e-14  # relative to the log-likelihood, a gain that a sum of doubles cannot be relied on to show
_RIVAL_TOLERANCE = 3e-3  # relative to the distance below a rival, a gain that could hardly change the ranking

_MOST_STEPS = 300  # in one climb, where an ordinary one takes about five
_MOST_TRIALS = 2000  # an ordinary search needs about fifty; a handful of observations can need any number

_SECANT_GAIN = 1.0  # below this a step is about a standard error long, and the curvature much the same at both ends
_LEAST_CURVATURE_RATIO = 0.02  # of real to expected; the update would otherwise lengthen a step over fiftyfold

_DAMPINGS = (1e-12, 1e-8, 1e-4, 1.0)  # shares added to the diagonal, tried in turn until Cholesky's method succeeds
_LEAST_DIAGONAL = 1e-100  # so that a parameter with no information, and so no gradient, gets a step of 0


class Budget:
    """The trial points left to a search, which may span many climbs."""

    def __init__(self) -> None:
        self._left = _MOST_TRIALS

    @property
    def exhausted(self) -> bool:
        """Whether the search should give up."""
        return self._left <= 0

    def evaluate(self, objective: Objective, theta: Array) -> Evaluation:
        """Spend one trial."""
        self._left -= 1
        return objective(theta)


class Optimum(NamedTuple):
    """The end of a climb.

    Attributes:
        theta: The highest point reached.
        evaluation: The objective there.
        converged: Whether the gain fell below the tolerance, or below `ROUGH` when no higher point could be found.
        next_step: The scoring step that was too small to take, or zeros if the climb ended for another reason.
        moving: The parameters that are free and not pressed against a bound.
    """

    theta: Array
    evaluation: Evaluation
    converged: bool
    next_step: Array
    moving: Array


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
    metered = partial(budget.evaluate, objective)
    correction = partial(_regain_crest, objective, space, budget) if space.has_free_scanned else None
    current = start
    curvature = start.evaluation.information
    for _ in range(_MOST_STEPS):
        theta, evaluation = current
        step, moving = _scoring_step(space, theta, evaluation.gradient, curvature)
        gain = float(evaluation.gradient @ step) / 2
        if gain < max(tolerance, _ROUNDING * abs(evaluation.value), _RIVAL_TOLERANCE * (rival - evaluation.value)):
            return Optimum(theta, evaluation, converged=True, next_step=step, moving=moving)
        if budget.exhausted:
            break
        move = Line(metered, space, current, step).search(tolerance, correction)
        if move is None:
            return Optimum(theta, evaluation, converged=gain < ROUGH, next_step=np.zeros(len(step)), moving=moving)
        if gain < _SECANT_GAIN and not move.extended:
            curvature = _secant_curvature(current, move.trial)
        else:
            curvature = move.trial.evaluation.information
        current = move.trial
    return Optimum(current.theta, current.evaluation, converged=False, next_step=np.zeros(len(step)), moving=moving)


def solve_within(information: Array, right_side: Array, moving: Array) -> Array:
    """Solve I·x = b over the moving parameters, damped just enough to leave flat directions alone. The rest get 0."""
    solution = np.zeros(len(right_side))
    chosen = moving.nonzero()[0]
    if not len(chosen):
        return solution
    block = information.take(chosen, axis=0).take(chosen, axis=1)
    diagonal = block.diagonal().copy()
    for damping in _DAMPINGS:
        block.flat[:: len(chosen) + 1] = diagonal * (1 + damping) + _LEAST_DIAGONAL
        _, solution[chosen], failed = lapack.dposv(block, right_side[chosen])
        if not failed:
            break
    return solution


def _scoring_step(space: Space, theta: Array, gradient: Array, curvature: Array) -> tuple[Array, Array]:
    """Give the step and the parameters that it moves, holding each that would go straight through a bound."""
    if not space.is_constrained:
        return solve_within(curvature, gradient, space.free), space.free
    moving = space.free & ~space.blocked(theta, gradient)
    while True:
        step = solve_within(curvature, gradient, moving)
        blocked = space.blocked(theta, step)
        if not blocked.any():
            return step, moving
        moving = moving & ~blocked


def _secant_curvature(before: Trial, after: Trial) -> Array:
    """Correct the information after a move, so that it explains the change in gradient seen over that move."""
    information = after.evaluation.information
    move = after.theta - before.theta
    seen_change = before.evaluation.gradient - after.evaluation.gradient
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
