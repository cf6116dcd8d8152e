"""The one error that bad input raises, and small checks that raise it."""

from collections.abc import Collection, Iterable
from itertools import islice
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike, NDArray

_GIGABYTE = 10**9
_MOST_SETTINGS_LISTED = 30


class InputError(ValueError):
    """Something that the user supplied cannot be used. The message names the cause and the place."""


def listed(names: Iterable[object], most: int = 20) -> str:
    """Join names for a message, and cut the list short after `most` of them."""
    shown = [str(name) for name in islice(names, most + 1)]
    if len(shown) > most:
        shown[most] = "…"
    return ", ".join(shown)


def require_choice(name: str, value: object, choices: Iterable[object]) -> None:
    """Refuse a value that is not among the choices."""
    known = list(choices)
    if value not in known:
        raise InputError(f"{name} must be one of {listed(known)}, not {value!r}.")


def require_settings(owner: str, given: Iterable[str], known: Collection[str]) -> None:
    """Refuse the names of settings that `owner` does not have."""
    unknown = [name for name in given if name not in known]
    if unknown:
        settings = listed(known, _MOST_SETTINGS_LISTED)
        raise InputError(f"{owner} has no setting {listed(unknown)}. Its settings are {settings}.")


def require_count(name: str, value: object, least: int = 1) -> None:
    """Refuse anything but a whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def checked_seed(seed: int | None) -> int | None:
    """Refuse anything but None or a whole number from 0. NumPy's integers become Python's, as some libraries need."""
    if seed is None:
        return None
    require_count("seed", seed, least=0)
    return int(seed)


def require_size(what: str, entries: int, limit: int, bytes_each: int, remedy: str) -> None:
    """Refuse a table of more than `limit` entries, before any of it is allocated."""
    if entries > limit:
        gigabytes = entries * bytes_each // _GIGABYTE
        needed = f"about {gigabytes + 1:,} GB" if gigabytes < 10**9 else "over a billion GB"
        raise InputError(f"{what} is too large: it would need {needed} of memory. {remedy}")


def as_numbers(name: str, given: ArrayLike) -> NDArray[np.float64]:
    """Copy the input into a new array of floats."""
    try:
        return np.array(given, dtype=float, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from None
