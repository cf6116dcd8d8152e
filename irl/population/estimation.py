"""From a pooled fit to a population's: the way into this package."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from forage_envs.layout import Array
from irl.inference.dependence import FEWEST_CLUSTERS, Z
from irl.parameters.parameter import Discount, Parameter
from irl.parameters.values import as_vector
from irl.planning.workspace import Workspace
from irl.population.adaptation import Optimum
from irl.population.calibration import p_on_bounds
from irl.population.effort import CLOSE
from irl.population.individuals import conditional_draws, draws_of_phi, own_values, with_open_ends
from irl.population.intervals import NO_LOSS, Intervals
from irl.population.prediction import Conditional
from irl.population.problem import Problem, Specification, is_same_start
from irl.population.structure import names_of_individuals
from irl.progress import Progress
from irl.results.estimate import Estimate
from irl.results.fit import Fit
from irl.results.tables import trial_counts
from irl.results.variation import Coefficient, Correlation, Individual, Variation

_CLEARLY_HIGHER = 0.5  # than the estimate, for a point of a profile: beyond the error of the integrals
_FAR_BELOW = 15.0  # in log-likelihood: no error of a rough search could make that insignificant
_MOST_GAIN_A_DECISION = 0.03  # by which a population could favour a pooled peak more than another
_MOST_RESTARTS = 2  # from a higher point that a profile met; one is rare
_SEARCH_SHARE = 0.3  # of the progress bar
_PREDICTION_POINTS = 128  # for each individual; they give a probability to about 0.01
_APART = 0.5  # in units, in some mean: two maxima that are nearer are the same one

Values = Mapping[Parameter, float]


class Findings(NamedTuple):
    """What a population's fit adds to, or changes in, the pooled one."""

    medians: dict[str, Estimate]
    variation: Variation
    log_likelihood: float
    converged: bool
    predictor: Conditional


@np.errstate(all="ignore")  # at a point that is far off. A breakdown shows as a fit that did not converge
def estimate_population(
    specification: Specification, pooled: Fit, profiled: Collection[Parameter], progress: Progress
) -> Findings:
    """Maximise the marginal likelihood, and find intervals and tests.

    Args:
        specification: What to fit.
        pooled: The same model's fit without a population or formulas, from whose peaks the search starts.
        profiled: The parameters whose medians, spreads, effects and individuals' values get intervals.
        progress: Called with the fraction of the work that is done.

    Returns:
        The median individual, and how the individuals vary.
    """
    first, *others = _starts(pooled)
    problem = Problem.around(specification, first)
    best, *rivals = _maxima(problem, others, lambda done: progress(_SEARCH_SHARE * done))
    if not best.converged:
        profiled = ()  # no interval could be trusted, and each would be slow to give up
    at_zero: Values = {
        parameter: _maximum_at_zero(specification, first, parameter, best)
        for parameter in problem.structure.parameters
        if isinstance(parameter, Discount) and parameter in profiled
    }
    for n_restarts in range(_MOST_RESTARTS + 1):
        intervals = Intervals(problem, best, rivals, at_zero)
        rows = []
        for row in _rows(problem, intervals, profiled):
            rows.append(row)
            progress(_SEARCH_SHARE + (1 - _SEARCH_SHARE) * len(rows) / (problem.structure.spreads.stop + 1))
        higher = _clearly_higher(problem, intervals.highest, best)
        if higher is None or n_restarts == _MOST_RESTARTS:
            break
        best, rivals = higher, [*rivals, best]

    medians = {row.parameter.key: row for row in rows if isinstance(row, Estimate)}
    draws = conditional_draws(best)
    phis = draws_of_phi(problem, best, intervals.ends) if profiled else None
    coefficients = [row for row in rows if isinstance(row, Coefficient)]
    n_effects = len(problem.structure.means) - len(problem.structure.parameters)
    variation = Variation(effects=tuple(coefficients[:n_effects]), spreads=tuple(coefficients[n_effects:]))
    if specification.is_population:
        collapsed = [spread.key for spread in variation.spreads if spread.value == 0]
        variation = replace(
            variation,
            correlations=tuple(_correlations(problem, best.phi, phis, variation.spreads)),
            individuals=_individuals(
                specification, own_values(problem, best, draws, phis, collapsed, profiled), medians
            ),
            p_alike=_p_alike(problem, best, pooled) if profiled else None,
        )
    predictor = Conditional(
        model=specification.model,
        held=specification.held,
        structure=problem.structure,
        phi=best.phi,
        names=names_of_individuals(specification.data),
        between=problem.design.between,
        eta=draws.resampled(_PREDICTION_POINTS),
        log_likelihoods=best.evaluation.values,
    )
    progress(1.0)
    is_sound_maximum = best.converged and math.isfinite(best.value) and higher is None
    return Findings(medians, variation, best.value, is_sound_maximum and intervals.converged, predictor)


