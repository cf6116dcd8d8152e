"""Comparing groups, and comparing models."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import irl
from forage_envs.errors import InputError, require_choice
from irl.cli import options, parsing
from irl.cli.groups import groups_of
from irl.cli.including import including
from irl.cli.options import RouteSheet, Seed, SheetFile, Workers, option
from irl.cli.output import Outputs, outputs

if TYPE_CHECKING:
    from irl.studies.candidates import Options

_USUAL_MODELS = ("thesis", "myopic", "present_biased", "hyperbolic", "leave", "stay", "turn")
_MODEL_HELP = (
    "A candidate: thesis, myopic, leave, lapse, habit, first, population, pooled, a feature or a shape, joined by +. "
    "Repeatable."
)


@including(sheet=options.route_sheet, agent=options.agent, out=outputs)
def compare(
    file: SheetFile,
    sheet: RouteSheet,
    agent: options.Agent,
    between: Annotated[str | None, option("WHAT", "start or individual, in place of --by.")] = None,
    parameter: Annotated[str, option("NAME", "What to compare.")] = "discount",
    share: Annotated[list[str] | None, option("NAME", "A parameter that the groups share, or all. Repeatable.")] = None,
    workers: Workers = None,
    *,
    out: Outputs,
) -> None:
    """Test whether the discount, or a weight, differs between groups."""
    out.require_writable(file)
    trials = _read_in_groups(file, sheet, between)
    groups = {str(group.group): group for group in groups_of(trials)}
    comparison = irl.compare(groups, parameter, shared=_shared(share), intervals=True, workers=workers, **agent)
    out.deliver(list(comparison.fits.values()), [comparison], workers=workers)


def _read_in_groups(file: Path, sheet: RouteSheet, between: str | None) -> "irl.Dataset":
    """Read trials that are labelled by exactly one of `--by` and `--between`."""
    require_choice("--between", between, (None, "start", "individual"))
    by = sheet.rows["by"]
    individual = sheet.rows["individual"]
    if by and not between:
        return sheet.read(file)
    if not by and between == "start":
        return sheet.read(file).labelled_by_start()
    if not by and between == "individual" and individual:
        return replace(sheet, rows=sheet.rows | {"by": individual}).read(file)
    raise InputError(
        "Name the groups with one of --by COLUMN, --between start, or --between individual --individual COLUMN."
    )


def _shared(share: list[str] | None) -> bool | list[str]:
    if share == ["all"]:
        return True
    return share or False


@including(sheet=options.route_sheet, agent=options.agent, out=outputs)
def compare_models(
    file: SheetFile,
    sheet: RouteSheet,
    agent: options.Agent,
    model: Annotated[list[str] | None, option("WORDS", _MODEL_HELP, "--model")] = None,
    seed: Seed = 0,
    workers: Workers = None,
    *,
    out: Outputs,
) -> None:
    """Rank candidate models on the same decisions, by held-out log-likelihood and AIC."""
    out.require_writable(file)
    trials = sheet.read(file)
    candidates = {name: _candidate(name, sheet, trials) for name in model or _usual_models(sheet)}
    rankings = [
        irl.compare_models(group, candidates, seed=seed, workers=workers, **agent) for group in groups_of(trials)
    ]
    fits = [candidate.fit for ranking in rankings for candidate in ranking.candidates]
    out.deliver(fits, rankings, workers=workers)


def _usual_models(sheet: RouteSheet) -> list[str]:
    models = list(_USUAL_MODELS)
    if "speed" in sheet.world:  # only then do moves have durations
        models.append("elapsed")
    if sheet.rows["sequence"]:
        models.append("habit")
    return models


def _candidate(name: str, sheet: RouteSheet, trials: "irl.Dataset") -> "Options":
    """Give the options that a candidate's name stands for, on top of those that the sheet was read with."""
    from irl.studies.candidates import options_named

    candidate = dict(options_named(name))
    if "features" in candidate:
        candidate["features"] = parsing.features([*sheet.world.get("features", ()), *candidate["features"]])
    if sheet.routes["approach"] and trials.origin is not None:
        # A recorded approach serves only the candidates that fit the first choice.
        fits_first_choice = "approach" in candidate
        candidate["approach"] = trials.origin.options["approach"] if fits_first_choice else None
    return candidate
