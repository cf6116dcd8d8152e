"""Polynomials in several variables, with their derivatives."""

import numpy as np

from forage_envs.layout import Array


class Monomials:
    """Every product of powers of D variables, up to a weighted degree.

    Args:
        costs: What one power of each variable adds to the degree.
        degree: The highest weighted degree.

    Example:
        >>> Monomials(np.array([2, 1]), degree=2).at(np.array([[5.0], [3.0]])).ravel()
        array([1., 5., 3., 9.])
    """

    def __init__(self, costs: Array, degree: int) -> None:
        self.degree = degree
        # Each monomial but the first is an earlier one, its parent, times one variable.
        self._steps: list[tuple[int, int]] = []
        powers = [np.zeros(len(costs), int)]
        last_variables = [0]
        for parent, own in enumerate(powers):
            for variable in range(last_variables[parent], len(costs)):
                if own @ costs + costs[variable] <= degree:
                    powers.append(own + (np.arange(len(costs)) == variable))
                    last_variables.append(variable)
                    self._steps.append((parent, variable))

        # The derivative of a monomial is a multiple of another, so differentiating is a matrix for each variable.
        place = {tuple(own): number for number, own in enumerate(powers)}
        self.derivatives = np.zeros((len(costs), len(powers), len(powers)))
        for number, own in enumerate(powers):
            for variable in np.flatnonzero(own).tolist():
                lower = own - (np.arange(len(costs)) == variable)
                self.derivatives[variable, number, place[tuple(lower)]] = own[variable]
        self._entries = [np.nonzero(derivative) for derivative in self.derivatives]

    def __len__(self) -> int:
        return len(self._steps) + 1

    def at(self, x: Array) -> Array:
        """Give the (B, …) monomials at (D, …) points."""
        values = np.empty((len(self), *x.shape[1:]), x.dtype)
        values[0] = 1
        for number, (parent, variable) in enumerate(self._steps, start=1):
            np.multiply(values[parent], x[variable], out=values[number])
        return values

    def gradient(self, values: Array, weights: Array) -> Array:
        """Give the (D, …) gradient of Σ weights·values, from the monomials' (B, …) values at some points."""
        gradient = np.empty((len(self.derivatives), *values.shape[1:]))
        for variable, (monomial, lower) in enumerate(self._entries):
            powers = self.derivatives[variable, monomial, lower].astype(values.dtype)
            gradient[variable] = np.einsum("b,b...,b...->...", powers, weights[monomial], values[lower])
        return gradient
