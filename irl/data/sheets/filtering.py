"""Keeping the rows that `where` asks for."""

import math
from collections.abc import Collection, Mapping, Sequence
from numbers import Real
from typing import NamedTuple

import numpy as np

from forage_envs.errors import InputError, listed, require_choice
from forage_envs.layout import Array
from irl.data.sheets.cells import key_of, text_of
from irl.data.sheets.columns import codes_of, combinations, folded, is_blank, texts_of
from irl.data.sheets.grouping import trial_numbers
from irl.data.sheets.ledger import FILTERED
from irl.data.sheets.numbers import number_in
from irl.data.sheets.sheet import Sheet

# A column's name to a value of any type, to a list, tuple or set of them, or to a dict of either by operator.
Where = Mapping[str, object]

_COMPARISONS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}


class _Condition(NamedTuple):
    """For =, a cell must match one of the values. For any other operator, it must hold against them all."""

    column: str
    operator: str
    values: Collection[object]

    def __str__(self) -> str:
        values = " or ".join(map(str, self.values))
        return f"{self.column}{self.operator}{values}"


def filtered(sheet: Sheet, where: Where, trial_columns: Sequence[str], order: str | None) -> Sheet:
    """Set aside the rows that do not match. If rows are gathered into trials, say which were cut out of one."""
    conditions = _conditions(where)
    is_chosen = _matching(sheet, conditions)
    if trial_columns and where:
        is_cut_out = _cut_out_of_trials(sheet, is_chosen, conditions, trial_columns, order)
        sheet = sheet.without(is_cut_out, "filtered out from within a trial")
        is_chosen = is_chosen[~is_cut_out]
    return sheet.without(~is_chosen, FILTERED)


def _conditions(where: Where) -> list[_Condition]:
    conditions = []
    for name, wanted in where.items():
        by_operator = wanted if isinstance(wanted, Mapping) and wanted else {"=": wanted}
        for operator, values in by_operator.items():
            require_choice(f"The comparison for {name}", operator, ["=", "!=", *_COMPARISONS])
            conditions.append(
                _Condition(name, operator, values if isinstance(values, list | tuple | set) else [values])
            )
    return conditions


def _matching(sheet: Sheet, conditions: Sequence[_Condition]) -> Array:
    """Flag the rows that meet every condition. Only those that = and != leave in need hold numbers."""
    is_chosen = np.ones(len(sheet), bool)
    for name, operator, values in conditions:
        if operator not in _COMPARISONS:
            has_value = _has_one_of(sheet, name, values)
            is_chosen &= has_value if operator == "=" else ~has_value
    comparisons = [condition for condition in conditions if condition.operator in _COMPARISONS]
    if comparisons and is_chosen.any():
        is_chosen[is_chosen] = _within_limits(sheet.only(is_chosen), comparisons)
    if not is_chosen.any():
        raise InputError(f"No rows of {sheet.name} match all of {listed(conditions)}.")
    return is_chosen


def _has_one_of(sheet: Sheet, name: str, values: Collection[object]) -> Array:
    """Flag the rows with any of these values. One that no row has is more likely a slip than a wish."""
    column = folded(sheet[name])
    spellings = {key_of(text): text for text in texts_of(column)}
    for value in values:
        if key_of(value) not in spellings:
            held = listed(spellings.values())
            raise InputError(f"No rows of {sheet.name} have {name}={value!s}. That column holds {held}.")
    return np.asarray(column.isin([spellings[key_of(value)] for value in values]))


def _within_limits(sheet: Sheet, comparisons: Sequence[_Condition]) -> Array:
    numbers = {name: sheet.numbers([name])[0] for name in {comparison.column for comparison in comparisons}}
    is_within = np.ones(len(sheet), bool)
    for name, operator, limits in comparisons:
        for limit in limits:
            is_within &= _COMPARISONS[operator](numbers[name], _limit(name, operator, limit))
    sheet.check()
    return is_within


def _limit(name: str, operator: str, given: object) -> float:
    if isinstance(given, Real) and not math.isnan(given):
        return float(given)
    try:
        return number_in(text_of(given), mark=".")
    except InputError:
        raise InputError(f"{name}{operator} needs a number, such as 2.5, not {given!r}.") from None


def _cut_out_of_trials(
    sheet: Sheet, is_chosen: Array, conditions: Sequence[_Condition], trial_columns: Sequence[str], order: str | None
) -> Array:
    """Flag the rows that are not chosen, though others of their trial are."""
    trial = trial_numbers(sheet, trial_columns)
    is_cut_out = ~is_chosen & np.isin(trial, trial[is_chosen])
    # A value that is written once for a whole trial would select only part of it.
    is_in_doubt = np.zeros(len(sheet), bool)
    is_in_split_trial = np.isin(trial, trial[is_cut_out])
    for name, operator, _ in conditions:
        is_in_doubt |= is_blank(sheet[name]) & (is_in_split_trial if operator == "!=" else is_cut_out)
    names = dict.fromkeys(condition.column for condition in conditions)
    sheet.report(f"{listed(names)} must be filled in on every row of a trial.", is_in_doubt)
    if not order:
        return is_cut_out
    # Rows that repeat a chosen row's place in the order belong to another trial of the same name.
    place, _ = combinations(trial, codes_of(sheet[order]))
    repeats_a_place = is_cut_out & np.isin(place, place[is_chosen])
    return is_cut_out & ~np.isin(trial, trial[repeats_a_place])
