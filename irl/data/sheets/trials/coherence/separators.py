"""Finding the column that would part the trials that share a name."""

from collections.abc import Callable

import numpy as np

from forage_envs.layout import Array
from irl.data.sheets.table.cells import key_of
from irl.data.sheets.table.columns import combinations
from irl.data.sheets.trials.coherence.visits import Visits

# A column that gives nearly every row a part of its own, as a row number does, describes visits and not trials.
_LEAST_ROWS_IN_A_PART = 1.5


def other_columns(visits: Visits) -> list[str]:
    """List the titles of the columns that neither name the trials nor are read for each visit."""
    return [title for title in visits.sheet.whole if title not in visits.in_use]


def values_of(visits: Visits, title: str) -> Array:
    """Give a number to each row's value in a column. An empty cell stands for the value above it."""
    import pandas as pd

    cells = visits.sheet.whole[title].loc[visits.sheet.rows].ffill().bfill()
    codes, texts = pd.factorize(cells, use_na_sentinel=False)
    same_but_for_case, _ = pd.factorize(np.array([key_of(text) for text in texts], dtype=object))
    return np.asarray(same_but_for_case[codes])


def count_parts(visits: Visits, values: Array, is_suspect: Array) -> int | None:
    """Count the parts into which some values split the flagged rows' trials, unless they are too small for trials."""
    _, parts = combinations(visits.trial[is_suspect], values[is_suspect])
    return len(parts) if is_suspect.sum() >= _LEAST_ROWS_IN_A_PART * len(parts) else None


def separating_column(visits: Visits, is_suspect: Array, resolves: Callable[[Array], bool]) -> str | None:
    """Find the column whose values resolve a fault, with the fewest parts."""
    n_parts = {}
    for title in other_columns(visits):
        values = values_of(visits, title)
        count = count_parts(visits, values, is_suspect)
        if count is not None and resolves(values):
            n_parts[title] = count
    return min(n_parts, key=lambda title: n_parts[title], default=None)


def advice_to_separate(column: str | None) -> str:
    """Say how to part trials that share a name."""
    if column is None:
        return "If these are different trials, add a column that tells them apart to --trial."
    return f"Column {column!r} tells them apart. If they are different trials, add --trial {column!r}."
