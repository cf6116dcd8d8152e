"""The last step of every reader: joining the trials to what else their sheet says of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from forage_envs.layout import Array
from irl.data.dataset import Dataset, crossed, with_sheet_columns
from irl.data.origin import Pair
from irl.data.sheets.records.origin import OnArrays, SheetOrigin, named
from irl.data.sheets.records.recorded import Options
from irl.data.sheets.table.cells import key_of
from irl.data.sheets.table.ledger import USED
from irl.data.sheets.trials.identifiers import about_letter_case, about_look_alikes
from irl.data.sheets.trials.selection import Selection, several
from irl.data.sheets.trials.sequence import about_sequence, order_of_trials

if TYPE_CHECKING:
    import pandas as pd

_FIRST_ROWS = 1000  # enough to show that most columns change, which saves comparing the rest


@dataclass(frozen=True, eq=False)
class Assembly:
    """Trials whose rows have passed every check, with the individual and the group of each.

    Attributes:
        selection: The trials' rows.
        individuals: Who ran each trial, if a column says.
        labels: Each trial's group, if a column says.
        order: A number for each trial that rises with time within an individual, if the user says how.
        remarks: What was assumed in reading.
    """

    selection: Selection
    individuals: Array | None
    labels: Array | None
    order: Array | None
    remarks: Sequence[str]

    @classmethod
    def checked(
        cls,
        selection: Selection,
        individual: str | None,
        by: str | Sequence[str] | None,
        sequence: str | None,
        remarks: Sequence[str] = (),
    ) -> Self:
        """Read the columns of individuals, groups and sequence, and then refuse the sheet if any row was bad."""
        individuals = np.asarray(selection.per_trial(individual, "the individual"), object) if individual else None
        by = [name for name in several(by) if name]
        groupings = {selection.sheet[name].name: selection.per_trial(name, "the group") for name in by}
        order = order_of_trials(selection, sequence, individuals) if sequence else None
        selection.sheet.check()
        labels = crossed(list(groupings.values())) if by else None
        columns = [name for name in dict.fromkeys([individual, *by]) if name]
        remarks = [*selection.sheet.remarks, *remarks, *about_letter_case(selection.sheet, columns)]
        remarks += about_look_alikes(selection.sheet, columns)
        if sequence:
            remarks.append(about_sequence(sequence, individual))
        return cls(selection, individuals, labels, order, remarks)

    def with_remarks(self, remarks: Sequence[str]) -> Self:
        """Add sentences to the account of what was read."""
        return replace(self, remarks=[*self.remarks, *remarks])

    def of_decisions(self, pair: Pair) -> Dataset:
        """Make the dataset of trials on one task, all of which are used."""
        return self._dataset([pair], np.full(len(self.selection), USED, dtype=object), recorded=None, options={})

    def on_arrays(self, recorded: OnArrays, options: Options) -> Dataset:
        """Make the dataset of trials on arrays. Each array's trials come together, in the order of the sheet."""
        order = np.argsort(recorded.array_of_trial, kind="stable")
        recorded = recorded.take(order)
        pairs, fates = recorded.follow(options)
        return self._reordered(order)._dataset(pairs, fates, recorded, options)

    def _reordered(self, order: Array) -> Self:
        return replace(
            self,
            selection=self.selection.reordered(order),
            individuals=None if self.individuals is None else self.individuals[order],
            labels=None if self.labels is None else self.labels[order],
            order=None if self.order is None else self.order[order],
        )

    def _dataset(self, pairs: Sequence[Pair], fates: Array, recorded: OnArrays | None, options: Options) -> Dataset:
        sheet = self.selection.sheet
        cells = sheet.all_columns()
        origin = SheetOrigin(
            file=sheet.name,
            cells=cells,
            trial_of_row=self.selection.trial_of_row,
            fates=fates,
            individuals=self.individuals,
            unused=sheet.ledger.rows(),
            remarks=self.remarks,
            recorded=recorded,
            options=options,
        )
        columns = _trial_columns(cells, self.selection)
        data = Dataset(named(pairs, self.individuals), columns=columns, labels=self.labels, origin=origin)
        return data if self.order is None else data.in_sequence(self.order)


def _trial_columns(cells: pd.DataFrame, selection: Selection) -> pd.DataFrame:
    """Give a row for each trial, with its first row's number and every column that does not change within a trial."""
    import pandas as pd

    if len(cells) == len(selection):
        columns = cells.reset_index(drop=True)
    else:
        constant = list(cells)
        for rows in (slice(_FIRST_ROWS), slice(None)):
            constant = [name for name in constant if not _changes(cells[name].iloc[rows], selection.trial_of_row[rows])]
        columns = cells[constant].groupby(selection.trial_of_row).first()
    return with_sheet_columns(pd.DataFrame({"row": selection.first_rows}), columns)


def _changes(column: pd.Series, trial_of_row: Array) -> bool:
    """Say whether two filled cells of one trial differ, by more than letter case or a trailing .0."""
    is_filled = np.asarray(column.notna())
    texts = np.asarray(column, dtype=object)[is_filled]
    trial = trial_of_row[is_filled]
    differs = (trial[1:] == trial[:-1]) & (texts[1:] != texts[:-1])
    return any(key_of(texts[place]) != key_of(texts[place + 1]) for place in np.flatnonzero(differs))
