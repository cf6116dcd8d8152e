"""A report's pictures as files, under names that are safe on every system."""

import re
import warnings
from collections.abc import Iterable
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import NamedTuple

import matplotlib

from forage_envs.files import replacing
from irl.reporting.blocks import MISSING_LETTER, PICTURE_STYLE
from irl.reporting.contents import Contents

_DOTS_PER_INCH = 300  # what journals ask for
_LONGEST_PART = 100  # bytes of a group's name, and of a picture's; a file name may have 255


class SavedPictures(NamedTuple):
    """How many pictures were saved, and whether the font lacked any letter in them."""

    n_pictures: int
    lacks_letters: bool


def write_pictures(contents: Contents, folder: Path, file_format: str) -> SavedPictures:
    """Save every picture or none. A file of the same name is replaced."""
    placed = [
        (section.prefix, picture)
        for section in contents.sections
        for block in section.blocks
        for picture in block.pictures
    ]
    stems = _distinct("-".join(filter(None, [_safe(prefix), _safe(picture.name)])) for prefix, picture in placed)
    paths = [folder / f"{stem}.{file_format}" for stem in stems]
    with ExitStack() as files, matplotlib.rc_context(PICTURE_STYLE), warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", MISSING_LETTER)
        for path, (_, picture) in zip(paths, placed, strict=True):
            picture.figure.savefig(files.enter_context(replacing(path)), format=file_format, dpi=_DOTS_PER_INCH)
    lacks_letters = file_format != "svg" and any(str(warning.message).startswith(MISSING_LETTER) for warning in caught)
    return SavedPictures(len(paths), lacks_letters)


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
