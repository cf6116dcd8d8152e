"""Putting each individual's trials in the order in which it ran them."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from forage_envs.errors import InputError, as_numbers
from forage_envs.layout import Array
from irl.data.decisions import Decisions
from irl.data.history import History, Past, Routes
from irl.data.moves import arena_of, moves_made
from irl.data.origin import Pair


def with_history(pairs: Sequence[Pair], individual: Array, order: ArrayLike) -> list[Pair]:
    """Give trials their past, from the number of each one's individual and a number that rises with time."""
    position, n_earlier = _positions(individual, _checked(order, len(individual)))
    ends = np.cumsum([len(trials) for _, trials in pairs])
    positions = [position[end - len(trials) : end] for (_, trials), end in zip(pairs, ends, strict=True)]
    routes = defaultdict(list)
    for (task, trials), own in zip(pairs, positions, strict=True):
        moves, trial = moves_made(Decisions(task, trials))
        routes[arena_of(task)].append(Routes(own[trial], moves))
    history = History(n_earlier, {arena: Routes.merged(parts) for arena, parts in routes.items()})
    return [
        Pair(task, trials.with_past(Past(history, own))) for (task, trials), own in zip(pairs, positions, strict=True)
    ]


def _checked(order: ArrayLike, n_trials: int) -> Array:
    numbers = as_numbers("The order of the trials", order)
    if numbers.shape != (n_trials,):
        raise InputError(f"There are {n_trials} trials, but their order has the shape {numbers.shape}.")
    if not np.isfinite(numbers).all():
        raise InputError(f"Trial {np.isfinite(numbers).argmin()} has no place in the order.")
    return numbers


def _positions(individual: Array, order: Array) -> tuple[Array, Array]:
    """Give each trial's position, and the number of earlier trials of the individual at each position."""
    trial_at = np.lexsort((order, individual))
    individual_at = individual[trial_at]
    is_tied = (np.diff(individual_at) == 0) & (np.diff(order[trial_at]) == 0)
    if is_tied.any():
        first, second = trial_at[is_tied.argmax() :][:2]
        raise InputError(f"Trials {first} and {second} are one individual's, and have the same place in the order.")
    n_earlier = np.arange(len(order)) - np.searchsorted(individual_at, individual_at)
    return np.argsort(trial_at), n_earlier
