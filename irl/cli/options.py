"""Options that several commands share: single ones, and groups for `including`.

Each group is a function from its options to keyword arguments of the Python interface.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TypedDict

from typer import Argument, Option
from typer.models import OptionInfo

import irl
from forage_envs.errors import InputError
from irl.cli import parsing
from irl.cli.including import including

if TYPE_CHECKING:
    from irl.data.sheets.records.recorded import WorldOptions


_LEAVE_HELP = "Whether a route that stops early is a decision to leave. By default a fit lets the data decide."
_STAY_HELP = "The known cost of staying. By default 10 alone and 0 in competition, unless a fit finds otherwise."
_SEQUENCE_HELP = "The order of each individual's trials, or rows for top to bottom. A fit may then add habit."
_WHERE_HELP = "Keep only these rows. It also takes !=, <, <=, > and >=, in quotes. Repeatable."
_SKIP_HELP = "Set aside the trials with a row that cannot be read, and count them, in place of stopping."
_RECODE_HELP = "Read a code as a platform, as ? for an unknown visit, or as nothing. Repeatable."
_ARRAY_COLUMN_HELP = "Each row's array: a layout of the array file, or a VALUE of --array VALUE=ARRAY."
_POPULATION_HELP = "Whether each individual has its own values. The default from five named individuals up."
_LAPSE_HELP = "Whether a share of the choices is random. By default the data decide."


def option(metavar: str, help: str, *flags: str) -> OptionInfo:
    """Declare an option that takes a value. Without `flags`, it is named after its parameter."""
    declared: OptionInfo = Option(*flags, metavar=metavar, help=help)
    return declared


SheetFile = Annotated[Path, Argument(metavar="FILE", help="A CSV, TSV or Excel file.")]
JsonOut = Annotated[Path | None, option("OUT", "Save the result as JSON.", "--json")]
ReportOut = Annotated[Path | None, option("OUT", "Write a self-contained HTML report.")]
Seed = Annotated[int, Option(min=0, help="Seed of the random numbers.")]
Workers = Annotated[int | None, option("N", "Processes to use. By default, long work uses every core.")]
Food = Annotated[str | None, option("V,V,...", "The food on each platform, in the array's order, or one for all.")]
Values = Annotated[list[str], option("NAME=VALUE", "A parameter, such as discount=0.8. Give each one.", "--param")]
Spreads = Annotated[list[str] | None, option("NAME=SD", "How much individuals differ; in logits for a discount.")]
Discounting = Annotated[str, option("SHAPE", "exponential, present_biased, hyperbolic or elapsed.")]


class Rows(TypedDict):
    """Which rows of a sheet to read, and whose they are."""

    individual: str | None
    sequence: str | None
    where: dict[str, dict[str, list[str]]]
    by: str | list[str] | None
    skip_faulty: bool
    sheet: str | None


def rows(
    individual: Annotated[
        str | None, option("COLUMN", "Who ran each trial; each may then have its own values.")
    ] = None,
    sequence: Annotated[str | None, option("COLUMN", _SEQUENCE_HELP)] = None,
    where: Annotated[list[str] | None, option("COLUMN=VALUE", _WHERE_HELP)] = None,
    by: Annotated[
        list[str] | None, option("COLUMN", "Split the trials into groups. Repeat it to cross columns.")
    ] = None,
    skip_faulty: Annotated[bool, Option("--skip-faulty", help=_SKIP_HELP)] = False,
    sheet: Annotated[str | None, option("NAME", "The worksheet of a workbook.")] = None,
) -> Rows:
    """Take the options of every reader."""
    return Rows(
        individual=individual,
        sequence=sequence,
        where=parsing.filters(where),
        by=by,
        skip_faulty=skip_faulty,
        sheet=sheet,
    )


class Site(TypedDict):
    """Where the trials were run."""

    array: str | dict[str, str]  # one array or one file of layouts, or an array for each value of `array_column`
    bait: str | None
    baited: str | None
    food: list[float] | None
    array_column: str | None
    ignore: list[str]
    recode: dict[str, str]


def site(
    array: Annotated[list[str], option("ARRAY", "pentagon, z, a file of names and coordinates, or FILE:SHEET.")],
    bait: Annotated[str | None, option("COLUMN", "The platform that held the richest food.")] = None,
    baited: Annotated[str | None, option("COLUMN", "The list of the platforms that held food in each trial.")] = None,
    food: Food = None,
    array_column: Annotated[str | None, option("COLUMN", _ARRAY_COLUMN_HELP)] = None,
    ignore: Annotated[list[str] | None, option("CODE", "A code or pattern that is not a platform. Repeatable.")] = None,
    recode: Annotated[list[str] | None, option("CODE=PLATFORM", _RECODE_HELP)] = None,
) -> Site:
    """Take the options of the readers of trials on arrays."""
    if array_column is None and len(array) > 1:
        raise InputError("Several arrays need --array-column, the column that says which one each row used.")
    is_one_file = len(array) == 1 and ("=" not in array[0] or Path(array[0]).is_file())
    is_by_value = array_column is not None and not is_one_file
    return Site(
        array=parsing.mapping("--array", array, clash="two arrays for one value") if is_by_value else array[0],
        bait=bait,
        baited=baited,
        food=parsing.amounts(food),
        array_column=array_column,
        ignore=ignore or [],
        recode=parsing.mapping("--recode", recode, clash="two meanings for one code"),
    )


class Order(TypedDict):
    """How rows make up trials, in a sheet with one step a row."""

    trial: list[str] | None
    order: str | None


def order(
    trial: Annotated[list[str] | None, option("COLUMN", "For one visit a row: what names a trial. Repeatable.")] = None,
    order: Annotated[str | None, option("COLUMN", "For one visit a row: its order or time, or rows.")] = None,
) -> Order:
    """Take the options for a sheet with one step a row."""
    return Order(trial=trial, order=order)


class Routes(TypedDict):
    """Where a sheet keeps the routes of lone animals."""

    route: list[str]
    approach: str | list[str] | None


def routes(
    route: Annotated[list[str], option("COLUMN", "The routes. Repeat it, or use a pattern, for one visit a column.")],
    approach: Annotated[
        str | None, option("FROM", "Fit the first choice too: equidistant, a nearest-platform COLUMN, or XCOL,YCOL.")
    ] = None,
) -> Routes:
    """Take the options that only `read_trials` has."""
    if approach and "," in approach:
        return Routes(route=route, approach=approach.split(","))
    return Routes(route=route, approach=approach)


def world(
    leave: Annotated[bool | None, Option("--leave/--no-leave", help=_LEAVE_HELP, show_default=False)] = None,
    feature: Annotated[
        list[str] | None, option("NAME", "Add stay, kinds, turn, separation, habit, or FILE.py:FUNCTION. Repeatable.")
    ] = None,
    stay_cost: Annotated[float | None, option("COST", _STAY_HELP)] = None,
    speed: Annotated[float | None, option("M/S", "Travel speed, for --discounting elapsed.")] = None,
    handling: Annotated[float | None, option("S", "Time at a platform, for --discounting elapsed.")] = None,
) -> "WorldOptions":
    """Take the options of a foraging world. Only those given are passed on, as each world has its own defaults."""
    given: WorldOptions = {}
    if leave is not None:
        given["leave"] = leave
    if feature:
        given["features"] = parsing.features(feature)
    if stay_cost is not None:
        given["stay_cost"] = stay_cost
    if speed is not None:
        given["speed"] = speed
    if handling is not None:
        given["handling"] = handling
    return given


class Agent(TypedDict):
    """How the animal plans, and what is known of it already."""

    fixed: dict[str, float]
    likelihood: str
    horizon: int | None
    discounting: str
    plain: bool
    lapse: bool | None
    population: bool | Literal["correlated"] | None
    vary: list[str]


def agent(
    fix: Annotated[list[str] | None, option("NAME=VALUE", "Hold a parameter at a value. Repeatable.")] = None,
    likelihood: Annotated[str, option("NAME", "causal or trajectory.")] = "causal",
    horizon: Annotated[int | None, option("T", "Plan over T decisions, not for ever.")] = None,
    discounting: Discounting = "exponential",
    plain: Annotated[bool, Option("--plain", help="Add nothing unasked, even if the data call for it.")] = False,
    lapse: Annotated[bool | None, Option("--lapse/--no-lapse", help=_LAPSE_HELP, show_default=False)] = None,
    population: Annotated[
        bool | None, Option("--population/--no-population", help=_POPULATION_HELP, show_default=False)
    ] = None,
    correlated: Annotated[bool, Option("--correlated", help="Let the individuals' values be correlated.")] = False,
    vary: Annotated[list[str] | None, option("FORMULA", 'Such as "discount ~ sex + log(trial)". Repeatable.')] = None,
) -> Agent:
    """Take the options of a fit."""
    if correlated and population is False:
        raise InputError("--correlated is for a population, so it cannot go with --no-population.")
    return Agent(
        fixed=parsing.parameters("--fix", fix),
        likelihood=likelihood,
        horizon=horizon,
        discounting=discounting,
        plain=plain,
        lapse=lapse,
        population="correlated" if correlated else population,
        vary=vary or [],
    )


@dataclass(frozen=True)
class RouteSheet:
    """How to read a sheet of lone animals' routes."""

    routes: Routes
    site: Site
    rows: Rows
    order: Order
    world: "WorldOptions"

    def read(self, file: Path) -> "irl.Dataset":
        """Read the trials in a file."""
        return irl.read_trials(file, **self.routes, **self.site, **self.rows, **self.order, **self.world)


@including(routes=routes, site=site, rows=rows, order=order, world=world)
def route_sheet(routes: Routes, site: Site, rows: Rows, order: Order, world: "WorldOptions") -> RouteSheet:
    """Take all the options of `read_trials`."""
    return RouteSheet(routes, site, rows, order, world)
