"""How many individuals bear on each hyperparameter, and so which cutoffs it gets."""

import numpy as np

from irl.inference.dependence import FEWEST_CLUSTERS
from irl.population.adaptation import Optimum
from irl.population.calibration import Calibration, MeanCalibration, SpreadCalibration
from irl.population.problem import Problem

_FEWEST_DEGREES = 2  # of freedom; t is 4.3 here, and grows without limit as one individual comes to dominate
# An individual with few trials has little weight, but most of its variance is known, and costs no degree of freedom.
# For 8 very unequal individuals, a share of 0 gave intervals that covered 92%, and a share of 1 gave 99%.
_SHARE_LOST = 0.5
_DECIMALS = 9  # of a standardised covariate; beyond them is rounding


def calibration_of(problem: Problem, best: Optimum, index: int) -> Calibration:
    """Choose the calibration of one entry of φ."""
    structure = problem.structure
    inflation = problem.specification.inflation
    if index >= structure.spreads.start:
        return SpreadCalibration(inflation, *_count(problem, structure.random[index - structure.spreads.start]))

    meaning = structure.means[index]
    coefficient = structure.coefficients.index(meaning) if meaning.is_within else meaning.parameter
    n, degrees_of_freedom = _count(problem, coefficient)
    if coefficient in structure.random:
        # It is a mean over individuals, some of which count for less than others.
        shortfall_in_size = n - _effective_size(problem, best, coefficient)
        n_missing = min(_SHARE_LOST * shortfall_in_size, max(degrees_of_freedom - _FEWEST_DEGREES, 0))
        return MeanCalibration(inflation, n - n_missing, degrees_of_freedom - n_missing)

    # The model takes it to be common to all. If the individuals' scores scatter more than that implies, allow for it.
    if n < FEWEST_CLUSTERS:
        return Calibration(inflation)
    # As in the jackknife, each score is divided by the share of the information that the others hold.
    design_effect = _sandwich_ratio(best, index) * (n / degrees_of_freedom) ** 2
    if design_effect <= 1:
        return Calibration(inflation)
    return MeanCalibration(inflation * design_effect, n, degrees_of_freedom)


def _count(problem: Problem, coefficient: int) -> tuple[int, int]:
    """Count the individuals whose choices bear on a coefficient, and the degrees of freedom between them."""
    panel = problem.panel
    bears = panel.within[panel.block, coefficient].round(_DECIMALS) != 0
    individuals = np.unique(panel.individual_of_block[panel.block[bears]])
    rank = np.linalg.matrix_rank(problem.design.between[individuals, coefficient].round(_DECIMALS))
    degrees_of_freedom = max(len(individuals) - int(rank), 1)
    return max(len(individuals), degrees_of_freedom + 1), degrees_of_freedom


def _effective_size(problem: Problem, best: Optimum, coefficient: int) -> float:
    """Count the individuals as Kish does, since one with few trials tells less of the mean."""
    approximation = best.approximation
    sites = approximation.marginal.match.proposal.broad
    weights = sites.precision(approximation.prior.widened(problem.search.margin))[:, coefficient, coefficient]
    return float(weights.sum() ** 2 / (weights @ weights)) if weights.any() else 0.0


def _sandwich_ratio(best: Optimum, index: int) -> float:
    """Give the sandwich variance over individuals, as a multiple of the usual one."""
    covariance = np.linalg.inv(best.evaluation.information)
    influence = best.evaluation.scores @ covariance[index]
    return float(influence @ influence / covariance[index, index])
