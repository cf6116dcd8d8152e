"""Columns of routes among platforms, each read one way as a whole."""

from dataclasses import dataclass
from functools import partial

from forage_envs.layout import Array
from irl.data.sheets.routes.platforms import Route, Spacing, read_route, read_visit, spacing_of
from irl.data.sheets.routes.vocabulary import Vocabulary
from irl.data.sheets.sites.site import Site
from irl.data.sheets.table.cells import key_of
from irl.data.sheets.table.sheet import Parsed, Sheet


@dataclass(frozen=True)
class PlatformNotation:
    """The `Notation` of routes on a site's arrays."""

    site: Site

    def routes(self, sheet: Sheet, title: str) -> Parsed[Route]:
        """Read a column with a whole route in each cell."""
        spacings = set(self.site.parse(sheet, title, spacing_of).values)
        is_delimited = Spacing.DELIMITED in spacings and Spacing.RUN_TOGETHER not in spacings
        return self.site.parse(sheet, title, partial(read_route, column_is_delimited=is_delimited))

    def visits(self, sheet: Sheet, title: str) -> Parsed[Route]:
        """Read a column with one visit in each cell, at most."""
        return self.site.parse(sheet, title, read_visit)

    def could_be_visit(self, sheet: Sheet, title: str) -> Array:
        """Flag the rows of a column that could be a visit."""
        return self.site.parse(sheet, title, _is_platform).by_row(refused=False)


def _is_platform(vocabulary: Vocabulary, text: str) -> bool:
    return key_of(text) in vocabulary.platforms
