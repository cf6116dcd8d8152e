"""Soft planning: Q = R + γ·P·V, V = logsumexp Q, π = exp(Q − V).

A masked action has reward −∞. The discount is a number or, where actions differ in length, an (A, S) array.
The stationary equation is solved by Newton's method, which is soft policy iteration and converges from any start.
It stops after a step of under 1e-6, which leaves a residual under 1e-12. Where values are too large for that, it
stops when each residual is within 1e-12 of its value, or one step after all are within 1e-12 of the largest.
"""

from typing import NamedTuple

import numpy as np

from forage_envs.layout import Array
from irl.planning.dynamics import Dynamics
from irl.planning.linear import Solve

Discount = float | Array

_TOLERANCE = 1e-12
_UNMOVED = 1e-6  # a change in V whose square is negligible, and that leaves the factors good for derivatives
_SETTLED = 0.05
_MOST_STEPS = 1000


class Backup(NamedTuple):
    value: Array  # (S,)
    policy: Array  # (A, S)
    next_value: Array  # (A, S): P·V of the values that were backed up


def backup(dynamics: Dynamics, reward: Array, discount: Discount, later: Array, out: Array | None = None) -> Backup:
    """`out` is an (A, S) array to hold the policy."""
    ahead = dynamics.expect(later)
    policy = np.multiply(ahead, discount, out=out)
    policy += reward
    value = np.maximum.reduce(policy)
    policy -= value
    np.exp(policy, out=policy)
    total = np.add.reduce(policy)
    policy /= total
    value += np.log(total)
    value *= dynamics.live
    return Backup(value, policy, ahead)


def stationary(
    dynamics: Dynamics, reward: Array, discount: Discount, start: Array | None = None, solve: Solve | None = None
) -> tuple[Backup, Solve]:
    """The fixed point, and the factorised I − γ·P_π, which turns any E_π[∂Q] at fixed V into ∂V.

    `start` and `solve` may come from a nearby problem.
    """
    value = np.zeros(dynamics.n_states) if start is None else start
    close, size, stride = False, np.inf, np.inf
    for _ in range(_MOST_STEPS):
        step = backup(dynamics, reward, discount, value)
        residual = step.value - value
        error, allowed = np.abs(residual), _TOLERANCE * (1 + np.abs(value))
        done, size, last = close or (error <= allowed).all(), error.max(), size
        # Where factors are dear, old ones serve until the last step, so long as they shrink the residual quickly.
        stale = dynamics.elimination.is_costly and not done and size < min(last / 4, _SETTLED) and stride > 5 * _UNMOVED
        if fresh := solve is None or not stale:
            solve = None  # frees the old factors first
        solve = solve or dynamics.factorise(step.policy, discount)
        if done:
            return step, solve
        correction = solve(residual[None])[0]
        value, stride, close = value + correction, np.abs(correction).max(), fresh and size <= allowed.max()
        if fresh and stride < _UNMOVED:
            return step._replace(value=value), solve
    raise ArithmeticError(f"Soft planning did not converge in {_MOST_STEPS} Newton steps.")


def backup_slopes(dynamics: Dynamics, policy: Array, discount: Discount, direct: Array, later: Array) -> Array:
    """∂V (P, S) of one backup, from `direct` = E_π[∂Q] at fixed later values, and those values' own slopes."""
    return direct + np.einsum("as,asp->ps", policy * discount, dynamics.expect(later.T))
