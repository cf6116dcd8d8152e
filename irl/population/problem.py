"""Setting up one population's search, from a pooled fit, and finding its maximum."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from forage_envs.errors import InputError
from forage_envs.layout import Array
from irl.data.dataset import Dataset
from irl.inference.ascent import Budget, ascend
from irl.inference.failure import guarded
from irl.inference.line_search import Trial
from irl.inference.space import Space
from irl.models.likelihood import Likelihood
from irl.models.model import Model
from irl.parameters.links import from_link, link_slope, to_link
from irl.parameters.parameter import Parameter
from irl.population.adaptation import Optimum, Search
from irl.population.covariates import Covariates
from irl.population.effort import CLOSE, ROUGH, final_effort
from irl.population.panel import Panel, trial_numbers
from irl.population.structure import MOST_RANDOM, CovariateRows, Structure, encode_spread

# Towards a bound the link scale is flat, so no search starts nearer than this.
_START_LOGITS_OF_DISCOUNT = -2.0, 4.5
_START_LOGITS_OF_RATE = -6.0, 3.0
_FIRST_SPREAD = 0.7  # in units: wide enough to find an individual that is unlike the rest
_UNITS_A_WEIGHT = 5  # at most; individuals differ in a large weight by a share of it
_FURTHEST_LOGIT = 12.0  # 6 in a million from a bound
_FURTHEST_MEAN = 30.0  # in units
_WIDEST_SPREAD = 4.0  # in logits, which puts half of all individuals within 0.06 of a bound
_WIDEST_WEIGHT_SPREAD = 8.0  # in units
_LEAST_SPREAD = 0.05  # as a share of the search's margin. It stands for 0, at which the loadings have no derivative
_STRONGEST_LINK = 7.0  # between two coefficients: a correlation of 0.99


@dataclass(frozen=True)
class Specification:
    """What to fit.

    Attributes:
        model: The model of one individual.
        data: The trials.
        likelihood: That model, bound to them.
        held: The values of the parameters that are not free.
        covariates: Each formula, with the parameter that it is for.
        is_population: Whether individuals differ beyond their covariates.
        is_correlated: Whether their parameters may be correlated.
        inflation: The factor on every variance, if the transitions were learnt.
    """

    model: Model
    data: Dataset
    likelihood: Likelihood
    held: Mapping[Parameter, float]
    covariates: Sequence[tuple[Parameter, Covariates]]
    is_population: bool
    is_correlated: bool
    inflation: float = 1.0

    @property
    def free(self) -> list[Parameter]:
        """The parameters that are fitted."""
        return [parameter for parameter in self.likelihood.parameters if parameter not in self.held]


@dataclass(frozen=True, eq=False)
class Problem:
    """A search over φ, and the range of each entry."""

    specification: Specification
    structure: Structure
    design: CovariateRows
    panel: Panel
    search: Search
    space: Space

    @classmethod
    def around(cls, specification: Specification, pooled: Mapping[Parameter, float]) -> Self:
        """Take origins and units from pooled values."""
        data, likelihood = specification.data, specification.likelihood
        start = _pooled_start(specification, pooled)
        scales = _scales(specification, start)
        structure = Structure.of(
            data,
            scales,
            [(parameter, own) for parameter, own in specification.covariates if parameter in scales],
            is_population=specification.is_population,
            is_correlated=specification.is_correlated,
        )
        if len(structure.random) > MOST_RANDOM:
            raise InputError(
                f"Individuals can differ in at most {MOST_RANDOM} parameters and effects, and here there are "
                f"{len(structure.random)}. Fix some, use shorter formulas, or fit without a population."
            )
        design = structure.design(data)
        panel = Panel(
            specification.model,
            likelihood,
            trial_numbers(specification.model.amended_data(data)),
            design,
            specification.held,
        )
        _require_enough_individuals(structure, design)
        search = Search(structure, design.between, panel, _standard_errors(specification, structure, start))
        return cls(specification, structure, design, panel, search, _space(structure, search.margin))

    def climb(self, pooled: Mapping[Parameter, float] | None = None) -> Optimum:
        """Find a local maximum, from the values that the problem was set up round or from other pooled values."""
        start = self.space.start.copy()
        if pooled is not None:
            scales = _scales(self.specification, _pooled_start(self.specification, pooled))
            origins = np.array([origin for origin, _ in scales.values()])
            start[: len(origins)] = (origins - self.structure.origin) / self.structure.unit
        return self.search.maximise(self.space, self.space.clip(start), ROUGH)

    def polish(self, optimum: Optimum) -> Optimum:
        """Climb again, under an approximation that is made at a maximum itself."""
        effort = final_effort(len(self.structure.random))
        approximation = self.search.adapt(optimum.phi, optimum.approximation, effort)
        polished = self.search.maximise(self.space, optimum.phi, effort, approximation)
        # Without its last step, an effect that is tiny would stay at its start of exactly 0.
        evaluation = polished.approximation.marginal(polished.next_phi)
        if evaluation.value > polished.value:
            polished = polished._replace(phi=polished.next_phi, evaluation=evaluation)
        return polished.checked()


def is_same_start(parameter: Parameter, first: float, second: float) -> bool:
    """Say whether two values of a share are so near that a search from one spans the other."""
    logits = _start_logit(parameter, [first, second])
    return bool(np.ptp(logits) < 2 * _FIRST_SPREAD)


def _require_enough_individuals(structure: Structure, design: CovariateRows) -> None:
    n_covariances = structure.size - len(structure.means)
    if structure.is_correlated and len(design.between) <= n_covariances:
        raise InputError(
            f"{len(design.between)} individuals are too few for {n_covariances} spreads and correlations. "
            "Fit without correlations."
        )
    for number in structure.random[structure.random < len(structure.parameters)]:
        n_between = sum(entry.parameter == number and not entry.is_within for entry in structure.means)
        if n_between >= len(design.between):
            raise InputError(
                f"{len(design.between)} individuals are too few to measure both {n_between - 1} effects between "
                f"them and the spread of {structure.parameters[number].key}. Use a shorter formula."
            )


def _pooled_start(specification: Specification, pooled: Mapping[Parameter, float]) -> Trial:
    """Bring bounded parameters in from their bounds, and refit the pooled weights to suit."""
    likelihood = specification.likelihood
    held = dict(specification.held)
    for parameter in specification.free:
        if parameter.link == "logit":
            held[parameter] = float(from_link(parameter, _start_logit(parameter, pooled[parameter])))
        elif parameter.link == "log":
            is_on_bound = pooled[parameter] in parameter.search_range
            held[parameter] = parameter.start if is_on_bound else pooled[parameter]
    theta = np.array([held.get(parameter, pooled[parameter]) for parameter in likelihood.parameters])
    objective = guarded(likelihood.objective())
    optimum = ascend(objective, likelihood.space(held), Trial(theta, objective(theta)), Budget(), tolerance=CLOSE.gain)
    return Trial(optimum.theta, optimum.evaluation)


def _start_logit(parameter: Parameter, values: ArrayLike) -> Array:
    limits = _START_LOGITS_OF_DISCOUNT if parameter.searched_globally else _START_LOGITS_OF_RATE
    return np.asarray(np.clip(to_link(parameter, values), *limits))


def _scales(specification: Specification, start: Trial) -> dict[Parameter, tuple[float, float]]:
    """Give each free parameter an origin and a unit. A weight's unit moves a typical choice by one logit."""
    effects = np.sqrt(start.evaluation.design().diagonal())
    scales = {}
    for parameter, value, effect in zip(specification.likelihood.parameters, start.theta, effects, strict=True):
        if parameter not in specification.held:
            unit = max(1 / effect, abs(value) / _UNITS_A_WEIGHT) if parameter.is_weight and effect else 1.0
            scales[parameter] = float(to_link(parameter, value)), float(unit)
    return scales


