"""The numbers that a column holds."""

import re
from collections.abc import Iterable

from forage_envs.errors import InputError

_MINUS = "\u2212"
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d{1,2})?", re.ASCII | re.IGNORECASE)
_DECIMAL_OR_THOUSAND = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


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


def _with_plain_minus(text: str) -> str:
    return text.replace(_MINUS, "-")
