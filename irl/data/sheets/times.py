"""The numbers, clock times or dates of a column that puts rows in order."""

import datetime
import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from forage_envs.errors import InputError
from forage_envs.layout import Array
from irl.data.sheets.columns import rows_where, texts_of
from irl.data.sheets.numbers import decimal_mark, number_in
from irl.data.sheets.sheet import Sheet

if TYPE_CHECKING:
    import pandas as pd

_CLOCK = re.compile(
    r"(?P<hours>\d{1,4}):(?P<minutes>\d\d)(?::(?P<seconds>\d\d(?:[.,]\d+)?))?\s*(?P<half>[ap])?\.?m?\.?",
    re.ASCII | re.IGNORECASE,
)
# Three parts, or a month's name and then a time or a year.
_DATE = re.compile(r"\d+[-/.]\w+[-/.]\d+|.*[A-Za-z]{3}.*(\d:\d\d|\d{4})")
_EPOCH = datetime.datetime(2000, 1, 1)


class Moment(NamedTuple):
    """A cell of an order column. Moments of one kind sort by value, which is in seconds for times and dates."""

    kind: Literal["number", "time", "date", "unreadable"]
    value: float


_LONGEST_PAUSE_HOURS = 6  # a longer one is more likely the clock going round
_ONE_DECIMAL = re.compile(r"\d+\.[1-9]")
_ZERO_AS_SECOND_DECIMAL = re.compile(r"\d+\.[1-9]0")
_UNREADABLE = Moment("unreadable", np.nan)


class Order(NamedTuple):
    """A value for each row that rises within its trial, or NaN if its cell was refused."""

    values: Array
    are_plain_numbers: bool  # and so may count the visits


def times_of_visits(sheet: Sheet, name: str, trial: Array) -> Order:
    """Read the column that orders each trial's rows, and note whatever leaves that order in doubt, other than ties."""
    moments = read_moments(sheet, name)
    rows = moments.assign(trial=trial).sort_values(["trial", "value"])
    gap = rows.groupby("trial")["value"].diff()  # NaN at the start of a trial, and beside an unreadable cell
    is_mixed = gap.notna() & (rows["kind"] != rows["kind"].shift())
    is_long_pause = (rows["kind"] != "number") & (gap > _LONGEST_PAUSE_HOURS * 3600)
    faults = {
        "mixes numbers, times and dates within one trial.": is_mixed,
        f"jumps by over {_LONGEST_PAUSE_HOURS} hours within one trial. If it runs past noon or midnight, use the "
        "24-hour clock and dates, as in 2024-01-31 23:59, or number the visits.": is_long_pause,
    }
    report_neighbours(sheet, name, faults)
    return Order(np.asarray(moments["value"]), bool(moments["kind"].isin(["number", "unreadable"]).all()))


def moment_in(text: str, mark: str) -> Moment:
    """Read a number, a clock time or a date, given the `decimal_mark` of its column."""
    clock = _CLOCK.fullmatch(text)
    if clock:
        return Moment("time", _seconds_on(clock))
    if _DATE.match(text):
        return Moment("date", _seconds_since_epoch(text))
    return Moment("number", number_in(text, mark))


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


def _seconds_on(clock: re.Match[str]) -> float:
    hours = int(clock["hours"])
    if clock["half"]:
        hours %= 12
        if clock["half"].lower() == "p":
            hours += 12
    seconds = float((clock["seconds"] or "0").replace(",", "."))
    return hours * 3600 + int(clock["minutes"]) * 60 + seconds


def _seconds_since_epoch(text: str) -> float:
    from dateutil import parser

    try:
        date: datetime.datetime = parser.parse(text)
        epoch = _EPOCH if date.tzinfo is None else _EPOCH.replace(tzinfo=datetime.UTC)
        return (date - epoch).total_seconds()
    except (ValueError, OverflowError):
        raise InputError(f"{text!r} is not a number, a time or a date.") from None
