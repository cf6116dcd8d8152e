"""What calamine does not tell of an .xlsx workbook, and two edits to its XML without which calamine would misread it.

Calamine takes a formula with no stored value for an empty cell. It also holds every cell up to the last row and the
last column, so one space in the far corner would need 500 GB. Regular expressions find both, since an XML parser in
Python takes several times as long as calamine does.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from io import BytesIO
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

from irl.data.sheets.files.formats.rows import Markup, column_letters, column_number
from irl.data.sheets.table.errors import UNCALCULATED

INDEX = "xl/workbook.xml"
_LINKS = "xl/_rels/workbook.xml.rels"

_PREFIX = re.compile(r"<(\w+:)sheetData\b")  # some programs write <x:row> for <row>
_ATTRIBUTE = re.compile(r"""(\w+)=["']([^"']*)""")
_HIDDEN = re.compile(r"""hidden=["'](?:1|true)""")
_FORMULA = re.compile(r"<f[ >/]")
_FORMULA_ALONE = re.compile(r"<c\b([^>]*)>\s*<f\b[^>]*(?:/>|>[^<]*</f>)\s*(<v\s*/>|<v></v>)?\s*</c>")
_COLUMN = re.compile(r""" r=["']([A-Z]+)""")
_ROW = re.compile(r"""<row [^>]*?\br=["'](\d+)""")
_ADDRESS = re.compile(r""" r=["']([A-Z]+)(\d+)["']""")
_FILLED_CELL = re.compile(r"""<c [^>]*?\br=["']([A-Z]+)(\d+)[^>]*(?<!/)>""")
_CELL_WITHOUT_ADDRESS = re.compile(r"<c\b(?![^>]*\br=)")

_LEAST_CHARACTERS_IN_A_CELL = 10  # a filled one takes over 20, so a worksheet with fewer than this is mostly empty


class Prepared(NamedTuple):
    """What is known of a worksheet before calamine reads it."""

    markup: Markup = Markup()
    rows: Sequence[int] = range(1, 2**31)  # the true number of each row that calamine gives
    columns: Sequence[int] = range(1, 2**31)
    has_unread_merges: bool = True  # calamine reads the whole worksheet again to find them


def prepare(archive: ZipFile, names: Collection[str]) -> tuple[BytesIO, dict[str, Prepared]]:
    """Give a copy of the workbook that is fit for calamine to read these worksheets from, and what is known of each."""
    parts = _parts(archive)
    prepared = {}
    with ZipFile(copy := BytesIO(), "w") as edited:
        for name in names:
            xml = _without_prefix(archive.read(parts[name]).decode())
            markup = Markup(hidden_rows=set(_hidden_rows(xml)), hidden_columns=set(_hidden_columns(xml)))
            if _FORMULA.search(xml):
                xml = _FORMULA_ALONE.sub(_marked_as_uncalculated, xml)
            xml, prepared[name] = _closed_up(xml, Prepared(markup, has_unread_merges="<mergeCell" in xml))
            edited.writestr(parts[name], xml)
        for part in set(archive.namelist()) - set(parts.values()):
            if part.endswith((".xml", ".rels")):  # and so no pictures
                edited.writestr(part, archive.read(part))
    return copy, prepared


def _parts(archive: ZipFile) -> dict[str, str]:
    """Find the file in the archive that holds each worksheet."""
    targets = {link.attrib["Id"]: link.attrib["Target"] for link in ElementTree.fromstring(archive.read(_LINKS))}
    parts = {}
    for sheet in ElementTree.fromstring(archive.read(INDEX)).iterfind("{*}sheets/{*}sheet"):
        for key, value in sheet.items():
            if key.endswith("}id") and value in targets:
                parts[sheet.attrib["name"]] = "xl/" + targets[value].removeprefix("/").removeprefix("xl/")
    return parts


def _without_prefix(xml: str) -> str:
    prefix = _PREFIX.search(xml, endpos=xml.find("sheetData") + len("sheetData "))
    return xml.replace(f"<{prefix[1]}", "<").replace(f"</{prefix[1]}", "</") if prefix else xml


def _attributes(tag: str, xml: str) -> Iterator[dict[str, str]]:
    for element in re.finditer(rf"<{tag}\b([^>]*)>", xml):
        yield dict(_ATTRIBUTE.findall(element[1]))


def _hidden_rows(xml: str) -> Iterator[int]:
    if not _HIDDEN.search(xml):
        return
    number = 0
    for row in _attributes("row", xml):
        number = int(row.get("r", number + 1))
        if row.get("hidden") in ("1", "true"):
            yield number


def _hidden_columns(xml: str) -> Iterator[int]:
    for columns in _attributes("col", xml[: xml.find("<sheetData")]):
        if columns.get("hidden") in ("1", "true"):
            yield from range(int(columns["min"]), int(columns["max"]) + 1)


def _marked_as_uncalculated(cell: re.Match[str]) -> str:
    attributes = dict(_ATTRIBUTE.findall(cell[1]))
    if attributes.get("t") == "str" and cell[2]:  # it was calculated, and gave empty text
        return cell[0]
    address = f' r="{attributes["r"]}"' if "r" in attributes else ""
    return f'<c{address} t="str"><v>{UNCALCULATED}</v></c>'


def _closed_up(xml: str, sheet: Prepared) -> tuple[str, Prepared]:
    """Move the cells of a mostly empty worksheet up and left, over the rows and the columns that hold nothing."""
    last_row = _ROW.match(xml, pos=max(xml.rfind("<row "), 0))
    width = max(map(column_number, set(_COLUMN.findall(xml))), default=0)
    is_mostly_empty = last_row and int(last_row[1]) * width * _LEAST_CHARACTERS_IN_A_CELL > len(xml)
    if not is_mostly_empty or _CELL_WITHOUT_ADDRESS.search(xml):
        return xml, sheet
    filled = _FILLED_CELL.findall(xml)
    rows = sorted(map(int, {row for _, row in filled}))
    used_columns = set(map(column_number, {letters for letters, _ in filled}))
    # One empty column of each gap is kept, so that no cell gains a neighbour.
    columns = sorted(used_columns | {column + 1 for column in used_columns})
    new_row = {str(old): new for new, old in enumerate(rows, start=1)}
    new_column = {column_letters(old): column_letters(new) for new, old in enumerate(columns, start=1)}

    def moved(address: re.Match[str]) -> str:
        # A cell that is only formatted may land anywhere, since calamine passes over it.
        return f' r="{new_column.get(address[1], "A")}{new_row.get(address[2], 1)}"'

    return _ADDRESS.sub(moved, xml), sheet._replace(rows=rows, columns=columns)
