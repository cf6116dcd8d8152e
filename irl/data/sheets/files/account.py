"""What the verdict says of how a table was read, where that is not plain."""

from collections.abc import Iterator, Sequence

import numpy as np

from forage_envs.errors import listed
from forage_envs.layout import Array
from irl.data.sheets.files.body import Body
from irl.data.sheets.files.formats.rows import Worksheet, column_letters
from irl.data.sheets.files.header import Header
from irl.data.sheets.table.ledger import name_rows

_MOST_NAMED = 3  # runs of rows, or columns, so that each sentence stays short


def account(header: Header, body: Body, asked: Sequence[int]) -> list[str]:
    """Say where the table was found, and what in it was hidden, merged, missing or left unread."""
    worksheet = header.reading.worksheet
    remarks = list(_whereabouts(header))
    if len(body.repeated_headers):
        remarks.append(f"The header stands again in {_rows(body.repeated_headers)}.")
    if worksheet:
        remarks += _hidden(worksheet, header, body, asked)
        remarks += _merged(worksheet, body, asked)
    return [*remarks, *_short_rows(header, body), *_unnamed_columns(header, body)]


def _whereabouts(header: Header) -> Iterator[str]:
    worksheet = header.reading.worksheet
    if worksheet and header.row > 1:
        yield f"Read sheet {worksheet.name!r}, whose header is in row {header.row}."
    elif worksheet:
        yield f"Read sheet {worksheet.name!r}."
    elif header.row > 1:
        yield f"The header is in row {header.row}."


def _hidden(worksheet: Worksheet, header: Header, body: Body, asked: Sequence[int]) -> Iterator[str]:
    rows = body.numbers[np.isin(body.numbers, list(worksheet.markup.hidden_rows))]
    if len(rows):
        yield f"Hidden rows were read like any others: {_rows(rows)}."
    titles = [header.titles[place] for place in asked if worksheet.columns[place] in worksheet.markup.hidden_columns]
    if titles:
        yield f"Hidden columns were read like any others: {listed(map(repr, titles), _MOST_NAMED)}."


def _merged(worksheet: Worksheet, body: Body, asked: Sequence[int]) -> Iterator[str]:
    columns = {worksheet.columns[place] for place in asked}
    below: list[int] = []
    across: list[int] = []
    for merge in worksheet.markup.merges:
        if merge.columns[0] in columns:
            below += merge.rows[1:]
        if columns.intersection(merge.columns[1:]):
            across += merge.rows
    rows_below, rows_across = np.intersect1d(body.numbers, below), np.intersect1d(body.numbers, across)
    if len(rows_below):
        yield f"Merged cells gave their value to the rows that they cover: {_rows(rows_below.astype(int))}."
    if len(rows_across):
        yield f"Cells merged across columns count only in the first: {_rows(rows_across.astype(int))}."


def _short_rows(header: Header, body: Body) -> Iterator[str]:
    last_named = header.named_places[-1]
    short = [number for number, n_cells in body.oddities.short.items() if n_cells <= last_named]
    rows = body.numbers[np.isin(body.numbers, short)]
    if 0 < len(rows) < len(body.numbers) / 2:  # if most rows end early, that is how the file is written
        yield f"Rows with fewer cells than the header were taken to end in empty ones: {_rows(rows)}."


def _unnamed_columns(header: Header, body: Body) -> Iterator[str]:
    worksheet = header.reading.worksheet
    places = [place for place, title in enumerate(header.titles) if not title and place < body.width]
    is_filled = body.is_filled(places)
    if is_filled.any():
        filled_places = np.compress(is_filled.any(axis=0), places).tolist()
        columns = [worksheet.columns[place] if worksheet else place + 1 for place in filled_places]
        letters = listed(map(column_letters, columns), _MOST_NAMED)
        rows = body.numbers[is_filled.any(axis=1)]
        yield f"Columns with no name were not read: {letters}, with text in {_rows(rows)}."


def _rows(numbers: Array) -> str:
    return name_rows(numbers, _MOST_NAMED)
