"""The rows below a header, as a grid in which each distinct text is held only once."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from forage_envs.layout import Array
from irl.data.sheets.files.header import Header
from irl.data.sheets.table.cells import are_tidy, text_of

if TYPE_CHECKING:
    import pandas as pd

_EMPTY = 0  # the code of an empty cell
# Batches bound the memory that cells take before equal ones are merged. Larger ones measured slower.
_CELLS_IN_A_BATCH = 10_000


class Oddities(NamedTuple):
    """The numbers of the rows that are not one line with a cell for each title."""

    long: list[int]  # these are left out of the grid
    short: dict[int, int]  # with the number of cells that each has
    with_line_breaks: list[int]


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
        texts = pd.Index(self.texts[distinct], dtype=object, copy=False)  # pandas' own strings are checked at every use
        return pd.Series(pd.Categorical.from_codes(codes, texts), index=self.numbers)

    def is_filled(self, places: Sequence[int]) -> Array:
        """Flag the cells of these columns that hold text."""
        return np.asarray(self.codes[:, places] != _EMPTY)

    def first_rows(self, is_chosen: Array, most: int) -> list[list[str]]:
        """Give the texts of the first few flagged rows."""
        return list(self.texts[self.codes[np.flatnonzero(is_chosen)[:most]]].tolist())


def read_body(header: Header, asked: Sequence[int]) -> Body:
    """Read the rows below the header. One that has the titles of the columns at `asked` is the header again."""
    import pandas as pd

    titles = np.array(header.titles, dtype=object)[list(asked)]
    oddities = Oddities(long=[], short={}, with_line_breaks=[])
    repeated_headers = []
    row_numbers, grids, all_texts = [], [], [np.array([""], dtype=object)]  # so that "" has the code _EMPTY
    n_texts = 1
    for numbers, cells in _batches(header, oddities):
        codes, distinct = pd.factorize(cells.ravel(), use_na_sentinel=False)
        codes = codes.astype(np.int32).reshape(cells.shape)
        texts = distinct
        if not are_tidy(distinct.tolist()):
            texts = np.array([text_of(cell) for cell in distinct], dtype=object)
            has_line_break = np.array([_has_line_break(cell) for cell in distinct], dtype=bool)
            oddities.with_line_breaks.extend(numbers[has_line_break[codes].any(axis=1)].tolist())
        # The first cell must match as it was typed, or a workbook's route 1, 2, 3 would pass for the titles 1, 2, 3.
        is_header = cells[:, asked[0]] == titles[0]
        is_header[is_header] = (texts[codes[is_header][:, asked]] == titles).all(axis=1)
        repeated_headers.append(numbers[is_header])
        row_numbers.append(numbers[~is_header])
        grids.append(codes[~is_header] + n_texts)
        all_texts.append(texts)
        n_texts += len(texts)

    # Equal texts of different batches are merged only now, since one large table is slow to search.
    merged_code, texts = pd.factorize(np.concatenate(all_texts))
    codes = merged_code.astype(np.int32)[np.concatenate(grids)]
    numbers, repeats = np.concatenate(row_numbers), np.concatenate(repeated_headers)
    last_row = int(max(numbers.max(initial=header.row), repeats.max(initial=header.row)))
    is_data = (codes != _EMPTY).any(axis=1)
    return Body(numbers[is_data], codes[is_data], texts, repeats, last_row, oddities)


def _batches(header: Header, oddities: Oddities) -> Iterator[tuple[Array, Array]]:
    """Yield batches of rows: their numbers, and their cells as a grid of the header's width. Note any of odd length."""
    width = len(header.titles)
    numbers: list[int] = []
    cells: list[object] = []
    for number, row in dropwhile(lambda numbered: numbered[0] <= header.row, header.reading.rows()):
        if len(row) != width:
            if 0 < len(row) < width:
                oddities.short[number] = len(row)
            elif any(map(text_of, row[width:])):
                oddities.long.append(number)
                continue
            row = [*row[:width], *[""] * (width - len(row))]
        numbers.append(number)
        cells += row
        if len(cells) >= _CELLS_IN_A_BATCH:
            yield _as_arrays(numbers, cells, width)
            numbers.clear()
            cells.clear()
    yield _as_arrays(numbers, cells, width)


def _as_arrays(numbers: Sequence[int], cells: Sequence[object], width: int) -> tuple[Array, Array]:
    return np.array(numbers, np.int32), np.array(cells, dtype=object).reshape(-1, width)


def _has_line_break(cell: object) -> bool:
    return isinstance(cell, str) and ("\n" in cell or "\r" in cell)
