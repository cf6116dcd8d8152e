"""Array files."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from forage_envs.errors import InputError, listed
from forage_envs.layout import Array
from forage_envs.worlds.platforms import BUILT_IN, MOST_PLATFORMS, PENTAGON, PlatformArray, as_array
from irl.data.sheets.cells import decimal_mark, key_of, number_in, without_decimals
from irl.data.sheets.sheet import Sheet, read_sheet

_NUMBERS = ("x", "y", "food")


def read_array(source: Any, *, sheet: str | None = None) -> PlatformArray:
    """The array in a file or DataFrame with the columns platform, x, y and food, and optionally kind."""
    table = read_sheet(source, ["platform", *_NUMBERS], ["kind"], sheet)
    if len(table.rows) > MOST_PLATFORMS:
        raise InputError(f"{table.name} has {len(table.rows):,} platforms; the limit is {MOST_PLATFORMS}.")
    table.require_filled("platform", "a name")
    names = table["platform"].folded()
    repeated = (np.bincount(names.codes) > 1)[names.codes] & ~names.blank()
    table.problems.add("the same platform is listed more than once.", table.rows[repeated])
    x, y, food = numbers_in(table, _NUMBERS)
    table.problems.add("food cannot be negative.", table.rows[food < 0])
    kinds = table["kind"].folded() if "kind" in table.headers else None
    if kinds:
        table.problems.add("a baited platform needs a kind of food.", table.rows[kinds.blank() & (food > 0)])
    table.check()
    return PlatformArray(
        [without_decimals(name) for name in names.values()],
        list(zip(x, y, strict=True)),
        list(food),
        list(kinds.values()) if kinds else (),
    )


def numbers_in(table: Sheet, names: Sequence[str]) -> list[Array]:
    """Columns of numbers that share a decimal mark."""
    read = partial(number_in, mark=decimal_mark(text for name in names for text in table[name].texts))
    return [np.array(table.parse(name, read), float)[table[name].codes] for name in names]


def find_array(spec: Any, food: Sequence[float] | None = None) -> PlatformArray:
    """An array from a file, a DataFrame or anything that the worlds accept, with other amounts of food if given."""
    if isinstance(spec, str) and key_of(spec) in BUILT_IN:
        array = BUILT_IN[key_of(spec)]
    elif isinstance(spec, str | os.PathLike):
        if not Path(spec).is_file():
            raise InputError(f"The array {str(spec)!r} is neither a file nor one of {listed(BUILT_IN)}.")
        array = read_array(spec)
    else:
        array = read_array(spec) if hasattr(spec, "itertuples") else as_array(spec)
    return array if food is None else array.with_food(food)


def is_pentagon(array: PlatformArray) -> bool:
    return (array.names, array.positions) == (PENTAGON.names, PENTAGON.positions)


def numbered(array: PlatformArray) -> PlatformArray:
    """The pentagon under the names 1 to 5, for when its banana is not known to be on B5."""
    return replace(array, names=tuple("12345")) if is_pentagon(array) else array
