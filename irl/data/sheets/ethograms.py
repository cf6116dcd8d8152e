"""Two animals' ethograms (Zheng 2023, §5.2.2.1): a space means "while", and a full stop "then"."""

import re
from itertools import zip_longest
from typing import NamedTuple

from forage_envs.errors import InputError, listed
from irl.data.sheets.routes import Vocabulary

Step = tuple[int | None, int | None]  # each animal's next platform; None where nothing was recorded


class Ethogram(NamedTuple):
    moments: tuple[tuple[int, ...], ...]  # the platforms visited within each "while"
    set_aside: tuple[str, ...]


def parse(words: Vocabulary, text: str) -> Ethogram:
    if unusable := [name for name in words.names if re.search(r"[\s.]", name)]:
        raise InputError(f"ethograms cannot name a platform that holds a space or a full stop: {listed(unusable)}.")
    moments, aside = [], []
    for moment in re.sub(r"\s*\.\s*", ".", text.removeprefix("'")).split():
        visits = []
        for code in filter(None, moment.split(".")):
            behaviour, platform = _split(words, code)
            visits += [] if platform is None else [platform]
            aside += [behaviour.casefold()] * bool(behaviour)
        moments.append(tuple(visits))
    return Ethogram(tuple(moments), tuple(aside))


def align(first: Ethogram, second: Ethogram) -> tuple[Step, ...]:
    """The two side by side. Within each moment the shorter is padded, and moments without a visit drop out."""
    moments = zip_longest(first.moments, second.moments, fillvalue=())
    return tuple(step for ours, theirs in moments for step in zip_longest(ours, theirs))


def _split(words: Vocabulary, code: str) -> tuple[str, int | None]:
    """A code as a behaviour and a platform, such as rs and C4; either may be missing."""
    if code.casefold() in words.platforms:
        return "", words.number(code.casefold())
    if words.ignores(code.casefold()):
        return code, None
    for cut in range(max(1, len(code) - words.longest), len(code)):
        behaviour, name = code[:cut], code[cut:]
        if name.casefold() in words.platforms and not re.search(r"[\d,;>]", behaviour):
            # Without a clear boundary, "pa" would be a visit to A, and the slip "C5" one to 5.
            letters_meet = name.isalpha() and not (behaviour[-1].islower() and name[0].isupper())
            mistyped = name.isdigit() and words.is_alias(name) and behaviour[-1] in "bcBC"
            if not (letters_meet or mistyped):
                return behaviour, words.number(name.casefold())
    # A code with a digit, or made of platforms, is far likelier a slip than a behaviour.
    if re.search(r"\d", code) or set(re.split(r"\W+", code.casefold())) <= words.platforms.keys():
        raise words.unknown(code)
    return code, None
