"""From the text of options to values."""

import re
import runpy
from collections.abc import Sequence
from typing import Literal

from forage_envs.errors import InputError
from forage_envs.worlds.moves import Feature, added_features

# The first = decides, if there is one, so that a name or a value may hold < or >, as in size=<5.
_WITH_EQUALS = re.compile(r"(.*?)([!<>]?=)(.*)", re.DOTALL)
_WITHOUT_EQUALS = re.compile(r"(.*)([<>])(.*)", re.DOTALL)


def assignments(flag: str, given: Sequence[str] | None) -> list[tuple[str, str]]:
    """Split each NAME=VALUE that was given to a flag."""
    pairs = []
    for text in given or ():
        if "=" not in text:
            raise InputError(f"{flag} takes NAME=VALUE, not {text!r}.")
        name, value = text.split("=", maxsplit=1)
        pairs.append((name.strip(), value.strip()))
    return pairs


def parameters(flag: str, given: Sequence[str] | None) -> dict[str, float]:
    """Read each NAME=NUMBER that was given to a flag."""
    return {name: _number(flag, value) for name, value in assignments(flag, given)}


def mapping(flag: str, given: Sequence[str] | None, *, clash: str) -> dict[str, str]:
    """Read each NAME=VALUE that was given to a flag. A name with two values is refused, in the words of `clash`."""
    values: dict[str, str] = {}
    for name, value in assignments(flag, given):
        if values.setdefault(name, value) != value:
            raise InputError(f"{flag} gives {clash}, {name!r}. Give each once.")
    return values


def filters(where: Sequence[str] | None) -> dict[str, dict[str, list[str]]]:
    """Gather what `--where` asks of each column, by operator, however the column's name was capitalised."""
    conditions: dict[str, dict[str, list[str]]] = {}
    first_spellings: dict[str, str] = {}
    for text in where or ():
        parts = _WITH_EQUALS.fullmatch(text) or _WITHOUT_EQUALS.fullmatch(text)
        if parts is None:
            raise InputError(f"--where takes NAME=VALUE, or one of !=, <, <=, > and >= in quotes, not {text!r}.")
        name, operator, value = (part.strip() for part in parts.groups())
        column = first_spellings.setdefault(name.casefold(), name)
        conditions.setdefault(column, {}).setdefault(operator, []).append(value)
    return conditions


def amounts(food: str | None) -> list[float] | None:
    """Read the numbers of `--food`."""
    if not food:
        return None
    return [_number("--food", amount) for amount in food.split(",")]


def ridge(text: str) -> float | Literal["auto"]:
    """Read the number of `--ridge`, or its one word."""
    return "auto" if text == "auto" else _number("--ridge", text)


def features(added: Sequence[str | Feature]) -> list[str | Feature]:
    """List the usual features and the added ones, with each FILE.py:FUNCTION loaded."""
    return [
        _load_function(feature) if isinstance(feature, str) and ".py:" in feature else feature
        for feature in added_features(added)
    ]


def _number(flag: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"{flag} needs numbers, such as 0.5, not {text!r}.") from None


def _load_function(reference: str) -> Feature:
    path, name = reference.rsplit(":", maxsplit=1)
    try:
        defined = runpy.run_path(path)
    except Exception as error:  # the user's file may fail in any way
        raise InputError(f"{path} could not be run: {type(error).__name__}: {error}") from None
    function: Feature | None = defined.get(name)
    if not callable(function):
        raise InputError(f"{path} defines no function {name!r}.")
    return function
