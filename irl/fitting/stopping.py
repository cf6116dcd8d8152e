"""How well early stops are explained without leaving: as interruptions, which take no notice of the food."""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import xlogy

from forage_envs.layout import Array
from forage_envs.model import require_model
from irl.data.dataset import Dataset
from irl.data.stops import stops_early


class Stops(NamedTuple):
    """For each number of moves made, how many trials stopped early there, and how many went on."""

    stopped: Array
    went_on: Array

    @classmethod
    def of(cls, data: Dataset, horizon: int | None) -> Self:
        """Count the stops of lone foragers."""
        n_steps = data.longest + 1
        stopped = np.zeros(n_steps, int)
        went_on = np.zeros(n_steps, int)
        for task, trials in data:
            is_early = stops_early(require_model(task), trials, horizon)
            stopped += np.bincount(trials.lengths[is_early], minlength=n_steps)
            n_longer = len(trials) - np.cumsum(np.bincount(trials.lengths, minlength=n_steps))
            first_chance = 1 if task.layout.has_approach else 0  # stops are seen only once the animal has come
            went_on[first_chance:] += n_longer[first_chance:]
        return cls(stopped, went_on)

    @property
    def could_be_leaving(self) -> bool:
        """Whether any trial stopped while another went on. If none did, they only ran into a time limit."""
        return bool(self.stopped[self.went_on > 0].any())

    def at_constant_rate(self) -> float:
        """Give the log-likelihood of the stops, if the chance of one is always the same."""
        return _binomial_log_likelihood(self.stopped.sum(), self.went_on.sum())

    def by_the_clock(self) -> float:
        """Give it if that chance is free to change with each move, less 1 for each such freedom, as in AIC."""
        n_further_rates = np.count_nonzero(self.stopped) - 1
        return _binomial_log_likelihood(self.stopped, self.went_on) - int(n_further_rates)


def _binomial_log_likelihood(stopped: Array, went_on: Array) -> float:
    chances = np.maximum(stopped + went_on, 1)
    return float(np.sum(xlogy(stopped, stopped / chances) + xlogy(went_on, went_on / chances)))
