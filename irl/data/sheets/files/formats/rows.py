"""What every format gives: numbered rows of cells, and what a worksheet says of them besides."""

from collections.abc import Callable, Collection, Iterator, Sequence
from string import ascii_uppercase
from typing import NamedTuple

Row = Sequence[object]  # a workbook's cells may be numbers too


class Merge(NamedTuple):
    """Cells that are shown as one. Rows and columns are numbered from 1, here and below."""

    rows: range
    columns: range


class Markup(NamedTuple):
    """What a worksheet hides or merges."""

    hidden_rows: Collection[int] = ()
    hidden_columns: Collection[int] = ()
    merges: Sequence[Merge] = ()


class Worksheet(NamedTuple):
    """Where a reading stands in its workbook."""

    name: str
    columns: Sequence[int]  # the column of each cell of a row, since empty columns may be left out
    markup: Markup


class Reading(NamedTuple):
    """One way to read a source: one of its worksheets, or its text under one delimiter."""

    rows: Callable[[], Iterator[tuple[int, Row]]]  # starts from the top at each call; blank rows may be left out
    worksheet: Worksheet | None = None
    delimiter: str | None = None


class Contents(NamedTuple):
    """A source's name for messages, each way to read it, and the worksheets that are left unread for being hidden."""

    name: str
    readings: Sequence[Reading]
    hidden_sheets: Sequence[str] = ()


def column_letters(number: int) -> str:
    """Name a column as a spreadsheet does: A for 1, and AA for 27."""
    letters = ""
    while number:
        number, last = divmod(number - 1, len(ascii_uppercase))
        letters = ascii_uppercase[last] + letters
    return letters


def column_number(letters: str) -> int:
    """Undo `column_letters`."""
    number = 0
    for letter in letters:
        number = number * len(ascii_uppercase) + ascii_uppercase.index(letter) + 1
    return number
