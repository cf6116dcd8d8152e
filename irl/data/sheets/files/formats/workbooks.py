"""Rows of each worksheet of a workbook, with every cell as its user sees it."""

from __future__ import annotations

import datetime
import zlib
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from io import BytesIO
from typing import TYPE_CHECKING, cast
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

from forage_envs.errors import InputError, listed
from irl.data.sheets.files.formats import ods, xlsx
from irl.data.sheets.files.formats.rows import Contents, Merge, Reading, Worksheet
from irl.data.sheets.files.formats.xlsx import Prepared
from irl.data.sheets.table.cells import key_of, text_of

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

_ZIP = b"PK\x03\x04"  # begins .xlsx, .xlsm, .xlsb and .ods
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # begins .xls, and any workbook with a password
_MOST_UNPACKED = 2_000_000_000  # bytes; a million rows of twenty columns take about a third of this
_PLAIN = frozenset({str, float, int})
_DAY_ZERO = datetime.datetime(1899, 12, 31)  # a time that runs past 24:00 is stored as a date just after it

Rows = dict[int, list[object]]  # by number


def is_workbook(raw: bytes) -> bool:
    """Tell a workbook by its first bytes, since its suffix may be wrong."""
    return raw.startswith((_ZIP, _COMPOUND_FILE))


def read_workbook(file: str, raw: bytes, wanted: str | None) -> Contents:
    """Read the worksheet that is wanted, or else all that are not hidden."""
    from python_calamine import CalamineError

    try:
        return _contents(file, raw, wanted)
    except (CalamineError, BadZipFile, zlib.error, ParseError, KeyError, UnicodeError) as error:
        raise InputError(
            f"{file} cannot be opened as a workbook ({error}). Save it again as .xlsx, without a password."
        ) from None


def _contents(file: str, raw: bytes, wanted: str | None) -> Contents:
    from python_calamine import CalamineWorkbook

    archive = ZipFile(BytesIO(raw)) if raw.startswith(_ZIP) else None
    unpacked = sum(part.file_size for part in archive.infolist()) if archive else 0
    if unpacked > _MOST_UNPACKED:
        raise InputError(
            f"{file} unpacks to {unpacked / 1e6:,.0f} MB; the limit is {_MOST_UNPACKED / 1e6:,.0f} MB. "
            "Save the worksheet as CSV."
        )
    if archive and ods.CONTENT in archive.namelist():
        markups = ods.markups(file, archive)  # first, since calamine reads all of an .ods as it opens it
        book = CalamineWorkbook.from_filelike(BytesIO(raw))
        names, hidden = _chosen(file, book, wanted)
        prepared = {name: Prepared(markups[name], has_unread_merges=False) for name in names}
        return Contents(file, [_reading(book, name, prepared[name], is_ods=True) for name in names], hidden)
    book = CalamineWorkbook.from_filelike(BytesIO(raw))
    names, hidden = _chosen(file, book, wanted)
    prepared = dict.fromkeys(names, Prepared())
    if archive and xlsx.INDEX in archive.namelist():
        edited, prepared = xlsx.prepare(archive, names)
        edited.seek(0)
        book = CalamineWorkbook.from_filelike(edited)
    return Contents(file, [_reading(book, name, prepared[name], is_ods=False) for name in names], hidden)


def _chosen(file: str, book: CalamineWorkbook, wanted: str | None) -> tuple[list[str], list[str]]:
    """Name the worksheets to read, and those that are passed over for being hidden."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if wanted is None:
        hidden = [sheet.name for sheet in sheets if sheet.visible != SheetVisibleEnum.Visible]
        return [name for name in names if name not in hidden], hidden
    matches = [wanted] if wanted in names else [name for name in names if key_of(name) == key_of(wanted)]
    if not matches:
        raise InputError(f"{file} has no sheet {wanted!r}. Its sheets are {listed(names)}.")
    return matches, []


def _reading(book: CalamineWorkbook, name: str, prepared: Prepared, *, is_ods: bool) -> Reading:
    sheet = book.get_sheet_by_name(name, load_merged_cells=prepared.has_unread_merges)
    if sheet.start is None:
        return Reading(lambda: iter(()), Worksheet(name, (), prepared.markup))
    # Calamine leaves out the empty columns on the left, but not the empty rows on top.
    columns = prepared.columns[sheet.start[1] :][: sheet.width]
    rows: Rows = {}
    all_rows = cast("Iterator[list[object]]", sheet.iter_rows(preserve_errors=True))
    for number, cells in zip(prepared.rows, all_rows, strict=False):
        if cells.count("") < len(cells):
            rows[number] = _plain(list(map(ods.with_duration, cells)) if is_ods else cells)
    markup = prepared.markup
    if prepared.has_unread_merges:
        merges = [
            Merge(range(top + 1, bottom + 2), range(left + 1, right + 2))
            for (top, left), (bottom, right) in sheet.merged_cell_ranges
        ]
        markup = markup._replace(merges=merges)
    _unmerge(rows, columns, markup.merges)
    while rows and not any(map(text_of, rows[next(reversed(rows))])):  # stray spaces do not lengthen the table
        rows.popitem()
    return Reading(lambda: iter(rows.items()), Worksheet(name, columns, markup))


def _plain(cells: list[object]) -> list[object]:
    """Turn all but numbers into text. Python would take TRUE and FALSE to equal the numbers 1 and 0."""
    if _PLAIN.issuperset(map(type, cells)):
        return cells
    return [cell if type(cell) in _PLAIN else _text(cell) for cell in cells]


def _text(cell: object) -> str:
    if isinstance(cell, datetime.date) and cell.year == 1900 and cell.month == 1:
        return text_of(datetime.datetime.fromisoformat(cell.isoformat()) - _DAY_ZERO)
    return text_of(getattr(cell, "value", cell))  # an error cell's value is its text


def _unmerge(rows: Rows, columns: Sequence[int], merges: Sequence[Merge]) -> None:
    """Give a merged cell's value to each of its rows, but only in its first column, since one visit is not two.

    A row with nothing of its own stays blank: it only makes the row above it taller.
    """
    numbers = list(rows)
    copies = []
    for merge in merges:
        covered_rows = numbers[_within(numbers, merge.rows)]
        covered = _within(columns, merge.columns)
        top = merge.rows[0]
        has_value = top in rows and merge.columns[0] in columns[covered]
        value = rows[top][covered.start] if has_value else ""
        for number in covered_rows:  # a covered cell may still hold what it did before it was merged
            rows[number][covered] = [""] * (covered.stop - covered.start)
        if has_value:
            rows[top][covered.start] = value
            copies += [(number, covered.start, value) for number in covered_rows[1:]]
    filled_rows = {number for number, _, _ in copies if any(map(text_of, rows[number]))}
    for number, place, value in copies:
        if number in filled_rows:
            rows[number][place] = value


def _within(rising: Sequence[int], span: range) -> slice:
    return slice(bisect_left(rising, span.start), bisect_left(rising, span.stop))
