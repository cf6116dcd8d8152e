"""Gathering the rows of a sheet into trials, when each row holds one visit or one decision."""

import re
from collections.abc import Sequence

import numpy as np

from forage_envs.layout import Array
from irl.data.sheets.cells import is_missing
from irl.data.sheets.columns import codes_of, folded, rows_where
from irl.data.sheets.sheet import Sheet
from irl.data.sheets.times import report_neighbours, times_of_visits

_ERROR_CELL = re.compile(r"#\S+[!?]")  # such as #REF! or #NAME?


def trial_numbers(sheet: Sheet, columns: Sequence[str]) -> Array:
    """Give rows that agree in these columns the same number, counting trials as they first appear."""
    keys = [codes_of(folded(sheet[name])) for name in columns]
    return np.asarray(sheet.cells.groupby(keys, sort=False).ngroup())


def require_trial_names(sheet: Sheet, columns: Sequence[str]) -> None:
    """Note the cells that say that a trial's name was lost, since they would split it in two."""
    for name in columns:
        sheet.report(f"column {name!r} does not name a trial.", rows_where(sheet[name], _is_lost))


def gather(sheet: Sheet, columns: Sequence[str], order: str | None) -> tuple[Sheet, Array]:
    """Sort the rows by trial and then by `order`, if there is one. Also give the number of rows in each trial."""
    for name in columns:
        sheet.require_filled(name, "each row's trial, individual or group")
    trial = trial_numbers(sheet, columns)
    places = _as_they_stand(sheet, trial) if order is None else _in_order(sheet, trial, order)
    return sheet.reordered(places), np.bincount(trial)


def _is_lost(text: str) -> bool:
    if text.casefold() in ("", "na"):  # an empty cell has its own message, and NA may be an animal's name
        return False
    return is_missing(text) or bool(_ERROR_CELL.fullmatch(text))


def _as_they_stand(sheet: Sheet, trial: Array) -> Array:
    """Give the places of the rows, trial after trial. Each trial's rows must be together."""
    import pandas as pd

    distance_to_previous = pd.Series(np.arange(len(sheet))).groupby(trial).diff()
    sheet.report(
        "this trial's rows are not together. Give its order with --order, or more columns with --trial.",
        np.asarray(distance_to_previous > 1),
    )
    return np.argsort(trial, kind="stable")


def _in_order(sheet: Sheet, trial: Array, order: str) -> Array:
    """Give the places of the rows, trial after trial and each in order. That order must be beyond doubt."""
    import pandas as pd

    rows = pd.DataFrame({"trial": trial, "value": times_of_visits(sheet, order, trial).values})
    rows = rows.sort_values(["trial", "value"])
    is_tied = rows.groupby("trial")["value"].diff() == 0
    why = "is tied within one trial, so the order is unknown. Mend it, or add columns with --trial."
    report_neighbours(sheet, order, {why: is_tied})
    return np.asarray(rows.index)