def _values_of(fit: Fit) -> dict[Parameter, float]:
    return {row.parameter: row.value for row in fit.parameters.values()}


def _starts(pooled: Fit) -> list[Values]:
    """Start from the pooled estimate, and from the second peak of each profile unless that is hopeless."""
    values = _values_of(pooled)
    starts: list[Values] = [values]
    hopeless = _FAR_BELOW + _MOST_GAIN_A_DECISION * pooled.n_decisions
    for key, profile in pooled.profiles.items():
        parameter = pooled.parameters[key].parameter
        for peak in profile.peaks[1:2]:
            is_hopeless = np.interp(peak, profile.x, profile.shortfall) > hopeless
            if not is_hopeless and not is_same_start(parameter, peak, values[parameter]):
                starts.append(values | {parameter: peak})
    return starts


def _maxima(problem: Problem, other_starts: Sequence[Values], progress: Progress) -> list[Optimum]:
    """Give the highest maximum, and then any others."""
    optima = []
    for start in (None, *other_starts):
        optima.append(problem.climb(start))
        progress(len(optima) / (len(other_starts) + 2))
    # Two maxima may tie: individuals much alike, and a lower median with a huge spread. The simpler account wins.
    top = max(optimum.value for optimum in optima)

    def preference(optimum: Optimum) -> tuple[bool, float]:
        is_clearly_lower = optimum.value < top - _CLEARLY_HIGHER
        return is_clearly_lower, float(optimum.phi[problem.structure.spreads].sum())

    highest, *others = sorted(optima, key=preference)
    best = problem.polish(highest)
    means = slice(len(problem.structure.means))
    return [best, *(other for other in others if np.abs(other.phi - best.phi)[means].max() > _APART)]


def _clearly_higher(problem: Problem, candidate: Optimum, best: Optimum) -> Optimum | None:
    """Give the maximum near a point of a profile that beat the estimate, unless that was only the integrals' error."""
    if candidate.value < best.value + _CLEARLY_HIGHER:
        return None
    polished = problem.polish(candidate)
    fresh = problem.search.adapt(polished.phi, polished.approximation, CLOSE).marginal(polished.phi)
    return polished if fresh.value > best.value + _CLEARLY_HIGHER else None


def _maximum_at_zero(specification: Specification, start: Values, discount: Parameter, best: Optimum) -> float:
    """Give the greatest log-likelihood with everyone's discount held at 0."""
    restricted = replace(specification, held={**specification.held, discount: 0.0})
    if not restricted.free:
        likelihood = specification.likelihood
        theta = as_vector(likelihood.parameters, {own.key: held for own, held in restricted.held.items()})
        return likelihood.evaluate(theta, Workspace()).value
    return _null_value(Problem.around(restricted, start), best)


def _null_value(problem: Problem, best: Optimum) -> float:
    """Maximise a smaller model, with care only if it comes near enough for that to matter."""
    rough = problem.climb()
    return rough.value if rough.value < best.value - _FAR_BELOW else problem.polish(rough).value


