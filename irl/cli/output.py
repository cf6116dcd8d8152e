"""What commands print and write."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import irl
from forage_envs.errors import InputError
from irl.display import Result, printable


def require_writable(outputs: Iterable[Path | None], inputs: Iterable[Path | str | None] = ()) -> None:
    """Refuse, before any work, an output that cannot be written or that would replace another file in use."""
    in_use = {Path(path).resolve() for path in inputs if path is not None}
    for path in outputs:
        if path is None:
            continue
        resolved = path.resolve()
        if resolved in in_use:
            raise InputError(f"Writing {path} would replace a file that this command also uses. Choose another name.")
        is_something_else = path.exists() and not path.is_file()
        if is_something_else or not resolved.parent.is_dir():
            raise InputError(f"Cannot write {path}: it must be a file in a folder that exists.")
        in_use.add(resolved)


def deliver(
    fits: Sequence["irl.Fit"],
    results: Sequence[Result] = (),
    *,
    json: Path | None,
    report: Path | None = None,
    workers: int | None = None,
) -> None:
    """Print the fits and any further results, and write the files that were asked for."""
    from irl.results.saving import save

    everything = [*fits, *results]
    print(*everything, sep="\n\n")
    if json:
        save(fits, json, results)
    if report:
        irl.report(everything, report, workers=workers)
        print(f"\nThe report is in {printable(str(report))}.")
