"""Sheets of routes by animals that foraged alone."""

from collections import Counter
from collections.abc import Sequence
from inspect import signature
from typing import Any

import numpy as np

from forage_envs.errors import InputError, require_settings
from forage_envs.layout import Array
from forage_envs.worlds.foraging import foraging_alone
from irl.data.dataset import Dataset
from irl.data.sheets.arrays import numbers_in
from irl.data.sheets.following import RecordedTours, Tour
from irl.data.sheets.routes import Route, Vocabulary
from irl.data.sheets.selection import Selection, set_aside, several
from irl.data.sheets.sheet import Sheet, Where, combined, overflow_of
from irl.data.sheets.site import Site


def read_trials(
    source: Any,
    *,
    array: Any,
    route: str | Sequence[str],
    trial: str | Sequence[str] | None = None,
    order: str | None = None,
    bait: str | None = None,
    food: Sequence[float] | None = None,
    array_column: str | None = None,
    individual: str | None = None,
    by: str | None = None,
    where: Where | None = None,
    ignore: str | Sequence[str] = (),
    sheet: str | None = None,
    approach: str | Sequence[str] | None = None,
    **options: Any,
) -> Dataset:
    """The trials in a CSV, TSV or Excel file, or in a DataFrame, ready for `irl.fit`.

    route: the column of routes; several columns or a pattern, for one visit a column; or, with `trial` and perhaps
        `order`, the column of platforms, for one visit a row.
    approach: to fit the first choice too: "equidistant", the column of the nearest platform, or two columns x and y.
    options: passed to the world, such as `leave=True` or `features=[...]`.
    """
    require_settings("read_trials", options, signature(read_trials).parameters | signature(foraging_alone).parameters)
    site, names = Site(array, array_column, food, bait, several(ignore)), several(route)
    entries = [] if approach == "equidistant" else several(approach)
    if not names or len(entries) > 2:
        raise InputError("Name at least one column of routes, and at most two for the approach.")
    columns = [*names, bait, array_column, *entries]
    selection = Selection.read(
        source, columns, where=where, individual=individual, by=by, sheet=sheet, trial=several(trial), order=order
    )
    headers = [header for name in names for header in selection.table.headers[name]]
    route_of, routes = _routes(selection, site, headers, one_visit_a_row=bool(trial))
    ignored: Counter[str] = Counter()
    for found, count in zip(routes, np.bincount(route_of, minlength=len(routes)).tolist(), strict=True):
        for code in found.set_aside if found else ():
            ignored[code] += count
    empty = np.array([found is not None and not found.visits for found in routes])[route_of]
    selection, route_of = selection.dropping(empty, "with no route"), route_of[~empty]

    arrays, setting, assumed = site.baited(selection)
    entry_of, entry_names, world_approach = _approaches(selection, site, entries)
    record, first = combined(route_of, entry_of)
    visits: Any = [found and found.visits for found in routes]
    records = [
        Tour(entry_names[entry], visits[code])
        for entry, code in zip(entry_of[first].tolist(), route_of[first].tolist(), strict=True)
    ]
    if approach is not None:
        options["approach"] = world_approach
    return selection.on_arrays(RecordedTours(arrays, records, setting, record), options, [assumed, *set_aside(ignored)])


def _routes(
    selection: Selection, site: Site, headers: Sequence[str], one_visit_a_row: bool
) -> tuple[Array, list[Route | None]]:
    """A code for each trial's route, and the routes; None is one that was refused."""
    table = selection.table
    if len(headers) == 1 and not one_visit_a_row:
        _refuse_overflow(table, site, headers[0])
        return site.parse(table, headers[0], Vocabulary.route)
    if one_visit_a_row:
        if len(headers) > 1:
            raise InputError("With --trial, each row is one visit, so --route must name one column.")
        table.require_filled(headers[0], "the platform visited")
    cells: list[Route | None] = []
    grid = np.empty((len(table.rows), len(headers)), np.int32)
    for j, header in enumerate(headers):
        codes, found = site.parse(table, header, Vocabulary.visit)
        grid[:, j] = codes + len(cells)
        cells += found
    blank = np.column_stack([table[header].blank() for header in headers])
    holes = (blank[:, :-1] & ~blank[:, 1:]).any(axis=1)
    table.problems.add("a visit is missing between filled columns.", table.rows[holes])

    flat = grid[selection.grouping.ordered].tobytes()
    ends = (np.cumsum(np.bincount(selection.grouping.trial)) * grid.strides[0]).tolist()
    distinct: dict[bytes, int] = {}
    codes = np.array([distinct.setdefault(flat[a:b], len(distinct)) for a, b in zip([0, *ends], ends, strict=False)])

    def joined(key: bytes) -> Route | None:
        parts: Any = [cells[code] for code in memoryview(key).cast("i")]
        return (
            None
            if None in parts
            else Route(*(tuple(x for part in side for x in part) for side in zip(*parts, strict=True)))
        )

    return codes, list(map(joined, distinct))


def _refuse_overflow(table: Sheet, site: Site, header: str) -> None:
    """Notes beside a route are harmless, but a platform there may be the rest of an unquoted `2, 1, 5`."""
    if overflow_of(header) in table.columns:
        codes, spilt = site.parse(table, overflow_of(header), lambda words, text: text.casefold() in words.platforms)
        why = f"the unnamed column after {header!r} holds a platform. Quote the whole route, or name that column."
        table.problems.add(why, table.rows[np.array(spilt, bool)[codes]])


def _approaches(selection: Selection, site: Site, columns: Sequence[str]) -> tuple[Array, Sequence[Any], Any]:
    """A code for where each trial came from, what the codes stand for, and the world's `approach` setting."""
    if not columns:
        return np.zeros(len(selection.grouping.first), int), [None], "equidistant"
    if len(columns) == 1:
        platforms = site.platform_of_trials(selection, columns[0], "the nearest platform")
        return platforms, range(platforms.max() + 1), "nearest"
    held = {name: selection.grouping.constant(selection.table, name, "the approach position") for name in columns}
    trials = selection.table.only(selection.grouping.first, held)
    points, codes = np.unique(np.column_stack(numbers_in(trials, columns)), axis=0, return_inverse=True)
    names = [f"({x!r}, {y!r})" for x, y in points.tolist()]
    return codes, names, dict(zip(names, points.tolist(), strict=True))
