"""The codes in routes that are not platforms' names: those to ignore, and those to read as something else."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum
from fnmatch import fnmatchcase

from forage_envs.errors import InputError, listed
from irl.data.sheets.table.cells import is_missing, key_of, text_of

UNKNOWN_MARK = "?"  # what a code is recoded as, if it stood for a visit whose platform is not known
_WORDS_FOR_UNKNOWN = ("x", "unk")  # beside the usual words for a missing value


class Meaning(IntEnum):
    """What a code stands for, if not for a known platform. Platforms are numbered from 0, so these are negative."""

    NO_VISIT = -1
    UNKNOWN_VISIT = -2
    UNKNOWN_BEFORE_A_VISIT = -3  # such as NA, which also pads a short route
    UNKNOWN_BETWEEN_VISITS = -4  # such as 99, which may also mark a route's start or end


class Codes:
    """The user's `ignore` and `recode`, with each code in the form that `key_of` gives.

    Attributes:
        ignored: The codes and patterns to set aside.
        recoded: What each code is read as: a platform's name, `UNKNOWN_MARK`, or "" for no visit.
    """

    def __init__(self, ignore: Sequence[str] = (), recode: Mapping[str, object] | None = None) -> None:
        if not isinstance(recode, Mapping | None):
            raise InputError(f"recode must be a dict such as {{'1*': 1}}, not {recode!r}.")
        self.ignored = [key_of(code) for code in ignore]
        self.recoded: dict[str, str] = {}
        for code, meaning in (recode or {}).items():
            if not key_of(code):
                raise InputError("An empty cell cannot be recoded.")
            if key_of(self.recoded.setdefault(key_of(code), text_of(meaning))) != key_of(meaning):
                raise InputError(f"{code!r} is recoded in two ways. Letter case does not tell codes apart.")
        # A bare ? or * stands for itself, since as a pattern it would hide every slip.
        self._patterns = [code for code in self.ignored if code.strip("?*")]

    def ignores(self, word: str) -> bool:
        """Say whether the user has set this code aside."""
        return word in self.ignored or any(fnmatchcase(word, pattern) for pattern in self._patterns)

    def describe(self) -> list[str]:
        """Say what was recoded, if anything was."""
        words = {UNKNOWN_MARK: "an unknown visit", "": "no visit"}
        changes = [f"{code!r} as {words.get(meaning, meaning)}" for code, meaning in self.recoded.items()]
        return [f"Recoded: {listed(changes)}."] if changes else []


def meaning_by_look(code: str, platforms: Iterable[str]) -> Meaning:
    """Judge whether a code that was set aside stood for a visit."""
    without_marks = re.sub(r"^\W+|\W+$", "", code)
    if UNKNOWN_MARK in code or without_marks in platforms:
        return Meaning.UNKNOWN_VISIT
    if is_missing(code) or code in _WORDS_FOR_UNKNOWN:
        return Meaning.UNKNOWN_BEFORE_A_VISIT
    if _shape(code) != code and _shape(code) in map(_shape, platforms):
        return Meaning.UNKNOWN_BETWEEN_VISITS
    return Meaning.NO_VISIT


def about_codes_set_aside(codes: Iterable[Sequence[str]], n_trials: Iterable[int]) -> list[str]:
    """Say how often each code was set aside, if any was, given each record's codes and its number of trials."""
    totals: Counter[str] = Counter()
    for codes_of_record, count in zip(codes, n_trials, strict=True):
        for code in codes_of_record:
            totals[code] += count
    if not totals:
        return []
    return [f"Codes set aside: {listed(f'{code!r} ×{total:,}' for code, total in totals.most_common())}."]


def _shape(name: str) -> str:
    """Give what numbered names such as C1 and C12 have in common."""
    return re.sub(r"\d+", "#", name)
