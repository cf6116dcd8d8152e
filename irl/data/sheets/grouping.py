"""Gathering the rows of a sheet into trials, when each row holds one visit or one decision."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from forage_envs.layout import Array
from irl.data.sheets.cells import Moment, decimal_mark, is_missing, moment_in
from irl.data.sheets.columns import codes_of, folded, rows_where, texts_of
from irl.data.sheets.sheet import Sheet

if TYPE_CHECKING:
    import pandas as pd

_LONGEST_PAUSE_HOURS = 6  # a longer one is more likely the clock going round
_ERROR_CELL = re.compile(r"#\S+[!?]")  # such as #REF! or #NAME?
_ONE_DECIMAL = re.compile(r"\d+\.[1-9]")
_ZERO_AS_SECOND_DECIMAL = re.compile(r"\d+\.[1-9]0")
_UNREADABLE = Moment("unreadable", np.nan)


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


def read_moments(sheet: Sheet, name: str, read: Callable[[str, str], Moment] = moment_in) -> "pd.DataFrame":
    """Give the `kind` and the `value` of each row's number, time or date. A cell that is refused has the value NaN."""
    import pandas as pd

    texts = texts_of(sheet[name])
    if any(map(_ONE_DECIMAL.fullmatch, texts)):
        sheet.report(
            f"column {name!r} is ambiguous: 1.10 could come before 1.9 or after it.",
            rows_where(sheet[name], _ZERO_AS_SECOND_DECIMAL.fullmatch),
        )
    mark = decimal_mark(texts)
    parsed = sheet.parse(name, lambda text: read(text, mark))
    moments = pd.DataFrame([moment or _UNREADABLE for moment in parsed.values]).astype({"kind": "category"})
    return moments.iloc[parsed.codes].reset_index(drop=True)


def report_neighbours(sheet: Sheet, name: str, faults: Mapping[str, "pd.Series"]) -> None:
    """Note each fault between two rows that a column sorts side by side. Its flags are on the later one."""
    for why, is_later_row in faults.items():
        is_earlier_row = is_later_row.shift(-1, fill_value=False)
        sheet.report(f"column {name!r} {why}", np.asarray(is_later_row.index[is_earlier_row | is_later_row]))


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
    rows = read_moments(sheet, order).assign(trial=trial).sort_values(["trial", "value"])
    gap = rows.groupby("trial")["value"].diff()  # NaN at the start of a trial, and beside an unreadable cell
    is_mixed = gap.notna() & (rows["kind"] != rows["kind"].shift())
    is_long_pause = (rows["kind"] != "number") & (gap > _LONGEST_PAUSE_HOURS * 3600)
    faults = {
        "mixes numbers, times and dates within one trial.": is_mixed,
        "is tied within one trial, so the order is unknown. Mend it, or add columns with --trial.": gap == 0,
        f"jumps by over {_LONGEST_PAUSE_HOURS} hours within one trial. If it runs past noon or midnight, use the "
        "24-hour clock and dates, as in 2024-01-31 23:59, or number the visits.": is_long_pause,
    }
    report_neighbours(sheet, order, faults)
    return np.asarray(rows.index)
