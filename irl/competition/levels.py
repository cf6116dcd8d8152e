"""Level-k policies and their derivatives in both animals' parameters.

Level 0 does not plan. Level k plans softly against the other role at level k − 1, so its Q averages over the other's
move b: Q(s, a) = Σ π′(b|s)·[R(s, a, b) + γ·V(next)]. A change in π′ reaches Q through that bracket.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from forage_envs.errors import InputError, require_count
from forage_envs.game import ROLES, TabularGame, other_role, own_values
from forage_envs.layout import Array
from forage_envs.worlds.competitors import level0
from irl.data.play import Play
from irl.likelihoods.choices import log_softmax
from irl.likelihoods.discounting import LOOKAHEAD, SHAPES, Factor
from irl.likelihoods.settings import Params, Settings
from irl.planning import soft
from irl.planning.dynamics import Dynamics
from irl.simulation.behaviour import rollout

Levels = Sequence[int] | Mapping[str, int]


class Policy(NamedTuple):
    log: Array  # (A, S)
    slopes: Array  # (P, A, S) of the logarithm


class Reasoning:
    """Every level's policy at one parameter vector: the dominant's parameters, then the subordinate's."""

    def __init__(self, game: TabularGame, discounting: str) -> None:
        if discounting == "elapsed" and game.sides[ROLES[0]].durations is None:
            raise InputError("Discounting by elapsed time needs durations: give the game a speed and a handling time.")
        self.game, self.shape = game, SHAPES[discounting]
        self.names = tuple(f"{role}.{name}" for role in ROLES for name in (*game.feature_names, *self.shape.names))
        self._planners: dict[tuple[str, int], _Planner] = {}
        self._found: dict[tuple[str, int], Policy] = {}
        self._theta = b""

    def policy(self, role: str, level: int, theta: Array) -> Policy:
        if theta.tobytes() != self._theta:
            self._theta, self._found = theta.tobytes(), {key: it for key, it in self._found.items() if key[1] == 0}
        for k in range(level + 1):
            key = role if (level - k) % 2 == 0 else other_role(role), k
            if key in self._found:
                continue
            if k == 0:
                log = np.log(level0(self.game, key[0]).T)
                self._found[key] = Policy(log, np.zeros((len(theta), *log.shape)))
            else:
                planner = self._planners[key] = self._planners.get(key) or _Planner(self, key[0])
                self._found[key] = planner.respond(self._found[other_role(key[0]), k - 1], theta)
        return self._found[role, level]


