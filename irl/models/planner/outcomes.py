"""The trajectory likelihood's view of a task, in which the agent chooses an action together with where it leads.

Option a·W + j is the j-th stored outcome of action a, where W is the most outcomes that any action has.
"""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from forage_envs.errors import InputError
from forage_envs.layout import Array
from forage_envs.model import TabularModel
from forage_envs.transitions import row_of_entries
from irl.data.trials import UNKNOWN, Trials
from irl.inference.evaluation import IMPOSSIBLE
from irl.models.logits import Logits
from irl.models.tables import Tables


class Outcomes(NamedTuple):
    """A task whose actions are another's outcomes, and lead there for certain."""

    task: TabularModel
    tables: Tables  # their prior is each outcome's log-probability
    width: int  # W


_OUTCOMES: WeakKeyDictionary[TabularModel, Outcomes] = WeakKeyDictionary()


def outcomes_of(task: TabularModel) -> Outcomes:
    """Give a task's outcomes as options, building them once for as long as the task lives."""
    if task not in _OUTCOMES:
        _OUTCOMES[task] = _build(task)
    return _OUTCOMES[task]


def options_taken(task: TabularModel, trials: Trials, width: int) -> Array:
    """Give the option of each decision. Where its outcome went unrecorded, the action's first stands in."""
    first_entry = task.transitions.indptr[trials.state * task.n_actions + trials.action]
    outcome = np.where(trials.next_state == UNKNOWN, 0, _entries(task, trials) - first_entry)
    options: Array = trials.action * width + outcome
    return options


def has_unexpected_outcome(task: TabularModel, trials: Trials) -> Array:
    """Flag each trial that holds an outcome of probability 0."""
    is_unexpected = (task.transitions.data[_entries(task, trials)] == 0) & (trials.next_state != UNKNOWN)
    return np.bincount(trials.trial[is_unexpected], minlength=len(trials)) > 0


def merge_outcomes(logits: Logits, width: int) -> Logits:
    """Sum each action's outcomes, which turns (A·W, N) logits of options into (A, N) logits of actions."""
    n_options, n_situations = logits.values.shape
    by_action = n_options // width, width, n_situations
    outcomes = np.maximum(logits.values, IMPOSSIBLE).reshape(by_action)
    totals = np.logaddexp.reduce(outcomes, axis=1)
    shares = np.exp(outcomes - totals[:, None])
    slopes = np.einsum("pawn,awn->pan", logits.slopes.reshape(len(logits.slopes), *by_action), shares)
    return Logits(totals, slopes)


def _entries(task: TabularModel, trials: Trials) -> Array:
    """Find each decision among the stored transitions. The answer means nothing where the outcome is unknown."""
    entries = task.find(trials.state, trials.action, np.maximum(trials.next_state, 0))
    if ((entries < 0) & (trials.next_state != UNKNOWN)).any():
        raise InputError(
            "The trajectory likelihood scores outcomes, and these trials hold one that the learnt transitions lack. "
            "Learn from these trials too, or use the causal likelihood."
        )
    return entries


def _build(task: TabularModel) -> Outcomes:
    transitions = task.transitions
    n_outcomes = np.diff(transitions.indptr)[:, None]
    width = int(n_outcomes.max())
    shape = task.n_states, task.n_actions * width

    # An action with fewer than W outcomes repeats its last one, with probability 0.
    outcome = np.arange(width)
    entry = (transitions.indptr[:-1, None] + np.minimum(outcome, n_outcomes - 1)).ravel()
    row = row_of_entries(transitions)[entry]
    is_real = (outcome < n_outcomes).ravel() & task.action_mask.ravel()[row]
    with np.errstate(divide="ignore"):
        prior = np.log(np.where(is_real, transitions.data[entry], 0))

    one_successor_each = np.ones(len(entry)), transitions.indices[entry], np.arange(len(entry) + 1)
    options = TabularModel(
        sparse.csr_array(one_successor_each, (len(entry), task.n_states)),
        task.features[row] if task.transition_features is None else task.transition_features[entry],
        task.feature_names,
        terminal=task.terminal,
        base_reward=task.base_reward.ravel()[row].reshape(shape),
    )
    return Outcomes(options, Tables(options, prior.reshape(shape)), width)
