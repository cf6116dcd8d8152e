"""Which array each row was run on, and reading its cells in that array's words."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from forage_envs.errors import InputError, listed
from forage_envs.layout import Array
from irl.data.sheets.arrays.finding import Arrays, NamedArray, array_finder, is_pentagon
from irl.data.sheets.arrays.titles import METRES, unit_of
from irl.data.sheets.routes.codes import Codes
from irl.data.sheets.routes.platforms import read_visit
from irl.data.sheets.routes.vocabulary import Vocabulary
from irl.data.sheets.table.columns import codes_of, combinations, folded, places_by_code, texts_of
from irl.data.sheets.table.sheet import Parsed, Sheet
from irl.data.sheets.trials.selection import Selection


@dataclass(frozen=True)
class Site:
    """The user's account of the platforms.

    Attributes:
        array_named: Gives the array that a value of `array_column` means, or the only array.
        array_column: The column that says which array each row was run on.
        bait_column: The column that says where the richest food was.
        baited_column: The column that lists the platforms that held food.
        codes: What the user says of the codes that are not platforms' names.
        food_is_known: Whether the user has said where the richest food was.
    """

    array_named: Callable[[str], NamedArray]
    array_column: str | None
    bait_column: str | None
    baited_column: str | None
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
        baited: str | None,
        codes: Codes,
    ) -> Self:
        """Load the arrays that a reader's arguments name."""
        array_named = array_finder(array, array_column, food)
        return cls(array_named, array_column, bait, baited, codes, food_is_known=bait is not None or food is not None)

    def parse[Value](self, sheet: Sheet, name: str, read: Callable[[Vocabulary, str], Value]) -> Parsed[Value]:
        """Read each cell of a column in the vocabulary of its own row's array."""
        arrays, array_of_row = self._arrays_of(sheet)
        vocabularies, vocabulary_of_array = self._vocabularies(arrays)
        if len(vocabularies) == 1:
            return sheet.parse(name, lambda text: read(vocabularies[0], text))
        texts = texts_of(sheet[name])
        case_of_row, distinct = combinations(vocabulary_of_array[array_of_row], codes_of(sheet[name]))
        cases = [(vocabularies[vocabulary], texts[text]) for vocabulary, text in distinct]
        return sheet.parse_cases(name, cases, case_of_row, lambda case: read(*case))

    def arrays_of_trials(self, selection: Selection) -> tuple[list[NamedArray], Array]:
        """Give the arrays that these trials were run on, and each trial's place among them."""
        arrays, array_of_row = self._arrays_of(selection.sheet)
        if self.array_column is not None:
            selection.per_trial(self.array_column, "the array")  # notes any trial that changes array
        return arrays, array_of_row[selection.offsets[:-1]]

    def platform_of_trials(self, selection: Selection, name: str, what: str) -> Array:
        """Give the number of the platform that a column names for each trial, or −1 if its cell is refused."""

        def read_platform(vocabulary: Vocabulary, text: str) -> int:
            route = read_visit(vocabulary, text)
            if route.set_aside:
                raise InputError(f"{text!r} is not a platform, but it must give {what}.")
            return route.visits[0] if route.visits else -1

        selection.per_trial(name, what)  # notes any trial that names no platform, or two
        platform_of_row = self.parse(selection.sheet, name, read_platform).by_row(refused=-1)
        # An empty cell gave −1, so a trial's largest number is the one that was written.
        return np.maximum.reduceat(platform_of_row, selection.offsets[:-1])

    def in_metres(self, selection: Selection, columns: Sequence[str], points: Array) -> Array:
        """Put each trial's point, which was read from these columns in its array's units, on that array's map."""
        arrays, array_of_trial = self.arrays_of_trials(selection)
        converted = points.copy()
        for number, trials in places_by_code(array_of_trial).items():
            _, _, file, layout = arrays[number]
            if file is None or file.unit == METRES:
                continue
            if any(unit_of(name) not in (None, file.unit) for name in columns):
                raise InputError(f"{file.name} is in {file.unit}, so give {listed(map(repr, columns))} in those too.")
            converted[trials] = file.in_metres(points[trials], layout)
        return converted

    def _arrays_of(self, sheet: Sheet) -> tuple[list[NamedArray], Array]:
        """Give the arrays that these rows were run on, and each row's place among them."""
        if self.array_column is None:
            return [self.array_named("")], np.zeros(len(sheet), int)
        column = folded(sheet[self.array_column]).cat.remove_unused_categories()
        parsed = sheet.parse_cases(self.array_column, texts_of(column), codes_of(column), self._array_in)
        if None in parsed.values:
            sheet.check()  # no other column can be read without its array
        return [array for array in parsed.values if array is not None], parsed.codes

    def _array_in(self, text: str) -> NamedArray:
        if not text:
            raise InputError("the cell is empty, but every row must say which array it was run on.")
        return self.array_named(text)

    def _vocabularies(self, arrays: Sequence[NamedArray]) -> tuple[list[Vocabulary], Array]:
        """Give the distinct vocabularies, which arrays with the same names share, and each array's place among them."""
        vocabularies: list[Vocabulary] = []
        numbers: dict[tuple[Sequence[str], bool], int] = {}
        vocabulary_of_array = []
        for named in arrays:
            key = named.array.names, is_pentagon(named.array)
            if key not in numbers:
                numbers[key] = len(vocabularies)
                vocabularies.append(Vocabulary(named.array, self.codes, self.food_is_known, _about_names(named)))
            vocabulary_of_array.append(numbers[key])
        return vocabularies, np.array(vocabulary_of_array)


def _about_names(named: NamedArray) -> str:
    """Say which other columns of an array's file could hold the names that the routes use."""
    if named.file is None or len(named.file.name_columns) == 1:
        return ""
    chosen, *others = map(repr, named.file.name_columns)
    return f"They are in column {chosen} of {named.file.name}. If the routes use {listed(others)}, head it 'platform'."
