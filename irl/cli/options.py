"""Options that several commands share. Each group is a function from the typed values to keyword arguments."""

import inspect
import runpy
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from forage_envs.errors import InputError
from forage_envs.worlds.moves import added_features

Keywords = dict[str, Any]


def option(metavar: str, help: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=help)


SheetFile = Annotated[Path, Argument(metavar="FILE", help="A CSV, TSV or Excel file.")]
JsonOut = Annotated[Path | None, option("OUT", "Save the result as JSON.", "--json")]
ReportOut = Annotated[Path | None, option("OUT", "Write a self-contained HTML report.")]
Seed = Annotated[int, Option(min=0, help="Seed of the random numbers.")]
Workers = Annotated[int | None, option("N", "Processes to use. By default, long work uses every core.")]
Food = Annotated[str | None, option("V,V,...", "The food on each platform, in the array's order.")]
Values = Annotated[list[str], option("NAME=VALUE", "A parameter, such as discount=0.8. Give each one.", "--param")]
Discounting = Annotated[str, option("SHAPE", "exponential, present_biased, hyperbolic or elapsed.")]


def including(**groups: Callable[..., Keywords]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Give a command each group's options, and pass it the group's result under the group's name."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        own = [p for p in inspect.signature(command).parameters.values() if p.name not in groups]
        added = {name: inspect.signature(group).parameters for name, group in groups.items()}

        @wraps(command)
        def run(**values: Any) -> Any:
            results = {name: groups[name](**{key: values.pop(key) for key in keys}) for name, keys in added.items()}
            return command(**values, **results)

        shared = [p for parameters in added.values() for p in parameters.values()]
        everything = sorted([*own, *shared], key=lambda p: p.default is not p.empty)
        run.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in everything])  # type: ignore[attr-defined]
        run.__annotations__ = {p.name: p.annotation for p in everything}
        return run

    return decorate


def rows(
    individual: Annotated[str | None, option("COLUMN", "Who ran each trial; intervals then allow for it.")] = None,
    where: Annotated[list[str] | None, option("COLUMN=VALUE", "Keep only these rows. Repeatable.")] = None,
    by: Annotated[str | None, option("COLUMN", "Split the trials into groups.")] = None,
    sheet: Annotated[str | None, option("NAME", "The worksheet of a workbook.")] = None,
) -> Keywords:
    wanted: dict[str, list[str]] = {}
    spellings: dict[str, str] = {}
    for name, value in assignments("--where", where):
        wanted.setdefault(spellings.setdefault(name.casefold(), name), []).append(value)
    return {"individual": individual, "where": wanted, "by": by, "sheet": sheet}


def site(
    array: Annotated[list[str], option("ARRAY", "pentagon, z, or a file with platform,x,y,food.")],
    bait: Annotated[str | None, option("COLUMN", "The platform that held the richest food.")] = None,
    food: Food = None,
    array_column: Annotated[str | None, option("COLUMN", "Each row's array; then give --array VALUE=ARRAY.")] = None,
    ignore: Annotated[list[str] | None, option("CODE", "A code or pattern that is not a platform. Repeatable.")] = None,
) -> Keywords:
    if array_column is None and len(array) > 1:
        raise InputError("Several arrays need --array-column, the column that says which one each row used.")
    arrays = dict(assignments("--array", array)) if array_column else array[0]
    return {"array": arrays, "bait": bait, "food": amounts(food), "array_column": array_column, "ignore": ignore or ()}


def order(
    trial: Annotated[list[str] | None, option("COLUMN", "For one visit a row: what names a trial. Repeatable.")] = None,
    order: Annotated[str | None, option("COLUMN", "For one visit a row: its order or time.")] = None,
) -> Keywords:
    return {"trial": trial, "order": order}


def routes(
    route: Annotated[list[str], option("COLUMN", "The routes. Repeat it, or use a pattern, for one visit a column.")],
    approach: Annotated[
        str | None, option("FROM", "Fit the first choice too: equidistant, a nearest-platform COLUMN, or XCOL,YCOL.")
    ] = None,
) -> Keywords:
    return {"route": route, "approach": approach.split(",") if approach and "," in approach else approach}


def world(
    leave: Annotated[bool, Option("--leave", help="Read a route that stops early as a decision to leave.")] = False,
    feature: Annotated[
        list[str] | None, option("NAME", "Add stay, kinds, turn, separation, or FILE.py:FUNCTION. Repeatable.")
    ] = None,
    stay_cost: Annotated[float | None, option("COST", "The known cost of staying: 10 alone, 0 in competition.")] = None,
    speed: Annotated[float | None, option("M/S", "Travel speed, for --discounting elapsed.")] = None,
    handling: Annotated[float | None, option("S", "Time at a platform, for --discounting elapsed.")] = None,
) -> Keywords:
    given = {"leave": leave or None, "features": feature and features(feature), "stay_cost": stay_cost}
    return {
        name: value for name, value in (given | {"speed": speed, "handling": handling}).items() if value is not None
    }


def agent(
    fix: Annotated[list[str] | None, option("NAME=VALUE", "Hold a parameter at a value. Repeatable.")] = None,
    likelihood: Annotated[str, option("NAME", "causal or trajectory.")] = "causal",
    horizon: Annotated[int | None, option("T", "Plan over T decisions, not for ever.")] = None,
    discounting: Discounting = "exponential",
) -> Keywords:
    return {"fixed": parameters("--fix", fix), "likelihood": likelihood, "horizon": horizon, "discounting": discounting}


@including(routes=routes, site=site, rows=rows, order=order, world=world)
def route_sheet(routes: Keywords, site: Keywords, rows: Keywords, order: Keywords, world: Keywords) -> Keywords:
    """All that `read_trials` takes."""
    return routes | site | rows | order | world


def features(added: Sequence[Any]) -> list[Any]:
    return [_function(name) if isinstance(name, str) and ".py:" in name else name for name in added_features(added)]


def assignments(flag: str, given: Sequence[str] | None) -> list[tuple[str, str]]:
    if malformed := [text for text in given or () if "=" not in text]:
        raise InputError(f"{flag} takes NAME=VALUE, not {malformed[0]!r}.")
    return [(name.strip(), value.strip()) for name, _, value in (text.partition("=") for text in given or ())]


def parameters(flag: str, given: Sequence[str] | None) -> dict[str, float]:
    return {name: _number(flag, value) for name, value in assignments(flag, given)}


def amounts(food: str | None) -> list[float] | None:
    return None if not food else [_number("--food", amount) for amount in food.split(",")]


def _number(flag: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"{flag} needs numbers, such as 0.5, not {text!r}.") from None


def _function(reference: str) -> Callable[..., Any]:
    path, _, name = reference.rpartition(":")
    try:
        defined = runpy.run_path(path)
    except Exception as error:
        raise InputError(f"{path} could not be run: {type(error).__name__}: {error}") from None
    if not callable(defined.get(name)):
        raise InputError(f"{path} defines no function {name!r}.")
    return defined[name]
