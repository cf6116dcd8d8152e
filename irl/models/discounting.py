"""Shapes of discounting, each as the factor between the rewards k and k + 1 moves from now.

Every agent is naive: it plans as though its later selves will share today's weighting, takes the first step, and
plans again. Under exponential and elapsed-time discounting they do share it.
"""

from collections.abc import Callable
from typing import NamedTuple

from forage_envs.layout import Array
from irl.parameters.parameter import PRESENT_BIAS, Parameter

_TINY_DISCOUNT = 1e-12  # in place of 0, where the slope of γᵈ is infinite for a duration d below 1


class Factor(NamedTuple):
    """A discount factor: one number, or one for each move where moves differ in length."""

    value: float | Array
    slopes: tuple[float | Array, ...]  # one for each parameter of the shape


class Shape(NamedTuple):
    """A way of discounting.

    Attributes:
        factor: Gives the factor from the shape's parameters (the discount first), k, and the moves' durations.
        further_parameters: Its parameters other than the discount.
        is_steady: Whether the factor is the same for every k from 1 on.
        needs_durations: Whether the task must say how long each move takes.
    """

    factor: Callable[[Array, int, Array | None], Factor]
    further_parameters: tuple[Parameter, ...] = ()
    is_steady: bool = True
    needs_durations: bool = False

    @property
    def n_parameters(self) -> int:
        """The number of its parameters, the discount included."""
        return 1 + len(self.further_parameters)


def _exponential(parameters: Array, k: int, durations: Array | None) -> Factor:
    """Weigh rewards by 1, γ, γ², …."""
    return Factor(parameters[0], slopes=(1.0,))


def _present_biased(parameters: Array, k: int, durations: Array | None) -> Factor:
    """Weigh rewards by 1, βγ, βγ², …."""
    discount, bias = parameters
    if k == 0:
        return Factor(bias * discount, slopes=(bias, discount))
    return Factor(discount, slopes=(1.0, 0.0))


def _hyperbolic(parameters: Array, k: int, durations: Array | None) -> Factor:
    """Weigh rewards by 1 / (1 + κ·k) with κ = 1/γ − 1, so that γ is still the weight of the next move."""
    discount = parameters[0]
    # Both parts of the ratio (1 + κ·k) / (1 + κ·(k + 1)) are multiplied by γ, which keeps them finite at γ = 0.
    denominator = k + 1 - discount * k
    numerator = denominator - 1 + discount
    return Factor(numerator / denominator, slopes=(denominator**-2,))


def _elapsed(parameters: Array, k: int, durations: Array | None) -> Factor:
    """Weigh rewards by γ for each unit of time."""
    assert durations is not None
    discount = parameters[0]
    slope = durations * max(discount, _TINY_DISCOUNT) ** (durations - 1)
    return Factor(discount**durations, slopes=(slope,))


SHAPES = {
    "exponential": Shape(_exponential),
    "present_biased": Shape(_present_biased, further_parameters=(PRESENT_BIAS,)),
    "hyperbolic": Shape(_hyperbolic, is_steady=False),
    "elapsed": Shape(_elapsed, needs_durations=True),
}
