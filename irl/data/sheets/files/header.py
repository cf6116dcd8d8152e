"""Finding a table's header under any title, and the columns that a name stands for."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import dropwhile, islice
from typing import Self

from forage_envs.errors import InputError, listed
from irl.data.sheets.files.formats.rows import Contents, Reading
from irl.data.sheets.files.formats.text import DELIMITERS, UnclosedQuote
from irl.data.sheets.table.cells import key_of, text_of

_TITLE_ROWS = 100  # the header is looked for below as many rows as this, under each delimiter or worksheet
_MOST_COLUMNS_LISTED = 40
_LONGEST_TITLE_LISTED = 80  # characters; a stray quotation mark can make one title of a whole file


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
        if wanted in self._places_by_key:
            return self._places_by_key[wanted]
        if set(wanted).isdisjoint("*?["):
            return []
        keys = [key for key in self._places_by_key if fnmatchcase(key, wanted)]
        return sorted(place for key in keys for place in self._places_by_key[key])

    @cached_property
    def _places_by_key(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for place in self.named_places:
            places.setdefault(key_of(self.titles[place]), []).append(place)
        return places

    def missing(self, names: Sequence[str]) -> list[str]:
        """Give the names that stand for no column."""
        return [name for name in names if not self.places(name)]

    @property
    def named_places(self) -> list[int]:
        """The columns that have a title."""
        return [place for place, title in enumerate(self.titles) if title]


def find_header(contents: Contents, needed: Sequence[str]) -> Header:
    """Choose the worksheet or the delimiter, and find the first row that has every needed column."""

    def badness(header: Header) -> tuple[int, int, int]:
        return len(header.missing(needed)), -len(header.named_places), header.row

    best_rows = (min(_candidates(reading), key=badness, default=None) for reading in contents.readings)
    best_of_each = sorted(filter(None, best_rows), key=badness)
    headers = [_first_like(header, needed) for header in best_of_each if not header.missing(needed)]
    if not headers:
        raise InputError(_why_none(contents, best_of_each[0] if best_of_each else None, needed))
    worksheets = [header.reading.worksheet.name for header in headers if header.reading.worksheet]
    if len(worksheets) > 1:
        sheets = listed(f"sheet {name!r}" for name in worksheets)
        raise InputError(f"{contents.name} has these columns in {sheets}. Choose one with --sheet.")
    return headers[0] if len(headers) == 1 else _under_best_delimiter(contents.name, headers, needed)


def _why_none(contents: Contents, nearest: Header | None, needed: Sequence[str]) -> str:
    if nearest is None:
        why = f"{contents.name} is empty, or its first row has a stray quotation mark."
    else:
        worksheet = nearest.reading.worksheet
        whose = f"The columns of sheet {worksheet.name!r}" if worksheet else "Its columns"
        titles = listed((title[:_LONGEST_TITLE_LISTED] for title in nearest.titles if title), _MOST_COLUMNS_LISTED)
        why = f"{contents.name} has no column {listed(map(repr, nearest.missing(needed)))}. {whose} are {titles}."
    if contents.hidden_sheets:
        why += f" A hidden sheet is read only if --sheet names it: {listed(map(repr, contents.hidden_sheets))}."
    return why


def _candidates(reading: Reading) -> Iterator[Header]:
    """Yield the rows near the top that are not blank."""
    with suppress(UnclosedQuote):  # quotes make no sense under the wrong delimiter
        for number, cells in islice(reading.rows(), _TITLE_ROWS + 1):
            titles = [text_of(cell) for cell in cells]
            if any(titles):
                yield Header(reading, number, titles)


def _first_like(best: Header, needed: Sequence[str]) -> Header:
    """Prefer an earlier row with the needed columns, which `best` can have beaten only by being longer."""
    # A lone cell above a wider table is a title, even if it reads like a column's name.
    least_titles = min(2, len(best.named_places))

    def could_be_header(row: Header) -> bool:
        return not row.missing(needed) and len(row.named_places) >= least_titles

    header, *rows_below = dropwhile(lambda row: not could_be_header(row), _candidates(best.reading))
    for row in rows_below:
        if not (could_be_header(row) and _supersedes(row, header)):
            break
        header = row
    return header


def _supersedes(lower: Header, upper: Header) -> bool:
    """Say whether a row is the second line of a header, or else the header under a title that only looks like one."""
    if not all(any(map(str.isalpha, title)) for title in lower.titles if title):
        return False
    has_more_titles = len(lower.named_places) > len(upper.named_places)
    if lower.row > upper.row + 1:
        return has_more_titles
    worksheet = lower.reading.worksheet
    merges = worksheet.markup.merges if worksheet else ()
    if any(upper.row in merge.rows and lower.row in merge.rows for merge in merges):
        return True
    return has_more_titles and any(
        title and title == above for title, above in zip(lower.titles, upper.titles, strict=False)
    )


def _under_best_delimiter(file: str, headers: Sequence[Header], needed: Sequence[str]) -> Header:
    """Choose among delimiters that each give the needed columns, by how well each splits the header and the rows."""

    def merit(header: Header) -> tuple[bool, int]:
        titles = "".join(header.titles[place] for name in needed for place in header.places(name))
        rows_below = (row for row in _candidates(header.reading) if row.row > header.row)
        n_split = sum(1 < len(row.titles) <= len(header.titles) for row in rows_below)
        return set(titles).isdisjoint(DELIMITERS), n_split

    first, second, *_ = sorted(headers, key=merit, reverse=True)
    _, n_split = merit(first)
    if n_split and merit(first) == merit(second):
        raise InputError(
            f"{file} could be split at {first.reading.delimiter!r} or at {second.reading.delimiter!r}. "
            f"Say which in a new first line, such as sep={first.reading.delimiter}"
        )
    return first
