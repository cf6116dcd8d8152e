"""Reading an array file, which holds one layout of platforms or many."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from forage_envs.errors import InputError, listed
from forage_envs.layout import Array
from forage_envs.worlds.platforms import MOST_PLATFORMS, PlatformArray
from irl.data.sheets.arrays.coordinates import about_unit, in_metres, read_coordinates
from irl.data.sheets.arrays.names import name_columns, report_sum, require_distinct_names, without_summaries
from irl.data.sheets.arrays.titles import FOOD, METRES, NAME, X, Y, may_be_food
from irl.data.sheets.files.loading import load_sheet
from irl.data.sheets.files.sources import Source
from irl.data.sheets.table.cells import key_of, without_decimals
from irl.data.sheets.table.columns import codes_of, folded, is_blank, places_by_code, texts_of
from irl.data.sheets.table.sheet import Sheet

_WITH_WORKSHEET = re.compile(r"(.+):([^:\\/]+)")  # no worksheet's name holds one of these


@dataclass(frozen=True, eq=False)
class ArrayFile:
    """The platforms of a file. A layout becomes an array only when it is asked for, so the others may be any size.

    Attributes:
        name: The file's name, for messages.
        layouts: The places of each layout's rows, by `key_of` its value. The only layout has the key "".
        name_columns: The column that names the platforms, and then any that could have.
        names: Each row's platform.
        points: Each row's (x, y), in `unit`.
        unit: The unit of the coordinates.
        food: Each row's amount of food.
        kinds: Each row's kind of food, if the file says.
        remarks: What the verdict should say of how the file was read.
        doubt: A sentence that names the columns that may have been the food, or "".
    """

    name: str
    layouts: Mapping[str, Array]
    name_columns: Sequence[str]
    names: Array
    points: Array
    unit: str
    food: Array
    kinds: Array | None
    remarks: Sequence[str]
    doubt: str

    def array(self, layout: str = "") -> PlatformArray:
        """Give one layout, in metres."""
        places = self.layouts[layout]
        where = f"Layout {layout!r} of {self.name}" if layout else self.name
        if len(places) > MOST_PLATFORMS:
            raise InputError(f"{where} has {len(places):,} platforms; the limit is {MOST_PLATFORMS}.")
        try:
            return PlatformArray(
                names=self.names[places].tolist(),
                positions=self.in_metres(self.points[places], layout).tolist(),
                food=self.food[places].tolist(),
                kinds=() if self.kinds is None else self.kinds[places].tolist(),
            )
        except InputError as error:
            raise InputError(f"{where} cannot be used. {error}") from None

    def in_metres(self, points: Array, layout: str = "") -> Array:
        """Put points that are written as the file writes its own on the map of one layout."""
        return in_metres(points, self.unit, origin=self.points[self.layouts[layout][0]])


def file_and_worksheet(name: str) -> tuple[str, str | None]:
    """Split `book.xlsx:Sites`, unless a file has that whole name."""
    parts = _WITH_WORKSHEET.fullmatch(name)
    if parts and not Path(name).is_file() and Path(parts[1]).is_file():
        return parts[1], parts[2]
    return name, None


def read_array_file(source: Source, *, worksheet: str | None, key: str | None, has_other_food: bool) -> ArrayFile:
    """Read a table with a row for each platform.

    Args:
        source: The file or DataFrame.
        worksheet: The worksheet, if the user names one.
        key: The column that says which layout each row belongs to, if there are many.
        has_other_food: Whether the user gives the food in another way, so that no column can be taken for it.
    """
    table = _load(source, worksheet, key)
    table = without_summaries(table, key)
    layout_of_row, layouts = _layouts(table, key)

    candidates = name_columns(table, key, layout_of_row)
    require_distinct_names(table, candidates[0], layout_of_row, has_layouts=bool(key))
    food_columns = _food_column(table)
    coordinates = read_coordinates(table, list(layouts.values()), beside=food_columns)
    for places in layouts.values():
        report_sum(table, candidates[0], places, coordinates.points)
    food = table.numbers([*food_columns, *coordinates.titles])[0] if food_columns else np.ones(len(table))
    table.report("food cannot be negative.", food < 0)
    kinds = _kinds(table, food)
    table.check()

    names = [without_decimals(name) for name in table[candidates[0]]]
    remarks = _about_columns(table.name, candidates[0], coordinates.titles, coordinates.unit, food_columns)
    return ArrayFile(
        name=table.name,
        layouts=layouts,
        name_columns=candidates,
        names=np.array(names, dtype=object),
        points=coordinates.points,
        unit=coordinates.unit,
        food=food,
        kinds=kinds,
        remarks=[*remarks, *table.remarks],
        doubt="" if food_columns or has_other_food else _doubt_about_food(table),
    )


def _load(source: Source, worksheet: str | None, key: str | None) -> Sheet:
    optional = [FOOD, "kind", key] if key else [FOOD, "kind"]
    table = load_sheet(source, [NAME, X, Y], optional=optional, worksheet=worksheet)
    table.report_errors(never_missing=[NAME])
    if key and key not in table.titles:
        raise InputError(
            f"{table.name} has no column {key!r} to say which layout each platform is in. "
            "Add one, or give each value its own array with --array VALUE=ARRAY."
        )
    return table


def _layouts(table: Sheet, key: str | None) -> tuple[Array, dict[str, Array]]:
    """Give the number of each row's layout, and the places of each layout's rows."""
    if not key:
        return np.zeros(len(table), int), {"": np.arange(len(table))}
    table.require_filled(key, "the layout")
    table.check()  # or the names of all the layouts would be compared as one
    column = folded(table[key])
    keys = map(key_of, texts_of(column))
    return codes_of(column), dict(zip(keys, places_by_code(codes_of(column)).values(), strict=True))


def _food_column(table: Sheet) -> list[str]:
    """Give the title of the food, if there is one."""
    titles = list(table.titles.get(FOOD, ()))
    titles = [title for title in titles if key_of(title) == FOOD] or titles
    if len(titles) > 1:
        raise InputError(f"{table.name} has several columns of food: {listed(map(repr, titles))}. Head one 'food'.")
    return titles


def _kinds(table: Sheet, food: Array) -> Array | None:
    if "kind" not in table.titles:
        return None
    table.report("a baited platform needs a kind of food.", is_blank(table["kind"]) & (food > 0))
    return np.asarray(folded(table["kind"]), dtype=object)


def _doubt_about_food(table: Sheet) -> str:
    """Refuse a file in which a column that was not read seems to be the food, and name any other that could be."""
    unread = table.all_columns().drop(columns=table.cells.columns, errors="ignore")
    varying = [str(title) for title, column in unread.items() if column.nunique(dropna=False) > 1]
    likely = [title for title in varying if may_be_food(title)]
    if likely:
        raise InputError(
            f"{table.name} has no column 'food', but it has {listed(map(repr, likely))}. If that is the amount of "
            "food, head it 'food'. If all the platforms held the same, give --food 1."
        )
    possible = [title for title in map(str, unread) if may_be_food(title) or title in varying]
    numeric = [title for title in possible if any(re.match(r"[.,]?\d", str(cell)) for cell in unread[title].unique())]
    if not numeric:
        return ""
    return (
        f"{table.name} has no column 'food', so each platform has 1. "
        f"If the amount is in another column ({listed(map(repr, numeric))}), head it 'food'."
    )


def _about_columns(file: str, name: str, axes: Sequence[str], unit: str, food: Sequence[str]) -> list[str]:
    """Say which columns were read, unless they are the standard ones."""
    if unit == METRES and {key_of(title) for title in (name, *axes, *food)} <= {NAME, X, Y, FOOD}:
        return []
    about_food = f", food from {food[0]!r}" if food else ""
    positions = f"positions from {axes[0]!r} and {axes[1]!r}{about_unit(unit)}"
    return [f"Read from {file}: names from {name!r}{about_food}, and {positions}."]
