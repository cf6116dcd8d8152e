"""Rows of a DataFrame, numbered as they would be in a file with one header row."""

from __future__ import annotations

from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from forage_envs.layout import Array
from irl.data.sheets.files.formats.rows import Reading
from irl.data.sheets.table.cells import text_of

if TYPE_CHECKING:
    import pandas as pd

_NO_TITLE = "Unnamed: "  # how pandas begins a title that was empty


def read_frame(frame: pd.DataFrame) -> Reading:
    """Take each named level of the index as a column, unless a column has that name, and then the columns."""
    titles = [_title(label) for label in frame.columns]
    levels = [level for level, name in enumerate(frame.index.names) if name is not None and _title(name) not in titles]
    header = [*(_title(frame.index.names[level]) for level in levels), *titles]
    columns = [
        *(_texts(frame.index.get_level_values(level).to_series()) for level in levels),
        *(_texts(column) for _, column in frame.items()),
    ]
    return Reading(lambda: enumerate(chain([header], zip(*columns, strict=True)), start=1))


def _title(label: object) -> str:
    """Join the levels of a title, so that ("Visit", 1) is `Visit 1`."""
    if not isinstance(label, tuple):
        return text_of(label)
    return " ".join(text for text in map(text_of, label) if text and not text.startswith(_NO_TITLE))


def _texts(column: pd.Series) -> Array:
    is_filled = column.notna().to_numpy()
    filled = column[is_filled]
    texts = np.full(len(column), "", dtype=object)
    if column.dtype == object:  # its cells may be lists, or be equal and yet differ, as True and 1 do
        texts[is_filled] = [_text(cell) for cell in filled]
    elif column.dtype.kind == "M":
        texts[is_filled] = filled.astype(str)
    else:
        codes, distinct = filled.factorize()
        cells = distinct.to_numpy() if column.dtype.kind == "f" else distinct.tolist()  # a float32 must stay one
        texts[is_filled] = np.array([_text(cell) for cell in cells], dtype=object)[codes]
    return texts


def _text(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, list | tuple | np.ndarray):  # a route, in which an empty visit must not vanish
        return " > ".join(text_of(visit) or "nan" for visit in cell)
    return text_of(cell)
