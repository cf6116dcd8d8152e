"""Reading the platforms that a cell names, and refusing what could be read two ways."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from forage_envs.errors import InputError, listed
from forage_envs.worlds.platforms import PlatformArray
from irl.data.sheets.arrays import is_pentagon
from irl.data.sheets.cells import key_of, without_decimals

_BETWEEN = r"\s,;>→\-–—|.'\"="
_DATE = re.compile(
    r"\d{1,2}([-/.])\d{1,2}\1(19|20)\d\d.*|(19|20)\d\d([-/.])\d{1,2}\4\d{1,2}\b.*|\d{1,2}/\d{1,2}(/\d+)?"
)
_MONTH = re.compile(r"(\d+[-. ]+)?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*([-. ,]+\d+)*")
_ROUNDED = re.compile(r"\d([.,]\d+)?e\+\d+|\d[.,]\d+e\d+")
_AS_TEXT = "Retype it in a column formatted as text."


class Route(NamedTuple):
    visits: tuple[int, ...]
    set_aside: tuple[str, ...] = ()


class Vocabulary:
    """An array's platform names, and the codes or patterns to set aside. Letter case is ignored.

    The pentagon's platforms also answer to 1 to 5, but only if the user has said where the food is.
    """

    def __init__(self, array: PlatformArray, ignore: Sequence[str] = (), food_is_known: bool = True) -> None:
        self.names = array.names
        self.platforms = {key_of(name): i for i, name in enumerate(array.names)}
        self.patterns = [key_of(code) for code in ignore]
        self._digits = {str(i + 1): i for i in range(5)} if is_pentagon(array) else {}
        self._refused = set() if food_is_known else set(self._digits)
        self.platforms |= self._digits
        if both := [code for code in ignore if key_of(code) in self.platforms]:
            raise InputError(f"{both[0]!r} is a platform, so it cannot be ignored.")
        self._words = {*self.platforms, *filter(None, self.patterns)}
        self._sizes = {len(word) for word in self._words}
        longest_first = sorted(self._words, key=len, reverse=True)
        whole = [re.escape(word) + f"(?![^{_BETWEEN}])" for word in longest_first if re.search(f"[{_BETWEEN}]", word)]
        self._tokens = re.compile("|".join([*whole, f"[^{_BETWEEN}]+"]))
        self._any_word = re.compile("|".join(map(re.escape, longest_first)))
        self._any_platform = re.compile("|".join(re.escape(word) for word in longest_first if word in self.platforms))

    def visit(self, text: str) -> Route:
        """A cell that holds one platform at most."""
        word = key_of(text)
        if word not in self.platforms:
            word = self._without_decimals(word.removeprefix("'"))
        if word and word not in self.platforms and not self.ignores(word):
            raise self.unknown(text)
        return self._route([word] if word else [])

    def route(self, text: str) -> Route:
        """A cell that holds a whole route, delimited or run together."""
        cell = self._without_decimals(text.casefold())
        if cell not in self._words:
            self._refuse_damage(cell, text)
        tokens = self._tokens.findall(cell)
        if len(tokens) > 1 and all(token in self._words for token in tokens):
            return self._route(tokens)
        return self._route([word for token in tokens for word in self._split(token, text)])

    @property
    def longest(self) -> int:
        return max(self._sizes)

    def is_alias(self, word: str) -> bool:
        return word in self._digits

    def ignores(self, word: str) -> bool:
        """A bare ? or * is itself, since as a pattern it would hide every slip."""
        return any(word == pattern or (pattern.strip("?*") and fnmatchcase(word, pattern)) for pattern in self.patterns)

    def unknown(self, code: str) -> InputError:
        return InputError(
            f"unknown platform {code!r}. The platforms are {listed(self.names, 64)}. "
            f"If it is not a platform, set it aside with --ignore {code!r}; patterns such as '10*' work too."
        )

    def number(self, word: str) -> int:
        if word in self._refused:
            raise InputError(
                "the pentagon's platforms are given as digits, which do not say where the banana was. "
                "Name its column with --bait, or give the food with --food, such as --food 1,1,1,1,1."
            )
        return self.platforms[word]

    def _route(self, words: Sequence[str]) -> Route:
        visits = tuple(self.number(word) for word in words if word in self.platforms)
        return Route(visits, tuple(word for word in words if word not in self.platforms))

    def _without_decimals(self, cell: str) -> str:
        return cell if "0" in self.platforms else without_decimals(cell)

    def _refuse_damage(self, cell: str, text: str) -> None:
        if _DATE.fullmatch(cell) or (
            _MONTH.fullmatch(cell) and not self._any_platform.match(cell.lstrip("0123456789-. "))
        ):
            raise InputError(f"a spreadsheet has turned the route into a date, {text!r}. {_AS_TEXT}")
        if _ROUNDED.fullmatch(cell) or re.fullmatch(r"\d{15}0+", cell):
            raise InputError(
                f"a spreadsheet has rounded the route to {text!r}, and its last visits are lost. {_AS_TEXT}"
            )
        if re.fullmatch(r"-\d+|\d+\.\d+", cell):
            raise InputError(f"a spreadsheet has read the route as the number {text!r}. {_AS_TEXT}")
        if "0" in self.platforms and re.fullmatch("[1-9]+", cell):
            raise InputError(f"{text!r} is ambiguous: a spreadsheet drops a leading platform 0. Delimit the visits.")

    def _split(self, token: str, text: str) -> list[str]:
        if self._sizes == {1} and self._words.issuperset(token):
            return list(token)
        found = _segmentations(token, self._words)
        if not found and self.ignores(token):
            return [token]
        if not found:
            strange = [piece for piece in self._any_word.split(token) if piece]
            if unknown := [piece for piece in strange if not self.ignores(piece)]:
                # Within a word or a delimited route the whole token is the code; in a run of digits, the odd piece.
                run = token[0].isdigit() and len(self._tokens.findall(text)) == 1
                code = unknown[0] if run else token
                raise self.unknown(match[0] if (match := re.search(re.escape(code), text, re.IGNORECASE)) else code)
            found = _segmentations(token, self._words | set(strange))
        if len(found) > 1:
            either = " or ".join(repr(" ".join(words)) for words in found)
            raise InputError(f"{token!r} is ambiguous: it could be {either}. Delimit the visits, as in 1-2-12.")
        return found[0]


def _segmentations(token: str, words: set[str]) -> list[list[str]]:
    """Up to two ways to spell the token in these words."""
    sizes = sorted({len(word) for word in words})
    # Each way is a linked list, last word first, so that a long token costs linear time.
    ways: list[list] = [[None]] + [[] for _ in token]
    for end in range(1, len(token) + 1):
        for size in sizes:
            if size <= end and (word := token[end - size : end]) in words:
                ways[end] = (ways[end] + [(word, before) for before in ways[end - size]])[:2]
    found = []
    for way in ways[-1]:
        spelling = []
        while way:
            word, way = way
            spelling.append(word)
        found.append(spelling[::-1])
    return found
