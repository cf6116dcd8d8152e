"""What a report shows of each individual: within its population, or else fitted alone."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from irl.data.dataset import Dataset
from irl.display import Display
from irl.reporting import plots
from irl.reporting.blocks import Block, Picture
from irl.reporting.plots.intervals import pieces
from irl.reporting.plots.populations import MOST_NAMED, PANELS_ACROSS, varying_keys
from irl.results.estimate import Estimate, format_span
from irl.results.fit import Fit
from irl.results.tables import trial_counts
from irl.results.variation import Individual, Variation
from irl.studies.individuals import fit_individuals

_MOST_COLUMNS = 6  # of estimates, across a page

# A refit takes time in proportion to its tasks' state-action pairs, with an overhead that is counted in them too.
_REFIT_BUDGET = 1_000_000  # pairs in all the refits of one fit, which is about ten seconds' work
_REFIT_OVERHEAD = 5_000
_FEWEST_REFITS = 4  # so that a sample that is too small to be a population is always shown whole

_MARKS = "A dash or a dotted line is a value that the data do not determine."


def about_individuals(fit: Fit, workers: int | None) -> Iterator[Block]:
    """Show each individual, with its number of trials and its intervals."""
    if fit.variation is not None and fit.is_population:
        yield from _within_population(fit, fit.variation)
    elif fit.data and fit.n_individuals is not None and fit.n_individuals > 1:
        yield _fitted_alone(fit, fit.data, workers)


def _within_population(fit: Fit, variation: Variation) -> Iterator[Block]:
    """Give a picture and a table for each few parameters, since a page has no room for more side by side."""
    caption = (
        "Each individual is judged from its own trials and from the population, so one with few trials is drawn "
        f"towards the median. Intervals are at 95%. {_MARKS}"
    )
    if variation.effects:
        caption += " The values are at each one's average covariates."
    varying = varying_keys(fit)
    for first in range(0, len(varying), PANELS_ACROSS):
        keys = varying[first : first + PANELS_ACROSS]
        block = _block(variation.individuals, keys, caption, [Picture("individuals", plots.individuals(fit, keys))])
        yield block._replace(heading="", caption="") if first else block


def _fitted_alone(pooled: Fit, data: Dataset, workers: int | None) -> Block:
    counts = trial_counts(data)
    chosen = sorted(counts, key=lambda name: -counts[name])[: _affordable_refits(data)]
    assert data.individuals is not None
    is_chosen = np.isin(data.individuals.names, chosen)[data.individuals.of_trial]
    fits = fit_individuals(replace(pooled, data=data.take(is_chosen)), workers=workers)

    drawn = {name: fits[name] for name in chosen[:MOST_NAMED] if name in fits and fits[name].converged}
    drawn = dict(sorted(drawn.items(), key=lambda item: item[0].casefold()))
    discounts = [row.parameter.key for row in pooled.discounts if row.is_free and drawn]
    pictures = [Picture("individuals", plots.groups(drawn, key, pooled), key) for key in discounts]

    caption = f"Each individual fitted alone. {_MARKS}"
    if len(chosen) < len(counts):
        caption = (
            f"To save time, only the {len(chosen)} individuals with most trials, of {len(counts):,}, were fitted "
            f"alone. A population fit gives values to all of them. {_MARKS}"
        )
    if pictures and len(chosen) > MOST_NAMED:
        caption += f" The picture has the {MOST_NAMED} with most trials."
    everyone = {name: Individual(n_trials, _values_alone(fits.get(name))) for name, n_trials in counts.items()}
    fitted_first = dict(sorted(everyone.items(), key=lambda item: item[0] not in fits))
    return _block(fitted_first, _columns(pooled), caption, pictures)


def _affordable_refits(data: Dataset) -> int:
    n_pairs = sum(task.n_states * task.n_actions for task in data.tasks)
    return max(_REFIT_BUDGET // (n_pairs + _REFIT_OVERHEAD), _FEWEST_REFITS)


def _values_alone(fit: Fit | None) -> Mapping[str, Estimate]:
    if fit is None:
        return {}
    if fit.converged:
        return fit.parameters
    return {key: replace(row, status="not_identified", interval=None) for key, row in fit.parameters.items()}


def _columns(fit: Fit) -> list[str]:
    """Choose the free parameters that a table has room for: those like the discount, and then the last weights."""
    free = [estimate.parameter for estimate in fit.parameters.values() if estimate.is_free]
    kept = sorted(free, key=lambda parameter: parameter.searched_globally)[-_MOST_COLUMNS:]
    return [parameter.key for parameter in free if parameter in kept]


def _block(everyone: Mapping[str, Individual], keys: Sequence[str], caption: str, pictures: list[Picture]) -> Block:
    rows = [
        [name, f"{own.n_trials:,}", *(_cell(own.values.get(key)) for key in keys)] for name, own in everyone.items()
    ]
    table = Display([], ("individual", "trials", *keys), rows).html()
    return Block(table, "Individuals", caption, pictures, is_long=len(rows) > MOST_NAMED)


def _cell(estimate: Estimate | None) -> str:
    if estimate is None:
        return ""  # its trials did not call for that term, or were not on a task that has it
    spans = [format_span(estimate.parameter, piece) for piece in pieces(estimate)]
    stretches = " or ".join(span.replace(" ", "\N{NO-BREAK SPACE}") for span in spans)
    return f"{estimate.value_text} ({stretches})" if stretches else estimate.value_text
