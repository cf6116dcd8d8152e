"""Rows that sum up a table, and are no part of it."""

import numpy as np

from irl.data.sheets.table.cells import key_of
from irl.data.sheets.table.sheet import Sheet

# What spreadsheets and their users write beside a column's sum, count or mean, in the commoner languages.
# Words that are also names, such as Soma and Suma, are left out.
_SUMMARIES = frozenset(
    """
    total totals subtotal sum count mean average avg median summe anzahl gesamt gesamtergebnis ergebnis mittelwert
    durchschnitt moyenne promedio totale totaal gemiddelde totalt razem
    итого всего среднее 合計 合计 总计 總計 平均 합계
    """.split()  # noqa: SIM905
)
_FOOTER_ROWS = 5  # room for a sum, a mean and a footnote


def names_a_summary(text: str) -> bool:
    """Say whether a cell is a label such as Total or Mean."""
    words = key_of(text).rstrip(":.").split()
    return bool(words) and words[-1] in _SUMMARIES and (len(words) == 1 or words[-1] == "total")


def without_totals(sheet: Sheet) -> Sheet:
    """Set aside the last rows that begin with such a label, since a sum or a count could pass for a route."""
    footer = sheet.rows[-_FOOTER_ROWS:]
    totals = [row for row in footer.tolist() if _begins_with_summary(sheet, row)]
    if not totals or len(totals) == len(sheet):
        return sheet
    return sheet.without(np.isin(sheet.rows, totals), "a total")


def _begins_with_summary(sheet: Sheet, row: int) -> bool:
    cells = sheet.whole.loc[row].dropna()
    if cells.empty or not names_a_summary(cells.iloc[0]):
        return False
    n_rows_with_label = (sheet.whole[cells.index[0]] == cells.iloc[0]).sum()
    return bool(n_rows_with_label == 1)  # a value that other rows have too is a condition or a group
