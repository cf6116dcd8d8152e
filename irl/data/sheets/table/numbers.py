"""The numbers that a column holds."""

import re
from collections.abc import Iterable, Sequence

from forage_envs.errors import InputError
from irl.data.sheets.table.problems import Fault

_MINUS = "\u2212"
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d{1,2})?", re.ASCII | re.IGNORECASE)
_DECIMAL_OR_THOUSAND = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
# As in 1,200.5 or 1 200,5: the decimal mark is there too.
_CLEARLY_GROUPED = re.compile(r"[+-]?\d{1,3}(?P<separator>[., '])(\d{3}(?P=separator))*\d{3}(?!(?P=separator))[.,]\d+")
_HUNDREDS = re.compile(r"[+-]?[1-9]\d\d")
_UNAMBIGUOUS = "Write thousands with no separator, as in 1600, or decimals with a fourth place, as in 1.6000."


def decimal_mark(texts: Iterable[str], delimiter: str | None = None) -> str:
    """Find the decimal mark of numbers that belong together. It is "" if 1,234 or 1.234 could be read two ways.

    The `delimiter` is that of the text file that they come from, if they do.
    """
    numbers = list(filter(_NUMBER.fullmatch, map(_plain, texts)))
    telling = [number for number in numbers if not _DECIMAL_OR_THOUSAND.fullmatch(number)]
    has_comma = any("," in number for number in telling)
    has_point = any("." in number for number in telling)
    if any("," in number for number in numbers):
        return "," if has_comma and not has_point else ""
    return "." if has_point or not _may_mark_thousands(numbers, delimiter) else ""


def _may_mark_thousands(numbers: Sequence[str], delimiter: str | None) -> bool:
    """Say whether there is reason to doubt the points of numbers that all have none, or three digits after one."""
    with_point = [number for number in numbers if "." in number]
    if not with_point:
        return False
    if delimiter == ";":  # spreadsheets use it where the decimal mark is a comma
        return True
    if not any(map(_HUNDREDS.fullmatch, numbers)):
        return False
    # Whatever wrote the decimal 1.600 would have written 800.000. Tabs, unlike commas, are used in every country.
    return delimiter == "\t" or any(number.endswith("0") for number in with_point)


def number_in(text: str, mark: str) -> float:
    """Read a number, given the `decimal_mark` of its column."""
    if not text:
        raise InputError("the cell is empty, and a number is needed.")
    number = _plain(text)
    if not _NUMBER.fullmatch(number):
        raise InputError(f"{text!r} is not a plain number.")
    has_known_mark = bool(mark) and mark in number
    if _DECIMAL_OR_THOUSAND.fullmatch(number) and not has_known_mark:
        raise Fault(f"{text!r} could be a decimal or a thousand.", _UNAMBIGUOUS)
    return float(number.replace(",", "."))


def _plain(text: str) -> str:
    """Give a number a plain minus, and drop its separators of thousands where they can be nothing else."""
    number = text.replace(_MINUS, "-")
    grouped = _CLEARLY_GROUPED.fullmatch(number)
    return number.replace(grouped["separator"], "") if grouped else number
