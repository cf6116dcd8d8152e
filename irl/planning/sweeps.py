"""Optimal values by Gauss–Seidel modified policy iteration.

A *sweep* updates the states one after another in place, so each update sees those before it. A round has three parts:

1. One sweep gives each state the value of its best action. If no value moved, the equation is solved.
2. Several sweeps, back and forth, evaluate the policy of those actions. Reading one action a state, they are cheap.
3. What further sweeps would add is nearly a geometric series, so its sum is added at once.
"""

import math
from typing import NamedTuple

import numpy as np

from forage_envs.layout import Array
from irl.planning.compiled import kernel
from irl.planning.dynamics import Dynamics
from irl.planning.soft import Discount

_MOST_ROUNDS = 40  # bounds the time lost on a problem that needs exact policy iteration after all
_PAIRS_OF_SWEEPS = 6  # forwards and back, in each evaluation. The last two pairs give the rate of convergence
_STRETCHES = 4  # of states, swept in step, so that the processor need not wait for each value in turn
_MOST_PADDING = 4  # the size of a policy's padded table, in multiples of the transitions' entries
_TINY = 1e-300  # keeps 0/0 out of the rate of convergence when no value changes


class _Problem(NamedTuple):
    """A decision problem, with state s and action a in row s·A + a of its transitions."""

    row_start: Array  # (S·A + 1,): the first entry of each row
    successor: Array  # of each entry
    probability: Array  # of each entry
    reward: Array  # (A, S), and 0 at terminal states
    discount: Array  # (A, S)


class _Chain(NamedTuple):
    """One action at each state. Rows are padded to one width, so that a sweep's inner loop has a constant length."""

    action: Array  # (S,)
    reward: Array  # (S,)
    successor: Array  # (S, width)
    weight: Array  # (S, width): the discount times the probability, and 0 in the padding


def approximate_values(dynamics: Dynamics, reward: Array, discount: Discount, tolerance: float) -> tuple[Array, bool]:
    """Sweep from 0 for a bounded number of rounds.

    Args:
        dynamics: The transitions.
        reward: (A, S).
        discount: The factor on the next step's values.
        tolerance: The largest change in a value, relative to that value and its reward, that counts as none.

    Returns:
        The (S,) values reached, and whether they converged.
    """
    table, n_states = dynamics.by_state, dynamics.n_states
    value = np.zeros(n_states)
    width = int(np.diff(table.indptr).max())
    if width * n_states > _MOST_PADDING * table.nnz:
        return value, False
    problem = _Problem(
        row_start=table.indptr.astype(np.uint32),
        successor=table.indices,
        probability=table.data,
        reward=np.ascontiguousarray(np.where(dynamics.live, reward, 0.0)),
        discount=np.full(dynamics.shape, discount, float),
    )
    converged = _iterate(problem, width, tolerance, value)
    return value, converged


@kernel
def _iterate(problem: _Problem, width: int, tolerance: float, value: Array) -> bool:
    """Run rounds on `value`, and say whether it converged. `width` is the most entries in any row."""
    n_actions, n_states = problem.reward.shape
    chain = _Chain(
        action=np.full(n_states, n_actions),  # no such action, so the first round fills every row
        reward=np.empty(n_states),
        successor=np.empty((n_states, width), np.uint32),
        weight=np.empty((n_states, width)),
    )
    best_actions = np.empty(n_states, np.int64)
    orders = _sweep_orders(n_states)
    slowest_rate = problem.discount.max() ** 2  # each sweep of a pair shrinks the error by at least the discount
    for round_number in range(_MOST_ROUNDS):
        if _improve(problem, orders[round_number % 2], tolerance, value, best_actions):
            return True
        _update_chain(problem, best_actions, chain)
        _evaluate(chain, orders, slowest_rate, value)
    return False


@kernel
def _sweep_orders(n_states: int) -> Array:
    """The states forwards and backwards, as (2, S). Each order takes a state from every stretch in turn."""
    stretch_length = math.ceil(n_states / _STRETCHES)
    orders = np.empty((2, n_states), np.uint32)
    place = 0
    for offset in range(stretch_length):
        for state in range(offset, n_states, stretch_length):
            orders[0, place] = state
            orders[1, n_states - 1 - place] = state
            place += 1
    return orders


@kernel
def _improve(problem: _Problem, order: Array, tolerance: float, value: Array, best_actions: Array) -> bool:
    """Sweep once, recording each state's best action and that action's value. True if no value moved."""
    n_actions = len(problem.reward)
    converged = True
    for state in order:
        best_q = -np.inf
        best_action = 0
        for action in range(n_actions):
            row = np.uint32(state * n_actions + action)
            next_value = 0.0
            for entry in range(problem.row_start[row], problem.row_start[row + np.uint32(1)]):
                next_value += problem.probability[entry] * value[np.uint32(problem.successor[entry])]
            q = problem.reward[action, state] + problem.discount[action, state] * next_value
            if q > best_q:
                best_q = q
                best_action = action
        # Each state is held to its own scale, since far from any reward the values are tiny yet still decide.
        scale = abs(best_q) + abs(problem.reward[best_action, state])
        converged &= abs(best_q - value[state]) <= tolerance * scale
        value[state] = best_q
        best_actions[state] = best_action
    return converged


@kernel
def _update_chain(problem: _Problem, actions: Array, chain: _Chain) -> None:
    """Rewrite the chain's row at each state whose action has changed."""
    n_actions = len(problem.reward)
    for state, action in enumerate(actions):
        if action == chain.action[state]:
            continue
        chain.action[state] = action
        chain.reward[state] = problem.reward[action, state]
        row = state * n_actions + action
        for place in range(chain.weight.shape[1]):
            entry = problem.row_start[row] + place
            if entry < problem.row_start[row + 1]:
                chain.successor[state, place] = problem.successor[entry]
                chain.weight[state, place] = problem.discount[action, state] * problem.probability[entry]
            else:
                chain.successor[state, place] = state
                chain.weight[state, place] = 0.0


@kernel
def _evaluate(chain: _Chain, orders: Array, slowest_rate: float, value: Array) -> None:
    """Move `value` most of the way to the chain's own values."""
    for _ in range(_PAIRS_OF_SWEEPS - 2):
        _sweep_both_ways(chain, orders, value)
    earlier = value.copy()
    _sweep_both_ways(chain, orders, value)
    later = value.copy()
    _sweep_both_ways(chain, orders, value)
    _extrapolate(earlier, later, slowest_rate, value)


@kernel
def _sweep_both_ways(chain: _Chain, orders: Array, value: Array) -> None:
    for order in orders:
        for state in order:
            total = chain.reward[state]
            for place in range(np.uint64(chain.weight.shape[1])):
                total += chain.weight[state, place] * value[chain.successor[state, place]]
            value[state] = total


@kernel
def _extrapolate(earlier: Array, later: Array, slowest_rate: float, value: Array) -> None:
    """Move `value`, the last of three iterates, to their limit if each change is a fixed fraction of the one before."""
    overlap = 0.0
    norm = 0.0
    for state in range(len(value)):
        first_change = later[state] - earlier[state]
        overlap += first_change * (value[state] - later[state])
        norm += first_change * first_change
    rate = min(overlap / max(norm, _TINY), slowest_rate)  # the least-squares fraction
    if rate > 0:
        remaining = rate / (1 - rate)  # rate + rate² + …
        for state in range(len(value)):
            value[state] += remaining * (value[state] - later[state])
