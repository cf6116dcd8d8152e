"""The methods paragraph, which says only what is true of the fit at hand."""

from collections.abc import Iterator, Mapping

from forage_envs.errors import listed
from irl.data.sheets.schema import SavedSource
from irl.fitting.additions import SIGNIFICANCE_LEVEL
from irl.inference.dependence import FEWEST_CLUSTERS
from irl.models.extensions import is_noise_free
from irl.parameters.parameter import Discount
from irl.results.fit import Fit


def methods(fits: Mapping[str, Fit]) -> list[str]:
    """Give a paragraph for each way in which the fits were made. If there are several, each names its fits."""
    names_by_paragraph: dict[str, list[str]] = {}
    for name, fit in fits.items():
        names_by_paragraph.setdefault(" ".join(_sentences(fit)), []).append(name)
    if len(names_by_paragraph) == 1:
        return list(names_by_paragraph)
    return [f"{paragraph} This applies to: {'; '.join(names)}." for paragraph, names in names_by_paragraph.items()]


def _sentences(fit: Fit) -> Iterator[str]:
    yield fit.model.describe()
    yield from _about_additions(fit)
    yield from _about_settings(fit)
    yield from _about_search(fit)
    yield from _about_intervals(fit)


def _about_additions(fit: Fit) -> Iterator[str]:
    if fit.additions:
        tests = f"Likelihood-ratio tests at the {SIGNIFICANCE_LEVEL:.0%} level"
        yield f"{tests} chose the further terms: {listed(fit.additions)}."
    if fit.allowances and fit.intervals:
        yield f"The intervals span those of the model with further terms: {listed(fit.allowances)}."
    if fit.check is not None:
        yield "Observed choices were tested against the fitted probabilities, by state and by previous action."


def _about_settings(fit: Fit) -> Iterator[str]:
    source = SavedSource.model_validate(fit.source)
    settings = [f"{key} = {value:g}" for key, value in fit.fixed.items()]
    for name, value in source.options.model_dump(exclude_unset=True).items():
        if not isinstance(value, dict):  # a table of approach positions is too long for a sentence
            settings.append(f"{name} = {value}")
    if settings:
        yield f"Settings: {', '.join(settings)}."
    if source.functions:
        yield f"Of the features, the user's own code defined {listed(source.functions)}."
    if fit.ridge:
        yield f"The weights were shrunk by a ridge penalty of {fit.ridge:g}."


def _about_search(fit: Fit) -> Iterator[str]:
    """Give the range of each parameter that was searched globally, once for all the animals that have one."""
    sentences = []
    for estimate in fit.parameters.values():
        parameter = estimate.parameter
        if estimate.is_free and parameter.searched_globally:
            subject = (
                f"A free {parameter.name}" if isinstance(parameter, Discount) else f"The value of {parameter.name}"
            )
            low, high = parameter.search_range
            sentences.append(f"{subject} was searched globally over [{low:g}, {high:g}].")
    yield from dict.fromkeys(sentences)


def _about_intervals(fit: Fit) -> Iterator[str]:
    if not any(estimate.is_free and estimate.interval for estimate in fit.parameters.values()):
        return
    if is_noise_free(fit.model):
        yield "The discount's interval is the range at which some weights make the observed moves the best ones."
        return
    yield "Intervals are 95% profile-likelihood intervals."
    if fit.n_individuals is not None and fit.n_individuals >= FEWEST_CLUSTERS:
        yield "Their cutoff allows for a leave-one-individual-out design effect, which can only widen them."
    else:
        yield "They treat trials as independent."
