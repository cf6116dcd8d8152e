"""The moves that each individual made, trial after trial.

The trials of a history are numbered one individual after another, each one's in the order in which it ran them. That
number is a trial's *position*. An *event* is a move that a trial held, once or more. Moves are numbered within an
*arena*, such as one array of platforms wherever its bait is.
"""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from forage_envs.layout import Array

_MOST_TRIALS = 2**31  # far more than fit in memory


def event_keys(moves: Array, positions: Array) -> Array:
    """Give whole numbers that sort by move and then by position. Two of one move differ by the trials between them."""
    keys: Array = moves.astype(np.int64) * _MOST_TRIALS + positions
    return keys


@dataclass(frozen=True, eq=False)
class History:
    """All the trials of a study, as they happened. Every subset and resample of them shares it.

    Attributes:
        n_earlier: For each position, how many trials its individual had run before.
        events: For each arena, the `event_keys` in rising order.
    """

    n_earlier: Array
    events: Mapping[Hashable, Array]


class Past(NamedTuple):
    """What came before some trials: a history, and the position of each of them in it."""

    history: History
    position: Array

    def take(self, trials: Array) -> "Past":
        """Keep the trials with these numbers. Each still has all that came before it."""
        return Past(self.history, self.position[trials])


def joined(pasts: Sequence[Past | None]) -> Past | None:
    """Give the past of several sets of trials end to end, if all have one. Separate histories stay separate."""
    known = [past for past in pasts if past is not None]
    if len(known) < len(pasts):
        return None
    histories = list(dict.fromkeys(past.history for past in known))
    sizes = [len(history.n_earlier) for history in histories]
    offsets = dict(zip(histories, np.cumsum([0, *sizes]), strict=False))
    position = np.concatenate([past.position + offsets[past.history] for past in known])
    if len(histories) == 1:
        return Past(histories[0], position)

    parts = defaultdict(list)
    for history in histories:
        for arena, keys in history.events.items():
            parts[arena].append(keys + offsets[history])
    events = {arena: np.sort(np.concatenate(keys)) for arena, keys in parts.items()}
    n_earlier = np.concatenate([history.n_earlier for history in histories])
    return Past(History(n_earlier, events), position)
