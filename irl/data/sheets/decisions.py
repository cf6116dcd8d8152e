"""Sheets with one decision a row, for any tabular model."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from forage_envs.errors import InputError, listed
from forage_envs.model import TabularModel
from irl.data.dataset import Dataset
from irl.data.origin import Pair
from irl.data.sheets.cells import key_of, without_decimals
from irl.data.sheets.ledger import USED
from irl.data.sheets.selection import Selection, several
from irl.data.sheets.sheet import Where
from irl.data.trajectories import Trajectories
from irl.data.trials import UNKNOWN


def read_decisions(
    source: Any,
    model: TabularModel,
    *,
    state: str,
    action: str,
    trial: str | Sequence[str] | None = None,
    order: str | None = None,
    individual: str | None = None,
    by: str | None = None,
    where: Where | None = None,
    sheet: str | None = None,
) -> Dataset:
    """States and actions are the model's labels or numbers. A trial's last row may give a final state without an
    action. Without `trial`, each row stands alone."""
    selection = Selection.read(
        source,
        [state, action],
        where=where,
        individual=individual,
        by=by,
        sheet=sheet,
        trial=several(trial),
        order=order,
    )
    table, (trial_of, ordered, _) = selection.table, selection.grouping
    table.require_filled(state, "the state")
    found = (
        table.parse(state, _reader("state", model.state_labels)),
        table.parse(action, _reader("action", model.action_labels)),
    )
    states, actions = (
        np.array([x or 0 for x in parsed])[table[name].codes[ordered]]
        for parsed, name in zip(found, (state, action), strict=True)
    )
    rows, trials = table.rows[ordered], trial_of[ordered]
    last, acted = np.append(np.diff(trials) != 0, True), actions != UNKNOWN
    table.problems.add(f"column {action!r} is empty before the end of the trial.", rows[~acted & (~last | (not trial))])
    selection.check()

    following = np.where(last, UNKNOWN, np.roll(states, -1))
    lengths = np.bincount(trials[acted], minlength=trials[-1] + 1)
    data = Trajectories.from_decisions(
        states[acted], actions[acted], following[acted], lengths, states[np.roll(last, 1)]
    )
    for wrong, cause in data.impossible(model):
        pairs = data.state[wrong] * model.n_actions + data.action[wrong]
        for pair in np.unique(pairs)[:100].tolist():
            table.problems.add(f"impossible move; {model.describe(pair)} {cause}.", rows[acted][wrong][pairs == pair])
    table.check()
    return selection.dataset([Pair(model, data)], np.full(len(data), USED, object), np.arange(len(data)))


def _reader(noun: str, labels: Sequence[str]) -> Callable[[str], int]:
    exact = {label: i for i, label in enumerate(labels)}
    folded = {key_of(label): i for i, label in enumerate(labels)}
    # Where a label is some other item's number, a number could mean either, so only labels count.
    by_number = not any(label.isdecimal() and label != str(i) for i, label in enumerate(labels))

    def read(text: str) -> int:
        whole = without_decimals(text)
        for word in (text, whole):
            if word in exact or (len(folded) == len(exact) and key_of(word) in folded):
                return exact.get(word, folded[key_of(word)])
        if by_number and whole.isdecimal() and len(whole) < 10 and int(whole) < len(labels):
            return int(whole)
        if text:
            raise InputError(f"unknown {noun} {text!r}. The model's {len(labels):,} are {listed(labels, 8)}.")
        return UNKNOWN

    return read
