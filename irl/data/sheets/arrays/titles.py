"""The headers under which an array file may keep its names, coordinates and food."""

import re
from collections.abc import Callable
from typing import NamedTuple

from irl.data.sheets.files.header import Synonyms
from irl.data.sheets.table.cells import key_of

METRES = "metres"
PIXELS = "pixels"
DEGREES = "degrees"

# The patterns are matched against a title in lower case, without its unit, spaces and punctuation.
_UNITS = {
    METRES: "m|meters?|metres?",
    "centimetres": "cm|centimeters?|centimetres?",
    "millimetres": "mm|millimeters?|millimetres?",
    "kilometres": "km|kilometers?|kilometres?",
    "inches": "in|inch|inches",
    "feet": "ft|foot|feet",
    "yards": "yd|yards?",
    PIXELS: "px|pix|pixels?",
    DEGREES: "°|dd|deg|degrees?",
}
_PLACE = "platform|site|flower|feeder|station|patch|tree|plant|location|point|waypoint|target|node|well|hole|box"
_LABEL = "id|name|label|code|number|num|no|nr"
_FILLER = "(?:coord|coordinate|pos|position|location|point|site|utm|gps|decimal|wgs84)*"
# Each kind of coordinates, in order of precedence, with its patterns for x and for y.
_AXES = {
    "plain": ("x", "y"),
    "grid": ("easting|east|utme", "northing|north|utmn"),
    "geographic": ("longitude|long|lon|lng", "latitude|lat"),
}
_FOOD = re.compile(r"food( amount)?( ?\(.*\))?")
_LIKE_FOOD = re.compile(
    "food|bait|reward|amount|quantity|qty|value|quality|payoff|sucrose|sugar|nectar|pollen|fruit|crop|seed|pellet|"
    "volume|conc|energy|calor|kcal|mass|weight|grams"
)


class Axis(NamedTuple):
    """A column of coordinates.

    Attributes:
        title: Its header.
        kind: "plain", "grid" or "geographic".
        number: 0 for x, and 1 for y.
        unit: The unit that the header states or implies, if any.
    """

    title: str
    kind: str
    number: int
    unit: str | None


def unit_of(title: str) -> str | None:
    """Give the unit that a header ends with, if any."""
    last_word = "".join(_words(title)[-1:])
    return next((unit for unit, pattern in _UNITS.items() if re.fullmatch(pattern, last_word)), None)


def axis_of(title: str) -> Axis | None:
    """Read a header such as `x`, `X_cm`, `Easting (m)` or `lat`."""
    words = _words(title)
    if words[-2:-1] == ["in"]:  # as in "x in cm"
        del words[-2]
    unit = unit_of(title)
    stem = "".join(words[:-1] if unit else words)
    for kind, patterns in _AXES.items():
        for number, pattern in enumerate(patterns):
            if re.fullmatch(f"{_FILLER}(?:{pattern}){_FILLER}", stem):
                return Axis(title, kind, number, unit or (DEGREES if kind == "geographic" else None))
    return None


def pairs_of_axes(titles: list[str]) -> list[list[Axis]]:
    """Gather the columns of each kind of coordinates that has both an x and a y, in order of precedence."""
    axes = sorted(filter(None, map(axis_of, titles)), key=lambda axis: axis.number)
    standard = [axis for axis in axes if key_of(axis.title) in ("x", "y")]
    kinds = [standard, *([axis for axis in axes if axis.kind == kind] for kind in _AXES)]
    return [kind for kind in kinds if {axis.number for axis in kind} == {0, 1}]


def is_platform_title(title: str) -> bool:
    """Say whether a header names what the platforms are, as `flower` and `Site ID` do, and `id` does not."""
    return bool(re.fullmatch(f"(?:{_PLACE})(?:{_LABEL})?", "".join(_words(title))))


def may_be_food(title: str) -> bool:
    """Say whether a header has a word that people use for food or its amount."""
    return bool(_LIKE_FOOD.search(key_of(title)))


def _is_name(title: str) -> bool:
    return is_platform_title(title) or bool(re.fullmatch(_LABEL, "".join(_words(title))))


def _is_axis(number: int) -> Callable[[str], bool]:
    def fits(title: str) -> bool:
        axis = axis_of(title)
        return axis is not None and axis.number == number

    return fits


def _words(title: str) -> list[str]:
    return re.findall(r"[^\W_]+|°", key_of(title))


NAME = Synonyms("platform").accepting(_is_name)
X = Synonyms("x").accepting(_is_axis(0))
Y = Synonyms("y").accepting(_is_axis(1))
FOOD = Synonyms("food").accepting(lambda title: bool(_FOOD.fullmatch(key_of(title).replace("_", " "))))
