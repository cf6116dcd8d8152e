"""The marginal log-likelihood as a smooth function of φ, with its exact gradient."""

from dataclasses import dataclass
from typing import override

import numpy as np

from forage_envs.layout import Array
from irl.inference.evaluation import Evaluation
from irl.population.choices import Choices
from irl.population.matching import Match
from irl.population.sampling import Draws, Rule, log_total
from irl.population.sites import Normals, Prior
from irl.population.structure import Structure

_SHIFT_A_UNIT = 15.0  # so that the line search, which allows a shift of 30, first tries at most two units
_LEAST_INFORMATION = 1e-4  # a standard error of 100, which is beyond the range of any search


class MarginalEvaluation(Evaluation):
    """The marginal log-likelihood at one φ.

    Attributes:
        values: (N,) each individual's share of the value.
        scores: (N, entries of φ) each individual's share of the gradient.
        draws: The points of the integrals.
    """

    def __init__(self, values: Array, scores: Array, information: Array, draws: Draws, phi: Array) -> None:
        super().__init__(float(values.sum()), scores.sum(axis=0), information)
        self.values = values
        self.scores = scores
        self.draws = draws
        self._step_units = np.maximum(np.abs(phi) / 2, 1)  # a large entry may double in one step

    @override
    def shift(self, step: Array) -> float:
        return _SHIFT_A_UNIT * float(np.abs(step / self._step_units).max())

    @override
    def trust_radius(self) -> float:
        return 0.0


@dataclass(frozen=True, eq=False)
class Marginal:
    """The objective under one set of polynomials and points, which are good near the φ that they were made for.

    The points move with the sharp sites' guesses. Where an individual's trials say more than the population does, they
    stay put and only their weights change, so none slides off a narrow peak. Elsewhere they follow the population.

    Attributes:
        structure: What φ means.
        between: (N, C, F) each individual's X.
        choices: The individuals' log-likelihoods.
        match: Their sites.
        rule: The points.
    """

    structure: Structure
    between: Array
    choices: Choices
    match: Match
    rule: Rule

    def __call__(self, phi: Array) -> MarginalEvaluation:
        """Evaluate it."""
        prior, guess, z, log_weights = self._placed(phi)
        eta = prior.at(z)
        log_likelihood, gradient = self.choices.evaluate(eta)
        terms = log_weights + log_likelihood
        values = log_total(terms)
        weights = np.exp(terms - values)

        by_mean, by_loadings = self._slopes(prior, guess, z, gradient, weights)
        loading_slopes = self.structure.loading_slopes(phi)
        by_beta = (self.between.mT @ by_mean)[..., 0]
        scores = np.hstack([by_beta, np.einsum("ncr,ecr->ne", by_loadings, loading_slopes)])
        information = self._information(prior, loading_slopes, by_mean)
        return MarginalEvaluation(values.ravel(), scores, information, Draws(eta, weights), phi)

    def value(self, phi: Array) -> float:
        """Give the value alone, for half the cost."""
        prior, _, z, log_weights = self._placed(phi)
        return float(log_total(log_weights + self.choices.log_likelihood(prior.at(z))).sum())

    def _placed(self, phi: Array) -> tuple[Prior, Normals, Array, Array]:
        """Move the points to φ, and give them as z with their log-weights."""
        prior = self.structure.prior(self.between, phi)
        guess = self.match.sharp.guess(prior)
        z = guess.at(self.rule.points)
        return prior, guess, z, self.rule.log_weights + guess.log_volume - (z**2).sum(axis=1) / 2

    def _slopes(self, prior: Prior, guess: Normals, z: Array, gradient: Array, weights: Array) -> tuple[Array, Array]:
        """Differentiate each integral by its mean and by Λ, allowing for the points' own movement."""
        sites = self.match.sharp
        centre, root = guess
        weighted = weights[:, None] * gradient
        by_z = prior.loadings.T @ weighted - weights[:, None] * z

        # The centre solves precision·centre = Λᵀ·pull, and the root is the inverse of the precision's Cholesky factor.
        through_centre = root @ (root.mT @ by_z.sum(axis=2, keepdims=True))
        identity = np.eye(root.shape[1])
        through_root = np.triu(root.mT @ (by_z @ self.rule.points.mT) + identity) * (1 - identity / 2)
        by_precision = -root @ through_root @ root.mT - through_centre @ centre.mT

        bent = sites.curvature @ prior.loadings
        by_mean = weighted.sum(axis=2, keepdims=True) - bent @ through_centre
        by_loadings = weighted @ z.mT + sites.pull(prior) @ through_centre.mT + bent @ (by_precision + by_precision.mT)
        return by_mean, by_loadings

    def _information(self, prior: Prior, loading_slopes: Array, by_mean: Array) -> Array:
        """Give the average information (Gilmour and others 1995) of a linear mixed model, whose data are the sites."""
        precision = self.match.proposal.broad.precision(prior)
        half = loading_slopes @ prior.loadings.T
        # A change in Σ acts on an individual like a change in its mean, in proportion to its residual.
        as_means = np.einsum("ecd,nd->nce", half + half.mT, by_mean[..., 0])
        design = np.concatenate([self.between, as_means], axis=2)
        information: Array = (design.mT @ precision @ design).sum(axis=0)
        return information + _LEAST_INFORMATION * np.eye(self.structure.size)
