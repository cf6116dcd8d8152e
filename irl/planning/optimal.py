"""Optimal planning: Q = R + γ·P·V, V = max Q. Actions within rounding of the best share the probability.

The stationary equation is first swept, until no value moves by 1e-11 of itself. Near a discount of 1 that is too slow,
and exact policy iteration takes over, until no residual exceeds 1e-12 of the largest value.
"""

import numpy as np

from forage_envs.layout import Array
from irl.planning.banded import kernel
from irl.planning.dynamics import Dynamics
from irl.planning.soft import Backup, Discount

_TOLERANCE = 1e-12
_TIE = 1e-10
_PAIRS_OF_SWEEPS = 6
_ROUNDS = 40


def backup(dynamics: Dynamics, reward: Array, discount: Discount, later: Array) -> Backup:
    ahead = dynamics.expect(later)
    q = reward + discount * ahead
    value = q.max(axis=0)
    best = q >= value - _TIE * np.abs(value)
    return Backup(value * dynamics.live, best / best.sum(axis=0), ahead)


def stationary(dynamics: Dynamics, reward: Array, discount: Discount) -> Array:
    """The optimal values."""
    table, value = dynamics.by_state, np.zeros(dynamics.n_states)
    by_row = [
        np.broadcast_to(values, dynamics.shape).T.astype(float, order="C").ravel()
        for values in (np.where(dynamics.live, reward, 0), discount)
    ]
    if _swept(table.indptr.astype(np.uint32), table.indices, table.data, by_row[0], by_row[1], value):
        return value
    for _ in range(dynamics.n_states + 100):
        q = reward + discount * dynamics.expect(value)
        residual = q.max(axis=0) * dynamics.live - value
        if np.abs(residual).max() <= _TOLERANCE * np.abs(value).max():
            return value
        chosen = np.eye(dynamics.n_actions)[:, q.argmax(axis=0)]
        value += dynamics.factorise(chosen, discount)(residual[None])[0]
    raise ArithmeticError("Policy iteration did not converge.")


@kernel
def _swept(indptr: Array, column: Array, chances: Array, reward: Array, discount: Array, value: Array) -> bool:
    """Gauss–Seidel modified policy iteration on `value`, for a bounded number of rounds. True if it converged."""
    n_states = len(value)
    n_actions, width, one = (
        np.uint64(len(reward) // n_states),
        np.uint64((indptr[1:] - indptr[:-1]).max()),
        np.uint64(1),
    )
    if width * n_states > 4 * len(column):
        return False  # one very long row would waste the padded table below
    paid, others, shares = np.empty(n_states), np.zeros((n_states, width), np.uint32), np.empty((n_states, width))
    # Four quarters are swept at once, so that the processor need not wait for each value in turn.
    quarter = (n_states + 3) // 4
    steps = np.arange(4 * quarter)
    forward = (steps // 4 + steps % 4 * quarter).astype(np.uint64)
    forward = forward[forward < n_states]
    orders = np.stack((forward, forward[::-1].copy()))
    slowest = discount.max() ** 2
    for turn in range(_ROUNDS):
        settled = True
        for state in orders[turn % 2]:
            best, chosen = -np.inf, state
            for row in range(state * n_actions, (state + one) * n_actions):
                ahead = 0.0
                for entry in range(indptr[row], indptr[row + one]):
                    ahead += chances[entry] * value[np.uint32(column[entry])]
                q = reward[row] + discount[row] * ahead
                best, chosen = max(q, best), row if q > best else chosen
            # Each state is held to its own scale, since far from any reward the values are tiny yet still decide.
            settled &= abs(best - value[state]) <= _TIE / 10 * (abs(best) + abs(reward[chosen]))
            value[state] = best
            first = np.uint64(indptr[chosen])
            paid[state] = reward[chosen]
            for j in range(width):
                stored = first + j < indptr[chosen + one]
                others[state, j] = column[first + j] if stored else state
                shares[state, j] = discount[chosen] * chances[first + j] if stored else 0.0
        if settled:
            return True
        _follow(orders, paid, others, shares, value, slowest)
    return False


@kernel
def _follow(orders: Array, paid: Array, others: Array, shares: Array, value: Array, slowest: float) -> None:
    """Sweep one policy back and forth. What is then left shrinks geometrically, so that series is summed at once."""
    before = latest = value
    for pair in range(_PAIRS_OF_SWEEPS):
        start = value.copy()
        for order in orders:
            for state in order:
                total = paid[state]
                for j in range(np.uint64(others.shape[1])):
                    total += shares[state, j] * value[others[state, j]]
                value[state] = total
        if pair >= _PAIRS_OF_SWEEPS - 2:
            before, latest = latest, value - start
    rate = min((latest * before).sum() / max((before * before).sum(), 1e-300), slowest)
    if rate > 0:
        value += latest * (rate / (1 - rate))
