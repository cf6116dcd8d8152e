"""Following times past the top of a cycle where the rows show that it went round, and noting where it may have."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from forage_envs.layout import Array
from irl.data.sheets.table.ledger import name_rows
from irl.data.sheets.table.sheet import Sheet
from irl.data.sheets.trials.times.interpretation import (
    BRIEF_SHARE,
    HOUR,
    Cycle,
    Interpretation,
    Scope,
    in_same_group,
    spans,
)

if TYPE_CHECKING:
    import pandas as pd

_MOST_STEPS_BACK = 0.1  # as a share of all steps, in a sheet whose rows count as standing in order


def unwrapped(
    sheet: Sheet, name: str, interpretation: Interpretation, group: Array, scope: Scope
) -> tuple[Array, bool]:
    """Carry times on past midnight and the like, or give NaN where in doubt. Also say if they may be clock times."""
    values = interpretation.values
    is_settled = np.zeros(len(sheet), bool)  # by an earlier cycle
    may_be_clock = False
    for cycle in interpretation.cycles():
        # Numbers that would leap from 59 to 100 count no visits.
        may_be_clock |= cycle.suits_column and bool(np.any(cycle.seconds >= HOUR))
        is_on_cycle = ~np.isnan(cycle.seconds) & ~is_settled
        if not is_on_cycle.any():
            continue
        could_turn = is_on_cycle & (spans(cycle.seconds, group) > cycle.least_step_back)[group]
        if not could_turn.any():
            continue
        turns = np.zeros(len(sheet))
        turns[could_turn] = _turns(cycle, could_turn, values, group)

        cause = f"column {name!r} may run past {cycle.event} within one {scope.group}, so the order is in doubt."
        sheet.report(cause, np.isnan(turns), f"{cycle.advice} {scope.remedy}")
        rows_past = sheet.rows[turns > 0]
        if len(rows_past):
            sheet.remarks.append(f"Column {name!r} was read as past {cycle.event} in {name_rows(rows_past)}.")
            values = np.where(is_on_cycle, cycle.seconds, values)  # digits become seconds
        values = values + turns * cycle.period
        is_settled |= in_same_group(turns != 0, group)
    return values, may_be_clock


def _turns(cycle: Cycle, is_chosen: Array, values: Array, group: Array) -> Array:
    """Count the times that a cycle has gone round before each chosen row. Give NaN where the order is in doubt.

    It went round if the rows, as they stand, pass quickly over its top. It may have if they step far back in a
    sheet that is otherwise in order, or if going round would make their group shorter. So at midnight, the rows
    23:58, 00:01 give 0, 1. The rows 00:01, 23:58 give NaN, since they may have been sorted.
    """
    import pandas as pd

    seconds = pd.Series(cycle.seconds[is_chosen])
    run = seconds.groupby([key[is_chosen] for key in (group, cycle.within) if key is not None]).ngroup()
    step = seconds.groupby(run).diff().fillna(0)
    goes_round = -step > cycle.period / 2
    stands_in_order = _stands_in_order(values, group, n_turns=goes_round.sum())

    is_in_doubt = (stands_in_order & (-step > cycle.least_step_back)).groupby(run).transform("any")
    if cycle.suits_column:
        is_in_doubt |= _is_shorter_over_top(cycle, seconds, run)
    turns = np.where(is_in_doubt, np.nan, 0)
    if not (cycle.suits_column and cycle.may_be_followed and stands_in_order):
        return turns
    pause = step.mask(goes_round, step + cycle.period)
    is_quick = pause.between(0, BRIEF_SHARE * cycle.period).groupby(run).transform("all")
    went_round = is_quick & goes_round.groupby(run).transform("any")
    return np.where(went_round, goes_round.groupby(run).cumsum(), turns)


def _stands_in_order(values: Array, group: Array, n_turns: int) -> bool:
    """Say whether nearly every row follows the one above it in its group, but for the turns of a cycle."""
    places = np.argsort(group, kind="stable")
    group, values = group[places], values[places]
    is_step = group[1:] == group[:-1]
    n_steps_back = np.sum(is_step & (values[1:] < values[:-1]))
    return bool(n_steps_back - n_turns <= _MOST_STEPS_BACK * is_step.sum())


def _is_shorter_over_top(cycle: Cycle, seconds: pd.Series, run: pd.Series) -> Array:
    """Flag the runs whose longest pause is longer than the way from their last time round to their first."""
    pauses = seconds.sort_values().groupby(run).diff()
    longest_pause = pauses.groupby(run).max().to_numpy()
    pause_over_top = cycle.period - spans(seconds.to_numpy(), run.to_numpy())
    is_shorter = longest_pause > np.maximum(pause_over_top, cycle.least_jump)
    return np.asarray(is_shorter[run.to_numpy()])
