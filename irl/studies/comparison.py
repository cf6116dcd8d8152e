"""Does a parameter differ between groups, or between two animals?

Each difference has a profile interval and a likelihood-ratio test, and both allow for differences between individuals.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import NamedTuple

from forage_envs.errors import InputError, listed
from forage_envs.game import qualified
from irl.data.dataset import Dataset
from irl.data.learning import learnt_tasks
from irl.fitting.arguments import Data, as_dataset
from irl.fitting.estimation import FitOptions, fit_model, with_default_horizon
from irl.fitting.inflation import largest_inflation
from irl.inference.dependence import FEWEST_CLUSTERS
from irl.inference.difference import Contrast, contrast
from irl.models.likelihood import Likelihood
from irl.models.model import Model, parameters_on
from irl.models.settings import Levels
from irl.models.tempered import Tempered
from irl.parameters.parameter import Parameter
from irl.parameters.values import Params, fixed_values, named
from irl.results.fit import Fit
from irl.results.model_choice import model_for
from irl.results.verdict import INDEPENDENT_TRIALS
from irl.studies.differences import Comparison, Difference, holm
from irl.studies.parallel import run_all

Shared = bool | Sequence[str]


class _Group(NamedTuple):
    name: str
    model: Model
    data: Dataset


class _Question(NamedTuple):
    """Whether one parameter differs between two groups."""

    first: _Group
    second: _Group
    parameter: Parameter


def compare(
    groups: Dataset | Mapping[str, Data],
    parameter: str = "discount",
    *,
    shared: Shared = False,
    fixed: Params | None = None,
    model: Model | None = None,
    likelihood: str | None = None,
    horizon: int | None = None,
    discounting: str | None = None,
    levels: Levels | None = None,
    workers: int | None = None,
) -> Comparison:
    """Test whether a parameter differs between each pair of groups.

    Args:
        groups: Trials that were read with `by`; or a mapping from names to datasets, (task, trials) pairs or lists of
            pairs.
        parameter: What to compare. With two animals, `discount` compares each one's, and `dominant.discount` only that.
        shared: The other parameters that a pair of groups has in common: none, all (True), or these.
        fixed: Parameters to hold at given values, in every group.
        model: An `irl.Model`. By default, the one that `irl.fit` uses.
        likelihood: "causal", the default, or "trajectory".
        horizon: The number of decisions that the animals plan for.
        discounting: "exponential", the default, or "present_biased", "hyperbolic" or "elapsed".
        levels: For two animals, their levels of reasoning. By default, each group has its own likeliest pair.
        workers: The number of processes. By default, long work uses every core.

    Returns:
        The differences, with tests that are adjusted by Holm's method. Print it for the verdict.
    """
    datasets = _datasets(groups)
    first_task = next(iter(datasets.values())).tasks[0]
    model = model_for(
        first_task, model=model, likelihood=likelihood, horizon=horizon, discounting=discounting, levels=levels
    )
    model = with_default_horizon(model, max(data.longest for data in datasets.values()))
    prepared = [_prepare(name, model, data, fixed) for name, data in datasets.items()]
    tasks = [task for data in datasets.values() for task in data.tasks]
    compared = named(parameters_on(model, tasks), [parameter])

    questions = [_Question(first, second, own) for first, second in combinations(prepared, 2) for own in compared]
    contrasts = run_all(partial(_between_groups, shared, fixed), questions, "Comparing groups", workers)
    adjusted = holm([result.p_value for result in contrasts])
    differences = []
    for question, result, p_adjusted in zip(questions, contrasts, adjusted, strict=True):
        owner = question.parameter.owner if len(compared) > 1 else None
        differences.append(Difference(question.first.name, question.second.name, *result, p_adjusted, owner))
    notes = [_about_sharing(shared), _about_individuals(datasets), *_about_groups(prepared, datasets, model)]
    return Comparison(parameter, differences, notes, is_proportion=compared[0].searched_globally)


def compare_roles(fit: Fit, parameter: str = "discount") -> Comparison:
    """Test whether a parameter differs between the dominant and the subordinate, at a joint fit's levels.

    Args:
        fit: A fit to two animals, which holds its trials.
        parameter: What to compare, without a role before it.

    Returns:
        The dominant's value less the subordinate's. Print it for the verdict.
    """
    if not any(row.parameter.owner for row in fit.parameters.values()):
        raise InputError("compare_roles needs a fit from irl.fit_joint.")
    data = fit.require_data()
    roles = data.tasks[0].roles
    likelihood = fit.model.bind(data)
    first, second = (named(likelihood.parameters, [qualified(role, parameter)])[0] for role in roles)
    result = _contrast(likelihood, first, second, fixed_values(likelihood.parameters, fit.fixed))
    notes = ["This assumes the likeliest pair of levels.", _about_individuals({"the sample": data})]
    difference = Difference(roles[0], roles[1], *result, p_adjusted=result.p_value)
    return Comparison(parameter, [difference], notes, is_proportion=first.searched_globally)


def _datasets(groups: Dataset | Mapping[str, Data]) -> dict[str, Dataset]:
    if not isinstance(groups, Mapping):
        groups = as_dataset(groups).groups()
    datasets = {str(name): as_dataset(data) for name, data in groups.items()}
    if len(datasets) < 2:
        raise InputError(f"A comparison needs two or more groups; got {listed(datasets)}.")
    for data in datasets.values():
        data.require_decisions()
    return datasets


def _prepare(name: str, model: Model, data: Dataset, fixed: Params | None) -> _Group:
    """Give a group its usable trials, and the variant of the model that suits it best."""
    data = model.usable(data)
    variants = model.variants()
    if len(variants) > 1:
        return _Group(name, fit_model(model, data, FitOptions(fixed, intervals=False)).model, data)
    return _Group(name, variants[0], data)


def _between_groups(shared: Shared, fixed: Params | None, question: _Question) -> Contrast:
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
    return _contrast(apart, own_copy("first", question.parameter), own_copy("second", question.parameter), held)


def _common(parameters: Sequence[Parameter], shared: Shared) -> Sequence[Parameter]:
    if shared is True:
        return parameters
    return named(parameters, _names(shared))


def _names(shared: Shared) -> Sequence[str]:
    if isinstance(shared, str):
        return [shared]
    return [] if isinstance(shared, bool) else shared or []


def _contrast(apart: Likelihood, first: Parameter, second: Parameter, held: Mapping[Parameter, float]) -> Contrast:
    """Set a likelihood against the same one with two of its parameters tied together."""
    for parameter in (first, second):
        if parameter in held or parameter not in apart.parameters:
            raise InputError(
                f"{parameter.name} is fixed or absent in a group, so it cannot be compared. Choose another."
            )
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


def _about_sharing(shared: Shared) -> str:
    common = "all other parameters" if shared is True else listed(_names(shared))
    return f"Each pair of groups shares {common or 'no parameters'}."


def _about_individuals(datasets: Mapping[str, Dataset]) -> str:
    few = []
    for name, data in datasets.items():
        if data.individuals is None:
            return INDEPENDENT_TRIALS
        if len(data.individuals.names) < FEWEST_CLUSTERS:
            few.append(name)
    if few:
        return (
            f"With fewer than {FEWEST_CLUSTERS} individuals, results for {listed(few)} describe those individuals only."
        )
    return "The intervals and tests allow for differences between individuals, and compare pooled fits."


def _about_groups(groups: Sequence[_Group], given: Mapping[str, Dataset], model: Model) -> list[str]:
    """Say which trials were set aside, and which levels were chosen."""
    notes = [remark for group in groups for remark in group.data.remarks if remark not in given[group.name].remarks]
    if any(learnt_tasks(group.data) for group in groups):
        notes.append("The transitions were learnt, and the intervals and tests are widened to allow for it.")
    if len(model.variants()) > 1:
        levels = listed(f"{group.name} {group.model.settings.levels}" for group in groups)
        notes.append(f"This assumes each group's likeliest pair of levels: {levels}.")
    return notes
