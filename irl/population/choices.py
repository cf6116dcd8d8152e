"""Each individual's log-likelihood ℓᵢ and its gradient, at K values of its coefficients at once.

A block's rows are cut into *tiles*, and tiles of about one size make a *batch*, so that the work is a few matrix
products on arrays that fit in the processor's cache. Single precision halves the time, and is used where its
rounding is far below the error of the integrals.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from forage_envs.layout import Array
from irl.parameters.links import link_slope
from irl.population.logit_table import Polynomials
from irl.population.panel import FORBIDDEN, Panel
from irl.population.structure import Structure

_MOST_ROWS_A_TILE = 128
_CELLS_A_BATCH = 1600  # with the next, each array is then under a megabyte
_POINTS_AT_ONCE = 128
_MOST_COUNTS_IN_SINGLE = 200  # of one cell; they multiply a rounding error of about 1e-6
_FURTHEST = 100.0  # in standard deviations. No point so far off has any weight, and its powers could overflow
_LEAST_LOGIT = -60.0  # for the exponential; below about −87 single precision is very slow


class _Batch(NamedTuple):
    """T tiles, padded to W rows, and the M cells in them that were chosen."""

    individual: Array  # (T,)
    design: Array  # (T, P, C) Z
    rows: Array  # (T, W)
    is_real: Array  # (T, W), and not padding
    coefficients: Array  # (T, A·W, B)
    chosen: tuple[Array, ...]  # the tile, the option and the row of each chosen cell
    counts: Array  # (T, M) how often each was chosen, in the row of its tile


class _Forward(NamedTuple):
    """One batch at K points."""

    values: Array  # (T, P, K) the parameters
    x: Array  # (D, T, K) the polynomials' variables
    basis: Array  # (B, T, K)
    odds: Array  # (T, A, W, K)
    total_odds: Array  # (T, W, K)
    log_planned: Array  # (M, K) the log-probability of each chosen cell, before any mixing


class Choices:
    """The log-likelihood of a panel, under one set of polynomials."""

    def __init__(self, structure: Structure, panel: Panel, polynomials: Polynomials) -> None:
        self._structure = structure
        self._panel = panel
        self.polynomials = polynomials
        self._emulated = emulated_parameters(structure, panel)
        self._precision: type[np.floating] = np.float32 if panel.counts.max() <= _MOST_COUNTS_IN_SINGLE else np.float64
        coefficients = polynomials.coefficients.astype(self._precision)
        coefficients[..., 0] = np.where(panel.allowed, coefficients[..., 0], FORBIDDEN)
        self._batches = [self._batch(rows, is_real, coefficients) for rows, is_real in _tiles(panel)]

    def log_likelihood(self, eta: Array) -> Array:
        """Give the (N, K) log-likelihoods at (N, C, K) coefficients."""
        total = np.zeros((len(eta), eta.shape[2]))
        for batch, points in self._pieces(eta):
            log_p, _ = self._mixed(batch, self._forward(batch, eta[..., points]))
            _add(total[:, points], batch.individual, batch.counts @ log_p)
        return total

    def evaluate(self, eta: Array) -> tuple[Array, Array]:
        """Give the (N, K) log-likelihoods at (N, C, K) coefficients, and their (N, C, K) gradients."""
        total = np.zeros((len(eta), eta.shape[2]))
        gradient = np.zeros(eta.shape)
        for batch, points in self._pieces(eta):
            forward = self._forward(batch, eta[..., points])
            log_p, stages = self._mixed(batch, forward)
            _add(total[:, points], batch.individual, batch.counts @ log_p)
            _add(gradient[..., points], batch.individual, self._backward(batch, forward, stages))
        return total, gradient

    def probabilities(self, eta: Array) -> Iterator[tuple[Array, Array]]:
        """Yield the numbers of some rows with their (rows, A, K) probabilities, until every row has been given."""
        for batch in self._batches:
            forward = self._forward(batch, eta)
            rows = batch.rows[batch.is_real]
            tile, _ = np.nonzero(batch.is_real)
            planned = (forward.odds / forward.total_odds[:, None]).swapaxes(1, 2)[batch.is_real]
            shares = [share[tile, None] for share in self._shares(forward)]
            unplanned = [mixing.unplanned[rows, :, None] for mixing in self._panel.mixings]
            yield rows, _mix(planned.astype(float), shares, unplanned)[-1] * self._panel.allowed[rows, :, None]

    def _pieces(self, eta: Array) -> Iterator[tuple[_Batch, slice]]:
        for batch in self._batches:
            for first in range(0, eta.shape[2], _POINTS_AT_ONCE):
                yield batch, slice(first, first + _POINTS_AT_ONCE)

    def _batch(self, rows: Array, is_real: Array, coefficients: Array) -> _Batch:
        block = self._panel.block[rows[:, 0]]
        counts = np.where(is_real[..., None], self._panel.counts[rows], 0).swapaxes(1, 2)
        chosen = np.nonzero(counts)
        return _Batch(
            individual=self._panel.individual_of_block[block],
            design=self._structure.membership * self._panel.within[block, None],
            rows=rows,
            is_real=is_real,
            coefficients=coefficients[rows].swapaxes(1, 2).reshape(len(rows), -1, coefficients.shape[-1]),
            chosen=chosen,
            counts=np.where(chosen[0] == np.arange(len(rows))[:, None], counts[chosen], 0),
        )

    def _forward(self, batch: _Batch, eta: Array) -> _Forward:
        monomials, centre, scale, _ = self.polynomials
        values = self._structure.natural(batch.design @ eta[batch.individual])
        x = (values[:, self._emulated] - centre[:, None]) / scale[:, None]
        x = np.clip(x, -_FURTHEST, _FURTHEST).swapaxes(0, 1).astype(self._precision, order="C")
        basis = monomials.at(x)
        n_tiles, width = batch.rows.shape
        logits = (batch.coefficients @ basis.swapaxes(0, 1)).reshape(n_tiles, -1, width, eta.shape[2])
        logits -= logits.max(axis=1, keepdims=True)
        chosen_logits = logits[batch.chosen]
        odds = np.exp(np.maximum(logits, _LEAST_LOGIT, out=logits), out=logits)
        total_odds = odds.sum(axis=1)
        tile, _, row = batch.chosen
        return _Forward(values, x, basis, odds, total_odds, chosen_logits - np.log(total_odds[tile, row]))

    def _mixed(self, batch: _Batch, forward: _Forward) -> tuple[Array, list[Array]]:
        """Give the chosen cells' log-probabilities and, if there are mixtures, their probabilities at each stage."""
        if not self._panel.mixings:
            return forward.log_planned, []
        tile, _, _ = batch.chosen
        shares = [share.astype(self._precision)[tile] for share in self._shares(forward)]
        stages = _mix(np.exp(np.maximum(forward.log_planned, _LEAST_LOGIT)), shares, self._unplanned(batch))
        return np.log(stages[-1]), stages

    def _backward(self, batch: _Batch, forward: _Forward, stages: list[Array]) -> Array:
        """Carry slopes back through the mixtures, the softmax, the polynomials and the links, to (T, C, K)."""
        by_log_planned, by_parameter = self._through_mixtures(batch, forward, stages)
        by_logit = np.zeros_like(forward.odds)
        by_logit[batch.chosen] = by_log_planned
        by_logit -= forward.odds * (by_logit.sum(axis=1) / forward.total_odds)[:, None]

        by_basis = batch.coefficients.mT @ by_logit.reshape(*batch.coefficients.shape[:2], -1)
        by_x = self.polynomials.monomials.gradient(forward.basis, by_basis.swapaxes(0, 1))
        by_parameter[:, self._emulated] = by_x.swapaxes(0, 1) / self.polynomials.scale[:, None]
        for number, parameter in enumerate(self._structure.parameters):
            by_parameter[:, number] *= self._structure.unit[number] * link_slope(parameter, forward.values[:, number])
        by_coefficient: Array = batch.design.mT @ by_parameter
        return by_coefficient

    def _through_mixtures(self, batch: _Batch, forward: _Forward, stages: list[Array]) -> tuple[Array, Array]:
        """Give the slopes in the chosen cells' planned log-probabilities, and those in the shares as (T, P, K)."""
        counts = batch.counts.sum(axis=0, dtype=self._precision)[:, None]
        by_parameter = np.zeros(forward.values.shape)
        if not stages:
            return counts, by_parameter
        tile, _, _ = batch.chosen
        by_stage = 1 / stages[-1]
        mixtures = zip(self._panel.mixings, self._shares(forward), self._unplanned(batch), stages, strict=False)
        for mixing, share, unplanned, before in reversed(list(mixtures)):
            if mixing.share in self._structure.parameters:
                number = self._structure.parameters.index(mixing.share)
                by_parameter[:, number] = batch.counts @ (by_stage * (unplanned - before))
            by_stage *= (1 - share).astype(self._precision)[tile]
        return counts * by_stage * stages[0], by_parameter

    def _shares(self, forward: _Forward) -> list[Array]:
        """Give each mixture's (T, K) share."""
        free = self._structure.parameters
        return [
            forward.values[:, free.index(share)]
            if share in free
            else np.full((len(forward.values), 1), self._panel.held[share])
            for share, _ in self._panel.mixings
        ]

    def _unplanned(self, batch: _Batch) -> list[Array]:
        """Give each mixture's (M, 1) probabilities of the chosen cells."""
        tile, option, row = batch.chosen
        return [
            mixing.unplanned[batch.rows[tile, row], option, None].astype(self._precision)
            for mixing in self._panel.mixings
        ]


