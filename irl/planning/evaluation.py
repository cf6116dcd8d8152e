"""What a given policy earns and where it goes, computed exactly. Policies are (A, S), or one for each step."""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy.sparse import csgraph

from forage_envs.errors import InputError
from forage_envs.layout import Array
from irl.planning.dynamics import Dynamics
from irl.planning.linear import Elimination
from irl.planning.soft import Discount


def stationary_value(dynamics: Dynamics, policy: Array, reward: Array, discount: Discount) -> Array:
    """V = E_π[R + γ·P·V]."""
    _require_an_end(dynamics, policy, discount)
    return dynamics.factorise(policy, discount)((policy * reward).sum(axis=0)[None])[0]


def finite_value(dynamics: Dynamics, policies: Array, reward: Array, discount: Discount) -> Array:
    value = np.zeros(dynamics.n_states)
    for policy in policies[::-1]:
        value = (policy * (reward + discount * dynamics.expect(value))).sum(axis=0)
    return value


def stationary_visits(dynamics: Dynamics, policy: Array, initial: Array, discount: float) -> Array:
    """Σₜ γᵗ·P(sₜ = s, aₜ = a), as (A, S)."""
    _require_an_end(dynamics, policy, discount)
    inflow = dynamics.chain(policy).T.tocsr()
    solve = Elimination(inflow).factorise(inflow.data, np.ones((1, dynamics.n_states)), float(discount))
    return policy * solve(initial[None].copy())[0] * dynamics.live


def visits_by_step(dynamics: Dynamics, policies: Iterable[Array], initial: Array) -> Iterator[Array]:
    """P(sₜ = s, aₜ = a) for each t in turn (Zheng 2023, Algorithm 4). Ended episodes drop out."""
    here = initial
    for policy in policies:
        flow = policy * (here * dynamics.live)
        yield flow
        here = dynamics.advance(flow)


def may_never_end(dynamics: Dynamics, policy: Array, initial: Array) -> bool:
    """Whether the policy can get from a start to a state from which it cannot reach a terminal one."""
    chain = dynamics.chain(policy)
    return bool((_reached(chain, initial > 0) & ~_reached(chain.T, dynamics.live == 0)).any())


def _reached(graph: Array, sources: Array) -> Array:
    if not sources.any():
        return sources
    return np.isfinite(csgraph.dijkstra(graph, indices=np.flatnonzero(sources), unweighted=True, min_only=True))


def _require_an_end(dynamics: Dynamics, policy: Array, discount: Discount) -> None:
    if np.max(discount) >= 1 and may_never_end(dynamics, policy, dynamics.live):
        raise InputError("This policy may never finish, so its undiscounted total is undefined. Give a horizon.")
