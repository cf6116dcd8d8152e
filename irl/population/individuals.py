"""Each individual's own values, from its conditional distribution given its trials and the population.

At the estimate of φ alone, a spread of 0 would give everyone the same value with no uncertainty at all. So the
intervals come from a mixture of conditional distributions, over draws of φ that agree with its own intervals.
"""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from forage_envs.layout import Array
from irl.inference.dependence import LEVEL, Z
from irl.inference.status import Status
from irl.parameters.links import to_bound
from irl.parameters.parameter import Parameter
from irl.population.adaptation import Optimum
from irl.population.problem import Problem
from irl.population.sampling import Draws, normal_points
from irl.population.structure import decode_spread, encode_spread
from irl.results.estimate import Estimate, Span

_N_DRAWS = 32  # of φ
_POINTS_A_DRAW = 48  # of each individual; each draw of φ takes others
_POINTS_AT_ESTIMATE = 512
_STEP = 0.01  # between the quantiles that are kept. A gap holds this much of the probability
_LEVELS = np.linspace((1 - LEVEL) / 2, (1 + LEVEL) / 2, round(LEVEL / _STEP) + 1)
_WIDE_GAP = 0.25  # as a share of the interval
_DEPTH = 5  # the least factor by which the density must rise on both sides of a gap


def conditional_draws(best: Optimum) -> Draws:
    """Give many draws of each individual's coefficients, at the estimate of φ."""
    return best.approximation.with_other_points(_POINTS_AT_ESTIMATE, offset=0.5)(best.phi).draws


def draws_of_phi(problem: Problem, best: Optimum, ends: Mapping[int, Span]) -> Array:
    """Draw (draws, entries) values of φ, with the information's correlations and each entry's own two half-widths.

    A spread that falls below 0 is reflected.
    """
    space, spreads = problem.space, problem.structure.spreads
    covariance = np.linalg.inv(best.evaluation.information)
    errors = np.sqrt(covariance.diagonal())
    normals = np.linalg.cholesky(covariance / np.outer(errors, errors)) @ normal_points(1, len(errors), _N_DRAWS)[0]

    anchors = np.array([best.phi - Z * errors, best.phi, best.phi + Z * errors])
    for index, (low, high) in ends.items():
        # An open end says only that the profile is flat that way, so the other half-width serves for it.
        reach = np.abs(np.array([low, high]) - best.phi[index])
        reach = np.where(np.isinf(reach), min(reach.min(), Z * errors[index]), reach)
        anchors[[0, 2], index] = best.phi[index] + reach * [-1, 1]
        if index >= spreads.start and math.isinf(low):
            anchors[0, index] = 0
    anchors = np.clip(anchors, space.lower, space.upper)
    anchors[:, spreads] = decode_spread(anchors[:, spreads])
    low, centre, high = anchors
    below = centre - low
    reaches_zero = low[spreads] <= decode_spread(space.lower[spreads])
    below[spreads] = np.where(reaches_zero, (high - centre)[spreads], below[spreads])

    draws = centre + normals.T / Z * np.where(normals.T < 0, below, high - centre)
    draws[:, spreads] = encode_spread(draws[:, spreads])
    return np.asarray(np.clip(draws, space.lower, space.upper))


def own_values(
    problem: Problem,
    best: Optimum,
    at_estimate: Draws,
    phis: Array | None,
    collapsed: Collection[str],
    profiled: Collection[Parameter],
) -> list[dict[str, Estimate]]:
    """Give each individual's median of each parameter that varies, with intervals if there are draws of φ.

    The parameters whose keys are `collapsed` have a spread of 0, so that only covariates tell individuals apart.
    Only those that are `profiled` get intervals: the draws for the others scatter too little.
    """
    structure = problem.structure
    n_parameters = len(structure.parameters)
    varying = [number for number in structure.random.tolist() if number < n_parameters]
    expected = structure.natural(structure.prior(problem.design.between, best.phi).mean[:, :n_parameters])
    is_collapsed = np.array([parameter.key in collapsed for parameter in structure.parameters])
    medians = np.where(is_collapsed[:, None], expected, _quantiles(problem, at_estimate, np.array([0.5])))[..., 0]
    quantiles = None if phis is None else _quantiles(problem, _mixture(best, phis), _LEVELS)
    individuals = []
    for individual, own_medians in enumerate(medians):
        values = {}
        for number in varying:
            parameter = structure.parameters[number]
            own_quantiles = None if quantiles is None or parameter not in profiled else quantiles[individual, number]
            values[parameter.key] = _estimate(parameter, float(own_medians[number]), own_quantiles)
        individuals.append(values)
    return individuals


def with_open_ends(own: Estimate, median: Estimate) -> Estimate:
    """Open an individual's end wherever the median's is open, unless its own trials keep it short of the median."""
    if own.interval is None or median.interval is None:
        return own
    lowest, highest = own.parameter.search_range
    low, high = own.interval
    if median.interval[0] == lowest and low <= median.value:
        low = lowest
    if median.interval[1] == highest and high >= median.value:
        high = highest
    status = "not_identified" if (low, high) == (lowest, highest) else own.status
    return replace(own, interval=(low, high), status=status)


def _mixture(best: Optimum, phis: Array) -> Draws:
    offsets = (np.arange(len(phis)) + 0.5) / len(phis)
    parts = [
        best.approximation.with_other_points(_POINTS_A_DRAW, offset)(phi).draws
        for phi, offset in zip(phis, offsets, strict=True)
    ]
    weights = np.concatenate([part.weights for part in parts], axis=1)
    return Draws(np.concatenate([part.eta for part in parts], axis=2), weights / len(parts))


def _quantiles(problem: Problem, draws: Draws, levels: Array) -> Array:
    """Give the (N, P, levels) quantiles of each individual's parameters, at its own mean covariates."""
    if not np.isfinite(draws.weights).all():
        raise ArithmeticError("An individual's integral broke down.")
    n_parameters = len(problem.structure.parameters)
    standardised = [
        np.quantile(eta[:n_parameters], levels, axis=1, weights=weights, method="inverted_cdf").T
        for eta, weights in zip(*draws, strict=True)
    ]
    return problem.structure.natural(np.array(standardised))


def _estimate(parameter: Parameter, median: float, quantiles: Array | None) -> Estimate:
    value = to_bound(parameter, median)
    status: Status = "at_bound" if value in parameter.search_range else "estimated"
    if quantiles is None:
        return Estimate(parameter, value, status)
    low = min(to_bound(parameter, float(quantiles[0])), value)
    high = max(to_bound(parameter, float(quantiles[-1])), value)
    lowest, highest = parameter.search_range
    if high - low > LEVEL * (highest - lowest):
        status = "not_identified"  # it says no more than a uniform guess would
    gaps = tuple(gap for gap in _gaps(quantiles) if not gap[0] < value < gap[1])
    return Estimate(parameter, value, status, (low, high), gaps)


def _gaps(quantiles: Array) -> list[Span]:
    """Find a wide stretch between two peaks that holds almost no probability."""
    widths = np.diff(quantiles)
    widest = int(widths.argmax())
    is_wide = widths[widest] > _WIDE_GAP * widths.sum()
    sides = widths[:widest], widths[widest + 1 :]
    if is_wide and all(len(side) and _DEPTH * side.min() < widths[widest] for side in sides):
        return [(float(quantiles[widest]), float(quantiles[widest + 1]))]
    return []
