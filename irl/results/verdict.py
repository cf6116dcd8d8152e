"""A fit in plain words, and then as a table."""

from collections.abc import Iterable, Iterator, Mapping

from forage_envs.errors import listed
from irl.display import Display, chance, counted
from irl.inference.curve import ProfileCurve
from irl.inference.dependence import FEWEST_CLUSTERS, LEVEL
from irl.inference.scan import ALMOST_ZERO
from irl.models.extensions import is_noise_free
from irl.models.mixtures import Lapse
from irl.models.recall import MEMORY
from irl.parameters.parameter import Discount
from irl.results.estimate import Estimate
from irl.results.fit_check import MISFIT_LEVEL
from irl.results.misfit import describe_misfit
from irl.results.summary import Summary
from irl.results.variation_verdict import about_anyone_looking_ahead, about_sample, about_variation, variation_rows

_MOST_ROWS = 30  # what fits on a terminal beside the verdict
_LEADING_ROWS = 10  # of a longer table, which are shown beside the rows that have intervals
_MOST_NAMED = 6  # weights in one sentence

_TERMS_IN_WORDS = {
    "lapse": "lapses",
    "interruption": "interruptions",
    "stay": "another cost of staying",
    "leave": "leaving",
    "habit": "habit",
}
_UNKNOWNS_IN_WORDS = {MEMORY: "how long habit lasts", Lapse.share: "what share of the choices are lapses"}

INDEPENDENT_TRIALS = "No individuals were named, so trials were treated as independent."


def describe(fit: Summary) -> Display:
    """Give the verdict, the table of parameters and a line about the sample."""
    header = ("parameter", "estimate", "95% interval", "status")
    return Display(list(sentences(fit)), header, _table(fit), _footer(fit), fit.group or "")


def sentences(fit: Summary) -> Iterator[str]:
    """Yield the verdict, beginning with what matters most."""
    if not fit.converged:
        yield "The search did not converge, so none of these numbers can be trusted."
    elif fit.check is not None and fit.misfit:
        yield describe_misfit(fit.check) + (" The ridge penalty may be the cause." if fit.ridge else "")
    for row in fit.parameters.values():
        if row.parameter.searched_globally:
            about = _about_median if fit.is_population and row.is_free else _about_scanned
            yield " ".join(about(row, is_sound=fit.converged and not fit.misfit))
    yield from about_variation(fit)
    yield from _about_weights(list(fit.parameters.values()))
    yield from _about_model(fit)
    if fit.ridge:
        yield f"A ridge penalty of {fit.ridge:g} shrinks the weights; statuses and intervals are computed without it."
    if fit.variation is not None:
        yield about_sample(fit, fit.variation)
    elif fit.intervals:
        yield _about_independence(fit.n_individuals)
    yield from fit.notes


def about_additions(fits: Mapping[str, Summary]) -> list[str]:
    """Say in one sentence what was added to each of several fits, if anything was."""
    added = [f"{listed(fit.additions)} for {name}" for name, fit in fits.items() if fit.additions]
    return [f"The data called for more terms: {'; '.join(added)}."] if added else []


def _table(fit: Summary) -> list[list[str]]:
    rows = list(fit.parameters.values())
    if len(rows) > _MOST_ROWS:
        notable = [row for row in rows[_LEADING_ROWS:] if row.interval or row.parameter.searched_globally]
        rows = rows[:_LEADING_ROWS] + notable
    table = [[row.parameter.key, row.value_text, row.interval_text, row.status.replace("_", " ")] for row in rows]
    n_hidden = len(fit.parameters) - len(rows)
    if n_hidden:
        table.append([f"… {n_hidden:,} more", "", "", ""])
    if fit.variation is not None:
        table += variation_rows(fit.variation)
    return table


