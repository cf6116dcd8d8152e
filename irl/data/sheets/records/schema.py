"""The form in which a saved fit keeps its sheet."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt, Strict

_Number = int | float  # so that 10 does not come back as 10.0
_Point = Annotated[list[_Number], Field(min_length=2, max_length=2)]
_Platform = NonNegativeInt  # its place in the array
# JSON has no tuples, so a list may stand for one. Its items are still checked strictly.
_Entry = _Platform | str | None
_Visits = Annotated[list[_Platform], Field(min_length=1)]
_Tour = (
    Annotated[tuple[_Entry, _Visits], Strict(False)] | Annotated[tuple[_Entry, _Visits, Literal[True]], Strict(False)]
)
_Step = Annotated[tuple[_Platform | None, _Platform | None], Strict(False)]
_Contest = Annotated[list[_Step], Field(min_length=1)]


class _Saved(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", frozen=True)


class SavedRows(_Saved):
    """The rows that met one fate, written as "2, 3, 7-19"."""

    count: NonNegativeInt
    rows: str


class SavedOptions(_Saved):
    """The options of the world. One that is unset took the world's default."""

    stay_cost: _Number | None = None
    features: list[str] = []
    leave: bool | Literal[0, 1] | None = None
    approach: Literal["equidistant", "nearest"] | dict[str, _Point] | None = None
    speed: _Number | None = None
    handling: _Number | None = None


class SavedArray(_Saved):
    """An array with its baits in place, and how many trials had each of its records."""

    names: list[str]
    positions: list[_Point]
    food: list[_Number]
    kinds: list[str]
    counts: list[PositiveInt]


class SavedTours(SavedArray):
    """Trials of one animal. A record is where it approached from and its visits, then true if it was cut short."""

    records: list[_Tour]


class SavedContests(SavedArray):
    """Trials of two animals. A record is a list of steps, each with the dominant's and the subordinate's platform."""

    records: list[_Contest]


class SavedSource(_Saved):
    """What `Origin.record` gives. It is empty for a fit that was not made from a sheet.

    Attributes:
        file: The name of the sheet.
        rows: Its rows, by what became of them.
        world: The kind of world. This and the fields below are unset for a sheet of decisions.
        options: The options of the world.
        arrays: The arrays, each with its trials.
        functions: The names in `options.features` that stand for the user's own functions.
    """

    file: str | None = None
    rows: dict[str, SavedRows] = {}
    world: Literal["alone", "competition"] | None = None
    options: SavedOptions = SavedOptions()
    arrays: list[SavedTours] | list[SavedContests] = []
    functions: list[str] = []
