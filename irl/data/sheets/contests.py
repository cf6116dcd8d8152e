"""Sheets of trials in which two animals foraged together."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from inspect import signature
from typing import Any

import numpy as np

from forage_envs.errors import InputError, require_choice, require_settings
from forage_envs.layout import Array
from forage_envs.worlds.competition import competition_game
from irl.data.dataset import Dataset
from irl.data.sheets import ethograms
from irl.data.sheets.cells import MISSING, decimal_mark, number_in
from irl.data.sheets.following import RecordedContests
from irl.data.sheets.selection import Selection, set_aside, several
from irl.data.sheets.sheet import Sheet, Where, combined
from irl.data.sheets.site import Site

_FOCAL_IS_DOMINANT = {"dominant": 1, "dom": 1, "d": 1, "subordinate": -1, "sub": -1, "s": -1}


def read_ethograms(
    source: Any,
    *,
    array: Any,
    focal: str,
    competitor: str | Sequence[str],
    role: str | None = None,
    ranks: Sequence[str] | None = None,
    dominant: str | None = None,
    bait: str | None = None,
    food: Sequence[float] | None = None,
    array_column: str | None = None,
    individual: str | None = None,
    by: str | None = None,
    where: Where | None = None,
    ignore: str | Sequence[str] = (),
    sheet: str | None = None,
    **options: Any,
) -> Dataset:
    """The two-animal trials in a sheet or DataFrame, ready for `irl.fit_joint` and `irl.fit_ladder`.

    competitor: its column; a trial with an entry in any further column has three animals, and is set aside.
    role: a column that says whether the focal is dominant or subordinate.
    ranks: instead, the focal's and the competitor's rank columns. `dominant` says which wins: "higher" or "lower".
    """
    require_settings(
        "read_ethograms", options, signature(read_ethograms).parameters | signature(competition_game).parameters
    )
    site, rank_columns = Site(array, array_column, food, bait, several(ignore)), several(ranks)
    if len(rank_columns) != (0 if role else 2):
        raise InputError(
            "Say who is dominant with --role COLUMN, or with --rank twice: the focal's, then the competitor's."
        )
    columns = [focal, *several(competitor), role, *rank_columns, bait, array_column]
    selection = Selection.read(source, columns, where=where, individual=individual, by=by, sheet=sheet)
    rival, *others = (header for name in several(competitor) for header in selection.table.headers[name])

    def empty(name: str) -> Array:
        return np.array([text.casefold() in MISSING for text in selection.table[name].texts])[
            selection.table[name].codes
        ]

    for name in others:
        selection = selection.dropping(~empty(name), "with three or more animals")
    selection = selection.dropping(empty(focal) | empty(rival), "with fewer than two animals")
    lead, remarks = _dominance(selection.table, role, rank_columns, dominant)
    (first, ours), (second, theirs) = (site.parse(selection.table, name, ethograms.parse) for name in (focal, rival))
    record, rows = combined(first, second, lead + 1)
    records, reasons, ignored = [], [], Counter[str]()
    for row, count in zip(rows, np.bincount(record).tolist(), strict=True):
        pair: Any = [ours[first[row]], theirs[second[row]]][:: -1 if lead[row] < 0 else 1]
        records.append(() if None in pair else ethograms.align(*pair))
        reasons.append("" if None in pair else _why_unusable(records[-1], lead[row], bool(options.get("leave"))))
        for code in () if None in pair or reasons[-1] else pair[0].set_aside + pair[1].set_aside:
            ignored[code] += count
    for reason in filter(None, dict.fromkeys(reasons)):
        unusable = (np.array(reasons) == reason)[record]
        selection, record = selection.dropping(unusable, reason), record[~unusable]
    arrays, setting, assumed = site.baited(selection)
    recorded = RecordedContests(arrays, records, setting, record)
    return selection.on_arrays(recorded, options, [assumed, *remarks, *set_aside(ignored)])


def _why_unusable(steps: Sequence[ethograms.Step], lead: int, leave: bool) -> str:
    if not steps or any(all(step[i] is None for step in steps) for i in (0, 1)):
        return "with an animal that visited no platform"
    if None in steps[0]:
        return "with a late arrival"
    if len(steps) == 1 and not leave:
        return "with no move"
    return "" if lead else "with equal or unknown ranks"


def _dominance(table: Sheet, role: str | None, ranks: Sequence[str], dominant: str | None) -> tuple[Array, list[str]]:
    """For each row, 1 if the focal is dominant, −1 if it is subordinate and 0 if that is unknown."""

    def read_role(text: str) -> int:
        if text.casefold() not in (*_FOCAL_IS_DOMINANT, *MISSING):
            raise InputError(f"{text!r} is not a role. Write the focal's as dominant or subordinate.")
        return _FOCAL_IS_DOMINANT.get(text.casefold(), 0)

    def read_rank(text: str, mark: str) -> float:
        return np.nan if text.casefold() in MISSING else number_in(text, mark)

    if role:
        return np.array([lead or 0 for lead in table.parse(role, read_role)])[table[role].codes], []
    require_choice("dominant", dominant, (None, "higher", "lower"))
    read = partial(read_rank, mark=decimal_mark(text for name in ranks for text in table[name].texts))
    ours, theirs = values = np.array([np.array(table.parse(name, read), float)[table[name].codes] for name in ranks])
    known = values[~np.isnan(values)]
    if dominant is None and len(known) and ((known >= 1) & (known < 100) & (known * 2 % 1 == 0)).all():
        raise InputError(
            "These ranks look like places in a hierarchy, where 1 may be the top. "
            "Say which is dominant: --dominant lower, or --dominant higher as for Elo scores."
        )
    lead = np.sign(np.nan_to_num(ours - theirs)).astype(int) * (-1 if dominant == "lower" else 1)
    return lead, [f"The animal with the {dominant or 'higher'} rank number was taken as dominant."]
