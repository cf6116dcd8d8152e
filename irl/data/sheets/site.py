"""Which array each row was run on, and where its food was."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np

from forage_envs.errors import InputError
from forage_envs.layout import Array
from forage_envs.worlds.platforms import PlatformArray
from irl.data.sheets.arrays import find_array, numbered
from irl.data.sheets.cells import key_of
from irl.data.sheets.routes import Vocabulary
from irl.data.sheets.selection import Selection
from irl.data.sheets.sheet import Sheet, combined

T = TypeVar("T")


class Site:
    """The user's account of the platforms: the array or arrays, their food, and the codes that are not platforms."""

    def __init__(
        self, array: Any, column: str | None, food: Sequence[float] | None, bait: str | None, ignore: Sequence[str]
    ) -> None:
        """With a `column`, `array` maps its values to arrays."""
        if column is not None and not isinstance(array, Mapping):
            raise InputError("With an array column, say which array each value means: --array VALUE=ARRAY.")
        self.arrays = {
            key_of(value): find_array(spec, food) for value, spec in (array if column else {"": array}).items()
        }
        self.column, self.bait, self.ignore = column, bait, ignore
        self.food_is_known = bait is not None or food is not None

    def parse(self, table: Sheet, name: str, read: Callable[[Vocabulary, str], T]) -> tuple[Array, list[T | None]]:
        """A column read under each row's own array: a code for each row, and what each code stands for."""
        arrays, which = self._arrays_by_row(table)
        codes, found = np.zeros(len(which), int), list[T | None]()
        for code, array in enumerate(arrays):
            words = Vocabulary(array, self.ignore, self.food_is_known)
            chosen = which == code
            part = table.only(chosen, {name: table[name].subset(chosen)})
            codes[chosen] = part[name].codes + len(found)
            found += part.parse(name, partial(read, words))
        return codes, found

    def baited(self, selection: Selection) -> tuple[list[PlatformArray], Array, str]:
        """The distinct arrays with their baits in place, each trial's, and the food assumed, in words."""
        table = selection.table
        arrays, which = self._arrays_by_row(table)
        arrays = [numbered(array) if self.food_is_known else array for array in arrays]
        selection.per_trial(self.column, "the array")
        which = which[selection.grouping.first]
        words = "Food assumed: " + "; ".join(dict.fromkeys(array.describe_food() for array in arrays))
        if self.bait is None:
            return arrays, which, f"{words}."
        baits = self.platform_of_trials(selection, self.bait, "the baited platform")
        setting, first = combined(which, baits)
        placed = [arrays[which[trial]].with_bait_at(arrays[which[trial]].names[baits[trial]]) for trial in first]
        return placed, setting, f"{words}, with the richest moved to the platform in column {self.bait!r}."

    def platform_of_trials(self, selection: Selection, name: str, what: str) -> Array:
        """The platform that a column names for each trial."""

        def read(words: Vocabulary, text: str) -> int:
            found = words.visit(text)
            if found.set_aside:
                raise InputError(f"{text!r} is not a platform, but it must give {what}.")
            return max(found.visits, default=0)

        selection.per_trial(name, what)
        codes, found = self.parse(selection.table, name, read)
        platforms = np.zeros(len(selection.grouping.first), int)
        np.maximum.at(platforms, selection.grouping.trial, np.array([platform or 0 for platform in found])[codes])
        return platforms

    def _arrays_by_row(self, table: Sheet) -> tuple[list[PlatformArray], Array]:
        if self.column is None:
            return list(self.arrays.values()), np.zeros(len(table.rows), int)

        def named(text: str) -> PlatformArray:
            if key_of(text) not in self.arrays:
                raise InputError(f"no array was given for {text!r}. Add --array '{text}=ARRAY', or use --where.")
            return self.arrays[key_of(text)]

        if not all(found := table.parse(self.column, named)):
            table.check()
        return list(filter(None, found)), table[self.column].codes
