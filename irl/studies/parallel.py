"""Independent jobs through joblib. Each job carries its own seed, so the number of workers changes nothing."""

import time
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from typing import Any, TypeVar

from forage_envs.errors import InputError
from irl.progress import Progress, progress_bar

T = TypeVar("T")
_WORTH_SHARING = 5.0  # seconds


def run_all(
    job: Callable[[Any], T],
    items: Iterable[Any],
    task: str,
    workers: int | None = None,
    progress: Progress | None = None,
) -> list[T]:
    """`job` of each item, in order. Without `workers`, it follows `joblib.parallel_config`, which can name a Dask
    cluster, or else uses every core once the work proves long enough to repay starting processes."""
    from joblib import Parallel, delayed, effective_n_jobs

    if workers == 0:
        raise InputError("workers must be 1 or more, or -1 for one on each core.")
    todo, done, began = list(items), list[T](), time.perf_counter()
    with nullcontext(progress) if progress else progress_bar(task) as report:
        while workers is None and effective_n_jobs(None) == 1 and len(done) < len(todo):
            done.append(job(todo[len(done)]))
            report(len(done) / len(todo))
            spent, left = time.perf_counter() - began, len(todo) - len(done)
            workers = -1 if spent > 1 and left > 1 and spent * left / len(done) > _WORTH_SHARING else None
        for result in Parallel(workers, return_as="generator")(delayed(job)(item) for item in todo[len(done) :]):
            done.append(result)
            report(len(done) / len(todo))
    return done
