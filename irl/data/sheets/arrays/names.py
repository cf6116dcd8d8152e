"""Which rows of an array file are platforms, and what each is called."""

from collections.abc import Sequence

import numpy as np

from forage_envs.errors import InputError, listed
from forage_envs.layout import Array
from irl.data.sheets.arrays.titles import NAME, X, Y, is_platform_title
from irl.data.sheets.table.cells import key_of
from irl.data.sheets.table.columns import codes_of, combinations, folded, is_blank, rows_where, texts_of
from irl.data.sheets.table.ledger import name_rows
from irl.data.sheets.table.sheet import Sheet
from irl.data.sheets.table.totals import names_a_summary

_ROUNDING = 1e-4  # a sum may have been saved with fewer digits than its terms
_FEWEST_SUMMED = 3  # a platform may well stand at the sum of two others, as the corner of a rectangle does


def without_summaries(table: Sheet, key: str | None) -> Sheet:
    """Leave out the rows that are labelled Total, Mean and the like, with a remark for the verdict."""
    names = _name_titles(table, key)
    is_summary = np.any([rows_where(table[title], names_a_summary) for title in names], axis=0)
    if key:  # a layout may well be called "average", but its rows have names
        has_no_name = np.all([is_blank(table[title]) for title in names], axis=0)
        is_summary = is_summary | (rows_where(table[key], names_a_summary) & has_no_name)
    if not is_summary.any() or is_summary.all():
        return table
    rows = table.rows[is_summary]
    table.remarks.append(f"Left out of {table.name} as a total or a mean: {name_rows(rows)}.")
    return table.only(~is_summary)


def report_sum(table: Sheet, title: str, places: Array, points: Array) -> None:
    """Note a layout's last row if it adds up the others, under a label that is unlike their names."""
    *others, last = points[places]
    if len(others) < _FEWEST_SUMMED or not last.any() or not np.allclose(np.sum(others, axis=0), last, rtol=_ROUNDING):
        return
    *other_names, label = table[title].iloc[places]
    if _is_word(label) and not any(map(_is_word, other_names)):
        advice = "Delete a row of totals. If it is a platform, move it up."
        table.report(f"{label!r} holds the sums of the rows above it.", places[-1:], advice)


def name_columns(table: Sheet, key: str | None, layout_of_row: Array) -> list[str]:
    """Give the columns that could name the platforms, with the one to use first."""
    titles = _name_titles(table, key)
    if not titles:
        raise InputError(f"{table.name} needs a column 'platform' for the platforms' names, beside {key!r}.")
    standard = [title for title in titles if key_of(title) == NAME]
    if standard:
        return standard

    n_names = {title: len(combinations(layout_of_row, codes_of(folded(table[title])))[1]) for title in titles}
    # A column with one value for a whole layout names the place of the study, and not its platforms.
    titles = [title for title in titles if n_names[title] > layout_of_row.max() + 1] or titles[:1]
    titles.sort(key=lambda title: (-n_names[title], not is_platform_title(title)))
    _require_no_rival(table, titles)
    return titles


def require_distinct_names(table: Sheet, title: str, layout_of_row: Array, has_layouts: bool) -> None:
    """Note the names that are missing or repeated, unless another column shows that the file holds many layouts."""
    import pandas as pd

    table.require_filled(title, "a name")
    names = folded(table[title])
    name_in_layout, _ = combinations(layout_of_row, codes_of(names))
    is_repeated = np.asarray(pd.Series(name_in_layout).duplicated(keep=False)) & ~is_blank(names)
    key = _key_column(table, codes_of(names)) if is_repeated.any() and not has_layouts else None
    if key:
        raise InputError(
            f"{table.name} holds several layouts, since its platforms repeat for each value of column {key!r}. "
            f"Give --array-column {key!r}; the routes need a column of that name too."
        )
    advice = "Names must differ by more than letter case or a final .0."
    table.report("the same platform is listed more than once.", is_repeated, advice)


def _name_titles(table: Sheet, key: str | None) -> list[str]:
    """List the titles that could head the platforms' names. The column of layouts may have such a title too."""
    return [title for title in table.titles[NAME] if not key or title != table[key].name]


def _is_word(name: str) -> bool:
    return len(name) > 1 and not any(character.isdigit() for character in name)


def _require_no_rival(table: Sheet, titles: Sequence[str]) -> None:
    """Refuse columns in which one name stands for different platforms, since routes could then be misread."""
    keys = {}
    for title in titles:
        keys[title] = np.array([key_of(text) for text in texts_of(table[title])], object)[codes_of(table[title])]
    chosen = keys[titles[0]]
    rivals = [title for title in titles if set(keys[title][keys[title] != chosen]) & (set(chosen) - {""})]
    if rivals:
        raise InputError(
            f"{table.name} has several columns that could name the platforms: "
            f"{listed(map(repr, [titles[0], *rivals]))}. Head the one that the routes use 'platform'."
        )


def _key_column(table: Sheet, names: Array) -> str | None:
    """Find the column that parts the rows into the fewest layouts, each with several platforms and none twice."""
    import pandas as pd

    n_layouts = {}
    for title, column in table.all_columns().drop(columns=table.titles_of([X, Y])).items():
        layouts, _ = pd.factorize(column, use_na_sentinel=False)
        if np.bincount(layouts).min() > 1 and len(combinations(layouts, names)[1]) == len(table):
            n_layouts[str(title)] = layouts.max() + 1
    return min(n_layouts, key=n_layouts.__getitem__, default=None)
