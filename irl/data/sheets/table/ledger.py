"""Where every row of a sheet went. Rows carry the spreadsheet's own numbers."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from forage_envs.layout import Array
from irl.data.origin import OTHER_GROUP
from irl.display import counted

USED = "used"
INCOMPLETE = "used, but incomplete"
CARRIED_ON = "used up to the last food, but carried on past it"
CUT_SHORT = "used up to an unknown visit"
LEFT = "used, ending with a decision to leave"
NO_CHOICE = "incomplete, with no choice to use"
HEADER = "title or header"
BLANK = "blank"
FILTERED = "filtered out"
FAULTY = "in a faulty trial"
_ROUTINE = (USED, FILTERED, BLANK, OTHER_GROUP)  # a verdict counts these rows, and does not list them

# These keep a message short enough to read.
_MOST_RUNS_IN_AN_ERROR = 12
_MOST_RUNS_IN_A_VERDICT = 3


class Ledger:
    """Row numbers by reason, starting from any that are given."""

    def __init__(self, rows: Mapping[str, Array] | None = None) -> None:
        self._parts = {reason: [numbers] for reason, numbers in (rows or {}).items()}

    def add(self, reason: str, rows: ArrayLike) -> None:
        """Enter rows under a reason. One with no rows is left out."""
        numbers = np.asarray(rows, np.int32)
        if len(numbers):
            self._parts.setdefault(reason, []).append(numbers)

    def rows(self) -> dict[str, Array]:
        """Give each reason's rows in rising order."""
        return {reason: np.sort(np.concatenate(parts)) for reason, parts in self._parts.items()}


def summary(ledger: Mapping[str, Array], file: str) -> str:
    """Say in one sentence what became of the rows below the header."""
    below_header = {fate: rows for fate, rows in ledger.items() if fate != HEADER}
    clauses = []
    for fate, rows in below_header.items():
        clause = f"{len(rows):,} {fate}"
        if fate not in _ROUTINE:
            clause += f" ({name_rows(rows, _MOST_RUNS_IN_A_VERDICT, with_total=False)})"
        clauses.append(clause)
    total = sum(len(rows) for rows in below_header.values())
    return f"Of {counted(total, 'row')} in {file}: {'; '.join(clauses)}."


def ranges(rows: Array, most_runs: int = _MOST_RUNS_IN_AN_ERROR, *, with_total: bool = True) -> str:
    """Write row numbers as "2, 3, 7-19". A list that is cut short may end with the total."""
    rows = np.sort(rows)
    is_gap = np.diff(rows) > 1
    firsts = rows[np.append(True, is_gap)]
    lasts = rows[np.append(is_gap, True)]
    runs = map(_run, firsts[:most_runs].tolist(), lasts[:most_runs].tolist(), strict=True)
    text = ", ".join(runs)
    if len(firsts) <= most_runs:
        return text
    total = (lasts - firsts + 1).sum()
    return f"{text}, … ({total:,} in all)" if with_total else f"{text}, …"


def _run(first: int, last: int) -> str:
    if last > first + 2:
        return f"{first}-{last}"
    return ", ".join(map(str, range(first, last + 1)))


def name_rows(rows: Array, most_runs: int = _MOST_RUNS_IN_AN_ERROR, *, with_total: bool = True) -> str:
    """Write row numbers as "row 2" or "rows 2, 3, 7-19"."""
    return f"{'row' if len(rows) == 1 else 'rows'} {ranges(rows, most_runs, with_total=with_total)}"
