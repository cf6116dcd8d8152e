"""Sheets of routes by animals that foraged alone."""

from collections.abc import Mapping, Sequence
from inspect import signature
from typing import NamedTuple, Unpack

import numpy as np

from forage_envs.errors import InputError, require_settings
from forage_envs.layout import Array
from forage_envs.worlds.foraging import Approach, foraging_alone
from irl.data.dataset import Dataset
from irl.data.sheets.arrays.finding import Arrays
from irl.data.sheets.files.sources import Source
from irl.data.sheets.records.assembly import Assembly
from irl.data.sheets.records.following import Entry, RecordedTours, Tour
from irl.data.sheets.records.recorded import WorldOptions
from irl.data.sheets.routes.codes import Codes, about_codes_set_aside
from irl.data.sheets.routes.layouts import about_first_route, routes_of_trials, without_empty_routes
from irl.data.sheets.routes.platforms import Route
from irl.data.sheets.sites.baiting import bait_arrays
from irl.data.sheets.sites.checks import check_arrays
from irl.data.sheets.sites.notation import PlatformNotation
from irl.data.sheets.sites.site import Site
from irl.data.sheets.table.columns import combinations
from irl.data.sheets.trials.filtering import Where
from irl.data.sheets.trials.reading import choose_rows
from irl.data.sheets.trials.selection import Selection, several

_NO_ROUTE = Route(meanings=())


class _Approaches(NamedTuple):
    """The places that trials approached from, each trial's place among them, and the option for the world."""

    entries: Sequence[Entry]
    entry_of_trial: Array
    option: Approach


