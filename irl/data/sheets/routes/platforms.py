"""Reading the platforms that a cell names, and refusing what could be read two ways."""

import re
from collections.abc import Collection, Sequence
from enum import Enum, auto
from typing import NamedTuple

from irl.data.sheets.routes.codes import Meaning
from irl.data.sheets.routes.holes import TWO_DELIMITERS, refuse_hole
from irl.data.sheets.routes.vocabulary import Vocabulary
from irl.data.sheets.table.cells import key_of, without_decimals
from irl.data.sheets.table.problems import Fault

# What spreadsheets make of routes such as 2-1-5 and 2-1.
_DATE = re.compile(
    r"""
      \d{1,2} ([-/.]) \d{1,2} \1 (19|20)\d\d .*       # 2-1-2005
    | (19|20)\d\d ([-/.]) \d{1,2} \4 \d{1,2} \b .*    # 2005-02-01
    | \d{1,2} / \d{1,2} (/\d+)?                       # 2/1 or 2/1/05
    """,
    re.VERBOSE,
)
_DATE_WITH_MONTH = re.compile(r"(\d+[-. ]+)?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*([-. ,]+\d+)*")
_NUMBER = re.compile(r"-\d+|\d+\.\d+")  # and of -21 or 2.10
_ROUNDED = re.compile(r"\d([.,]\d+)?e\+\d+|\d[.,]\d+e\d+|\d{15}0+")  # and of 2154321543215432
_RETYPE = "Retype it in a column formatted as text, with dashes between the visits."
_DELIMIT = "Delimit the visits, as in 1-2-12."

_MOST_SPELLINGS = 2  # enough to show that a token is ambiguous


class Route(NamedTuple):
    """What the codes of a route stand for, in order, and those of them that are not platforms."""

    meanings: tuple[int, ...]  # each is a platform's number, or a `Meaning`
    set_aside: tuple[str, ...] = ()

    @property
    def visits(self) -> tuple[int, ...]:
        """The platforms that were visited, as far as any unknown visit. After that, the food left is not known."""
        if not self.set_aside:
            return self.meanings
        return tuple(meaning for meaning in self.meanings[: self._n_known] if meaning >= 0)

    @property
    def is_cut_short(self) -> bool:
        """Whether the animal went on to a visit that is not known."""
        return bool(self.set_aside) and self._n_known < len(self.meanings)

    @property
    def _n_known(self) -> int:
        """The number of codes before the first that stands for an unknown visit."""
        places_of_visits = [place for place, meaning in enumerate(self.meanings) if meaning >= 0]
        first_visit = min(places_of_visits, default=0)
        last_visit = max(places_of_visits, default=0)
        for place, meaning in enumerate(self.meanings):
            if (
                meaning == Meaning.UNKNOWN_VISIT
                or (meaning == Meaning.UNKNOWN_BEFORE_A_VISIT and place < last_visit)
                or (meaning == Meaning.UNKNOWN_BETWEEN_VISITS and first_visit < place < last_visit)
            ):
                return place
        return len(self.meanings)


class Spacing(Enum):
    """What a cell shows of how its writer parts the visits."""

    DELIMITED = auto()
    RUN_TOGETHER = auto()
    NOTHING = auto()


def read_visit(vocabulary: Vocabulary, text: str) -> Route:
    """Read a cell that holds one platform at most."""
    word = key_of(text)
    if word not in vocabulary.words:
        word = _without_decimals(vocabulary, word.removeprefix("'"))
    if not word:
        return Route(meanings=())
    if not vocabulary.knows(word):
        raise vocabulary.unknown(text)
    return _route(vocabulary, [word])


def read_route(vocabulary: Vocabulary, text: str, *, column_is_delimited: bool = False) -> Route:
    """Read a cell that holds a whole route, delimited or run together."""
    cell = _without_decimals(vocabulary, text.casefold())
    if cell not in vocabulary.words:
        _refuse_damage(vocabulary, cell, text)
    tokens = vocabulary.tokens(cell)
    if TWO_DELIMITERS.search(cell):
        refuse_hole(vocabulary.gaps(cell), text)
    if len(tokens) > 1 and vocabulary.words.issuperset(tokens):
        return _route(vocabulary, tokens)
    # Where visits are delimited, 12 is one platform. Elsewhere it could also be 1 and then 2.
    is_delimited = column_is_delimited or _spacing(vocabulary, tokens) is Spacing.DELIMITED
    words = []
    for token in tokens:
        if is_delimited and token in vocabulary.words:
            words.append(token)
        elif is_delimited and _could_be_a_platforms_number(vocabulary, token):
            if not vocabulary.knows(token):
                raise vocabulary.unknown(token)
            words.append(token)
        else:
            words += _words_in(vocabulary, token, text)
    return _route(vocabulary, words)


