"""Which array each row was run on, and where its food was."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self, TypeAlias, TypeVar

import numpy as np

from forage_envs.errors import InputError
from forage_envs.layout import Array
from forage_envs.worlds.platforms import PlatformArray
from irl.data.sheets.arrays import ArraySource, find_array, numbered
from irl.data.sheets.cells import key_of
from irl.data.sheets.codes import Codes
from irl.data.sheets.columns import combinations
from irl.data.sheets.routes import read_visit
from irl.data.sheets.selection import Selection
from irl.data.sheets.sheet import Parsed, Sheet
from irl.data.sheets.vocabulary import Vocabulary

Value = TypeVar("Value")
Arrays: TypeAlias = "ArraySource | Mapping[str, ArraySource]"  # one, or one for each value of a column


class Baited(NamedTuple):
    """The arrays with their baits in place, each trial's place among them, and the food assumed, in words."""

    arrays: list[PlatformArray]
    array_of_trial: Array
    remark: str


@dataclass(frozen=True)
class Site:
    """The user's account of the platforms.

    Attributes:
        arrays: The array that each value of `array_column` means, by `key_of`; or the only array.
        array_column: The column that says which array each row was run on.
        bait_column: The column that says where the richest food was.
        codes: What the user says of the codes that are not platforms' names.
        food_is_known: Whether the user has said where the food was.
    """

    arrays: Mapping[str, PlatformArray]
    array_column: str | None
    bait_column: str | None
    codes: Codes
    food_is_known: bool

    @classmethod
    def of(
        cls,
        array: Arrays,
        *,
        array_column: str | None,
        food: Sequence[float] | None,
        bait: str | None,
        codes: Codes,
    ) -> Self:
        """Load the arrays that a reader's arguments name."""
        if array_column is None:
            arrays = {"": find_array(array, food)}
        elif isinstance(array, Mapping):
            arrays = {key_of(value): find_array(spec, food) for value, spec in array.items()}
        else:
            raise InputError("With an array column, say which array each value means: --array VALUE=ARRAY.")
        return cls(arrays, array_column, bait, codes, food_is_known=bait is not None or food is not None)

    def parse(self, sheet: Sheet, name: str, read: Callable[[Vocabulary, str], Value]) -> Parsed[Value]:
        """Read each cell of a column in the vocabulary of its own row's array."""
        arrays, array_of_row = self._arrays_of(sheet)
        codes = np.zeros(len(sheet), int)
        values: list[Value | None] = []
        for number, array in enumerate(arrays):
            vocabulary = Vocabulary(array, self.codes, self.food_is_known)
            is_on_array = array_of_row == number
            parsed = sheet.only(is_on_array).parse(name, partial(read, vocabulary))
            codes[is_on_array] = len(values) + parsed.codes
            values += parsed.values
        return Parsed(codes, values)

    def baited(self, selection: Selection) -> Baited:
        """Find each trial's array, and put its bait in place."""
        arrays, array_of_row = self._arrays_of(selection.sheet)
        if self.food_is_known:
            arrays = [numbered(array) for array in arrays]
        if self.array_column is not None:
            selection.per_trial(self.array_column, "the array")  # notes any trial that changes array
        array_of_trial = array_of_row[selection.offsets[:-1]]
        assumed = "Food assumed: " + "; ".join(dict.fromkeys(array.describe_food() for array in arrays))
        if self.bait_column is None:
            return Baited(arrays, array_of_trial, f"{assumed}.")

        bait_of_trial = self.platform_of_trials(selection, self.bait_column, "the baited platform")
        placement_of_trial, placements = combinations(array_of_trial, bait_of_trial)
        return Baited(
            arrays=[arrays[number].with_bait_at(arrays[number].names[bait]) for number, bait in placements],
            array_of_trial=placement_of_trial,
            remark=f"{assumed}, with the richest moved to the platform in column {self.bait_column!r}.",
        )

    def platform_of_trials(self, selection: Selection, name: str, what: str) -> Array:
        """Give the number of the platform that a column names for each trial."""

        def read_platform(vocabulary: Vocabulary, text: str) -> int:
            route = read_visit(vocabulary, text)
            if route.set_aside:
                raise InputError(f"{text!r} is not a platform, but it must give {what}.")
            return route.visits[0] if route.visits else 0

        selection.per_trial(name, what)  # notes any trial that names no platform, or two
        platform_of_row = self.parse(selection.sheet, name, read_platform).by_row(refused=0)
        # An empty cell gave 0, so a trial's largest number is the one that was written.
        return np.maximum.reduceat(platform_of_row, selection.offsets[:-1])

    def _arrays_of(self, sheet: Sheet) -> tuple[list[PlatformArray], Array]:
        """Give the arrays that these rows were run on, and each row's place among them."""
        if self.array_column is None:
            return list(self.arrays.values()), np.zeros(len(sheet), int)
        parsed = sheet.parse(self.array_column, self._array_named)
        if None in parsed.values:
            sheet.check()  # no other column can be read without its array
        return [array for array in parsed.values if array is not None], parsed.codes

    def _array_named(self, text: str) -> PlatformArray:
        if key_of(text) not in self.arrays:
            raise InputError(f"no array was given for {text!r}. Add --array '{text}=ARRAY', or use --where.")
        return self.arrays[key_of(text)]
