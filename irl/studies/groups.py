"""Working on one of several groups."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from forage_envs.errors import InputError
from irl.progress import Progress, progress_bar

if TYPE_CHECKING:
    from irl.data.dataset import Dataset


@contextmanager
def working_on(trials: "Dataset", activity: str) -> Iterator[Progress]:
    """Show a progress bar, and put the group's name on any error."""
    file = "the trials" if trials.origin is None else trials.origin.file
    with progress_bar(f"{activity} {trials.group or file}") as progress:
        try:
            yield progress
        except InputError as error:
            if not trials.group:
                raise
            raise InputError(f"Group {trials.group!r}: {error}") from None
