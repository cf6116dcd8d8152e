"""The model's logits as polynomials in its parameters, so that a few hundred plans serve for millions of points.

The policy at a point is the same for everyone, so there is one table of exact logits and slopes. Each individual gets
its own polynomial, by least squares that favour the points near its own values. Every new point tests the polynomials
before it joins the table, and the table and the degree grow until they pass. At a discount of 0 the logits are linear,
and the first polynomial is exact.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from forage_envs.errors import InputError, require_size
from forage_envs.layout import Array
from irl.parameters.parameter import Parameter
from irl.planning.workspace import Workspace
from irl.population.panel import FORBIDDEN, Panel
from irl.population.polynomials import Monomials

_WEIGHT_COST = 2  # of degree, for a power of a weight or a rate. Logits bend far more with a discount, which costs 1
_MOST_MONOMIALS = 200  # the cost of an evaluation grows with them
_CHEAP_MONOMIALS = 16  # up to here they cost less than the exponentials do
_NEGLIGIBLE_ERROR = 1e-3
_POINTS_A_TEST = 16  # they give the mean error to about a third
_MOST_TESTS = 8  # at one visit
_MOST_FAILURES = 8  # visits that end without good polynomials, after which the fit is given up
_FEWEST_POINTS = 64  # that the table must have room for
_MOST_POINTS = 400  # in the table, which forgets its oldest
_MOST_ENTRIES = 500_000_000  # in the table
_BYTES_AN_ENTRY = 4
_EQUATIONS_A_MONOMIAL = 4  # before the degree may rise, since the nearest points carry most of the weight
_EQUATIONS_USED = 10  # for each monomial, from the nearest points
_WORTH_A_DEGREE = 0.7  # the share of the error that may be left, for a higher degree to repay its cost
_REACH = 2.0  # in standard deviations of an individual's values: a point so far off has an eighth of the weight
_LEAST_MIXED = -9.0  # a log-probability; unplanned choices hide whatever the planner does below it
_HOPELESS = 3  # tolerances; an error above this is a failure
_RIDGE = 1e-13  # relative; it only keeps the normal equations from being singular


class TooLargeError(InputError):
    """The table could not hold enough points."""


class Region(NamedTuple):
    """Where the individuals' values lie, in the emulator's D parameters.

    Attributes:
        mean: (N, D) for each individual.
        spread: (N, D) the standard deviation round that.
        samples: (tests, points, D) points that are drawn from all over it.
        owners: The individual that each of those is drawn from.
    """

    mean: Array
    spread: Array
    samples: Array
    owners: Array


class Polynomials(NamedTuple):
    """Logits ≈ coefficients·monomials((θ − centre) / scale). The centre and the scale are (D,)."""

    monomials: Monomials
    centre: Array
    scale: Array
    coefficients: Array  # (rows, A, B)


class _Test(NamedTuple):
    """New points, the individual that each was drawn from, and the exact logits and slopes at each."""

    points: Array
    owners: Array
    tables: list[Array]


class LogitTable:
    """A growing table of one panel's exact logits.

    Args:
        panel: The decisions and their model.
        parameters: The D free parameters that the logits depend on.
    """

    test_shape = _MOST_TESTS, _POINTS_A_TEST  # of the samples that a region must bring

    def __init__(self, panel: Panel, parameters: Sequence[Parameter]) -> None:
        self._panel = panel
        self._parameters = parameters
        self._costs = np.array([1 if parameter.searched_globally else _WEIGHT_COST for parameter in parameters], int)
        self.forget_degree()
        self._workspace = Workspace()
        self._points: list[Array] = []
        self._tables: list[Array] = []
        entries_a_point = (1 + len(parameters)) * int(panel.first_situation[-1]) * panel.n_options
        remedy = "Fit fewer trials at once, or without a population and formulas."
        try:
            require_size("This population", _FEWEST_POINTS * entries_a_point, _MOST_ENTRIES, _BYTES_AN_ENTRY, remedy)
        except InputError as error:
            raise TooLargeError(str(error)) from None
        self._n_failures = 0
        self._capacity = min(_MOST_POINTS, _MOST_ENTRIES // entries_a_point)

    def cover(self, region: Region, tolerance: float, known: Polynomials | None) -> tuple[Polynomials, float]:
        """Give polynomials that pass a test in a region, or the best that can be had, and their error in that test.

        Polynomials that are already `known` are given back if they pass.
        """
        error = math.inf
        for points, owners in zip(region.samples, region.owners, strict=True):
            test = _Test(points, owners, [self._exact(point) for point in points])
            if known is not None:
                error = self._error(known, [known.coefficients[self._panel.rows_of(owner)] for owner in owners], test)
            if error > tolerance:
                known = None
                error = self._choose_degree(region, test, tolerance) if self._points else math.inf
            self._points = [*self._points, *points][-self._capacity :]
            self._tables = [*self._tables, *test.tables][-self._capacity :]
            if error <= tolerance:
                break
        if known is not None:
            return known, error
        if not error < _HOPELESS * tolerance:  # so NaN fails too
            self._n_failures += 1
        if self._n_failures > _MOST_FAILURES:
            raise ArithmeticError("The logits change too abruptly for polynomials to follow them.")
        regression = _Regression(self._monomials, np.array(self._points), region)
        coefficients = np.concatenate(self._fit(regression, np.arange(self._panel.n_individuals)))
        return Polynomials(self._monomials, regression.centre, regression.scale, coefficients), error

    def forget_degree(self) -> None:
        """Choose the degree afresh. One that a wide region needed would slow down all that follows."""
        self._monomials = Monomials(self._costs, degree=_WEIGHT_COST)

    def _exact(self, point: Array) -> Array:
        values = dict(zip(self._parameters, point.tolist(), strict=True))
        return self._panel.exact_logits(values, self._workspace).astype(np.float32)

    def _choose_degree(self, region: Region, test: _Test, tolerance: float) -> float:
        """Raise the degree for as long as that helps, and is needed or cheap, and give the error that is left."""

        def error_with(monomials: Monomials) -> float:
            regression = _Regression(monomials, np.array(self._points), region)
            return self._error(regression, self._fit(regression, test.owners), test)

        error = error_with(self._monomials)
        while error > _NEGLIGIBLE_ERROR:
            richer = Monomials(self._costs, self._monomials.degree + _WEIGHT_COST)
            if error <= tolerance and len(richer) > _CHEAP_MONOMIALS:
                break
            n_equations = len(self._points) * (1 + len(self._parameters))
            if len(richer) > min(_MOST_MONOMIALS, n_equations / _EQUATIONS_A_MONOMIAL):
                break
            richer_error = error_with(richer)
            if richer_error > _WORTH_A_DEGREE * error:
                break
            self._monomials, error = richer, richer_error
        return error

    def _error(self, basis: Polynomials | _Regression, coefficients: Sequence[Array], test: _Test) -> float:
        """Give the mean size of the error that polynomials would make in an individual's log-likelihood."""
        panel = self._panel
        at_points = basis.monomials.at(((test.points - basis.centre) / basis.scale).T).T
        errors = []
        for owner, table, own, monomials in zip(test.owners, test.tables, coefficients, at_points, strict=True):
            rows = panel.rows_of(owner)
            logits = np.array([table[0, panel.situation[rows]], own @ monomials])
            exact, emulated = special.log_softmax(np.where(panel.allowed[rows], logits, FORBIDDEN), axis=2)
            if panel.mixings:
                exact, emulated = np.logaddexp([exact, emulated], _LEAST_MIXED)
            counts = panel.counts[rows]
            # The error at hand may be small by luck, so its usual size counts too.
            variance = counts.sum(axis=1) @ (np.exp(exact) * (emulated - exact) ** 2).sum(axis=1)
            errors.append(max(math.sqrt(variance), abs(np.sum(counts * (emulated - exact)))))
        return float(np.mean(errors))

    def _fit(self, regression: _Regression, individuals: Array) -> list[Array]:
        """Give the (rows, A, B) coefficients of each of some individuals."""
        n_options = self._panel.n_options
        fitted = {}
        for individual in np.unique(individuals).tolist():
            nearest, operator = regression.operator(individual)
            situations, which = np.unique(self._panel.situation[self._panel.rows_of(individual)], return_inverse=True)
            observed = np.concatenate([self._tables[point].take(situations, axis=1) for point in nearest])
            coefficients = operator @ observed.reshape(len(observed), len(situations) * n_options)
            fitted[individual] = coefficients.T.reshape(len(situations), n_options, len(operator))[which]
        return [fitted[individual] for individual in individuals.tolist()]


