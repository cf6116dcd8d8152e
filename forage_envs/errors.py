"""The one error that bad input raises, and small checks that raise it."""

from collections.abc import Collection, Iterable
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray


class InputError(ValueError):
    """Something that the user supplied cannot be used. The message names the cause and the place."""


def listed(names: Iterable[object], most: int = 20) -> str:
    """Names joined for a message, cut short when there are many."""
    shown = [str(name) for name in islice(names, most + 1)]
    return ", ".join(shown[:most]) + (", …" if len(shown) > most else "")


def require_choice(name: str, value: object, choices: Iterable[object]) -> None:
    known = list(choices)
    if value not in known:
        raise InputError(f"{name} must be one of {listed(known)}, not {value!r}.")


def require_settings(owner: str, given: Iterable[str], known: Collection[str]) -> None:
    if unknown := [name for name in given if name not in known]:
        raise InputError(f"{owner} has no setting {listed(unknown)}. Its settings are {listed(known, 30)}.")


def require_count(name: str, value: object, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def require_size(what: str, entries: int, limit: int, bytes_each: int, remedy: str) -> None:
    """Refuse a table before any of it is allocated."""
    if entries > limit:
        gigabytes = entries * bytes_each // 10**9
        needed = f"about {gigabytes + 1:,} GB" if gigabytes < 10**9 else "over a billion GB"
        raise InputError(f"{what} is too large: it would need {needed} of memory. {remedy}")


def as_numbers(name: str, given: Any) -> NDArray[Any]:
    try:
        return np.array(given, dtype=float, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from None
