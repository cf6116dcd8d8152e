"""What a report shows of each fit, and of several fits together."""

from collections.abc import Iterator, Mapping, Sequence

from forage_envs.errors import InputError
from forage_envs.model import TabularModel
from forage_envs.worlds.cells import GridLayout
from forage_envs.worlds.foraging_states import ForagingLayout
from irl.data.dataset import Dataset
from irl.data.sheets.records.schema import SavedSource
from irl.display import Display, chance, number
from irl.reporting import plots
from irl.reporting.blocks import Block, Picture, untitled
from irl.reporting.individuals import about_individuals
from irl.reporting.plots.grids import has_reward
from irl.reporting.variation import about_variation
from irl.results.fit import Fit
from irl.results.fit_check import MISFIT_LEVEL, FitCheck
from irl.studies.own_values import MOST_INDIVIDUALS
from irl.studies.routes import route_frequencies
from irl.studies.validation import Validation, validate

_FEWEST_RUNS = 5  # of a route; the usual rule of thumb for a count that can be held against its expectation


def about_fit(fit: Fit, prediction: Sequence[Block], workers: int | None) -> Iterator[Block]:
    """Show one fit. Whatever needs its trials is left out if it holds none."""
    yield Block(untitled(fit))
    if fit.profiles:
        yield _profiles(fit)
    yield from about_variation(fit)
    yield from about_individuals(fit, workers)
    if fit.check is not None:
        yield _check(fit.check)
    if fit.data:
        yield from _behaviour(fit, fit.data)
    yield from prediction
    source = SavedSource.model_validate(fit.source)
    if source.rows:
        yield _ledger(source)


def side_by_side(fits: Mapping[str, Fit]) -> Iterator[Block]:
    """Draw each discount that the first fit estimated, and that all the others have too."""
    first, *others = fits.values()
    for key in _free_discounts(first):
        if all(key in fit for fit in others):
            yield Block(pictures=[Picture("groups", plots.groups(fits, key), key)])


def _profiles(fit: Fit) -> Block:
    shows_discount = any(discount.profile is not None for discount in fit.discounts)
    caption = f"The best fit at each value{' for the median individual' if fit.is_population else ''}."
    if fit.intervals and fit.allowances:
        caption += " The 95% interval is shaded. It allows for terms that were not added, so it may pass the line."
    elif fit.intervals:
        caption += " Values above the dashed line, shaded, make up the 95% interval."
    heading = "How far ahead" if shows_discount else "Profile likelihood"
    return Block(heading=heading, caption=caption, pictures=[Picture("profile", plots.profile(fit))])


def _check(check: FitCheck) -> Block:
    outcome = "clearly depart" if check.is_misfit else "do not clearly depart"
    sentence = f"The choices {outcome} from the model ({chance(check.p_value)}, at a level of {MISFIT_LEVEL:g})."
    if check.dispersion is not None:
        sentence += f" Pearson's X² is {check.dispersion:,.2f} times its degrees of freedom."
    header = "most surprising", "choice", "cases", "observed", "expected"
    rows = [
        [row.context, row.action, f"{row.n_choices:,}", f"{row.observed:,}", number(row.expected)]
        for row in check.departures
    ]
    return Block(Display([sentence], header, rows).html(), "Check of fit")


def _behaviour(fit: Fit, data: Dataset) -> Iterator[Block]:
    """Draw what the model predicts, in the worlds that have a picture."""
    if all(isinstance(task.layout, ForagingLayout) for task in data.tasks):
        caption = "Wider arrows are commoner moves. Larger discs are more food." + _whose_predictions(fit, data)
        yield Block(heading="Routes", caption=caption, pictures=[Picture("moves", plots.moves(fit))])
        if fit.model.remembers_trials:
            yield Block(caption="Counts of whole routes are left out, since their simulation cannot follow habit.")
        # Two animals' joint routes are nearly all rare, so their counts would suggest misfit under the true model.
        elif not data.tasks[0].roles:
            yield _routes(fit)
    task = data.tasks[0]
    if isinstance(task, TabularModel) and isinstance(task.layout, GridLayout):
        yield _maps(fit, task)


def _whose_predictions(fit: Fit, data: Dataset) -> str:
    if fit.variation is None:
        return ""
    if not fit.is_population or data.individuals is None:
        return " Predictions are from the estimates in the first table, which are the same for every trial."
    covariates = ", at its average covariates" if fit.variation.effects else ""
    sentences = f" Each individual is predicted from its own estimates{covariates}."
    if len(fit.variation.individuals) > MOST_INDIVIDUALS:
        sentences += f" The pictures use a random {MOST_INDIVIDUALS} of them."
    return sentences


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
    caption = "This is the median individual's." if fit.is_population else ""
    if not has_reward(task, fit):
        return Block(heading="Policy", caption=caption, pictures=pictures)
    if not all(estimate.is_determined for estimate in fit.parameters.values()):
        caption = f"This reward is one of many that fit equally well. {caption}"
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


def _ledger(source: SavedSource) -> Block:
    rows = [[fate, f"{saved.count:,}", saved.rows] for fate, saved in source.rows.items()]
    return Block(Display([], ("what became of them", "count", "rows"), rows).html(), f"The rows of {source.file}")


def _free_discounts(fit: Fit) -> list[str]:
    return [discount.parameter.key for discount in fit.discounts if discount.is_free]
