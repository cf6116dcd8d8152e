"""Simple rules that a fit should beat on held-out trials.

So that a fit earns nothing for knowing how often animals leave, stay or lapse, every rule learns those rates too. A
*cell* is one action in one situation, and a rule gives each cell a probability from the cells' training counts.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from forage_envs.layout import Array
from forage_envs.task import Task
from forage_envs.worlds.amendments import stays
from forage_envs.worlds.foraging_states import ForagingLayout, foraging_layout
from irl.data.dataset import Dataset
from irl.data.decisions import Decisions
from irl.models.logits import Situations
from irl.models.recorded_memory import RecordedMemory
from irl.models.term import SituationKeys, Tally

_REPEAT = "repeating the last route"
_TIED_DISTANCE = 1e-3  # relative; coordinates are typed to a few digits, so a regular array's sides differ a little
_PSEUDOCOUNT = 0.5  # for each outcome (Jeffreys' prior), so that one that training never saw is not impossible
_EM_ROUNDS = 100  # ample for three shares
_PRIOR_WEIGHTS = np.geomspace(0.01, 10_000, 25)  # in choices: from trusting the counts to all but ignoring them


class _Cells(NamedTuple):
    """What the rules know of each cell. The flags are false for an action that is not allowed."""

    situation: Array
    is_leave: Array
    is_stay: Array
    is_move: Array  # any other action
    has_food: Array
    is_nearest_food: Array

    def total(self, values: Array) -> Array:
        """Give each cell the sum of some values over its situation."""
        totals: Array = np.bincount(self.situation, values)[self.situation]
        return totals

    def even_among(self, flags: Array) -> Array:
        """Share each situation's probability evenly among its flagged cells, if it has any."""
        even: Array = flags / np.maximum(self.total(flags), 1)
        return even


class _LastMoves(NamedTuple):
    """What the individual's last trial says about each decision.

    Attributes:
        is_on_offer: Whether any move of that trial could be made again.
        probability: That of the choice, for an animal that picks evenly among such moves.
        context: 0 for a trial's first choice, 1 after a choice that was no such move, and 2 after one that was.
    """

    is_on_offer: Array
    probability: Array
    context: Array

    @classmethod
    def of(cls, data: Dataset) -> _LastMoves:
        """Look up the decisions of all the tasks."""
        parts = []
        for task, trials in data:
            decisions = Decisions(task, trials)
            in_last_trial = RecordedMemory(decisions).traces(task)(0.0).values > 0
            is_repeat = in_last_trial & task.allowed(decisions.state).T
            n_repeats = is_repeat.sum(axis=0)
            repeated = is_repeat[decisions.action, np.arange(len(n_repeats))]
            context = np.where(decisions.step == 0, 0, 1 + np.roll(repeated, 1))
            parts.append((n_repeats > 0, repeated / np.maximum(n_repeats, 1), context))
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def baseline_scores(data: Dataset, splits: Sequence[Array]) -> dict[str, Array]:
    """Give each trial's log-likelihood under each rule that applies. A rule learns only from the training trials."""
    rules: dict[str, Callable[[_Cells, Array], Array]] = {"uniform choice": _uniform}
    if all(isinstance(task.layout, ForagingLayout) and not task.roles for task in data.tasks):
        rules["nearest neighbour"] = _nearest_neighbour
    rules["a table of counts"] = _table_of_counts

    cells, cell_of_decision, trial_of_decision = _lay_out(data)
    scores = {name: np.zeros(len(data)) for name in rules}
    last_moves = _LastMoves.of(data) if data.has_sequence else None
    if last_moves is not None:
        scores[_REPEAT] = np.zeros(len(data))
    for is_held_out in splits:
        is_tested = is_held_out[trial_of_decision]
        training_counts = np.bincount(cell_of_decision[~is_tested], minlength=len(cells.situation))
        by_decision = {name: rule(cells, training_counts)[cell_of_decision] for name, rule in rules.items()}
        if last_moves is not None:
            otherwise = by_decision.get("nearest neighbour", by_decision["uniform choice"])
            by_decision[_REPEAT] = _repeat_the_last_route(last_moves, otherwise, is_training=~is_tested)
        for name, probability in by_decision.items():
            log_p = np.log(probability[is_tested])
            scores[name] += np.bincount(trial_of_decision[is_tested], log_p, minlength=len(data))
    return scores


def _uniform(cells: _Cells, counts: Array) -> Array:
    return _with_leaving_and_staying(cells, counts, cells.even_among(cells.is_move))


def _nearest_neighbour(cells: _Cells, counts: Array) -> Array:
    """Go to the nearest food, or to any food, or anywhere, in shares that are learnt by expectation-maximisation."""
    ways = np.array([cells.even_among(flags) for flags in (cells.is_nearest_food, cells.has_food, cells.is_move)])
    was_made = cells.is_move & (counts > 0)
    shares = np.full(len(ways), 1 / len(ways))
    for _ in range(_EM_ROUNDS):
        joint = shares[:, None] * ways[:, was_made]
        times_used = (joint / joint.sum(axis=0)) @ counts[was_made] + _PSEUDOCOUNT
        shares = times_used / times_used.sum()
    return _with_leaving_and_staying(cells, counts, shares @ ways)