def _footer(fit: Summary) -> str:
    parts = [
        counted(fit.n_trials, "trial"),
        counted(fit.n_decisions, "decision"),
        f"{'marginal ' if fit.is_population else ''}log-likelihood {fit.log_likelihood:z.3f}",
        *(f"{name} {value}" for name, value in fit.settings.unusual().items()),
    ]
    return ", ".join(parts) + "."


def _about_independence(n_individuals: int | None) -> str:
    if n_individuals is None:
        return INDEPENDENT_TRIALS
    if n_individuals == 1:
        return "The intervals describe this one individual, with its trials treated as independent."
    pooled = "This is the fit to their pooled trials, which is not the mean of the individuals' own values."
    if n_individuals < FEWEST_CLUSTERS:
        return (
            f"{n_individuals} individuals are too few to measure how individuals differ, so the intervals describe "
            f"these individuals only, with their trials treated as independent. {pooled}"
        )
    return f"The intervals allow for differences between the {n_individuals:,} individuals. {pooled}"


def _about_scanned(row: Estimate, *, is_sound: bool) -> Iterator[str]:
    """Describe a parameter that is searched globally, such as the discount."""
    yield _headline(row)
    yield from _about_gaps(row)
    if row.profile is None or row.status == "not_identified":
        return
    if isinstance(row.parameter, Discount):
        yield from _about_looking_ahead(row, row.profile, is_sound=is_sound)
    yield from _about_lower_peaks(row.profile)


def _about_median(row: Estimate, *, is_sound: bool) -> Iterator[str]:
    """Describe the same for a population. Its test is of all the individuals, so it need not agree with the median."""
    yield _headline(row, article="The median")
    yield from _about_gaps(row)
    if row.profile is None:
        return
    if row.profile.close_peaks:
        yield f"A median near {_list_peaks(row.profile.close_peaks)}, with another spread, fits about as well."
    if row.profile.p_zero is not None:
        yield about_anyone_looking_ahead(row.parameter.owner, row.profile.p_zero, is_sound=is_sound)


def _about_gaps(row: Estimate) -> Iterator[str]:
    for low, high in row.gaps:
        yield f"Values between {low:.3f} and {high:.3f} are ruled out."


def _about_lower_peaks(profile: ProfileCurve) -> Iterator[str]:
    distant = [peak for peak in profile.peaks[1:] if peak not in profile.close_peaks]
    if profile.close_peaks:
        yield (
            f"The likelihood has a lower peak near {_list_peaks(profile.close_peaks)}, and the gap to that rival is "
            "within the noise between trials."
        )
    if distant:
        yield f"The likelihood has a lower peak near {_list_peaks(distant)}."


def _list_peaks(peaks: Iterable[float]) -> str:
    return listed(f"{peak:.2f}" for peak in peaks)


def _about_model(fit: Summary) -> Iterator[str]:
    """Say what the data called for, and whether the model then passed its check."""
    if is_noise_free(fit.model):
        subject = "Apart from lapses, the choices" if _has_lapses(fit.parameters.values()) else "The choices"
        yield f"{subject} are those of an optimal planner. They show only which moves are best, not by how much."
    yield from fit.additions.values()
    terms = " and ".join(_TERMS_IN_WORDS[name] for name in fit.allowances if name != "repeat")
    if terms and fit.intervals:
        yield f"The intervals allow for {terms}, which the data neither show nor rule out."
    if "repeat" in fit.allowances and fit.intervals:
        yield "Whole routes are run again more often than habit can explain. The intervals allow for that."
    if fit.converged and fit.check is not None and not fit.misfit:
        yield "A check of fit finds nothing amiss."


