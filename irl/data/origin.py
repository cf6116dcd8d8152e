"""What a dataset remembers of the sheet that it was read from."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Self

from forage_envs.layout import Array
from forage_envs.task import Task
from irl.data.trials import Trials

if TYPE_CHECKING:
    import pandas as pd

OTHER_GROUP = "in another group"  # what one group's ledger says of the other groups' rows


class Pair(NamedTuple):
    """A task, and the trials that were run on it."""

    task: Task
    trials: Trials


class Origin(ABC):
    """The sheet behind a dataset. It numbers the trials as the dataset does: task after task.

    Attributes:
        file: The name of the sheet.
        options: The options that the tasks were built with, such as `leave=True`.
    """

    file: str
    options: Mapping[str, object]

    @property
    @abstractmethod
    def ledger(self) -> dict[str, Array]:
        """The number of every row of the sheet, under what became of it."""

    @property
    @abstractmethod
    def notes(self) -> list[str]:
        """What was assumed in reading, and where the rows went, in sentences."""

    @abstractmethod
    def rows(self) -> "pd.DataFrame":
        """Give the cells of the rows that hold the trials, indexed by trial number and by row number."""

    @abstractmethod
    def subset(self, kept: Array, reason: str) -> Self:
        """Keep the flagged trials, and enter the rows of the others in the ledger under `reason`."""

    @abstractmethod
    def under(self, options: Mapping[str, object]) -> tuple[Sequence[Pair], Self]:
        """Follow the same trials, in the same order, through tasks that are built with further options."""

    @abstractmethod
    def record(self) -> dict[str, object]:
        """Give what a saved fit keeps of the sheet."""
