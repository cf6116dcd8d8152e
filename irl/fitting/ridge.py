"""The strength of a ridge penalty, chosen by cross-validation.

The units are dealt into folds, and a strength's score is the log-likelihood of each fold under a fit to the others.
Strengths are tried from the strongest down, until the score has passed its peak.

Each strength has one global search, of all the trials, which starts from the result at the strength before. The fit
that leaves out a fold climbs from there, in every free parameter, and takes only a few steps.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from forage_envs.errors import InputError
from forage_envs.layout import Array
from irl.data.dataset import Dataset
from irl.fitting.units import Units
from irl.inference.ascent import ROUGH, Budget, ascend
from irl.inference.failure import guarded
from irl.inference.line_search import Trial
from irl.inference.penalised import maximise_penalised
from irl.inference.ridge import Ridge
from irl.models.model import Model
from irl.parameters.parameter import Parameter
from irl.parameters.values import Params, fixed_values
from irl.progress import Progress, no_progress

_FOLDS = 5  # as in `validate`: each fit sees four fifths of the data
_SEED = 0  # the same trials always get the same strength
_PER_DECADE = 2  # the score is so flat near its peak that finer steps would only follow the noise
_DECADES = 8  # below the strongest, a penalty moves no weight that the data bear on
_PATIENCE = 3  # strengths in a row that fail to beat the best, after which the score has passed its peak


@np.errstate(all="ignore")  # an overflow at a trial point only rejects that point
def choose_ridge(model: Model, data: Dataset, fixed: Params | None = None, progress: Progress = no_progress) -> float:
    """Give the strength of the ridge penalty that best predicts held-out individuals, or trials.

    Args:
        model: One variant of a model, with its horizon settled.
        data: Its usable trials.
        fixed: Parameters to hold at given values.
        progress: Called with the fraction of the work that is done.

    Returns:
        The strength, which is 0 if there is no weight to shrink.

    Raises:
        InputError: If there are too few trials to hold any out.
    """
    likelihood = model.bind(data)
    held = fixed_values(likelihood.parameters, fixed)
    space = likelihood.space(held)
    if not space.unbounded_weights.any():
        return 0.0
    folds = _folds(model, data, held, likelihood.parameters)
    objective = guarded(likelihood.objective())
    theta = space.clip(space.start)
    strengths = _strengths(objective(theta).information.diagonal()[space.unbounded_weights])

    best_place, best_score = 0, -math.inf
    for place, strength in enumerate(strengths):
        theta = maximise_penalised(objective, space, strength, theta, unpenalised={}).theta
        score = sum(fold.score(theta, strength) for fold in folds)
        if score > best_score + ROUGH:
            best_place, best_score = place, score
        if place - best_place == _PATIENCE:
            break
        progress((place + 1) / len(strengths))
    progress(1.0)
    return strengths[best_place]


class _Fold:
    """Trials to fit and trials to score. Where there are several tasks, either may lack some of the parameters."""

    def __init__(
        self,
        model: Model,
        training: Dataset,
        held_out: Dataset,
        fixed: Mapping[Parameter, float],
        parameters: Sequence[Parameter],
    ) -> None:
        fitted, scored = model.bind(training), model.bind(held_out)
        position_of = {parameter: position for position, parameter in enumerate(parameters)}
        self._fitted_positions = [position_of[parameter] for parameter in fitted.parameters]
        self._scored_positions = [position_of[parameter] for parameter in scored.parameters]
        self._neutral = np.array([fixed.get(parameter, parameter.start) for parameter in parameters], float)
        self._space = fitted.space(fixed)
        self._training = guarded(fitted.objective())
        self._held_out = guarded(scored.objective())

    def score(self, guess: Array, strength: float) -> float:
        """Fit the training trials from a guess, and give the log-likelihood of the others."""
        penalised = Ridge(self._training, self._space, strength)
        start = guess[self._fitted_positions]
        optimum = ascend(penalised, self._space, Trial(start, penalised(start)), Budget(), tolerance=ROUGH)
        theta = self._neutral.copy()  # a parameter that only the held-out trials bear on must not be learnt from them
        theta[self._fitted_positions] = optimum.theta
        return self._held_out(theta[self._scored_positions]).value


def _folds(
    model: Model, data: Dataset, fixed: Mapping[Parameter, float], parameters: Sequence[Parameter]
) -> list[_Fold]:
    units = Units.of(data)
    flags = units.folds(_FOLDS, _SEED) if units.count > 1 else []
    splits = [(data.take(~is_held_out), data.take(is_held_out)) for is_held_out in flags]
    folds = [
        _Fold(model, training, held_out, fixed, parameters)
        for training, held_out in splits
        if training.n_decisions and held_out.n_decisions
    ]
    if not folds:
        raise InputError("Choosing a ridge needs at least two trials with choices. Give its strength as a number.")
    return folds


def _strengths(information: Array) -> list[float]:
    """List round strengths, from one that outweighs the information about every weight."""
    most = float(information.max())
    top_decade = math.ceil(math.log10(most)) + 1 if most > 0 else 0
    exponents = top_decade - np.arange(_DECADES * _PER_DECADE + 1) / _PER_DECADE
    return [float(f"{10**exponent:.1g}") for exponent in exponents]
