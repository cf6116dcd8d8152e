"""The soft policy of any table of rewards, and derivatives that are carried backwards through it.

This is the adjoint method. Let a loss depend on log π, with gradient G(a, s).
Since log π = Q − V and ∂V/∂Q = π, its gradient in Q is a *flow*, which moves through the transitions as visits do:

    f(a, s) = G(a, s) + π(a|s)·(λ(s) − Σₐ G(a, s))

where λ(s′) = γ·Σ f(a, s)·P(s′|s, a) is what the decisions before pass on through V(s′). Then

    ∂loss/∂R = f        ∂loss/∂γ = Σ f(a, s)·P(s′|s, a)·V(s′)

With a horizon, λ is 0 at the first step, and one pass through time gives the rest. Without one, λ solves the transpose
of the system that Newton's method has just factorised. Either way the cost does not grow with the number of parameters.
"""

from typing import NamedTuple, Protocol

import numpy as np

from forage_envs.layout import Array
from irl.planning import soft
from irl.planning.compiled import kernel
from irl.planning.dynamics import Dynamics


class Gradient(NamedTuple):
    """The slopes of a loss."""

    reward: Array  # (A, S)
    discount: float


class Plan(Protocol):
    """A solved problem, which keeps what its derivatives need."""

    def gradient(self, slopes: Array) -> Gradient:
        """Carry back the slopes of a loss in log π. They are (T, A, S), and T is 1 without a horizon."""


class StationaryPlan:
    """The plan without a horizon.

    Args:
        dynamics: The transitions.
        reward: (A, S).
        discount: Below 1.
        start: The values of a nearby problem, if any.
        out: (1, A, S), to be filled with Q − V.

    Attributes:
        value: The (S,) values.
    """

    def __init__(self, dynamics: Dynamics, reward: Array, discount: float, start: Array | None, out: Array) -> None:
        solution, self._solve = soft.stationary(dynamics, reward, discount, start)
        self._dynamics = dynamics
        self._discount = discount
        self._policy = solution.policy
        self.value = solution.value
        out[0] = reward + discount * dynamics.expect(self.value) - self.value

    def gradient(self, slopes: Array) -> Gradient:
        """Carry back the (1, A, S) slopes of a loss in log π."""
        direct_flow = slopes[0] - self._policy * slopes[0].sum(axis=0, dtype=float)
        direct_arrivals = self._dynamics.advance(direct_flow)
        arrivals = self._solve(direct_arrivals[None], transposed=True)[0]  # λ / γ
        flow = direct_flow + self._policy * (self._discount * arrivals)
        return Gradient(reward=flow, discount=float(arrivals @ self.value))


class FinitePlan:
    """The plan for T decisions, in the precision of `out`. No system is solved, so single precision is enough.

    Args:
        dynamics: The transitions.
        reward: (A, S).
        discount: At most 1.
        out: (T, A, S), to be filled with Q − V.
    """

    def __init__(self, dynamics: Dynamics, reward: Array, discount: float, out: Array) -> None:
        if out.dtype == np.float32:
            dynamics, reward = dynamics.in_single_precision, reward.astype(np.float32)
        self._dynamics = dynamics
        self._discount = discount
        self._policies = np.empty_like(out)
        self._values = np.zeros((len(out) + 1, dynamics.n_states), out.dtype)
        for step in reversed(range(len(out))):
            later, policy = self._values[step + 1], self._policies[step]
            self._values[step] = soft.backup(dynamics, reward, discount, later, out=policy, log_out=out[step]).value

    def gradient(self, slopes: Array) -> Gradient:
        """Carry back the (T, A, S) slopes of a loss in log π."""
        total_flow = np.zeros_like(self._policies[0])
        arrivals = np.zeros_like(self._values)  # λ / γ, at each step
        into = self._dynamics.by_successor
        _carry_flows(into.indptr, into.indices, into.data, self._policies, slopes, self._discount, arrivals, total_flow)
        return Gradient(reward=total_flow, discount=float(np.sum(arrivals * self._values, dtype=float)))


@kernel
def _carry_flows(
    first_entry: Array,
    origin: Array,
    probability: Array,
    policies: Array,
    slopes: Array,
    discount: float,
    arrivals: Array,
    total_flow: Array,
) -> None:
    """Fill in `arrivals` step by step, and add up the flows. The first three arrays are `Dynamics.by_successor`."""
    n_steps, n_actions, n_states = policies.shape
    flow = np.empty_like(total_flow)
    shared_out = np.empty_like(total_flow[0])  # λ − Σₐ G, which the policy shares among the actions
    for step in range(n_steps):
        for state in range(n_states):
            shared_out[state] = discount * arrivals[step, state]
        for action in range(n_actions):
            for state in range(n_states):
                flow[action, state] = slopes[step, action, state]
                shared_out[state] -= flow[action, state]
        for action in range(n_actions):
            for state in range(n_states):
                flow[action, state] += policies[step, action, state] * shared_out[state]
                total_flow[action, state] += flow[action, state]
        _add_product(first_entry, origin, probability, flow.ravel(), arrivals[step + 1])


@kernel
def _add_product(first_entry: Array, column: Array, weight: Array, vector: Array, result: Array) -> None:
    """Add to `result` the product of compressed sparse rows and a vector."""
    for row in range(len(result)):
        total = result[row]
        for entry in range(np.uint32(first_entry[row]), np.uint32(first_entry[row + 1])):
            total += weight[entry] * vector[np.uint32(column[entry])]
        result[row] = total
