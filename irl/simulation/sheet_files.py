"""The file of a simulated sheet. Its checksum tells it from a real sheet, and from one that has been edited since."""

import csv
import io
import re
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import BinaryIO

from forage_envs.errors import InputError
from forage_envs.files import GLANCE, Kind, PathLike, replacing, require_writable
from irl.data.sheets.table.cells import as_text_cell

Cell = str | float

_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_ENCODING = "utf-8-sig"  # Excel needs the byte-order mark

# The checksum is that of the file with zeros in its place. Its letters keep a spreadsheet from taking it for a number.
_BLANK_CHECKSUM = "crc-00000000"
_FIRST_CHECKSUM = re.compile(rb"[^\n]*checksum.data\r\n[^\n]*(crc-[0-9a-f]{8}).simulated\r\n")


def _checksum(blocks: Iterable[bytes]) -> bytes:
    crc = 0
    for block in blocks:
        crc = zlib.crc32(block, crc)
    return f"crc-{crc:08x}".encode()


def _is_untouched(file: BinaryIO) -> bool:
    opening = _FIRST_CHECKSUM.match(file.read(GLANCE))
    if opening is None:
        return False
    stated = opening[1]
    file.seek(0)
    blocks = iter(lambda: file.read(GLANCE) + file.readline(GLANCE), b"")  # each ends with a whole row
    return _checksum(block.replace(stated, _BLANK_CHECKSUM.encode()) for block in blocks) == stated


SIMULATED_SHEET = Kind("a simulated sheet whose checksum shows it to be unedited", _is_untouched)


def require_place_for_sheet(path: PathLike) -> None:
    """Refuse a name that is not a sheet's, or a file that must be kept."""
    if Path(path).suffix.lower() not in _DELIMITERS:
        raise InputError(f"Simulated sheets are written as .csv or .tsv, not as {Path(path).name}.")
    require_writable(path, SIMULATED_SHEET)


def write_simulated(path: PathLike, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """Write numbered rows, each with the sheet's checksum and marked as simulated."""
    require_place_for_sheet(path)
    text = io.StringIO()
    writer = csv.writer(text, delimiter=_DELIMITERS[Path(path).suffix.lower()])
    writer.writerow(["trial", *header, "checksum", "data"])
    for number, row in enumerate(rows, start=1):
        writer.writerow([number, *map(_as_cell, row), _BLANK_CHECKSUM, "simulated"])
    content = text.getvalue().encode(_ENCODING)
    with replacing(path, SIMULATED_SHEET) as scratch:
        scratch.write_bytes(content.replace(_BLANK_CHECKSUM.encode(), _checksum([content])))


def _as_cell(value: Cell) -> Cell:
    return as_text_cell(value) if isinstance(value, str) else value
