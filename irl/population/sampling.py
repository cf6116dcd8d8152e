"""The points of each individual's integral, by importance sampling.

An integrand may have two peaks, or a plateau that ends at a wall, and no normal distribution is like it. So a large
quasi-random *sample* comes partly from the individual's guess and partly from the whole population. The search then
works with a few of its points, which are picked in proportion to their weights, and so have the integrand's own shape.
"""

from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from forage_envs.layout import Array
from irl.population.sites import Guess, Prior, Sites

_SEED = 0  # any constant, so that the same call gives the same numbers
_DEFENSIVE_SHARE = 1 / 4  # of the points come from the population, which keeps any weight from being huge
_WIDENING = 0.5  # of a standard deviation, over the root of the dimension; it wastes about a quarter of the points
_FEWEST_EFFECTIVE = 4  # points for each dimension, from which moments can be had
_TEMPERINGS = 0.5 ** np.arange(1, 30)  # powers of the weights, tried in turn until enough points count
_LONGEST_STEP = 4.0  # in standard deviations of the points


def normal_points(n_sets: int, dimension: int, n_points: int) -> Array:
    """Give (n_sets, dimension, n_points) standard normal Sobol points. Each set is shifted, so their errors cancel."""
    return _normal_points(n_sets, dimension, n_points) if dimension else np.zeros((n_sets, 0, 1))


@lru_cache(maxsize=4)
def _normal_points(n_sets: int, dimension: int, n_points: int) -> Array:
    from scipy.stats import qmc

    rng = np.random.default_rng(_SEED)
    uniform = qmc.Sobol(dimension, rng=rng).random(n_points).T + rng.random((n_sets, dimension, 1))
    return np.asarray(special.ndtri(uniform % 1))


class Draws(NamedTuple):
    """Weighted points from each individual's conditional distribution, given its own trials and the population."""

    eta: Array  # (N, C, K)
    weights: Array  # (N, K), which sum to 1 for each individual

    def resampled(self, n_points: int) -> Array:
        """Give (N, C, n_points) points of equal weight."""
        return np.take_along_axis(self.eta, systematic(self.weights, n_points)[:, None], axis=2)


class Rule(NamedTuple):
    """Points u that move with a guess. An integral is Σ exp(log_weights + log_volume − z²/2 + ℓ)."""

    points: Array  # (N, R, K)
    log_weights: Array  # (N, K)


class Sample(NamedTuple):
    """Points z, and weights such that each individual's integral is Σ exp(log_weights + ℓ)."""

    z: Array  # (N, R, K)
    log_weights: Array  # (N, K)

    @classmethod
    def around(cls, guess: Guess, n_points: int) -> Self:
        """Draw from the guesses and from the population, both a little widened."""
        n_individuals, dimension, _ = guess.root.shape
        width = _width(dimension)
        points = width * normal_points(n_individuals, dimension, n_points)
        n_defensive = round(_DEFENSIVE_SHARE * points.shape[2])
        z = np.concatenate([points[..., :n_defensive], guess.at(points[..., n_defensive:])], axis=2)

        in_population = _log_normal(z)
        in_guess = _log_normal(guess.standardise(z))
        log_density = np.logaddexp(
            np.log(_DEFENSIVE_SHARE) + in_population / width**2,
            np.log(1 - _DEFENSIVE_SHARE) + in_guess / width**2 - guess.log_volume,
        )
        # The guess integrates to 1. Scaling the weights so that it does makes them exact for a quadratic ℓ.
        return cls(z, in_population - log_density - log_total(in_guess - guess.log_volume - log_density))

    def thinned(self, log_likelihood: Array, guess: Guess, n_points: int, offset: float = 0.5) -> Rule:
        """Pick points as for a wider population, so that they serve for φ nearby, and tie them to a guess."""
        in_population = _log_normal(self.z)
        terms = self.log_weights + log_likelihood
        log_chance = special.log_softmax(terms - in_population * (1 - _width(self.z.shape[1]) ** -2), axis=1)
        chosen = systematic(np.exp(log_chance), min(n_points, terms.shape[1]), offset)

        def pick(values: Array) -> Array:
            return np.take_along_axis(values, chosen, axis=1)

        # The few points are made to give the very integral that the many did.
        correction = log_total(terms) - log_total(pick(terms - log_chance))
        log_weights = pick(self.log_weights - log_chance - in_population) + correction - guess.log_volume
        return Rule(guess.standardise(np.take_along_axis(self.z, chosen[:, None], axis=2)), log_weights)


