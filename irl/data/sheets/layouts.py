"""Each trial's route, from any of the three layouts: a route in one cell, one visit a column, or one visit a row."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from forage_envs.errors import InputError
from irl.data.sheets.columns import is_blank
from irl.data.sheets.routes import Route, read_route, read_visit
from irl.data.sheets.selection import Selection
from irl.data.sheets.sheet import Parsed, Sheet, overflow_of
from irl.data.sheets.site import Site
from irl.data.sheets.vocabulary import Vocabulary


def routes_of_trials(selection: Selection, site: Site, names: Sequence[str], one_visit_a_row: bool) -> Parsed[Route]:
    """Read the routes in the named columns, with a code for each trial."""
    sheet = selection.sheet
    titles = sheet.titles_of(names)
    if one_visit_a_row:
        if len(titles) > 1:
            raise InputError("With --trial, each row is one visit, so --route must name one column.")
        sheet.require_filled(titles[0], "the platform visited")
    elif len(titles) == 1:
        _report_overflow(sheet, site, titles[0])
        return site.parse(sheet, titles[0], read_route)
    return _routes_from_visits(selection, site, titles)


def _report_overflow(sheet: Sheet, site: Site, title: str) -> None:
    """Note a platform just right of a route, which may be the rest of an unquoted `2, 1, 5`. Notes are harmless."""

    def is_platform(vocabulary: Vocabulary, text: str) -> bool:
        return text.casefold() in vocabulary.platforms

    if overflow_of(title) in sheet.cells:
        sheet.report(
            f"the unnamed column after {title!r} holds a platform. Quote the whole route, or name that column.",
            site.parse(sheet, overflow_of(title), is_platform).by_row(refused=False),
        )


def _routes_from_visits(selection: Selection, site: Site, titles: Sequence[str]) -> Parsed[Route]:
    """Join each trial's cells, which hold a visit each, from left to right and then from row to row."""
    import pandas as pd

    sheet = selection.sheet
    visits: list[Route | None] = []
    visit_of_cell = np.empty((len(sheet), len(titles)), np.int32)
    for place, title in enumerate(titles):
        parsed = site.parse(sheet, title, read_visit)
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
