"""Turning an order column into a value for each row, and noting whatever leaves that order in doubt."""

from typing import NamedTuple

import numpy as np

from forage_envs.errors import listed
from forage_envs.layout import Array
from irl.data.sheets.table.columns import codes_of, is_blank, texts_of
from irl.data.sheets.table.sheet import Sheet
from irl.data.sheets.trials.times.choosing import choose_interpretation
from irl.data.sheets.trials.times.interpretation import Interpretation, Scope, spans
from irl.data.sheets.trials.times.moments import moment_interpretations
from irl.data.sheets.trials.times.numerals import is_number, number_interpretations
from irl.data.sheets.trials.times.shapes import shapes_of
from irl.data.sheets.trials.times.unwrapping import unwrapped

_VISITS = Scope("trial", "Or number the visits; or give --order rows, if they already stand in order.")
_FORMS = "Write numbers, times such as 23:59:00, or dates such as 2024-01-31 23:59."
_MOST_EXAMPLES = 3


class Order(NamedTuple):
    """A value for each row that rises within its group, or NaN if its cell was refused."""

    values: Array
    are_plain_numbers: bool  # and so may count the visits
    are_seconds: bool = False  # of times or dates


def times_of_visits(sheet: Sheet, name: str, trial: Array) -> Order:
    """Read the column that orders each trial's rows, and note whatever leaves that order in doubt, other than ties."""
    return read_order(sheet, name, trial, _VISITS)


def read_order(sheet: Sheet, name: str, group: Array, scope: Scope) -> Order:
    """Read a column that puts rows in order within groups, which are numbered from 0. Ties are left to the caller."""
    numbers, moments = _candidates(sheet, name, group)
    values, scales, remainders = np.full(len(sheet), np.nan), np.full(len(sheet), np.nan), np.zeros(len(sheet))
    is_readable = np.zeros(len(sheet), bool)
    are_plain_numbers = True
    for interpretations in filter(None, (numbers, moments)):
        is_readable |= np.any([~np.isnan(interpretation.values) for interpretation in interpretations], axis=0)
        interpretation = choose_interpretation(sheet, name, interpretations, group, scope)
        is_read = ~np.isnan(interpretation.values)
        if not is_read.any():
            continue
        rising, may_be_clock = unwrapped(sheet, name, interpretation, group, scope)
        values[is_read] = rising[is_read]
        scales[is_read] = interpretation.scales[is_read]
        if interpretation.remainders is not None:
            remainders[is_read] = interpretation.remainders[is_read]
        are_plain_numbers &= interpretations is numbers and not may_be_clock
        _report_vague(sheet, name, interpretation)

    _report_unread(sheet, name, np.isnan(scales), is_readable)
    values[_report_mixed(sheet, name, scales, group, scope)] = np.nan
    if remainders.any():
        return Order(_ranks(values, remainders), are_plain_numbers=False)
    return Order(values, are_plain_numbers, are_seconds=not numbers)


def _candidates(sheet: Sheet, name: str, group: Array) -> tuple[list[Interpretation], list[Interpretation]]:
    """List the ways to read the column's numbers, and the ways to read its other cells."""
    texts, codes = texts_of(sheet[name]), codes_of(sheet[name])
    shapes = shapes_of(texts)
    numeric = [shape for shape in shapes if is_number(shape)]
    others = [shape for shape in shapes if not is_number(shape)]
    numbers = number_interpretations(texts, numeric, codes) if numeric else []
    moments = moment_interpretations(len(texts), others, codes, group) if others else []
    return numbers, moments


def _report_vague(sheet: Sheet, name: str, interpretation: Interpretation) -> None:
    if interpretation.vague_rows:
        sheet.report(
            f"column {name!r} lacks the time of day, or the AM or PM, that the rows beside it have.",
            interpretation.vague_rows(),
            "Write each time in full, with 00:00 for midnight.",
        )


def _report_unread(sheet: Sheet, name: str, is_unread: Array, is_readable: Array) -> None:
    """Note the cells that are empty, that nothing can read, or that only another reading than the column's can."""
    if not is_unread.any():
        return
    column = sheet[name]
    is_empty = is_blank(column)
    sheet.report_empty(name, "the order", is_empty)
    faults = {
        "cannot be read as a number, a time or a date": is_unread & ~is_readable & ~is_empty,
        "cannot be read in the same way as the others": is_unread & is_readable,
    }
    for why, is_bad in faults.items():
        texts = column[is_bad].unique()
        sheet.report(f"in column {name!r}, {listed(map(repr, texts), _MOST_EXAMPLES)} {why}.", is_bad, _FORMS)


def _report_mixed(sheet: Sheet, name: str, scales: Array, group: Array, scope: Scope) -> Array:
    """Note and flag the groups whose values cannot be compared."""
    import pandas as pd

    is_mixed = (spans(scales, group) > 0)[group]
    rows = pd.DataFrame({"group": group, "scale": scales})[is_mixed].dropna().sort_values(["group", "scale"])
    changes_scale = rows.groupby("group")["scale"].diff() > 0
    sheet.report(
        f"column {name!r} mixes numbers, times, dates or zones that cannot be compared, within one {scope.group}.",
        np.asarray(rows.index[changes_scale | changes_scale.shift(-1, fill_value=False)]),
        "Write them all alike, with any zone as an offset such as +05:30.",
    )
    return np.asarray(is_mixed)


def _ranks(values: Array, remainders: Array) -> Array:
    """Give the values' places in order, telling apart those that only rounding made equal."""
    import pandas as pd

    table = pd.DataFrame({"value": values, "remainder": remainders})
    return np.asarray(table.groupby(["value", "remainder"]).ngroup(), dtype=float)
