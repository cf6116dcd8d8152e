"""Comparing groups, comparing models, and planning a study."""

from typing import Annotated

from typer import Option

import irl
from forage_envs.errors import InputError, require_choice
from forage_envs.worlds.foraging import foraging_alone
from irl.cli import options
from irl.cli.fit import fit_groups, groups_of
from irl.cli.options import (
    Discounting,
    JsonOut,
    Keywords,
    ReportOut,
    Seed,
    SheetFile,
    Values,
    Workers,
    including,
    option,
)
from irl.cli.output import array_files, deliver, require_writable

_USUAL_MODELS = ("thesis", "myopic", "present_biased", "hyperbolic", "leave", "stay", "turn")


@including(sheet=options.route_sheet, agent=options.agent)
def compare(
    file: SheetFile,
    sheet: Keywords,
    agent: Keywords,
    between: Annotated[str | None, option("WHAT", "start or individual, in place of --by.")] = None,
    parameter: Annotated[str, option("NAME", "What to compare.")] = "discount",
    share: Annotated[list[str] | None, option("NAME", "A parameter that the groups share, or all. Repeatable.")] = None,
    workers: Workers = None,
    json: JsonOut = None,
    report: ReportOut = None,
) -> None:
    """Test whether the discount, or a weight, differs between groups."""
    require_writable([json, report], [file, *array_files(sheet)])
    require_choice("--between", between, (None, "start", "individual"))
    if bool(between) == bool(sheet["by"]) or (between == "individual" and not sheet["individual"]):
        raise InputError(
            "Name the groups with one of --by COLUMN, --between start, or --between individual --individual COLUMN."
        )
    trials = irl.read_trials(file, **sheet | ({"by": sheet["individual"]} if between == "individual" else {}))
    trials = trials.labelled_by_start() if between == "start" else trials
    comparison = irl.compare(
        {group.group: group for group in groups_of(trials)},
        parameter,
        shared=share == ["all"] or share or False,
        workers=workers,
        **agent,
    )
    deliver(fit_groups(trials, agent), [comparison], json, report, workers)


@including(sheet=options.route_sheet, agent=options.agent)
def compare_models(
    file: SheetFile,
    sheet: Keywords,
    agent: Keywords,
    model: Annotated[
        list[str] | None,
        option(
            "WORDS",
            "A candidate: thesis, myopic, leave, first, a feature or a shape, joined by +. Repeatable.",
            "--model",
        ),
    ] = None,
    seed: Seed = 0,
    workers: Workers = None,
    json: JsonOut = None,
    report: ReportOut = None,
) -> None:
    """Rank candidate models on the same decisions, by held-out log-likelihood and AIC."""
    from irl.studies.candidates import options_named

    require_writable([json, report], [file, *array_files(sheet)])
    trials = irl.read_trials(file, **sheet)
    candidates = {
        name: dict(options_named(name)) for name in model or [*_USUAL_MODELS, *["elapsed"] * ("speed" in sheet)]
    }
    for own in candidates.values():
        if "features" in own:
            own["features"] = options.features([*sheet.get("features", ()), *own["features"]])
        if sheet["approach"]:  # a recorded approach serves only the candidates that fit the first choice
            own["approach"] = trials.origin.options["approach"] if trials.origin and "approach" in own else None
    rankings = [
        irl.compare_models(group, candidates, seed=seed, workers=workers, **agent) for group in groups_of(trials)
    ]
    deliver([one.fit for ranking in rankings for one in ranking.candidates], rankings, json, report, workers)


@including(world=options.world)
def plan(
    array: Annotated[list[str], option("ARRAY", "pentagon, z, or an array file. Repeat it to compare them.")],
    param: Values,
    world: Keywords,
    precision: Annotated[float, Option(help="The wanted half-width of the discount's 95% interval.")] = 0.05,
    food: Annotated[list[str] | None, option("V,V,...", "The food on each platform. Repeat it to compare.")] = None,
    each_bait: Annotated[bool, Option("--each-bait", help="Try the richest food on every platform.")] = False,
    replicates: Annotated[int, Option(min=0, help="Simulated studies that check the prediction.")] = 0,
    discounting: Discounting = "exponential",
    seed: Seed = 0,
    workers: Workers = None,
    json: JsonOut = None,
) -> None:
    """Before fieldwork: how many trials give the discount to a wanted precision, and on which design."""
    from irl.data.sheets.arrays import find_array

    require_writable([json], array)
    arrays = {
        name + (f" with food {amounts}" if amounts else ""): find_array(name, options.amounts(amounts))
        for name in array
        for amounts in food or [""]
    }
    if each_bait:
        arrays = {f"{name}, richest on {at}": its.with_bait_at(at) for name, its in arrays.items() for at in its.names}
    designs = {name: foraging_alone(its, **world).model for name, its in arrays.items()}
    settings: Keywords = {
        "precision": precision,
        "replicates": replicates,
        "discounting": discounting,
        "seed": seed,
        "workers": workers,
    }
    deliver([], [irl.plan(designs, options.parameters("--param", param), **settings)], json, None)
