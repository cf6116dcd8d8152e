"""Choosing among the ways to read a column."""

from collections.abc import Sequence

import numpy as np

from forage_envs.errors import InputError
from forage_envs.layout import Array
from irl.data.sheets.table.ledger import name_rows
from irl.data.sheets.table.sheet import Sheet
from irl.data.sheets.trials.times.interpretation import YEAR, Interpretation, Scope, in_same_group, spans

# Read with the year first, a month of dates such as 31/01/24 takes thirty years. Few animals are followed for ten.
_LONGEST_GROUP = 10 * YEAR


def choose_interpretation(
    sheet: Sheet, name: str, interpretations: Sequence[Interpretation], group: Array, scope: Scope
) -> Interpretation:
    """Give the reading that fits a column best. Refuse it if another that fits as well gives another order."""
    best, *rivals = _fitting(interpretations, group)
    if not rivals:
        return best
    best, *rivals = _plausible([best, *rivals], group)
    places = np.lexsort((best.values, group))
    is_same_group = np.diff(group[places]) == 0
    steps = np.sign(np.diff(best.values[places]))
    for rival in rivals:
        rival_steps = np.sign(np.diff(rival.values[places]))
        disagrees = is_same_group & (np.abs(steps - rival_steps) > 0)
        if disagrees.any():
            rows = sheet.rows[np.union1d(places[:-1][disagrees], places[1:][disagrees])]
            raise InputError(
                f"{sheet.name}, {name_rows(rows)}: column {name!r} is ambiguous. It could be read {best.manner} or "
                f"{rival.manner}, and the order depends on which. {rival.advice} {scope.remedy}"
            )
    return best


def _fitting(interpretations: Sequence[Interpretation], group: Array) -> list[Interpretation]:
    """Keep the readings that fit every cell that any does. If none does, let each group keep those that fit it."""
    is_unread = [np.isnan(interpretation.values) for interpretation in interpretations]
    is_readable = ~np.all(is_unread, axis=0)
    misses = [flags & is_readable for flags in is_unread]
    complete = [
        interpretation for interpretation, missed in zip(interpretations, misses, strict=True) if not missed.any()
    ]
    if complete:
        return complete

    ranking = np.argsort([missed.sum() for missed in misses], kind="stable")
    ranked = [interpretations[place] for place in ranking]
    fits = [~in_same_group(misses[place], group) for place in ranking]
    values = np.select(fits, [interpretation.values for interpretation in ranked], default=ranked[0].values)
    scales = np.select(fits, [interpretation.scales for interpretation in ranked], default=ranked[0].scales)
    return [
        interpretation._replace(
            values=np.where(is_fit, interpretation.values, values),
            scales=np.where(is_fit, interpretation.scales, scales),
        )
        for interpretation, is_fit in zip(ranked, fits, strict=True)
    ]


def _plausible(interpretations: list[Interpretation], group: Array) -> list[Interpretation]:
    """Drop the readings of dates that make a group last too long, unless all do."""
    kept = [one for one in interpretations if not one.is_in_seconds or spans(one.values, group).max() <= _LONGEST_GROUP]
    return kept or interpretations
