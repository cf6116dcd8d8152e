"""All that a learner has seen of a task, and the soft values that follow from it.

Replaying a buffer of steps (s, a, r, s′) until nothing changes gives each action the mean of its targets:

    Q(s, a) = mean of r + γ·V(s′)        V(s) = log Σ exp Q(s, a)

A step that was seen many times is kept once, with its count. So a replay of everything is one sparse product.
"""

import numpy as np
from scipy import sparse

from forage_envs.layout import Array

_SETTLED = 1e-4  # a change in a value, in log-odds, that no sample of choices could show


class Experience:
    """Counts of the steps that were taken. Tables are (A, S), since sums over the first axis are quicker.

    Attributes:
        tries: How often each action was taken in each state.
    """

    def __init__(self, n_states: int, n_actions: int) -> None:
        self.tries = np.zeros((n_actions, n_states))
        self._total_reward = np.zeros((n_actions, n_states))
        self._arrivals = sparse.csr_array((n_actions * n_states, n_states))

    def add(self, states: Array, actions: Array, rewards: Array, next_states: Array, terminated: Array) -> None:
        """Count some steps. Nothing follows one that terminated its episode, but something does follow a truncation."""
        rows = np.ravel_multi_index((actions, states), self.tries.shape)
        np.add.at(self.tries, (actions, states), 1)
        np.add.at(self._total_reward, (actions, states), rewards)
        goes_on = np.where(terminated, 0.0, 1.0)
        self._arrivals += sparse.csr_array((goes_on, (rows, next_states)), shape=self._arrivals.shape)

    def mean_reward(self) -> Array:
        """Give what each action has paid on average, or −∞ if it was never tried, as a masked one never is."""
        return np.where(self.tries > 0, self._total_reward / np.maximum(self.tries, 1), -np.inf)

    def replay(self, reward: Array, discount: float, values: Array, most_sweeps: int) -> tuple[Array, Array]:
        """Improve the (S,) `values` of a reward, and give them after the Q that they come from.

        A state in which every reward is −∞ is worth 0.
        """
        is_known = np.isfinite(reward).any(axis=0)
        reward = np.where(is_known, reward, -np.log(len(reward)))
        weight = discount / np.maximum(self.tries, 1)
        for _ in range(most_sweeps):
            q = reward + weight * (self._arrivals @ values).reshape(reward.shape)
            best = q.max(axis=0)
            previous, values = values, best + np.log(np.exp(q - best).sum(axis=0))
            if np.abs(values - previous).max() < _SETTLED:
                break
        return q, values
