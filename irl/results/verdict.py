"""A fit in plain words, and then as a table."""

from collections.abc import Iterator

from forage_envs.errors import listed
from irl.display import Display, chance, counted
from irl.inference.curve import ProfileCurve
from irl.inference.dependence import FEWEST_CLUSTERS, LEVEL
from irl.parameters.parameter import Discount
from irl.results.summary import Estimate, Summary

_MOST_ROWS = 30  # what fits on a terminal beside the verdict
_LEADING_ROWS = 10  # of a longer table, which are shown beside the rows that have intervals
_MOST_NAMED = 6  # weights in one sentence

INDEPENDENT_TRIALS = "No individuals were named, so trials were treated as independent."


def describe(fit: Summary) -> Display:
    """Give the verdict, the table of parameters and a line about the sample."""
    header = ("parameter", "estimate", "95% interval", "status")
    return Display(list(sentences(fit)), header, _table(fit), _footer(fit), fit.group or "")


def sentences(fit: Summary) -> Iterator[str]:
    """Yield the verdict, beginning with what matters most."""
    if not fit.converged:
        yield "The search did not converge, so none of these numbers can be trusted."
    for row in fit.parameters.values():
        if row.parameter.searched_globally:
            yield " ".join(_about_scanned(row))
    yield from _about_weights(list(fit.parameters.values()))
    if fit.ridge:
        yield f"A ridge penalty of {fit.ridge:g} shrinks the weights; statuses and intervals are computed without it."
    if fit.intervals:
        yield _about_independence(fit.n_individuals)
    yield from fit.notes


def _table(fit: Summary) -> list[list[str]]:
    rows = list(fit.parameters.values())
    if len(rows) > _MOST_ROWS:
        notable = [row for row in rows[_LEADING_ROWS:] if row.interval or row.parameter.searched_globally]
        rows = rows[:_LEADING_ROWS] + notable
    table = [[row.parameter.key, row.value_text, row.interval_text, row.status.replace("_", " ")] for row in rows]
    n_hidden = len(fit.parameters) - len(rows)
    if n_hidden:
        table.append([f"… {n_hidden:,} more", "", "", ""])
    return table


def _footer(fit: Summary) -> str:
    parts = [
        counted(fit.n_trials, "trial"),
        counted(fit.n_decisions, "decision"),
        f"log-likelihood {fit.log_likelihood:.3f}",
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


def _about_scanned(row: Estimate) -> Iterator[str]:
    """Describe a parameter that is searched globally, such as the discount."""
    yield _headline(row)
    for low, high in row.gaps:
        yield f"Values between {low:.3f} and {high:.3f} are ruled out."
    if row.profile is None or row.status == "not_identified":
        return
    if isinstance(row.parameter, Discount):
        yield from _about_looking_ahead(row, row.profile)
    lower_peaks = row.profile.peaks[1:]
    if lower_peaks:
        yield f"The likelihood has a lower peak near {listed(f'{peak:.2f}' for peak in lower_peaks)}."


def _headline(row: Estimate) -> str:
    subject = f"The {row.parameter.name.replace('_', ' ')}"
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


def _about_looking_ahead(row: Estimate, profile: ProfileCurve) -> Iterator[str]:
    if profile.p_zero is None or row.interval is None:
        return
    low, high = row.interval
    test = chance(profile.p_zero)
    if low > 0:
        yield f"The choices look beyond the next move ({test} against a discount of 0)."
    elif profile.p_zero < 1 - LEVEL:
        yield f"The evidence of looking beyond the next move is borderline (one-sided {test})."
    else:
        yield f"There is no clear sign of looking beyond the next move ({test})."
    _, highest_searched = row.parameter.search_range
    if row.status == "estimated" and high >= highest_searched:
        yield "The interval reaches the end of the search, which also limits the intervals of the weights."


def _about_weights(rows: list[Estimate]) -> Iterator[str]:
    weights = [row for row in rows if row.is_free and not row.parameter.searched_globally]
    unbounded = [row.parameter.key for row in weights if row.status == "unbounded"]
    unidentified = [row.parameter.key for row in weights if row.status == "not_identified"]
    subject = f"The weight of {listed(unbounded, _MOST_NAMED)}"
    if unbounded and any(map(_is_vanishing, rows)):
        yield f"{subject} is unbounded: only its product with the discount is determined."
    elif unbounded and len(unbounded) == len(weights):
        yield (
            "The reward's scale is unbounded: the choices never go against it, as with noise-free demonstrations, "
            "so a larger reward always fits better."
        )
    elif unbounded:
        yield f"{subject} is unbounded: no choice ever went against it, so the data limit it on one side at most."
    if unidentified:
        yield (
            f"The weight of {listed(unidentified, _MOST_NAMED)} is not identified: other values fit as well. "
            "Fix a parameter, use fewer features, or add trials where the options differ in it."
        )


def _is_vanishing(row: Estimate) -> bool:
    """Say whether a discount tends to 0 without reaching it, as when a weight acts only through their product."""
    ended_at_lower_bound = row.status == "at_bound" and _is_near_lower_bound(row)
    return row.parameter.searched_globally and ended_at_lower_bound and row.value > 0


def _is_near_lower_bound(row: Estimate) -> bool:
    return row.value < row.parameter.start
