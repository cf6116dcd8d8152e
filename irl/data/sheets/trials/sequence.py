"""Reading the order in which each individual ran its trials."""

from typing import TYPE_CHECKING

import numpy as np

from forage_envs.layout import Array
from irl.data.sheets.table.columns import is_blank
from irl.data.sheets.table.sheet import Sheet
from irl.data.sheets.trials.grouping import ROWS
from irl.data.sheets.trials.selection import Selection
from irl.data.sheets.trials.times import Scope, read_order

if TYPE_CHECKING:
    import pandas as pd

_TRIALS = Scope("individual", f"Or number the trials; or give --sequence {ROWS}, if they already stand in order.")


def order_of_trials(selection: Selection, sequence: str, individuals: Array | None) -> Array:
    """Give each trial a number that rises with time within an individual. That order must be beyond doubt."""
    import pandas as pd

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

    values = read_order(sheet, sequence, individual, _TRIALS).values
    rows = pd.DataFrame({"individual": individual, "value": values, "trial": trial})
    rows = rows.sort_values(["individual", "value"])
    _report_doubts(sheet, sequence, rows, has_individuals=individuals is not None)
    return np.asarray(rows.groupby("trial")["value"].min().reindex(range(len(selection))))


def about_sequence(sequence: str, individual: str | None) -> str:
    """Say how the trials were put in order."""
    source = "the rows" if sequence == ROWS else f"column {sequence!r}"
    if individual:
        return f"Each individual's trials were taken in the order of {source}."
    return f"The trials were taken as one individual's, in the order of {source}."


def _report_doubts(sheet: Sheet, name: str, rows: "pd.DataFrame", *, has_individuals: bool) -> None:
    """Note whatever leaves the order open, in rows that are sorted by individual and then by time."""
    gap = rows.groupby("individual")["value"].diff()  # NaN at an individual's start, and beside an unreadable cell
    begins_trial = gap.notna() & (rows["trial"] != rows["trial"].shift())
    is_tied = begins_trial & (gap == 0)
    remedy = "Number the trials, or add the time of day" + ("." if has_individuals else ", or name the --individual.")
    faults = {
        f"is tied between trials of one individual, so their order is unknown. {remedy}": is_tied,
        "has one trial of an individual begin before another has ended.": (
            begins_trial & ~is_tied & rows["trial"].duplicated()
        ),
    }
    for why, is_later_row in faults.items():
        is_earlier_row = is_later_row.shift(-1, fill_value=False)
        sheet.report(f"column {name!r} {why}", np.asarray(rows.index[is_earlier_row | is_later_row]))
