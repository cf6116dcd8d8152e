"""Array files, and the other ways in which a user names an array."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np

from forage_envs.errors import InputError, listed
from forage_envs.worlds.platforms import BUILT_IN, MOST_PLATFORMS, PENTAGON, ArraySpec, PlatformArray, as_array
from irl.data.sheets.cells import key_of, without_decimals
from irl.data.sheets.columns import folded, is_blank
from irl.data.sheets.loading import load_sheet
from irl.data.sheets.sources import Source

ArraySource: TypeAlias = "ArraySpec | Source"

_NUMBERS = ("x", "y", "food")


def read_array(source: Source, *, sheet: str | None = None) -> PlatformArray:
    """Read an array of platforms from a table with a row for each.

    Args:
        source: A CSV, TSV or workbook file, or a DataFrame. Its columns are `platform`, the name; `x` and `y`, in
            metres; `food`, the amount, which is 0 where there is no bait; and optionally `kind`, the food's name.
        sheet: The worksheet, where several have those columns.

    Returns:
        The array, which any reader or foraging world takes as `array`.

    Raises:
        InputError: Names every row that cannot be read.

    Example:
        >>> import pandas as pd
        >>> table = pd.DataFrame({"platform": ["oak", "fig"], "x": [0, 3], "y": [0, 4], "food": [0.5, 1]})
        >>> read_array(table).describe_food()
        'oak=0.5, fig=1'
    """
    table = load_sheet(source, ["platform", *_NUMBERS], optional=["kind"], worksheet=sheet)
    if len(table) > MOST_PLATFORMS:
        raise InputError(f"{table.name} has {len(table):,} platforms; the limit is {MOST_PLATFORMS}.")
    table.require_filled("platform", "a name")
    names = folded(table["platform"])
    is_repeated = np.asarray(names.duplicated(keep=False)) & ~is_blank(names)
    table.report("the same platform is listed more than once.", is_repeated)
    x, y, food = table.numbers(_NUMBERS)
    table.report("food cannot be negative.", food < 0)
    kinds = []
    if "kind" in table.titles:
        table.report("a baited platform needs a kind of food.", is_blank(table["kind"]) & (food > 0))
        kinds = folded(table["kind"]).tolist()
    table.check()
    return PlatformArray([without_decimals(name) for name in names], list(zip(x, y, strict=True)), list(food), kinds)


def find_array(spec: ArraySource, food: Sequence[float] | None = None) -> PlatformArray:
    """Give the array in a file, a DataFrame or anything that the worlds accept, with other food if that is given."""
    array = _array_of(spec)
    return array if food is None else array.with_food(food)


def is_pentagon(array: PlatformArray) -> bool:
    """Say whether this is the built-in pentagon, with any food."""
    return array.names == PENTAGON.names and array.positions == PENTAGON.positions


def numbered(array: PlatformArray) -> PlatformArray:
    """Name the pentagon's platforms 1 to 5, for when its banana is not known to be on B5. Leave others alone."""
    return replace(array, names=tuple("12345")) if is_pentagon(array) else array


def _array_of(spec: ArraySource) -> PlatformArray:
    if isinstance(spec, str) and key_of(spec) in BUILT_IN:
        return BUILT_IN[key_of(spec)]
    if isinstance(spec, str | os.PathLike):
        if not Path(spec).is_file():
            raise InputError(f"The array {str(spec)!r} is neither a file nor one of {listed(BUILT_IN)}.")
        return read_array(spec)
    import pandas as pd

    return read_array(spec) if isinstance(spec, pd.DataFrame) else as_array(spec)
