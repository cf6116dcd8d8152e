"""The text of one cell, and the numbers and times that it may hold."""

import datetime
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from forage_envs.errors import InputError

# Invisible marks go, and full-width letters and digits become the ordinary ones.
_PLAINER = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f")) | {0xFEE0 + code: code for code in range(0x21, 0x7F)}
_WHOLE = re.compile(r"(\d+)[.,]0{1,2}")
MISSING = ("", "na", "n/a", "#n/a", "nan", "?", "-", "unknown")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d{1,2})?", re.ASCII | re.IGNORECASE)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_CLOCK = re.compile(r"(\d{1,4}):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*([ap])?\.?m?\.?", re.ASCII | re.IGNORECASE)


def text_of(cell: Any) -> str:
    """A typed cell as a spreadsheet would show it, without stray spaces."""
    if isinstance(cell, str):
        return " ".join((cell if cell.isascii() else unicodedata.normalize("NFC", cell).translate(_PLAINER)).split())
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell)) if abs(cell) < 1e15 else f"{cell:.5E}"  # spreadsheets keep 15 digits
    return "" if cell is None else str(cell)


def key_of(cell: Any) -> str:
    """The form in which headers, names and values are compared."""
    return without_decimals(text_of(cell)).casefold()


def without_decimals(text: str) -> str:
    """A whole number that was saved as 7.0, as 7."""
    return whole[1] if (whole := _WHOLE.fullmatch(text)) else text


def decimal_mark(texts: Iterable[str]) -> str:
    """The decimal mark of some numbers that belong together, or "" where 1,234 or 1.234 could be read two ways."""
    numbers = [text for text in map(_plain, texts) if _NUMBER.fullmatch(text)]
    certain = {mark for text in numbers for mark in ".," if mark in text and not _GROUPED.fullmatch(text)}
    return "." if not any("," in text for text in numbers) else "," if certain == {","} else ""


def number_in(text: str, mark: str) -> float:
    plain = _plain(text)
    if not _NUMBER.fullmatch(plain):
        raise InputError(f"{text!r} is not a plain number." if text else "the cell is empty, and a number is needed.")
    if _GROUPED.fullmatch(plain) and not (mark and mark in plain):
        raise InputError(f"{text!r} could be a decimal or a thousand. Write decimals with a point, and no separators.")
    return float(plain.replace(",", "."))


def moment_in(text: str, mark: str) -> tuple[str, float]:
    """What kind of order or time a cell holds, and a number that sorts it."""
    if clock := _CLOCK.fullmatch(text):
        hours = int(clock[1]) if clock[4] is None else int(clock[1]) % 12 + 12 * (clock[4].lower() == "p")
        return "time", hours * 3600 + int(clock[2]) * 60 + float((clock[3] or "0").replace(",", "."))
    if not re.match(r"\d+[-/.]\w+[-/.]\d+|.*[A-Za-z]{3}.*\d:\d\d", text):
        return "number", number_in(text, mark)
    from dateutil import parser

    try:
        moment = parser.parse(text)
        return "date", (moment - datetime.datetime(2000, 1, 1, tzinfo=moment.tzinfo and datetime.UTC)).total_seconds()
    except (ValueError, OverflowError):
        raise InputError(f"{text!r} is not a number, a time or a date.") from None


def as_text_cell(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return f"'{text}" if text[:1] in tuple("=+-@") else text


def _plain(text: str) -> str:
    return text.replace("\u2212", "-")
