"""The rows of a sheet with one visit each, seen both as they stand and in their trials' order."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from forage_envs.layout import Array
from irl.data.sheets.table.sheet import Sheet
from irl.data.sheets.trials.times import Order

AS_THEY_STAND = "If the rows are right as they are, put each trial's in order and give --order rows."


@dataclass(frozen=True, eq=False)
class Visits:
    """Rows as they stand in the sheet. A row's place is its index among them.

    Attributes:
        sheet: The rows.
        trial: The number of each one's trial.
        order: What puts a trial's rows in order. Without a column for that, it is their place in the sheet.
        order_column: The column that gives `order`, if one does.
        in_use: The titles of the columns that name the trials, or that are read for each visit.
    """

    sheet: Sheet
    trial: Array
    order: Order
    order_column: str | None
    in_use: Collection[str]

    def __len__(self) -> int:
        return len(self.trial)

    @cached_property
    def in_order(self) -> Array:
        """The places of the rows, trial after trial and each in order."""
        trial_steps = np.diff(self.trial)
        if np.all((trial_steps > 0) | ((trial_steps == 0) & (np.diff(self.order.values) >= 0))):
            return np.arange(len(self))  # as they mostly are, and sorting many distinct times is slow
        return np.lexsort((self.order.values, self.trial))

    @cached_property
    def sizes(self) -> Array:
        """For each trial, the number of its rows."""
        return np.bincount(self.trial)

    @cached_property
    def first_rows(self) -> Array:
        """For each trial, the place of its earliest row."""
        return np.asarray(self.in_order[np.cumsum(self.sizes) - self.sizes])

    @cached_property
    def steps(self) -> tuple[Array, Array]:
        """The places of each pair of rows that follow one another in a trial's order: the earlier, and the later."""
        return self._pairs(self.in_order)

    @cached_property
    def neighbours(self) -> tuple[Array, Array]:
        """The places of each pair of a trial's rows that follow one another in the sheet: the upper, and the lower."""
        return self._pairs(np.argsort(self.trial, kind="stable"))

    @cached_property
    def step_sizes(self) -> Array:
        """For each of the `steps`, how far the order rises. It is NaN beside a cell that was refused."""
        earlier, later = self.steps
        return np.asarray(self.order.values[later] - self.order.values[earlier])

    @cached_property
    def is_counted_through(self) -> Array:
        """For each trial, whether its visits are numbered 1, 2, 3 or 0, 1, 2, which shows that it is one and whole."""
        if not self.order.are_plain_numbers:
            return np.zeros(len(self.sizes), bool)
        is_counted = np.isin(self.order.values[self.first_rows], (0, 1))
        earlier, _ = self.steps
        is_counted[self.trial[earlier[self.step_sizes != 1]]] = False
        return is_counted

    def in_trials_of(self, places: Array) -> Array:
        """Flag every row of the trials that these rows are in."""
        return np.isin(self.trial, self.trial[places])

    def _pairs(self, places: Array) -> tuple[Array, Array]:
        is_one_trial = self.trial[places[:-1]] == self.trial[places[1:]]
        return places[:-1][is_one_trial], places[1:][is_one_trial]
