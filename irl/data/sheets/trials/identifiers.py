"""The columns that name trials and individuals."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from forage_envs.errors import listed
from forage_envs.layout import Array
from irl.data.sheets.table.cells import is_missing
from irl.data.sheets.table.columns import codes_of, folded, rows_where, texts_of
from irl.data.sheets.table.errors import NOT_AVAILABLE, errors_among
from irl.data.sheets.table.sheet import Sheet

if TYPE_CHECKING:
    import pandas as pd

_ROUNDED = re.compile(r"\d([.,]\d+)?e\+(1[1-9]|[2-9]\d)", re.IGNORECASE)  # as spreadsheets save 12 digits or more


def trial_numbers(sheet: Sheet, columns: Sequence[str]) -> Array:
    """Give rows that agree in these columns the same number, counting trials as they first appear."""
    keys = [codes_of(folded(sheet[name])) for name in columns]
    return np.asarray(sheet.cells.groupby(keys, sort=False).ngroup())


def report_lost_names(sheet: Sheet, trial: Sequence[str], individual: str | None) -> None:
    """Note the cells whose name was lost, since they would split a trial in two, or make one of several."""
    for name in trial:
        advice = "Fill it in. If such rows belong to no trial, leave them out with != in --where."
        sheet.report(f"column {name!r} does not name a trial.", _stands_for_no_trial(sheet[name]), advice)
    for name in filter(None, [*trial, individual]):
        sheet.report(
            f"a spreadsheet has rounded the names in column {name!r}, so that different ones may look alike.",
            rows_where(sheet[name], _ROUNDED.fullmatch),
            advice="Copy them again from their source, into a column formatted as text.",
        )


def lacks_name(sheet: Sheet, trial: Sequence[str], individual: str | None) -> Array:
    """Flag the rows whose trial is not known, since a cell that names it is empty or lost."""
    flags = [_stands_for_no_trial(sheet[name]) for name in trial]
    for name in filter(None, [*trial, individual]):
        column = sheet[name]
        flags.append(np.asarray(column.isin(["", NOT_AVAILABLE, *errors_among(texts_of(column))])))
        flags.append(rows_where(column, _ROUNDED.fullmatch))
    return np.asarray(np.any(flags, axis=0))


def letters_of(name: str) -> str:
    """Give a name without its letter case, spaces and punctuation, which a slip of the hand may change."""
    return re.sub(r"[\W_]", "", name.casefold())


def about_letter_case(sheet: Sheet, columns: Sequence[str]) -> list[str]:
    """Say which names were read as one, if any were."""
    merged = [name for column in columns for name in _alike(texts_of(sheet[column]), str.casefold)]
    return [f"Names that differ only in letter case were read as one: {listed(merged)}."] if merged else []


def about_look_alikes(sheet: Sheet, columns: Sequence[str]) -> list[str]:
    """Say which names were kept apart though they look alike, if any were."""
    apart = [repr(name) for column in columns for name in _alike(texts_of(folded(sheet[column])), letters_of)]
    return [f"Names that differ only in spaces or punctuation were kept apart: {listed(apart)}."] if apart else []


def _alike(names: Sequence[str], simplify: Callable[[str], str]) -> list[str]:
    """List the names that another matches once both are simplified, with those that match side by side."""
    n_spellings = Counter(map(simplify, names))
    if len(n_spellings) == len(names):
        return []
    return sorted((name for name in names if simplify(name) and n_spellings[simplify(name)] > 1), key=simplify)


def _stands_for_no_trial(column: "pd.Series") -> Array:
    """Flag the words for a missing value. An empty cell has its own message, and among names NA may be an animal's."""
    missing = [text for text in texts_of(column) if text and is_missing(text)]
    if missing and any(text.isalpha() and not is_missing(text) for text in texts_of(column)):
        missing = [text for text in missing if text.casefold() != "na"]
    return np.asarray(column.isin(missing))
