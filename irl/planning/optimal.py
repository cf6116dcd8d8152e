"""Optimal planning: Q = R + γ·P·V, V = max Q. Actions within rounding of the best share the probability.

The stationary equation is solved by policy iteration, which stops when no state's residual exceeds 1e-12 of the
largest value. Early policies are soon replaced, so they are only evaluated by a few sweeps.
"""

import numpy as np

from forage_envs.layout import Array
from irl.planning.dynamics import Dynamics
from irl.planning.soft import Backup, Discount

_TOLERANCE = 1e-12
_TIE = 1e-10
_SWEEPS = 25
_ROUGH_ROUNDS = 30


def backup(dynamics: Dynamics, reward: Array, discount: Discount, later: Array) -> Backup:
    ahead = dynamics.expect(later)
    q = reward + discount * ahead
    value = q.max(axis=0)
    best = q >= value - _TIE * np.abs(value)
    return Backup(value * dynamics.live, best / best.sum(axis=0), ahead)


def stationary(dynamics: Dynamics, reward: Array, discount: Discount) -> Array:
    """The optimal values."""
    states, value = np.arange(dynamics.n_states), np.zeros(dynamics.n_states)
    discounts = np.broadcast_to(discount, dynamics.shape)
    for rounds in range(_ROUGH_ROUNDS + dynamics.n_states + 100):
        q = reward + discount * dynamics.expect(value)
        chosen = q.argmax(axis=0)
        residual = q[chosen, states] * dynamics.live - value
        if np.abs(residual).max() <= _TOLERANCE * np.abs(value).max():
            return value
        if rounds < _ROUGH_ROUNDS:
            chain, factor = dynamics.by_action[chosen * len(states) + states], discounts[chosen, states]
            for _ in range(_SWEEPS):
                value += residual
                residual = factor * (chain @ residual)
        else:
            weights = discounts * (chosen == np.arange(dynamics.n_actions)[:, None])
            value += dynamics.factorise(weights)(residual[None])[0]
    raise ArithmeticError("Policy iteration did not converge.")
