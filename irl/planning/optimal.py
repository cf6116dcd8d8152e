"""Optimal planning: Q = R + γ·P·V, V = max Q. Actions within rounding of the best share the probability.

The stationary equation is solved by policy iteration, which stops when no state's residual exceeds 1e-12 of the
largest value. It starts from the result of cheap sweeps, which at moderate discounts leave it nothing to do.
"""

import numpy as np

from forage_envs.layout import Array
from irl.planning.banded import kernel
from irl.planning.dynamics import Dynamics
from irl.planning.soft import Backup, Discount

_TOLERANCE = 1e-12
_TIE = 1e-10
_SWEEPS = 12
_ROUNDS = 60


def backup(dynamics: Dynamics, reward: Array, discount: Discount, later: Array) -> Backup:
    ahead = dynamics.expect(later)
    q = reward + discount * ahead
    value = q.max(axis=0)
    best = q >= value - _TIE * np.abs(value)
    return Backup(value * dynamics.live, best / best.sum(axis=0), ahead)


def stationary(dynamics: Dynamics, reward: Array, discount: Discount) -> Array:
    """The optimal values."""
    table, discounts = dynamics.by_state, np.broadcast_to(discount, dynamics.shape).astype(float, order="C")
    value = _sweep(table.indptr, table.indices, table.data, np.where(dynamics.live, reward, 0), discounts)
    for _ in range(dynamics.n_states + 100):
        q = reward + discount * dynamics.expect(value)
        residual = q.max(axis=0) * dynamics.live - value
        if np.abs(residual).max() <= _TOLERANCE * np.abs(value).max():
            return value
        chosen = np.eye(dynamics.n_actions)[:, q.argmax(axis=0)]
        value += dynamics.factorise(chosen, discount)(residual[None])[0]
    raise ArithmeticError("Policy iteration did not converge.")


@kernel
def _sweep(indptr: Array, column: Array, chances: Array, reward: Array, discount: Array) -> Array:
    """Gauss–Seidel modified policy iteration, for a bounded number of rounds, in alternating directions."""
    n_actions, n_states = reward.shape
    width = (indptr[1:] - indptr[:-1]).max()
    value, paid = np.zeros(n_states), np.empty(n_states)
    if width * n_states > 4 * len(column):
        return value  # one very long row would waste the padded table below
    others, shares = np.zeros((n_states, width), np.uint32), np.empty((n_states, width))
    for turn in range(_ROUNDS):
        change = 0.0
        for i in range(n_states):
            state = np.uint32(i if turn % 2 else n_states - 1 - i)
            best, chosen = -np.inf, 0
            for action in range(n_actions):
                row, ahead = state * n_actions + action, 0.0
                for entry in range(np.uint32(indptr[row]), np.uint32(indptr[row + 1])):
                    ahead += chances[entry] * value[np.uint32(column[entry])]
                q = reward[action, state] + discount[action, state] * ahead
                if q > best:
                    best, chosen = q, action
            change, value[state] = max(change, abs(best - value[state])), best
            # The chosen row, with its return to the same state summed in closed form.
            first, last, stay = indptr[state * n_actions + chosen], indptr[state * n_actions + chosen + 1], 0.0
            for j in range(width):
                others[state, j] = column[min(first + j, last - 1)]
                share = discount[chosen, state] * chances[first + j] if first + j < last else 0.0
                stay += share * (others[state, j] == state)
                shares[state, j] = share * (others[state, j] != state)
            paid[state] = reward[chosen, state] / (1 - stay)
            for j in range(width):
                shares[state, j] /= 1 - stay
        if change <= _TOLERANCE * np.abs(value).max():
            break
        for sweep in range(_SWEEPS):
            for i in range(n_states):
                state = np.uint32(n_states - 1 - i if sweep % 2 else i)
                total = paid[state]
                for j in range(np.uint32(width)):
                    total += shares[state, j] * value[others[state, j]]
                value[state] = total
    return value