class _Regression:
    """Weighted least squares on the value and the D slopes at each point."""

    def __init__(self, monomials: Monomials, points: Array, region: Region) -> None:
        self._points = points
        self._region = region
        self.monomials = monomials
        self.centre = region.mean.mean(axis=0)
        self.scale = np.sqrt(region.mean.var(axis=0) + (region.spread**2).mean(axis=0))
        values = monomials.at(((points - self.centre) / self.scale).T)
        slopes = monomials.derivatives @ values / self.scale[:, None, None]
        self._equations = np.concatenate([values[None], slopes]).transpose(2, 0, 1).copy()  # (points, 1 + D, B)

    def operator(self, individual: int) -> tuple[list[int], Array]:
        """Give the points nearest to an individual, and the matrix from their entries to its coefficients."""
        spread = self._region.spread[individual]
        offsets = (self._points - self._region.mean[individual]) / (_REACH * spread)
        distance = (offsets**2).sum(axis=1) / max(len(spread), 1)  # the mean square; there may be no dimension
        n_points = max(_EQUATIONS_USED * len(self.monomials) // (1 + len(spread)), _POINTS_A_TEST)
        nearest, others = np.split(np.argsort(distance), [n_points])
        # A few distant points keep the polynomial from inventing a peak where the individual is seldom drawn.
        nearest = np.append(nearest, others[:: -max(len(others) // _POINTS_A_TEST, 1)])
        equations = self._equations[nearest].reshape(-1, len(self.monomials))
        # A slope counts for the change that it makes over one standard deviation.
        weighted = equations.T * np.outer((1 + distance[nearest]) ** -3, np.append(1, spread**2)).ravel()
        normal = weighted @ equations
        normal += _RIDGE * np.diag(normal.diagonal() + normal[0, 0])
        return nearest.tolist(), np.linalg.inv(normal) @ weighted
