"""Gathering the rows of a sheet into trials, when each row holds one visit or one decision."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from forage_envs.layout import Array
from irl.data.sheets.table.sheet import Sheet
from irl.data.sheets.trials import coherence
from irl.data.sheets.trials.identifiers import lacks_name, trial_numbers
from irl.data.sheets.trials.times import Order, times_of_visits

ROWS = "rows"  # in place of a column that gives an order: from top to bottom


class TrialColumns(NamedTuple):
    """The columns by which rows make up trials."""

    trial: Sequence[str]
    individual: str | None
    order: str | None  # a column, or ROWS
    of_visits: Sequence[str]  # the titles of the reader's own columns, such as the platforms'

    @property
    def names(self) -> list[str]:
        """Those in which the rows of one trial agree."""
        return [*self.trial, self.individual] if self.individual else list(self.trial)

    @property
    def order_column(self) -> str | None:
        """The column that gives the order, if one does."""
        return None if self.order == ROWS else self.order


def gather(sheet: Sheet, columns: TrialColumns, may_have_gaps: Array) -> tuple[Sheet, Array]:
    """Sort the rows by trial and then by their order, and note any trial that is not one coherent thing.

    Also give the number of rows in each trial. The rows flagged by `may_have_gaps` are in trials that a filter cut.
    """
    for name in columns.names:
        sheet.require_filled(name, "each row's trial or individual")
    if sheet.problems and lacks_name(sheet, columns.trial, columns.individual).any():
        sheet.check()  # until the trials are known, other faults would only be echoes of these
    trial = trial_numbers(sheet, columns.names)
    if columns.order_column:
        order = times_of_visits(sheet, columns.order_column, trial)
    else:
        order = Order(np.arange(len(sheet), dtype=float), are_plain_numbers=False)
    in_use = sheet.titles_of([*columns.names, *filter(None, [columns.order_column])])
    visits = coherence.Visits(sheet, trial, order, columns.order_column, in_use=[*in_use, *columns.of_visits])

    if columns.order != ROWS:  # with that, the user vouches for the trials as they stand
        coherence.check(visits, columns.trial, columns.individual, may_have_gaps)
    return sheet.reordered(visits.in_order), visits.sizes