def _table_of_counts(cells: _Cells, counts: Array) -> Array:
    """Shrink each situation's counts towards uniform choice, by the weight that best predicts a choice left out."""
    prior = _uniform(cells, counts)
    totals = cells.total(counts)
    seen = counts > 0

    def left_out_score(weight: float) -> float:
        return float(counts[seen] @ np.log((counts[seen] - 1 + weight * prior[seen]) / (totals[seen] - 1 + weight)))

    weight = max(_PRIOR_WEIGHTS, key=left_out_score)
    shrunk: Array = (counts + weight * prior) / (totals + weight)
    return shrunk


def _repeat_the_last_route(last_moves: _LastMoves, otherwise: Array, is_training: Array) -> Array:
    """Move on as in the last trial, or else by another rule, at a rate that is learnt for each context.

    Unlike the other rules, it takes and gives a probability for each decision.
    """
    is_on_offer, repeating, context = last_moves
    is_counted = is_on_offer & is_training
    n_contexts = context.max() + 1
    occasions = np.bincount(context[is_counted], minlength=n_contexts)
    rates = np.full(n_contexts, 0.5)
    for _ in range(_EM_ROUNDS):
        rate = np.where(is_on_offer, rates[context], 0.0)
        probability: Array = rate * repeating + (1 - rate) * otherwise
        times_used = np.bincount(
            context[is_counted], (rate * repeating / probability)[is_counted], minlength=n_contexts
        )
        rates = (times_used + _PSEUDOCOUNT) / (occasions + 2 * _PSEUDOCOUNT)
    return probability


def _with_leaving_and_staying(cells: _Cells, counts: Array, moves: Array) -> Array:
    """Leave at a constant rate, or else stay at a constant rate, or else choose by the distribution `moves`."""
    probability = moves
    is_included = cells.is_move
    for is_special in (cells.is_stay, cells.is_leave):
        is_included = is_included | is_special
        is_on_offer = cells.total(is_special) > 0
        occasions = counts[is_included & is_on_offer].sum()
        rate = (counts[is_special].sum() + _PSEUDOCOUNT) / (occasions + 2 * _PSEUDOCOUNT)
        probability = np.where(is_on_offer, (1 - rate) * probability, probability)
        probability[is_special] = rate
    return probability


def _lay_out(data: Dataset) -> tuple[_Cells, Array, Array]:
    """Number the cells through all the tasks, and give each decision's cell and trial."""
    parts, cell_of_decision, trial_of_decision = [], [], []
    n_cells = n_situations = 0
    for (task, trials), trial_numbers in zip(data, data.split(np.arange(len(data))), strict=True):
        decisions = Decisions(task, trials)
        keys = SituationKeys(task.n_states, horizon=None)
        tally = Tally.of(keys.encode(decisions), decisions.action, task.n_actions)
        parts.append(_describe_cells(task, keys.decode(tally.keys), first_situation=n_situations))
        cell_of_decision.append(n_cells + tally.cell)
        trial_of_decision.append(trial_numbers[decisions.trial])
        n_cells += len(tally.counts)
        n_situations += len(tally.keys)
    cells = _Cells(*map(np.concatenate, zip(*parts, strict=True)))
    return cells, np.concatenate(cell_of_decision), np.concatenate(trial_of_decision)


def _describe_cells(task: Task, situations: Situations, first_situation: int) -> _Cells:
    allowed = task.allowed(situations.state)
    is_leave = allowed & (np.arange(task.n_actions) == task.layout.leave_action)
    is_stay = has_food = is_nearest_food = np.zeros_like(allowed)
    if isinstance(task.layout, ForagingLayout):
        is_stay = stays(task, situations.state, situations.mover)
        has_food, is_nearest_food = _food_on_offer(task, situations.state)
    situation = first_situation + np.indices(allowed.shape)[0]
    tables = situation, is_leave, is_stay, allowed & ~is_leave & ~is_stay, has_food, is_nearest_food
    return _Cells(*(table.T.ravel() for table in tables))  # a tally's cells go action by action


def _food_on_offer(task: Task, states: Array) -> tuple[Array, Array]:
    """Flag the actions that go to food, and those that go to the nearest, with shape (states, actions)."""
    layout = foraging_layout(task)
    n_platforms = len(layout.array)
    has_food = layout.has_food(states)
    own_place = layout.places[states, layout.own_first[0]]  # one role's view of a game has two places
    distances = np.linalg.norm(layout.points[own_place][:, None] - layout.points[:n_platforms], axis=-1)
    distances = np.nan_to_num(distances)  # a start without coordinates is equally far from every platform
    nearest = distances.min(axis=1, keepdims=True, where=has_food, initial=np.inf)
    is_nearest = has_food & (distances <= nearest * (1 + _TIED_DISTANCE))
    padding = (0, 0), (0, task.n_actions - n_platforms)
    return np.pad(has_food, padding), np.pad(is_nearest, padding)
