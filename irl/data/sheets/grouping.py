"""Gathering the rows of a sheet into trials, when each row holds one visit or one decision."""

import re
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from forage_envs.layout import Array
from irl.data.sheets.cells import decimal_mark, moment_in
from irl.data.sheets.sheet import Column, Sheet, combined

_LONGEST_PAUSE = 6 * 3600  # a longer one is more likely the clock going round


class Grouping(NamedTuple):
    trial: Array  # of each row
    ordered: Array  # the rows by trial, each trial in order
    first: Array  # one row of each trial

    @classmethod
    def one_row_each(cls, table: Sheet) -> "Grouping":
        return cls(*[np.arange(len(table.rows))] * 3)

    def constant(self, table: Sheet, name: str, what: str) -> Column:
        """Each trial's value of a column, which need be filled in on only one of its rows."""
        column = table[name].folded()
        filled, value = ~column.blank(), np.full(len(self.first), -1)
        value[self.trial[filled]] = column.codes[filled]
        mixed = np.isin(self.trial, self.trial[filled & (value[self.trial] != column.codes)])
        table.problems.add(f"column {name!r} changes within one trial.", table.rows[mixed])
        table.problems.add(f"column {name!r} is empty, but it must give {what}.", table.rows[value[self.trial] < 0])
        return Column(np.maximum(value, 0), column.texts).subset(np.arange(len(value)))


def group_rows(table: Sheet, keys: Sequence[str], order: str | None) -> Grouping:
    """Rows with the same `keys` are one trial, sorted by `order` or else left as they stand."""
    for name in keys:
        table.require_filled(name, "each row's trial, individual or group")
    trial, first = combined(*(table[name].folded().codes for name in keys))
    trial, first = np.argsort(np.argsort(first))[trial], np.sort(first)  # numbered as they first appear
    if order is None:
        ordered = np.argsort(trial, kind="stable")
        apart = (np.diff(ordered) > 1) & (np.diff(trial[ordered]) == 0)
        why = "this trial's rows are not together. Give its order with --order, or more columns with --trial."
        table.problems.add(why, table.rows[ordered[1:][apart]])
        return Grouping(trial, ordered, first)

    texts = table[order].texts
    if any(re.fullmatch(r"\d+\.[1-9]", text) for text in texts):
        tenth = np.array([bool(re.fullmatch(r"\d+\.[1-9]0", text)) for text in texts])[table[order].codes]
        table.problems.add(f"column {order!r} is ambiguous: 1.10 could come before 1.9 or after it.", table.rows[tenth])
    moments = table.parse(order, partial(moment_in, mark=decimal_mark(texts)))
    kind = np.array([moment[0] if moment else "" for moment in moments])[table[order].codes]
    when = np.array([moment[1] if moment else np.nan for moment in moments])[table[order].codes]
    ordered = np.lexsort((when, trial))
    kind, gap = kind[ordered], np.diff(when[ordered])
    within = (np.diff(trial[ordered]) == 0) & ~np.isnan(gap)
    for wrong, why in (
        (kind[1:] != kind[:-1], "mixes numbers, times and dates within one trial."),
        (gap == 0, "is tied within one trial, so the order is unknown. Mend it, or add columns with --trial."),
        ((kind[1:] != "number") & (gap > _LONGEST_PAUSE), "jumps by over 6 hours within one trial. If it runs past "
         "noon or midnight, use the 24-hour clock and dates, as in 2024-01-31 23:59, or number the visits."),
    ):  # fmt: skip
        pairs = np.flatnonzero(within & wrong)
        table.problems.add(f"column {order!r} {why}", table.rows[ordered[np.union1d(pairs, pairs + 1)]])
    return Grouping(trial, ordered, first)
