"""Holding trials out, and comparing predictions on them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from forage_envs.errors import InputError
from forage_envs.layout import Array
from irl.inference.dependence import FEWEST_CLUSTERS, LEVEL


class Units(NamedTuple):
    """What is held out or resampled whole: individuals where there are enough, and otherwise trials."""

    of_trial: list[Array]  # for each pair
    size: int
    name: str

    @classmethod
    def within(cls, pairs: Sequence[Any], least: int = FEWEST_CLUSTERS) -> "Units":
        ends = np.cumsum([len(data) for _, data in pairs])
        if all(data.individuals is not None for _, data in pairs):
            names, codes = np.unique(
                np.concatenate([data.individuals for _, data in pairs]).astype(str), return_inverse=True
            )
            if len(names) >= least:
                return cls(np.split(codes, ends[:-1]), len(names), "individual")
        return cls(np.split(np.arange(ends[-1]), ends[:-1]), int(ends[-1]), "trial")

    @property
    def sizes(self) -> Array:
        return np.bincount(np.concatenate(self.of_trial), minlength=self.size)

    def folds(self, count: int, seed: Any) -> list[list[Array]]:
        """For each fold, which trials of each pair it holds out."""
        if self.size < 2:
            raise InputError("Holding trials out needs at least two of them.")
        fold = np.random.default_rng(seed).permutation(self.size) % count
        return [[fold[units] == k for units in self.of_trial] for k in range(min(count, self.size))]

    def totals(self, by_trial: Sequence[Array]) -> Array:
        return np.bincount(np.concatenate(self.of_trial), np.concatenate(by_trial), self.size)


def margin(differences: Array, sizes: Array) -> float:
    """Half the width of the 95% interval for the sum of independent units' differences. A unit with more trials is
    expected to contribute more, so the jackknife is of the difference for each trial."""
    if len(differences) < 2 or not np.isfinite(differences).all():
        return np.inf
    share = sizes / sizes.sum()
    left_out = (differences - share * differences.sum()) / (1 - share)
    freedom = max(1 / (share @ share) - 1, 1)
    return float(special.stdtrit(freedom, (1 + LEVEL) / 2) * np.sqrt(left_out @ left_out * (1 - 1 / len(share))))
