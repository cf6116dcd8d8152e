"""The text of one cell."""

import datetime
import re
import unicodedata
from collections.abc import Collection
from typing import cast

import numpy as np

MISSING = ("", "na", "n/a", "#n/a", "nan", "?", "-", "unknown")

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f"))
_FULL_WIDTH = {ord("！") + offset: ord("!") + offset for offset in range(ord("~") - ord("!") + 1)}
_NOT_A_SPACE = {0x85: ord("…")}  # a letter in many code pages, which Python would strip from a name
_TO_PLAIN = _INVISIBLE | _FULL_WIDTH | _NOT_A_SPACE
_OTHER_SPACES = "\t\n\v\f\r\x1c\x1d\x1e\x1f"  # at which Python splits ASCII text

_WHOLE = re.compile(r"(\d+)[.,]0{1,2}")  # three zeros may be a thousand
# From here on, neighbouring whole numbers share one value.
_LEAST_INEXACT: dict[type, int] = {float: 2**53, np.float32: 2**24, np.float16: 2**11}
_FLOATS = (float, np.floating)
_TIMES = (datetime.datetime, datetime.time)


def text_of(cell: object) -> str:
    """Give a cell of any type as a spreadsheet would show it, without stray spaces."""
    if isinstance(cell, str):
        plain = cell if cell.isascii() else unicodedata.normalize("NFC", cell).translate(_TO_PLAIN)
        return " ".join(plain.split())
    if isinstance(cell, _FLOATS) and cell.is_integer():
        # The exponent shows that digits may be lost.
        is_exact = abs(float(cell)) < _LEAST_INEXACT.get(type(cell), _LEAST_INEXACT[float])
        return str(int(cell)) if is_exact else np.format_float_scientific(cell, trim="-").upper()
    if isinstance(cell, _TIMES) and cell.microsecond > 0 and not cell.tzinfo:
        return str(cell).rstrip("0")
    if isinstance(cell, datetime.timedelta):
        return _in_hours(cell)
    return "" if cell is None else str(cell)


def _in_hours(duration: datetime.timedelta) -> str:
    """Write a duration as 26:03:04.5, however many days it lasts."""
    hours, rest = divmod(abs(duration), datetime.timedelta(hours=1))
    minutes_and_seconds = text_of((datetime.datetime.min + rest).time()).removeprefix("00")
    sign = "-" if duration < datetime.timedelta(0) else ""
    return f"{sign}{hours:02}{minutes_and_seconds}"


def are_tidy(cells: Collection[object]) -> bool:
    """Say, far faster than by trying each, that `text_of` would change none of these cells. In doubt, say no."""
    try:
        joined = "|".join(["", *cast("Collection[str]", cells), ""])
    except TypeError:  # some cell is not text
        return False
    return joined.isascii() and not any(stray in joined for stray in ("  ", "| ", " |", *_OTHER_SPACES))


def key_of(cell: object) -> str:
    """Give the form in which headers, names and values are compared."""
    return without_decimals(text_of(cell)).casefold()


def without_decimals(text: str) -> str:
    """Turn a whole number that was saved as 7.0 back into 7."""
    whole = _WHOLE.fullmatch(text)
    return whole[1] if whole else text


def is_missing(text: str) -> bool:
    """Say whether a cell is empty, or holds one of the usual words for a missing value."""
    return text.casefold() in MISSING


def as_text_cell(text: str) -> str:
    """Mark text so that a spreadsheet will not run it as a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text
