"""Trials, with the values under which a fit predicts them."""

from collections.abc import Iterator

import numpy as np

from irl.data.trials import Trials
from irl.parameters.values import Params
from irl.results.fit import Fit

MOST_INDIVIDUALS = 200  # each needs a plan of its own, and this many show a population well

_SEED = 0  # any constant, so that every task and every picture has the same individuals


def with_own_values(fit: Fit, trials: Trials) -> Iterator[tuple[Params, Trials]]:
    """Split a population's trials on one task by individual, each with its estimates at its average covariates.

    A large population gives a random sample of its individuals. A pooled fit has one set of values for all the trials.
    """
    if fit.variation is None or not fit.is_population or trials.individuals is None:
        yield fit, trials
        return
    everyone = fit.variation.individuals
    sampled = np.random.default_rng(_SEED).permutation(sorted(everyone))[:MOST_INDIVIDUALS]
    who = trials.individuals.astype(str)
    for name in np.intersect1d(sampled, who):
        own = {key: estimate.value for key, estimate in everyone[name].values.items()}
        yield fit.estimates | own, trials[who == name]
