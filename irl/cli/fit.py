"""Fitting a sheet of routes, or of any model's decisions."""

from pathlib import Path
from typing import Annotated

from typer import Option

import irl
from forage_envs import load_model
from irl.cli import options, parsing
from irl.cli.groups import fit_groups
from irl.cli.including import including
from irl.cli.options import Seed, SheetFile, Workers, option
from irl.cli.output import Outputs, outputs
from irl.data.learning import without_transitions
from irl.display import Result


@including(sheet=options.route_sheet, agent=options.agent, out=outputs)
def fit(
    file: SheetFile,
    sheet: options.RouteSheet,
    agent: options.Agent,
    bootstrap: Annotated[int, option("N", "Also give intervals from N resamples.")] = 0,
    validate: Annotated[bool, Option("--validate", help="Also score held-out trials against baselines.")] = False,
    seed: Seed = 0,
    workers: Workers = None,
    *,
    out: Outputs,
) -> None:
    """Fit food, distance and the discount to the routes of animals that foraged alone."""
    out.require_writable(file)
    fits = fit_groups(sheet.read(file), agent)
    results: list[Result] = []
    if bootstrap:
        results += [irl.bootstrap(fitted, bootstrap, seed=seed, workers=workers) for fitted in fits]
    if validate:
        results += [irl.validate(fitted, seed=seed, workers=workers) for fitted in fits]
    out.deliver(fits, results, workers=workers)


@including(rows=options.rows, order=options.order, agent=options.agent, out=outputs)
def fit_table(
    file: SheetFile,
    model: Annotated[Path, option("FILE", "A model written by forage_envs.save_model.", "--model")],
    rows: options.Rows,
    order: options.Order,
    agent: options.Agent,
    state: Annotated[str | None, option("COLUMN", "Each row's state.")] = None,
    action: Annotated[str | None, option("COLUMN", "Each row's action, unless the moves show it.")] = None,
    route: Annotated[list[str] | None, option("COLUMN", "Or routes of states alone, laid out as for fit.")] = None,
    ridge: Annotated[str, option("PENALTY", "Shrink the weights by this much; auto cross-validates it.")] = "0",
    learn_transitions: Annotated[
        bool, Option("--learn-transitions", help="Learn the transitions from the sheet, and widen the intervals.")
    ] = False,
    *,
    out: Outputs,
) -> None:
    """Fit any tabular task, from a saved model and a sheet of decisions or of routes."""
    out.require_writable(file)
    task = without_transitions(load_model(model)) if learn_transitions else load_model(model)
    trials = irl.read_decisions(file, task, state=state, action=action, route=route, **rows, **order)
    if learn_transitions:
        trials = irl.learn_transitions(trials)
    out.deliver(fit_groups(trials, agent, parsing.ridge(ridge)))
