"""Finding a table's header under any title, and the columns that a name stands for."""

import csv
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import islice
from typing import Self

from forage_envs.errors import InputError, listed
from irl.data.sheets.cells import key_of, text_of
from irl.data.sheets.sources import Reading

_TITLE_ROWS = 100  # the header is looked for in this many rows, under each delimiter or worksheet
_MOST_COLUMNS_LISTED = 40


class Synonyms(str):
    """The usual name of a column that goes by many. It stands for every column whose title `fits`."""

    fits: Callable[[str], bool]

    def accepting(self, fits: Callable[[str], bool]) -> Self:
        """Say which titles the name stands for."""
        self.fits = fits
        return self


@dataclass(frozen=True)
class Header:
    """A row, taken as the header of one reading of a source."""

    reading: Reading
    row: int
    titles: Sequence[str]  # "" for an unnamed column

    def places(self, name: str) -> list[int]:
        """Find the columns with this name. If there are none, it is taken as a pattern, such as `Visit*`."""
        if isinstance(name, Synonyms):
            return [place for place, title in enumerate(self.titles) if name.fits(title)]
        wanted = key_of(name)
        keys = {place: key_of(title) for place, title in enumerate(self.titles) if title}
        exact = [place for place, key in keys.items() if key == wanted]
        return exact or [place for place, key in keys.items() if fnmatchcase(key, wanted)]

    def missing(self, names: Sequence[str]) -> list[str]:
        """Give the names that stand for no column."""
        return [name for name in names if not self.places(name)]

    @property
    def named_places(self) -> list[int]:
        """The columns that have a title."""
        return [place for place, title in enumerate(self.titles) if title]


def find_header(file: str, readings: Sequence[Reading], needed: Sequence[str]) -> Header:
    """Choose the worksheet or the delimiter, and find the first row that has every needed column."""

    def badness(header: Header) -> tuple[int, int, int]:
        return len(header.missing(needed)), -len(header.named_places), header.row

    best_rows = (min(_candidates(reading), key=badness, default=None) for reading in readings)
    best_of_each = [header for header in best_rows if header is not None]
    if not best_of_each:
        raise InputError(f"{file} is empty, or its first row has a stray quotation mark.")
    best = min(best_of_each, key=badness)
    missing = best.missing(needed)
    if missing:
        titles = listed(filter(None, best.titles), _MOST_COLUMNS_LISTED)
        raise InputError(f"{file} has no column {listed(map(repr, missing))}. Its columns are {titles}.")
    worksheets = [
        f"sheet {header.reading.worksheet!r}"
        for header in best_of_each
        if header.reading.worksheet is not None and not header.missing(needed)
    ]
    if len(worksheets) > 1:
        raise InputError(f"{file} has these columns in {listed(worksheets)}. Choose one with --sheet.")
    return _first_like(best, needed)


def _candidates(reading: Reading) -> Iterator[Header]:
    """Yield the rows near the top that are not blank."""
    with suppress(csv.Error):  # quotes make no sense under the wrong delimiter
        for number, cells in enumerate(islice(reading.rows(), _TITLE_ROWS), start=1):
            titles = [text_of(cell) for cell in cells]
            if any(titles):
                yield Header(reading, number, titles)


def _first_like(best: Header, needed: Sequence[str]) -> Header:
    """Prefer an earlier row with the needed columns, which `best` can have beaten only by being longer."""
    # A lone cell above a wider table is a title, even if it reads like a column's name.
    least_titles = min(2, len(best.named_places))
    return next(
        header
        for header in _candidates(best.reading)
        if not header.missing(needed) and len(header.named_places) >= least_titles
    )
