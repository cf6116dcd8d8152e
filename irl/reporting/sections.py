"""What a report shows of each fit, and of several fits together."""

from collections.abc import Iterator, Mapping, Sequence

from forage_envs.errors import InputError
from forage_envs.model import TabularModel
from forage_envs.worlds.cells import GridLayout
from forage_envs.worlds.foraging_states import ForagingLayout
from irl.data.dataset import Dataset
from irl.data.sheets.schema import SavedSource
from irl.display import Display
from irl.reporting import plots
from irl.reporting.blocks import Block, Picture, untitled
from irl.reporting.plots.grids import has_reward
from irl.results.fit import Fit
from irl.studies.individuals import fit_individuals
from irl.studies.routes import route_frequencies
from irl.studies.validation import Validation, validate

_MOST_INDIVIDUALS = 200  # each takes a fit of its own, and a row of a picture
_MOST_COLUMNS = 8  # of estimates, across a page
_FEWEST_RUNS = 5  # of a route; the usual rule of thumb for a count that can be held against its expectation


def about_fit(fit: Fit, prediction: Sequence[Block], workers: int | None) -> Iterator[Block]:
    """Show one fit. Whatever needs its trials is left out if it holds none."""
    yield Block(untitled(fit))
    if fit.profiles:
        yield _profiles(fit)
    if fit.data:
        yield from _behaviour(fit, fit.data)
    yield from prediction
    if fit.data and fit.n_individuals is not None and 1 < fit.n_individuals <= _MOST_INDIVIDUALS:
        yield _individuals(fit, workers)
    source = SavedSource.model_validate(fit.source)
    if source.rows:
        yield _ledger(source)


def side_by_side(fits: Mapping[str, Fit]) -> Iterator[Block]:
    """Draw each discount that the first fit estimated, and that all the others have too."""
    first, *others = fits.values()
    for key in _free_discounts(first):
        if all(key in fit for fit in others):
            yield Block(pictures=[Picture(f"groups {key}", plots.groups(fits, key))])


def _profiles(fit: Fit) -> Block:
    shows_discount = any(discount.profile is not None for discount in fit.discounts)
    caption = "The best fit at each value."
    if fit.intervals and fit.allowances:
        caption += " The 95% interval is shaded. It allows for terms that were not added, so it may pass the line."
    elif fit.intervals:
        caption += " Values above the dashed line, shaded, make up the 95% interval."
    heading = "How far ahead" if shows_discount else "Profile likelihood"
    return Block(heading=heading, caption=caption, pictures=[Picture("profile", plots.profile(fit))])


def _behaviour(fit: Fit, data: Dataset) -> Iterator[Block]:
    """Draw what the model predicts, in the worlds that have a picture."""
    if all(isinstance(task.layout, ForagingLayout) for task in data.tasks):
        caption = "Wider arrows are commoner moves. Larger discs are more food."
        yield Block(heading="Routes", caption=caption, pictures=[Picture("moves", plots.moves(fit))])
        # Two animals' joint routes are nearly all rare, so their counts would suggest misfit under the true model.
        if not data.tasks[0].roles:
            yield _routes(fit)
    task = data.tasks[0]
    if isinstance(task, TabularModel) and isinstance(task.layout, GridLayout):
        yield _maps(fit, task)


def _routes(fit: Fit) -> Block:
    counts = route_frequencies(fit)
    n_outside = sum(not count.low <= count.observed <= count.high for count in counts)
    caption = f"Counts outside their bands: {n_outside} of {len(counts)}. About 1 in 20 strays by chance."
    if any(count.high < count.observed < _FEWEST_RUNS for count in counts):
        caption += (
            f" Routes that were run fewer than {_FEWEST_RUNS} times say little: they are the commonest of many rare "
            "ones, so they often lie above their bands even when the model is right."
        )
    return Block(caption=caption, pictures=[Picture("routes", plots.routes(fit, counts))])


def _maps(fit: Fit, task: TabularModel) -> Block:
    pictures = [Picture("maps", plots.maps(task, fit))]
    if not has_reward(task, fit):
        return Block(heading="Policy", pictures=pictures)
    is_determined = all(estimate.is_determined for estimate in fit.parameters.values())
    caption = "" if is_determined else "This reward is one of many that fit equally well."
    return Block(heading="Reward and policy", caption=caption, pictures=pictures)


def held_out(fit: Fit, validation: Validation | None, workers: int | None) -> list[Block]:
    """Show a fit's validation. If none is given, make one if the fit holds its trials."""
    if validation is None and not fit.data:
        return []
    heading = "Held-out prediction"
    try:
        validation = validation or validate(fit, workers=workers)
    except InputError as error:
        return [Block(heading=heading, caption=f"Not possible here. {error}")]
    return [Block(untitled(validation), heading)]


def _individuals(pooled: Fit, workers: int | None) -> Block:
    fits = fit_individuals(pooled, workers=workers)
    pictures = [Picture(f"individuals {key}", plots.groups(fits, key, pooled)) for key in _free_discounts(pooled)]
    keys = _columns(pooled)
    rows = [[name, *(_cell(fit, key) for key in keys)] for name, fit in fits.items()]
    table = Display([], ("individual", *keys), rows).html()
    marks = "A dash or a dotted line" if pictures else "A dash"
    caption = f"Each individual fitted alone. {marks} is a value that its trials do not determine."
    return Block(table, "Individuals", caption, pictures)


def _columns(fit: Fit) -> list[str]:
    """Choose the free parameters that a table has room for: those like the discount, and then the last weights."""
    free = [estimate.parameter for estimate in fit.parameters.values() if estimate.is_free]
    kept = sorted(free, key=lambda parameter: parameter.searched_globally)[-_MOST_COLUMNS:]
    return [parameter.key for parameter in free if parameter in kept]


def _cell(fit: Fit, key: str) -> str:
    if key not in fit:
        return ""  # its trials did not call for that term, or were not on a task that has it
    return fit.parameters[key].value_text if fit.converged else "—"


def _ledger(source: SavedSource) -> Block:
    rows = [[fate, f"{saved.count:,}", saved.rows] for fate, saved in source.rows.items()]
    return Block(Display([], ("what became of them", "count", "rows"), rows).html(), f"The rows of {source.file}")


def _free_discounts(fit: Fit) -> list[str]:
    return [discount.parameter.key for discount in fit.discounts if discount.is_free]
