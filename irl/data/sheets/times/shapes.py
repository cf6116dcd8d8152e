"""Texts that differ only in their digits, so that one regular expression serves for any number of them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from forage_envs.layout import Array

_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"000000000")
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
    """Group texts by their shape. They hold no line ends."""
    import pandas as pd

    lines = "\n".join(texts).replace(_MINUS, "-").encode("ascii", errors="replace")
    codes, patterns = pd.factorize(np.array(lines.translate(_DIGITS_TO_ZERO).split(b"\n"), dtype=object))
    line_lengths = np.array([len(pattern) + 1 for pattern in patterns])[codes]
    starts = np.cumsum(line_lengths) - line_lengths
    characters = np.frombuffer(lines, np.uint8)

    shapes = []
    places_by_shape = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    for pattern, places in zip(patterns, places_by_shape, strict=True):
        windows = np.lib.stride_tricks.sliding_window_view(characters, len(pattern))
        shapes.append(Shape(pattern.decode(), places, windows[starts[places]]))
    return shapes