class Match(NamedTuple):
    """Sites that were matched to a sample.

    Attributes:
        broad: They have each integrand's mean and covariance, as in expectation propagation.
        sharp: They have its mean, and its average curvature, which is greater if it has narrow peaks or walls.
        draws: The sample, with its weights.
        was_far_off: Whether too few of any individual's points counted.
    """

    broad: Sites
    sharp: Sites
    draws: Draws
    was_far_off: bool

    @classmethod
    def of(cls, sample: Sample, prior: Prior, log_likelihood: Array, gradient: Array) -> Self:
        """Match sites under square loadings. Where the points were far off, take a Newton step of limited length."""
        z = sample.z
        weights, is_far_off = _tempered(sample.log_weights + log_likelihood, _FEWEST_EFFECTIVE * (z.shape[1] + 1))
        centre = z @ weights[..., None]
        weighted = weights[:, None] * (z - centre)
        by_moments = np.linalg.inv(weighted @ (z - centre).mT)
        slopes = prior.loadings.T @ gradient - z  # of the integrand's logarithm
        by_regression = -by_moments @ weighted @ slopes.mT
        precision = _at_least_identity(np.where(is_far_off[:, None, None], by_regression, by_moments))

        mean_slope = slopes @ weights[..., None]
        unexplained = slopes - mean_slope - by_regression.mT @ (centre - z)
        sharpness = (weights[:, None] * unexplained) @ unexplained.mT

        step = np.linalg.solve(precision, mean_slope)
        length = np.sqrt(step.mT @ by_moments @ step)
        centre = centre + np.where(is_far_off[:, None, None], step / np.maximum(length / _LONGEST_STEP, 1), 0)
        return cls(
            broad=Sites.giving(prior, centre, precision),
            sharp=Sites.giving(prior, centre, precision + sharpness),
            draws=Draws(prior.at(z), weights),
            was_far_off=bool(is_far_off.any()),
        )


def systematic(weights: Array, n_points: int, offset: float = 0.5) -> Array:
    """Pick (N, n_points) places in proportion to (N, K) weights, at even steps through their running total."""
    individual = np.arange(len(weights))[:, None]
    running_total = individual + np.cumsum(weights, axis=1)
    targets = individual + (np.arange(n_points) + offset) / n_points
    places: Array = np.searchsorted(running_total.ravel(), targets) % weights.shape[1]
    return places


def log_total(log_terms: Array) -> Array:
    """Give the (N, 1) logarithms of the sums of (N, K) terms. SciPy's logsumexp takes ten times as long on few."""
    largest = log_terms.max(axis=1, keepdims=True)
    total: Array = largest + np.log(np.exp(log_terms - largest).sum(axis=1, keepdims=True))
    return total


def _width(dimension: int) -> float:
    return float(1 + _WIDENING / np.sqrt(max(dimension, 1)))


def _log_normal(points: Array) -> Array:
    """Give the standard normal log-density of (N, R, K) points, without its constant."""
    density: Array = -(points**2).sum(axis=1) / 2
    return density


def _at_least_identity(precision: Array) -> Array:
    """Let no guess be wider than the population, as it would be where a likelihood bends upwards."""
    eigenvalues, eigenvectors = np.linalg.eigh((precision + precision.mT) / 2)
    raised: Array = (eigenvectors * np.maximum(eigenvalues, 1)[:, None]) @ eigenvectors.mT
    return raised


def _tempered(log_weights: Array, fewest_effective: int) -> tuple[Array, Array]:
    """Flatten each individual's (N, K) weights until enough points count, and flag those that needed it."""
    weights = special.softmax(log_weights, axis=1)
    is_flattened = np.zeros(len(weights), bool)
    for power in _TEMPERINGS:
        is_uneven = 1 / (weights**2).sum(axis=1) < fewest_effective
        if not is_uneven.any():
            break
        weights[is_uneven] = special.softmax(power * log_weights[is_uneven], axis=1)
        is_flattened |= is_uneven
    return weights, is_flattened