def emulated_parameters(structure: Structure, panel: Panel) -> list[int]:
    """List the places of the free parameters that the logits depend on, which are all but the mixtures' shares."""
    shares = {mixing.share for mixing in panel.mixings}
    return [number for number, parameter in enumerate(structure.parameters) if parameter not in shares]


def _mix(planned: Array, shares: list[Array], unplanned: list[Array]) -> list[Array]:
    """Give the planned probabilities, and then those after each mixture."""
    stages = [planned]
    for share, distribution in zip(shares, unplanned, strict=True):
        stages.append((1 - share) * stages[-1] + share * distribution)
    return stages


def _add(totals: Array, individuals: Array, by_tile: Array) -> None:
    """Add each tile's values to its individual's. NumPy's own add.at is slow for whole arrays."""
    for individual, values in zip(individuals.tolist(), by_tile, strict=True):
        totals[individual] += values


def _tiles(panel: Panel) -> Iterator[tuple[Array, Array]]:
    """Yield each batch's (T, W) row numbers, and whether each is real and not padding."""
    place_in_block = np.arange(len(panel.block)) - np.searchsorted(panel.block, panel.block)
    first_rows = np.flatnonzero(place_in_block % _MOST_ROWS_A_TILE == 0)
    sizes = np.diff(first_rows, append=len(panel.block))
    largest_first = np.argsort(-sizes, kind="stable")
    while len(largest_first):
        width = sizes[largest_first[0]]
        chosen, largest_first = np.split(largest_first, [max(_CELLS_A_BATCH // (width * panel.n_options), 1)])
        is_real = np.arange(width) < sizes[chosen, None]
        yield first_rows[chosen, None] + np.where(is_real, np.arange(width), 0), is_real
