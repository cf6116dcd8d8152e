"""The rows below a header, as a grid in which each distinct cell is tidied and held only once."""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count, dropwhile
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from forage_envs.layout import Array
from irl.data.sheets.cells import are_tidy, text_of
from irl.data.sheets.formats.rows import Row
from irl.data.sheets.header import Header

if TYPE_CHECKING:
    import pandas as pd

_EMPTY = 0  # the code of an empty cell
_CELLS_IN_A_BATCH = 10_000  # few enough to stay in the processor's cache


class Oddities(NamedTuple):
    """The numbers of the rows that are not one line with a cell for each title."""

    long: list[int]  # these are left out of the grid
    short: dict[int, int]  # with the number of cells that each has
    with_line_breaks: Array


@dataclass(frozen=True, eq=False)
class Body:
    """The rows that hold data. The cell in column `j` of row `numbers[i]` reads `texts[codes[i, j]]`."""

    numbers: Array
    codes: Array
    texts: Array
    repeated_headers: Array
    last_row: int
    oddities: Oddities

    def column(self, place: int) -> pd.Series:
        """Give a column as a categorical, by row number."""
        import pandas as pd

        codes, distinct = pd.factorize(self.codes[:, place])
        return pd.Series(pd.Categorical.from_codes(codes, self.texts[distinct]), index=self.numbers)

    def is_filled(self, places: Sequence[int]) -> Array:
        """Flag the cells of these columns that hold text."""
        return np.asarray(self.codes[:, places] != _EMPTY)

    def first_rows(self, is_chosen: Array, most: int) -> list[list[str]]:
        """Give the texts of the first few flagged rows."""
        return list(self.texts[self.codes[np.flatnonzero(is_chosen)[:most]]].tolist())


def read_body(header: Header, asked: Sequence[int]) -> Body:
    """Read the rows below the header. One that has the titles of the columns at `asked` is the header again."""
    code_of_cell: dict[object, int] = defaultdict(count().__next__)
    code_of_cell[""]  # which so becomes _EMPTY
    title_codes = np.array([code_of_cell[header.titles[place]] for place in asked])
    numbers, typed, long, short = _coded_rows(header, code_of_cell)
    cells = list(code_of_cell)
    code_of_cell.clear()

    texts, new_code, has_line_break = _tidied(cells)
    codes = new_code[typed]
    # The first cell must match as it was typed, or a workbook's route 1, 2, 3 would pass for the titles 1, 2, 3.
    is_header = (typed[:, asked[0]] == title_codes[0]) & (codes[:, asked] == new_code[title_codes]).all(axis=1)
    is_data = (codes != _EMPTY).any(axis=1) & ~is_header
    oddities = Oddities(long, short, with_line_breaks=numbers[has_line_break[typed].any(axis=1)])
    last_row = int(numbers.max(initial=header.row))
    return Body(numbers[is_data], codes[is_data], texts, numbers[is_header], last_row, oddities)


def _coded_rows(header: Header, code_of_cell: Mapping[object, int]) -> tuple[Array, Array, list[int], dict[int, int]]:
    """Give the rows' numbers, their cells' codes in a grid of the header's width, and the long and the short rows."""
    width = len(header.titles)
    numbers = array("i")
    codes = array("i")
    batch: list[object] = []
    long = []
    short = {}
    row: Row
    for number, row in dropwhile(lambda numbered: numbered[0] <= header.row, header.reading.rows()):
        if len(row) != width:
            if 0 < len(row) < width:
                short[number] = len(row)
            elif any(map(text_of, row[width:])):
                long.append(number)
                continue
            row = [*row[:width], *[""] * (width - len(row))]
        numbers.append(number)
        batch += row
        if len(batch) >= _CELLS_IN_A_BATCH:
            codes.fromlist(list(map(code_of_cell.__getitem__, batch)))
            batch.clear()
    codes.fromlist(list(map(code_of_cell.__getitem__, batch)))
    return np.asarray(numbers), np.asarray(codes).reshape(-1, width), long, short


def _tidied(cells: list[object]) -> tuple[Array, Array, Array]:
    """Give the distinct texts of some distinct cells, each cell's place among them, and whether it had a line break."""
    import pandas as pd

    texts = np.array(cells, dtype=object)
    has_line_break = np.zeros(len(cells), bool)
    is_changed = False
    for start in range(0, len(cells), _CELLS_IN_A_BATCH):
        batch = slice(start, start + _CELLS_IN_A_BATCH)
        if not are_tidy(cells[batch]):
            is_changed = True
            texts[batch] = [text_of(cell) for cell in cells[batch]]
            has_line_break[batch] = [isinstance(cell, str) and ("\n" in cell or "\r" in cell) for cell in cells[batch]]
    if not is_changed:
        return texts, np.arange(len(cells), dtype=np.int32), has_line_break
    codes, distinct = pd.factorize(texts)
    return distinct, codes.astype(np.int32), has_line_break