def spacing_of(vocabulary: Vocabulary, text: str) -> Spacing:
    """Say what a cell shows of how the routes in its column are written."""
    if vocabulary.lengths == {1}:  # such words read the same either way
        return Spacing.NOTHING
    return _spacing(vocabulary, vocabulary.tokens(_without_decimals(vocabulary, text.casefold())))


def _spacing(vocabulary: Vocabulary, tokens: Sequence[str]) -> Spacing:
    longest_word = max(vocabulary.lengths)
    if any(len(token) > longest_word and not vocabulary.knows(token) for token in tokens):
        return Spacing.RUN_TOGETHER
    return Spacing.DELIMITED if len(tokens) > 1 else Spacing.NOTHING


def _could_be_a_platforms_number(vocabulary: Vocabulary, token: str) -> bool:
    """Say whether other platforms have as many digits, so that 13 is not to be taken for 1 and then 3."""
    return token.isdecimal() and any(name.isdecimal() and len(name) == len(token) for name in vocabulary.names)


def _route(vocabulary: Vocabulary, words: Sequence[str]) -> Route:
    return Route(
        meanings=tuple(map(vocabulary.meaning, words)),
        set_aside=tuple(word for word in words if word not in vocabulary.platforms),
    )


def _without_decimals(vocabulary: Vocabulary, cell: str) -> str:
    """Drop a trailing .0, unless it could be a visit to a platform 0."""
    return cell if "0" in vocabulary.platforms else without_decimals(cell)


def _refuse_damage(vocabulary: Vocabulary, cell: str, text: str) -> None:
    """Refuse a route that a spreadsheet has changed, taking it for a date or a number."""
    if _is_date(vocabulary, cell):
        raise Fault(f"a spreadsheet has turned the route into a date, {text!r}.", _RETYPE)
    if _ROUNDED.fullmatch(cell):
        raise Fault(f"a spreadsheet has rounded the route to {text!r}, and its last visits are lost.", _RETYPE)
    if _NUMBER.fullmatch(cell):
        raise Fault(f"a spreadsheet has read the route as the number {text!r}.", _RETYPE)
    if "0" in vocabulary.platforms and re.fullmatch("[1-9]+", cell):
        raise Fault(f"{text!r} is ambiguous: a spreadsheet drops a leading platform 0.", _DELIMIT)


def _is_date(vocabulary: Vocabulary, cell: str) -> bool:
    if _DATE_WITH_MONTH.fullmatch(cell):
        month = cell.lstrip("0123456789-. ")
        return not month.startswith(tuple(vocabulary.platforms))  # "dec" may be the platforms D, E and C
    return bool(_DATE.fullmatch(cell))


def _words_in(vocabulary: Vocabulary, token: str, text: str) -> list[str]:
    """Split a token of the cell `text` into words, if there is exactly one way to."""
    if vocabulary.lengths == {1} and vocabulary.words.issuperset(token):
        return list(token)
    spellings = _spellings(token, vocabulary.words)
    if not spellings:
        if vocabulary.knows(token):
            return [token]
        leftovers = vocabulary.leftovers(token)
        for piece in leftovers:
            if not vocabulary.knows(piece):
                raise vocabulary.unknown(_code_to_blame(vocabulary, piece, token, text))
        spellings = _spellings(token, vocabulary.words.union(leftovers))
    if len(spellings) > 1:
        either = " or ".join(repr(" ".join(words)) for words in spellings)
        raise Fault(f"{token!r} is ambiguous: it could be {either}.", _DELIMIT)
    return spellings[0]


def _code_to_blame(vocabulary: Vocabulary, piece: str, token: str, text: str) -> str:
    """Give the odd piece of a run of digits, and otherwise the whole token, in the letter case that was typed."""
    is_run_of_digits = token[0].isdigit() and len(vocabulary.tokens(text)) == 1
    code = piece if is_run_of_digits else token
    as_typed = re.search(re.escape(code), text, re.IGNORECASE)
    return as_typed[0] if as_typed else code


class _Spelling(NamedTuple):
    """Words as a linked list. Spellings share their beginnings, so a long token takes only linear time."""

    last: str
    before: _Spelling | None


def _spellings(token: str, words: Collection[str]) -> list[list[str]]:
    """Find up to two ways to write the token as a sequence of these words."""
    lengths = sorted({len(word) for word in words})
    ending_at: list[Sequence[_Spelling | None]] = [[None]]  # item n holds the spellings of the first n characters
    for end in range(1, len(token) + 1):
        spellings = []
        for length in lengths:
            start = end - length
            if start >= 0 and token[start:end] in words:
                spellings += [_Spelling(token[start:end], before) for before in ending_at[start]]
        ending_at.append(spellings[:_MOST_SPELLINGS])
    return [_unlinked(spelling) for spelling in ending_at[-1]]


def _unlinked(spelling: _Spelling | None) -> list[str]:
    words = []
    while spelling is not None:
        words.append(spelling.last)
        spelling = spelling.before
    return words[::-1]