def _standard_errors(specification: Specification, structure: Structure, start: Trial) -> Array:
    """Give each coefficient the pooled standard error of its parameter, in units, and at most 1."""
    places = [specification.likelihood.parameters.index(parameter) for parameter in structure.parameters]
    slopes = [
        link_slope(parameter, start.theta[place]) for parameter, place in zip(structure.parameters, places, strict=True)
    ]
    jacobian = structure.unit * slopes
    information = start.evaluation.information[np.ix_(places, places)] * np.outer(jacobian, jacobian)
    errors: Array = np.sqrt(np.linalg.inv(information + np.eye(len(places))).diagonal()) @ structure.membership
    return errors


def _space(structure: Structure, margin: Array) -> Space:
    start = np.zeros(structure.size)
    lower = np.full(structure.size, -_STRONGEST_LINK)
    lower[: len(structure.means)] = -_FURTHEST_MEAN
    upper = -lower
    for number, parameter in enumerate(structure.parameters):
        if not parameter.is_weight:
            lower[number] = min(-_FURTHEST_LOGIT - structure.origin[number], -1)
            upper[number] = max(_FURTHEST_LOGIT - structure.origin[number], 1)

    random = structure.random_entries
    is_weight = np.array([structure.parameters[entry.parameter].is_weight for entry in random], bool)
    is_slope = np.array([entry.term is not None for entry in random], bool)
    lower[structure.spreads] = encode_spread(_LEAST_SPREAD * margin[structure.random])
    upper[structure.spreads] = encode_spread(np.where(is_weight, _WIDEST_WEIGHT_SPREAD, _WIDEST_SPREAD))
    start[structure.spreads] = encode_spread(np.where(is_slope, margin[structure.random], _FIRST_SPREAD))
    return Space(start, lower, upper, free=np.ones(structure.size, bool), scanned=np.zeros(structure.size, bool))
