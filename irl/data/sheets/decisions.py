"""Sheets of decisions, or of routes through states, for any tabular model."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from forage_envs.errors import InputError
from forage_envs.layout import Array
from forage_envs.model import TabularModel
from irl.data.dataset import Dataset
from irl.data.origin import Pair
from irl.data.sheets.files.sources import Source
from irl.data.sheets.records.assembly import Assembly
from irl.data.sheets.routes.layouts import about_first_route, routes_of_trials, without_empty_routes
from irl.data.sheets.routes.states import Labels, StateNotation, trials_along
from irl.data.sheets.table.sheet import Sheet
from irl.data.sheets.trials.filtering import Where
from irl.data.sheets.trials.reading import choose_rows
from irl.data.sheets.trials.selection import Selection, several
from irl.data.trajectories import Trajectories
from irl.data.trials import UNKNOWN


def read_decisions(
    source: Source,
    model: TabularModel,
    *,
    state: str | None = None,
    action: str | None = None,
    route: str | Sequence[str] | None = None,
    trial: str | Sequence[str] | None = None,
    order: str | None = None,
    individual: str | None = None,
    sequence: str | None = None,
    by: str | Sequence[str] | None = None,
    where: Where | None = None,
    skip_faulty: bool = False,
    sheet: str | None = None,
) -> Dataset:
    """Read the decisions made in any tabular task, from a table with one a row or from routes of states.

    Args:
        source: A CSV, TSV or workbook file, or a DataFrame.
        model: The task. Every move is checked against it.
        state: The column of states, as the model's labels or as numbers from 0.
        action: The column of actions, likewise. A trial's last row may leave it empty, to give the final state.
            Without this column, `state` is read as `route` is, with one state a row.
        route: In place of those two, routes of states alone, in any layout that `read_trials` takes. Each move must
            show which action was taken.
        trial: The column or columns that name a trial. Without it, each row stands alone.
        order: The column of numbers, clock times or dates that puts a trial's rows in order. Without it they must
            stand together, and are taken from top to bottom. With "rows" they are taken so wherever they stand.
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
    if bool(state) == bool(route) or (route and action):
        raise InputError("Name the columns of states and actions with --state and --action, or else give --route.")
    if not action and not route and not trial:
        raise InputError("With --state alone, the actions follow from the moves, so --trial must say which rows join.")
    route_columns = several(route or state)
    rows = choose_rows(
        source,
        [*route_columns, action],
        where=where,
        individual=individual,
        by=by,
        sequence=sequence,
        worksheet=sheet,
        trial=several(trial),
        order=order,
    )

    def make_dataset(selection: Selection) -> Dataset:
        if state and action:
            trials, places = _decisions_by_row(selection, model, state, action, rows_are_trials=not trial)
            assembly = Assembly.checked(selection, individual, by, sequence)
            _refuse_impossible_moves(selection.sheet, model, trials, places)
            return assembly.of_decisions(Pair(model, trials))
        selection, trials = _trials_from_routes(selection, model, route_columns, one_state_a_row=bool(trial))
        return Assembly.checked(selection, individual, by, sequence).of_decisions(Pair(model, trials))

    return rows.read(make_dataset, skip_faulty=skip_faulty)


def _trials_from_routes(
    selection: Selection, model: TabularModel, names: Sequence[str], *, one_state_a_row: bool
) -> tuple[Selection, Trajectories]:
    """Read routes of states alone. Give the rows of those that are not empty, and their trials."""
    routes = routes_of_trials(selection, StateNotation(model.state_labels), names, one_visit_a_row=one_state_a_row)
    selection, route_of_trial = without_empty_routes(selection, routes)
    selection.sheet.check()  # a route that was refused has no moves to follow
    distinct_states = [route.visits if route else () for route in routes.values]
    states = [distinct_states[number] for number in route_of_trial.tolist()]
    trials = trials_along(selection, model, states)

    def labels_of(trial: int) -> list[str]:
        return [model.layout.label(state) for state in states[trial]]

    selection.sheet.remarks.append(about_first_route(selection, labels_of))
    return selection, trials


def _decisions_by_row(
    selection: Selection, model: TabularModel, state: str, action: str, *, rows_are_trials: bool
) -> tuple[Trajectories, Array]:
    """Read each row's state and action. Also give each decision's place among the rows."""
    sheet = selection.sheet
    sheet.require_filled(state, "the state")
    states = sheet.parse(state, Labels("state", model.state_labels).number).by_row(refused=0)
    actions = sheet.parse(action, Labels("action", model.action_labels).number).by_row(refused=0)
    has_action = actions != UNKNOWN
    is_last = np.zeros(len(sheet), bool)
    is_last[selection.offsets[1:] - 1] = True
    lacks_action = ~has_action if rows_are_trials else ~has_action & ~is_last
    sheet.report(f"column {action!r} is empty before the end of the trial.", lacks_action)

    next_states = np.where(is_last, UNKNOWN, np.roll(states, -1))
    trials = Trajectories.from_decisions(
        state=states[has_action],
        action=actions[has_action],
        next_state=next_states[has_action],
        lengths=np.bincount(selection.trial_of_row[has_action], minlength=len(selection)),
        starts=states[selection.offsets[:-1]],
    )
    return trials, np.flatnonzero(has_action)


def _refuse_impossible_moves(sheet: Sheet, model: TabularModel, trials: Trajectories, places: Array) -> None:
    """Refuse the moves that the model does not allow, given each decision's place among the sheet's rows."""
    for is_impossible, cause in trials.impossible(model):
        moves = trials.state[is_impossible] * model.n_actions + trials.action[is_impossible]
        sheet.report_each(places[is_impossible], moves, partial(_describe_impossible, model, cause))
    sheet.check()


def _describe_impossible(model: TabularModel, cause: str, move: int) -> str:
    return f"impossible move; {model.describe(move)} {cause}."
