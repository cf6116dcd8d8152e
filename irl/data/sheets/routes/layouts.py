"""Each trial's route, from any of the three layouts: a route in one cell, one visit a column, or one visit a row."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Protocol

import numpy as np

from forage_envs.errors import InputError
from forage_envs.layout import Array
from irl.data.sheets.routes.platforms import Route
from irl.data.sheets.routes.visit_columns import visit_titles
from irl.data.sheets.table.columns import is_blank
from irl.data.sheets.table.sheet import Parsed, Sheet, overflow_of
from irl.data.sheets.trials.selection import Selection

_MOST_VISITS_SHOWN = 12  # about a line


class Notation(Protocol):
    """How a sheet writes the places in a route: the platforms of an array, or the states of a model."""

    def routes(self, sheet: Sheet, title: str) -> Parsed[Route]:
        """Read a column with a whole route in each cell."""

    def visits(self, sheet: Sheet, title: str) -> Parsed[Route]:
        """Read a column with one visit in each cell, at most."""

    def could_be_visit(self, sheet: Sheet, title: str) -> Array:
        """Flag the rows of a column that could be a visit."""


def routes_of_trials(
    selection: Selection, notation: Notation, names: Sequence[str], *, one_visit_a_row: bool
) -> Parsed[Route]:
    """Read the routes in the named columns, with a code for each trial."""
    sheet = selection.sheet
    titles = visit_titles(sheet, names)
    if one_visit_a_row:
        if len(titles) > 1:
            raise InputError("With --trial, each row is one visit, so --route must name one column.")
        sheet.require_filled(titles[0], "the place visited")
        return _routes_from_visits(selection, notation, titles)
    _report_overflow(sheet, notation, titles)
    if len(titles) == 1:
        return notation.routes(sheet, titles[0])
    return _routes_from_visits(selection, notation, titles)


def without_empty_routes(selection: Selection, routes: Parsed[Route]) -> tuple[Selection, Array]:
    """Set aside the trials with no known visit, and give the codes of the others' routes."""
    route_of_trial = routes.codes
    for reason, is_cut_short in (("with no route", False), ("starting with an unknown visit", True)):
        # A refused route is not an empty one: its trial stays, so that its other cells are checked too.
        flags = [
            route is not None and not route.visits and route.is_cut_short == is_cut_short for route in routes.values
        ]
        is_empty = np.array(flags)[route_of_trial]
        selection = selection.without(is_empty, reason)
        route_of_trial = route_of_trial[~is_empty]
    return selection, route_of_trial


def about_first_route(selection: Selection, places_of_trial: Callable[[int], Sequence[str]]) -> str:
    """Show how the topmost route was read, so that the user can hold it against the sheet."""
    trial = selection.topmost
    return f"The first route, in row {selection.first_rows[trial]}, was read as {as_route(places_of_trial(trial))}."


def as_route(places: Sequence[str]) -> str:
    """Write a route for a verdict. A long one is cut short."""
    return " > ".join(places if len(places) <= _MOST_VISITS_SHOWN else [*places[:_MOST_VISITS_SHOWN], "…"])


def _report_overflow(sheet: Sheet, notation: Notation, titles: Sequence[str]) -> None:
    """Note a visit in an unnamed column just right of a route's own, since it may be the rest of that route."""
    advice = "Give that column a title."
    if len(titles) == 1:
        advice += " If the route has run on into it, as an unquoted 2, 1, 5 does, put it back in one cell."
    for title in titles:
        if overflow_of(title) in sheet.cells:
            is_visit = notation.could_be_visit(sheet, overflow_of(title))
            sheet.report(f"the unnamed column after {title!r} holds what may be a visit.", is_visit, advice)


def _routes_from_visits(selection: Selection, notation: Notation, titles: Sequence[str]) -> Parsed[Route]:
    """Join each trial's cells, which hold a visit each, from left to right and then from row to row."""
    import pandas as pd

    sheet = selection.sheet
    visits: list[Route | None] = []
    visit_of_cell = np.empty((len(sheet), len(titles)), np.int32)
    for place, title in enumerate(titles):
        parsed = notation.visits(sheet, title)
        visit_of_cell[:, place] = len(visits) + parsed.codes
        visits += parsed.values
    is_empty = np.column_stack([is_blank(sheet[title]) for title in titles])
    has_hole = (is_empty[:, :-1] & ~is_empty[:, 1:]).any(axis=1)
    sheet.report("a visit is missing between filled columns.", has_hole)

    # Trials with the same cells have the same bytes, so each distinct route is joined only once.
    keys = [visit_of_cell[start:end].tobytes() for start, end in pairwise(selection.offsets.tolist())]
    route_of_trial, distinct_keys = pd.Series(keys, dtype=object).factorize()
    routes = [_joined([visits[code] for code in np.frombuffer(key, np.int32).tolist()]) for key in distinct_keys]
    return Parsed(route_of_trial, routes)


def _joined(parts: Sequence[Route | None]) -> Route | None:
    """Put the parts of a route end to end, unless one was refused."""
    meanings: list[int] = []
    set_aside: list[str] = []
    for part in parts:
        if part is None:
            return None
        meanings += part.meanings
        set_aside += part.set_aside
    return Route(tuple(meanings), tuple(set_aside))
