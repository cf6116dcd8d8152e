"""What a given policy earns and where it goes, computed exactly.

A stationary policy is (A, S). With a horizon there is one such table for each step. Without one, the values V and the
discounted visits to states d each solve a linear system, and one is the transpose of the other:

    V = E_π[R] + γ·P_π·V
    d = initial + γ·P_πᵀ·d

Example:
    In state 0, action 0 pays 1 and stays, and action 1 pays 5 and ends the episode. Tossing a coin between them, an
    agent takes each once on average, and so earns 6.

    >>> dynamics = Dynamics(sparse.csr_array([[1.0, 0], [0, 1], [0, 1], [0, 1]]), terminal=np.array([False, True]))
    >>> coin = np.full((2, 2), 0.5)
    >>> stationary_visits(dynamics, coin, initial=np.array([1.0, 0]), discount=1)[:, 0]
    array([1., 1.])
    >>> stationary_value(dynamics, coin, reward=np.array([[1.0, 0], [5, 0]]), discount=1)
    array([6., 0.])
"""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from forage_envs.errors import InputError
from forage_envs.layout import Array
from irl.planning.dynamics import Dynamics
from irl.planning.soft import Discount


def stationary_value(dynamics: Dynamics, policy: Array, reward: Array, discount: Discount) -> Array:
    """The (S,) expected discounted total of the reward from each state, without a horizon."""
    _require_an_end(dynamics, policy, discount)
    mean_reward = (policy * reward).sum(axis=0)
    solve = dynamics.factorise(policy, discount)
    value: Array = solve(mean_reward[None])[0]
    return value


def finite_value(dynamics: Dynamics, policies: Array, reward: Array, discount: Discount) -> Array:
    """The (S,) expected discounted total of the reward from each state, over the T steps of (T, A, S) policies."""
    value = np.zeros(dynamics.n_states)
    for policy in policies[::-1]:
        q = reward + discount * dynamics.expect(value)
        value = (policy * q).sum(axis=0)
    return value


def stationary_visits(dynamics: Dynamics, policy: Array, initial: Array, discount: float) -> Array:
    """Σₜ γᵗ·P(sₜ = s, aₜ = a), as (A, S), from the (S,) distribution of starts `initial`."""
    _require_an_end(dynamics, policy, discount)
    solve = dynamics.factorise(policy, discount)
    state_visits = solve(np.array([initial]), transposed=True)[0]
    visits: Array = policy * state_visits * dynamics.live
    return visits


def visits_by_step(dynamics: Dynamics, policies: Iterable[Array], initial: Array) -> Iterator[Array]:
    """P(sₜ = s, aₜ = a), as (A, S), for each t in turn (Zheng 2023, Algorithm 4). Ended episodes drop out."""
    state_visits = initial
    for policy in policies:
        visits = policy * (state_visits * dynamics.live)
        yield visits
        state_visits = dynamics.advance(visits)


def may_never_end(dynamics: Dynamics, policy: Array, initial: Array) -> bool:
    """Whether the policy can get from a start to a state from which it cannot reach a terminal one."""
    chain = dynamics.chain(policy)
    is_visited = _reachable(chain, sources=initial > 0)
    can_end = _reachable(chain.T, sources=dynamics.live == 0)
    return bool((is_visited & ~can_end).any())


def _reachable(graph: sparse.sparray, sources: Array) -> Array:
    """Whether each state can be reached from any of those flagged in `sources`."""
    if not sources.any():
        return sources
    distance: Array = csgraph.dijkstra(graph, indices=np.flatnonzero(sources), unweighted=True, min_only=True)
    return np.isfinite(distance)


def _require_an_end(dynamics: Dynamics, policy: Array, discount: Discount) -> None:
    """Without discounting, I − P_π is singular unless the policy ends from every state."""
    if np.max(discount) >= 1 and may_never_end(dynamics, policy, initial=dynamics.live):
        raise InputError("This policy may never finish, so its undiscounted total is undefined. Give a horizon.")
