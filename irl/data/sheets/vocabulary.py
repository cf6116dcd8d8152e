"""The words that may stand in a route: an array's platforms, and the codes that the user sets aside."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from forage_envs.errors import InputError, listed
from forage_envs.worlds.platforms import PlatformArray
from irl.data.sheets.arrays import is_pentagon, numbered
from irl.data.sheets.cells import key_of

_DELIMITERS = r"\s,;>→\-–—|.'\"="  # as the inside of a character class
_MOST_PLATFORMS_LISTED = 64


class Vocabulary:
    """The words of one array. A word is in the form that `key_of` gives, so letter case is ignored.

    Args:
        array: The platforms.
        ignore: The codes or patterns to set aside.
        food_is_known: Whether the user has said where the food is. The pentagon's platforms also answer to the
            aliases 1 to 5, but only then.

    Attributes:
        names: The platforms' names, as the array spells them.
        platforms: The number of the platform that each name or alias stands for.
        aliases: The words that stand for a platform without being its name.
        words: The platforms, the aliases and the codes to set aside.
        lengths: The lengths that those words have.
    """

    def __init__(self, array: PlatformArray, ignore: Sequence[str] = (), food_is_known: bool = True) -> None:
        self.names = array.names
        self.aliases = numbered(array).names if is_pentagon(array) else ()
        self.platforms = {key_of(name): number for number, name in enumerate(array.names)}
        self.platforms |= {alias: number for number, alias in enumerate(self.aliases)}
        for code in ignore:
            if key_of(code) in self.platforms:
                raise InputError(f"{code!r} is a platform, so it cannot be ignored.")
        self._food_is_known = food_is_known
        self._ignored = [key_of(code) for code in ignore]
        # A bare ? or * stands for itself, since as a pattern it would hide every slip.
        self._ignored_patterns = [code for code in self._ignored if code.strip("?*")]
        self.words = {*self.platforms, *filter(None, self._ignored)}
        self.lengths = {len(word) for word in self.words}

        self._token = _token_pattern(self.words)
        self._any_word = re.compile("|".join(map(re.escape, _longest_first(self.words))))

    def number(self, word: str) -> int:
        """Give the number of the platform that a word stands for."""
        if not self._food_is_known and word in self.aliases:
            raise InputError(
                "the pentagon's platforms are given as digits, which do not say where the banana was. "
                "Name its column with --bait, or give the food with --food, such as --food 1,1,1,1,1."
            )
        return self.platforms[word]

    def ignores(self, word: str) -> bool:
        """Say whether the user has set this code aside."""
        return word in self._ignored or any(fnmatchcase(word, pattern) for pattern in self._ignored_patterns)

    def tokens(self, text: str) -> list[str]:
        """Split a text at its delimiters, except for those within a word such as "big oak"."""
        return self._token.findall(text)

    def leftovers(self, token: str) -> list[str]:
        """Give the pieces of a token that remain when every word is taken out."""
        return [piece for piece in self._any_word.split(token) if piece]

    def unknown(self, code: str) -> InputError:
        """Make the error for a code that is neither a platform nor set aside."""
        return InputError(
            f"unknown platform {code!r}. The platforms are {listed(self.names, _MOST_PLATFORMS_LISTED)}. "
            f"If it is not a platform, set it aside with --ignore {code!r}; patterns such as '10*' work too."
        )


def about_codes_set_aside(codes: Iterable[Sequence[str]], n_trials: Iterable[int]) -> list[str]:
    """Say how often each code was set aside, if any was, given each record's codes and its number of trials."""
    totals: Counter[str] = Counter()
    for codes_of_record, count in zip(codes, n_trials, strict=True):
        for code in codes_of_record:
            totals[code] += count
    if not totals:
        return []
    return [f"Codes set aside: {listed(f'{code!r} ×{total:,}' for code, total in totals.most_common())}."]


def _token_pattern(words: Iterable[str]) -> re.Pattern[str]:
    other_character = f"[^{_DELIMITERS}]"
    with_delimiter = [word for word in _longest_first(words) if re.search(f"[{_DELIMITERS}]", word)]
    whole_words = [f"{re.escape(word)}(?!{other_character})" for word in with_delimiter]
    return re.compile("|".join([*whole_words, f"{other_character}+"]))


def _longest_first(words: Iterable[str]) -> list[str]:
    """Order words for a regular expression, which takes the first alternative that fits."""
    return sorted(words, key=len, reverse=True)
