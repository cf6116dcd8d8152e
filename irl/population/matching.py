"""Matching sites to a weighted sample, so that the next sample is better."""

from typing import NamedTuple

import numpy as np
from scipy import special

from forage_envs.layout import Array
from irl.population.sampling import N_KERNELS, Draws, Proposal, Sample, systematic
from irl.population.sites import Prior, Sites

_FEWEST_EFFECTIVE = 3  # points for each dimension, from which moments can be had
_TEMPERINGS = 0.5 ** np.arange(1, 30)  # powers of the weights, tried in turn until enough points count


class Match(NamedTuple):
    """What one sample shows.

    Attributes:
        proposal: Where to draw the next one.
        sharp: Sites with each integrand's mean and its average curvature, which is high at narrow peaks and walls.
        draws: The sample, with its weights.
        was_far_off: Whether too few of any individual's points counted.
    """

    proposal: Proposal
    sharp: Sites
    draws: Draws
    was_far_off: bool


def match_sites(previous: Proposal, sample: Sample, prior: Prior, log_likelihood: Array, gradient: Array) -> Match:
    """Match sites under square loadings. Where the points were far off, the sites go only part of the way."""
    z = sample.z
    weights, is_far_off = _tempered(sample.log_weights + log_likelihood, _FEWEST_EFFECTIVE * (z.shape[1] + 1))
    centre = z @ weights[..., None]
    deviations = z - centre
    weighted = weights[:, None] * deviations
    by_moments = np.linalg.inv(weighted @ deviations.mT)
    precision = _at_least_identity(by_moments)
    slopes = prior.loadings.T @ gradient - z  # of the integrand's logarithm
    by_regression = -by_moments @ weighted @ slopes.mT

    # The average curvature is the variance of the slope. Only the part that a quadratic leaves need be sampled.
    mean_slope = slopes @ weights[..., None]
    unexplained = slopes - mean_slope + by_regression.mT @ deviations
    sharp_precision = precision + (weights[:, None] * unexplained) @ unexplained.mT

    anchors = np.take_along_axis(deviations, systematic(weights, N_KERNELS)[:, None], axis=2)
    kernel_centres = centre + _shrinkage(precision, sharp_precision) @ anchors
    return Match(
        proposal=previous._replace(
            broad=Sites.giving(prior, centre, precision), kernels=Sites.giving(prior, kernel_centres, sharp_precision)
        ),
        sharp=Sites.giving(prior, centre, sharp_precision),
        draws=Draws(prior.at(z), weights),
        was_far_off=bool(is_far_off.any()),
    )


def _shrinkage(precision: Array, sharp_precision: Array) -> Array:
    """Give the matrix that draws kernels together until their mixture has the integrand's own covariance.

    For a normal integrand it is 0, and all the kernels are that one distribution.
    """
    root = np.linalg.cholesky(precision)
    share_in_kernels, directions = np.linalg.eigh(root.mT @ np.linalg.solve(sharp_precision, root))
    whitened = (directions * np.sqrt(np.maximum(1 - share_in_kernels, 0))[:, None]) @ directions.mT
    shrinkage: Array = np.linalg.solve(root.mT, whitened @ root.mT)
    return shrinkage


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
