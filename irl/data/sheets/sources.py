"""Rows of cells from a text file, a workbook or a DataFrame."""

from __future__ import annotations

import codecs
import csv
import io
import math
import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from forage_envs.errors import InputError, listed
from irl.data.sheets.cells import key_of, text_of

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = "str | os.PathLike[str] | pd.DataFrame"
Row = Sequence[object]  # a workbook's cells may be numbers, dates and so on

MOST_ROWS = 10_000_000
MOST_BYTES = 500_000_000
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_DELIMITERS = (",", ";", "\t")
# In order of preference. Latin-1 has a character for every byte, so the names in any other code page stay distinct.
_ENCODINGS = ["utf_32", "utf_16", "utf_8", "cp1252", "latin_1"]


class Reading(NamedTuple):
    """One way to read a source: one of its worksheets, or its text under one delimiter."""

    rows: Callable[[], Iterator[Row]]  # starts from the top at each call
    worksheet: str | None = None
    delimiter: str | None = None


def readings(source: Source, worksheet: str | None) -> tuple[str, list[Reading]]:
    """Give the source's name for messages, and each way to read it."""
    import pandas as pd

    if isinstance(source, pd.DataFrame):
        _require_few_rows("The DataFrame", len(source))
        return "The DataFrame", [_read_frame(source)]
    path = Path(source)
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    size = path.stat().st_size
    if size > MOST_BYTES:
        raise InputError(f"{path.name} holds {size / 1e6:,.0f} MB; the limit is {MOST_BYTES / 1e6:,.0f} MB.")
    if path.suffix.lower() in _WORKBOOKS:
        return path.name, _read_workbook(path, worksheet)
    if worksheet is not None:
        raise InputError(f"{path.name} is not a workbook, so it has no sheet {worksheet!r}.")
    return path.name, _read_text(path)


def _read_frame(frame: pd.DataFrame) -> Reading:
    texts = frame.astype(object).map(_frame_text).where(frame.notna(), "")
    return Reading(lambda: chain([list(frame.columns)], texts.itertuples(index=False, name=None)))


def _frame_text(cell: object) -> str:
    if isinstance(cell, list | tuple | np.ndarray):  # a route
        return " > ".join(map(text_of, cell))
    return text_of(cell)


def _read_text(path: Path) -> list[Reading]:
    raw = path.read_bytes()
    n_lines = max(raw.count(b"\n"), raw.count(b"\r"))
    _require_few_rows(path.name, n_lines - 1)
    text = _decoded(raw)
    if "\0" in text:
        raise InputError(f"{path.name} is not a text table. Save it as CSV UTF-8, or as an .xlsx workbook.")
    utf8 = text.encode()  # a StringIO would take four bytes a character
    return [Reading(partial(_delimited_rows, utf8, delimiter), delimiter=delimiter) for delimiter in _DELIMITERS]


def _decoded(raw: bytes) -> str:
    from charset_normalizer import from_bytes

    # A sheet is mostly codes and digits, so how much it looks like prose says nothing about its encoding.
    matches = from_bytes(
        raw.removeprefix(codecs.BOM_UTF8), cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    return str(min(matches, key=lambda match: _ENCODINGS.index(match.encoding)))


def _delimited_rows(utf8: bytes, delimiter: str) -> Iterator[Row]:
    lines = io.TextIOWrapper(io.BytesIO(utf8), "utf-8", newline="")
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)


def _read_workbook(path: Path, wanted: str | None) -> list[Reading]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            names = [name for name in book.sheet_names if wanted is None or key_of(name) == key_of(wanted)]
            if not names:
                raise InputError(f"{path.name} has no sheet {wanted!r}. Its sheets are {listed(book.sheet_names)}.")
            tables = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                for name in names
            }
    except CalamineError as error:
        raise InputError(f"{path.name} cannot be opened as a workbook: {error}") from None
    return [Reading(partial(_worksheet_rows, table), worksheet=name) for name, table in tables.items()]


def _worksheet_rows(table: Sequence[Row]) -> Iterator[Row]:
    """Yield the rows with TRUE and FALSE as text, since Python takes them to equal the numbers 1 and 0."""
    for row in table:
        yield [str(cell) if isinstance(cell, bool) else cell for cell in row]


def _require_few_rows(name: str, count: int) -> None:
    if count > MOST_ROWS:
        raise InputError(f"{name} has {count:,} rows; the limit is {MOST_ROWS:,}.")
