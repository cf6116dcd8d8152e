"""Opening a text file, a workbook or a DataFrame, within the limits of size."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from forage_envs.errors import InputError
from irl.data.sheets.files.formats.frames import read_frame
from irl.data.sheets.files.formats.rows import Contents
from irl.data.sheets.files.formats.text import read_text
from irl.data.sheets.files.formats.workbooks import is_workbook, read_workbook

if TYPE_CHECKING:
    import pandas as pd

type Source = str | os.PathLike[str] | pd.DataFrame

# Far above any field study, and about what a laptop can read.
MOST_ROWS = 10_000_000
MOST_BYTES = 500_000_000


def contents_of(source: Source, worksheet: str | None) -> Contents:
    """Give the source's name for messages, and each way to read it."""
    import pandas as pd

    if isinstance(source, pd.DataFrame):
        _require_few_rows("The DataFrame", len(source))
        return Contents("The DataFrame", [read_frame(source)])
    path = Path(source)
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    size = path.stat().st_size
    if size > MOST_BYTES:
        raise InputError(f"{path.name} holds {size / 1e6:,.0f} MB; the limit is {MOST_BYTES / 1e6:,.0f} MB.")
    raw = path.read_bytes()
    if is_workbook(raw):
        return read_workbook(path.name, raw, worksheet)
    if worksheet is not None:
        raise InputError(f"{path.name} is not a workbook, so it has no sheet {worksheet!r}.")
    n_lines = max(raw.count(b"\n"), raw.count(b"\r"))
    _require_few_rows(path.name, n_lines - 1)
    return Contents(path.name, read_text(path.name, raw))


def _require_few_rows(name: str, count: int) -> None:
    if count > MOST_ROWS:
        raise InputError(f"{name} has {count:,} rows; the limit is {MOST_ROWS:,}.")
