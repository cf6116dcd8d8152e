"""Shapes of discounting, as the factor between the rewards k and k + 1 moves from now.

Every agent is naive: it plans as though its later selves will share today's weighting, takes the first step, and
plans again. Under exponential and elapsed-time discounting they do share it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from forage_envs.layout import Array


class Factor(NamedTuple):
    value: Any  # a number, or (A, S)
    slopes: tuple[Any, ...]  # one for each of the shape's parameters


class Shape(NamedTuple):
    factor: Callable[[Array, int, Any], Factor]  # of the parameters, k and the actions' durations
    names: tuple[str, ...] = ("discount",)
    steady: bool = True  # the factor is the same for every k ≥ 1


def _exponential(parameters: Array, k: int, durations: Any) -> Factor:
    return Factor(parameters[0], (1.0,))


def _present_biased(parameters: Array, k: int, durations: Any) -> Factor:
    """Weights 1, βδ, βδ², …"""
    discount, bias = parameters
    return Factor(discount, (1.0, 0.0)) if k else Factor(bias * discount, (bias, discount))


def _hyperbolic(parameters: Array, k: int, durations: Any) -> Factor:
    """Weights 1 / (1 + κ·k) with κ = 1/γ − 1, so that γ is still the weight of the next move."""
    discount = parameters[0]
    later = k + 1 - discount * k
    return Factor((later - 1 + discount) / later, (later**-2,))


def _elapsed(parameters: Array, k: int, durations: Any) -> Factor:
    """γ for each unit of time."""
    discount = parameters[0]
    return Factor(discount**durations, (durations * max(discount, 1e-12) ** (durations - 1),))


SHAPES = {
    "exponential": Shape(_exponential),
    "present_biased": Shape(_present_biased, ("discount", "present_bias")),
    "hyperbolic": Shape(_hyperbolic, steady=False),
    "elapsed": Shape(_elapsed),
}
LOOKAHEAD = 30  # moves that a hyperbolic agent weighs when there is no horizon; its endless sum would diverge
