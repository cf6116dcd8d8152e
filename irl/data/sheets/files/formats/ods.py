"""What calamine does not tell of an .ods workbook: what is merged or hidden, and how far its cells reach."""

import datetime
import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from forage_envs.errors import InputError
from irl.data.sheets.files.formats.rows import Markup, Merge, column_letters

CONTENT = "content.xml"

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_DURATION = re.compile(r"PT(\d+)H(\d+)M([\d.]+)S")
_MOST_CELLS = 50_000_000  # calamine takes 32 bytes for each, empty or not


def markups(file: str, archive: ZipFile) -> dict[str, Markup]:
    """Give the markup of each worksheet, by name."""
    tables = ElementTree.fromstring(archive.read(CONTENT)).iterfind(f".//{{*}}spreadsheet/{_TABLE}table")
    return {table.attrib[f"{_TABLE}name"]: _markup(file, table) for table in tables}


def with_duration(cell: object) -> object:
    """Read a duration of a day or more, which calamine leaves as it is stored."""
    duration = _DURATION.fullmatch(cell) if isinstance(cell, str) else None
    if not duration:
        return cell
    hours, minutes, seconds = map(float, duration.groups())
    return datetime.timedelta(hours=hours, minutes=minutes, seconds=seconds)


def _markup(file: str, table: Element) -> Markup:
    rows = _numbered(list(table.iter(f"{_TABLE}table-row")), "rows")
    columns = _numbered(list(table.iter(f"{_TABLE}table-column")), "columns")
    merges = []
    width = 0
    for row, row_numbers in rows:
        for cell, column_numbers in _numbered(list(row), "columns"):
            if len(cell):
                width = max(width, column_numbers[-1])
                _require_few_cells(file, table, row_numbers[-1], width)
            n_rows, n_columns = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
            if n_rows > 1 or n_columns > 1:
                top, left = row_numbers[0], column_numbers[0]
                merges.append(Merge(range(top, top + n_rows), range(left, left + n_columns)))
    return Markup(_hidden(rows), _hidden(columns), merges)


def _numbered(elements: list[Element], unit: str) -> list[tuple[Element, range]]:
    """Give each element the rows or the columns that it stands for."""
    numbered = []
    start = 1
    for element in elements:
        stop = start + _count(element, f"{unit}-repeated")
        numbered.append((element, range(start, stop)))
        start = stop
    return numbered


def _count(element: Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))


def _hidden(numbered: list[tuple[Element, range]]) -> set[int]:
    runs = [numbers for element, numbers in numbered if element.get(f"{_TABLE}visibility", "visible") != "visible"]
    return set().union(*runs)


def _require_few_cells(file: str, table: Element, height: int, width: int) -> None:
    if height * width > _MOST_CELLS:
        raise InputError(
            f"Sheet {table.get(f'{_TABLE}name')!r} of {file} has cells as far as row {height} and column "
            f"{column_letters(width)}. Delete any stray ones, or save it as .xlsx."
        )
