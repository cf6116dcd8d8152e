"""Cells that stand in place of a value: a spreadsheet's error, such as `#REF!`, or a ditto mark."""

import re
from collections.abc import Sequence

from irl.data.sheets.table.problems import Fault

UNCALCULATED = "#UNCALCULATED!"  # our text for a formula whose value is not stored
NOT_AVAILABLE = "#N/A"  # an error too, but often meant as a missing value

# Excel's errors in any language, LibreOffice's, and a number too wide for its column.
_ERROR = re.compile(r"#[¡¿]?[^\W\d][\w/]*[!?]|#GETTING_DATA|Err:\d{3}|#{3,}")
_DITTO_MARKS = frozenset(['"', '""', "''", "〃", "“", "”", "„", "″", '-"-', "-//-", "ditto", "Ditto", "DITTO"])


def errors_among(texts: Sequence[str]) -> list[str]:
    """Pick out the texts that stand for a lost value."""
    joined = "".join(texts)  # one search spares most columns a look at each text
    errors = list(filter(_ERROR.fullmatch, texts)) if "#" in joined or "Err:" in joined else []
    return [*errors, *sorted(_DITTO_MARKS.intersection(texts))]


def fault_of(error: str) -> Fault:
    """Say what is wrong with a cell that holds this error."""
    if error in _DITTO_MARKS:
        return Fault(f"{error} is a ditto mark.", "Write out the value that it stands for.")
    if error == UNCALCULATED:
        return Fault("a formula has no stored value.", "Open the workbook in a spreadsheet, and save it again.")
    return Fault(f"{error!r} is a spreadsheet's error.", "Mend the formula, or type the value in its place.")
