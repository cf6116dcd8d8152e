"""Sheets with one decision a row, for any tabular model."""

from collections.abc import Sequence

import numpy as np

from forage_envs.errors import InputError, listed
from forage_envs.layout import Array
from forage_envs.model import TabularModel
from irl.data.dataset import Dataset
from irl.data.origin import Pair
from irl.data.sheets.assembly import Assembly
from irl.data.sheets.cells import key_of, without_decimals
from irl.data.sheets.filtering import Where
from irl.data.sheets.reading import choose_rows
from irl.data.sheets.selection import Selection, several
from irl.data.sheets.sheet import Sheet
from irl.data.sheets.sources import Source
from irl.data.trajectories import Trajectories
from irl.data.trials import UNKNOWN

_MOST_MOVES_DESCRIBED = 100  # of those that are impossible for one cause; each takes a pass over them all
_MOST_LABELS_LISTED = 8
_MOST_DIGITS = 9  # more than any state's number has; int() raises its own error on thousands of digits


def read_decisions(
    source: Source,
    model: TabularModel,
    *,
    state: str,
    action: str,
    trial: str | Sequence[str] | None = None,
    order: str | None = None,
    individual: str | None = None,
    sequence: str | None = None,
    by: str | Sequence[str] | None = None,
    where: Where | None = None,
    skip_faulty: bool = False,
    sheet: str | None = None,
) -> Dataset:
    """Read a table with one decision a row, made in any tabular task.

    Args:
        source: A CSV, TSV or workbook file, or a DataFrame.
        model: The task. Every move is checked against it.
        state: The column of states, as the model's labels or as numbers from 0.
        action: The column of actions, likewise. A trial's last row may leave it empty, to give the final state.
        trial: The column or columns that name a trial. Without it, each row stands alone.
        order: The column of numbers, clock times or dates that puts a trial's rows in order. Without it they must
            stand together, and are taken from top to bottom.
        individual: The column that says who decided. Intervals then allow for individuals.
        sequence: The column of numbers, clock times or dates that puts each individual's trials in order, or "rows" if
            they ran from top to bottom. Habit needs it. Without it, the order of the rows means nothing.
        by: The column by which the dataset's `groups()` splits the trials, or several to cross.
        where: The rows to keep, as {column: a value, or a list of alternatives}. Every column must match.
            To compare, give a dict such as {">": 3, "<=": 20} or {"!=": "Vervet"} in place of the value.
        skip_faulty: Whether to set aside the trials with a row that cannot be read, in place of refusing the sheet.
        sheet: The worksheet, where several have the named columns.

    Returns:
        The trials, on `model`.

    Raises:
        InputError: Names every row that cannot be read, or whose move is impossible.

    Example:
        >>> import pandas as pd
        >>> orchard = TabularModel(
        ...     [[[0.5, 0.5], [1, 0]], [[0, 1], [1, 0]]],
        ...     [[[0], [0.2]], [[0], [1]]],
        ...     ["fruit"],
        ...     state_labels=["green", "ripe"],
        ...     action_labels=["wait", "pick"],
        ... )
        >>> made_up = pd.DataFrame({"day": [1, 1, 2], "fruit": ["green", "ripe", "ripe"], "did": ["wait", "pick", 1]})
        >>> trials = read_decisions(made_up, orchard, state="fruit", action="did", trial="day")
        >>> len(trials), trials.n_decisions
        (2, 3)
    """
    rows = choose_rows(
        source,
        [state, action],
        where=where,
        individual=individual,
        by=by,
        sequence=sequence,
        worksheet=sheet,
        trial=several(trial),
        order=order,
    )

    def make_dataset(selection: Selection) -> Dataset:
        table = selection.sheet
        table.require_filled(state, "the state")
        states = table.parse(state, _Labels("state", model.state_labels).number).by_row(refused=0)
        actions = table.parse(action, _Labels("action", model.action_labels).number).by_row(refused=0)
        has_action = actions != UNKNOWN
        is_last = np.zeros(len(table), bool)
        is_last[selection.offsets[1:] - 1] = True
        lacks_action = ~has_action & ~is_last if trial else ~has_action
        table.report(f"column {action!r} is empty before the end of the trial.", lacks_action)
        assembly = Assembly.checked(selection, individual, by, sequence)

        next_states = np.where(is_last, UNKNOWN, np.roll(states, -1))
        trials = Trajectories.from_decisions(
            state=states[has_action],
            action=actions[has_action],
            next_state=next_states[has_action],
            lengths=np.bincount(selection.trial_of_row[has_action], minlength=len(selection)),
            starts=states[selection.offsets[:-1]],
        )
        _refuse_impossible_moves(table, model, trials, places=np.flatnonzero(has_action))
        return assembly.of_decisions(Pair(model, trials))

    return rows.read(make_dataset, skip_faulty=skip_faulty)


def _refuse_impossible_moves(sheet: Sheet, model: TabularModel, trials: Trajectories, places: Array) -> None:
    """Refuse the moves that the model does not allow, given each decision's place among the sheet's rows."""
    for is_impossible, cause in trials.impossible(model):
        moves = trials.state[is_impossible] * model.n_actions + trials.action[is_impossible]
        bad_places = places[is_impossible]
        for move in np.unique(moves)[:_MOST_MOVES_DESCRIBED].tolist():
            sheet.report(f"impossible move; {model.describe(move)} {cause}.", bad_places[moves == move])
    sheet.check()


class _Labels:
    """The ways in which a sheet may name a model's states, or its actions."""

    def __init__(self, noun: str, labels: Sequence[str]) -> None:
        self._noun = noun
        self._labels = labels
        self._exact = {label: number for number, label in enumerate(labels)}
        by_key = {key_of(label): number for number, label in enumerate(labels)}
        # Letter case is ignored, unless it is all that tells two labels apart.
        self._by_key = by_key if len(by_key) == len(self._exact) else {}
        # Where a label is some other item's number, a number could mean either, so only labels count.
        self._takes_numbers = all(label == str(number) for number, label in enumerate(labels) if label.isdecimal())

    def number(self, text: str) -> int:
        """Give the number of the item that a cell names, or `UNKNOWN` for an empty cell."""
        whole = without_decimals(text)
        for label in (text, whole):
            if label in self._exact:
                return self._exact[label]
            if key_of(label) in self._by_key:
                return self._by_key[key_of(label)]
        is_number = self._takes_numbers and whole.isdecimal() and len(whole) <= _MOST_DIGITS
        if is_number and int(whole) < len(self._labels):
            return int(whole)
        if not text:
            return UNKNOWN
        known = listed(self._labels, _MOST_LABELS_LISTED)
        raise InputError(f"unknown {self._noun} {text!r}. The model's {len(self._labels):,} are {known}.")
