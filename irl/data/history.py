"""The moves that each individual made, trial after trial.

The trials of a history are numbered one individual after another, each one's in the order in which it ran them. That
number is a trial's *position*. An *event* is a move that a trial held, once or more. Moves are numbered within an
*arena*, such as one array of platforms wherever its bait is.
"""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from forage_envs.layout import Array

NO_MOVE = -1
_MOST_TRIALS = 2**31  # far more than fit in memory


def event_keys(moves: Array, positions: Array) -> Array:
    """Give whole numbers that sort by move and then by position. Two of one move differ by the trials between them."""
    keys: Array = moves.astype(np.int64) * _MOST_TRIALS + positions
    return keys


class Routes(NamedTuple):
    """The moves that were made in one arena, as they came, with the position of each one's trial."""

    position: Array
    move: Array

    @classmethod
    def merged(cls, parts: Sequence[Routes]) -> Routes:
        """Put moves in the order of their trials. Those of one trial keep their order."""
        position, move = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(position, kind="stable")
        return cls(position[order], move[order])


@dataclass(frozen=True, eq=False)
class History:
    """All the trials of a study, as they happened. Every subset and resample of them shares it.

    Attributes:
        n_earlier: For each position, how many trials its individual had run before.
        routes: The moves in each arena.
    """

    n_earlier: Array
    routes: Mapping[Hashable, Routes]

    @cached_property
    def events(self) -> dict[Hashable, Array]:
        """For each arena, the `event_keys` in rising order."""
        return {arena: np.unique(event_keys(move, position)) for arena, (position, move) in self.routes.items()}

    def move_before(self, arena: Hashable, positions: Array, number: Array | int) -> Array:
        """Give the move with this number, from 0, in the trial before each. Failing one in this arena, `NO_MOVE`."""
        moves = np.full(len(positions), NO_MOVE)
        if arena in self.routes:
            routes = self.routes[arena]
            place = np.searchsorted(routes.position, positions - 1) + number
            exists = (place < np.searchsorted(routes.position, positions)) & (self.n_earlier[positions] > 0)
            moves[exists] = routes.move[place[exists]]
        return moves


class Past(NamedTuple):
    """What came before some trials: a history, and the position of each of them in it."""

    history: History
    position: Array

    def take(self, trials: Array) -> Past:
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
        for arena, own in history.routes.items():
            parts[arena].append(Routes(own.position + offsets[history], own.move))
    routes = {arena: Routes.merged(own) for arena, own in parts.items()}
    n_earlier = np.concatenate([history.n_earlier for history in histories])
    return Past(History(n_earlier, routes), position)
