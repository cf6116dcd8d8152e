"""Quadratics that stand in for the individuals' log-likelihoods.

A *site* is b·η − η·H·η/2. With the population's normal distribution it gives a normal *guess* at where an individual's
integrand lies, which follows φ smoothly, down to a spread of 0. No estimate rests on a site: it only places points.
"""

from typing import NamedTuple, Self

import numpy as np

from forage_envs.layout import Array


class Prior(NamedTuple):
    """The population at one φ: η = mean + loadings·z, with z standard normal."""

    mean: Array  # (N, C, 1)
    loadings: Array  # Λ, (C, R)

    def at(self, z: Array) -> Array:
        """Turn (N, R, K) values of z into (N, C, K) coefficients."""
        eta: Array = self.mean + self.loadings @ z
        return eta

    def widened(self, margin: Array) -> Prior:
        """Add a standard deviation to each of the C coefficients, which makes the loadings square."""
        return Prior(self.mean, np.linalg.cholesky(self.loadings @ self.loadings.T + np.diag(margin**2)))


class Normals(NamedTuple):
    """A normal distribution for each individual: z = centre + root·u, with u standard normal."""

    centre: Array  # (N, R, 1), or with a column for each of several that share a root
    root: Array  # (N, R, R), upper triangular

    def at(self, u: Array) -> Array:
        """Turn (N, R, K) values of u into values of z. Several centres each take an equal run of them."""
        z: Array = self.centre.repeat(u.shape[2] // self.centre.shape[2], axis=2) + self.root @ u
        return z

    def standardise(self, z: Array) -> Array:
        """Turn values of z back into values of u."""
        u: Array = np.linalg.inv(self.root) @ (z - self.centre)
        return u

    @property
    def log_volume(self) -> Array:
        """The (N, 1) logarithms of the roots' determinants."""
        volume: Array = np.log(np.diagonal(self.root, axis1=1, axis2=2)).sum(axis=1, keepdims=True)
        return volume


class Sites(NamedTuple):
    """Each individual's quadratic."""

    slope: Array  # b, (N, C, 1), or with a column for each of several that share a curvature
    curvature: Array  # H, (N, C, C)

    @classmethod
    def flat(cls, n_individuals: int, n_coefficients: int) -> Self:
        """Know nothing of anyone, so that each guess is the population itself."""
        shape = n_individuals, n_coefficients
        return cls(np.zeros((*shape, 1)), np.zeros((*shape, n_coefficients)))

    @classmethod
    def giving(cls, prior: Prior, centre: Array, precision: Array) -> Self:
        """Find the sites whose guesses have these centres and precisions, under square loadings."""
        to_z = np.linalg.inv(prior.loadings)
        curvature = to_z.T @ (precision - np.eye(len(to_z))) @ to_z
        return cls(to_z.T @ precision @ centre + curvature @ prior.mean, curvature)

    def pull(self, prior: Prior) -> Array:
        """Give each site's (C, 1) gradient at the population's mean."""
        pull: Array = self.slope - self.curvature @ prior.mean
        return pull

    def precision(self, prior: Prior) -> Array:
        """Give the (N, C, C) precision with which each individual's own estimate tells of the population's mean."""
        explained = self.curvature @ prior.loadings @ self.guess(prior).root
        precision: Array = self.curvature - explained @ explained.mT
        return precision

    def guess(self, prior: Prior) -> Normals:
        """Combine the sites with a population."""
        loadings = prior.loadings
        precision = np.eye(loadings.shape[1]) + loadings.T @ self.curvature @ loadings
        root = np.linalg.inv(np.linalg.cholesky(precision)).mT
        return Normals(root @ (root.mT @ (loadings.T @ self.pull(prior))), root)
