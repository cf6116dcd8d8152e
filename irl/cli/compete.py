"""Fitting a sheet of two-animal ethograms."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, TypedDict

from typer import Option

import irl
from irl.cli import options
from irl.cli.groups import groups_of
from irl.cli.including import including
from irl.cli.options import Seed, SheetFile, option
from irl.cli.output import Outputs, outputs
from irl.display import Result
from irl.studies.groups import working_on

if TYPE_CHECKING:
    from irl.data.sheets.records.recorded import WorldOptions

_USUAL_DEPTH = 2  # the deepest level at which the thesis places either role
_LADDER_ONLY = "The joint fit is causal and stationary; --likelihood and --horizon shape the ladder only."


class Animals(TypedDict):
    """Where a sheet keeps each animal's ethogram, and which of them is dominant."""

    focal: str
    competitor: list[str]
    role: str | None
    ranks: list[str] | None
    dominant: str | None


def animals(
    focal: Annotated[str, option("COLUMN", "The focal animal's ethogram.")],
    competitor: Annotated[list[str], option("COLUMN", "The competitor's. Repeat it for columns of further animals.")],
    role: Annotated[str | None, option("COLUMN", "Whether the focal is dominant or subordinate.")] = None,
    rank: Annotated[
        list[str] | None, option("COLUMN", "Give it twice: the focal's rank, then the competitor's.")
    ] = None,
    dominant: Annotated[str | None, option("WHICH", "Which rank number is dominant: higher or lower.")] = None,
) -> Animals:
    """Take the options that only `read_ethograms` has."""
    return Animals(focal=focal, competitor=competitor, role=role, ranks=rank, dominant=dominant)


@including(animals=animals, site=options.site, rows=options.rows, world=options.world, agent=options.agent, out=outputs)
def compete(
    file: SheetFile,
    animals: Animals,
    site: options.Site,
    rows: options.Rows,
    world: "WorldOptions",
    agent: options.Agent,
    depth: Annotated[int, Option(min=1, help="The deepest level of reasoning to try.")] = _USUAL_DEPTH,
    seed: Seed = 0,
    *,
    out: Outputs,
) -> None:
    """Fit the dominant and the subordinate from two-animal trials, and find their depths of reasoning."""
    out.require_writable(file)
    trials = irl.read_ethograms(file, **animals, **site, **rows, **world)
    fits, results = fit_contests(trials, agent, depth=depth, seed=seed)
    out.deliver(fits, results)


def fit_contests(
    trials: "irl.Dataset", agent: options.Agent, *, depth: int = _USUAL_DEPTH, seed: int = 0
) -> tuple[list["irl.Fit"], list[Result]]:
    """Give each group's joint fit; and its ladder and its comparison of the roles, where those are possible."""
    fits = []
    results: list[Result] = []
    for group in groups_of(trials):
        if len(group) > 1:  # the ladder holds trials out
            with working_on(group, "Climbing the ladder for") as progress:
                ladder = irl.fit_ladder(
                    group,
                    depth=depth,
                    seed=seed,
                    fixed=_fixed_on_the_ladder(agent["fixed"], group),
                    likelihood=agent["likelihood"],
                    horizon=agent["horizon"],
                    discounting=agent["discounting"],
                    progress=progress,
                )
                results.append(ladder)
        with working_on(group, "Fitting both animals in") as progress:
            fit = irl.fit_joint(
                group,
                depth=depth,
                fixed=agent["fixed"],
                discounting=agent["discounting"],
                plain=agent["plain"],
                lapse=agent["lapse"],
                population=agent["population"],
                vary=agent["vary"],
                progress=progress,
            )
            both_searched = all(discount.profile is not None for discount in fit.discounts)
            if fit.converged and both_searched:
                results.append(irl.compare_roles(fit))
        if agent["horizon"] or agent["likelihood"] == "trajectory":
            fit = replace(fit, notes=(*fit.notes, _LADDER_ONLY))
        fits.append(fit)
    return fits, results


def _fixed_on_the_ladder(fixed: dict[str, float], trials: "irl.Dataset") -> dict[str, float]:
    """Leave out the values that extend the joint fit, since the ladder is the thesis's own."""
    from irl.models.extensions import possible_extensions
    from irl.results.model_choice import extension_keys

    game = trials.tasks[0]
    extending = extension_keys(possible_extensions(game), game)
    return {key: value for key, value in fixed.items() if key not in extending}
