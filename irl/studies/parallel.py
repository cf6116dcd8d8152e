"""Independent jobs through joblib. Each job carries its own seed, so the number of workers changes nothing."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence

from forage_envs.errors import InputError
from irl.progress import progress_bar

_TRIAL_SECONDS = 1.0  # of work in this process, which gives the pace of the rest
_WORTH_SHARING_SECONDS = 5.0  # of work left; each new process spends a second or so importing the libraries
_EVERY_CORE = -1


def run_all[Item, Outcome](
    job: Callable[[Item], Outcome], items: Iterable[Item], description: str, workers: int | None = None
) -> list[Outcome]:
    """Give `job` of each item, in order, under a progress bar.

    Without `workers`, it follows `joblib.parallel_config`, which can name a Dask cluster. Failing that, it uses every
    core once the work proves long enough to repay starting processes.
    """
    if workers == 0:
        raise InputError("workers must be 1 or more, or -1 for one on each core.")
    to_do = list(items)
    outcomes = []
    with progress_bar(description) as progress:
        for outcome in _run(job, to_do, workers):
            outcomes.append(outcome)
            progress(len(outcomes) / len(to_do))
    return outcomes


def _run[Item, Outcome](
    job: Callable[[Item], Outcome], items: Sequence[Item], workers: int | None
) -> Iterator[Outcome]:
    from joblib import Parallel, delayed, effective_n_jobs

    n_done = 0
    if workers is None and effective_n_jobs(None) == 1:
        began = time.perf_counter()
        while n_done < len(items) and not _is_worth_sharing(time.perf_counter() - began, n_done, len(items)):
            yield job(items[n_done])
            n_done += 1
        workers = _EVERY_CORE
    if n_done < len(items):
        yield from Parallel(workers, return_as="generator")(delayed(job)(item) for item in items[n_done:])


def _is_worth_sharing(seconds: float, n_done: int, n_items: int) -> bool:
    n_left = n_items - n_done
    if seconds <= _TRIAL_SECONDS or n_done == 0 or n_left < 2:
        return False
    return seconds / n_done * n_left > _WORTH_SHARING_SECONDS
