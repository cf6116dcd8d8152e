"""Score tests at a fitted point, which say for almost nothing whether a larger model is worth fitting.

Each asks whether the choices lean, more than the fit expects, towards some *tilt* of the cells' log-odds. The part of
the tilt that the fitted parameters can mimic is taken out first. Where events are rare these tests fire too readily,
so they only nominate: a likelihood-ratio test decides.
"""

import math
from typing import NamedTuple

import numpy as np

from forage_envs.layout import Array
from forage_envs.worlds.amendments import stays
from irl.fitting.estimation import Attempt
from irl.inference.step import solve_within
from irl.models.mixtures import Mixture
from irl.parameters.parameter import Discount

_TRIAL_SHARES = (0.002, 0.05)  # the smaller shows a few wild choices, and the larger many mild ones
_LEAST_VARIANCE_LEFT = 1e-9  # as a share of a tilt's own; with less, the parameters already give that tilt


class Score(NamedTuple):
    """What one screen finds.

    Attributes:
        z: How far the choices lean, in standard errors.
        discount_shift: How many of its own standard errors a discount would move, for each of those.
    """

    z: float
    discount_shift: float = 0.0


def stay_score(attempt: Attempt) -> Score:
    """Test whether the animals stay more often than expected, or less. Of two animals, take the clearer."""
    terms = attempt.likelihood.terms
    is_stay = [stays(term.decisions.task, term.situations.state, term.situations.mover).T for term in terms]
    scores = []
    for mover in range(terms[0].decisions.n_movers):
        tilts = [flags & (term.situations.mover == mover) for term, flags in zip(terms, is_stay, strict=True)]
        z, shift = _score(attempt, np.concatenate(tilts, axis=None))
        scores.append(Score(abs(z), shift))
    return max(scores)


def mixture_score(attempt: Attempt, mixture: type[Mixture]) -> Score:
    """Test whether the choices lean towards a mixture's unplanned ones."""
    unplanned = unplanned_choices(attempt, mixture)
    log_p = attempt.evaluation.log_p
    is_offered = attempt.evaluation.totals > 0
    scores = []
    for share in _TRIAL_SHARES:
        with np.errstate(divide="ignore"):
            log_mixed = np.logaddexp(math.log1p(-share) + log_p, np.log(share * unplanned))
        scores.append(_score(attempt, np.where(is_offered, log_mixed - log_p, 0.0)))
    return max(scores)


def unplanned_choices(attempt: Attempt, mixture: type[Mixture]) -> Array:
    """Give each cell's probability under a mixture's fixed distribution."""
    terms = attempt.likelihood.terms
    return np.concatenate([mixture.unplanned(term.decisions.task, term.allowed) for term in terms], axis=None)


def _score(attempt: Attempt, tilt: Array) -> Score:
    evaluation = attempt.evaluation
    situation = attempt.likelihood.situation_of_cells
    probability = np.exp(evaluation.log_p)
    centred = tilt - np.bincount(situation, probability * tilt)[situation]
    weighted = evaluation.totals * probability * centred
    variance = float(weighted @ centred)

    covariance = evaluation.slopes @ weighted
    is_estimated = np.array([row.status == "estimated" for row in attempt.fit.parameters.values()])
    projection = solve_within(evaluation.information, covariance, is_estimated)
    variance_left = variance - float(covariance @ projection)
    score = float(evaluation.counts @ centred - evaluation.gradient @ projection)
    if not variance_left > _LEAST_VARIANCE_LEFT * variance:
        # With no variance at all, the fit rules the tilted cells out, and one choice of them is enough.
        return Score(math.inf if variance == 0 and score > 0 else 0.0)
    standard_error = math.sqrt(variance_left)
    return Score(score / standard_error, _largest_shift(attempt, projection / standard_error, is_estimated))


def _largest_shift(attempt: Attempt, step: Array, is_estimated: Array) -> float:
    """Say how far a step in the parameters moves any discount, in that discount's standard errors."""
    largest = 0.0
    for index, parameter in enumerate(attempt.likelihood.parameters):
        if isinstance(parameter, Discount) and is_estimated[index]:
            unit_vector = np.arange(len(step)) == index
            variance = solve_within(attempt.evaluation.information, unit_vector, is_estimated)[index]
            largest = max(largest, abs(step[index]) / math.sqrt(variance))
    return largest
