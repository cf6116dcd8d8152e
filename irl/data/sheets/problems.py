"""The rows that cannot be read, gathered so that the user can mend them all at once."""

import numpy as np
from numpy.typing import ArrayLike

from forage_envs.errors import InputError
from forage_envs.layout import Array
from irl.data.sheets.ledger import Ledger, ranges, row_or_rows

_MOST_CAUSES = 10  # spelt out; the rows of the rest are only listed, so that a message fits on a screen


class Fault(InputError):
    """Why a cell cannot be read. Its advice is kept apart, to be given once however many cells need it."""

    def __init__(self, cause: str, advice: str = "") -> None:
        super().__init__(f"{cause} {advice}".rstrip())
        self.cause = cause
        self.advice = advice


class FaultyRows(InputError):
    """A sheet's refusal. It knows every bad row, even where its message lists only the first."""

    def __init__(self, message: str, rows: ArrayLike = ()) -> None:
        super().__init__(message)
        self.rows = np.asarray(rows)


class Problems:
    """Bad rows by cause, with the advice for each cause."""

    def __init__(self) -> None:
        self._rows = Ledger()
        self._advice: dict[str, str] = {}

    def add(self, cause: str, rows: ArrayLike, advice: str = "") -> None:
        """Note a fault in the rows with these numbers, if there are any."""
        self._rows.add(cause, rows)
        self._advice[cause] = advice

    def raise_any(self, source: str) -> None:
        """Refuse the named sheet if it has any bad row."""
        rows_by_cause = {cause: np.unique(rows) for cause, rows in self._rows.rows().items()}
        if rows_by_cause:
            raise FaultyRows(self._message(source, rows_by_cause), np.concatenate(list(rows_by_cause.values())))

    def _message(self, source: str, rows_by_cause: dict[str, Array]) -> str:
        causes = sorted(rows_by_cause, key=lambda cause: rows_by_cause[cause][0])
        shown, others = causes[:_MOST_CAUSES], causes[_MOST_CAUSES:]
        lines = [f"{row_or_rows(rows_by_cause[cause])} {ranges(rows_by_cause[cause])}: {cause}" for cause in shown]
        advice = [advice for advice in dict.fromkeys(self._advice[cause] for cause in shown) if advice]
        if len(causes) == 1:
            return " ".join([f"{source}, {lines[0]}", *advice])
        if others:
            other_rows = np.unique(np.concatenate([rows_by_cause[cause] for cause in others]))
            lines.append(f"and other faults in {row_or_rows(other_rows)} {ranges(other_rows)}.")
        return "\n".join([f"{source} has rows that cannot be read:", *(f"  {line}" for line in lines), *advice])
