"""The steps that every kind of sheet shares: choosing rows, naming individuals and groups, and placing the food."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from forage_envs.errors import InputError, listed
from forage_envs.layout import Array
from forage_envs.worlds.platforms import PlatformArray
from irl.field.arrays import arrays_by_row, numbered
from irl.field.cells import MISSING
from irl.field.grouping import Grouping, group_rows
from irl.field.routes import Vocabulary
from irl.field.sheet import Column, Sheet, Where, combined, read_sheet

T = TypeVar("T")


def several(names: str | Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


@dataclass(frozen=True)
class Selection:
    """The chosen rows of a sheet, gathered into trials."""

    table: Sheet
    grouping: Grouping
    individual: str | None
    by: str | None

    @classmethod
    def read(
        cls,
        source: Any,
        columns: Sequence[str | None],
        *,
        where: Where | None,
        individual: str | None,
        by: str | None,
        sheet: str | None,
        trial: Sequence[str] = (),
        order: str | None = None,
    ) -> "Selection":
        needed = [name for name in dict.fromkeys([*columns, *trial, order, individual, by, *(where or {})]) if name]
        if order and not trial:
            raise InputError("An order column needs --trial, the column or columns that say which trial a row is in.")
        table = read_sheet(source, needed, sheet=sheet)
        keys = [*trial, *filter(None, [individual])]
        chosen = table.matching(where or {})
        if trial and where:
            # A value written once for a whole trial would select only part of it.
            same = combined(*(table[name].folded().codes for name in keys))[0]
            unsure = ~chosen & np.isin(same, same[chosen]) & np.any([table[name].blank() for name in where], axis=0)
            table.problems.add(f"{listed(where)} must be filled in on every row of a trial.", table.rows[unsure])
        table = table.without(~chosen, "filtered out")
        for name in trial:
            # A slip here would split a trial in two. NA passes, as it may be an animal's name.
            lost = [
                text.casefold() in set(MISSING) - {"", "na"} or re.fullmatch(r"#\S+[!?]", text)
                for text in table[name].texts
            ]
            table.problems.add(
                f"column {name!r} does not name a trial.", table.rows[np.array(lost, bool)[table[name].codes]]
            )
        return cls(table, group_rows(table, keys, order) if trial else Grouping.one_row_each(table), individual, by)

    def dropping(self, trials: Array, reason: str) -> "Selection":
        rows, (trial, ordered, first) = trials[self.grouping.trial], self.grouping
        if trials.all():
            self.table.check()
            raise InputError(f"No trials are left in {self.table.name}: all are set aside ({reason}).")
        position = np.cumsum(~rows) - 1
        grouping = Grouping(
            (np.cumsum(~trials) - 1)[trial[~rows]], position[ordered[~rows[ordered]]], position[first[~trials]]
        )
        return replace(self, table=self.table.without(rows, reason), grouping=grouping)

    def per_trial(self, name: str | None, what: str) -> Column | None:
        return None if name is None else self.grouping.constant(self.table, name, what)

    def finish(self, remarks: Sequence[str]) -> dict[str, Any]:
        """Refuse the sheet if any row was bad; otherwise give the fields that all `Trials` have."""
        individuals, labels = self.per_trial(self.individual, "the individual"), self.per_trial(self.by, "the group")
        self.table.check()
        merged = []
        for name in filter(None, dict.fromkeys([self.individual, self.by])):
            spellings = Counter(text.casefold() for text in self.table[name].texts)
            merged += [text for text in self.table[name].texts if spellings[text.casefold()] > 1]
        if merged:
            remarks = [
                *remarks,
                f"Names that differ only in letter case were read as one: {listed(sorted(merged, key=str.casefold))}.",
            ]
        return {
            "file": self.table.name,
            "rows": self.table.rows,
            "trial": self.grouping.trial,
            "individuals": individuals,
            "labels": labels,
            "unused": self.table.ledger.rows(),
            "remarks": remarks,
        }


@dataclass(frozen=True)
class Site:
    """The user's account of the platforms: the array or arrays, their food, and the codes that are not platforms."""

    array: Any
    column: str | None
    food: Sequence[float] | None
    bait: str | None
    ignore: Sequence[str]

    def parse(self, table: Sheet, name: str, read: Callable[[Vocabulary, str], T]) -> tuple[Array, list[T | None]]:
        """A column read under each row's own array: a code for each row, and what each code stands for."""
        arrays, which = arrays_by_row(table, self.array, self.column, self.food)
        codes, found = np.zeros(len(which), int), list[T | None]()
        for code, array in enumerate(arrays):
            words = Vocabulary(array, self.ignore, self.food_is_known)
            chosen = which == code
            part = table.only(chosen, {name: table[name].subset(chosen)})
            codes[chosen] = part[name].codes + len(found)
            found += part.parse(name, lambda text, words=words: read(words, text))  # type: ignore[misc]
        return codes, found

    def baited(self, selection: Selection) -> tuple[list[PlatformArray], Array, str]:
        """The distinct arrays with their baits in place, each trial's, and the food assumed, in words."""
        table = selection.table
        arrays, which = arrays_by_row(table, self.array, self.column, self.food)
        arrays = [numbered(array) if self.food_is_known else array for array in arrays]
        selection.per_trial(self.column, "the array")
        which = which[selection.grouping.first]
        words = "Food assumed: " + "; ".join(dict.fromkeys(array.describe_food() for array in arrays))
        if self.bait is None:
            return arrays, which, f"{words}."
        baits = platform_of_trials(self, selection, self.bait, "the baited platform")
        setting, first = combined(which, baits)
        placed = [arrays[which[trial]].with_bait_at(arrays[which[trial]].names[baits[trial]]) for trial in first]
        return placed, setting, f"{words}, with the richest moved to the platform in column {self.bait!r}."

    @property
    def food_is_known(self) -> bool:
        return self.bait is not None or self.food is not None


def platform_of_trials(site: Site, selection: Selection, name: str, what: str) -> Array:
    """The platform that a column names for each trial."""
    selection.per_trial(name, what)
    codes, found = replace(site, ignore=()).parse(selection.table, name, Vocabulary.visit)
    by_row = np.array([route.visits[0] if route and route.visits else 0 for route in found])[codes]
    platforms = np.zeros(len(selection.grouping.first), int)
    np.maximum.at(platforms, selection.grouping.trial, by_row)
    return platforms


def set_aside(codes: Counter[str]) -> list[str]:
    counts = listed(f"{code!r} ×{count:,}" for code, count in codes.most_common())
    return [f"Codes set aside: {counts}."] if codes else []
