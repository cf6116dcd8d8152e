"""Score tests at a fitted point, which say for almost nothing whether a larger model is worth fitting.

Each asks whether the choices lean, more than the fit expects, towards some *tilt* of the cells' log-odds. The part of
the tilt that the fitted parameters can mimic is taken out first. Where events are rare these tests fire too readily,
so they only nominate: a likelihood-ratio test decides.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from forage_envs.layout import Array
from forage_envs.worlds.amendments import stays
from irl.fitting.estimation import Attempt
from irl.inference.evaluation import ChoiceEvaluation
from irl.inference.step import solve_within
from irl.models.extensions import extended
from irl.models.mixtures import Mixture
from irl.models.recall import HABIT, MEMORY
from irl.parameters.parameter import Discount, Parameter
from irl.parameters.values import as_vector
from irl.planning.workspace import Workspace

_TRIAL_SHARES = (0.002, 0.05)  # the smaller shows a few wild choices, and the larger many mild ones
_TRIAL_MEMORIES = (0.0, 0.7, 0.95)  # about the last 1, 3 and 20 trials
_LEAST_VARIANCE_LEFT = 1e-9  # as a share of a tilt's own; with less, the parameters already give that tilt


class Score(NamedTuple):
    """What one screen finds.

    Attributes:
        z: How far the choices lean, in standard errors.
        discount_shift: How many of its own standard errors a discount would move, for each of those.
    """

    z: float
    discount_shift: float = 0.0


class _Fitted(NamedTuple):
    """A likelihood at a fit's values, and which of its parameters were estimated."""

    parameters: Sequence[Parameter]
    evaluation: ChoiceEvaluation
    is_estimated: Array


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


def habit_score(attempt: Attempt) -> Score:
    """Test whether moves of earlier trials are made more often than expected, or less, at a few lengths of memory."""
    fit = attempt.fit
    likelihood = extended(fit.model, ["habit"]).bind(fit.require_data())
    parameters = likelihood.parameters
    is_estimated = np.array([fit.status.get(parameter.key) == "estimated" for parameter in parameters])
    weights = [index for index, parameter in enumerate(parameters) if parameter.name == HABIT]
    workspace = Workspace()
    scores = []
    for memory in _TRIAL_MEMORIES:
        evaluation = likelihood.evaluate(as_vector(parameters, {**fit, HABIT: 0, MEMORY.name: memory}), workspace)
        fitted = _Fitted(parameters, evaluation, is_estimated)
        for index in weights:
            information = evaluation.information[index]
            scores.append(_beyond_the_fit(fitted, evaluation.gradient[index], information[index], information))
    return max(Score(abs(z), shift) for z, shift in scores)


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
    is_estimated = np.array([row.status == "estimated" for row in attempt.fit.parameters.values()])
    return _beyond_the_fit(
        _Fitted(attempt.likelihood.parameters, evaluation, is_estimated),
        score=float(evaluation.counts @ centred),
        variance=float(weighted @ centred),
        covariance=evaluation.slopes @ weighted,
    )


def _beyond_the_fit(fitted: _Fitted, score: float, variance: float, covariance: Array) -> Score:
    """Take out of a tilt's score what the estimated parameters can mimic, given its covariance with theirs."""
    _, evaluation, is_estimated = fitted
    projection = solve_within(evaluation.information, covariance, is_estimated)
    variance_left = variance - float(covariance @ projection)
    score -= float(evaluation.gradient @ projection)
    if not variance_left > _LEAST_VARIANCE_LEFT * variance:
        # With no variance at all, the fit rules the tilted cells out, and one choice of them is enough.
        return Score(math.inf if variance == 0 and score > 0 else 0.0)
    standard_error = math.sqrt(variance_left)
    return Score(score / standard_error, _largest_shift(fitted, projection / standard_error))


def _largest_shift(fitted: _Fitted, step: Array) -> float:
    """Say how far a step in the parameters moves any discount, in that discount's standard errors."""
    parameters, evaluation, is_estimated = fitted
    largest = 0.0
    for index, parameter in enumerate(parameters):
        if isinstance(parameter, Discount) and is_estimated[index]:
            unit_vector = np.arange(len(step)) == index
            variance = solve_within(evaluation.information, unit_vector, is_estimated)[index]
            largest = max(largest, abs(step[index]) / math.sqrt(variance))
    return largest
