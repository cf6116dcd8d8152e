"""Where every row of a sheet went, and which rows could not be read. Rows carry the spreadsheet's own numbers."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from forage_envs.errors import InputError
from forage_envs.layout import Array

_MOST_PROBLEMS = 25  # spelt out; the rows of the rest are only listed


class Ledger:
    """Row numbers, by reason."""

    def __init__(self) -> None:
        self._parts: dict[str, list[Array]] = defaultdict(list)

    def add(self, reason: str, rows: Iterable[int]) -> None:
        if len(numbers := np.asarray(rows, np.int32)):
            self._parts[reason].append(numbers)

    def rows(self) -> dict[str, Array]:
        return {reason: np.sort(np.concatenate(parts)) for reason, parts in self._parts.items()}


class Problems(Ledger):
    """Bad rows, gathered so that the user can mend them all at once."""

    def raise_any(self, source: str) -> None:
        found = sorted(self.rows().items(), key=lambda item: item[1][0])
        lines = [f"{'row' if len(rows) == 1 else 'rows'} {ranges(rows)}: {why}" for why, rows in found[:_MOST_PROBLEMS]]
        if rest := found[_MOST_PROBLEMS:]:
            lines.append(f"and other faults in rows {ranges(np.concatenate([rows for _, rows in rest]))}.")
        if len(lines) == 1:
            raise InputError(f"{source}, {lines[0]}")
        if lines:
            raise InputError("\n  ".join([f"{source} has rows that cannot be read:", *lines]))


def ranges(rows: Array, most: int = 300) -> str:
    """Row numbers as "2, 3, 7-19"."""
    rows = np.unique(rows)
    breaks = np.flatnonzero(np.diff(rows) > 1)
    runs = zip(rows[np.append(0, breaks + 1)][:most], rows[np.append(breaks, -1)], strict=False)
    shown = [f"{a}-{b}" if b > a + 2 else ", ".join(map(str, range(a, b + 1))) for a, b in runs]
    return ", ".join(shown) + (f", … ({len(rows):,} in all)" if len(breaks) >= most else "")
