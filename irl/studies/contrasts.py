"""The difference in one parameter between two groups, or between two roles.

Pooled fits are made again with both groups together, so that they can share parameters and individuals. Fits of
populations or of formulas are combined as they stand.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from forage_envs.errors import InputError
from forage_envs.game import qualified
from forage_envs.layout import Array
from irl.data.dataset import Dataset
from irl.fitting.inflation import largest_inflation
from irl.fitting.selection import refit
from irl.inference.combination import ANY_CORRELATION, INDEPENDENT, ONE_AT_A_TIME, Evidence, combine
from irl.inference.difference import Contrast, contrast
from irl.models.extensions import EXTENSIONS, extended, is_noise_free, without_absent_extensions
from irl.models.likelihood import Likelihood
from irl.models.model import Model
from irl.models.tempered import Tempered
from irl.parameters.parameter import Parameter
from irl.parameters.values import Params, fixed_values, named
from irl.results.estimate import Estimate
from irl.results.fit import Fit

Shared = bool | Sequence[str]


class Group(NamedTuple):
    """A group's own fit, with its usable trials and the model that its intervals rest on."""

    name: str
    model: Model
    data: Dataset
    fit: Fit


class Question(NamedTuple):
    """Whether one parameter differs between two groups."""

    first: Group
    second: Group
    parameter: Parameter

    @property
    def is_pooled(self) -> bool:
        """Whether each group has one value for all its trials."""
        return self.first.fit.variation is None and self.second.fit.variation is None

    @property
    def is_paired(self) -> bool:
        """Whether any individual is in both groups."""
        first, second = self.first.data.individuals, self.second.data.individuals
        return first is not None and second is not None and not set(first.names).isdisjoint(second.names)


def between_groups(shared: Shared, fixed: Params | None, question: Question) -> Contrast:
    """Give the first group's value less the second's. It is undetermined if a search breaks down."""
    for group in (question.first, question.second):
        _require_free(group.fit, question.parameter, or_allowed_for=question.is_pooled)
    try:
        if question.is_pooled:
            return _between_pooled_groups(shared, fixed, question)
        return _from_own_fits(question, INDEPENDENT)
    except ArithmeticError:
        return _undetermined(question.parameter)


def between_roles(fit: Fit, first: Parameter, second: Parameter) -> Contrast:
    """Give the difference between two parameters of one fit."""
    for parameter in (first, second):
        _require_free(fit, parameter, or_allowed_for=fit.variation is None)
    if fit.variation is not None:
        fit = _with_intervals(fit, [first.key, second.key])
        return _combined([fit, fit], [first, second], ANY_CORRELATION)
    likelihood = extended(fit.model, fit.allowances).bind(fit.require_data())
    return _tested_against_tied(likelihood, first, second, fixed_values(likelihood.parameters, fit.fixed))


def shared_names(shared: Shared) -> Sequence[str]:
    """List the parameters that are shared by name."""
    if isinstance(shared, str):
        return [shared]
    return [] if isinstance(shared, bool) else shared or []


def _between_pooled_groups(shared: Shared, fixed: Params | None, question: Question) -> Contrast:
    together = _fitted_together(shared, fixed, question)
    if is_noise_free(question.first.fit.model) or is_noise_free(question.second.fit.model):
        return _bracketed(question, together)
    if shared or question.is_paired:
        return together  # what the groups have in common can make their difference surer than either value
    least = _from_own_fits(question, ONE_AT_A_TIME)
    return _at_least_as_wide(together, least) if least.converged else together


def _fitted_together(shared: Shared, fixed: Params | None, question: Question) -> Contrast:
    first, second = (group.model.bind(group.data) for group in (question.first, question.second))
    question.first.model.check(first)
    everything = list(dict.fromkeys(first.parameters + second.parameters))
    held = fixed_values(everything, fixed)
    common = set(_common(everything, shared)) - {question.parameter}

    def own_copy(group: str, parameter: Parameter) -> Parameter:
        if parameter in held or parameter in common:
            return parameter
        return replace(parameter, owner=qualified(parameter.owner, group))

    apart = first.renamed(partial(own_copy, "first")) + second.renamed(partial(own_copy, "second"))
    involved = {question.parameter, *common}
    factor = max(largest_inflation(own.model, own.data, held, involved) for own in (question.first, question.second))
    if factor > 1:
        apart = Tempered(apart, factor)
    compared = own_copy("first", question.parameter), own_copy("second", question.parameter)
    return _tested_against_tied(apart, *compared, held)


def _common(parameters: Sequence[Parameter], shared: Shared) -> Sequence[Parameter]:
    if shared is True:
        return parameters
    return named(parameters, without_absent_extensions(shared_names(shared), parameters))


def _tested_against_tied(
    apart: Likelihood, first: Parameter, second: Parameter, held: Mapping[Parameter, float]
) -> Contrast:
    """Set a likelihood against the same one with two of its parameters tied together."""
    tied = apart.renamed(lambda parameter: first if parameter == second else parameter)
    return contrast(
        apart.objective(),
        apart.space(held),
        tied.objective(),
        tied.space(held),
        first=apart.parameters.index(first),
        second=apart.parameters.index(second),
        clusters=apart.clusters(),
    )


def _at_least_as_wide(together: Contrast, least: Contrast) -> Contrast:
    """Widen a difference whose one design effect does not do justice to the more variable group."""
    p_value = max(together.p_value, least.p_value) if least.low <= 0 <= least.high else together.p_value
    low, high = min(together.low, least.low), max(together.high, least.high)
    return together._replace(low=low, high=high, p_value=p_value)


def _bracketed(question: Question, soft: Contrast) -> Contrast:
    """Give every difference that the groups' own intervals allow. The soft planner's test stands if 0 is not one."""
    widest = _from_own_fits(question, ANY_CORRELATION)
    return widest._replace(estimate=None, p_value=1.0 if widest.low <= 0 <= widest.high else soft.p_value)


def _from_own_fits(question: Question, shares: Array) -> Contrast:
    fits = [_with_intervals(group.fit, [question.parameter.key]) for group in (question.first, question.second)]
    return _combined(fits, [question.parameter] * 2, shares)


def _with_intervals(fit: Fit, keys: Sequence[str]) -> Fit:
    return fit if set(keys) <= fit.intervals.keys() else refit(fit, fit.require_data(), intervals=keys)


def _combined(fits: Sequence[Fit], parameters: Sequence[Parameter], shares: Array) -> Contrast:
    if not all(fit.converged and own.key in fit for fit, own in zip(fits, parameters, strict=True)):
        return _undetermined(parameters[0])
    first, second = (_evidence(fit.parameters[own.key]) for fit, own in zip(fits, parameters, strict=True))
    return combine(first, second, shares)


def _evidence(row: Estimate) -> Evidence:
    bounds = row.parameter.search_range
    return Evidence.of(row.value, row.interval or bounds, bounds, row.profile, is_determined=row.is_determined)


def _undetermined(parameter: Parameter) -> Contrast:
    lower, upper = parameter.search_range
    return Contrast(None, lower - upper, upper - lower, p_value=1.0, converged=False)


def _require_free(fit: Fit, parameter: Parameter, *, or_allowed_for: bool) -> None:
    is_fitted = parameter.key in fit and fit.parameters[parameter.key].is_free
    if not is_fitted and not (or_allowed_for and parameter.name in fit.allowances):
        remedy = "Ask for it in every group" if parameter.name in EXTENSIONS else "Choose another"
        raise InputError(f"{parameter.name} is fixed or absent in a group, so it cannot be compared. {remedy}.")
