"""Rebuilding the tasks and trials that a saved fit was made from."""

from collections.abc import Mapping

import numpy as np
from pydantic import ValidationError

from forage_envs.errors import InputError, listed
from forage_envs.worlds.platforms import PlatformArray
from irl.data.dataset import Dataset
from irl.data.origin import Pair
from irl.data.sheets.files.sources import MOST_BYTES, MOST_ROWS
from irl.data.sheets.records.following import RecordedContests, RecordedTours, Tour
from irl.data.sheets.records.recorded import Options
from irl.data.sheets.records.schema import SavedContests, SavedSource, SavedTours

_DAMAGED = "The trials saved with this fit are damaged"


def saved_dataset(source: Mapping[str, object]) -> Dataset:
    """Rebuild the trials of a saved fit. They keep neither their order, their individuals nor their rows.

    Args:
        source: What `Origin.record` gave.

    Returns:
        The trials, on tasks like those that were fitted.

    Raises:
        InputError: The fit was not made on arrays, needs the user's own functions, or is damaged.
    """
    if "arrays" not in source:
        raise InputError("This fit was not made from a sheet of routes, so name its world with --env or --model.")
    saved = _validated(source)
    if saved.functions:
        raise InputError(
            f"This fit has features that are your own functions ({listed(saved.functions)}), and a saved fit keeps "
            "only their names. Check it from Python, with irl.check or irl.check_game."
        )
    try:
        _require_possible_counts(saved)
        options = saved.options.model_dump(exclude_unset=True)
        return Dataset([_rebuilt(array, saved.world, options) for array in saved.arrays])
    except InputError as error:
        raise InputError(f"{_DAMAGED}. {error}") from None


def _validated(source: Mapping[str, object]) -> SavedSource:
    try:
        return SavedSource.model_validate(dict(source))
    except ValidationError as error:
        fault = error.errors()[0]
        # pydantic's path to a fault also names the members of unions that it tried, which mean nothing to a user.
        path = ".".join(str(part) for part in fault["loc"] if "[" not in str(part))
        raise InputError(f"{_DAMAGED} at {path}. {fault['msg']}.") from None


def _require_possible_counts(saved: SavedSource) -> None:
    """Refuse counts that no sheet can have given, before any memory is taken for them."""
    n_trials = 0
    n_visits = 0
    for array in saved.arrays:
        if len(array.counts) != len(array.records):
            raise InputError(f"There are {len(array.records):,} records but {len(array.counts):,} counts.")
        if isinstance(array, SavedTours):
            lengths = [len(Tour(*record).visits) for record in array.records]
        else:
            lengths = [len(steps) for steps in array.records]
        n_trials += sum(array.counts)
        n_visits += sum(count * length for count, length in zip(array.counts, lengths, strict=True))
    if not n_trials:
        raise InputError("There are none.")
    # A trial takes at least a row of its sheet, and a visit at least a byte.
    n_rows = sum(rows.count for rows in saved.rows.values())
    if n_trials > min(n_rows, MOST_ROWS) or n_visits > MOST_BYTES:
        raise InputError("They count more trials or visits than their sheet can have held.")


def _rebuilt(saved: SavedTours | SavedContests, world: str | None, options: Options) -> Pair:
    array = PlatformArray(saved.names, [(x, y) for x, y in saved.positions], saved.food, saved.kinds)
    if isinstance(saved, SavedTours) and world == RecordedTours.world:
        tours = [Tour(*record) for record in saved.records]
        _require_platforms({visit for tour in tours for visit in tour.visits}, array)
        followed = RecordedTours.follow_on(array, tours, options)
    elif isinstance(saved, SavedContests) and world == RecordedContests.world:
        if any(None in steps[0] for steps in saved.records):
            raise InputError("A trial starts without one of its animals.")
        visits = {visit for steps in saved.records for step in steps for visit in step if visit is not None}
        _require_platforms(visits, array)
        followed = RecordedContests.follow_on(array, saved.records, options)
    else:
        raise InputError(f"They are not trials of the world {world!r}.")
    record_of_trial = np.repeat(np.arange(len(saved.counts)), saved.counts)
    return Pair(followed.task, followed.trials[record_of_trial])


def _require_platforms(visited: set[int], array: PlatformArray) -> None:
    if max(visited, default=0) >= len(array):
        raise InputError(f"One visits platform number {max(visited)}, but its array has only {len(array)}, from 0.")