class _Planner:
    """One role at one level. Tables are indexed by own action, the other's action and state."""

    def __init__(self, reasoning: Reasoning, role: str) -> None:
        game, side, each = reasoning.game, reasoning.game.sides[role], len(reasoning.names) // 2
        self.shape, successors = reasoning.shape, game.successors_of(role)
        first = ROLES.index(role) * each
        self.weights = slice(first, first + len(game.feature_names))
        self.discounting = slice(self.weights.stop, first + each)
        live = ~side.terminal
        self.successors = np.ascontiguousarray(successors.transpose(1, 2, 0))
        self.features = np.ascontiguousarray(side.features.transpose(3, 1, 2, 0) * live)
        self.base = np.ascontiguousarray(side.base_reward.transpose(1, 2, 0) * live)
        self.durations = None if side.durations is None else side.durations.T
        pattern = np.ones(successors.size), successors.ravel(), np.arange(0, successors.size + 1, game.n_actions)
        self.dynamics = Dynamics(sparse.csr_array(pattern, (successors[..., 0].size, game.n_states)), side.terminal)
        self.start: Array | None = None

    def respond(self, other: Policy, theta: Array) -> Policy:
        chances = np.exp(other.log)
        dynamics = self.dynamics.with_probabilities(np.repeat(chances.T, self.dynamics.n_actions, axis=0).ravel())
        paid = (theta[self.weights] @ self.features.reshape(len(self.features), -1)).reshape(
            self.base.shape
        ) + self.base
        reward, features = np.einsum("abs,bs->as", paid, chances), np.einsum("kabs,bs->kas", self.features, chances)
        moved = other.slopes * chances

        def factor(k: int) -> Factor:
            return self.shape.factor(theta[self.discounting], k, self.durations)

        def direct(factor: Factor, later: Array, ahead: Array) -> Array:
            """∂Q with the later values held still."""
            payoff = paid + np.atleast_2d(factor.value * dynamics.live)[:, None] * later.take(self.successors)
            slopes = np.einsum("pbs,abs->pas", moved, payoff)
            slopes[self.weights] += features
            slopes[self.discounting] += [slope * ahead for slope in factor.slopes]
            return slopes

        if self.shape.steady:
            step, solve = soft.stationary(dynamics, reward, factor(1).value, self.start)
            value = self.start = step.value
            slopes = solve(np.einsum("pas,as->ps", direct(factor(1), value, step.next_value), step.policy))
        else:
            value, slopes = np.zeros(dynamics.n_states), np.zeros((len(theta), dynamics.n_states))
            for k in range(LOOKAHEAD - 1, 0, -1):
                step = soft.backup(dynamics, reward, factor(k).value, value)
                mean = np.einsum("pas,as->ps", direct(factor(k), value, step.next_value), step.policy)
                value, slopes = step.value, soft.backup_slopes(dynamics, step.policy, factor(k).value, mean, slopes)
        now, ahead = factor(0), dynamics.expect(value)
        total = direct(now, value, ahead) + now.value * dynamics.expect(slopes.T).transpose(2, 0, 1)
        log, flat = log_softmax(reward + now.value * ahead, np.ascontiguousarray(total))
        return Policy(log.reshape(dynamics.shape), flat.reshape(total.shape))


def as_levels(levels: Levels, least: int = 1) -> dict[str, int]:
    given: list[Any] = [levels.get(role) for role in ROLES] if isinstance(levels, Mapping) else list(levels)
    if len(given) != 2:
        raise InputError(f"Give two levels, the dominant's and then the subordinate's; got {levels}.")
    for level in given:
        require_count("A level", level, least)
    return dict(zip(ROLES, map(int, given), strict=True))


def levels_of(params: Params, given: Levels | None, least: int = 1) -> dict[str, int]:
    """Those given, or a joint fit's own, or level 1 for both."""
    return as_levels((getattr(params, "levels", None) or (1, 1)) if given is None else given, least)


def level_policy(
    game: TabularGame, params: Params, role: str, level: int | None = None, *, discounting: str | None = None
) -> Array:
    """The (S, A) policy of a role at a level, for parameters like `dominant.food`. A joint fit brings its levels."""
    game.successors_of(role)
    level = getattr(params, "levels", {}).get(role) if level is None else level
    require_count("level", level, least=0)
    settings = Settings(discounting=Settings.of(params, discounting=discounting).discounting)
    reasoning = Reasoning(game, settings.discounting)
    named = {f"{owner}.{name}": value for owner in ROLES for name, value in own_values(params, owner).items()}
    return np.exp(reasoning.policy(role, level or 0, settings.vector(reasoning.names, named)).log.T)


def simulate_play(
    game: TabularGame,
    params: Params,
    n: int,
    *,
    levels: Levels | None = None,
    seed: Any = None,
    max_steps: int = 100,
    discounting: str | None = None,
) -> Play:
    """`n` simulated trials of two level-k animals, cut off after `max_steps`."""
    chosen = levels_of(params, levels, least=0)
    first, second = (level_policy(game, params, role, chosen[role], discounting=discounting) for role in ROLES)
    return rollout_play(game, first, second, n, seed=seed, max_steps=max_steps)


def rollout_play(game: TabularGame, dominant: Array, subordinate: Array, n: int, *, seed: Any, max_steps: int) -> Play:
    """`n` simulated trials of any two (S, A) policies."""
    both = (dominant[:, :, None] * subordinate[:, None]).reshape(game.n_states, -1)
    data = rollout(game.joint, both, n, seed=seed, max_steps=max_steps)
    return Play.from_joint(game, data)
