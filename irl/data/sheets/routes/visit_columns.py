"""The columns that hold one visit each: that a pattern matched the right ones, and that none was missed."""

import fnmatch
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from forage_envs.errors import InputError, listed
from irl.data.sheets.table.cells import key_of
from irl.data.sheets.table.sheet import Sheet

_NUMBER = re.compile(r"\d{1,9}")
_MOST_TITLES_LISTED = 8
_ONE_BY_ONE = "--route once for each column, in order"


def visit_titles(sheet: Sheet, names: Sequence[str]) -> list[str]:
    """Give the titles that some names or patterns stand for. The verdict says what each pattern matched."""
    for name in names:
        titles = sheet.titles[name]
        if key_of(titles[0]) != key_of(name):
            _require_one_series(sheet.name, name, titles)
            sheet.remarks.append(f"{name!r} matched {_first_and_last(titles)}.")
    titles = sheet.titles_of(names)
    repeated = [title for title, count in Counter(titles).items() if count > 1]
    if repeated:
        raise InputError(f"--route names {listed(map(repr, repeated))} more than once, which would repeat a visit.")
    return titles


def _require_one_series(file: str, pattern: str, titles: Sequence[str]) -> None:
    """Refuse numbered titles unless they differ only in their number, and that rises by one from left to right."""
    # R and pandas turn three columns called Visit into Visit, Visit.1 and Visit.2. People write Visit, Visit 2.
    if len(titles) > 1 and re.fullmatch(rf"{re.escape(titles[0])}(\.1|[ _]?\(?2\)?)", titles[1]):
        titles = titles[1:]
    numbered = [title for title in titles if _NUMBER.search(title)]
    if not numbered:
        return
    [(usual_stem, _)] = Counter(map(_stem, numbered)).most_common(1)
    others = [title for title in titles if _stem(title) != usual_stem]
    if others:
        usual_title = next(title for title in titles if title not in others)
        closer = _NUMBER.sub("[0-9]*", usual_title)
        is_close_enough = fnmatch.filter(titles, closer) == [title for title in titles if title not in others]
        raise InputError(
            f"In {file}, {pattern!r} also matches {listed(map(repr, others), _MOST_TITLES_LISTED)}, which may not "
            f"hold visits. Give {f'--route {closer!r}' if is_close_enough else _ONE_BY_ONE}."
        )
    for left, right in pairwise(titles):
        if _number(right) != _number(left) + 1:
            raise InputError(
                f"In {file}, {pattern!r} matches {left!r} and then {right!r}, so a column is missing or out of order. "
                f"Mend the sheet, or give {_ONE_BY_ONE}."
            )


def _stem(title: str) -> str:
    """Give what "Visit 1", "visit_2" and "Visit3" have in common, or "1st visit" and "2nd visit"."""
    return re.sub(r"[\W_]", "", re.sub(r"\d+(st|nd|rd|th)?", "0", title.casefold()))


def _number(title: str) -> int:
    return int(_NUMBER.findall(title)[-1])


def _first_and_last(titles: Sequence[str]) -> str:
    if len(titles) > _MOST_TITLES_LISTED and _NUMBER.search(titles[0]):
        return f"the {len(titles):,} columns {titles[0]} to {titles[-1]}"
    return f"the column{'s' if len(titles) > 1 else ''} {listed(titles)}"
