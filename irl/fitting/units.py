"""The independent units of a dataset, which are held out or resampled whole, and the noise between them."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from forage_envs.errors import InputError
from forage_envs.layout import Array
from irl.data.dataset import Dataset
from irl.inference.dependence import FEWEST_CLUSTERS, LEVEL
from irl.models.rollouts import Seed


@dataclass(frozen=True)
class Units:
    """Individuals or trials.

    Attributes:
        are_individuals: Whether they are individuals, and not trials.
        of_trial: The unit of each trial.
        count: The number of units.
    """

    are_individuals: bool
    of_trial: Array
    count: int

    @classmethod
    def of(cls, data: Dataset, fewest_individuals: int = FEWEST_CLUSTERS) -> Self:
        """Take the individuals where enough are named, and otherwise the trials."""
        if data.individuals is None or len(data.individuals.names) < fewest_individuals:
            return cls.trials(data)
        return cls(are_individuals=True, of_trial=data.individuals.of_trial, count=len(data.individuals.names))

    @classmethod
    def trials(cls, data: Dataset) -> Self:
        """Take the trials, whoever ran them."""
        return cls(are_individuals=False, of_trial=np.arange(len(data)), count=len(data))

    @property
    def noun(self) -> str:
        """What one unit is called."""
        return "individual" if self.are_individuals else "trial"

    @property
    def sizes(self) -> Array:
        """The number of trials in each unit."""
        return np.bincount(self.of_trial, minlength=self.count)

    def folds(self, n_folds: int, seed: Seed) -> list[Array]:
        """Deal the units into folds at random, and flag the trials that each fold holds out."""
        if self.count < 2:
            raise InputError("Holding trials out needs at least two of them.")
        fold_of_unit = np.random.default_rng(seed).permutation(self.count) % n_folds
        fold_of_trial = fold_of_unit[self.of_trial]
        return [fold_of_trial == fold for fold in range(min(n_folds, self.count))]

    def folds_within(self, n_folds: int, seed: Seed) -> list[Array]:
        """Deal each unit's trials round the folds in turn, from a random one, and flag those that each holds out."""
        order = np.argsort(self.of_trial, kind="stable")
        place = np.empty(len(order), int)
        place[order] = np.arange(len(order)) - np.repeat(np.cumsum(self.sizes) - self.sizes, self.sizes)
        fold_of_trial = (place + np.random.default_rng(seed).permutation(self.count)[self.of_trial]) % n_folds
        return [fold_of_trial == fold for fold in np.unique(fold_of_trial)]

    def resample(self, seed: Seed) -> Array:
        """Draw as many units again, with replacement, and give the numbers of their trials."""
        drawn = np.random.default_rng(seed).integers(self.count, size=self.count)
        copies = np.bincount(drawn, minlength=self.count)
        return np.repeat(np.arange(len(self.of_trial)), copies[self.of_trial])

    def totals(self, by_trial: Array) -> Array:
        """Sum a value for each trial into one for each unit."""
        return np.bincount(self.of_trial, by_trial, minlength=self.count)


class Lead(NamedTuple):
    """How far one predictor is ahead of another in log-likelihood, and half the width of the 95% interval for that."""

    total: float
    margin: float

    def __str__(self) -> str:
        return f"{self.total:.1f} ± {self.margin:.1f}"


def lead(ahead: Array, behind: Array, sizes: Array) -> Lead:
    """Compare two predictors' scores of the same units, whose numbers of trials are `sizes`.

    A unit with more trials is expected to contribute more, so the jackknife is of the difference for each trial.
    """
    differences = ahead - behind
    total = float(differences.sum())
    n_units = len(differences)
    if n_units < 2 or not np.isfinite(differences).all():
        return Lead(total, np.inf)
    share = sizes / sizes.sum()
    change_if_left_out = (differences - share * total) / (1 - share)
    variance = change_if_left_out @ change_if_left_out * (n_units - 1) / n_units
    effective_units = 1 / (share @ share)
    degrees_of_freedom = max(effective_units - 1, 1)
    critical_t = special.stdtrit(degrees_of_freedom, (1 + LEVEL) / 2)
    return Lead(total, float(critical_t * np.sqrt(variance)))
