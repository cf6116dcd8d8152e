"""Loading a `Sheet`: its header is found, and each row below is kept, set aside or refused."""

from __future__ import annotations

import csv
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from forage_envs.errors import InputError
from forage_envs.layout import Array
from irl.data.sheets.cells import are_tidy, text_of
from irl.data.sheets.columns import categorical, distinct_names, for_users
from irl.data.sheets.header import Header, find_header
from irl.data.sheets.ledger import BLANK, HEADER, Ledger
from irl.data.sheets.problems import Problems
from irl.data.sheets.sheet import Sheet, overflow_of
from irl.data.sheets.sources import Source, readings

if TYPE_CHECKING:
    import pandas as pd

# Batches bound the memory that cells take before equal ones are merged. Larger ones measured slower.
_CELLS_IN_A_BATCH = 10_000
_TOO_MANY_CELLS = "there are more cells than the header has. Put quotes round a cell that holds the delimiter."


def load_sheet(
    source: Source, needed: Sequence[str], *, optional: Sequence[str] = (), worksheet: str | None = None
) -> Sheet:
    """Load the table whose header has every needed column. A name may be a pattern, such as `Visit*`."""
    import pandas as pd

    file, ways_to_read = readings(source, worksheet)
    header = find_header(file, ways_to_read, needed)
    places = {name: header.places(name) for name in (*needed, *optional)}
    keys = _keys_by_place(file, header, sorted(set().union(*places.values())))

    ledger = Ledger()
    problems = Problems()
    body = _read_body(header, list(keys), ledger, problems)
    if body.empty:
        problems.raise_any(file)
        raise InputError(f"{file} has a header in row {header.row} but no rows below it.")
    names = distinct_names([header.titles[place] for place in header.named_places])
    columns = {place: categorical(body[place]) for place in keys}
    return Sheet(
        name=file,
        cells=pd.DataFrame({key: columns[place] for place, key in keys.items()}),
        titles={name: [header.titles[place] for place in matches] for name, matches in places.items() if matches},
        whole=pd.DataFrame(
            {
                name: for_users(columns.get(place, body[place]))
                for name, place in zip(names, header.named_places, strict=True)
            }
        ),
        ledger=ledger,
        problems=problems,
        remarks=[],
        delimiter=header.reading.delimiter,
    )


def _keys_by_place(file: str, header: Header, asked: Sequence[int]) -> dict[int, str]:
    """Name the columns that were asked for, and then any unnamed column that one of them may have spilt into."""
    times_used = Counter(title.casefold() for title in header.titles)
    keys = {place: header.titles[place] for place in asked}
    for title in keys.values():
        if times_used[title.casefold()] > 1:
            raise InputError(f"{file} has more than one column named {title!r} in row {header.row}. Rename one.")
    unnamed = {place for place, title in enumerate(header.titles) if not title}
    return keys | {place + 1: overflow_of(title) for place, title in keys.items() if place + 1 in unnamed}


def _read_body(header: Header, asked: list[int], ledger: Ledger, problems: Problems) -> pd.DataFrame:
    """Give the texts of the rows that hold data, by row number and by column number, and account for the others."""
    import pandas as pd

    titles = np.array(header.titles, dtype=object)
    n_kept = 1 + max(*header.named_places, *asked)  # a workbook may have thousands of empty columns on its right
    ledger.add(HEADER, range(1, header.row + 1))
    parts = []
    for numbers, cells in _batches(header, problems):
        texts = _texts(cells)
        is_blank = (texts == "").all(axis=1)
        # The first cell must match as it was typed, or a workbook's route 1, 2, 3 would pass for the titles 1, 2, 3.
        is_header = (cells[:, asked[0]] == titles[asked[0]]) & (texts[:, asked] == titles[asked]).all(axis=1)
        ledger.add(BLANK, numbers[is_blank])
        ledger.add(HEADER, numbers[is_header])
        is_data = ~is_blank & ~is_header
        parts.append(pd.DataFrame(texts[is_data, :n_kept], index=numbers[is_data], dtype=object))
    return pd.concat(parts)


def _batches(header: Header, problems: Problems) -> Iterator[tuple[Array, Array]]:
    """Yield the rows below the header in batches: their numbers, and their cells as a grid of the header's width."""
    width = len(header.titles)
    numbers: list[int] = []
    cells: list[object] = []
    overlong = []
    number = header.row
    try:
        for number, row in enumerate(islice(header.reading.rows(), header.row, None), start=header.row + 1):
            if len(row) != width:
                if any(map(text_of, row[width:])):
                    overlong.append(number)
                    continue
                row = [*row[:width], *[""] * (width - len(row))]
            numbers.append(number)
            cells += row
            if len(cells) >= _CELLS_IN_A_BATCH:
                yield _as_arrays(numbers, cells, width)
                numbers.clear()
                cells.clear()
    except csv.Error as error:
        problems.add(f"a quotation mark is unmatched, or a cell is too long ({error}).", [number + 1])
    problems.add(_TOO_MANY_CELLS, overlong)
    yield _as_arrays(numbers, cells, width)


def _as_arrays(numbers: Sequence[int], cells: Sequence[object], width: int) -> tuple[Array, Array]:
    return np.array(numbers, np.int32), np.array(cells, dtype=object).reshape(-1, width)


def _texts(cells: Array) -> Array:
    """Give the text of each cell. Equal cells are tidied once, and then share one string."""
    import pandas as pd

    codes, distinct = pd.factorize(cells.ravel(), use_na_sentinel=False)
    texts = distinct if are_tidy(distinct.tolist()) else np.array([text_of(cell) for cell in distinct], dtype=object)
    return np.reshape(texts[codes], cells.shape)
