"""Solving any model's Bellman equation, and carrying its derivatives forwards.

For a decision k moves from now, the equation is Qₖ = rewardₖ + discountₖ·P·Vₖ₊₁ and Vₖ = logsumexp Qₖ. A model says
what its rewards and discounts are, and how they change with its P parameters θ. The solver supplies the rest:

    ∂Vₖ = E_π[∂Qₖ with Vₖ₊₁ held still] + E_π[discountₖ·P·∂Vₖ₊₁]

It stops at k = 1. The choice that is being made now, k = 0, is the model's to complete, in the states that it needs.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from forage_envs.layout import Array
from irl.planning import optimal, soft
from irl.planning.dynamics import Dynamics
from irl.planning.linear import Solve

# An agent whose discount differs from move to move has no stationary plan, and a hyperbolic agent's endless sum would
# diverge. Without a horizon it weighs this many moves.
LOOKAHEAD = 30


class Equation(Protocol):
    """A Bellman equation at one parameter vector."""

    theta: Array
    dynamics: Dynamics

    def reward(self, k: int) -> Array:
        """Give the (A, S) reward of the decision k moves from now."""

    def discount(self, k: int) -> soft.Discount:
        """Give the weight, at that decision, of all that follows it."""

    def direct_slopes(self, k: int, backup: soft.Backup, later: Array) -> Array:
        """Give E_π[∂Q], (P, S), for the `backup` of the values `later`, with those held still."""


class Values(NamedTuple):
    """The value of each state that a choice may lead to, for each of T decisions. Without a horizon T is 1."""

    value: Array  # (T, S)
    slopes: Array  # (P, T, S); P is 0 if slopes were not asked for


class WarmStart:
    """The last stationary solution of one equation, from which the next is predicted."""

    def __init__(self) -> None:
        self._last: tuple[Array, Values] | None = None
        self._factors: Solve | None = None

    def predict(self, theta: Array) -> Array | None:
        """Extrapolate the last values to new parameters."""
        if self._last is None:
            return None
        last_theta, last = self._last
        predicted: Array = last.value[0] + (theta - last_theta) @ last.slopes[:, 0]
        return predicted

    def remember(self, theta: Array, values: Values) -> None:
        """Keep a solution with its slopes."""
        self._last = theta.copy(), values

    def keep_factors(self, factors: Solve) -> None:
        """Keep a factorisation that is worth using again."""
        self._factors = factors

    def take_factors(self) -> Solve | None:
        """Hand the factorisation over, so that its memory can be freed before the next one is made."""
        factors, self._factors = self._factors, None
        return factors


@dataclass(frozen=True)
class Solver:
    """How an agent plans.

    Attributes:
        horizon: The number of decisions in a trial, or None if there is no last one.
        replans: Whether the discount differs from move to move beyond the first, so that each decision needs a plan
            of its own.
        noise_free: Whether it takes the best action, in place of the softmax.
    """

    horizon: int | None
    replans: bool = False
    noise_free: bool = False

    def solve(self, equation: Equation, warm_start: WarmStart, *, with_slopes: bool) -> Values:
        """Find what the agent expects after each of its choices."""
        if self.replans:
            spans = [LOOKAHEAD] if self.horizon is None else range(self.horizon, 0, -1)
            return _stacked([self._first_of_plan(equation, span, with_slopes) for span in spans])
        if self.horizon is not None:
            last_to_first = list(self._backward_pass(equation, self.horizon, with_slopes))
            return _stacked(last_to_first[::-1])
        if self.noise_free:
            return _optimal_stationary(equation, with_slopes)
        return _soft_stationary(equation, warm_start, with_slopes)

    def backup(self, equation: Equation, k: int, later: Array, *, time: int | None = None) -> soft.Backup:
        """Back up the values `later` through the decision k moves from now.

        An equation whose rewards change over a trial counts k from its start. `time` then picks the reward.
        """
        backup = optimal.backup if self.noise_free else soft.backup
        reward = equation.reward(k if time is None else time)
        return backup(equation.dynamics, reward, equation.discount(k), later)

    def _backward_pass(self, equation: Equation, span: int, with_slopes: bool) -> Iterator[tuple[Array, Array]]:
        """Yield the values, and their slopes, with 0, 1, … span − 1 decisions to go."""
        dynamics = equation.dynamics
        value = np.zeros(dynamics.n_states)
        slopes = np.zeros((len(equation.theta) if with_slopes else 0, dynamics.n_states))
        yield value, slopes
        for k in range(span - 1, 0, -1):
            backup = self.backup(equation, k, value)
            if with_slopes:
                direct = equation.direct_slopes(k, backup, value)
                slopes = soft.backup_slopes(dynamics, backup.policy, equation.discount(k), direct, slopes)
            value = backup.value
            yield value, slopes

    def _first_of_plan(self, equation: Equation, span: int, with_slopes: bool) -> tuple[Array, Array]:
        """Give the end of a backward pass, without holding the steps that lead to it."""
        return deque(self._backward_pass(equation, span, with_slopes), maxlen=1)[0]


def _soft_stationary(equation: Equation, warm_start: WarmStart, with_slopes: bool) -> Values:
    dynamics = equation.dynamics
    start = warm_start.predict(equation.theta)
    backup, solve = soft.stationary(
        dynamics, equation.reward(1), equation.discount(1), start, warm_start.take_factors()
    )
    if dynamics.elimination.is_costly:
        warm_start.keep_factors(solve)
    if not with_slopes:
        return _without_slopes(backup.value)
    slopes = solve(equation.direct_slopes(1, backup, backup.value))
    values = Values(backup.value[None], slopes[:, None])
    warm_start.remember(equation.theta, values)
    return values


def _optimal_stationary(equation: Equation, with_slopes: bool) -> Values:
    dynamics, reward, discount = equation.dynamics, equation.reward(1), equation.discount(1)
    value = optimal.stationary(dynamics, reward, discount)
    if not with_slopes:
        return _without_slopes(value)
    backup = optimal.backup(dynamics, reward, discount, value)
    solve = dynamics.factorise(backup.policy, discount)
    return Values(value[None], solve(equation.direct_slopes(1, backup, value))[:, None])


def _without_slopes(value: Array) -> Values:
    return Values(value[None], np.empty((0, 1, len(value))))


def _stacked(by_decision: list[tuple[Array, Array]]) -> Values:
    values, slopes = zip(*by_decision, strict=True)
    return Values(np.stack(values), np.stack(slopes, axis=1))
