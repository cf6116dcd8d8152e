"""Each individual fitted alone."""

from dataclasses import replace
from functools import partial

import numpy as np

from forage_envs.errors import InputError
from irl.fitting.selection import refit
from irl.results.fit import Fit
from irl.studies.parallel import run_all


def fit_individuals(fit: Fit, *, workers: int | None = None) -> dict[str, Fit]:
    """Fit a fit's model to each individual's own trials, without any population or formulas.

    Args:
        fit: A fit to trials that name their individuals.
        workers: The number of processes. By default, long work uses every core.

    Returns:
        The fit of each individual that made a choice, with the interval of its discount, in alphabetical order.
    """
    data = fit.require_data()
    if data.individuals is None:
        raise InputError("These trials do not name their individuals.")
    has_choices = np.concatenate([trials.lengths for _, trials in data]) > 0
    choosers = data.individuals.names[np.unique(data.individuals.of_trial[has_choices])]
    names = sorted(choosers.tolist(), key=str.casefold)
    alone = fit if fit.request is None else replace(fit, request=fit.request.pooled())
    fits = run_all(partial(_fit_one, alone), names, "Fitting each individual", workers)
    return dict(zip(names, fits, strict=True))


def _fit_one(fit: Fit, name: str) -> Fit:
    data = fit.require_data()
    assert data.individuals is not None
    is_named = data.individuals.names == name
    own_trials = data.take(is_named[data.individuals.of_trial])
    discounts = [row.parameter.key for row in fit.discounts]
    return replace(refit(fit, own_trials, intervals=discounts).without_data(), group=name)
