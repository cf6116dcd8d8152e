"""The rows below a header, as a grid in which each distinct text is held only once."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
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

    @property
    def width(self) -> int:
        """The number of columns, without the unnamed and empty ones on the far right."""
        return int(self.codes.shape[1])

    def column(self, place: int) -> pd.Series:
        """Give a column as a categorical, by row number."""
        import pandas as pd

        codes, distinct = pd.factorize(self.codes[:, place])
        texts = pd.Index(self.texts[distinct], dtype=object, copy=False)  # pandas' own strings are checked at every use
        return pd.Series(pd.Categorical.from_codes(codes, texts), index=self.numbers)

    def is_filled(self, places: Sequence[int]) -> Array:
        """Flag the cells of these columns that hold text."""
        return np.asarray(self.codes[:, places] != _EMPTY)

    def passes(self, place: int, is_chosen: Array, test: Callable[[str], bool]) -> Array:
        """Say of each flagged row whether its cell in a column passes a test."""
        distinct, which = np.unique(self.codes[is_chosen, place], return_inverse=True)
        return np.array([test(text) for text in self.texts[distinct]], dtype=bool)[which]

    def first_rows(self, is_chosen: Array, most: int) -> list[list[str]]:
        """Give the texts of the first few flagged rows."""
        return list(self.texts[self.codes[np.flatnonzero(is_chosen)[:most]]].tolist())


def read_body(header: Header, asked: Sequence[int]) -> Body:
    """Read the rows below the header, apart from those that are blank or that repeat it."""
    import pandas as pd

    oddities = Oddities(long=[], short={}, with_line_breaks=[])
    least_width = min(header.named_places[-1] + 2, len(header.titles))  # a route may spill into the next column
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
        # An export may end every row with thousands of empty cells.
        filled_beyond = np.flatnonzero((texts[codes[:, least_width:]] != "").any(axis=0))
        width = least_width + 1 + filled_beyond.max(initial=-1)
        row_numbers.append(numbers)
        grids.append(codes[:, :width] + n_texts)
        all_texts.append(texts)
        n_texts += len(texts)

    # Equal texts of different batches are merged only now, since one large table is slow to search.
    merged_code, texts = pd.factorize(np.concatenate(all_texts))
    width = max(grid.shape[1] for grid in grids)
    grids = [grid if grid.shape[1] == width else np.pad(grid, [(0, 0), (0, width - grid.shape[1])]) for grid in grids]
    codes = merged_code.astype(np.int32)[np.concatenate(grids)]
    numbers = np.concatenate(row_numbers)
    is_header = _repeats_header(header, asked, codes, texts)
    is_data = (codes != _EMPTY).any(axis=1) & ~is_header
    last_row = int(numbers.max(initial=header.row))
    return Body(numbers[is_data], codes[is_data], texts, numbers[is_header], last_row, oddities)


def _repeats_header(header: Header, asked: Sequence[int], codes: Array, texts: Array) -> Array:
    """Flag the rows that hold the titles that were asked for, and some title that could not be a value.

    The route 1, 2, 3 under the titles 1, 2, 3 is data.
    """
    titles = np.array(header.titles, dtype=object)
    is_alike: Array = (texts == titles[asked[0]])[codes[:, asked[0]]]
    is_alike[is_alike] = (texts[codes[is_alike][:, asked]] == titles[asked]).all(axis=1)
    if not is_alike.any():
        return is_alike
    values = set(texts[np.unique(codes[~is_alike][:, asked])])
    telling = [place for place in header.named_places if titles[place] not in values and not titles[place].isdecimal()]
    is_alike[is_alike] = (texts[codes[is_alike][:, telling]] == titles[telling]).any(axis=1)
    return is_alike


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
