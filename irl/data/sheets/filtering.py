"""Keeping the rows that `where` asks for."""

from collections.abc import Mapping, Sequence

import numpy as np

from forage_envs.errors import InputError, listed
from forage_envs.layout import Array
from irl.data.sheets.cells import key_of
from irl.data.sheets.columns import codes_of, combinations, folded, is_blank, texts_of
from irl.data.sheets.grouping import trial_numbers
from irl.data.sheets.ledger import FILTERED
from irl.data.sheets.sheet import Sheet

Where = Mapping[str, object]  # a column's name to a value of any type, or to a list, tuple or set of them


def filtered(sheet: Sheet, where: Where, trial_columns: Sequence[str], order: str | None) -> Sheet:
    """Set aside the rows that do not match. If rows are gathered into trials, say which were cut out of one."""
    is_chosen = _matching(sheet, where)
    if trial_columns and where:
        is_cut_out = _cut_out_of_trials(sheet, is_chosen, where, trial_columns, order)
        sheet = sheet.without(is_cut_out, "filtered out from within a trial")
        is_chosen = is_chosen[~is_cut_out]
    return sheet.without(~is_chosen, FILTERED)


def _matching(sheet: Sheet, where: Where) -> Array:
    """Flag the rows that have one of the wanted values in every named column."""
    is_chosen = np.ones(len(sheet), bool)
    for name, wanted in where.items():
        column = folded(sheet[name])
        spellings = {key_of(text): text for text in texts_of(column)}
        values = wanted if isinstance(wanted, list | tuple | set) else [wanted]
        for value in values:
            if key_of(value) not in spellings:
                held = listed(spellings.values())
                raise InputError(f"No rows of {sheet.name} have {name}={value!s}. That column holds {held}.")
        is_chosen &= column.isin([spellings[key_of(value)] for value in values]).to_numpy()
    if not is_chosen.any():
        conditions = listed(f"{name}={wanted}" for name, wanted in where.items())
        raise InputError(f"No rows of {sheet.name} match all of {conditions}.")
    return is_chosen


def _cut_out_of_trials(
    sheet: Sheet, is_chosen: Array, where: Where, trial_columns: Sequence[str], order: str | None
) -> Array:
    """Flag the rows that are not chosen, though others of their trial are."""
    trial = trial_numbers(sheet, trial_columns)
    is_cut_out = ~is_chosen & np.isin(trial, trial[is_chosen])
    # A value that is written once for a whole trial would select only part of it.
    has_blank = np.any([is_blank(sheet[name]) for name in where], axis=0)
    sheet.report(f"{listed(where)} must be filled in on every row of a trial.", is_cut_out & has_blank)
    if not order:
        return is_cut_out
    # Rows that repeat a chosen row's place in the order belong to another trial of the same name.
    place, _ = combinations(trial, codes_of(sheet[order]))
    repeats_a_place = is_cut_out & np.isin(place, place[is_chosen])
    return is_cut_out & ~np.isin(trial, trial[repeats_a_place])