def read_trials(
    source: Source,
    *,
    array: Arrays,
    route: str | Sequence[str],
    trial: str | Sequence[str] | None = None,
    order: str | None = None,
    bait: str | None = None,
    baited: str | None = None,
    food: Sequence[float] | None = None,
    array_column: str | None = None,
    individual: str | None = None,
    sequence: str | None = None,
    by: str | Sequence[str] | None = None,
    where: Where | None = None,
    ignore: str | Sequence[str] = (),
    recode: Mapping[str, object] | None = None,
    skip_faulty: bool = False,
    sheet: str | None = None,
    approach: str | Sequence[str] | None = None,
    **options: Unpack[WorldOptions],
) -> Dataset:
    """Read the routes of animals that foraged alone on an array of platforms.

    The header may stand below a title. Letter case and stray spaces do not matter, in names or in values.

    Args:
        source: A CSV, TSV or workbook file, or a DataFrame.
        array: The platforms: "pentagon", "z", a file or DataFrame for `read_array`, a regular polygon's number of
            platforms, {name: (x, y, food)} or a `PlatformArray`. "book.xlsx:Sites" names a worksheet. With
            `array_column`, a dict of these, or one file or DataFrame of layouts that has that column too.
        route: The column of routes, written like `21543`, `2-1-5` or `C1 B5`. For one visit a column, several columns
            or a pattern such as "Visit*". For one visit a row, the column of platforms.
        trial: For one visit a row, the column or columns that name a trial. Rows that agree in these and in
            `individual` are one trial.
        order: For one visit a row, the column of numbers, clock times or dates that puts a trial's rows in order.
            Without it they must stand together, and are taken from top to bottom. With "rows" they are taken so
            wherever they stand, and are not checked for signs of merged or split trials.
        bait: The column that names the platform with the richest food. That platform swaps its food with the
            array's richest.
        baited: The column that lists each trial's baited platforms, written like a route. The others have no food.
        food: The amount of food on each platform, in the array's order, or one amount for them all, in place of
            the array's own.
        array_column: The column that says which array each trial was run on. Its values are the keys of `array`,
            or its layouts.
        individual: The column that says who ran each trial. Intervals then allow for individuals.
        sequence: The column of numbers, clock times or dates that puts each individual's trials in order, or "rows" if
            they ran from top to bottom. Habit needs it. Without it, the order of the rows means nothing.
        by: The column by which the dataset's `groups()` splits the trials, or several to cross.
        where: The rows to keep, as {column: a value, or a list of alternatives}. Every column must match.
            To compare, give a dict such as {">": 3, "<=": 20} or {"!=": "Vervet"} in place of the value.
        ignore: Codes in the routes that are not platforms, to be set aside. `*`, `?` and `[…]` make patterns. At
            one that looks like an unknown visit, such as "?" or "NA", the route is cut short.
        recode: Codes to read as something else, such as {"1*": 1}. Each is read as a platform, as "?" for a visit to
            an unknown platform, or as "" for no visit.
        skip_faulty: Whether to set aside the trials with a row that cannot be read, in place of refusing the sheet.
        sheet: The worksheet, where several have the named columns.
        approach: Where the animal came from, so that its first visit is fitted as a choice too: "equidistant", the
            column of the nearest platform, or a list of two columns, x and y, in the units of the array's file.
        **options: Options of the world. `leave=True` reads a route that stops early as a decision to leave.
            `features` lists the features, by name or as functions, and may include "habit". `stay_cost` is the known
            cost of staying. `speed` and `handling` give the time that each move takes.

    Returns:
        The trials, with a task for each array and place of the bait. Their `table` has the sheet's columns, and
        their `ledger` says what became of every row.

    Raises:
        InputError: Names every row that cannot be read, or that could be read two ways.

    Example:
        >>> import pandas as pd
        >>> made_up = pd.DataFrame({"animal": ["Ada", "Ada", "Bo"], "route": ["123456", "6-5-4-3-2-1", "2134"]})
        >>> trials = read_trials(made_up, array="z", route="route", individual="animal")
        >>> trials
        3 trials from The DataFrame.
        Food assumed: 1=1, 2=1, 3=1, 4=1, 5=1, 6=1.
        The first route, in row 2, was read as 1 > 2 > 3 > 4 > 5 > 6.
        Of 3 rows in The DataFrame: 2 used; 1 used, but incomplete (row 4).
        >>> trials.table["steps"].tolist()
        [5, 5, 3]
    """
    require_settings("read_trials", options, signature(read_trials).parameters | signature(foraging_alone).parameters)
    site = Site.of(
        array, array_column=array_column, food=food, bait=bait, baited=baited, codes=Codes(several(ignore), recode)
    )
    route_columns = several(route)
    approach_columns = [] if approach == "equidistant" else several(approach)
    if not route_columns or len(approach_columns) > 2:
        raise InputError("Name at least one column of routes, and at most two for the approach.")
    rows = choose_rows(
        source,
        [*route_columns, bait, baited, array_column, *approach_columns],
        where=where,
        individual=individual,
        by=by,
        sequence=sequence,
        worksheet=sheet,
        trial=several(trial),
        order=order,
    )

    def make_dataset(selection: Selection) -> Dataset:
        parsed = routes_of_trials(selection, PlatformNotation(site), route_columns, one_visit_a_row=bool(trial))
        routes = [route or _NO_ROUTE for route in parsed.values]
        set_aside = about_codes_set_aside((route.set_aside for route in routes), np.bincount(parsed.codes).tolist())
        selection, route_of_trial = without_empty_routes(selection, parsed)

        baiting = bait_arrays(site, selection)
        approaches = _read_approaches(selection, site, approach_columns)
        assembly = Assembly.checked(
            selection, individual, by, sequence, remarks=[*baiting.remarks, *site.codes.describe(), *set_aside]
        )

        doubts = check_arrays(baiting, [route.meanings for route in routes], route_of_trial, options, n_animals=1)
        assembly = assembly.with_remarks(doubts)

        tour_of_trial, distinct = combinations(route_of_trial, approaches.entry_of_trial)
        tours = [
            Tour(approaches.entries[entry], routes[number].visits, routes[number].is_cut_short)
            for number, entry in distinct
        ]
        recorded = RecordedTours(baiting.arrays, tours, baiting.array_of_trial, tour_of_trial)
        assembly = assembly.with_remarks([about_first_route(selection, recorded.platforms_visited)])
        return assembly.on_arrays(recorded, options if approach is None else {**options, "approach": approaches.option})

    return rows.read(make_dataset, skip_faulty=skip_faulty)


def _read_approaches(selection: Selection, site: Site, columns: Sequence[str]) -> _Approaches:
    """Read where each trial came from: no column, that of the nearest platform, or those of a position."""
    if not columns:
        return _Approaches([None], np.zeros(len(selection), int), option="equidistant")
    if len(columns) == 1:
        nearest = site.platform_of_trials(selection, columns[0], "the nearest platform")
        return _Approaches(range(nearest.max() + 1), nearest, option="nearest")
    trials = selection.one_row_each(columns, "the approach position")
    positions = site.in_metres(selection, columns, np.column_stack(trials.numbers(columns)))
    points, point_of_trial = np.unique(positions, axis=0, return_inverse=True)
    names = [f"({x!r}, {y!r})" for x, y in points.tolist()]
    return _Approaches(names, point_of_trial, option=dict(zip(names, points.tolist(), strict=True)))
