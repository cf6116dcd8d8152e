"""A report's pictures as files, under names that are safe on every system."""

import os
import re
import warnings
from collections.abc import Iterable
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import BinaryIO, NamedTuple, get_args

import matplotlib

from forage_envs.files import GLANCE, MAKER, Kind, begins_with, replacing
from irl.reporting.blocks import MISSING_LETTER, PICTURE_STYLE, Picture, Subject
from irl.reporting.contents import Contents

_DOTS_PER_INCH = 300  # what journals ask for
_LONGEST_PART = 100  # bytes of a group's name, and of a picture's; a file name may have 255

# Each pattern finds the creator's name just where Matplotlib puts it, since a document that merely includes one of
# the pictures may hold that name too.
_PNG_OPENING = rf"\x89PNG.{{,200}}tEXtCreator\x00{MAKER}"
_SVG_OPENING = rf"<\?xml[^<]*<!DOCTYPE[^<]*<svg[^<]*<metadata>.{{,1000}}<dc:title>{MAKER}<"
_PDF_ENDING = rf"/Creator \({MAKER}\)[^>]*>>\s*endobj\s*xref[^%]*%%EOF\s*\Z"


def _is_our_pdf(file: BinaryIO) -> bool:
    size = file.seek(0, os.SEEK_END)
    file.seek(max(size - GLANCE, 0))
    return re.search(_PDF_ENDING.encode(), file.read()) is not None


PICTURES = {
    "png": Kind(f"a picture from {MAKER}", begins_with(_PNG_OPENING)),
    "svg": Kind(f"a picture from {MAKER}", begins_with(_SVG_OPENING)),
    "pdf": Kind(f"a picture from {MAKER}", _is_our_pdf),
}


class SavedPictures(NamedTuple):
    """How many pictures were saved, and whether the font lacked any letter in them."""

    n_pictures: int
    lacks_letters: bool


def may_name_a_picture(path: Path, file_format: str) -> bool:
    """Say whether a picture could be given this name. Which ones are drawn is known only after the fit."""
    words = path.stem.casefold().split("-")
    return path.suffix.casefold() == f".{file_format}" and any(subject in words for subject in get_args(Subject))


def write_pictures(contents: Contents, folder: Path, file_format: str, pending: ExitStack) -> SavedPictures:
    """Save the pictures, which take their places when `pending` closes."""
    placed = [
        (section.prefix, picture)
        for section in contents.sections
        for block in section.blocks
        for picture in block.pictures
    ]
    stems = _distinct(_stem(prefix, picture) for prefix, picture in placed)
    paths = [folder / f"{stem}.{file_format}" for stem in stems]
    with matplotlib.rc_context(PICTURE_STYLE), warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", MISSING_LETTER)
        for path, (_, picture) in zip(paths, placed, strict=True):
            scratch = pending.enter_context(replacing(path, PICTURES[file_format]))
            picture.figure.savefig(scratch, format=file_format, dpi=_DOTS_PER_INCH, metadata={"Creator": MAKER})
    lacks_letters = file_format != "svg" and any(str(warning.message).startswith(MISSING_LETTER) for warning in caught)
    return SavedPictures(len(paths), lacks_letters)


def _stem(prefix: str, picture: Picture) -> str:
    parts = [_safe(prefix), _safe(f"{picture.subject} {picture.parameter}")]
    return "-".join(filter(None, parts))


def _safe(name: str) -> str:
    """Keep only the letters and digits, of any script, with a hyphen between words."""
    words = "-".join(re.findall(r"\w+", name))
    return words.encode()[:_LONGEST_PART].decode(errors="ignore").rstrip("-")


def _distinct(stems: Iterable[str]) -> list[str]:
    """Number any name that is taken. Many systems ignore letter case."""
    chosen: dict[str, str] = {}
    for stem in stems:
        numbered = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        free = next(name for name in numbered if name.casefold() not in chosen)
        chosen[free.casefold()] = free
    return list(chosen.values())
