"""Which of two animals is dominant, from a column of roles or two columns of ranks."""

from collections.abc import Sequence

import numpy as np

from forage_envs.errors import InputError, require_choice
from forage_envs.layout import Array
from irl.data.sheets.table.cells import is_missing
from irl.data.sheets.table.numbers import number_in
from irl.data.sheets.table.problems import Fault
from irl.data.sheets.table.sheet import Sheet

# The focal animal's standing, which is the sign of its lead in rank.
SUBORDINATE = -1
UNDECIDED = 0
DOMINANT = 1

_ROLES = dict.fromkeys(["dominant", "dom", "d"], DOMINANT) | dict.fromkeys(["subordinate", "sub", "s"], SUBORDINATE)
_LEAST_SCORE = 100  # smaller ranks may be places in a hierarchy; larger ones are taken as scores, such as Elo's
_CODES_FOR_MISSING = (-9999, -999, -99, -9, -1, 99, 999, 9999)
_TIMES_LARGER = 2  # than every other rank, which leaves room for an Elo score of 999


def standing_by_role(sheet: Sheet, column: str) -> Array:
    """Give the focal's standing in each row, from the column that states its role."""
    return sheet.parse(column, _read_role).by_row(refused=UNDECIDED)


def standing_by_rank(sheet: Sheet, columns: Sequence[str], dominant: str | None) -> Array:
    """Give the focal's standing in each row, from its rank and the competitor's, and which number is dominant."""
    require_choice("dominant", dominant, (None, "higher", "lower"))
    focal, competitor = sheet.numbers(columns, _read_rank)
    ranks = np.concatenate([focal, competitor])
    is_code = _look_like_codes(ranks)
    for code in np.unique(ranks[is_code]):
        cause = f"the rank {code:g} is far from all the others, and may be a code for an unknown one."
        sheet.report(cause, (focal == code) | (competitor == code), "Write an unknown rank as NA.")
    if dominant is None and _look_like_places(ranks[~is_code]):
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
        raise Fault(f"{text!r} is not a role.", "Write the focal's as dominant or subordinate.")
    return _ROLES[text.casefold()]


def _read_rank(text: str, mark: str) -> float:
    return np.nan if is_missing(text) else number_in(text, mark)


def _look_like_places(ranks: Array) -> bool:
    known = ranks[~np.isnan(ranks)]
    is_place = (known >= 1) & (known < _LEAST_SCORE) & (known % 0.5 == 0)  # animals that tie share a half place
    return bool(2 * is_place.sum() > len(known))  # so no one odd cell decides


def _look_like_codes(ranks: Array) -> Array:
    """Flag the usual codes for a missing number, unless the other ranks are of their size and sign."""
    is_usual_code = np.isin(ranks, _CODES_FOR_MISSING)
    others = ranks[~is_usual_code & ~np.isnan(ranks)]
    if not len(others):
        return np.zeros(len(ranks), bool)
    is_far = np.abs(ranks) > _TIMES_LARGER * np.abs(others).max()
    is_alone_below_zero = (ranks < 0) & (others.min() >= 0) & _look_like_places(others)
    return np.asarray(is_usual_code & (is_far | is_alone_below_zero))
