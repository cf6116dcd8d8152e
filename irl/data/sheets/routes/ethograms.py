"""Two animals' ethograms (Zheng 2023, §5.2.2.1): a space means "while", and a full stop "then"."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import zip_longest
from typing import NamedTuple, Self

from forage_envs.errors import InputError, listed
from irl.data.sheets.routes.codes import Meaning
from irl.data.sheets.routes.platforms import Route
from irl.data.sheets.routes.vocabulary import Vocabulary
from irl.data.sheets.table.problems import Fault

Step = tuple[int | None, int | None]  # each animal's next platform; None where nothing was recorded
_NOTHING_HAPPENED = "-"  # it keeps one animal's moments in step with the other's


class Ethogram(NamedTuple):
    """The platforms that one animal visited within each "while", and the behaviours that it showed."""

    moments: tuple[tuple[int, ...], ...]
    set_aside: tuple[str, ...]
    has_unknown_visit: bool = False


class Split(NamedTuple):
    """A code taken as a behaviour and then a platform's name, both in lower case, and whether it is clearly that."""

    behaviour: str
    name: str
    is_clear: bool


class Behaviours(NamedTuple):
    """What a sheet as a whole says of codes such as `rsb`, which may be `rs` at B or a behaviour of its own.

    Attributes:
        known: Those that clearly stand before a platform somewhere, as in `rsB`.
        suspected: Those that stand before the names of several platforms, in cells whose letter case shows nothing.
    """

    known: Collection[str] = ()
    suspected: Collection[str] = ()

    @classmethod
    def of(cls, splits: Iterable[Split]) -> Self:
        """Gather them from what `splits_in` gives for each cell."""
        distinct = set(splits)
        n_platforms = Counter(split.behaviour for split in distinct if not split.is_clear)
        return cls(
            known={split.behaviour for split in distinct if split.is_clear},
            suspected={behaviour for behaviour, count in n_platforms.items() if count > 1},
        )


class _Code(NamedTuple):
    """A behaviour, which may be missing, and a platform's number or a `Meaning`."""

    behaviour: str
    meaning: int


def splits_in(vocabulary: Vocabulary, text: str) -> list[Split]:
    """List the codes of a cell that are evidence for `Behaviours`."""
    if not any(map(str.isalpha, vocabulary.platforms)):  # a digit always shows where a name is
        return []
    codes = [code for moment in _moments(text) for code in moment if not vocabulary.knows(code.casefold())]
    splits = [split for code in codes for split in _splits(vocabulary, code)]
    return splits if _is_in_one_case(text) else [split for split in splits if split.is_clear]


def read_ethogram(vocabulary: Vocabulary, text: str, behaviours: Behaviours | None = None) -> Ethogram:
    """Read the cell that holds one animal's ethogram."""
    unusable = [name for name in vocabulary.names if re.search(r"[\s.]", name)]
    if unusable:
        raise InputError(f"ethograms cannot name a platform that holds a space or a full stop: {listed(unusable)}.")
    behaviours = behaviours or Behaviours()
    is_in_one_case = _is_in_one_case(text)
    moments = [
        [_read_code(vocabulary, code, behaviours, is_in_one_case) for code in moment] for moment in _moments(text)
    ]
    codes = [code for moment in moments for code in moment]
    set_aside = tuple(code.behaviour for code in codes if code.behaviour)
    return Ethogram(
        moments=tuple(tuple(code.meaning for code in moment if code.meaning >= 0) for moment in moments),
        set_aside=set_aside,
        has_unknown_visit=Route(tuple(code.meaning for code in codes), set_aside).is_cut_short,
    )


def align(first: Ethogram, second: Ethogram) -> tuple[Step, ...]:
    """Put two ethograms side by side. Within each moment the shorter is padded; moments without a visit drop out."""
    steps: list[Step] = []
    for first_visits, second_visits in zip_longest(first.moments, second.moments, fillvalue=()):
        steps += zip_longest(first_visits, second_visits)
    return tuple(steps)


def _moments(text: str) -> list[list[str]]:
    without_spaced_stops = re.sub(r"\s*\.\s*", ".", text.removeprefix("'"))
    return [[code for code in moment.split(".") if code] for moment in without_spaced_stops.split()]


def _is_in_one_case(text: str) -> bool:
    return text.islower() or text.isupper()


def _read_code(vocabulary: Vocabulary, code: str, behaviours: Behaviours, is_in_one_case: bool) -> _Code:
    word = code.casefold()
    if word in vocabulary.platforms:
        return _Code("", vocabulary.meaning(word))
    if vocabulary.knows(word):
        return _Code(word, vocabulary.meaning(word))
    splits = sorted(_splits(vocabulary, code), key=lambda split: not split.is_clear)
    for split in splits:
        if split.is_clear or _is_visit_after_all(code, split, behaviours, is_in_one_case):
            return _Code(split.behaviour, vocabulary.meaning(split.name))
    # A code with a digit, or one made of platforms, is far likelier a slip than a behaviour.
    if all(part in vocabulary.platforms for part in re.split(r"\W+", word)):
        raise Fault(f"{code!r} joins several platforms.", "In an ethogram, part them with spaces or full stops.")
    if re.search(r"\d", code):
        raise vocabulary.unknown(code)
    return _Code(word, Meaning.NO_VISIT if word == _NOTHING_HAPPENED else vocabulary.meaning(word))


def _splits(vocabulary: Vocabulary, code: str) -> Iterator[Split]:
    """Yield each way in which a code may be a behaviour at a platform, with the longest name first."""
    earliest_cut = max(1, len(code) - max(vocabulary.lengths))
    for cut in range(earliest_cut, len(code)):
        behaviour, name = code[:cut], code[cut:]
        if name.casefold() not in vocabulary.platforms or re.search(r"[\d,;>]", behaviour):
            continue
        if name in vocabulary.aliases and behaviour[-1] in "bcBC":  # "C5" is a slip for one of the pentagon's names
            continue
        # "pA" is a visit to A, but "pa" may be a behaviour.
        is_clear = not name.isalpha() or (behaviour.rstrip("-_")[-1:].islower() and name[0].isupper())
        yield Split(behaviour.casefold(), name.casefold(), is_clear)


def _is_visit_after_all(code: str, split: Split, behaviours: Behaviours, is_in_one_case: bool) -> bool:
    """Say whether the rest of the sheet shows an unclear code to be a visit. Ask if it points both ways."""
    could_be_visit = split.behaviour in behaviours.known
    is_behaviour_elsewhere = code.casefold() in behaviours.known
    if could_be_visit and is_in_one_case and not is_behaviour_elsewhere:
        return True
    if is_behaviour_elsewhere and not (could_be_visit and is_in_one_case):
        return False
    if could_be_visit or (is_in_one_case and split.behaviour in behaviours.suspected):
        raise Fault(
            f"{code!r} could be a behaviour, or {split.behaviour!r} at platform {split.name.upper()}.",
            "Write a behaviour at a platform as in rsB. Set a behaviour alone aside with --ignore CODE.",
        )
    return False
