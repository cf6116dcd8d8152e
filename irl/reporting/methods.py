"""The methods paragraph, which says only what is true of the fit at hand."""

from collections.abc import Iterator, Mapping

from forage_envs.errors import listed
from irl.data.sheets.records.schema import SavedSource
from irl.fitting.additions import SIGNIFICANCE_LEVEL
from irl.inference.dependence import FEWEST_CLUSTERS
from irl.models.extensions import is_noise_free
from irl.parameters.parameter import Discount
from irl.reporting.equations import equations
from irl.reporting.references import TRAIN, cite
from irl.results.fit import Fit

_FAMILIES = {"identity": "normal", "logit": "logit-normal", "log": "log-normal"}  # by link


def methods(fits: Mapping[str, Fit]) -> list[str]:
    """Give a text for each way in which the fits were made, with a line a paragraph. Several each name their fits."""
    names_by_text: dict[str, list[str]] = {}
    for name, fit in fits.items():
        names_by_text.setdefault(_text(fit), []).append(name)
    if len(names_by_text) == 1:
        return list(names_by_text)
    return [f"{text} This applies to: {'; '.join(names)}." for text, names in names_by_text.items()]


def _text(fit: Fit) -> str:
    the_model = [fit.model.describe(), *equations(fit)]
    how_it_varies = [*_about_population(fit), *_about_formulas(fit)]
    the_fitting = [*_about_additions(fit), *_about_settings(fit), *_about_search(fit), *_about_intervals(fit)]
    return "\n".join(" ".join(sentences) for sentences in (the_model, how_it_varies, the_fitting) if sentences)


def _about_population(fit: Fit) -> Iterator[str]:
    if fit.variation is None or not fit.is_population:
        return
    yield f"Each individual had its own values, as in a mixed logit {cite(TRAIN)}."
    keys_by_family: dict[str, list[str]] = {}
    for spread in fit.variation.spreads:
        if spread.term is None:
            keys_by_family.setdefault(_FAMILIES[spread.parameter.link], []).append(spread.key)
    families = " and ".join(f"{family} for {listed(keys)}" for family, keys in keys_by_family.items())
    dependence = "with fitted correlations" if fit.variation.correlations else "without correlations"
    yield f"Their distribution was {families}, {dependence}."
    common = [row for key, row in fit.parameters.items() if row.is_free and key not in fit.spread]
    if common:
        yield f"All individuals shared {listed(row.parameter.key for row in common)}."
    if held := [row.parameter.key for row in common if not row.is_determined]:
        yield f"The data do not determine {listed(held)}, so a working value that reproduces the choices was used."
    yield (
        "The fit maximised the marginal likelihood, Πᵢ ∫ Lᵢ(θ) f(θ) dθ, where Lᵢ is the likelihood of "
        "individual i's choices and f is the population's density. The integrals were taken by adaptive quasi-Monte "
        "Carlo quadrature, with each individual's logits from local polynomials that were tested against exact plans. "
        "The estimates describe the median individual."
    )


def _about_formulas(fit: Fit) -> Iterator[str]:
    if fit.variation is None or not fit.variation.formulas:
        return
    formulas = "; ".join(fit.variation.formulas)
    yield f"Covariates entered by these formulas, which the library formulaic expanded: {formulas}."
    scales = {effect.parameter.key: effect.scale for effect in fit.variation.effects}
    yield f"Effects add on {' and '.join(f'the {scale} scale of {key}' for key, scale in scales.items())}."
    if varying := [spread.key for spread in fit.variation.spreads if spread.term is not None]:
        yield f"These effects varied normally between individuals: {listed(varying)}."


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
            where = "" if fit.variation is None else " in a pooled fit, from whose peaks the full search began"
            sentences.append(f"{subject} was searched globally over [{low:g}, {high:g}]{where}.")
    yield from dict.fromkeys(sentences)


def _about_intervals(fit: Fit) -> Iterator[str]:
    if not any(estimate.is_free and estimate.interval for estimate in fit.parameters.values()):
        return
    if is_noise_free(fit.model):
        yield "The discount's interval is the range at which some weights make the observed moves the best ones."
        return
    yield "Intervals are 95% profile-likelihood intervals."
    if fit.is_population:
        yield from _about_population_intervals(fit)
    elif fit.n_individuals is None or fit.n_individuals < FEWEST_CLUSTERS:
        yield "They treat trials as independent."
    elif fit.variation is None:
        yield "Their cutoff allows for a leave-one-individual-out design effect, which can only widen them."
    else:
        yield "Their cutoffs allow for a design effect from a sandwich variance over individuals."


def _about_population_intervals(fit: Fit) -> Iterator[str]:
    yield "Their cutoffs have a small-sample correction for the number of individuals."
    if fit.variation is not None and fit.variation.correlations:
        yield "A correlation's interval is instead a normal one, on the scale of Fisher's z."
    yield (
        "An individual's intervals come from its conditional distribution given its own choices, with the "
        "uncertainty of the population's parameters carried through."
    )
