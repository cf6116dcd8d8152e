"""Optimal planning, with no noise in the choices.

    Q(a, s) = R(a, s) + γ·Σ P(s′|s, a)·V(s′)
    V(s)    = maxₐ Q(a, s)

Actions within rounding of the best share the probability. Without a horizon the equation is first solved by `sweeps`,
which need no factorisation. Near a discount of 1 they are too slow, and exact policy iteration takes over.

Example:
    In state 0, action 0 pays 1 and stays, and action 1 pays 5 and ends the episode. Staying for ever is worth
    1/(1 − γ), so only a patient agent stays.

    >>> from scipy import sparse
    >>> dynamics = Dynamics(sparse.csr_array([[1.0, 0], [0, 1], [0, 1], [0, 1]]), terminal=np.array([False, True]))
    >>> reward = np.array([[1.0, 0], [5, 0]])
    >>> stationary(dynamics, reward, discount=0.5).round(6)
    array([5., 0.])
    >>> value = stationary(dynamics, reward, discount=0.9)
    >>> value.round(6)
    array([10.,  0.])
    >>> backup(dynamics, reward, 0.9, value).policy[:, 0]
    array([1., 0.])

References:
    Zheng (2023), §2.2.1.1 and Algorithm 1, which reach the same fixed point by sweeps alone.
"""

import numpy as np

from forage_envs.layout import Array
from irl.planning import sweeps
from irl.planning.dynamics import Dynamics
from irl.planning.soft import Backup, Discount

TIE = 1e-10  # actions whose values differ by less than this fraction are equally good
_SWEEP_TOLERANCE = TIE / 10  # so that what the sweeps leave undone does not break a tie
_TOLERANCE = 1e-12  # on policy iteration's residuals, relative to the largest value
_SPARE_ITERATIONS = 100  # beyond one for each state, which a corridor needs if news of a reward moves a state at a time


def backup(dynamics: Dynamics, reward: Array, discount: Discount, later: Array) -> Backup:
    """Plan one step back from the (S,) values `later`."""
    next_value = dynamics.expect(later)
    q = discount * next_value
    q += reward
    value = q.max(axis=0)
    policy = (q >= value - TIE * np.abs(value)).astype(float)
    policy /= policy.sum(axis=0)
    return Backup(value * dynamics.live, policy, next_value)


def stationary(dynamics: Dynamics, reward: Array, discount: Discount) -> Array:
    """The (S,) optimal values without a horizon.

    Raises:
        ArithmeticError: If policy iteration does not converge.
    """
    value, converged = sweeps.approximate_values(dynamics, reward, discount, _SWEEP_TOLERANCE)
    if converged:
        return value
    return _policy_iteration(dynamics, reward, discount, value)


def _policy_iteration(dynamics: Dynamics, reward: Array, discount: Discount, value: Array) -> Array:
    """Replace the values by those of their greedy policy, until they solve the equation."""
    for _ in range(dynamics.n_states + _SPARE_ITERATIONS):
        q = reward + discount * dynamics.expect(value)
        residual = q.max(axis=0) * dynamics.live - value
        if np.abs(residual).max() <= _TOLERANCE * np.abs(value).max():
            return value
        greedy_policy = np.eye(dynamics.n_actions)[:, q.argmax(axis=0)]
        solve = dynamics.factorise(greedy_policy, discount)
        value = value + solve(residual[None])[0]
    raise ArithmeticError("Policy iteration did not converge.")
