"""A table's header, found under any title, and the columns that were asked for."""

import csv
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from itertools import count, islice
from typing import Any, NamedTuple, TypeVar

import numpy as np

from forage_envs.errors import InputError, listed
from forage_envs.layout import Array
from irl.data.sheets.cells import key_of, text_of
from irl.data.sheets.ledger import Ledger, Problems
from irl.data.sheets.sources import Rows, readings

T = TypeVar("T")
Where = Mapping[str, Any]  # a column's name to one value or several

_TITLE_ROWS = 100


class Column(NamedTuple):
    """Each row's cell as an index into the distinct texts, so that each text is parsed once."""

    codes: Array
    texts: list[str]

    def subset(self, chosen: Array) -> "Column":
        used, codes = np.unique(self.codes[chosen], return_inverse=True)
        return Column(codes.astype(np.int32), [self.texts[code] for code in used.tolist()])

    def folded(self) -> "Column":
        """Texts that differ only in letter case, or by a trailing .0, become the first of them."""
        first: dict[str, tuple[int, str]] = {}
        codes = np.array([first.setdefault(key_of(text), (len(first), text))[0] for text in self.texts], np.int32)
        return Column(codes[self.codes], [text for _, text in first.values()])

    def blank(self) -> Array:
        return np.array([not text for text in self.texts], bool)[self.codes]

    def values(self) -> Array:
        return np.array(self.texts, object)[self.codes]


@dataclass(frozen=True)
class Sheet:
    name: str
    rows: Array  # the spreadsheet's own row numbers
    columns: dict[str, Column]  # by header
    headers: dict[str, list[str]]  # what each name that was asked for stands for
    ledger: Ledger
    problems: Problems

    def __getitem__(self, name: str) -> Column:
        if name not in self.columns and len(self.headers[name]) > 1:
            raise InputError(f"{name!r} matches several columns of {self.name}: {listed(self.headers[name])}.")
        return self.columns[name if name in self.columns else self.headers[name][0]]

    def without(self, dropped: Array, reason: str) -> "Sheet":
        if not dropped.any():
            return self
        self.ledger.add(reason, self.rows[dropped])
        return replace(self, rows=self.rows[~dropped], columns={n: c.subset(~dropped) for n, c in self.columns.items()})

    def only(self, chosen: Array, columns: dict[str, Column]) -> "Sheet":
        """Some rows with their columns, still reporting problems to this sheet."""
        return replace(self, rows=self.rows[chosen], columns=columns)

    def parse(self, name: str, read: Callable[[str], T]) -> list[T | None]:
        """Each distinct text of a column, read. One that is refused gives None, and its rows become problems."""
        column, found, faults = self[name], list[T | None](), {}
        for code, text in enumerate(column.texts):
            try:
                found.append(read(text))
            except InputError as error:
                found.append(None)
                faults[code] = f"in column {name!r}, {error}"
        if faults:
            by_code = np.split(self.rows[np.argsort(column.codes)], np.cumsum(np.bincount(column.codes)))
            for code, why in faults.items():
                self.problems.add(why, by_code[code])
        return found

    def require_filled(self, name: str, what: str) -> None:
        self.problems.add(f"column {name!r} is empty, but it must give {what}.", self.rows[self[name].blank()])

    def matching(self, where: Where) -> Array:
        """The rows that have one of the wanted values in every named column."""
        chosen = np.ones(len(self.rows), bool)
        for name, wanted in where.items():
            column = self[name].folded()
            codes = {key_of(text): code for code, text in enumerate(column.texts)}
            values = wanted if isinstance(wanted, list | tuple | set) else [wanted]
            if absent := [str(value) for value in values if key_of(value) not in codes]:
                raise InputError(
                    f"No rows of {self.name} have {name}={absent[0]}. That column holds {listed(column.texts)}."
                )
            chosen &= np.isin(column.codes, [codes[key_of(value)] for value in values])
        if not chosen.any():
            raise InputError(f"No rows of {self.name} match all of {listed(f'{n}={v}' for n, v in where.items())}.")
        return chosen

    def check(self) -> None:
        self.problems.raise_any(self.name)


