"""Writing a simulated sheet."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from irl.cli import options
from irl.cli.options import Discounting, Food, Keywords, Seed, Values, including, option
from irl.cli.output import require_writable
from irl.display import printable


@including(world=options.world)
def simulate(
    out: Annotated[Path, Argument(metavar="OUT", help="The .csv or .tsv file to write.")],
    array: Annotated[str, option("ARRAY", "pentagon, z, or a file with platform,x,y,food.")],
    param: Values,
    world: Keywords,
    trials: Annotated[int, Option(min=1, max=10_000_000, help="How many trials.")] = 750,
    individuals: Annotated[int, Option(min=1, help="How many alike individuals share them.")] = 1,
    food: Food = None,
    move_bait: Annotated[bool, Option("--move-bait", help="Put the richest food on a random platform.")] = False,
    approach: Annotated[str | None, option("FROM", "Start off the platforms: equidistant or nearest.")] = None,
    discounting: Discounting = "exponential",
    seed: Seed = 0,
) -> None:
    """Write a sheet of simulated routes, which `fit` reads back."""
    from irl.data.sheets.arrays import find_array
    from irl.simulation.sheets import simulate_sheet

    require_writable([out], [array])
    platforms, params = find_array(array, options.amounts(food)), options.parameters("--param", param)
    settings: Keywords = world | {"individuals": individuals, "move_bait": move_bait, "discounting": discounting}
    simulate_sheet(out, platforms, params, trials, seed=seed, approach=approach, **settings)
    print(f"Wrote {trials:,} simulated trials to {printable(str(out))}. Food: {printable(platforms.describe_food())}.")
