"""The steps that every kind of sheet shares: choosing rows, and naming individuals and groups."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from forage_envs.errors import InputError, listed
from forage_envs.layout import Array
from irl.data.dataset import Dataset
from irl.data.origin import Pair
from irl.data.sheets.cells import MISSING
from irl.data.sheets.grouping import Grouping, group_rows
from irl.data.sheets.origin import OnArrays, SheetOrigin, named
from irl.data.sheets.recorded import Options
from irl.data.sheets.sheet import Column, Sheet, Where, combined, read_sheet


def several(names: str | Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


@dataclass(frozen=True)
class Selection:
    """The chosen rows of a sheet, gathered into trials."""

    table: Sheet
    grouping: Grouping
    individual: str | None
    by: str | None

    @classmethod
    def read(
        cls,
        source: Any,
        columns: Sequence[str | None],
        *,
        where: Where | None,
        individual: str | None,
        by: str | None,
        sheet: str | None,
        trial: Sequence[str] = (),
        order: str | None = None,
    ) -> "Selection":
        needed = [name for name in dict.fromkeys([*columns, *trial, order, individual, by, *(where or {})]) if name]
        if order and not trial:
            raise InputError("An order column needs --trial, the column or columns that say which trial a row is in.")
        table = read_sheet(source, needed, sheet=sheet)
        keys = [*trial, *filter(None, [individual])]
        chosen = table.matching(where or {})
        within = np.zeros(len(chosen), bool)
        if trial and where:
            same = combined(*(table[name].folded().codes for name in keys))[0]
            within = ~chosen & np.isin(same, same[chosen])
            # A value written once for a whole trial would select only part of it.
            unsure = within & np.any([table[name].blank() for name in where], axis=0)
            table.problems.add(f"{listed(where)} must be filled in on every row of a trial.", table.rows[unsure])
            if order:  # rows that repeat a chosen row's place in the order are another trial of the same name
                place = combined(same, table[order].codes)[0]
                within &= ~np.isin(same, same[within & np.isin(place, place[chosen])])
        table = table.without(within, "filtered out from within a trial").without(~chosen[~within], "filtered out")
        for name in trial:
            # A slip here would split a trial in two. NA passes, as it may be an animal's name.
            lost = [
                text.casefold() in set(MISSING) - {"", "na"} or re.fullmatch(r"#\S+[!?]", text)
                for text in table[name].texts
            ]
            table.problems.add(
                f"column {name!r} does not name a trial.", table.rows[np.array(lost, bool)[table[name].codes]]
            )
        return cls(table, group_rows(table, keys, order) if trial else Grouping.one_row_each(table), individual, by)

    def dropping(self, trials: Array, reason: str) -> "Selection":
        rows, (trial, ordered, first) = trials[self.grouping.trial], self.grouping
        if trials.all():
            self.table.check()
            raise InputError(f"No trials are left in {self.table.name}: all are set aside ({reason}).")
        position = np.cumsum(~rows) - 1
        grouping = Grouping(
            (np.cumsum(~trials) - 1)[trial[~rows]], position[ordered[~rows[ordered]]], position[first[~trials]]
        )
        return replace(self, table=self.table.without(rows, reason), grouping=grouping)

    def per_trial(self, name: str | None, what: str) -> Column | None:
        return None if name is None else self.grouping.constant(self.table, name, what)

    def on_arrays(self, recorded: OnArrays, options: Options, remarks: Sequence[str]) -> Dataset:
        """Make the dataset of trials on arrays, with the trials of each array together."""
        self.check()
        order = np.argsort(recorded.array_of_trial, kind="stable")
        recorded = recorded.take(order)
        pairs, fates = recorded.follow(options)
        return self.dataset(pairs, fates, order, remarks, recorded, options)

    def check(self) -> None:
        """Refuse the sheet if any row was bad."""
        self.per_trial(self.individual, "the individual")
        self.per_trial(self.by, "the group")
        self.table.check()

    def dataset(
        self,
        pairs: Sequence[Pair],
        fates: Array,
        order: Array,
        remarks: Sequence[str] = (),
        recorded: OnArrays | None = None,
        options: Options | None = None,
    ) -> Dataset:
        """Join the trials, which are taken in `order`, to what the sheet says of them."""
        import pandas as pd

        individuals, labels = (
            column and column.values()[order]
            for column in (self.per_trial(self.individual, "the individual"), self.per_trial(self.by, "the group"))
        )
        merged = []
        for name in filter(None, dict.fromkeys([self.individual, self.by])):
            spellings = Counter(text.casefold() for text in self.table[name].texts)
            merged += [text for text in self.table[name].texts if spellings[text.casefold()] > 1]
        if merged:
            remarks = [
                *remarks,
                f"Names that differ only in letter case were read as one: {listed(sorted(merged, key=str.casefold))}.",
            ]
        trial_of_row = np.argsort(order)[self.grouping.trial]
        rows = self.grouping.ordered[np.argsort(trial_of_row[self.grouping.ordered], kind="stable")]
        origin = SheetOrigin(
            file=self.table.name,
            cells=pd.DataFrame(index=self.table.rows[rows]),
            trial_of_row=trial_of_row[rows],
            fates=fates,
            individuals=individuals,
            unused=self.table.ledger.rows(),
            remarks=remarks,
            recorded=recorded,
            options=options or {},
        )
        return Dataset(named(pairs, individuals), labels=labels, origin=origin)


def set_aside(codes: Counter[str]) -> list[str]:
    counts = listed(f"{code!r} ×{count:,}" for code, count in codes.most_common())
    return [f"Codes set aside: {counts}."] if codes else []