def _headline(row: Estimate, article: str = "The") -> str:
    subject = f"{article} {row.parameter.name.replace('_', ' ')}"
    if row.parameter.owner:
        subject += f" of the {row.parameter.owner}"
    if row.status == "fixed":
        return f"{subject} was fixed at {row.value:g}."
    if row.status == "not_identified":
        detail = f": the data fit any value from {row.interval_text}" if row.interval_text else ""
        return f"{subject} is not identified{detail}."
    headline = f"{subject} is {row.value_text}"
    if row.status == "at_bound":
        headline += f", the {'lowest' if _is_near_lower_bound(row) else 'highest'} value searched"
    if row.interval_text:
        headline += f" (95% interval {row.interval_text})"
    return f"{headline}."


def _about_looking_ahead(row: Estimate, profile: ProfileCurve, *, is_sound: bool) -> Iterator[str]:
    if row.interval is None:
        return
    low, high = row.interval
    if profile.p_below_zero is not None and profile.p_below_zero < MISFIT_LEVEL:
        yield (
            f"The likelihood is still rising there, as if the discount were below 0 ({chance(profile.p_below_zero)}). "
            "That points to a missing feature, and says nothing of how far ahead the animal looks."
        )
    elif is_sound:
        yield _test_against_zero(low, profile.p_zero, any(peak <= ALMOST_ZERO for peak in profile.close_peaks))
    _, highest_searched = row.parameter.search_range
    if row.status == "estimated" and high >= highest_searched:
        yield "The interval reaches the end of the search, which also limits the intervals of the weights."


def _test_against_zero(low: float, p_zero: float | None, has_rival_at_zero: bool) -> str:
    if p_zero is None:
        return (
            "A pooled fit cannot say whether any of these individuals looks beyond the next move, because they "
            "differ. The population model tests that: use --population, or population=True."
        )
    test = chance(p_zero)
    if low > 0 and not has_rival_at_zero:
        return f"The choices look beyond the next move ({test} against a discount of 0)."
    if p_zero < 1 - LEVEL:
        return f"The evidence of looking beyond the next move is borderline (one-sided {test})."
    return f"There is no clear sign of looking beyond the next move ({test})."


def _about_weights(rows: list[Estimate]) -> Iterator[str]:
    weights = [row for row in rows if row.is_free and not row.parameter.searched_globally]
    n_without_bounds = sum(row.parameter.is_weight for row in weights)
    unbounded = [row.parameter.key for row in weights if row.status == "unbounded"]
    not_identified = [row.parameter for row in weights if row.status == "not_identified"]
    unidentified = [parameter.key for parameter in not_identified if parameter not in _UNKNOWNS_IN_WORDS]
    for parameter, unknown in _UNKNOWNS_IN_WORDS.items():
        if parameter in not_identified:
            yield f"The data do not show {unknown}."
    nothing_but = "no choice but a lapse" if _has_lapses(rows) else "no choice"
    subject = f"The weight of {listed(unbounded, _MOST_NAMED)}"
    if unbounded and any(map(_is_vanishing, rows)):
        yield f"{subject} is unbounded: only its product with the discount is determined."
    elif unbounded and len(unbounded) == n_without_bounds:
        yield (
            "The reward's scale is unbounded: the choices never go against it, as with noise-free demonstrations, "
            "so a larger reward always fits better."
        )
    elif unbounded:
        yield f"{subject} is unbounded: {nothing_but} ever went against it, so the data limit it on one side at most."
    if unidentified:
        yield (
            f"The weight of {listed(unidentified, _MOST_NAMED)} is not identified: other values fit as well. "
            "Fix a parameter, use fewer features, or add trials where the options differ in it."
        )


def _has_lapses(rows: Iterable[Estimate]) -> bool:
    return any(row.parameter == Lapse.share and row.value > 0 for row in rows)


def _is_vanishing(row: Estimate) -> bool:
    """Say whether a discount tends to 0 without reaching it, as when a weight acts only through their product."""
    ended_at_lower_bound = row.status == "at_bound" and _is_near_lower_bound(row)
    return row.parameter.searched_globally and ended_at_lower_bound and row.value > 0


def _is_near_lower_bound(row: Estimate) -> bool:
    return row.value < row.parameter.start
