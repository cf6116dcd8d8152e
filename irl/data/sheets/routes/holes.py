"""A visit that is missing from a route in one cell, as in `1,2,,4` or `1 > - > 3`."""

import re
from collections.abc import Sequence

from irl.data.sheets.table.problems import Fault

_MARK = re.compile(r"[,;|>→.–—-]")
_ARROW = re.compile(r"[-–—=]+>")
TWO_DELIMITERS = re.compile(f"{_MARK.pattern} ?{_MARK.pattern}")  # a quick test, which every cell with a hole passes


def refuse_hole(gaps: Sequence[str], text: str) -> None:
    """Refuse a cell if what stands between two of its visits is two delimiters, and not just one long one."""
    marks = {"".join(_MARK.findall(_ARROW.sub(">", gap))) for gap in gaps}
    long_marks = {mark for mark in marks if len(mark) > 1}
    is_one_long_delimiter = len(marks) == 1 and long_marks <= {"--", ">>", "||"}
    if long_marks and not is_one_long_delimiter:
        raise Fault(f"a visit seems to be missing from {text!r}.", "Fill it in, or delete the extra delimiter.")
