"""Does a parameter differ between groups, or between two animals?

Populations are compared by their median individuals, and other groups by their pooled fits. Either way, the interval
and the test allow for differences between individuals.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations

from forage_envs.errors import InputError, listed
from forage_envs.game import qualified
from irl.data.dataset import Dataset
from irl.data.learning import learnt_tasks
from irl.fitting.arguments import Data, as_dataset
from irl.fitting.estimation import with_default_horizon
from irl.fitting.selection import fit_model
from irl.fitting.varying import wants_population
from irl.inference.dependence import FEWEST_CLUSTERS
from irl.models.extensions import extended, is_noise_free
from irl.models.model import Model, parameters_on
from irl.models.settings import Levels
from irl.parameters.values import Params, named
from irl.results.fit import Fit
from irl.results.model_choice import model_for
from irl.results.request import PopulationChoice, Request, with_lapse
from irl.results.verdict import INDEPENDENT_TRIALS, about_additions
from irl.studies.contrasts import Group, Question, Shared, between_groups, between_roles, shared_names
from irl.studies.differences import Comparison, Difference, holm
from irl.studies.groups import working_on
from irl.studies.parallel import run_all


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
    population: PopulationChoice = None,
    vary: Sequence[str] = (),
    intervals: bool = False,
    workers: int | None = None,
) -> Comparison:
    """Test whether a parameter differs between each pair of groups.

    Args:
        groups: Trials that were read with `by`; or a mapping from names to datasets, (task, trials) pairs or lists of
            pairs.
        parameter: What to compare. With two animals, `discount` compares each one's, and `dominant.discount` only that.
        shared: The other parameters that a pair of groups has in common: none, all (True), or these. Only
            pooled fits can share any.
        fixed: Parameters to hold at given values, in every group.
        model: An `irl.Model`. By default, the one that `irl.fit` uses.
        likelihood: "causal", the default, or "trajectory".
        horizon: The number of decisions that the animals plan for.
        discounting: "exponential", the default, or "present_biased", "hyperbolic" or "elapsed".
        levels: For two animals, their levels of reasoning. By default, each group has its own likeliest pair.
        plain: Whether to add nothing unasked. By default each group gets what its own fit would add or allow for.
        lapse: Whether a share of the choices is uniform among the allowed ones. By default the data decide.
        population: Whether to compare median individuals, which is the default for groups of five named ones and up.
            "correlated" lets each individual's values be correlated.
        vary: Formulas for each group's own fit, such as "discount ~ log(trial)".
        intervals: Whether the groups' own `fits` get every interval, and not only that of `parameter`.
        workers: The number of processes. By default, long work uses every core.

    Returns:
        The differences, with tests that are adjusted by Holm's method, and each group's fit. Print it for the
        verdict.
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
    asked = Request(model, fixed, intervals or [parameter], plain=plain, population=population, vary=vary)
    request = with_lapse(_pooled_for_sharing(asked) if shared else asked, lapse)
    prepared = [_prepare(name, request, data) for name, data in datasets.items()]
    everything = dict.fromkeys(own for group in prepared for own in parameters_on(group.model, group.data.tasks))
    compared = named(list(everything), [parameter])

    questions = [Question(first, second, own) for first, second in combinations(prepared, 2) for own in compared]
    contrasts = run_all(partial(between_groups, shared, fixed), questions, "Comparing groups", workers)
    adjusted = holm([result.p_value for result in contrasts])
    differences = []
    for question, result, p_adjusted in zip(questions, contrasts, adjusted, strict=True):
        owner = question.parameter.owner if len(compared) > 1 else None
        differences.append(Difference(question.first.name, question.second.name, *result, p_adjusted, owner))
    fits = {group.name: group.fit for group in prepared}
    notes = [
        _about_sharing(shared),
        *_about_individuals(fits),
        *_about_pooling(asked, shared, fits),
        *_about_pairing(questions),
        *_about_groups(prepared, datasets, model),
    ]
    misfits = [name for name, fit in fits.items() if fit.misfit]
    return Comparison(parameter, differences, notes, compared[0].searched_globally, misfits, fits=fits)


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
    roles = fit.require_data().tasks[0].roles
    parameters = parameters_on(extended(fit.model, fit.allowances), fit.require_data().tasks)
    first, second = (named(parameters, [qualified(role, parameter)])[0] for role in roles)
    result = between_roles(fit, first, second)
    notes = ["This assumes the likeliest pair of levels.", *_about_individuals({"the sample": fit})]
    if fit.variation is not None:
        notes.append("The interval holds every difference that the roles' own intervals allow, so it is cautious.")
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


def _pooled_for_sharing(request: Request) -> Request:
    if request.varies:
        raise InputError(
            "Only pooled fits can share parameters between groups. To share them in a population or beside a formula, "
            'make one fit with the groups\' column in a formula, as with --vary "discount ~ COLUMN".'
        )
    return request.pooled()


def _prepare(name: str, request: Request, data: Dataset) -> Group:
    data = replace(request.model.usable(data), group=name)
    with working_on(data, "Fitting") as progress:
        fit = fit_model(request, data, progress)
    model = request.model if is_noise_free(fit.model) else extended(fit.model, fit.allowances)
    return Group(name, model, data, fit)


def _about_sharing(shared: Shared) -> str:
    common = "all other parameters" if shared is True else listed(shared_names(shared))
    return f"Each pair of groups shares {common or 'no parameters'}."


def _about_individuals(fits: Mapping[str, Fit]) -> Iterator[str]:
    """Say whom the results describe."""
    counts = {name: fit.n_individuals for name, fit in fits.items() if not fit.is_population}
    few = [name for name, count in counts.items() if count is not None and count < FEWEST_CLUSTERS]
    if not counts:
        yield "These are differences between median individuals, and allow for how much individuals differ."
    elif len(counts) < len(fits):
        populations = [name for name in fits if name not in counts]
        yield f"The value of {listed(populations)} is the median individual's, and that of {listed(counts)} is pooled."
    if None in counts.values():
        yield INDEPENDENT_TRIALS
    elif few:
        names = listed(few)
        yield f"With fewer than {FEWEST_CLUSTERS} individuals, results for {names} describe those individuals only."
    elif counts:
        yield "The intervals and tests allow for differences between individuals, and compare pooled fits."


def _about_pooling(asked: Request, shared: Shared, fits: Mapping[str, Fit]) -> Iterator[str]:
    if shared and any(wants_population(asked, fit.require_data()) for fit in fits.values()):
        yield "Sharing needs pooled fits, so no population was fitted. A formula shares within one: see --vary."
    if asked.vary:
        yield "Each group's value is taken at its own average covariates."


def _about_pairing(questions: Sequence[Question]) -> Iterator[str]:
    if any(question.is_paired and not question.is_pooled for question in questions):
        yield (
            "Some individuals are in more than one group, and that pairing is not used. One fit with the groups' "
            f'column in a formula uses it: --vary "{questions[0].parameter.key} ~ COLUMN".'
        )


def _about_groups(groups: Sequence[Group], given: Mapping[str, Dataset], model: Model) -> list[str]:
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
