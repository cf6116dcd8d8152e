"""Rows of a CSV file, or of text with another delimiter."""

import csv
import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain

from forage_envs.errors import InputError
from irl.data.sheets.files.formats.rows import Reading, Row

DELIMITERS = (",", ";", "\t", "|")

# Unless a byte-order mark says otherwise. Latin-1 has a character for every byte, so other code pages lose nothing.
_ENCODINGS = ["utf-8", "cp1252", "latin-1"]
_DECLARED_DELIMITER = re.compile(r'"?sep=([^\r\n"])"?[,;\t ]*[\r\n]', re.IGNORECASE)  # Excel's convention
_CTRL_Z = "\x1a"  # old programs end a file with it
_END = "\0"  # no text file holds it


class UnclosedQuote(Exception):
    """A quoted cell begins in this row and does not end, so the rest of the file cannot be read."""

    def __init__(self, row: int) -> None:
        self.row = row


def read_text(name: str, raw: bytes) -> list[Reading]:
    """Give a reading for each delimiter that the file may have."""
    from bs4.dammit import UnicodeDammit

    text = UnicodeDammit(raw, user_encodings=_ENCODINGS).unicode_markup or ""
    if _END in text:
        raise InputError(f"{name} is not a text table. Save it as CSV UTF-8, or as an .xlsx workbook.")
    declared = _DECLARED_DELIMITER.match(text)
    delimiters = [declared[1]] if declared else DELIMITERS
    utf8 = text.replace(_CTRL_Z, "").encode()  # a StringIO would take four bytes a character
    return [Reading(partial(_rows, utf8, delimiter), delimiter=delimiter) for delimiter in delimiters]


def _rows(utf8: bytes, delimiter: str) -> Iterator[tuple[int, Row]]:
    # A line is added, which becomes a row of its own only if every quotation mark was closed.
    lines = chain(io.TextIOWrapper(io.BytesIO(utf8), "utf-8", newline=""), [_END])
    number = 0
    try:
        for number, row in enumerate(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), start=1):
            if not row or _END not in row[-1]:
                yield number, row
            elif row != [_END]:
                raise UnclosedQuote(number)
    except csv.Error:  # the cell has outgrown the library's limit
        raise UnclosedQuote(number + 1) from None
