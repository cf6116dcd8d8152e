"""A ridge penalty on the weights."""

from typing import override

import numpy as np

from forage_envs.layout import Array
from irl.inference.evaluation import Evaluation, Objective
from irl.inference.space import Space


class Ridge:
    """An objective less ½·strength·Σθ², over the free weights that have no bounds."""

    def __init__(self, objective: Objective, space: Space, strength: float) -> None:
        self._objective = objective
        self._strengths = np.where(space.unbounded_weights, strength, 0.0)

    def penalty(self, theta: Array) -> float:
        """Give the amount that is taken off the log-likelihood."""
        return float(self._strengths @ theta**2) / 2

    def __call__(self, theta: Array) -> Evaluation:
        """Evaluate the penalised objective."""
        plain = self._objective(theta)
        return _Penalised(
            plain,
            value=plain.value - self.penalty(theta),
            gradient=plain.gradient - self._strengths * theta,
            information=plain.information + np.diag(self._strengths),
        )


class _Penalised(Evaluation):
    """A penalty changes no probability, so a step is as long and as safe as it is without one."""

    def __init__(self, plain: Evaluation, value: float, gradient: Array, information: Array) -> None:
        super().__init__(value, gradient, information)
        self._plain = plain

    @override
    def effects(self) -> Array | None:
        return self._plain.effects()

    @override
    def shift(self, step: Array) -> float:
        return self._plain.shift(step)

    @override
    def trust_radius(self) -> float:
        return self._plain.trust_radius()
