"""Trials read from a sheet: what each one holds, whose it is, and where every row went."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from forage_envs.errors import InputError
from forage_envs.layout import Array
from irl.data.sheets.ledger import Ledger, ranges
from irl.data.sheets.sheet import Column
from irl.data.trajectories import Trajectories
from irl.display import counted

USED = "used"
INCOMPLETE = "used, but incomplete"
CARRIED_ON = "used up to the last food, but carried on past it"
LEFT = "used, ending with a decision to leave"


@dataclass(frozen=True, repr=False)
class Trials:
    """Iterating gives the (model, data) pairs that `irl.fit` takes, one for each setting.

    Trials that went the same way share a record, which is turned into decisions once.
    """

    file: str
    settings: Sequence[Any]  # what the worlds are built from: arrays with their baits in place, or one model
    records: Sequence[Any]
    setting: Array  # of each trial
    record: Array  # of each trial
    rows: Array  # the spreadsheet's numbers for the rows that hold these trials
    trial: Array  # of each of those rows
    individuals: Column | None = None
    labels: Column | None = None  # each trial's group
    unused: dict[str, Array] = field(default_factory=dict)
    remarks: Sequence[str] = ()
    options: dict[str, Any] = field(default_factory=dict)  # of the worlds
    group: str | None = None

    def world(self, setting: Any) -> Any:
        raise NotImplementedError

    def decisions(self, world: Any, records: Sequence[Any]) -> tuple[Trajectories, list[str]]:
        """One trajectory for each record, and what to say of its rows."""
        raise NotImplementedError

    def __len__(self) -> int:
        return len(self.record)

    def __iter__(self) -> Iterator[tuple[Any, Trajectories]]:
        return iter(self._encoded[0])

    def __repr__(self) -> str:
        return "\n".join([f"{counted(len(self), 'trial')} from {self.file}.", *self.notes])

    def under(self, **options: Any) -> Self:
        """The same trials in a world with other options, such as `leave=True`."""
        return replace(self, options=self.options | options)

    def groups(self) -> dict[str, Self]:
        """The trials split by the column given as `by`."""
        if self.labels is None:
            raise InputError("These trials have no groups. Read them with by=COLUMN.")
        names = sorted(enumerate(self.labels.texts), key=lambda item: item[1].casefold())
        return {name: self._subset(chosen, name) for code, name in names if (chosen := self.labels.codes == code).any()}

    def by_individual(self) -> dict[str, Self]:
        return replace(self, labels=self.individuals).groups()

    @cached_property
    def ledger(self) -> dict[str, Array]:
        """Every row of the sheet, under what became of it."""
        fates, ledger = self._encoded[1], Ledger()
        for code, fate in sorted(enumerate(fates.texts), key=lambda item: item[1]):
            ledger.add(fate, self.rows[fates.codes[self.trial] == code])
        return ledger.rows() | self.unused

    @property
    def notes(self) -> list[str]:
        def line(fate: str, rows: Array) -> str:
            routine = fate in (USED, "filtered out", "blank", "in another group")
            return f"{len(rows):,} {fate}" + (
                "" if routine else f" (row{'s' * (len(rows) > 1)} {ranges(rows, 3).split(' (')[0]})"
            )

        below = {fate: rows for fate, rows in self.ledger.items() if fate != "title or header"}
        total = counted(sum(map(len, below.values())), "row")
        return [*self.remarks, f"Of {total} in {self.file}: {'; '.join(line(*item) for item in below.items())}."]

    @property
    def source(self) -> dict[str, Any]:
        """What a saved fit keeps of the sheet."""
        rows = {fate: {"count": len(rows), "rows": ranges(rows, 10_000)} for fate, rows in self.ledger.items()}
        return {"file": self.file, "rows": rows}

    def tallies(self) -> Iterator[tuple[Any, Array, list[Any], Array]]:
        """For each setting: itself, its trials, their distinct records, and which of those each trial has."""
        for code in np.unique(self.setting).tolist():
            chosen = np.flatnonzero(self.setting == code)
            used, which = np.unique(self.record[chosen], return_inverse=True)
            yield self.settings[code], chosen, [self.records[i] for i in used.tolist()], which

    @cached_property
    def _encoded(self) -> tuple[list[tuple[Any, Trajectories]], Column]:
        pairs, fates, known = [], np.zeros(len(self), int), dict[str, int]()
        for setting, chosen, records, which in self.tallies():
            world = self.world(setting)
            distinct, outcomes = self.decisions(world, records)
            fates[chosen] = np.array([known.setdefault(outcome, len(known)) for outcome in outcomes])[which]
            pairs.append((world, distinct[which].named(self.individuals and self.individuals.values()[chosen])))
        return pairs, Column(fates, list(known))

    def _subset(self, chosen: Array, name: str) -> Self:
        kept = chosen[self.trial]
        return replace(
            self,
            setting=self.setting[chosen],
            record=self.record[chosen],
            rows=self.rows[kept],
            trial=(np.cumsum(chosen) - 1)[self.trial[kept]],
            individuals=self.individuals and self.individuals.subset(chosen),
            labels=self.labels and self.labels.subset(chosen),
            unused=self.unused | ({} if kept.all() else {"in another group": self.rows[~kept]}),
            group=name,
        )


class ArrayTrials(Trials):
    """Trials on arrays of platforms. A saved fit keeps the arrays and the counted records, to be rebuilt from."""

    kind: str

    @property
    def source(self) -> dict[str, Any]:
        arrays = [
            asdict(array) | {"records": records, "counts": np.bincount(which).tolist()}
            for array, _, records, which in self.tallies()
        ]
        options = dict(self.options)
        if "features" in options:  # a function is kept by name only
            options["features"] = [getattr(feature, "__name__", feature) for feature in options["features"]]
        return super().source | {"world": self.kind, "options": options, "arrays": arrays}
