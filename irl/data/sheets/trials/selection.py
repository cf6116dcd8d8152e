"""The chosen rows of a sheet, gathered into trials."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from forage_envs.errors import InputError
from forage_envs.layout import Array
from irl.data.sheets.table.columns import codes_of, folded, is_blank, texts_of
from irl.data.sheets.table.sheet import Sheet

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Selection:
    """The chosen rows of a sheet, gathered into trials.

    Attributes:
        sheet: The rows, trial after trial, with each trial's in order.
        sizes: The number of rows in each trial.
    """

    sheet: Sheet
    sizes: Array

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def trial_of_row(self) -> Array:
        """The trial that each row is in."""
        return np.repeat(np.arange(len(self)), self.sizes)

    @cached_property
    def offsets(self) -> Array:
        """Where each trial begins among the rows, and then where the last one ends."""
        return np.append(0, np.cumsum(self.sizes))

    @cached_property
    def first_rows(self) -> Array:
        """The number of each trial's topmost row in the sheet."""
        return np.minimum.reduceat(self.sheet.rows, self.offsets[:-1])

    @property
    def topmost(self) -> int:
        """The trial that begins highest in the sheet, which a verdict takes as its example."""
        return int(self.first_rows.argmin())

    def without(self, unwanted: Array, reason: str) -> Self:
        """Set the flagged trials aside, and enter their rows in the ledger."""
        if unwanted.all():
            self.sheet.check()
            raise InputError(f"No trials are left in {self.sheet.name}: all are set aside ({reason}).")
        sheet = self.sheet.without(unwanted[self.trial_of_row], reason)
        return replace(self, sheet=sheet, sizes=self.sizes[~unwanted])

    def reordered(self, order: Array) -> Self:
        """Put the trials with these numbers first, second and so on."""
        new_number = np.argsort(order)
        places = np.argsort(new_number[self.trial_of_row], kind="stable")
        return replace(self, sheet=self.sheet.reordered(places), sizes=self.sizes[order])

    def per_trial(self, name: str, what: str) -> pd.Series:
        """Give each trial's value of a column that must give `what`. It need be written on only one of its rows."""
        column = folded(self.sheet[name])
        is_filled = ~is_blank(column)
        values = column.where(is_filled).groupby(self.trial_of_row).first()

        differs = is_filled & (codes_of(column) != codes_of(values)[self.trial_of_row])
        self.report_changes(name, differs)
        self.sheet.report_empty(name, what, np.asarray(values.isna())[self.trial_of_row])
        # A sheet with an empty value will be refused. Until then, any text lets the other checks run.
        return values.fillna(texts_of(column)[0])

    def report_changes(self, name: str, differs: Array) -> None:
        """Note the trials of the flagged rows, which differ from the others in a column that describes a trial."""
        is_in_mixed_trial = np.isin(self.trial_of_row, self.trial_of_row[differs])
        advice = f"If these are different trials, add --trial {name!r}."
        self.sheet.report(f"column {name!r} changes within one trial.", is_in_mixed_trial, advice)

    def one_row_each(self, columns: Sequence[str], what: str) -> Sheet:
        """Give a sheet with a row for each trial, from columns that must give `what`."""
        import pandas as pd

        values = {name: self.per_trial(name, what).cat.remove_unused_categories() for name in columns}
        return replace(self.sheet, cells=pd.DataFrame(values).set_axis(self.first_rows))


def several(names: str | Sequence[str] | None) -> list[str]:
    """Give one name, several or none as a list."""
    return [names] if isinstance(names, str) else list(names or ())
