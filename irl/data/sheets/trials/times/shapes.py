"""Texts that differ only in their digits, so that one regular expression serves for any number of them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from forage_envs.layout import Array
from irl.data.sheets.table.columns import places_by_code

_MINUS = "\u2212"


class Shape(NamedTuple):
    """The texts of one shape.

    Attributes:
        pattern: Any of them with 0 for every digit, such as "00:00 PM".
        places: Where they are in the list of all texts.
        characters: A row of ASCII codes for each.
    """

    pattern: str
    places: Array
    characters: Array

    def integers(self, columns: Iterable[int]) -> Array:
        """Give the whole number that the digits in these columns spell in each text, or 0 if there are none."""
        numbers = np.zeros(len(self.places), np.int64)
        for column in columns:
            numbers *= 10
            numbers += self.characters[:, column] - ord("0")
        return numbers


def shapes_of(texts: Sequence[str]) -> list[Shape]:
    """Group texts, which hold no line ends, by their shape. An empty text has none."""
    lines = "\n".join(texts).replace(_MINUS, "-") + "\n"
    characters = np.frombuffer(lines.encode("ascii", errors="replace"), np.uint8)
    ends = np.flatnonzero(characters == ord("\n"))
    starts = np.append(0, ends[:-1] + 1)
    lengths = ends - starts
    shapes: list[Shape] = []
    for places in places_by_code(lengths).values():
        width = lengths[places[0]]
        if width:
            windows = np.lib.stride_tricks.sliding_window_view(characters, width)
            shapes += _shapes_of_one_length(places, windows[starts[places]])
    return shapes


def _shapes_of_one_length(places: Array, characters: Array) -> Iterator[Shape]:
    digits = characters - ord("0")
    digits *= digits < 10  # any other character gives more, since bytes wrap round
    patterns = (characters - digits).view(f"V{characters.shape[1]}").ravel()
    # Neighbours mostly share a shape, so only the first of each run is looked up.
    begins_run = np.append(True, patterns[1:] != patterns[:-1])
    distinct, shape_of_run = np.unique(patterns[begins_run], return_inverse=True)
    shape_of_text = shape_of_run[np.cumsum(begins_run) - 1]
    for pattern, chosen in zip(distinct, places_by_code(shape_of_text).values(), strict=True):
        yield Shape(pattern.tobytes().decode(), places[chosen], characters.take(chosen, axis=0))
