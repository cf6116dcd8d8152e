"""What commands print and write."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import irl
from forage_envs.errors import InputError
from irl.display import printable


def require_writable(outputs: Sequence[Path | None], inputs: Iterable[Any] = ()) -> None:
    """Refuse, before any work, an output that cannot be written or that would replace another file in use."""
    taken = [Path(path).resolve() for path in inputs]
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise InputError(f"Writing {path} would replace a file that this command also uses. Choose another name.")
        if not path.resolve().parent.is_dir() or (path.exists() and not path.is_file()):
            raise InputError(f"Cannot write {path}: it must be a file in a folder that exists.")
        taken.append(path.resolve())


def array_files(site: dict[str, Any]) -> list[str]:
    return list(site["array"].values()) if site["array_column"] else [site["array"]]


def deliver(
    fits: Sequence[Any], extras: Sequence[Any], json: Path | None, report: Path | None, workers: int | None = None
) -> None:
    """Print the fits and any further results, and write the files that were asked for."""
    from irl.results import saving

    print("\n\n".join(map(str, [*fits, *extras])))
    if json:
        saving.save(fits, json, extras)
    if report:
        irl.report([*fits, *extras], report, workers=workers)
        print(f"\nThe report is in {printable(str(report))}.")
