"""Fitting a sheet of routes, or of any model's decisions."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import irl
from forage_envs import InputError, load_model
from forage_envs.errors import listed
from irl.cli import options
from irl.cli.options import JsonOut, Keywords, ReportOut, Seed, SheetFile, Workers, including, option
from irl.cli.output import array_files, deliver, require_writable
from irl.progress import progress_bar


@including(sheet=options.route_sheet, agent=options.agent)
def fit(
    file: SheetFile,
    sheet: Keywords,
    agent: Keywords,
    bootstrap: Annotated[int, option("N", "Also give intervals from N resamples.")] = 0,
    validate: Annotated[bool, Option("--validate", help="Also score held-out trials against baselines.")] = False,
    seed: Seed = 0,
    workers: Workers = None,
    json: JsonOut = None,
    report: ReportOut = None,
) -> None:
    """Fit food, distance and the discount to the routes of animals that foraged alone."""
    require_writable([json, report], [file, *array_files(sheet)])
    fits = fit_groups(irl.read_trials(file, **sheet), agent)
    extras: list[Any] = [irl.bootstrap(one, bootstrap, seed=seed, workers=workers) for one in fits if bootstrap]
    extras += [irl.validate(one, seed=seed, workers=workers) for one in fits if validate]
    deliver(fits, extras, json, report, workers)


@including(rows=options.rows, order=options.order, agent=options.agent)
def fit_table(
    file: SheetFile,
    model: Annotated[Path, option("FILE", "A model written by forage_envs.save_model.", "--model")],
    state: Annotated[str, option("COLUMN", "Each row's state.")],
    action: Annotated[str, option("COLUMN", "Each row's action.")],
    rows: Keywords,
    order: Keywords,
    agent: Keywords,
    ridge: Annotated[float, Option(min=0, help="Shrink the weights by this penalty.")] = 0.0,
    json: JsonOut = None,
    report: ReportOut = None,
) -> None:
    """Fit any tabular task, from a saved model and a sheet with one decision a row."""
    require_writable([json, report], [file, model])
    trials = irl.read_decisions(file, load_model(model), state=state, action=action, **rows, **order)
    deliver(fit_groups(trials, agent | {"ridge": ridge}), [], json, report)


def groups_of(trials: Any) -> Sequence[Any]:
    """A group in which no choice was made is named in the others' verdicts."""
    if trials.labels is None:
        return [trials]
    groups = trials.groups()
    idle = [name for name, group in groups.items() if not any(data.n_decisions for _, data in group)]
    if not idle or len(idle) == len(groups):
        return list(groups.values())
    remarks = [*trials.origin.remarks, f"Not fitted, as their trials hold no choice: {listed(idle)}."]
    return [
        replace(group, origin=replace(group.origin, remarks=remarks))
        for name, group in groups.items()
        if name not in idle
    ]


def fit_groups(trials: Any, settings: Keywords) -> list[Any]:
    fits = []
    for group in groups_of(trials):
        with working_on(group, "Fitting") as progress:
            fits.append(irl.fit(group, **settings, progress=progress))
    return fits


@contextmanager
def working_on(trials: Any, task: str) -> Iterator[Callable[[float], None]]:
    """A progress bar, and the group's name on any error."""
    with progress_bar(f"{task} {trials.group or trials.origin.file}") as progress:
        try:
            yield progress
        except InputError as error:
            raise InputError(f"Group {trials.group!r}: {error}" if trials.group else str(error)) from None
