"""Log-likelihoods that hold wherever the individuals' coefficients are likely to lie."""

import numpy as np

from forage_envs.layout import Array
from irl.population.choices import Choices, emulated_parameters
from irl.population.logit_table import LogitTable, Region
from irl.population.panel import Panel
from irl.population.sampling import systematic
from irl.population.structure import Structure

_SEED = 0  # any constant, so that the same call gives the same numbers
_SKETCH_ERROR = 10.0  # so far out, log-likelihoods differ by hundreds, and need only show which way the peaks lie
_LEAST_SPREAD = 1e-4  # of a parameter's own values; it keeps the least squares well posed for one that sits on a bound


class Emulator:
    """One panel's emulator, seen from the coefficients."""

    def __init__(self, structure: Structure, panel: Panel) -> None:
        self._structure = structure
        self._panel = panel
        self._emulated = emulated_parameters(structure, panel)
        self._table = LogitTable(panel, [structure.parameters[number] for number in self._emulated])
        self._rng = np.random.default_rng(_SEED)

    def cover(self, eta: Array, tolerance: float, known: Choices | None = None) -> tuple[Choices, float]:
        """Give log-likelihoods that hold at (N, C, K) draws, and their error. `known` ones may still serve."""
        polynomials, error = self._table.cover(
            self._region(eta), tolerance, None if known is None else known.polynomials
        )
        if known is not None and polynomials is known.polynomials:
            return known, error
        return Choices(self._structure, self._panel, polynomials), error

    def sketch(self, eta: Array) -> Choices:
        """Give rough log-likelihoods over a very wide region. Later ones start again from the lowest degree."""
        choices, _ = self.cover(eta, _SKETCH_ERROR)
        self._table.forget_degree()
        return choices

    def _region(self, eta: Array) -> Region:
        """Sample each individual's parameters, over its draws and over its trials."""
        panel = self._panel
        n_individuals, _, n_draws = eta.shape
        first_block = np.searchsorted(panel.individual_of_block, np.arange(n_individuals + 1))
        blocks = self._rng.integers(first_block[:-1, None], first_block[1:, None], (n_individuals, n_draws))
        standardised = self._structure.membership @ (panel.within[blocks].mT * eta)
        values = self._structure.natural(standardised)[:, self._emulated]

        # The errors of an individual with many decisions matter more, so it is drawn more often.
        n_decisions = np.bincount(panel.individual_of_block[panel.block], panel.counts.sum(axis=1), n_individuals)
        importance = np.sqrt(n_decisions)
        n_tests, n_points = LogitTable.test_shape
        chances = importance[None] / importance.sum()
        owners = np.concatenate([systematic(chances, n_points, offset) for offset in self._rng.random(n_tests)])
        samples = values[owners, :, self._rng.integers(n_draws, size=owners.shape)]
        return Region(values.mean(axis=2), values.std(axis=2) + _LEAST_SPREAD, samples, owners)
