"""Telling the user how far long work has got."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from irl.display import printable

Progress = Callable[[float], None]  # called with the fraction of the work that is done


def no_progress(fraction_done: float) -> None:
    """Report nothing."""


def portion(progress: Progress, index: int, count: int) -> Progress:
    """Give the progress of part `index` of `count` equal parts."""
    return lambda fraction_done: progress((index + fraction_done) / count)


@contextmanager
def progress_bar(description: str) -> Iterator[Progress]:
    """Show a bar, on a terminal only, that leaves no trace."""
    if not sys.stderr.isatty():
        yield no_progress
        return
    from rich import console, progress

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(*columns, console=console.Console(stderr=True), transient=True) as bars:
        bar = bars.add_task(printable(description), total=1)
        yield lambda fraction_done: bars.update(bar, completed=fraction_done)
