"""Slow, plain versions of the maths that share no code with the product."""

from typing import NamedTuple

import gymnasium as gym
import numpy as np
from scipy.special import logsumexp

from forage_envs import TabularModel


class Problem(NamedTuple):
    model: TabularModel
    params: dict
    transitions: np.ndarray  # (S, A, S)
    reward: np.ndarray  # (S, A, S)
    terminal: np.ndarray
    mask: np.ndarray

    @property
    def mean_reward(self):
        return (self.transitions * self.reward).sum(axis=2)


def random_problem(seed, n_terminal=1, n_states=6, n_actions=3, masked=False, by_transition=False, sparsity=0.5):
    rng = np.random.default_rng(seed)
    shape = n_states, n_actions, n_states
    transitions = rng.random(shape) * (rng.random(shape) > sparsity)
    np.put_along_axis(transitions, rng.integers(n_states, size=(*shape[:2], 1)), 0.5, axis=2)
    transitions /= transitions.sum(axis=2, keepdims=True)
    features = rng.normal(size=(*shape, 2) if by_transition else (*shape[:2], 2))
    base, weights = rng.normal(size=shape[:2]), rng.normal(size=2)
    terminal = np.arange(n_states) >= n_states - n_terminal
    mask = (rng.random(shape[:2]) > 0.3 * masked) | (np.arange(n_actions) == 1) | terminal[:, None]
    model = TabularModel(transitions, features, ["a", "b"], terminal=terminal, base_reward=base, action_mask=mask)
    reward = (features @ weights).reshape(*shape[:2], -1) + base[..., None] + np.zeros(shape)
    params = {"a": weights[0], "b": weights[1], "discount": rng.uniform(0.1, 0.9)}
    return Problem(model, params, transitions, reward, terminal, mask)


def swept(problem, factors, reduce=logsumexp):
    """Q of each decision, first to last, for the given discount after each."""
    value, found = np.zeros(len(problem.terminal)), []
    for factor in factors[::-1]:
        q = np.where(problem.mask, problem.mean_reward + factor * (problem.transitions @ value), -np.inf)
        value = np.where(problem.terminal, 0, reduce(q, axis=1))
        found.append(q)
    return np.array(found[::-1])


def softmax(q):
    return np.exp(q - logsumexp(q, axis=-1, keepdims=True))


def central_differences(function, theta, step=1e-6):
    return np.array(
        [(function(theta + step * e) - function(theta - step * e)) / (2 * step) for e in np.eye(len(theta))]
    )


def model_of(world, **settings):
    return gym.make(f"forage/{world}-v0", **settings).unwrapped.model


def covers(fit, truth, widest, slack=0.5):
    """Whether each interval holds its true value, and is no wider than `widest` says for that parameter.

    To hold the truth, an interval is first stretched by `slack`, to about three standard errors. Set `widest` at about
    one and a half times the width that the sample gives, so that an inflated interval cannot pass.
    """
    for name, value in truth.items():
        low, high = fit.intervals[name]
        if not high - low <= widest[name]:
            return False
        if not low - slack * (fit[name] - low) <= value <= high + slack * (high - fit[name]):
            return False
    return True
