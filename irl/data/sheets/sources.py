"""Rows of cells from a text file, a workbook or a DataFrame."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from forage_envs.errors import InputError, listed
from irl.data.sheets.cells import key_of, text_of

MOST_ROWS = 10_000_000
MOST_BYTES = 500_000_000
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

Rows = Callable[[], Iterator[Sequence[Any]]]


def readings(source: Any, sheet: str | None) -> tuple[str, dict[str, Rows]]:
    """The source's name, and each way to read it: one for each worksheet, or for each delimiter."""
    if hasattr(source, "itertuples"):
        _require_few_rows("The DataFrame", len(source))
        cells = source.astype(object).map(_from_frame).astype(object).where(source.notna(), None)
        return "The DataFrame", {"": lambda: chain([list(source.columns)], cells.itertuples(index=False, name=None))}
    path = Path(source)
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    if (size := path.stat().st_size) > MOST_BYTES:
        raise InputError(f"{path.name} holds {size / 1e6:,.0f} MB; the limit is {MOST_BYTES / 1e6:,.0f} MB.")
    if path.suffix.lower() in _WORKBOOKS:
        return path.name, _worksheets(path, sheet)
    if sheet is not None:
        raise InputError(f"{path.name} is not a workbook, so it has no sheet {sheet!r}.")
    return path.name, _delimited(path)


def _from_frame(cell: Any) -> Any:
    """A DataFrame may hold a route as a list."""
    return " > ".join(map(text_of, cell)) if isinstance(cell, list | tuple | np.ndarray) else text_of(cell)


def _delimited(path: Path) -> dict[str, Rows]:
    from bs4 import UnicodeDammit

    raw = path.read_bytes()
    _require_few_rows(path.name, max(raw.count(b"\n"), raw.count(b"\r")) - 1)
    text = UnicodeDammit(raw, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise InputError(f"{path.name} is not a text table. Save it as CSV UTF-8, or as an .xlsx workbook.")
    utf8 = text.encode(errors="replace")

    def rows(delimiter: str) -> Iterator[list[str]]:
        lines = io.TextIOWrapper(io.BytesIO(utf8), "utf-8", newline="")
        return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)

    return {delimiter: partial(rows, delimiter) for delimiter in ",;\t"}


def _worksheets(path: Path, sheet: str | None) -> dict[str, Rows]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            names = [name for name in book.sheet_names if sheet is None or key_of(name) == key_of(sheet)]
            if not names:
                raise InputError(f"{path.name} has no sheet {sheet!r}. Its sheets are {listed(book.sheet_names)}.")
            tables = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                for name in names
            }
    except CalamineError as error:
        raise InputError(f"{path.name} cannot be opened as a workbook: {error}") from None
    return {f"sheet {name!r}": table.__iter__ for name, table in tables.items()}


def _require_few_rows(name: str, count: int) -> None:
    if count > MOST_ROWS:
        raise InputError(f"{name} has {count:,} rows; the limit is {MOST_ROWS:,}.")
