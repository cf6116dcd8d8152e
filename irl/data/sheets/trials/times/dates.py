"""The day that a date stands for. Neither the machine's language nor today's date has any part in it."""

import datetime
import re
from typing import Literal, NamedTuple

DATE_ORDERS = {"dmy": "with the day first", "mdy": "with the month first", "ymd": "with the year first"}

_DAYS = re.compile(r"(-?\d{1,6}) days?")
_PART = re.compile(r"(\d+)(?:st|nd|rd|th)?|([a-z]+)")
_ONLY_PARTS = re.compile(r"[a-z\d][a-z\d\s/.,:'-]*")
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)")
_MONTH_AND_MAYBE_YEAR = re.compile(r"[a-z]+[-' ]'?\d\d")  # Excel shows March 2024 as Mar-24
_LEAP_YEAR = "2000"
_EPOCH = datetime.date(1970, 1, 1)
_EXCELS_DAY_ZERO = datetime.date(1899, 12, 31)  # a duration of 26 hours is exported as 1900-01-01 02:00


class Day(NamedTuple):
    """What stands beside a clock time, as a number of days. Only days of one kind can be compared."""

    kind: Literal["clock", "duration", "date", "date with no year"]
    number: int


def day_in(text: str, order: str, *, has_clock: bool) -> Day | None:
    """Read a date, a number of days, or the nothing beside a bare clock time. Give None if it is none of these.

    Args:
        text: A cell without its clock time and zone.
        order: One of `DATE_ORDERS`, for a date that does not show its own.
        has_clock: Whether the cell has a clock time. Without one, 1-2 is not taken for a date.
    """
    text = text.lower().strip(" ,")
    if not text:
        return Day("clock", 0) if has_clock else None
    days = _DAYS.fullmatch(text)
    if days:
        return Day("duration", int(days[1]))
    parts = _parts(text, order) if _ONLY_PARTS.fullmatch(text) else {}
    names_its_month = any(map(str.isalpha, text))
    if not parts or not (has_clock or "y" in parts or names_its_month):
        return None
    date = _date(parts)
    if date is None:
        return None
    if date.year in (1899, 1900):
        return Day("clock", max((date - _EXCELS_DAY_ZERO).days, 0))
    return Day("date" if "y" in parts else "date with no year", (date - _EPOCH).days)


def _parts(text: str, order: str) -> dict[str, str]:
    """Give the digits of those of "d", "m" and "y" that a date has, or nothing if it is not a date."""
    from dateutil.parser import parserinfo

    compact = _COMPACT.fullmatch(text)
    if compact:
        return dict(zip("ymd", compact.groups(), strict=True))
    found = _PART.findall(text)
    numbers = [number for number, _ in found if number]
    words = [word for _, word in found if word and not _is_filler(word)]
    if not words:
        roles = _roles_of_numbers(numbers, order)
        return dict(zip(roles, numbers, strict=True)) if roles else {}

    months = [place for place, names in enumerate(parserinfo.MONTHS, start=1) if words[0].title() in names]
    if len(words) > 1 or not months or len(numbers) > 2:
        return {}
    is_year_first = bool(numbers) and len(numbers[0]) == 4
    may_be_year = order == "ymd" and " " not in text and _MONTH_AND_MAYBE_YEAR.fullmatch(text)
    roles = "yd" if is_year_first or may_be_year else "dy"
    return {"m": str(months[0])} | dict(zip(roles, numbers, strict=False))


def _is_filler(word: str) -> bool:
    from dateutil.parser import parserinfo

    return word in ("at", "of", "on") or any(word.title() in names for names in parserinfo.WEEKDAYS)


def _roles_of_numbers(numbers: list[str], order: str) -> str:
    """Say which of the day, the month and the year each number of a date is."""
    if len(numbers) not in (2, 3):
        return ""
    if len(numbers[0]) == 4:
        return "ymd"[: len(numbers)]
    if len(numbers) == 3:
        return order
    return "my" if len(numbers[1]) == 4 else order.replace("y", "")


def _date(parts: dict[str, str]) -> datetime.date | None:
    year = parts.get("y", _LEAP_YEAR)
    written = f"{year} {parts['m']} {parts.get('d', 1)}"
    try:
        return datetime.datetime.strptime(written, "%y %m %d" if len(year) == 2 else "%Y %m %d").date()
    except ValueError:
        return None
