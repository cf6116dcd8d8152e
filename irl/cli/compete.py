"""Fitting a sheet of two-animal ethograms."""

from dataclasses import replace
from typing import Annotated, Any

from typer import Option

import irl
from irl.cli import options
from irl.cli.fit import groups_of, working_on
from irl.cli.options import JsonOut, Keywords, ReportOut, Seed, SheetFile, including, option
from irl.cli.output import array_files, deliver, require_writable

_DISCOUNTS = {"dominant.discount", "subordinate.discount"}


def animals(
    focal: Annotated[str, option("COLUMN", "The focal animal's ethogram.")],
    competitor: Annotated[list[str], option("COLUMN", "The competitor's. Repeat it for columns of further animals.")],
    role: Annotated[str | None, option("COLUMN", "Whether the focal is dominant or subordinate.")] = None,
    rank: Annotated[
        list[str] | None, option("COLUMN", "Give it twice: the focal's rank, then the competitor's.")
    ] = None,
    dominant: Annotated[str | None, option("WHICH", "Which rank number is dominant: higher or lower.")] = None,
) -> Keywords:
    return {"focal": focal, "competitor": competitor, "role": role, "ranks": rank, "dominant": dominant}


@including(animals=animals, site=options.site, rows=options.rows, world=options.world, agent=options.agent)
def compete(
    file: SheetFile,
    animals: Keywords,
    site: Keywords,
    rows: Keywords,
    world: Keywords,
    agent: Keywords,
    depth: Annotated[int, Option(min=1, help="The deepest level of reasoning to try.")] = 2,
    seed: Seed = 0,
    json: JsonOut = None,
    report: ReportOut = None,
) -> None:
    """Fit the dominant and the subordinate from two-animal trials, and find their depths of reasoning."""
    require_writable([json, report], [file, *array_files(site)])
    deliver(
        *fit_contests(irl.read_ethograms(file, **animals, **site, **rows, **world), agent, depth, seed), json, report
    )


def fit_contests(trials: Any, agent: Keywords, depth: int = 2, seed: int = 0) -> tuple[list[Any], list[Any]]:
    fits, extras = [], list[Any]()
    for group in groups_of(trials):
        if len(group) > 1:
            with working_on(group, "Climbing the ladder for") as progress:
                extras.append(irl.fit_ladder(group, depth=depth, seed=seed, progress=progress, **agent))
        with working_on(group, "Fitting both animals in") as progress:
            shared = {name: agent[name] for name in ("fixed", "discounting") if name in agent}
            fits.append(fit := irl.fit_joint(group, depth=depth, progress=progress, **shared))
            if fit.converged and fit.profiles.keys() >= _DISCOUNTS:
                extras.append(irl.compare_roles(fit))
        if agent.get("horizon") or agent.get("likelihood") == "trajectory":
            note = "The joint fit is causal and stationary; --likelihood and --horizon shape the ladder only."
            fits[-1] = replace(fit, notes=(*fit.notes, note))
    return fits, extras
