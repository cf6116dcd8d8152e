"""Soft planning: Q = R + γ·P·V, V = logsumexp Q, π = exp(Q − V).

A masked action has reward −∞. The discount is a number or, where actions differ in length, an (A, S) array.
The stationary equation is solved by Newton's method, which is soft policy iteration and converges from any start.
It stops when no state's residual exceeds 1e-12 of its value or, where cancellation prevents that, one step after
none exceeds 1e-12 of the largest.
"""

from typing import NamedTuple

import numpy as np

from forage_envs.layout import Array
from irl.planning.dynamics import Dynamics
from irl.planning.linear import Solve

Discount = float | Array

_TOLERANCE = 1e-12
_MOST_STEPS = 1000


class Backup(NamedTuple):
    value: Array  # (S,)
    policy: Array  # (A, S)
    ahead: Array  # (A, S): P·V of the values that were backed up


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
    dynamics: Dynamics, reward: Array, discount: Discount, start: Array | None = None
) -> tuple[Backup, Solve]:
    """The fixed point, and the factorised I − γ·P_π, which turns any E_π[∂Q] at fixed V into ∂V."""
    value = np.zeros(dynamics.n_states) if start is None else start
    close = False
    for _ in range(_MOST_STEPS):
        step = backup(dynamics, reward, discount, value)
        solve = dynamics.factorise(step.policy * discount)
        residual = step.value - value
        error, allowed = np.abs(residual), _TOLERANCE * (1 + np.abs(value))
        if (error <= allowed).all() or close:
            return step, solve
        close = error.max() <= allowed.max()
        value = value + solve(residual[None])[0]
    raise ArithmeticError(f"Soft planning did not converge in {_MOST_STEPS} Newton steps.")


def backup_slopes(dynamics: Dynamics, policy: Array, discount: Discount, direct: Array, later: Array) -> Array:
    """∂V (P, S) of one backup, from `direct` = E_π[∂Q] at fixed later values, and those values' own slopes."""
    return direct + np.einsum("as,asp->ps", policy * discount, dynamics.expect(later.T))
