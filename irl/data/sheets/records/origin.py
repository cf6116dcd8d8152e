"""The `Origin` of trials that were read from a sheet."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self, override

import numpy as np

from forage_envs.errors import InputError, listed
from forage_envs.layout import Array
from irl.data.origin import Origin, Pair
from irl.data.sheets.records.following import RecordedContests, RecordedTours
from irl.data.sheets.records.recorded import Options
from irl.data.sheets.table.ledger import Ledger, ranges, summary

if TYPE_CHECKING:
    import pandas as pd

OnArrays = RecordedTours | RecordedContests

_MOST_SAVED_RUNS = 10_000  # of row numbers under one fate, so that a huge sheet does not swell its saved fits


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SheetOrigin(Origin):
    """A sheet's rows, and what became of each.

    Attributes:
        file: The name of the sheet.
        cells: The rows that hold the trials, trial after trial, indexed by their numbers in the sheet.
        trial_of_row: The trial that each of those rows is in.
        fates: What the ledger says of each trial's rows.
        individuals: Who ran each trial, if the sheet says.
        unused: The numbers of all other rows, by reason.
        remarks: What was assumed in reading.
        recorded: The platforms that each trial visited. A sheet of decisions has none.
        options: The options that the tasks were built with.
    """

    file: str
    cells: "pd.DataFrame"
    trial_of_row: Array
    fates: Array
    individuals: Array | None
    unused: Mapping[str, Array]
    remarks: Sequence[str]
    recorded: OnArrays | None = None
    options: Options = field(default_factory=dict)

    @cached_property
    @override
    def ledger(self) -> dict[str, Array]:
        import pandas as pd

        fate_of_trial, fates = pd.factorize(self.fates, sort=True)
        fate_of_row = fate_of_trial[self.trial_of_row]
        used = Ledger()
        for number, fate in enumerate(fates):
            used.add(fate, self.cells.index[fate_of_row == number])
        return used.rows() | dict(self.unused)

    @property
    @override
    def notes(self) -> list[str]:
        return [*self.remarks, summary(self.ledger, self.file)]

    @override
    def rows(self) -> "pd.DataFrame":
        import pandas as pd

        # Many sheets have a column `trial`, and pandas will not group by a name that the index has too.
        index = pd.MultiIndex.from_arrays([self.trial_of_row, self.cells.index], names=["trial number", "row number"])
        return self.cells.set_axis(index)

    @override
    def subset(self, kept: Array, reason: str) -> Self:
        is_row_kept = kept[self.trial_of_row]
        unused = Ledger(self.unused)
        unused.add(reason, self.cells.index[~is_row_kept])
        new_numbers = np.cumsum(kept) - 1
        return replace(
            self,
            cells=self.cells[is_row_kept],
            trial_of_row=new_numbers[self.trial_of_row[is_row_kept]],
            fates=self.fates[kept],
            individuals=None if self.individuals is None else self.individuals[kept],
            unused=unused.rows(),
            recorded=None if self.recorded is None else self.recorded.take(kept),
        )

    @override
    def under(self, options: Mapping[str, object]) -> tuple[Sequence[Pair], Self]:
        if self.recorded is None:
            raise InputError(
                f"{listed(options)} can be changed only for trials on arrays. {self.file} holds the decisions of "
                "one model, so read it again with another."
            )
        all_options = {**self.options, **options}
        pairs, fates = self.recorded.follow(all_options)
        return named(pairs, self.individuals), replace(self, fates=fates, options=all_options)

    @override
    def record(self) -> dict[str, object]:
        rows = {
            fate: {"count": len(numbers), "rows": ranges(numbers, _MOST_SAVED_RUNS)}
            for fate, numbers in self.ledger.items()
        }
        record: dict[str, object] = {"file": self.file, "rows": rows}
        if self.recorded is None:
            return record
        record["world"] = self.recorded.world
        record["options"] = _plain_options(self.options)
        record["arrays"] = self.recorded.counted()
        functions = [feature.__name__ for feature in self.options.get("features", ()) if callable(feature)]
        if functions:
            record["functions"] = functions
        return record


def named(pairs: Sequence[Pair], individuals: Array | None) -> Sequence[Pair]:
    """Share out the names of who ran each trial among the tasks."""
    if individuals is None:
        return pairs
    ends = np.cumsum([len(trials) for _, trials in pairs])
    return [
        Pair(task, trials.named(individuals[end - len(trials) : end]))
        for (task, trials), end in zip(pairs, ends, strict=True)
    ]


def _plain_options(options: Options) -> dict[str, object]:
    """Write a world's options in the types of JSON. A feature that is a function is kept by name only."""
    plain: dict[str, object] = {}
    for name, value in options.items():
        if name == "features":
            plain[name] = [feature.__name__ if callable(feature) else str(feature) for feature in value]
        elif isinstance(value, Mapping):
            plain[name] = {place: np.asarray(point).tolist() for place, point in value.items()}
        else:
            plain[name] = np.asarray(value).tolist()
    return plain
