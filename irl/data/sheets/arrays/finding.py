"""The ways in which a user names an array, or one for each value of a column."""

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from forage_envs.errors import InputError, listed
from forage_envs.worlds.platforms import BUILT_IN, PENTAGON, ArraySpec, PlatformArray, as_array
from irl.data.sheets.arrays.file import ArrayFile, file_and_worksheet, read_array_file
from irl.data.sheets.files.sources import Source
from irl.data.sheets.table.cells import key_of
from irl.data.sheets.table.problems import Fault

type ArraySource = ArraySpec | Source
type Arrays = ArraySource | Mapping[str, ArraySource]  # one, or one for each value of a column


class NamedArray(NamedTuple):
    """An array, and where it came from.

    Attributes:
        array: The platforms.
        label: The value of the array column that means it, or "".
        file: The file that it was read from, if any.
        layout: Its key among that file's layouts.
    """

    array: PlatformArray
    label: str = ""
    file: ArrayFile | None = None
    layout: str = ""


def read_array(source: Source, *, sheet: str | None = None, food: Sequence[float] | None = None) -> PlatformArray:
    """Read an array of platforms from a table with a row for each.

    Args:
        source: A CSV, TSV or workbook file, or a DataFrame. It has a column of names, headed `platform`, `site`, `id`
            or the like, and coordinates: `x` and `y`, `easting` and `northing`, or `lon` and `lat`. Lengths are in
            metres unless the headers give a unit, as in `x (cm)`. Optional columns are `food`, the amount, which is 1
            by default and 0 where there is no bait, and `kind`, the food's name.
        sheet: The worksheet, where several have those columns.
        food: The amount on each platform, or one amount for them all, in place of the table's.

    Returns:
        The array, in metres, which any reader or foraging world takes as `array`.

    Raises:
        InputError: Names every row that cannot be read, or the columns that could be read two ways.

    Example:
        >>> import pandas as pd
        >>> array = read_array(pd.DataFrame({"tree": ["oak", "fig"], "x (cm)": [0, 300], "y (cm)": [0, 400]}))
        >>> array.describe_food(), array.positions
        ('oak=1, fig=1', ((0.0, 0.0), (3.0, 4.0)))
    """
    file = read_array_file(source, worksheet=sheet, key=None, has_other_food=food is not None)
    if file.doubt:  # an array has no verdict to say it in
        warnings.warn(file.doubt, stacklevel=2)
    return _with_food(file.array(), food)


def find_array(spec: ArraySource, food: Sequence[float] | None = None) -> PlatformArray:
    """Give the array in a file, a DataFrame or anything that the worlds accept, with other food if that is given."""
    return _named_array(spec, food).array


def array_finder(arrays: Arrays, column: str | None, food: Sequence[float] | None) -> Callable[[str], NamedArray]:
    """Load a reader's arrays, and give a function from a value of the array column to its array."""
    if column is None:
        only = _named_array(arrays, food)
        return lambda value: only
    if isinstance(arrays, Mapping):
        return _finder_by_value(arrays, food)
    file = _file_of(arrays, column, food)
    if file is None:
        raise InputError(
            "With an array column, give a file of layouts that has that column too, "
            "or say which array each value means: --array VALUE=ARRAY."
        )
    return _finder_in_file(file, food)


def is_pentagon(array: PlatformArray) -> bool:
    """Say whether this is the built-in pentagon, with any food."""
    return array.names == PENTAGON.names and array.positions == PENTAGON.positions


def numbered(array: PlatformArray) -> PlatformArray:
    """Name the pentagon's platforms 1 to 5, for when its banana is not known to be on B5. Leave others alone."""
    return replace(array, names=tuple("12345")) if is_pentagon(array) else array


def _finder_by_value(specs: Mapping[str, ArraySource], food: Sequence[float] | None) -> Callable[[str], NamedArray]:
    _require_distinct("The values that have arrays", [str(value) for value in specs])
    arrays = {key_of(value): _named_array(spec, food)._replace(label=str(value)) for value, spec in specs.items()}

    def find(value: str) -> NamedArray:
        if key_of(value) not in arrays:
            raise Fault(f"no array was given for {value!r}.", "Add --array VALUE=ARRAY for it, or use --where.")
        return arrays[key_of(value)]

    return find


def _finder_in_file(file: ArrayFile, food: Sequence[float] | None) -> Callable[[str], NamedArray]:
    advice = f"The layouts are {listed(file.layouts)}. Add any other to the file, or leave it out with --where."

    @cache
    def find(value: str) -> NamedArray:
        layout = key_of(value)
        if layout not in file.layouts:
            raise Fault(f"{file.name} has no layout {value!r}.", advice)
        return NamedArray(_with_food(file.array(layout), food), value, file, layout)

    return find


def _named_array(spec: ArraySource, food: Sequence[float] | None) -> NamedArray:
    file = _file_of(spec, None, food)
    if file is not None:
        return NamedArray(_with_food(file.array(), food), file=file)
    array = as_array(key_of(spec) if isinstance(spec, str | os.PathLike) else spec)
    _require_distinct("The platforms' names", array.names)
    return NamedArray(_with_food(array, food))


def _file_of(spec: ArraySource, key: str | None, food: Sequence[float] | None) -> ArrayFile | None:
    """Read the file or DataFrame that an array is given as, if it is."""
    import pandas as pd

    worksheet = None
    if isinstance(spec, str) and key_of(spec) in BUILT_IN:
        return None
    if isinstance(spec, str | os.PathLike):
        spec, worksheet = file_and_worksheet(str(spec))
        if not Path(spec).is_file():
            raise InputError(f"The array {spec!r} is neither a file nor one of {listed(BUILT_IN)}.")
    elif not isinstance(spec, pd.DataFrame):
        return None
    try:
        return read_array_file(spec, worksheet=worksheet, key=key, has_other_food=food is not None)
    except InputError as error:
        # The loader's advice is for the routes, whose worksheet that option names.
        raise InputError(str(error).replace("--sheet", "--array FILE:SHEET")) from None


def _with_food(array: PlatformArray, food: Sequence[float] | None) -> PlatformArray:
    if food is None:
        return array
    amounts = list(food)
    return array.with_food(amounts * len(array) if len(amounts) == 1 else amounts)


def _require_distinct(what: str, names: Sequence[str]) -> None:
    if len({key_of(name) for name in names}) < len(names):
        raise InputError(f"{what} must differ by more than letter case, spaces or a final .0; got {listed(names)}.")
