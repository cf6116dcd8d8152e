"""Evaluations derived from others: with a ridge penalty, or in other coordinates."""

import numpy as np
from typing_extensions import override

from forage_envs.layout import Array
from irl.inference.evaluation import Evaluation, Objective
from irl.inference.space import Space


class Ridge:
    """An objective less ½·strength·Σθ², over the free parameters that are not scanned."""

    def __init__(self, objective: Objective, space: Space, strength: float) -> None:
        self._objective = objective
        self._strengths = np.where(space.free & ~space.scanned, strength, 0.0)

    def penalty(self, theta: Array) -> float:
        """Give the amount that is taken off the log-likelihood."""
        return float(self._strengths @ theta**2) / 2

    def __call__(self, theta: Array) -> Evaluation:
        """Evaluate the penalised objective."""
        plain = self._objective(theta)
        return _Derived(
            plain,
            value=plain.value - self.penalty(theta),
            gradient=plain.gradient - self._strengths * theta,
            information=plain.information + np.diag(self._strengths),
        )


class _Derived(Evaluation):
    """An evaluation whose probabilities are those of another, and so respond to a step as those do."""

    def __init__(self, source: Evaluation, value: float, gradient: Array, information: Array) -> None:
        super().__init__(value, gradient, information)
        self._source = source

    @override
    def design(self) -> Array:
        return self._source.design()

    @override
    def shift(self, step: Array) -> float:
        return self._source.shift(step)

    @override
    def trust_radius(self) -> float:
        return self._source.trust_radius()


class Reparametrised(_Derived):
    """An evaluation in coordinates φ, where θ = jacobian·φ."""

    def __init__(self, source: Evaluation, jacobian: Array) -> None:
        super().__init__(source, source.value, source.gradient @ jacobian, jacobian.T @ source.information @ jacobian)
        self._jacobian = jacobian

    @override
    def design(self) -> Array:
        design: Array = self._jacobian.T @ super().design() @ self._jacobian
        return design

    @override
    def shift(self, step: Array) -> float:
        return super().shift(self._jacobian @ step)
