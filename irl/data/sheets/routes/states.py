"""The states and actions of a tabular model as a sheet names them, and routes that name only the states."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from forage_envs.errors import InputError, listed
from forage_envs.layout import Array
from forage_envs.learnt import LearntModel
from forage_envs.model import TabularModel
from irl.data.actions import AMBIGUOUS, IMPOSSIBLE, actions_between
from irl.data.sheets.routes.holes import refuse_hole
from irl.data.sheets.routes.platforms import Route
from irl.data.sheets.table.cells import key_of, without_decimals
from irl.data.sheets.table.columns import rows_where
from irl.data.sheets.table.problems import Fault
from irl.data.sheets.table.sheet import Parsed, Sheet
from irl.data.sheets.trials.selection import Selection
from irl.data.trajectories import Trajectories
from irl.data.trials import UNKNOWN
from irl.display import counted

_MOST_LABELS_LISTED = 8
_MOST_DIGITS = 9  # more than any state's number has; int() raises its own error on thousands of digits
_DELIMITERS = ("->", "→", ">", ";", "|", ",", "-", "–", " ")


class Labels:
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

    def find(self, text: str) -> int | None:
        """Give the number of the item that a text names, if it names one."""
        whole = without_decimals(text)
        for label in (text, whole):
            if label in self._exact:
                return self._exact[label]
            if key_of(label) in self._by_key:
                return self._by_key[key_of(label)]
        is_number = self._takes_numbers and whole.isdecimal() and len(whole) <= _MOST_DIGITS
        return int(whole) if is_number and int(whole) < len(self._labels) else None

    def number(self, text: str) -> int:
        """Give the number of the item that a cell names, or `UNKNOWN` for an empty cell."""
        number = self.find(text)
        if number is None and text:
            known = listed(self._labels, _MOST_LABELS_LISTED)
            raise Fault(
                f"unknown {self._noun} {text!r}.", f"The model's {len(self._labels):,} {self._noun}s are {known}."
            )
        return UNKNOWN if number is None else number


class StateNotation:
    """The `Notation` of routes through a model's states."""

    def __init__(self, labels: Sequence[str]) -> None:
        self._labels = Labels("state", labels)
        all_labels = "\n".join(labels)
        usable = [re.escape(delimiter) for delimiter in _DELIMITERS if delimiter not in all_labels]
        any_delimiter = "|".join([*usable, "\n"])  # no cell holds a line end, but the pattern must not be empty
        self._gap = re.compile(f"((?: ?(?:{any_delimiter}))+ ?)")

    def routes(self, sheet: Sheet, title: str) -> Parsed[Route]:
        """Read a column with a whole route in each cell. Only what no label holds can part the states."""
        routes = sheet.parse(title, self._read_route)
        if all(route is not None and len(route.visits) < 2 for route in routes.values):
            raise InputError(
                f"No cell of column {title!r} in {sheet.name} holds two states. Part them as in a > b, or for one "
                "state a row, say which rows belong together with --trial."
            )
        return routes

    def visits(self, sheet: Sheet, title: str) -> Parsed[Route]:
        """Read a column with one state in each cell, at most."""
        return sheet.parse(title, lambda text: Route((self._labels.number(text),) if text else ()))

    def could_be_visit(self, sheet: Sheet, title: str) -> Array:
        """Flag the rows of a column that could be a state."""
        return np.asarray(rows_where(sheet[title], lambda text: self._labels.find(text) is not None))

    def _read_route(self, text: str) -> Route:
        parts = self._gap.split(text)  # states and gaps by turns; the first and the last state may be empty
        states, gaps = parts[::2], parts[1::2]
        refuse_hole([gap for gap, pair in zip(gaps, pairwise(states), strict=True) if all(pair)], text)
        try:
            return Route(tuple(map(self._labels.number, filter(None, states))))
        except Fault as fault:
            raise Fault(fault.cause, f"{fault.advice}\nPart the states of a route as in a > b.") from None


def trials_along(selection: Selection, model: TabularModel, routes: Sequence[Sequence[int]]) -> Trajectories:
    """Make a trial of each route of states, with the actions that its moves show."""
    sheet = selection.sheet
    if isinstance(model, LearntModel) and not model.n_steps:
        raise InputError("Transitions cannot be learnt from states alone. Name the column of actions with --action.")
    walks = Trajectories(routes, actions=[[0] * (len(route) - 1) for route in routes])
    actions = actions_between(model, walks.state, walks.next_state)
    moves = actions.move
    # With one state a row, a move is blamed on the row that it leads to.
    places = selection.offsets[walks.trial] + np.minimum(walks.step + 1, selection.sizes[walks.trial] - 1)

    def describe(move: int) -> str:
        origin, target = map(model.layout.label, divmod(move, model.n_states))
        return f"from {origin} to {target}"

    is_ambiguous = actions.action == AMBIGUOUS
    if is_ambiguous.any():  # to skip those trials would be to choose them by their outcomes
        first = is_ambiguous.argmax()
        raise InputError(
            f"{sheet.name}, row {sheet.rows[places[first]]}: several actions can lead {describe(moves[first])}, so the "
            "states do not show which was taken. Give one decision a row, with --state and --action."
        )
    is_impossible = actions.action == IMPOSSIBLE
    sheet.report_each(places[is_impossible], moves[is_impossible], lambda move: f"no action leads {describe(move)}.")
    if actions.is_one_of_several.any():
        n_moves = counted(int(actions.is_one_of_several.sum()), "move")
        sheet.remarks.append(
            f"{n_moves} could be by any of several actions that are alike, and were shared among them."
        )
    return Trajectories.from_decisions(walks.state, actions.action, walks.next_state, walks.lengths, walks.starts)
