"""Rows of data that would be lost or misread: above the header, inside quotation marks, or with cells out of place.

A title or a note is told from a row of data by whether its cells are like those in the columns below the header.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import takewhile

import numpy as np

from irl.data.sheets.files.body import Body
from irl.data.sheets.files.formats.rows import Row
from irl.data.sheets.files.formats.text import DELIMITERS
from irl.data.sheets.files.header import Header
from irl.data.sheets.table.cells import is_missing, text_of
from irl.data.sheets.table.problems import Problems

STRAY_QUOTE = "Delete the stray mark, or write out the value that it stands for."

_SAMPLE = 1000  # rows are enough to show what a column holds
_MOST_ODD_ROWS = 100_000  # where more are unlike the full rows, it is those that are odd
_LINE_BREAK = re.compile(r"\r\n|\r|\n")
_WORDS = re.compile(r"[^\W\d]+(?: [^\W\d]+)*")
_DIGIT = re.compile(r"\d")


def refuse_strays(file: str, header: Header, body: Body, asked: Sequence[int]) -> None:
    """Refuse any such rows at once: they cannot be set aside with their trials, since those are not known."""
    columns = _Columns(body.first_rows(np.ones(len(body.numbers), bool), _SAMPLE), header, asked)
    problems = Problems()
    problems.add(
        f"this looks like data, but is not below the header in row {header.row}.",
        list(_data_above(header, columns)),
        "Put the header above all the data, with no stray quotation mark. If these rows are a title, delete them.",
    )
    delimiter = header.reading.delimiter
    if delimiter:
        problems.add(
            "a quotation mark makes one cell of several lines that look like rows.",
            list(_swallowing(header, body, columns, delimiter)),
            f"{STRAY_QUOTE} If the cell is a note, put it on one line.",
        )
        problems.add(
            "there are fewer cells than the header has, and they seem to be in the wrong columns.",
            list(_misplaced(header, body, asked)),
            f"Write {delimiter!r} between all the cells, even the empty ones.",
        )
    problems.raise_any(file)


class _Columns:
    """What the columns of a table hold, by a sample of its rows."""

    def __init__(self, sample: Sequence[Sequence[str]], header: Header, asked: Sequence[int]) -> None:
        self.asked = asked
        self.named = header.named_places
        self._texts = {place: {row[place] for row in sample} for place in self.named}
        self._kinds = {place: _kinds("".join(texts)) for place, texts in self._texts.items()}
        self._shapes = {place: set(map(_shape, self._texts[place])) for place in asked}

    def could_hold(self, cells: Sequence[str], places: Sequence[int]) -> bool:
        """Say whether each cell at these places is missing, or shares a kind of character with its column."""
        return all(self.suits(place, cells[place]) for place in places if place < len(cells))

    def suits(self, place: int, text: str) -> bool:
        """Say the same of one text in one column."""
        return is_missing(text) or bool(_kinds(text) & self._kinds[place])

    def closely_resemble(self, row: Row) -> bool:
        """Say whether a row is too like these for a title: filled alike, in the same shapes, and not just words."""
        cells = dict.fromkeys(self.named, "") | dict(enumerate(map(text_of, row)))
        is_filled_alike = all(cells[place] or "" in self._texts[place] for place in self.named)
        has_shapes = all(_shape(cells[place]) in self._shapes[place] for place in self.asked)
        has_value = any(
            _DIGIT.search(cells[place]) or cells[place] in self._texts[place] for place in self.asked if cells[place]
        )
        return is_filled_alike and has_shapes and has_value


def _kinds(text: str) -> set[str]:
    """Say which of digits, capitals, small letters and other letters a text has."""
    return {unicodedata.category(character) for character in set(text) if character.isalnum()}


def _shape(text: str) -> str:
    """Write `Big Oak 12` as `a 99`."""
    return _DIGIT.sub("9", _WORDS.sub("a", text))


def _lines(row: Row, delimiter: str) -> list[list[str]]:
    """Split a row as it would be split if it had no quotation marks."""
    lines = _LINE_BREAK.split(delimiter.join(map(str, row)))
    return [[text_of(cell) for cell in line.split(delimiter)] for line in lines]


def _data_above(header: Header, columns: _Columns) -> Iterator[int]:
    delimiter = header.reading.delimiter
    for number, row in takewhile(lambda numbered: numbered[0] <= header.row, header.reading.rows()):
        lines: list[Row] = [row] if number < header.row else []
        if delimiter:
            lines += _lines(row, delimiter)[1:]
        if any(map(columns.closely_resemble, lines)):
            yield number


def _swallowing(header: Header, body: Body, columns: _Columns, delimiter: str) -> Iterator[int]:
    """Yield the rows with a quoted cell of several lines, of which two or more could be rows themselves."""
    suspects = set(body.oddities.with_line_breaks)
    last = max(suspects, default=0)
    for number, row in takewhile(lambda numbered: numbered[0] <= last, header.reading.rows()):
        if number not in suspects:
            continue
        place, cell = next((place, cell) for place, cell in enumerate(map(str, row)) if _LINE_BREAK.search(cell))
        is_ditto_mark = cell.lstrip(" ").startswith((delimiter, "\r", "\n"))
        # The line that closes a stray mark has a cell in the same column. A note's lines seldom have so many.
        lines = [line for line in _lines(row, delimiter) if len(line) > max(place, *columns.asked)]
        if not is_ditto_mark:
            lines = [line for line in lines if any(line) and columns.could_hold(line, columns.asked)]
        if len(lines) > 1:
            yield number


def _misplaced(header: Header, body: Body, asked: Sequence[int]) -> Iterator[int]:
    """Yield the short rows that would fit their columns better with a cell put back, or under another delimiter."""
    is_short = np.isin(body.numbers, list(body.oddities.short))
    columns = _Columns(body.first_rows(~is_short, _SAMPLE), header, asked)
    width = 1 + max(columns.named)
    suits = [body.passes(place, is_short, partial(columns.suits, place)) for place in columns.named]
    is_one_cell = np.array([body.oddities.short[number] == 1 for number in body.numbers[is_short].tolist()], bool)
    may_be_undivided = is_one_cell & ~body.passes(0, is_short, set(DELIMITERS).isdisjoint)
    is_odd = is_short.copy()
    is_odd[is_short] = may_be_undivided | ~np.all(suits, axis=0)
    for number, row in zip(body.numbers[is_odd].tolist(), body.first_rows(is_odd, _MOST_ODD_ROWS), strict=False):
        cells = row[: body.oddities.short[number]]
        if len(cells) == 1:
            splits = [cells[0].split(delimiter) for delimiter in DELIMITERS]
            mended = [split for split in splits if len(split) == width > 1]
        elif len(cells) < width and not columns.could_hold(cells, columns.named):
            mended = [[*cells[:gap], "", *cells[gap:]] for gap in range(max(columns.asked) + 1)]
        else:
            continue
        if any(columns.could_hold(cells, columns.named) for cells in mended):
            yield number
