"""Two animals' ethograms (Zheng 2023, §5.2.2.1): a space means "while", and a full stop "then"."""

import re
from itertools import zip_longest
from typing import NamedTuple

from forage_envs.errors import InputError, listed
from irl.data.sheets.vocabulary import Vocabulary

Step = tuple[int | None, int | None]  # each animal's next platform; None where nothing was recorded


class Ethogram(NamedTuple):
    """The platforms that one animal visited within each "while", and the behaviours that it showed."""

    moments: tuple[tuple[int, ...], ...]
    set_aside: tuple[str, ...]


class _Code(NamedTuple):
    """A behaviour at a platform, such as rs at C4. Either may be missing."""

    behaviour: str
    platform: int | None


def read_ethogram(vocabulary: Vocabulary, text: str) -> Ethogram:
    """Read the cell that holds one animal's ethogram."""
    unusable = [name for name in vocabulary.names if re.search(r"[\s.]", name)]
    if unusable:
        raise InputError(f"ethograms cannot name a platform that holds a space or a full stop: {listed(unusable)}.")
    without_spaced_stops = re.sub(r"\s*\.\s*", ".", text.removeprefix("'"))
    moments = []
    behaviours = []
    for moment in without_spaced_stops.split():
        codes = [_read_code(vocabulary, code) for code in moment.split(".") if code]
        moments.append(tuple(code.platform for code in codes if code.platform is not None))
        behaviours += [code.behaviour.casefold() for code in codes if code.behaviour]
    return Ethogram(tuple(moments), tuple(behaviours))


def align(first: Ethogram, second: Ethogram) -> tuple[Step, ...]:
    """Put two ethograms side by side. Within each moment the shorter is padded; moments without a visit drop out."""
    steps: list[Step] = []
    for first_visits, second_visits in zip_longest(first.moments, second.moments, fillvalue=()):
        steps += zip_longest(first_visits, second_visits)
    return tuple(steps)


def _read_code(vocabulary: Vocabulary, code: str) -> _Code:
    word = code.casefold()
    if word in vocabulary.platforms:
        return _Code("", vocabulary.meaning(word))
    if vocabulary.knows(word):
        return _Code(code, None)
    earliest_cut = max(1, len(code) - max(vocabulary.lengths))
    for cut in range(earliest_cut, len(code)):
        behaviour, name = code[:cut], code[cut:]
        if name.casefold() in vocabulary.platforms and _is_clear_boundary(vocabulary, behaviour, name):
            return _Code(behaviour, vocabulary.meaning(name.casefold()))
    # A code with a digit, or one made of platforms, is far likelier a slip than a behaviour.
    if re.search(r"\d", code) or all(part in vocabulary.platforms for part in re.split(r"\W+", word)):
        raise vocabulary.unknown(code)
    return _Code(code, None)


def _is_clear_boundary(vocabulary: Vocabulary, behaviour: str, name: str) -> bool:
    """Say whether a code that ends in a platform's name can be trusted to be a behaviour at that platform."""
    if re.search(r"[\d,;>]", behaviour):
        return False
    if name.isalpha():  # "pA" is a visit to A, but "pa" is a behaviour
        return behaviour[-1].islower() and name[0].isupper()
    if name in vocabulary.aliases:  # "C5" is a slip for one of the pentagon's names, not a behaviour C at 5
        return behaviour[-1] not in "bcBC"
    return True
