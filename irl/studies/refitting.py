"""Fitting the same model to other trials."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from forage_envs.errors import InputError
from forage_envs.game import ROLES
from forage_envs.layout import Array
from irl import fitting
from irl.competition.joint import fit_joint
from irl.competition.levels import level_policy
from irl.likelihoods.settings import kind_of
from irl.results.fit import Fit
from irl.studies.parallel import run_all


def pairs_of(fit: Fit) -> list[Any]:
    if not fit.pairs:
        raise InputError("A fit loaded from a file does not hold its trials. Fit them again first.")
    return fit.pairs


def refit(fit: Fit, chosen: Sequence[Any], intervals: Any = False) -> Fit:
    """The fit's own settings and fixed values, on the `chosen` trials of each of its pairs."""
    pairs = [(world, data[picked]) for (world, data), picked in zip(pairs_of(fit), chosen, strict=True)]
    if fit.levels:
        again = fit_joint(
            pairs, levels=fit.levels, fixed=fit.fixed, discounting=fit.settings.discounting, intervals=bool(intervals)
        )
    else:
        again = fitting.fit(pairs, fixed=fit.fixed, intervals=intervals, ridge=fit.ridge, **vars(fit.settings))
    return replace(again, pairs=[])


def trial_scores(fit: Fit, world: Any, data: Any) -> Array:
    """Each trial's log-probability of its choices: both animals', for a joint fit."""
    if not fit.levels:
        return fitting.choice_scores(world, data, fit)
    total = np.zeros(len(data))
    for role in ROLES:
        own = data.view(world, role)
        chances = level_policy(world, fit, role)[own.state, own.action]
        total += np.bincount(own.trial, np.log(np.maximum(chances, 1e-300)), len(data))
    return total


def fit_individuals(fit: Fit, *, workers: int | None = None) -> dict[str, Fit]:
    """Each individual's own fit, with the interval of its discount."""
    pairs = pairs_of(fit)
    if fit.n_individuals is None:
        raise InputError("These trials do not name their individuals.")
    deciding = (data.individuals[data.lengths > 0] for _, data in pairs)
    names = sorted({str(name) for named in deciding for name in named}, key=str.casefold)
    return dict(zip(names, run_all(partial(_fit_one, fit), names, "Fitting each individual", workers), strict=True))


def _fit_one(fit: Fit, name: str) -> Fit:
    discounts = [parameter for parameter in fit if kind_of(parameter) == "discount"]
    return replace(refit(fit, [data.individuals.astype(str) == name for _, data in fit.pairs], discounts), group=name)
