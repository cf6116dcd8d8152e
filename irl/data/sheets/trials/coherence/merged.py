"""Signs that several trials go by one name, as when each day's trials are numbered from 1."""

import re

import numpy as np

from forage_envs.layout import Array
from irl.data.sheets.table.ledger import name_rows
from irl.data.sheets.trials.coherence.separators import (
    advice_to_separate,
    count_parts,
    other_columns,
    separating_column,
    values_of,
)
from irl.data.sheets.trials.coherence.visits import AS_THEY_STAND, Visits
from irl.data.sheets.trials.times.interpretation import DAY, HOUR, LONG_PAUSE

# In a shuffled sheet, at least half of the neighbouring rows are out of order, and that means nothing.
_MOST_DISORDER = 1 / 3
_NIGHT = 12 * HOUR  # a shorter pause may be a midday rest
_TIMES_THE_USUAL_STEP = 20  # an animal that is followed for days may pause for hours
_NEARLY_ALL = 0.8  # of the faults must go, for a column to be named; the others may be slips of their own

# Titles of columns that say when a trial was run, and by whom.
_DATES = ("day", "date", "year")
_OCCASIONS = (*_DATES, "session", "block", "season", "experiment", "condition", "treatment")
_ANIMALS = (
    "individual",
    "animal",
    "subject",
    "focal",
    "participant",
    "person",
    "bird",
    "bee",
    "bat",
    "monkey",
    "mouse",
)
_MARKS = ("", "tag", "pit", "pit tag", "rfid", "transponder", "ring", "band", "collar")
_SUFFIX = re.compile(r"[\W_]*(id|no|nr|number|name)?\W*$")  # so "ID" alone is left as ""


def report_ties(visits: Visits) -> None:
    """Note the rows of one trial that have the same place in its order."""
    earlier, later = (places[visits.step_sizes == 0] for places in visits.steps)
    if not len(earlier):
        return

    def resolves(values: Array) -> bool:
        return bool(np.mean(values[earlier] != values[later]) >= _NEARLY_ALL)

    column = separating_column(visits, visits.in_trials_of(earlier), resolves)
    # Times that are tied by chance differ in many other columns, so a lone tie points to none of them.
    advice = advice_to_separate(column if len(earlier) > 1 else None)
    visits.sheet.report(
        f"column {visits.order_column!r} is tied within one trial, so the order is unknown.",
        np.union1d(earlier, later),
        f"{advice}\n{AS_THEY_STAND}",
    )


def report_pieces(visits: Visits) -> None:
    """Note where a trial starts again: further down the sheet, or earlier in its order."""
    upper, lower = visits.neighbours
    if visits.order_column is None:
        is_break = lower > upper + 1
        cause = "this trial's rows are not together."
        otherwise = "If they are one trial, give its order with --order, which may be rows for top to bottom."
    else:
        is_break = _breaks_in_order(visits, visits.order_column)
        cause = f"this trial starts again, by its rows or by column {visits.order_column!r}."
        otherwise = AS_THEY_STAND
    if is_break.any():
        column = _column_that_changes_only_at(visits, upper, lower, is_break)
        visits.sheet.report(cause, lower[is_break], f"{advice_to_separate(column)}\n{otherwise}")


def report_long_pauses(visits: Visits) -> None:
    """Note a pause that is both long in itself and out of all proportion to the others."""
    earlier, later = visits.steps
    if not visits.order.are_seconds or np.isnan(visits.step_sizes).all():
        return
    is_long = visits.step_sizes > max(_NIGHT, _TIMES_THE_USUAL_STEP * np.nanmedian(visits.step_sizes))
    is_long &= np.isin(earlier, later) & np.isin(later, earlier)  # one visit before or after it is no second trial
    if is_long.any():
        column = _column_that_changes_only_at(visits, earlier, later, is_long)
        visits.sheet.report(
            f"column {visits.order_column!r} pauses for far longer than is usual within one trial.",
            np.union1d(earlier[is_long], later[is_long]),
            f"{advice_to_separate(column)}\n{AS_THEY_STAND}",
        )


