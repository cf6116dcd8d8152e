"""Which of two animals is dominant, from a column of roles or two columns of ranks."""

from collections.abc import Sequence

import numpy as np

from forage_envs.errors import InputError, require_choice
from forage_envs.layout import Array
from irl.data.sheets.cells import is_missing
from irl.data.sheets.numbers import number_in
from irl.data.sheets.sheet import Sheet

# The focal animal's standing, which is the sign of its lead in rank.
SUBORDINATE = -1
UNDECIDED = 0
DOMINANT = 1

_ROLES = dict.fromkeys(["dominant", "dom", "d"], DOMINANT) | dict.fromkeys(["subordinate", "sub", "s"], SUBORDINATE)
_LEAST_SCORE = 100  # smaller ranks may be places in a hierarchy; larger ones are taken as scores, such as Elo's


def standing_by_role(sheet: Sheet, column: str) -> Array:
    """Give the focal's standing in each row, from the column that states its role."""
    return sheet.parse(column, _read_role).by_row(refused=UNDECIDED)


def standing_by_rank(sheet: Sheet, columns: Sequence[str], dominant: str | None) -> Array:
    """Give the focal's standing in each row, from its rank and the competitor's, and which number is dominant."""
    require_choice("dominant", dominant, (None, "higher", "lower"))
    focal, competitor = sheet.numbers(columns, _read_rank)
    if dominant is None and _look_like_places(np.concatenate([focal, competitor])):
        raise InputError(
            "These ranks look like places in a hierarchy, where 1 may be the top. "
            "Say which is dominant: --dominant lower, or --dominant higher as for Elo scores."
        )
    lead = competitor - focal if dominant == "lower" else focal - competitor
    return np.select([lead > 0, lead < 0], [DOMINANT, SUBORDINATE], default=UNDECIDED)


def _read_role(text: str) -> int:
    if is_missing(text):
        return UNDECIDED
    if text.casefold() not in _ROLES:
        raise InputError(f"{text!r} is not a role. Write the focal's as dominant or subordinate.")
    return _ROLES[text.casefold()]


def _read_rank(text: str, mark: str) -> float:
    return np.nan if is_missing(text) else number_in(text, mark)


def _look_like_places(ranks: Array) -> bool:
    known = ranks[~np.isnan(ranks)]
    is_place = (known >= 1) & (known < _LEAST_SCORE) & (known % 0.5 == 0)  # animals that tie share a half place
    return len(known) > 0 and bool(is_place.all())
