"""The steps that every reader shares: load, filter, gather the trials, and refuse or skip the faulty ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from forage_envs.errors import InputError
from forage_envs.layout import Array
from irl.data.dataset import Dataset
from irl.data.sheets.files.loading import load_sheet
from irl.data.sheets.files.sources import Source
from irl.data.sheets.table.ledger import FAULTY
from irl.data.sheets.table.problems import FaultyRows, describe_faults
from irl.data.sheets.table.sheet import Sheet
from irl.data.sheets.table.totals import without_totals
from irl.data.sheets.trials.filtering import Where, filtered
from irl.data.sheets.trials.grouping import ROWS, TrialColumns, gather
from irl.data.sheets.trials.identifiers import about_letter_case, lacks_name, report_lost_names, trial_numbers
from irl.data.sheets.trials.selection import Selection, several
from irl.display import counted

_MOST_CAUSES_IN_A_VERDICT = 3  # the ledger has all the rows


class _FaultyTrials(NamedTuple):
    """All the rows of the trials that hold a fault, and how many trials do and do not."""

    rows: Array
    n_faulty: int
    n_sound: int


@dataclass(frozen=True, eq=False)
class ChosenRows:
    """The rows that the user asked for, before their cells are read.

    Attributes:
        sheet: The rows, as they stand in the file.
        columns: How they make up trials, or None if each row is a trial.
        with_known_gaps: The numbers of the rows in trials that `where` has cut into.
    """

    sheet: Sheet
    columns: TrialColumns | None
    with_known_gaps: Array

    def read(self, make_dataset: Callable[[Selection], Dataset], *, skip_faulty: bool) -> Dataset:
        """Gather the trials, and hand them to a reader. With `skip_faulty`, try again without those refused."""
        sheet = self.sheet
        faults: dict[str, Array] = {}
        n_skipped = 0
        while True:  # each round ends it, or drops a faulty row
            try:
                return make_dataset(self._selection(sheet.afresh(_about_faults(faults, n_skipped))))
            except FaultyRows as refusal:
                faulty = self._faulty_trials(sheet, refusal.rows)
                if not skip_faulty or faulty is None or not faulty.n_sound:
                    refusal.add_advice(_advice_on_skipping(faulty, was_asked=skip_faulty))
                    raise
                faults |= refusal.rows_by_cause
            n_skipped += faulty.n_faulty
            sheet.ledger.add(FAULTY, faulty.rows)
            sheet.problems.forget(faulty.rows)
            sheet = sheet.only(~np.isin(sheet.rows, faulty.rows))

    def _selection(self, sheet: Sheet) -> Selection:
        if self.columns is None:
            return Selection(sheet, sizes=np.ones(len(sheet), int))
        return Selection(*gather(sheet, self.columns, may_have_gaps=np.isin(sheet.rows, self.with_known_gaps)))

    def _faulty_trials(self, sheet: Sheet, bad_rows: Array) -> _FaultyTrials | None:
        """Find the trials that hold these rows, or give None if some row's trial is not known."""
        is_bad = np.isin(sheet.rows, bad_rows)
        n_unloaded = len(bad_rows) - int(is_bad.sum())  # rows whose cells could not even be told apart
        if self.columns is None:
            trial = np.arange(len(sheet))
        elif n_unloaded or lacks_name(sheet, self.columns.trial, self.columns.individual)[is_bad].any():
            return None  # dropping such a row alone would join its neighbours into a move
        else:
            trial = trial_numbers(sheet, self.columns.names)
        faulty = np.unique(trial[is_bad])
        return _FaultyTrials(
            rows=np.union1d(bad_rows, sheet.rows[np.isin(trial, faulty)]),
            n_faulty=len(faulty) + n_unloaded,
            n_sound=int(trial.max()) + 1 - len(faulty),
        )


def choose_rows(
    source: Source,
    columns: Sequence[str | None],
    *,
    where: Where | None,
    individual: str | None,
    by: str | Sequence[str] | None,
    sequence: str | None,
    worksheet: str | None,
    trial: Sequence[str] = (),
    order: str | None = None,
) -> ChosenRows:
    """Load and filter a sheet with a reader's own `columns`. Without `trial`, each row is a trial."""
    if order and not trial:
        raise InputError("An order column needs --trial, the column or columns that say which trial a row is in.")
    where = where or {}
    order_column, sequence_column = (None if name == ROWS else name for name in (order, sequence))
    named = [*columns, *trial, order_column, individual, *several(by), sequence_column, *where]
    sheet = load_sheet(source, [name for name in dict.fromkeys(named) if name], worksheet=worksheet)

    own_titles = sheet.titles_of([name for name in columns if name])
    sheet = without_totals(sheet)
    trial_columns = TrialColumns(trial, individual, order, own_titles) if trial else None
    sheet, with_known_gaps = filtered(sheet, where, own_titles, trial_columns)
    sheet.report_errors(never_missing=[individual])
    report_lost_names(sheet, trial, individual)
    sheet.remarks.extend(about_letter_case(sheet, trial))
    return ChosenRows(sheet, trial_columns, with_known_gaps)


def _advice_on_skipping(faulty: _FaultyTrials | None, *, was_asked: bool) -> str:
    """Say why the faulty trials were not skipped, or else offer to skip them where that would help."""
    if was_asked and faulty is None:
        return "A row whose trial is not known cannot be skipped."
    if was_asked:
        return "Every trial is faulty, so skipping them would leave none."
    if faulty is None or faulty.n_faulty > faulty.n_sound:  # then it is the sheet that has been misunderstood
        return ""
    return "To set such trials aside and use the others, give --skip-faulty."


def _about_faults(rows_by_cause: dict[str, Array], n_trials: int) -> list[str]:
    if not n_trials:
        return []
    causes = " ".join(line[0].upper() + line[1:] for line in describe_faults(rows_by_cause, _MOST_CAUSES_IN_A_VERDICT))
    return [f"Set aside {counted(n_trials, 'faulty trial')}. {causes}"]
