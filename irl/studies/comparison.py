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
from irl.fitting.estimation import with_default_horizon
from irl.fitting.inflation import largest_inflation
from irl.fitting.selection import fit_model
from irl.inference.dependence import FEWEST_CLUSTERS
from irl.inference.difference import Contrast, contrast
from irl.models.extensions import EXTENSIONS, extended, is_noise_free, without_absent_extensions
from irl.models.likelihood import Likelihood
from irl.models.model import Model, parameters_on
from irl.models.settings import Levels
from irl.models.tempered import Tempered
from irl.parameters.parameter import Parameter
from irl.parameters.values import Params, fixed_values, named
from irl.results.fit import Fit
from irl.results.model_choice import model_for
from irl.results.request import Request, with_lapse
from irl.results.verdict import INDEPENDENT_TRIALS, about_additions
from irl.studies.bracketed import bracketed_contrast
from irl.studies.differences import Comparison, Difference, holm
from irl.studies.parallel import run_all

Shared = bool | Sequence[str]


class _Group(NamedTuple):
    name: str
    model: Model
    data: Dataset
    fit: Fit  # the group's own, without intervals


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
    plain: bool = False,
    lapse: bool | None = None,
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
        plain: Whether to add nothing unasked. By default each group gets what its own fit would add or allow for.
        lapse: Whether a share of the choices is uniform among the allowed ones. By default the data decide.
        workers: The number of processes. By default, long work uses every core.

    Returns:
        The differences, with tests that are adjusted by Holm's method. Print it for the verdict.
    """
    datasets = _datasets(groups)
    first_task = next(iter(datasets.values())).tasks[0]
    model = model_for(
        first_task,
        dict(fixed or {}),
        model,
        likelihood=likelihood,
        horizon=horizon,
        discounting=discounting,
        levels=levels,
    )
    model = with_default_horizon(model, max(data.longest for data in datasets.values()))
    request = with_lapse(Request(model, fixed, intervals=False, plain=plain), lapse)
    prepared = [_prepare(name, request, data) for name, data in datasets.items()]
    everything = dict.fromkeys(own for group in prepared for own in parameters_on(group.model, group.data.tasks))
    compared = named(list(everything), [parameter])

    questions = [_Question(first, second, own) for first, second in combinations(prepared, 2) for own in compared]
    contrasts = run_all(partial(_between_groups, shared, fixed), questions, "Comparing groups", workers)
    adjusted = holm([result.p_value for result in contrasts])
    differences = []
    for question, result, p_adjusted in zip(questions, contrasts, adjusted, strict=True):
        owner = question.parameter.owner if len(compared) > 1 else None
        differences.append(Difference(question.first.name, question.second.name, *result, p_adjusted, owner))
    notes = [_about_sharing(shared), _about_individuals(datasets), *_about_groups(prepared, datasets, model)]
    misfits = [group.name for group in prepared if group.fit.misfit]
    return Comparison(parameter, differences, notes, compared[0].searched_globally, misfits)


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
    likelihood = extended(fit.model, fit.allowances).bind(data)
    first, second = (named(likelihood.parameters, [qualified(role, parameter)])[0] for role in roles)
    result = _contrast(likelihood, first, second, fixed_values(likelihood.parameters, fit.fixed))
    notes = ["This assumes the likeliest pair of levels.", _about_individuals({"the sample": data})]
    difference = Difference(roles[0], roles[1], *result, p_adjusted=result.p_value)
    misfits = ["the pair"] if fit.misfit else []
    return Comparison(parameter, [difference], notes, first.searched_globally, misfits, group=fit.group)


def _datasets(groups: Dataset | Mapping[str, Data]) -> dict[str, Dataset]:
    if not isinstance(groups, Mapping):
        groups = as_dataset(groups).groups()
    datasets = {str(name): as_dataset(data) for name, data in groups.items()}
    if len(datasets) < 2:
        raise InputError(f"A comparison needs two or more groups; got {listed(datasets)}.")
    for data in datasets.values():
        data.require_decisions()
    return datasets


def _prepare(name: str, request: Request, data: Dataset) -> _Group:
    """Give a group its usable trials, and the model that its own intervals would rest on."""
    data = request.model.usable(data)
    fit = fit_model(request, data)
    model = request.model if is_noise_free(fit.model) else extended(fit.model, fit.allowances)
    return _Group(name, model, data, fit)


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
    result = _contrast(apart, own_copy("first", question.parameter), own_copy("second", question.parameter), held)
    fits = question.first.fit, question.second.fit
    if any(is_noise_free(fit.model) for fit in fits):
        return bracketed_contrast(fits, question.parameter.key, result)
    return result


def _common(parameters: Sequence[Parameter], shared: Shared) -> Sequence[Parameter]:
    if shared is True:
        return parameters
    return named(parameters, without_absent_extensions(_names(shared), parameters))


def _names(shared: Shared) -> Sequence[str]:
    if isinstance(shared, str):
        return [shared]
    return [] if isinstance(shared, bool) else shared or []


def _contrast(apart: Likelihood, first: Parameter, second: Parameter, held: Mapping[Parameter, float]) -> Contrast:
    """Set a likelihood against the same one with two of its parameters tied together."""
    for parameter in (first, second):
        if parameter in held or parameter not in apart.parameters:
            remedy = "Ask for it in every group" if parameter.name in EXTENSIONS else "Choose another"
            raise InputError(f"{parameter.name} is fixed or absent in a group, so it cannot be compared. {remedy}.")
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
    """Say which trials were set aside, and what was chosen for each group."""
    notes = [remark for group in groups for remark in group.data.remarks if remark not in given[group.name].remarks]
    if noise_free := [group.name for group in groups if is_noise_free(group.fit.model)]:
        notes.append(
            f"The choices of {listed(noise_free)} show no noise. Such a group shares nothing, and differs from another "
            "only if their own intervals do not overlap."
        )
    if any(learnt_tasks(group.data) for group in groups):
        notes.append("The transitions were learnt, and the intervals and tests are widened to allow for it.")
    if len(model.variants()) > 1:
        levels = listed(f"{group.name} {group.model.settings.levels}" for group in groups)
        notes.append(f"This assumes each group's likeliest pair of levels: {levels}.")
    return [*notes, *about_additions({group.name: group.fit for group in groups})]
