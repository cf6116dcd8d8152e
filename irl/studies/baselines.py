"""Simple rules that a fit should beat on held-out trials."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from forage_envs.layout import Array
from forage_envs.worlds.foraging_states import ForagingLayout, foraging_layout
from irl.data.dataset import Dataset
from irl.data.decisions import Decisions

# The nearest-neighbour rule sorts the actions into these kinds, picks a kind, and then picks evenly within it.
_NO_FOOD, _FARTHER_FOOD, _NEAREST_FOOD = _KINDS = range(3)

_TIED_DISTANCE = 1e-3  # relative; coordinates are typed to a few digits, so a regular array's sides differ a little
_PSEUDOCOUNT = 0.5  # for each kind (Jeffreys' prior), so that a kind that training never saw is not impossible
_SCALING_ROUNDS = 50  # ample for three weights


class _KindsChosen(NamedTuple):
    """Decisions, as the nearest-neighbour rule sees them."""

    chosen: Array  # (n,) the kind of the action that was taken
    on_offer: Array  # (n, kinds) the number of actions of each kind


def baseline_scores(data: Dataset, splits: Sequence[Array]) -> dict[str, Array]:
    """Give each trial's log-likelihood under each rule that applies. A rule learns only from the training trials."""
    by_task = [Decisions(task, trials) for task, trials in data]
    scores = {"uniform choice": np.concatenate([_uniform(decisions) for decisions in by_task])}
    if all(isinstance(task.layout, ForagingLayout) and not task.roles for task in data.tasks):
        trial_numbers = data.split(np.arange(len(data)))
        trial = np.concatenate([own[decisions.trial] for own, decisions in zip(trial_numbers, by_task, strict=True)])
        by_decision = _nearest_neighbour(by_task, [is_held_out[trial] for is_held_out in splits])
        scores["nearest neighbour"] = np.bincount(trial, by_decision, minlength=len(data))
    return scores


def _uniform(decisions: Decisions) -> Array:
    states, which = np.unique(decisions.state, return_inverse=True)
    n_allowed = decisions.task.allowed(states).sum(axis=1)
    return decisions.totals(-np.log(n_allowed)[which])


def _nearest_neighbour(by_task: Sequence[Decisions], splits: Sequence[Array]) -> Array:
    """Score each decision, with the weights of the kinds learnt from the decisions that its split does not hold out."""
    parts = [_sort_into_kinds(decisions) for decisions in by_task]
    chosen = np.concatenate([part.chosen for part in parts])
    on_offer = np.concatenate([part.on_offer for part in parts])
    is_available = on_offer > 0
    n_alike = on_offer[np.arange(len(chosen)), chosen]

    scores = np.zeros(len(chosen))
    for is_held_out in splits:
        weights = _learn_weights(chosen[~is_held_out], is_available[~is_held_out])
        chance_of_kind = weights[chosen] / (is_available @ weights)
        scores[is_held_out] = np.log(chance_of_kind / n_alike)[is_held_out]
    return scores


def _sort_into_kinds(decisions: Decisions) -> _KindsChosen:
    layout = foraging_layout(decisions.task)
    states, which = np.unique(decisions.state, return_inverse=True)
    n_platforms = len(layout.array)
    has_food = layout.has_food(states)

    own_place = layout.places[states][:, layout.own_first][:, 0]  # one role's view of a game has two places
    here = layout.points[own_place]
    distances = np.linalg.norm(here[:, None] - layout.points[:n_platforms], axis=-1)
    distances = np.nan_to_num(distances)  # a start without coordinates is equally far from every platform
    nearest = distances.min(axis=1, keepdims=True, where=has_food, initial=np.inf)
    is_nearest = distances <= nearest * (1 + _TIED_DISTANCE)

    kinds = np.full((len(states), decisions.task.n_actions), _NO_FOOD)
    kinds[:, :n_platforms] = np.select([~has_food, is_nearest], [_NO_FOOD, _NEAREST_FOOD], _FARTHER_FOOD)
    on_offer = np.column_stack([(kinds == kind).sum(axis=1) for kind in _KINDS])
    return _KindsChosen(kinds[which, decisions.action], on_offer[which])


def _learn_weights(chosen: Array, is_available: Array) -> Array:
    """Fit a Luce choice rule over the available kinds, by iterative scaling."""
    times_chosen = np.bincount(chosen, minlength=len(_KINDS)) + _PSEUDOCOUNT
    weights = np.ones(len(_KINDS))
    for _ in range(_SCALING_ROUNDS):
        exposure = (1 / (is_available @ weights)) @ is_available
        prior_exposure = len(_KINDS) * _PSEUDOCOUNT / weights.sum()
        weights = times_chosen / (exposure + prior_exposure)
    return weights
