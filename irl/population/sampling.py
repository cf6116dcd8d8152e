"""The points of each individual's integral, by importance sampling.

An integrand may have two peaks, or a plateau that ends at a wall, and no normal distribution is like it. So a large
quasi-random *sample* comes from a mixture: the whole population, a broad guess, and narrow kernels on the peaks. The
search then works with a few of its points, picked in proportion to their weights, which have the integrand's own shape.
"""

from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from forage_envs.layout import Array
from irl.population.sites import Normals, Prior, Sites

_SEED = 0  # any constant, so that the same call gives the same numbers
_LEAST_EXPONENT = -80.0  # below about −87 single precision is very slow
_SHARES = (1 / 8, 1 / 8, 1 / 4, 1 / 2)  # of the points: from the population, and from each part of a proposal
N_KERNELS = 16  # a peak with a tenth of the probability nearly always gets one
_WIDENING = 0.5  # of a standard deviation, over the root of the dimension; it wastes about a quarter of the points


def normal_points(n_sets: int, dimension: int, n_points: int) -> Array:
    """Give (n_sets, dimension, n_points) standard normal Sobol points. Each set is shifted, so their errors cancel."""
    return _normal_points(n_sets, dimension, n_points) if dimension else np.zeros((n_sets, 0, 1))


@lru_cache(maxsize=8)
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

    def reparameterised(self, guess: Normals) -> Rule:
        """Make every point move with a guess."""
        return Rule(guess.standardise(self.z), self.log_weights - _log_normal(self.z) - guess.log_volume)

    def thinned(self, log_likelihood: Array, guess: Normals, n_points: int, offset: float = 0.5) -> Rule:
        """Pick points as for a wider population, so that they serve for φ nearby, and tie them to a guess."""
        terms = self.log_weights + log_likelihood
        log_chance = special.log_softmax(terms - _log_normal(self.z) * (1 - _width(self.z.shape[1]) ** -2), axis=1)
        chosen = systematic(np.exp(log_chance), min(n_points, terms.shape[1]), offset)

        def pick(values: Array) -> Array:
            return np.take_along_axis(values, chosen, axis=1)

        # The few points are made to give the very integral that the many did.
        correction = log_total(terms) - log_total(pick(terms - log_chance))
        z = np.take_along_axis(self.z, chosen[:, None], axis=2)
        return Sample(z, pick(self.log_weights - log_chance) + correction).reparameterised(guess)


class Proposal(NamedTuple):
    """Where to draw each individual's points.

    Attributes:
        scouted: Broad sites from a very wide population. They keep a peak in sight while φ makes it unlikely.
        broad: Sites with the integrand's mean and covariance, as in expectation propagation.
        kernels: Narrow sites, with a slope for each kernel.
    """

    scouted: Sites
    broad: Sites
    kernels: Sites

    @classmethod
    def flat(cls, n_individuals: int, n_coefficients: int) -> Self:
        """Know nothing of anyone, so that every point comes from the population."""
        sites = Sites.flat(n_individuals, n_coefficients)
        return cls(sites, sites, sites._replace(slope=sites.slope.repeat(N_KERNELS, axis=2)))

    def sample(self, prior: Prior, n_points: int) -> Sample:
        """Draw from the population, which keeps any weight from being huge, and from each kind of site."""
        n_individuals, dimension = len(prior.mean), prior.loadings.shape[1]
        if not dimension:
            return Sample(np.zeros((n_individuals, 0, 1)), np.zeros((n_individuals, 1)))
        population = Sites.flat(*prior.mean.shape[:2])
        guesses = [sites.guess(prior) for sites in (population, *self)]
        width = _width(dimension)
        points = width * normal_points(n_individuals, dimension, n_points)
        parts = np.split(points, (n_points * np.cumsum(_SHARES)[:-1]).astype(int), axis=2)
        z = np.concatenate([guess.at(part) for guess, part in zip(guesses, parts, strict=True)], axis=2)
        log_density = np.log(
            sum(share * _density(guess, z, width) for share, guess in zip(_SHARES, guesses, strict=True))
        )

        # The broad guess integrates to 1. Scaling the weights so that it does makes them exact for a quadratic ℓ.
        broad = self.broad.guess(prior)
        total = log_total(_log_normal(broad.standardise(z)) - broad.log_volume - log_density)
        return Sample(z, _log_normal(z) - log_density - total)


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


def _density(guess: Normals, z: Array, width: float) -> Array:
    """Give the (N, K) density of a widened guess, or of an even mixture of several, without the usual constant."""
    whitening = np.linalg.inv(guess.root) / width
    origin = guess.centre[..., :1]
    points = (whitening @ (z - origin)).astype(np.float32)
    centres = (whitening @ (guess.centre - origin)).astype(np.float32)
    exponents = centres.mT @ points
    exponents += _log_normal(points)[:, None]
    exponents += _log_normal(centres)[..., None]
    density: Array = np.exp(np.clip(exponents, _LEAST_EXPONENT, 0, out=exponents), out=exponents).mean(axis=1)
    return density / np.exp(guess.log_volume)


def _width(dimension: int) -> float:
    return float(1 + _WIDENING / np.sqrt(max(dimension, 1)))


def _log_normal(points: Array) -> Array:
    """Give the standard normal log-density of (N, R, K) points, without its constant."""
    density: Array = -(points**2).sum(axis=1) / 2
    return density
