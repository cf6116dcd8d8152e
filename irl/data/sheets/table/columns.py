"""Columns of text as pandas categoricals, so that each distinct text is looked at only once.

While a sheet is being read, an empty cell is "", and categories are in order of first appearance in the file.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from forage_envs.layout import Array
from irl.data.sheets.table.cells import key_of

if TYPE_CHECKING:
    import pandas as pd


def texts_of(column: pd.Series) -> list[str]:
    """Give the distinct texts."""
    texts: list[str] = column.cat.categories.tolist()
    return texts


def codes_of(column: pd.Series) -> Array:
    """Give each row's place among the distinct texts."""
    return np.asarray(column.cat.codes, dtype=np.intp)


def rows_where(column: pd.Series, test: Callable[[str], object]) -> Array:
    """Flag the rows whose text passes a test."""
    passes = np.array([bool(test(text)) for text in texts_of(column)], dtype=bool)
    return passes[codes_of(column)]


def is_blank(column: pd.Series) -> Array:
    """Flag the rows whose cell is empty."""
    return np.asarray(column == "")


def folded(column: pd.Series) -> pd.Series:
    """Spell texts that differ only in letter case, or by a trailing .0, as the first of them."""
    import pandas as pd

    texts = column.cat.categories
    keys = pd.Index([key_of(text) for text in texts_of(column)], dtype=object)
    key_of_text, _ = keys.factorize()
    spelt_alike = pd.Categorical.from_codes(key_of_text[codes_of(column)], texts[~keys.duplicated()])
    return pd.Series(spelt_alike, index=column.index)


def combinations(*codes: Array) -> tuple[Array, list[list[int]]]:
    """Give a number to each row's combination of codes, and list the combinations, which are in rising order."""
    import pandas as pd

    table = pd.DataFrame(dict(enumerate(codes)))
    groups = table.groupby(list(table.columns))
    return groups.ngroup().to_numpy(), groups.size().index.to_frame().to_numpy().tolist()


def places_by_code(codes: Array) -> dict[int, Array]:
    """Give the places of the rows that have each code, in rising order of the codes."""
    order = np.argsort(codes, kind="stable")
    distinct, starts = np.unique(codes[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(order, starts)[1:], strict=True))


def for_users(cells: pd.Series) -> pd.Series:
    """Make a column's empty cells missing values, and keep it as a categorical only if that saves memory."""
    import pandas as pd

    codes, texts = codes_of(cells), cells.cat.categories
    # A category costs more than a reference to a text, so it pays only if the texts repeat.
    if len(texts) > len(cells) / 2:
        plain = np.asarray(texts, dtype=object)[codes]
        plain[is_blank(cells)] = np.nan
        return pd.Series(plain, index=cells.index)
    column = pd.Categorical.from_codes(codes, texts).set_categories(sorted(filter(None, texts.tolist())))
    return pd.Series(column, index=cells.index)


def without_unused_texts(cells: pd.DataFrame) -> pd.DataFrame:
    """Drop the categories that none of these rows has."""
    cells = cells.copy(deep=False)
    for name in cells.select_dtypes("category"):
        cells[name] = cells[name].cat.remove_unused_categories()
    return cells


def distinct_names(names: Sequence[str]) -> list[str]:
    """Tell repeated names apart as `notes`, `notes (2)` and so on, never taking another column's name."""
    given = set(names)
    used = set()
    distinct = []
    for name in names:
        candidate = name
        copy = 1
        while candidate in used or (copy > 1 and candidate in given):
            copy += 1
            candidate = f"{name} ({copy})"
        used.add(candidate)
        distinct.append(candidate)
    return distinct