def _rows(problem: Problem, intervals: Intervals, profiled: Collection[Parameter]) -> Iterator[Estimate | Coefficient]:
    """Describe each median, then each effect, and then each spread."""
    structure = problem.structure
    is_profiled = [parameter in profiled for parameter in structure.parameters]
    # A likelihood lists its discounts last. Their profiles go first, as they may find another peak for the others.
    for index in reversed(range(len(structure.parameters))):
        row = intervals.median(index, with_interval=is_profiled[index])
        shortfall = intervals.shortfall_at_zero(index)
        if shortfall is not None and row.profile is not None:
            row = replace(row, profile=replace(row.profile, p_zero=_p_nobody_looks_ahead(problem, index, shortfall)))
        yield row
    for index in range(len(structure.parameters), len(structure.means)):
        yield intervals.effect(index, with_interval=is_profiled[structure.means[index].parameter])
    for number, coefficient in enumerate(structure.random):
        yield intervals.spread(number, with_interval=is_profiled[structure.coefficients[coefficient].parameter])


def _p_nobody_looks_ahead(problem: Problem, index: int, shortfall: float) -> float | None:
    """Test a discount of 0 for everyone. The median is on its bound; spreads and effects count in full."""
    structure = problem.structure
    n_means = sum(entry.parameter == index for entry in structure.means)
    n_spreads = sum(structure.coefficients[number].parameter == index for number in structure.random)
    if shortfall < NO_LOSS:
        return 1.0
    if not problem.specification.is_population and problem.panel.n_individuals >= FEWEST_CLUSTERS:
        return None  # pooling unlike individuals can hide a planner, or make one up
    return p_on_bounds(
        shortfall, n_on_bounds=1, n_others=n_means + n_spreads - 1, inflation=problem.specification.inflation
    )


def _p_alike(problem: Problem, best: Optimum, pooled: Fit) -> float:
    """Test that every spread is 0. Without formulas, that is the pooled fit."""
    structure = problem.structure
    alike = pooled.log_likelihood
    if structure.covariates:
        restricted = Problem.around(replace(problem.specification, is_population=False), _values_of(pooled))
        alike = max(alike, _null_value(restricted, best))
    shortfall = (best.value - alike) / problem.specification.inflation
    n_correlations = structure.size - structure.spreads.stop
    return 1.0 if shortfall < NO_LOSS else p_on_bounds(shortfall, len(structure.random), n_correlations)


def _individuals(
    specification: Specification, values: Sequence[Mapping[str, Estimate]], medians: Mapping[str, Estimate]
) -> dict[str, Individual]:
    opened = [{key: with_open_ends(row, medians[key]) for key, row in own.items()} for own in values]
    by_name = dict(zip(names_of_individuals(specification.data), opened, strict=True))
    return {name: Individual(count, by_name[name]) for name, count in trial_counts(specification.data).items()}


def _correlations(
    problem: Problem, phi: Array, phis: Array | None, spreads: Sequence[Coefficient]
) -> Iterator[Correlation]:
    """Give each correlation, with an interval from the scatter of its Fisher transform over the draws of φ."""
    structure = problem.structure
    if not structure.is_correlated:
        return
    roots = np.array([structure.correlation_root(one) for one in (phi, *(() if phis is None else phis))])
    matrices = roots @ roots.mT
    for (row, first), (column, second) in combinations(enumerate(spreads), 2):
        are_profiled = first.interval is not None and second.interval is not None
        if not all(spread.is_determined and spread.value > 0 for spread in (first, second)):
            yield Correlation(first.key, second.key, None, (-1.0, 1.0) if are_profiled else None)
            continue
        estimate, *drawn = np.arctanh(matrices[:, row, column])
        interval = None
        if are_profiled:
            reach = math.sqrt(np.mean((np.array(drawn) - estimate) ** 2)) * Z
            interval = math.tanh(estimate - reach), math.tanh(estimate + reach)
        yield Correlation(first.key, second.key, math.tanh(estimate), interval)
