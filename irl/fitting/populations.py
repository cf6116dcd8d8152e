"""Turning a pooled fit into one with a population, or with formulas."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from forage_envs.errors import InputError
from irl.data.dataset import Dataset
from irl.data.learning import learnt_tasks
from irl.fitting.inflation import inflation_of_fit
from irl.models.likelihood import Likelihood
from irl.parameters.parameter import Parameter
from irl.parameters.values import named
from irl.population.covariates import Covariates, Formula
from irl.population.estimation import estimate_population
from irl.population.problem import Specification
from irl.progress import Progress
from irl.results.fit import Fit
from irl.results.request import Request
from irl.results.variation import Coefficient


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
    except ArithmeticError, np.linalg.LinAlgError:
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


def with_pooled_limits(fit: Fit, pooled: Fit, held: Collection[str]) -> Fit:
    """Give the parameters that were held their pooled intervals.

    An unbounded weight can make up for a discount near 1, and one that is held cannot. So a discount's interval reaches
    the top of the search if the pooled one does.
    """
    rows = {**fit.parameters, **{key: pooled.parameters[key] for key in held}}
    for row in fit.discounts:
        _, highest = row.parameter.search_range
        if row.interval and pooled.intervals.get(row.parameter.key, row.interval)[1] == highest:
            rows[row.parameter.key] = replace(row, interval=(row.interval[0], highest))
    return replace(fit, parameters=rows)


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
