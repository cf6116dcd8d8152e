"""The rows that cannot be read, gathered so that the user can mend them all at once."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from forage_envs.errors import InputError
from forage_envs.layout import Array
from irl.data.sheets.table.ledger import Ledger, name_rows

_MOST_CAUSES = 10  # spelt out; the rows of the rest are only listed, so that a message fits on a screen


class Fault(InputError):
    """Why a cell cannot be read. Each line of its advice is given once, however many cells need it."""

    def __init__(self, cause: str, advice: str = "") -> None:
        super().__init__(" ".join([cause, *advice.splitlines()]))
        self.cause = cause
        self.advice = advice


class FaultyRows(InputError):
    """A sheet's refusal. It knows every bad row, even where its message lists only the first."""

    def __init__(self, message: str, rows_by_cause: Mapping[str, Array] | None = None) -> None:
        super().__init__(message)
        self.rows_by_cause = rows_by_cause or {}

    def add_advice(self, sentence: str) -> None:
        """End the message with a sentence, if there is one. A second error would repeat the message in a traceback."""
        if sentence:
            separator = "\n" if "\n" in str(self) else " "
            self.args = (f"{self}{separator}{sentence}",)

    @property
    def rows(self) -> Array:
        """The numbers of the bad rows, in rising order."""
        return np.unique(np.concatenate(list(self.rows_by_cause.values())))


class Problems:
    """Bad rows by cause, with the advice for each cause."""

    def __init__(self) -> None:
        self._rows = Ledger()
        self._advice: dict[str, str] = {}

    def __bool__(self) -> bool:
        """Say whether any fault has been noted."""
        return bool(self._advice)

    def add(self, cause: str, rows: ArrayLike, advice: str = "") -> None:
        """Note a fault in the rows with these numbers, if there are any."""
        if np.size(rows):
            self._rows.add(cause, rows)
            self._advice[cause] = advice

    def forget(self, rows: Array) -> None:
        """Drop the faults of rows that will not be read."""
        if not self:
            return
        forgotten = set(rows.tolist())
        kept = Ledger()
        for cause, bad_rows in self._rows.rows().items():
            kept.add(cause, [row for row in bad_rows.tolist() if row not in forgotten])
        self._rows = kept

    def copy(self) -> Self:
        """Give the same problems, to be added to without changing these."""
        return deepcopy(self)

    def raise_any(self, source: str) -> None:
        """Refuse the named sheet if it has any bad row."""
        from_the_top = sorted(self._rows.rows().items(), key=lambda problem: problem[1][0])
        rows_by_cause = {cause: np.unique(rows) for cause, rows in from_the_top}
        if not rows_by_cause:
            return
        lines = describe_faults(rows_by_cause, _MOST_CAUSES)
        shown = list(rows_by_cause)[:_MOST_CAUSES]
        advice = dict.fromkeys(line for cause in shown for line in self._advice[cause].splitlines())
        if len(lines) == 1:
            message = " ".join([f"{source}, {lines[0]}", *advice])
        else:
            message = "\n".join([f"{source} has rows that cannot be read:", *(f"  {line}" for line in lines), *advice])
        raise FaultyRows(message, rows_by_cause)


def describe_faults(rows_by_cause: Mapping[str, Array], most_causes: int) -> list[str]:
    """Give a line to each of the first causes, with its rows, and one more to the rows of all the others."""
    problems = list(rows_by_cause.items())
    lines = [f"{name_rows(rows)}: {cause}" for cause, rows in problems[:most_causes]]
    other_rows = [rows for _, rows in problems[most_causes:]]
    if other_rows:
        lines.append(f"and other faults in {name_rows(np.unique(np.concatenate(other_rows)))}.")
    return lines
