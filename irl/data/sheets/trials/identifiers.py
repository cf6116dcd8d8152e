"""The columns that name trials and individuals."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from forage_envs.errors import listed
from forage_envs.layout import Array
from irl.data.sheets.table.cells import is_missing
from irl.data.sheets.table.columns import codes_of, folded, rows_where, texts_of
from irl.data.sheets.table.errors import errors_among
from irl.data.sheets.table.sheet import Sheet

_ROUNDED = re.compile(r"\d([.,]\d+)?e\+(1[1-9]|[2-9]\d)", re.IGNORECASE)  # as spreadsheets save 12 digits or more


def trial_numbers(sheet: Sheet, columns: Sequence[str]) -> Array:
    """Give rows that agree in these columns the same number, counting trials as they first appear."""
    keys = [codes_of(folded(sheet[name])) for name in columns]
    return np.asarray(sheet.cells.groupby(keys, sort=False).ngroup())


def report_lost_names(sheet: Sheet, trial: Sequence[str], individual: str | None) -> None:
    """Note the cells whose name was lost, since they would split a trial in two, or make one of several."""
    for name in trial:
        sheet.report(f"column {name!r} does not name a trial.", rows_where(sheet[name], _is_lost))
    for name in filter(None, [*trial, individual]):
        sheet.report(
            f"a spreadsheet has rounded the names in column {name!r}, so that different ones may look alike.",
            rows_where(sheet[name], _ROUNDED.fullmatch),
            advice="Copy them again from their source, into a column formatted as text.",
        )


def lacks_name(sheet: Sheet, columns: Sequence[str]) -> Array:
    """Flag the rows of which these columns do not say whose they are."""

    def is_no_name(text: str) -> bool:
        return not text or _is_lost(text) or bool(_ROUNDED.fullmatch(text) or errors_among([text]))

    return np.asarray(np.any([rows_where(sheet[name], is_no_name) for name in columns], axis=0))


def letters_of(name: str) -> str:
    """Give a name without its letter case, spaces and punctuation, which a slip of the hand may change."""
    return re.sub(r"[\W_]", "", name.casefold())


def about_spellings(sheet: Sheet, columns: Sequence[str]) -> list[str]:
    """Say which names were read as one, and which were kept apart though they look alike."""
    merged = [name for column in columns for name in _alike(texts_of(sheet[column]), str.casefold)]
    apart = [name for column in columns for name in _alike(texts_of(folded(sheet[column])), letters_of)]
    remarks = []
    if merged:
        remarks.append(f"Names that differ only in letter case were read as one: {listed(merged)}.")
    if apart:
        remarks.append(f"Names that differ only in spaces or punctuation were kept apart: {listed(map(repr, apart))}.")
    return remarks


def _alike(names: Sequence[str], simplify: Callable[[str], str]) -> list[str]:
    """List the names that another matches once both are simplified, with those that match side by side."""
    n_spellings = Counter(map(simplify, names))
    return sorted((name for name in names if simplify(name) and n_spellings[simplify(name)] > 1), key=simplify)


def _is_lost(text: str) -> bool:
    if text.casefold() in ("", "na"):  # an empty cell has its own message, and NA may be an animal's name
        return False
    return is_missing(text)
