"""Reading the order in which each individual ran its trials."""

import datetime
import re
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from forage_envs.errors import InputError
from forage_envs.layout import Array
from irl.data.sheets.columns import is_blank, rows_where, texts_of
from irl.data.sheets.grouping import ROWS
from irl.data.sheets.selection import Selection
from irl.data.sheets.sheet import Sheet
from irl.data.sheets.times import Moment, moment_in, read_moments, report_neighbours

if TYPE_CHECKING:
    import pandas as pd

# A date that does not begin with a whole year, and then any time.
_SHORT_DATE = re.compile(r"(\d{1,2})[-/.](\d{1,2})[-/.](\d{4}|\d\d)\b(.*)")
_DATE_ORDERS = ("%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d")


def order_of_trials(selection: Selection, sequence: str, individuals: Array | None) -> Array:
    """Give each trial a number that rises with time within an individual. That order must be beyond doubt."""
    if sequence == ROWS:
        return selection.first_rows
    # With one visit a row, it may be written on only one row of a trial, or be the time of each visit.
    is_filled = ~is_blank(selection.sheet[sequence])
    trial = selection.trial_of_row[is_filled]
    selection.sheet.report_empty(sequence, "the order of the trials", ~np.isin(selection.trial_of_row, trial))
    if not is_filled.any():
        return np.zeros(len(selection))  # the sheet will be refused
    sheet = selection.sheet.only(is_filled)
    individual = (
        np.zeros(len(trial), int) if individuals is None else np.unique(individuals, return_inverse=True)[1][trial]
    )

    readings = [
        read_moments(sheet, sequence, partial(_moment, date_order))
        .assign(trial=trial, individual=individual)
        .sort_values(["individual", "value"], kind="stable")
        for date_order in _possible_date_orders(texts_of(sheet[sequence]))
    ]
    rows, *other_readings = readings
    if any(not rows.index.equals(other.index) for other in other_readings):
        sheet.report(
            f"the dates in column {sequence!r} could have the day, the month or the year first, and the order of the "
            "trials depends on which. Write them as in 2024-01-31.",
            rows_where(sheet[sequence], _SHORT_DATE.fullmatch),
        )
    _report_doubts(sheet, sequence, rows, has_individuals=individuals is not None)
    return np.asarray(rows.groupby("trial")["value"].min().reindex(range(len(selection))))


def about_sequence(sequence: str, individual: str | None) -> str:
    """Say how the trials were put in order."""
    source = "the rows" if sequence == ROWS else f"column {sequence!r}"
    if individual:
        return f"Each individual's trials were taken in the order of {source}."
    return f"The trials were taken as one individual's, in the order of {source}."


def _possible_date_orders(texts: Sequence[str]) -> list[str]:
    """List the ways of writing a date that fit all of a column's short dates, or else the one that fits most."""
    dates = list(filter(None, map(_SHORT_DATE.fullmatch, texts)))
    n_read = {order: sum(_date(date, order) is not None for date in dates) for order in _DATE_ORDERS}
    best = max(n_read, key=lambda order: n_read[order])
    if not dates or n_read[best] < len(dates):
        return [best]
    return [order for order in _DATE_ORDERS if n_read[order] == len(dates)]


def _date(written: re.Match[str], date_order: str) -> datetime.date | None:
    try:
        return datetime.datetime.strptime(" ".join(written.group(1, 2, 3)), date_order).date()
    except ValueError:
        return None


def _moment(date_order: str, text: str, mark: str) -> Moment:
    """Read a cell as `moment_in` does, but with all of a column's dates the same way round."""
    written = _SHORT_DATE.fullmatch(text)
    if written is None:
        return moment_in(text, mark)
    date = _date(written, date_order)
    if date is None:
        raise InputError(f"{text!r} is not a date as the others are written. Write them all as in 2024-01-31.")
    return moment_in(date.isoformat() + written[4], mark)


def _report_doubts(sheet: Sheet, name: str, rows: "pd.DataFrame", *, has_individuals: bool) -> None:
    """Note whatever leaves the order open, in rows that are sorted by individual and then by time."""
    gap = rows.groupby("individual")["value"].diff()  # NaN at an individual's start, and beside an unreadable cell
    begins_trial = gap.notna() & (rows["trial"] != rows["trial"].shift())
    is_tied = begins_trial & (gap == 0)
    remedy = "Number the trials, or add the time of day" + ("." if has_individuals else ", or name the --individual.")
    faults = {
        "mixes numbers, times and dates within one individual.": gap.notna() & (rows["kind"] != rows["kind"].shift()),
        f"is tied between trials of one individual, so their order is unknown. {remedy}": is_tied,
        "has one trial of an individual begin before another has ended.": (
            begins_trial & ~is_tied & rows["trial"].duplicated()
        ),
    }
    report_neighbours(sheet, name, faults)
