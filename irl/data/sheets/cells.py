"""The text of one cell, and the numbers and times that it may hold."""

import datetime
import re
import unicodedata
from collections.abc import Iterable
from typing import Literal, NamedTuple

from forage_envs.errors import InputError

MISSING = ("", "na", "n/a", "#n/a", "nan", "?", "-", "unknown")

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f"))
_FULL_WIDTH = {ord("！") + offset: ord("!") + offset for offset in range(ord("~") - ord("!") + 1)}
_TO_PLAIN = _INVISIBLE | _FULL_WIDTH
_MINUS = "\u2212"
_LEAST_ROUNDED = 1e15  # spreadsheets keep 15 digits

_WHOLE = re.compile(r"(\d+)[.,]0{1,2}")  # three zeros may be a thousand
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d{1,2})?", re.ASCII | re.IGNORECASE)
_DECIMAL_OR_THOUSAND = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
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


def text_of(cell: object) -> str:
    """Give a cell of any type as a spreadsheet would show it, without stray spaces."""
    if isinstance(cell, str):
        plain = cell if cell.isascii() else unicodedata.normalize("NFC", cell).translate(_TO_PLAIN)
        return " ".join(plain.split())
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell)) if abs(cell) < _LEAST_ROUNDED else f"{cell:.5E}"
    return "" if cell is None else str(cell)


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


def decimal_mark(texts: Iterable[str]) -> str:
    """Find the decimal mark of numbers that belong together. It is "" if 1,234 or 1.234 could be read two ways."""
    numbers = list(filter(_NUMBER.fullmatch, map(_with_plain_minus, texts)))
    if not any("," in number for number in numbers):
        return "."
    telling = [number for number in numbers if not _DECIMAL_OR_THOUSAND.fullmatch(number)]
    has_comma = any("," in number for number in telling)
    has_point = any("." in number for number in telling)
    return "," if has_comma and not has_point else ""


def number_in(text: str, mark: str) -> float:
    """Read a number, given the `decimal_mark` of its column."""
    if not text:
        raise InputError("the cell is empty, and a number is needed.")
    number = _with_plain_minus(text)
    if not _NUMBER.fullmatch(number):
        raise InputError(f"{text!r} is not a plain number.")
    has_known_mark = bool(mark) and mark in number
    if _DECIMAL_OR_THOUSAND.fullmatch(number) and not has_known_mark:
        raise InputError(f"{text!r} could be a decimal or a thousand. Write decimals with a point, and no separators.")
    return float(number.replace(",", "."))


def moment_in(text: str, mark: str) -> Moment:
    """Read a number, a clock time or a date, given the `decimal_mark` of its column."""
    clock = _CLOCK.fullmatch(text)
    if clock:
        return Moment("time", _seconds_on(clock))
    if _DATE.match(text):
        return Moment("date", _seconds_since_epoch(text))
    return Moment("number", number_in(text, mark))


def as_text_cell(text: str) -> str:
    """Mark text so that a spreadsheet will not run it as a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text


def _with_plain_minus(text: str) -> str:
    return text.replace(_MINUS, "-")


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