def report_changes_of_occasion(visits: Visits, *, has_individual: bool) -> None:
    """Note the trials within which a column changes, if its title says that it describes whole trials."""
    stems = _OCCASIONS if has_individual else (*_OCCASIONS, *_ANIMALS, *_MARKS)
    earlier, later = visits.steps
    for title in other_columns(visits):
        stem = _SUFFIX.sub("", title.casefold(), count=1)
        if not title[0].isalpha() or stem not in stems:
            continue
        values = values_of(visits, title)
        changes = (values[earlier] != values[later]) & ~visits.is_counted_through[visits.trial[later]]
        if stem in _DATES:
            changes &= ~_passes_midnight(visits)
        is_suspect = visits.in_trials_of(later[changes])
        if changes.any() and count_parts(visits, values, is_suspect) is not None:
            advice = (
                advice_to_separate(title) if stem in _OCCASIONS else f"If it says who ran, give --individual {title!r}."
            )
            visits.sheet.report(f"column {title!r} changes within one trial.", is_suspect, f"{advice}\n{AS_THEY_STAND}")


def remark_on_moved_rows(visits: Visits) -> None:
    """Name the few rows that are out of order in an orderly sheet, since a mistyped time would put them there."""
    upper, lower = visits.neighbours
    goes_back = visits.order.values[lower] < visits.order.values[upper]
    goes_back &= ~visits.is_counted_through[visits.trial[upper]]
    if goes_back.any() and goes_back.mean() <= _MOST_DISORDER:
        rows = visits.sheet.rows[np.union1d(upper[goes_back], lower[goes_back])]
        visits.sheet.remarks.append(
            f"Column {visits.order_column!r} reverses the sheet's order of {name_rows(rows)}. Check it for slips."
        )


def _column_that_changes_only_at(visits: Visits, first: Array, second: Array, is_break: Array) -> str | None:
    """Find a column that changes within the flagged pairs of rows, and seldom within their trials' other pairs."""
    is_suspect = visits.in_trials_of(second[is_break])

    def resolves(values: Array) -> bool:
        changes = values[first] != values[second]
        changes_elsewhere = changes[is_suspect[second] & ~is_break]
        return bool(changes[is_break].mean() >= _NEARLY_ALL and changes_elsewhere.sum() <= is_break.sum())

    return separating_column(visits, is_suspect, resolves)


def _passes_midnight(visits: Visits) -> Array:
    """Flag the `steps` at which a date may change within one trial."""
    earlier, later = visits.steps
    day = visits.order.values // DAY
    return np.asarray((day[later] == day[earlier] + 1) & (visits.step_sizes < LONG_PAUSE) & visits.order.are_seconds)


def _is_sorted_as_text(visits: Visits, order_column: str) -> bool:
    """Say whether each trial's rows were sorted by how their times are spelt, which puts 1:00 PM before 9:00 AM."""
    upper, lower = visits.neighbours
    texts = np.asarray(visits.sheet[order_column], dtype=object)
    times = visits.order.values
    return bool((times[upper] > times[lower]).any() and (texts[upper] <= texts[lower]).all())


def _breaks_in_order(visits: Visits, order_column: str) -> Array:
    """Flag the `neighbours` between which a trial starts again, in a sheet whose rows are otherwise in order.

    Rows timed 1, 3, 5, 2, 4, 6 start again after the 5. Rows timed 1, 2, 4, 3, 5, 6 merely have one out of place.
    """
    upper, lower = visits.neighbours
    times = visits.order.values
    if np.sum(times[lower] < times[upper]) > np.sum(times[lower] > times[upper]):
        times = -times  # the latest visit is at the top
    # In a running log, the rows of trials that were run at once take turns, but the time never goes back.
    n_falls_so_far = np.cumsum(np.append(False, times[1:] < times[:-1]))
    is_break: Array = n_falls_so_far[lower] > n_falls_so_far[upper]
    if not is_break.any() or is_break.mean() > _MOST_DISORDER or _is_sorted_as_text(visits, order_column):
        return np.zeros(len(upper), bool)

    # One row that was entered late is no second trial, so two must stand on either side of a break.
    above = np.full(len(visits), np.nan)  # the time of the row above each, if no break parts them
    below = np.full(len(visits), np.nan)
    above[lower[~is_break]] = times[upper[~is_break]]
    below[upper[~is_break]] = times[lower[~is_break]]
    goes_back_over_two = (times[lower] < above[upper]) & (below[lower] < times[upper])
    has_two_each_side = ~np.isnan(above[upper]) & ~np.isnan(below[lower])
    is_far_apart = (lower > upper + 1) & has_two_each_side
    is_break &= goes_back_over_two | is_far_apart
    is_break &= ~visits.is_counted_through[visits.trial[upper]]
    return is_break
