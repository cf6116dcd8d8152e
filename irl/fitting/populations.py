"""Turning a pooled fit into one with a population, or with formulas."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from forage_envs.errors import InputError
from irl.data.dataset import Dataset
from irl.data.learning import learnt_tasks
from irl.fitting.inflation import inflation_of_fit
from irl.inference.dependence import FEWEST_CLUSTERS, INDEPENDENT_CUTOFF
from irl.inference.evaluation import Evaluation
from irl.inference.step import solve_within
from irl.models.extensions import is_noise_free
from irl.models.likelihood import Likelihood
from irl.parameters.links import varies_between_individuals
from irl.parameters.parameter import Parameter
from irl.parameters.values import named
from irl.population.covariates import Covariates, Formula
from irl.population.estimation import estimate_population
from irl.population.problem import Specification
from irl.population.structure import MOST_RANDOM
from irl.progress import Progress
from irl.results.fit import Fit
from irl.results.request import Request
from irl.results.variation import Coefficient

_FEWEST_WHEN_ASKED = 3  # individuals; of two, the spread and the median's interval say nothing


def wants_population(request: Request, data: Dataset) -> bool:
    """Say whether a population is asked for, or is the default. Refuse one that the trials cannot have."""
    n_named = 0 if data.individuals is None else len(data.individuals.names)
    if request.population is None:
        return not request.plain and n_named >= FEWEST_CLUSTERS
    if request.population and n_named < _FEWEST_WHEN_ASKED:
        raise InputError(
            f"A population needs {_FEWEST_WHEN_ASKED} or more named individuals, and these trials name {n_named}. "
            "Say who ran each trial with --individual COLUMN."
        )
    return bool(request.population)


def obstacle(request: Request, pooled: Fit) -> str | None:
    """Say why neither a population nor a formula can be built on a pooled fit, if anything stands in the way."""
    free = [row for row in pooled.parameters.values() if row.is_free]
    if request.ridge:
        return "the weights have a ridge penalty"
    if is_noise_free(pooled.model):
        return "the choices show no noise"
    if not pooled.converged:
        return "the pooled search did not converge"
    if not any(row.is_determined for row in free):
        return "the trials determine no parameter even when they are pooled"
    return None


def obstacle_to_population(request: Request, pooled: Fit) -> str | None:
    """Say why individuals cannot have their own values. Unless the user asked for that, a weak fit is left pooled."""
    held = undetermined(pooled)
    varying = [row for row in pooled.parameters.values() if row.is_free and varies_between_individuals(row.parameter)]
    if len(varying) > MOST_RANDOM:
        return f"they would differ in {len(varying):,} parameters, and the limit is {MOST_RANDOM}"
    if all(row.parameter in held for row in varying):
        return "no parameter in which they could differ is both free and determined"
    weights = [row for row in varying if row.parameter.is_weight]
    is_weak = any(not row.is_determined for row in pooled.discounts) or (
        weights and all(row.parameter in held for row in weights)
    )
    if request.population is None and is_weak:
        return "even their pooled trials leave the discount, or every weight, undetermined"
    return None


def undetermined(pooled: Fit) -> dict[Parameter, float]:
    """Give the working values of the weights and rates that all the trials together do not determine.

    No individual's trials can then determine them either, so they are held, and keep their pooled statuses.
    """
    rows = pooled.parameters.values()
    return {row.parameter: row.value for row in rows if not row.is_determined and not row.parameter.searched_globally}


def with_variation(
    request: Request, pooled: Fit, likelihood: Likelihood, profiled: Collection[Parameter], progress: Progress
) -> Fit:
    """Fit the population and the formulas that are requested, round a pooled fit and its likelihood."""
    data = pooled.require_data()
    formulas = [Formula.parse(text) for text in request.vary]
    covariates = _covariates(formulas, pooled, data)
    held = {row.parameter: row.value for row in pooled.parameters.values() if not row.is_free} | undetermined(pooled)
    specification = Specification(
        model=pooled.model,
        data=data,
        likelihood=likelihood,
        held=held,
        covariates=covariates,
        is_population=bool(request.population),
        is_correlated=request.population == "correlated",
        inflation=max(inflation_of_fit(pooled).values()) if profiled and learnt_tasks(data) else 1.0,
    )
    if not specification.free:
        return pooled  # as may happen to a smaller model that a larger one is tested against
    try:
        findings = estimate_population(specification, pooled, profiled, progress)
    except (ArithmeticError, np.linalg.LinAlgError):
        return replace(pooled, converged=False)  # the planner or an integral broke down
    idle_effects = [
        Coefficient(parameter, term, 0.0, is_determined=False)
        for parameter, own in covariates
        if parameter in held
        for term in own.terms
    ]
    effects = (*findings.variation.effects, *idle_effects)
    return replace(
        pooled,
        parameters={**pooled.parameters, **findings.medians},
        variation=replace(findings.variation, formulas=tuple(map(str, formulas)), effects=effects),
        log_likelihood=findings.log_likelihood,
        converged=findings.converged,
        predictor=findings.predictor,
    )


def widening(fit: Fit, pooled: Evaluation) -> float:
    """Say how many times wider a fit's discounts' intervals are, at least, than the pooled information would give."""
    is_estimated = np.array([row.status == "estimated" for row in fit.parameters.values()])
    ratios = []
    if len(is_estimated) == len(pooled.gradient):
        for index, row in enumerate(fit.parameters.values()):
            if row in fit.discounts and row.interval and is_estimated[index]:
                variance = solve_within(pooled.information, np.arange(len(is_estimated)) == index, is_estimated)[index]
                ratios.append((row.interval[1] - row.interval[0]) / math.sqrt(8 * INDEPENDENT_CUTOFF * variance))
    return max(min(ratios, default=1.0), 1.0)


def _covariates(formulas: Sequence[Formula], pooled: Fit, data: Dataset) -> list[tuple[Parameter, Covariates]]:
    """Pair each parameter that a formula names with that formula."""
    parameters = [row.parameter for row in pooled.parameters.values()]
    paired: dict[Parameter, Covariates] = {}
    for formula in formulas:
        covariates = Covariates.learn(formula, data)
        for parameter in named(parameters, formula.names):
            if parameter in paired:
                raise InputError(f"{parameter.key} has two formulas. Join their terms with +.")
            if parameter.key in pooled.fixed:
                raise InputError(f'{parameter.key} is fixed, so it cannot vary as in "{formula}".')
            paired[parameter] = covariates
    return list(paired.items())
