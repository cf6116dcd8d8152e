"""Progress bars for long work."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from irl.results.display import printable


@contextmanager
def progress_bar(task: str) -> Iterator[Callable[[float], None]]:
    """A function to call with the fraction done. The bar shows on a terminal only, and leaves no trace."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich import console, progress

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(*columns, console=console.Console(stderr=True), transient=True) as bars:
        bar = bars.add_task(printable(task), total=1)
        yield lambda done: bars.update(bar, completed=done)
