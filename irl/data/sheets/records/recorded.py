"""Trials on arrays as a sheet records them: the platforms visited, apart from any world's numbering of states."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self, TypedDict

import numpy as np

from forage_envs.layout import Array
from forage_envs.task import Task
from forage_envs.worlds.moves import Feature
from forage_envs.worlds.platforms import PlatformArray
from irl.data.origin import Pair
from irl.data.sheets.table.columns import places_by_code
from irl.data.trials import Trials

Options = Mapping[str, Any]  # keywords for a world, which checks them


class WorldOptions(TypedDict, total=False):
    """The keywords that the readers pass on to a world."""

    stay_cost: float | None
    features: Sequence[str | Feature]
    leave: bool | None
    speed: float | None
    handling: float | None


class Followed(NamedTuple):
    """Records as decisions in a task, and what the ledger says of each."""

    task: Task
    trials: Trials
    fates: Sequence[str]


@dataclass(frozen=True, eq=False)
class Recorded[Record](ABC):
    """Trials on any number of arrays. Those that went the same way share a record, which is followed only once.

    Attributes:
        world: The kind of world, as a saved fit names it.
        arrays: The arrays, with their baits in place.
        records: The distinct records.
        array_of_trial: Each trial's place in `arrays`.
        record_of_trial: Each trial's place in `records`.
    """

    world: ClassVar[str]
    arrays: Sequence[PlatformArray]
    records: Sequence[Record]
    array_of_trial: Array
    record_of_trial: Array

    @staticmethod
    @abstractmethod
    def follow_on(array: PlatformArray, records: Sequence[Record], options: Options) -> Followed:
        """Build the task of one array, and make a trial of each record."""

    @staticmethod
    @abstractmethod
    def as_lists(record: Record) -> list[object]:
        """Write a record as a saved fit keeps it."""

    def follow(self, options: Options) -> tuple[list[Pair], Array]:
        """Give each array's task with its trials, and the fates of all the trials in that order."""
        pairs = []
        fates = [np.empty(0, dtype=object)]
        for array, records, record_of_trial in self._by_array():
            followed = self.follow_on(array, records, options)
            pairs.append(Pair(followed.task, followed.trials[record_of_trial]))
            fates.append(np.array(followed.fates, dtype=object)[record_of_trial])
        return pairs, np.concatenate(fates)

    def take(self, trials: Array) -> Self:
        """Keep the trials with these numbers or flags."""
        return replace(self, array_of_trial=self.array_of_trial[trials], record_of_trial=self.record_of_trial[trials])

    def counted(self) -> list[dict[str, object]]:
        """Give each array with its distinct records and their counts, from which a saved fit is rebuilt."""
        return [
            {
                "names": list(array.names),
                "positions": [list(position) for position in array.positions],
                "food": list(array.food),
                "kinds": list(array.kinds),
                "records": [self.as_lists(record) for record in records],
                "counts": np.bincount(record_of_trial).tolist(),
            }
            for array, records, record_of_trial in self._by_array()
        ]

    def _by_array(self) -> Iterator[tuple[PlatformArray, list[Record], Array]]:
        """Yield each array in use, the distinct records on it, and which of those each of its trials has."""
        for number, trials in places_by_code(self.array_of_trial).items():
            used, record_of_trial = np.unique(self.record_of_trial[trials], return_inverse=True)
            yield self.arrays[number], [self.records[record] for record in used.tolist()], record_of_trial
