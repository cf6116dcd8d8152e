"""The table below a header, and what went wrong in reading its cells."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from forage_envs.errors import InputError, listed
from forage_envs.layout import Array
from irl.data.sheets.table.columns import codes_of, is_blank, texts_of, without_unused_texts
from irl.data.sheets.table.errors import NOT_AVAILABLE, errors_among, fault_of
from irl.data.sheets.table.ledger import Ledger
from irl.data.sheets.table.numbers import decimal_mark, number_in
from irl.data.sheets.table.problems import Fault, Problems

if TYPE_CHECKING:
    import pandas as pd


_MOST_KINDS_DESCRIBED = 20  # more than a message shows; each takes a pass over all the bad rows


class Parsed[Value](NamedTuple):
    """What a column says. Row `i` holds `values[codes[i]]`, which is None if its text was refused."""

    codes: Array
    values: list[Value | None]

    def by_row(self, refused: Value) -> Array:
        """Give each row's value, with a stand-in where the text was refused."""
        return np.array([refused if value is None else value for value in self.values])[self.codes]


@dataclass(frozen=True, eq=False)
class Sheet:
    """Some rows of a table. Every part that is taken from it shares its ledger, its problems and its remarks.

    Attributes:
        name: The source's name, for messages.
        cells: The columns that were asked for, as categoricals, by title. The index is the sheet's row numbers.
        titles: The titles that each name or pattern that was asked for stands for.
        whole: Every named column as users see it, with the rows that are set aside too.
        ledger: The rows that are set aside.
        problems: The rows that cannot be read.
        remarks: What the verdict should say of how the sheet was read, in sentences.
        delimiter: What parts the cells of a text file, which is a clue to how it writes numbers.
    """

    name: str
    cells: pd.DataFrame
    titles: Mapping[str, Sequence[str]]
    whole: pd.DataFrame
    ledger: Ledger
    problems: Problems
    remarks: list[str]
    delimiter: str | None = None

    @property
    def rows(self) -> Array:
        """The sheet's own numbers for these rows."""
        return np.asarray(self.cells.index)

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, name: str) -> pd.Series:
        """Give the one column that a title, or a name that was asked for, stands for."""
        if name in self.cells:
            return self.cells[name]
        titles = self.titles[name]
        if len(titles) > 1:
            raise InputError(f"{name!r} matches several columns of {self.name}: {listed(titles)}.")
        return self.cells[titles[0]]

    def all_columns(self) -> pd.DataFrame:
        """Give these rows with every named column, as users see them."""
        cells = self.whole.loc[self.rows]
        return cells if len(cells) == len(self.whole) else without_unused_texts(cells)

    def titles_of(self, names: Sequence[str]) -> list[str]:
        """Give the titles of all the columns that some names or patterns stand for."""
        return [title for name in names for title in self.titles[name]]

    def only(self, chosen: Array) -> Self:
        """Take the flagged rows, and forget the texts that only the others hold."""
        if chosen.all():
            return self
        return replace(self, cells=without_unused_texts(self.cells[chosen]))

    def afresh(self, remarks: Sequence[str]) -> Self:
        """Give the same rows with further remarks, for an attempt at reading that leaves no trace here if it fails."""
        ledger = Ledger(self.ledger.rows())
        return replace(self, ledger=ledger, problems=self.problems.copy(), remarks=[*self.remarks, *remarks])

    def reordered(self, places: Array) -> Self:
        """Put the rows at these places first, second and so on."""
        return replace(self, cells=self.cells.iloc[places])

    def without(self, unwanted: Array, reason: str) -> Self:
        """Set the flagged rows aside, and enter them in the ledger."""
        self.ledger.add(reason, self.rows[unwanted])
        return self.only(~unwanted)

    def parse[Value](self, name: str, read: Callable[[str], Value]) -> Parsed[Value]:
        """Read each distinct text of a column. The rows of any that `read` refuses become problems."""
        return self.parse_cases(name, texts_of(self[name]), codes_of(self[name]), read)

    def parse_cases[Case, Value](
        self, name: str, cases: Sequence[Case], codes: Array, read: Callable[[Case], Value]
    ) -> Parsed[Value]:
        """Do as `parse` does, for a column in which row `i` is an instance of `cases[codes[i]]`."""
        values: list[Value | None] = []
        faults = {}
        for code, case in enumerate(cases):
            try:
                values.append(read(case))
            except InputError as error:
                values.append(None)
                faults[code] = error if isinstance(error, Fault) else Fault(str(error))
        if faults:
            places_of_code = self[name].groupby(codes).indices
            texts = np.asarray(self[name])
            for code, fault in faults.items():
                text = texts[places_of_code[code][0]]
                if text == NOT_AVAILABLE or errors_among([text]):
                    fault = fault_of(text)
                self.report(f"in column {name!r}, {fault.cause}", places_of_code[code], fault.advice)
        return Parsed(codes, values)

    def numbers(self, names: Sequence[str], read: Callable[[str, str], float] = number_in) -> list[Array]:
        """Read columns of numbers that share a decimal mark. A cell that is refused gives NaN."""
        mark = decimal_mark((text for name in names for text in texts_of(self[name])), self.delimiter)
        return [self.parse(name, lambda text: read(text, mark)).by_row(refused=np.nan) for name in names]

    def report(self, cause: str, bad: Array, advice: str = "") -> None:
        """Note a problem with some rows, given by flags or by their places here."""
        self.problems.add(cause, self.rows[bad], advice)

    def report_each(self, places: Array, kinds: Array, describe: Callable[[int], str]) -> None:
        """Note a problem at each of these places, which rise, with a cause for each numbered kind of problem."""
        described = list(dict.fromkeys(kinds.tolist()))[:_MOST_KINDS_DESCRIBED]
        for kind in described:
            self.report(describe(kind), places[kinds == kind])
        self.report("a fault like those above.", places[~np.isin(kinds, described)])

    def report_errors(self, never_missing: Sequence[str | None] = ()) -> None:
        """Note a spreadsheet's errors in the columns that were asked for, and `#N/A` in those that need a value."""
        strict_titles = self.titles_of([name for name in never_missing if name])
        for title in dict.fromkeys(self.titles_of(list(self.titles))):
            errors = errors_among(texts_of(self[title]))
            for error in [*errors, NOT_AVAILABLE] if title in strict_titles else errors:
                fault = fault_of(error)
                self.report(f"in column {title!r}, {fault.cause}", np.asarray(self[title] == error), fault.advice)

    def report_empty(self, name: str, what: str, bad: Array) -> None:
        """Note that some rows lack a value in a column that must give `what`."""
        self.report(f"column {name!r} is empty, but it must give {what}.", bad)

    def require_filled(self, name: str, what: str) -> None:
        """Note every empty cell of a column that must give `what`."""
        self.report_empty(name, what, is_blank(self[name]))

    def check(self) -> None:
        """Refuse the sheet if any problem has been noted."""
        self.problems.raise_any(self.name)


def overflow_of(title: str) -> str:
    """Give the key in `Sheet.cells` of an unnamed column that directly follows a named one."""
    return f"{title}\n"  # no title holds a line end
