"""Planning a study."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Option

import irl
from forage_envs.worlds.foraging import foraging_alone
from forage_envs.worlds.platforms import PlatformArray
from irl.cli import options, parsing
from irl.cli.including import including
from irl.cli.options import Discounting, Seed, Spreads, Values, Workers, option
from irl.cli.output import Outputs, plan_outputs

if TYPE_CHECKING:
    from irl.data.sheets.records.recorded import WorldOptions


@including(world=options.world, out=plan_outputs)
def plan(
    array: Annotated[list[str], option("ARRAY", "pentagon, z, or an array file. Repeat it to compare them.")],
    param: Values,
    world: "WorldOptions",
    spread: Spreads = None,
    individuals: Annotated[int | None, option("N", "The number of animals, if that is settled.")] = None,
    precision: Annotated[float, Option(help="The wanted half-width of the discount's 95% interval.")] = 0.05,
    food: Annotated[list[str] | None, option("V,V,...", "The food on each platform. Repeat it to compare.")] = None,
    each_bait: Annotated[bool, Option("--each-bait", help="Try the richest food on every platform.")] = False,
    replicates: Annotated[int, Option(min=0, help="Simulated studies that check the prediction.")] = 0,
    discounting: Discounting = "exponential",
    seed: Seed = 0,
    workers: Workers = None,
    *,
    out: Outputs,
) -> None:
    """Before fieldwork: how many animals and trials give the discount precisely enough, and on which design."""
    out.require_writable()
    arrays = _with_each_food(array, food)
    if each_bait:
        arrays = _with_each_bait(arrays)
    designs = {name: foraging_alone(platforms, **world).model for name, platforms in arrays.items()}
    result = irl.plan(
        designs,
        parsing.parameters("--param", param),
        spread=parsing.parameters("--spread", spread),
        individuals=individuals,
        precision=precision,
        replicates=replicates,
        discounting=discounting,
        seed=seed,
        workers=workers,
    )
    out.deliver(fits=[], results=[result])


def _with_each_food(names: Sequence[str], foods: Sequence[str] | None) -> dict[str, PlatformArray]:
    """Give every array with every `--food`, or with its own food if there is none."""
    from irl.data.sheets.arrays.finding import find_array

    arrays = {}
    for name in names:
        for food in foods or [""]:
            title = f"{name} with food {food}" if food else name
            arrays[title] = find_array(name, parsing.amounts(food))
    return arrays


def _with_each_bait(arrays: Mapping[str, PlatformArray]) -> dict[str, PlatformArray]:
    """Give every array with its richest food on each platform in turn."""
    return {
        f"{name}, richest on {platform}": array.with_bait_at(platform)
        for name, array in arrays.items()
        for platform in array.names
    }
