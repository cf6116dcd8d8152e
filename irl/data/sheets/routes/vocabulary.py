"""The words that may stand in a route: an array's platforms, and the codes that the user names."""

import re
from collections.abc import Iterable

from forage_envs.errors import InputError, listed
from forage_envs.worlds.platforms import PlatformArray
from irl.data.sheets.arrays.finding import is_pentagon, numbered
from irl.data.sheets.routes.codes import UNKNOWN_MARK, Codes, Meaning, meaning_by_look
from irl.data.sheets.table.cells import key_of
from irl.data.sheets.table.problems import Fault

_DELIMITERS = r"\s,;>→\-–—|.'\"="  # as the inside of a character class
_MOST_PLATFORMS_LISTED = 24
_WHAT_TO_DO_WITH_A_CODE = (
    "If a code stood for a visit, give --recode 'CODE=PLATFORM', or 'CODE=?' if you do not know which. "
    "If not, set it aside with --ignore CODE; patterns such as '10*' work too."
)


class Vocabulary:
    """The words of one array. A word is in the form that `key_of` gives, so letter case is ignored.

    Args:
        array: The platforms.
        codes: What the user says of other codes.
        food_is_known: Whether the user has said where the food is. The pentagon's platforms also answer to the
            aliases 1 to 5, but only then.
        about_names: What to add on where the names came from, when a code is not one of them.

    Attributes:
        names: The platforms' names, as the array spells them.
        platforms: The number of the platform that each name, alias or recoded word stands for.
        aliases: The digits that stand for the pentagon's platforms.
        words: Those of the platforms, and the other codes that the user names.
        lengths: The lengths that those words have.
    """

    def __init__(
        self, array: PlatformArray, codes: Codes | None = None, food_is_known: bool = True, about_names: str = ""
    ) -> None:
        self._about_names = about_names
        self._codes = codes or Codes()
        self._food_is_known = food_is_known
        self.names = array.names
        self.aliases = numbered(array).names if is_pentagon(array) else ()
        own = {key_of(name): number for number, name in enumerate(array.names)}
        own |= {alias: number for number, alias in enumerate(self.aliases)}
        for code in self._codes.ignored:
            if code in own:
                raise InputError(f"{code!r} is a platform, so it cannot be ignored.")
        read_as = {word: word for word in own} | {code: key_of(name) for code, name in self._codes.recoded.items()}
        self.platforms = {word: own[name] for word, name in read_as.items() if name in own}
        self._digits_for_names = {word for word, name in read_as.items() if name in self.aliases}
        self.words = {*read_as, *filter(None, self._codes.ignored)}
        self.lengths = {len(word) for word in self.words}

        self._token = _token_pattern(self.words)
        self._any_word = re.compile("|".join(map(re.escape, _longest_first(self.words))))

    def meaning(self, word: str) -> int:
        """Give the number of the platform that a word stands for, or else its `Meaning`."""
        if not self._food_is_known and word in self._digits_for_names:
            raise Fault(
                "the pentagon's platforms are given as digits, which do not say where the banana was.",
                "Name its column with --bait, or give the food with --food, such as --food 1,1,1,1,1.",
            )
        if word in self.platforms:
            return self.platforms[word]
        read_as = self._codes.recoded.get(word)
        if read_as is None:
            return meaning_by_look(word, self.platforms)
        if read_as not in ("", UNKNOWN_MARK):
            raise Fault(f"{word!r} is recoded as {read_as!r}, which is not a platform.", self._list_of_platforms)
        return Meaning.UNKNOWN_VISIT if read_as == UNKNOWN_MARK else Meaning.NO_VISIT

    def knows(self, word: str) -> bool:
        """Say whether a word is a platform's, or one that the user has recoded or set aside."""
        return word in self.words or self._codes.ignores(word)

    def tokens(self, text: str) -> list[str]:
        """Split a text at its delimiters, except for those within a word such as "big oak"."""
        return self._token.findall(text)

    def gaps(self, text: str) -> list[str]:
        """Give what stands between each of its `tokens` and the next."""
        return self._token.split(text)[1:-1]

    def leftovers(self, token: str) -> list[str]:
        """Give the pieces of a token that remain when every word is taken out."""
        return [piece for piece in self._any_word.split(token) if piece]

    def unknown(self, code: str) -> Fault:
        """Make the error for a code that is neither a platform nor set aside."""
        return Fault(f"unknown platform {code!r}.", f"{self._list_of_platforms}\n{_WHAT_TO_DO_WITH_A_CODE}")

    @property
    def _list_of_platforms(self) -> str:
        return f"The platforms are {listed(self.names, _MOST_PLATFORMS_LISTED)}. {self._about_names}".rstrip()


def _token_pattern(words: Iterable[str]) -> re.Pattern[str]:
    other_character = f"[^{_DELIMITERS}]"
    with_delimiter = [word for word in _longest_first(words) if re.search(f"[{_DELIMITERS}]", word)]
    whole_words = [f"{re.escape(word)}(?!{other_character})" for word in with_delimiter]
    return re.compile("|".join([*whole_words, f"{other_character}+"]))


def _longest_first(words: Iterable[str]) -> list[str]:
    """Order words for a regular expression, which takes the first alternative that fits."""
    return sorted(words, key=len, reverse=True)
