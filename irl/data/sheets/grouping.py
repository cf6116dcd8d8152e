"""Gathering the rows of a sheet into trials, when each row holds one visit or one decision."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from forage_envs.layout import Array
from irl.data.sheets.identifiers import trial_numbers
from irl.data.sheets.sheet import Sheet
from irl.data.sheets.times import report_neighbours, times_of_visits

ROWS = "rows"  # in place of a column that gives an order: from top to bottom


class TrialColumns(NamedTuple):
    """The columns by which rows make up trials."""

    trial: Sequence[str]
    individual: str | None
    order: str | None  # a column, or ROWS
    of_visits: Sequence[str]  # the titles of those that the reader takes from each row

    @property
    def names(self) -> list[str]:
        """Those in which the rows of one trial agree."""
        return [*self.trial, self.individual] if self.individual else list(self.trial)

    @property
    def order_column(self) -> str | None:
        """The column that gives the order, if one does."""
        return None if self.order == ROWS else self.order


def gather(sheet: Sheet, columns: TrialColumns, may_have_gaps: Array) -> tuple[Sheet, Array]:
    """Sort the rows by trial and then by `order`, if there is one. Also give the number of rows in each trial."""
    for name in columns.names:
        sheet.require_filled(name, "each row's trial, individual or group")
    trial = trial_numbers(sheet, columns.names)
    places = _as_they_stand(sheet, trial) if columns.order is None else _in_order(sheet, trial, columns.order)
    return sheet.reordered(places), np.bincount(trial)


def _as_they_stand(sheet: Sheet, trial: Array) -> Array:
    """Give the places of the rows, trial after trial. Each trial's rows must be together."""
    import pandas as pd

    distance_to_previous = pd.Series(np.arange(len(sheet))).groupby(trial).diff()
    sheet.report(
        "this trial's rows are not together. Give its order with --order, or more columns with --trial.",
        np.asarray(distance_to_previous > 1),
    )
    return np.argsort(trial, kind="stable")


def _in_order(sheet: Sheet, trial: Array, order: str) -> Array:
    """Give the places of the rows, trial after trial and each in order. That order must be beyond doubt."""
    import pandas as pd

    rows = pd.DataFrame({"trial": trial, "value": times_of_visits(sheet, order, trial).values})
    rows = rows.sort_values(["trial", "value"])
    is_tied = rows.groupby("trial")["value"].diff() == 0
    why = "is tied within one trial, so the order is unknown. Mend it, or add columns with --trial."
    report_neighbours(sheet, order, {why: is_tied})
    return np.asarray(rows.index)
