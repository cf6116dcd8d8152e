"""The step that a climb tries next.

With gradient g and information I, the scoring step is s = I⁻¹·g. It does not depend on the parameters' units, which
is its strength in a well-posed problem and its ruin in an ill-posed one. A weight whose effect has nearly vanished is
asked for as much as any other, so it is sent to 1e29, where the log-likelihood is nothing but rounding.

So a step that is not short is damped, by Levenberg's method:

    s = (I + λ·diag(1/size²))⁻¹·g

A parameter's *size* is its magnitude, plus what the most effective weight would need to make a choice all but certain.
Of all the steps that gain as much, this one is the shortest beside the sizes. λ is raised until no parameter moves by
more than the *reach*, a few sizes. A weight that needs to be huge still gets there, by multiplying its
size at each step.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from forage_envs.layout import Array
from irl.inference.evaluation import Evaluation
from irl.inference.line_search import Trial
from irl.inference.space import Space

_REACH = 4.0  # in sizes; a weight needs about fifteen such steps to get to 1e10
_DECISIVE_SHIFT = 10.0  # in log-odds: it takes an even chance to 1 in 20,000
_MOST_DECISIVE_CHANGE = 1e4  # in a weight; were it not capped, a lone weight whose effect vanishes would go undamped
_SHORT = 10.0  # a step no longer than this, as nearly every ordinary one is, is taken without working out the sizes

_LEAST_DAMPING = 1e-12  # with less information than this about its own size, a parameter has no effect to speak of
_DAMPING_FACTOR = 10.0

_JITTERS = (1e-12, 1e-8, 1e-4, 1.0)  # shares added to the diagonal, tried in turn until Cholesky's method succeeds
_LEAST_DIAGONAL = 1e-100  # so that a parameter with no information, and so no gradient, gets a step of 0


class Step(NamedTuple):
    """A step from a point.

    Attributes:
        change: The change in θ.
        moving: The parameters that are free and not pressed against a bound.
        gain: The rise in log-likelihood that a quadratic predicts, were there no limit on the reach.
    """

    change: Array
    moving: Array
    gain: float


def scoring_step(space: Space, origin: Trial, curvature: Array) -> Step:
    """Give the step, holding each parameter that it would take straight through a bound."""
    if not space.is_constrained:
        return _step_within(space, origin, curvature, space.free)
    moving = space.free & ~space.blocked(origin.theta, origin.evaluation.gradient)
    while True:
        step = _step_within(space, origin, curvature, moving)
        blocked = space.blocked(origin.theta, step.change)
        if not blocked.any():
            return step
        moving = moving & ~blocked


def sizes(space: Space, theta: Array, evaluation: Evaluation) -> Array:
    """Give the scale against which a change in each parameter counts as large or small."""
    effects = evaluation.effects()
    if effects is None:
        return np.full(len(theta), math.inf)  # nothing says what is large, so nothing is damped
    strongest = effects.max(where=~space.scanned, initial=_DECISIVE_SHIFT / _MOST_DECISIVE_CHANGE)
    size: Array = np.abs(theta) + _DECISIVE_SHIFT / strongest
    return size


def solve_within(information: Array, right_side: Array, moving: Array, damping: Array | None = None) -> Array:
    """Solve (I + diag(damping))·x = b over the moving parameters, leaving flat directions alone. The rest get 0."""
    solution = np.zeros(len(right_side))
    chosen = moving.nonzero()[0]
    if not len(chosen):
        return solution
    block = information.take(chosen, axis=0).take(chosen, axis=1)
    diagonal = block.diagonal().copy()
    if damping is not None:
        diagonal += damping[chosen]
    for jitter in _JITTERS:
        block.flat[:: len(chosen) + 1] = diagonal * (1 + jitter) + _LEAST_DIAGONAL
        _, solution[chosen], failed = lapack.dposv(block, right_side[chosen])
        if not failed:
            break
    return solution


def _step_within(space: Space, origin: Trial, curvature: Array, moving: Array) -> Step:
    gradient = origin.evaluation.gradient
    change = solve_within(curvature, gradient, moving)
    if change.dot(change) < _SHORT**2:
        return Step(change, moving, float(gradient.dot(change)) / 2)
    size = sizes(space, *origin)
    damping = _LEAST_DAMPING
    change = solve_within(curvature, gradient, moving, damping / size**2)
    gain = float(gradient @ change) / 2
    while np.abs(change / size).max() > _REACH:
        damping *= _DAMPING_FACTOR
        change = solve_within(curvature, gradient, moving, damping / size**2)
    return Step(change, moving, gain)