def read_sheet(source: Any, needed: Sequence[str], optional: Sequence[str] = (), sheet: str | None = None) -> Sheet:
    """The header is the first row that has every needed column. A name may be a pattern, such as `Visit*`."""
    name, options = readings(source, sheet)
    rows, line, header = _find_header(name, options, needed)
    places = {asked: found for asked in (*needed, *optional) if (found := _places(asked, header))}
    used = sorted({place for found in places.values() for place in found})
    keys = [cell.casefold() for cell in header]
    if twice := [header[place] for place in used if keys.count(keys[place]) > 1]:
        raise InputError(f"{name} has more than one column named {twice[0]!r} in row {line}. Rename one.")
    ledger, problems = Ledger(), Problems()
    ledger.add("title or header", range(1, line + 1))
    beside = [place + 1 for place in used if header[place + 1 : place + 2] == [""]]
    numbers, columns = _collect(islice(rows(), line, None), line, header, [*used, *beside], ledger, problems)
    if not len(numbers):
        problems.raise_any(name)
        raise InputError(f"{name} has a header in row {line} but no rows below it.")
    headers = {asked: [header[place] for place in found] for asked, found in places.items()}
    keys = [header[place] for place in used] + [overflow_of(header[place - 1]) for place in beside]
    return Sheet(name, numbers, dict(zip(keys, columns, strict=True)), headers, ledger, problems)


def overflow_of(header: str) -> str:
    """The key of an unnamed column that directly follows a named one."""
    return f"{header}\n"


def combined(*codes: Array) -> tuple[Array, Array]:
    """A number for each row's combination of codes, and the first row with each combination."""
    joint = first = np.zeros(len(codes[0]), np.int64)
    for column in codes:
        _, first, joint = np.unique(joint * (int(column.max()) + 1) + column, return_index=True, return_inverse=True)
    return joint, first


def _places(asked: str, header: Sequence[str]) -> list[int]:
    key, named = key_of(asked), [(place, key_of(cell)) for place, cell in enumerate(header) if cell]
    return [place for place, cell in named if cell == key] or [place for place, cell in named if fnmatchcase(cell, key)]


def _find_header(name: str, options: Mapping[str, Rows], needed: Sequence[str]) -> tuple[Rows, int, list[str]]:
    best: dict[str, tuple[tuple[int, int, int], list[str]]] = {}
    for label, rows in options.items():
        with suppress(csv.Error):  # quotes make no sense under the wrong delimiter
            for line, row in enumerate(islice(rows(), _TITLE_ROWS), 1):
                cells = [text_of(cell) for cell in row]
                score = sum(bool(_places(asked, cells)) for asked in needed), sum(map(bool, cells)), -line
                if score[1] and (label not in best or score > best[label][0]):
                    best[label] = score, cells
    if not best:
        raise InputError(f"{name} is empty, or its first row has a stray quotation mark.")
    label = max(best, key=lambda label: best[label][0])
    (_, _, line), header = best[label]
    if missing := [repr(asked) for asked in needed if not _places(asked, header)]:
        raise InputError(f"{name} has no column {listed(missing)}. Its columns are {listed(filter(None, header), 40)}.")
    if len(sheets := [other for other in best if other.startswith("sheet") and best[other][0][0] == len(needed)]) > 1:
        raise InputError(f"{name} has these columns in {listed(sheets)}. Choose one with --sheet.")
    # A later row may outscore the header only by being longer; the first with the same names is the header.
    for earlier, row in enumerate(islice(options[label](), -line), 1):
        cells = [text_of(cell) for cell in row]
        if all(_places(asked, cells) for asked in needed) and sum(map(bool, cells)) > min(1, best[label][0][1] - 1):
            return options[label], earlier, cells
    return options[label], -line, header


def _collect(
    rows: Iterator[Sequence[Any]],
    line: int,
    header: Sequence[str],
    used: Sequence[int],
    ledger: Ledger,
    problems: Problems,
) -> tuple[Array, list[Column]]:
    numbers, blank, overlong, repeats, width = array("i"), array("i"), array("i"), array("i"), len(header)
    stores = [(place, array("i"), defaultdict[Any, int](count().__next__)) for place in used]
    first, title, start = used[0], header[used[0]], line + 1
    try:
        for line, row in enumerate(rows, start):
            if len(row) != width:
                if any(map(text_of, row[width:])):
                    overlong.append(line)
                    continue
                row = [*row, *[""] * (width - len(row))]
            if not any(map(text_of, row)):
                blank.append(line)
            elif row[first] == title and all(text_of(row[place]) == header[place] for place in used):
                repeats.append(line)
            else:
                numbers.append(line)
                for place, codes, seen in stores:
                    codes.append(seen[row[place]])
    except csv.Error as error:
        problems.add(f"a quotation mark is unmatched, or a cell is too long ({error}).", [line + 1])
    ledger.add("blank", blank)
    ledger.add("title or header", repeats)
    problems.add(
        "there are more cells than the header has. Put quotes round a cell that holds the delimiter.", overlong
    )
    columns = []
    for _, codes, seen in stores:
        texts: dict[str, int] = {}
        tidy = np.array([texts.setdefault(text_of(cell), len(texts)) for cell in seen], np.int32)
        columns.append(Column(tidy[np.asarray(codes)], list(texts)))
    return np.asarray(numbers), columns
