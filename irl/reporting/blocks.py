"""The pieces of a report, and the two ways to make their HTML. Both escape users' text."""

import io
import warnings
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import matplotlib
from matplotlib.figure import Figure

from irl.display import Shown

PICTURE_STYLE: dict[Any, object] = {
    "svg.fonttype": "none",  # text stays text, so the viewer's fonts draw any script that Matplotlib's lack
    "svg.hashsalt": "forage-irl",
    "pdf.fonttype": 42,  # TrueType, since many journals refuse the default, Type 3
}
MISSING_LETTER = "Glyph"  # how Matplotlib's warning about one begins

_NO_METADATA = {"Creator": None, "Date": None, "Format": None, "Type": None}

Subject = Literal["distribution", "effects", "groups", "individuals", "maps", "moves", "profile", "routes"]


class Picture(NamedTuple):
    """A figure, and what to call its file."""

    subject: Subject
    figure: Figure
    parameter: str = ""  # if each has a picture of its own; may hold users' text


class Block(NamedTuple):
    """Pictures and then tables, with plain text above and below them."""

    html: str = ""  # already escaped
    heading: str = ""
    caption: str = ""
    pictures: Sequence[Picture] = ()
    is_long: bool = False  # whether its table scrolls within the page


class Section(NamedTuple):
    """Blocks under one heading."""

    heading: str
    blocks: list[Block]
    prefix: str = ""  # of the names of its pictures' files


def untitled(result: Shown) -> str:
    """Give a result's HTML without its title, for a place that has a heading already."""
    return result.display()._replace(title="").html()


def svg(figure: Figure) -> str:
    """Give a figure as an element of the page. The same figure always gives the same text."""
    buffer = io.StringIO()
    with matplotlib.rc_context(PICTURE_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", MISSING_LETTER)
        figure.savefig(buffer, format="svg", metadata=_NO_METADATA)
    document = buffer.getvalue()
    return document[document.index("<svg") :]  # without the XML prologue
