"""Soft planning, the model of choice behind maximum causal entropy and the dynamic logit.

    Q(a, s) = R(a, s) + γ·Σ P(s′|s, a)·V(s′)
    V(s)    = log Σₐ exp Q(a, s)
    π(a|s)  = exp(Q(a, s) − V(s))

A *backup* T takes the V of the next step through these lines to the V of this one. Without a horizon, V is the fixed
point V = T(V). The derivative of T is γ·P_π, so a step of Newton's method adds (I − γ·P_π)⁻¹·(T(V) − V) to V. That is
soft policy iteration, and converges from any start.

Example:
    In state 0, action 0 stays and action 1 ends the episode. Neither pays. At a discount of 0.5, exp V = exp(V/2) + 1,
    so exp(V/2) is the golden ratio, and the probability of staying is its reciprocal.

    >>> from scipy import sparse
    >>> dynamics = Dynamics(sparse.csr_array([[1.0, 0], [0, 1], [0, 1], [0, 1]]), terminal=np.array([False, True]))
    >>> result, solve = stationary(dynamics, reward=np.zeros((2, 2)), discount=0.5)
    >>> np.exp(result.value / 2).round(3)
    array([1.618, 1.   ])
    >>> result.policy[:, 0].round(3)
    array([0.618, 0.382])

References:
    Zheng (2023), §2.2.1.1 and Algorithm 2, which reach the same fixed point by sweeps.
"""

import math
from typing import NamedTuple

import numpy as np

from forage_envs.layout import Array
from irl.planning.dynamics import Dynamics
from irl.planning.linear import Solve

Discount = float | Array  # a number or, where actions differ in length, (A, S)

_TOLERANCE = 1e-12  # on a residual, relative to 1 + |V|: a few thousand times the rounding error of a double
_FINAL_STEP = 1e-6  # a Newton step leaves a residual of about its square, so one this small meets the tolerance
_MOST_STEPS = 1000  # only ends a search that has broken down
_HUGE = 1e6  # the tolerance on such a value is 1e-6, which can show in a log-likelihood

# Costly factors serve for further steps, so long as all three of these hold.
_REUSE_BELOW_RESIDUAL = 0.05  # the policy, which the factors depend on, has nearly stopped changing
_REUSE_BELOW_RATIO = 0.25  # of one residual to the one before: the old factors still converge quickly
_REUSE_ABOVE_STEP = 5 * _FINAL_STEP  # after a smaller step the next may be the last, which needs new factors anyway


class Backup(NamedTuple):
    """One step of planning."""

    value: Array  # (S,)
    policy: Array  # (A, S)
    next_value: Array  # (A, S): P·V of the values that were backed up, before discounting


def backup(
    dynamics: Dynamics,
    reward: Array,
    discount: Discount,
    later: Array,
    out: Array | None = None,
    log_out: Array | None = None,
) -> Backup:
    """Plan one step back.

    Args:
        dynamics: The transitions.
        reward: (A, S).
        discount: The factor on the next step's values.
        later: The (S,) values at the next step.
        out: An (A, S) array to hold the policy, in place of a new one.
        log_out: An (A, S) array to be filled with log π, which keeps its precision where π has underflowed.
    """
    next_value = dynamics.expect(later)
    policy = np.empty_like(next_value) if out is None else out
    # Q borrows the array of a result, since fresh memory would cost as much as the arithmetic.
    q = policy if log_out is None else log_out
    np.multiply(next_value, discount, out=q)
    q += reward
    value = np.maximum.reduce(q)
    q -= value  # so that exp cannot overflow
    np.exp(q, out=policy)
    total = np.add.reduce(policy)
    policy /= total
    log_total = np.log(total)
    if log_out is not None:
        log_out -= log_total
    value += log_total
    value *= dynamics.live
    return Backup(value, policy, next_value)


def stationary(
    dynamics: Dynamics, reward: Array, discount: Discount, start: Array | None = None, solve: Solve | None = None
) -> tuple[Backup, Solve]:
    """Solve V = T(V) by Newton's method.

    It stops at the first of these:

    1. A Newton step was under 1e-6. The policy and factors from just before that step are returned with its values.
    2. Every residual is within 1e-12 of its own state's value.
    3. A Newton step was taken from where every residual was within 1e-12 of the largest value. Where values are huge,
       their rounding errors can keep the first two from ever holding.

    Args:
        dynamics: The transitions.
        reward: (A, S).
        discount: The factor on the next step's values.
        start: The values of a nearby problem. The default is 0. Huge values are always found from 0, so that their
            rounding errors are the same whatever was solved before.
        solve: The solver of a nearby problem. It is used only where factorising is costly.

    Returns:
        The backup at the fixed point, and the solver of its I − γ·P_π, which turns any E_π[∂Q] at fixed V into ∂V.

    Raises:
        ArithmeticError: If it does not converge.
    """
    value = np.zeros(dynamics.n_states) if start is None else start
    is_costly = dynamics.elimination.is_costly
    previous_error = step_size = np.inf
    is_polished = False
    for _ in range(_MOST_STEPS):
        largest = np.abs(value).max()
        if start is not None and not largest < _HUGE:
            return stationary(dynamics, reward, discount)
        result = backup(dynamics, reward, discount, value)
        residual = result.value - value
        error = np.abs(residual).max()
        if not math.isfinite(error):
            raise ArithmeticError("Soft planning overflowed.")
        is_near = error <= _TOLERANCE * (1 + largest)
        is_solved = is_polished or (is_near and _each_is_within_tolerance(residual, value))

        if is_solved or not (is_costly and _old_factors_serve(error, previous_error, step_size)):
            solve = None  # frees the old factors before new ones are made
        is_newton_step = solve is None
        if solve is None:
            solve = dynamics.factorise(result.policy, discount)
        if is_solved:
            return result, solve

        step = solve(residual[None])[0]
        value = value + step
        step_size = np.abs(step).max()
        if is_newton_step and step_size < _FINAL_STEP:
            return Backup(value, result.policy, result.next_value), solve
        is_polished = is_newton_step and is_near
        previous_error = error
    raise ArithmeticError(f"Soft planning did not converge in {_MOST_STEPS} Newton steps.")


def _each_is_within_tolerance(residual: Array, value: Array) -> bool:
    return bool((np.abs(residual) <= _TOLERANCE * (1 + np.abs(value))).all())


def _old_factors_serve(error: float, previous_error: float, previous_step: float) -> bool:
    """Whether an earlier policy's factors will do for the next step. The errors are the largest residuals."""
    return (
        error < _REUSE_BELOW_RESIDUAL
        and error < _REUSE_BELOW_RATIO * previous_error
        and previous_step > _REUSE_ABOVE_STEP
    )


def backup_slopes(dynamics: Dynamics, policy: Array, discount: Discount, direct: Array, later: Array) -> Array:
    """The derivatives of one backup's values in K parameters: ∂V = E_π[∂Q at fixed later values + γ·P·∂V later].

    Args:
        dynamics: The transitions.
        policy: The backup's (A, S) policy.
        discount: The factor on the next step's values.
        direct: The (K, S) slopes E_π[∂Q], with the later values held fixed.
        later: The (K, S) slopes of the later values.

    Returns:
        The (K, S) slopes of the values.
    """
    through_later: Array = np.einsum("as,ask->ks", policy * discount, dynamics.expect(later.T))
    return direct + through_later
