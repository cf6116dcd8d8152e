"""The steps that every reader shares: load, filter, gather the trials, and refuse or skip the faulty ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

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
                n_faulty, faulty_rows = self._faulty_trials(sheet, refusal, skip_faulty)
                faults |= refusal.rows_by_cause
            n_skipped += n_faulty
            sheet.ledger.add(FAULTY, faulty_rows)
            sheet.problems.forget(faulty_rows)
            sheet = sheet.only(~np.isin(sheet.rows, faulty_rows))

    def _selection(self, sheet: Sheet) -> Selection:
        if self.columns is None:
            return Selection(sheet, sizes=np.ones(len(sheet), int))
        return Selection(*gather(sheet, self.columns, may_have_gaps=np.isin(sheet.rows, self.with_known_gaps)))

    def _faulty_trials(self, sheet: Sheet, refusal: FaultyRows, skip_faulty: bool) -> tuple[int, Array]:
        """Count the trials that hold a refusal's rows, and give all their rows, if they may be skipped. Else raise."""
        is_refused = np.isin(sheet.rows, refusal.rows)
        n_unloaded = len(refusal.rows) - int(is_refused.sum())  # rows whose cells could not even be told apart
        if self.columns is None:
            trial = np.arange(len(sheet))
        elif n_unloaded or lacks_name(sheet, self.columns.trial, self.columns.individual)[is_refused].any():
            # Dropping such a row alone would join its neighbours into a move.
            raise _with(refusal, "A row whose trial is not known cannot be skipped.") if skip_faulty else refusal
        else:
            trial = trial_numbers(sheet, self.columns.names)

        faulty = np.unique(trial[is_refused])
        n_faulty = len(faulty) + n_unloaded
        n_sound = int(trial.max()) + 1 - len(faulty)
        if skip_faulty and n_sound:
            return n_faulty, np.union1d(refusal.rows, sheet.rows[np.isin(trial, faulty)])
        if skip_faulty:
            raise _with(refusal, "Every trial is faulty, so skipping them would leave none.")
        # Where most are faulty, it is the sheet that has been misunderstood.
        offer = "To set such trials aside and use the others, give --skip-faulty."
        raise _with(refusal, offer) if n_sound >= n_faulty else refusal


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


def _with(refusal: FaultyRows, sentence: str) -> FaultyRows:
    """Add a last sentence to a refusal, in place, so that a traceback shows its message only once."""
    separator = "\n" if "\n" in str(refusal) else " "
    refusal.args = (f"{refusal}{separator}{sentence}",)
    return refusal


def _about_faults(rows_by_cause: dict[str, Array], n_trials: int) -> list[str]:
    if not n_trials:
        return []
    causes = " ".join(line[0].upper() + line[1:] for line in describe_faults(rows_by_cause, _MOST_CAUSES_IN_A_VERDICT))
    return [f"Set aside {counted(n_trials, 'faulty trial')}. {causes}"]
