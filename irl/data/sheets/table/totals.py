"""Rows that sum up a table, and are no part of it."""

from collections.abc import Sequence

import numpy as np

from irl.data.sheets.table.cells import key_of
from irl.data.sheets.table.columns import codes_of, texts_of
from irl.data.sheets.table.sheet import Sheet

# What spreadsheets and their users write beside a column's sum or mean, in the commoner languages.
_SUMMARIES = frozenset(
    """
    total totals subtotal sum mean average avg median summe gesamt gesamtergebnis ergebnis mittelwert durchschnitt
    somme moyenne suma promedio soma média totale somma totaal gemiddelde summa totalt razem итого всего среднее
    合計 合计 总计 總計 平均 합계
    """.split()  # noqa: SIM905
)


def names_a_summary(text: str) -> bool:
    """Say whether a cell is a label such as Total or Mean."""
    words = key_of(text).rstrip(":.").split()
    return bool(words) and words[-1] in _SUMMARIES and (len(words) == 1 or words[-1] == "total")


def without_total(sheet: Sheet, titles: Sequence[str]) -> Sheet:
    """Set aside a last row that is labelled as a total and sums one of these columns, which could pass for a route."""
    labels = sheet.whole.loc[sheet.rows[-1]].dropna()
    if any(map(names_a_summary, labels)) and any(_ends_in_its_sum(sheet, title) for title in titles):
        return sheet.without(sheet.rows == sheet.rows[-1], "a total")
    return sheet


def _ends_in_its_sum(sheet: Sheet, title: str) -> bool:
    import pandas as pd

    numbers = pd.to_numeric(texts_of(sheet[title]), errors="coerce")[codes_of(sheet[title])]
    return len(numbers) > 2 and bool(np.nansum(numbers[:-1]) == numbers[-1])
