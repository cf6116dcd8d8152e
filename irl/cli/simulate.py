"""Writing a simulated sheet."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from irl.cli import options, parsing
from irl.cli.including import including
from irl.cli.options import Discounting, Food, Seed, Spreads, Values, option
from irl.display import printable

if TYPE_CHECKING:
    from irl.data.sheets.records.recorded import WorldOptions


@including(world=options.world)
def simulate(
    out: Annotated[Path, Argument(metavar="OUT", help="The .csv or .tsv file to write.")],
    array: Annotated[str, option("ARRAY", "pentagon, z, or a file with platform,x,y,food.")],
    param: Values,
    world: "WorldOptions",
    trials: Annotated[int, Option(min=1, max=10_000_000, help="How many trials in all.")] = 750,
    individuals: Annotated[int, Option(min=1, help="How many individuals share them.")] = 1,
    spread: Spreads = None,
    food: Food = None,
    move_bait: Annotated[bool, Option("--move-bait", help="Put the richest food on a random platform.")] = False,
    approach: Annotated[str | None, option("FROM", "Start off the platforms: equidistant or nearest.")] = None,
    discounting: Discounting = "exponential",
    seed: Seed = 0,
) -> None:
    """Write a sheet of simulated routes, which `fit` reads back."""
    from irl.data.sheets.arrays.finding import find_array
    from irl.simulation.sheets import simulate_sheet

    platforms = find_array(array, parsing.amounts(food))
    simulate_sheet(
        out,
        platforms,
        parsing.parameters("--param", param),
        trials,
        seed=seed,
        individuals=individuals,
        spread=parsing.parameters("--spread", spread),
        move_bait=move_bait,
        discounting=discounting,
        approach=approach,
        **world,
    )
    print(f"Wrote {trials:,} simulated trials to {printable(str(out))}. Food: {printable(platforms.describe_food())}.")
