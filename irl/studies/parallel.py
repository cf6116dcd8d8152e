"""Independent jobs through joblib. Each job carries its own seed, so the number of workers changes nothing."""

from collections.abc import Callable, Iterable
from contextlib import nullcontext
from typing import Any, TypeVar

from forage_envs.errors import InputError
from irl.inference.scan import Progress
from irl.progress import progress_bar

T = TypeVar("T")


def run_all(
    job: Callable[[Any], T],
    items: Iterable[Any],
    task: str,
    workers: int | None = None,
    progress: Progress | None = None,
) -> list[T]:
    """`job` of each item, in order. `workers=None` follows `joblib.parallel_config`, which can name a Dask cluster."""
    from joblib import Parallel, delayed

    if workers == 0:
        raise InputError("workers must be 1 or more, or -1 for one on each core.")
    todo, done = list(items), []
    with nullcontext(progress) if progress else progress_bar(task) as report:
        for result in Parallel(workers, return_as="generator")(delayed(job)(item) for item in todo):
            done.append(result)
            report(len(done) / len(todo))
    return done
