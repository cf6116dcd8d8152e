"""One animal's soft plan against another's policy, with derivatives in both animals' parameters.

Its Q averages over the other's move b: Q(s, a) = Σ π′(b|s)·[R(s, a, b) + γ·V(next)]. A change in the other's policy π′
reaches Q through that bracket, the payoff. Tables are indexed by own action a, the other's action b and state s.
"""

import numpy as np
from scipy import sparse

from forage_envs.errors import InputError
from forage_envs.game import TabularGame
from forage_envs.layout import Array
from irl.models.discounting import Factor, Shape
from irl.models.logits import Logits
from irl.planning import soft
from irl.planning.bellman import Solver, WarmStart
from irl.planning.dynamics import Dynamics


class Responder:
    """One role's tables, and where its own parameters stand in `theta`: the dominant's first, then the other's."""

    def __init__(self, game: TabularGame, mover: int, shape: Shape) -> None:
        role = game.roles[mover]
        side = game.sides[role]
        if shape.needs_durations and side.durations is None:
            raise InputError("Discounting by elapsed time needs durations: give the game a speed and a handling time.")
        self.shape = shape
        n_weights = len(game.feature_names)
        n_own = n_weights + shape.n_parameters
        self.weights = slice(mover * n_own, mover * n_own + n_weights)
        self.shape_values = slice(self.weights.stop, (mover + 1) * n_own)

        successors = game.successors_of(role)
        self.successors = np.ascontiguousarray(successors.transpose(1, 2, 0))
        self.features = np.ascontiguousarray(np.where(side.terminal, 0.0, side.features.transpose(3, 1, 2, 0)))
        self.base_reward = np.ascontiguousarray(np.where(side.terminal, 0.0, side.base_reward.transpose(1, 2, 0)))
        self.durations = None if side.durations is None else side.durations.T

        # Each row has an entry for each of the other's moves. Its policy supplies their probabilities.
        row_starts = np.arange(0, successors.size + 1, game.n_actions)
        pattern = np.ones(successors.size), successors.ravel(), row_starts
        transitions = sparse.csr_array(pattern, (game.n_states * game.n_actions, game.n_states))
        self.pattern = Dynamics(transitions, side.terminal)

    def respond(self, other: Logits, theta: Array, warm_start: WarmStart, *, with_slopes: bool) -> Logits:
        """Give Q in every state, against the other's log-policy."""
        equation = _Equation(self, other, theta)
        solver = Solver(horizon=None, replans=not self.shape.is_steady)
        later = solver.solve(equation, warm_start, with_slopes=with_slopes)
        later_value = later.value[0]
        next_value = equation.dynamics.expect(later_value)
        values = equation.reward(0) + equation.discount(0) * next_value
        if not with_slopes:
            return Logits(values, np.empty((0, *values.shape)))
        next_slopes = equation.dynamics.expect(later.slopes[:, 0].T).transpose(2, 0, 1)
        slopes = equation.q_slopes(0, later_value, next_value) + equation.discount(0) * next_slopes
        return Logits(values, np.ascontiguousarray(slopes))


class _Equation:
    """The Bellman equation that one role faces, once the other's policy is known."""

    def __init__(self, own: Responder, other: Logits, theta: Array) -> None:
        self.theta = theta
        self._own = own
        other_policy = np.exp(other.values)
        self._other_policy_slopes = other.slopes * other_policy
        n_actions = len(other_policy)
        self.dynamics = own.pattern.with_probabilities(np.repeat(other_policy.T, n_actions, axis=0).ravel())

        weighted_features = theta[own.weights] @ own.features.reshape(len(own.features), -1)
        self._paid = weighted_features.reshape(own.base_reward.shape) + own.base_reward
        self._reward: Array = np.einsum("abs,bs->as", self._paid, other_policy)
        self._features = np.einsum("kabs,bs->kas", own.features, other_policy)

    def reward(self, k: int) -> Array:
        return self._reward

    def discount(self, k: int) -> soft.Discount:
        return self._factor(k).value

    def direct_slopes(self, k: int, backup: soft.Backup, later: Array) -> Array:
        slopes: Array = np.einsum("pas,as->ps", self.q_slopes(k, later, backup.next_value), backup.policy)
        return slopes

    def q_slopes(self, k: int, later: Array, next_value: Array) -> Array:
        """Give ∂Q, (P, A, S), with the later values held still."""
        factor = self._factor(k)
        live_discount = np.atleast_2d(factor.value * self.dynamics.live)
        payoff = self._paid + live_discount[:, None] * later.take(self._own.successors)
        slopes: Array = np.einsum("pbs,abs->pas", self._other_policy_slopes, payoff)
        slopes[self._own.weights] += self._features
        slopes[self._own.shape_values] += [slope * next_value for slope in factor.slopes]
        return slopes

    def _factor(self, k: int) -> Factor:
        return self._own.shape.factor(self.theta[self._own.shape_values], k, self._own.durations)
