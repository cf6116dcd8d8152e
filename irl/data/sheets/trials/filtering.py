"""Keeping the rows that `where` asks for."""

import math
from collections.abc import Collection, Mapping, Sequence
from numbers import Real
from typing import NamedTuple

import numpy as np

from forage_envs.errors import InputError, listed, require_choice
from forage_envs.layout import Array
from irl.data.sheets.table.cells import is_missing, key_of, text_of
from irl.data.sheets.table.columns import codes_of, combinations, folded, is_blank, texts_of
from irl.data.sheets.table.errors import errors_among
from irl.data.sheets.table.ledger import FILTERED
from irl.data.sheets.table.numbers import number_in
from irl.data.sheets.table.problems import Fault
from irl.data.sheets.table.sheet import Sheet
from irl.data.sheets.trials.grouping import TrialColumns
from irl.data.sheets.trials.identifiers import trial_numbers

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


def filtered(
    sheet: Sheet, where: Where, data_titles: Sequence[str], trial_columns: TrialColumns | None
) -> tuple[Sheet, Array]:
    """Set aside the rows that do not match. Also give the numbers of the rows in trials that this cuts into."""
    in_cut_trials = np.zeros(0, int)
    if not where:
        return sheet, in_cut_trials
    conditions = _conditions(where)
    holds_data = ~np.all([is_blank(sheet[title]) for title in data_titles], axis=0)
    is_chosen = _matching(sheet, conditions, holds_data, rows_are_trials=trial_columns is None)
    sheet.problems.forget(sheet.rows[~is_chosen])
    if trial_columns is not None:
        trial = trial_numbers(sheet, trial_columns.names)
        is_cut_out = _cut_out_of_trials(sheet, is_chosen, trial, trial_columns.order_column)
        is_in_cut_trial = is_chosen & np.isin(trial, trial[is_cut_out])
        _report_values_written_once(sheet, conditions, is_in_cut_trial)
        in_cut_trials = sheet.rows[is_in_cut_trial]
        sheet = sheet.without(is_cut_out, "filtered out from within a trial")
        is_chosen = is_chosen[~is_cut_out]
    return sheet.without(~is_chosen, FILTERED), in_cut_trials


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


def _matching(sheet: Sheet, conditions: Sequence[_Condition], holds_data: Array, *, rows_are_trials: bool) -> Array:
    """Flag the rows that no condition rules out. Those whose cells leave that open are flagged too, and noted."""
    is_chosen = np.ones(len(sheet), bool)
    for condition in conditions:
        if condition.operator not in _COMPARISONS:
            is_met, is_in_doubt = _test_text(sheet, condition)
            is_in_doubt = is_in_doubt & holds_data  # so not a footnote
            is_chosen &= is_met | is_in_doubt
            cause = f"column {condition.column!r} is empty, which may mean the same as above, so --where cannot tell."
            sheet.report(cause, is_in_doubt, _advice_on_empty_cells(condition, rows_are_trials))
    # Only the rows that = and != leave in need hold numbers.
    comparisons = [condition for condition in conditions if condition.operator in _COMPARISONS]
    if comparisons and is_chosen.any():
        is_chosen[is_chosen] = _within_limits(sheet.only(is_chosen), comparisons)
    if not is_chosen.any():
        raise InputError(f"No rows of {sheet.name} match all of {listed(conditions)}.")
    return is_chosen


def _advice_on_empty_cells(condition: _Condition, rows_are_trials: bool) -> str:
    name = condition.column
    if condition.operator == "!=":
        return "Fill it in, or name the values to keep with = in --where."
    if not rows_are_trials:
        return "Fill it in on every row of a trial."
    return f"Fill it in, drop such rows with --where '{name}!=', or keep them with --where '{name}='."


def _test_text(sheet: Sheet, condition: _Condition) -> tuple[Array, Array]:
    """Flag the rows that meet a condition with = or !=, and those whose empty cell leaves it open."""
    name, operator, values = condition
    has_value = _has_one_of(sheet, name, values)
    has_error = np.asarray(sheet[name].isin(errors_among(texts_of(sheet[name]))))  # such a row is kept, to be refused
    is_met = has_value | has_error if operator == "=" else ~has_value
    is_empty = is_blank(sheet[name])
    if "" in map(key_of, values):  # the user has said what to do with empty cells
        return is_met, np.zeros(len(sheet), bool)
    if operator == "=":
        return is_met, is_empty
    # Under !=, an empty cell is most often just no flag. But a value may also head the rows below it.
    has_headings = not is_empty[0] and sheet[name][~is_empty].nunique() > 1
    last_filled = np.maximum.accumulate(np.where(is_empty, 0, np.arange(len(sheet))))
    return is_met, is_empty & has_value[last_filled] & has_headings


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
    """Flag the rows that no comparison rules out. A cell that is not a number rules nothing out, and is noted."""
    numbers = {name: _numbers(sheet, name) for name in {comparison.column for comparison in comparisons}}
    is_within = np.ones(len(sheet), bool)
    for name, operator, limits in comparisons:
        for limit in limits:
            is_met = _COMPARISONS[operator](numbers[name], _limit(name, operator, limit))
            is_within &= is_met | np.isnan(numbers[name])
    return is_within


def _numbers(sheet: Sheet, name: str) -> Array:
    def read(text: str, mark: str) -> float:
        if is_missing(text):
            raise Fault(f"{text!r} is not a number.", f"To drop such rows, add --where '{name}!={text}'.")
        return number_in(text, mark)

    return sheet.numbers([name], read)[0]


def _limit(name: str, operator: str, given: object) -> float:
    if isinstance(given, Real) and not math.isnan(given):
        return float(given)
    try:
        return number_in(text_of(given), mark=".")
    except InputError:
        raise InputError(f"{name}{operator} needs a number, such as 2.5, not {given!r}.") from None


def _cut_out_of_trials(sheet: Sheet, is_chosen: Array, trial: Array, order: str | None) -> Array:
    """Flag the rows that are not chosen, though others of their trial are."""
    is_cut_out: Array = ~is_chosen & np.isin(trial, trial[is_chosen])
    if not order:
        return is_cut_out
    # Rows that repeat a chosen row's place in the order belong to another trial of the same name.
    place, _ = combinations(trial, codes_of(sheet[order]))
    repeats_a_place = is_cut_out & np.isin(place, place[is_chosen])
    return is_cut_out & ~np.isin(trial, trial[repeats_a_place])


def _report_values_written_once(sheet: Sheet, conditions: Sequence[_Condition], is_in_cut_trial: Array) -> None:
    """Note the empty cells that != keeps, though the value that it drops may be meant for their whole trial."""
    for name, operator, _ in conditions:
        if operator == "!=":
            sheet.report(f"{name} must be filled in on every row of a trial.", is_blank(sheet[name]) & is_in_cut_trial)
