"""Signs that a trial has lost rows, so that the visits on either side would be joined into a move that nobody made."""

from collections.abc import Sequence

import numpy as np

from forage_envs.layout import Array
from irl.data.sheets.table.columns import codes_of, folded, texts_of
from irl.data.sheets.trials.coherence.visits import AS_THEY_STAND, Visits
from irl.data.sheets.trials.identifiers import letters_of, trial_numbers

_USUALLY = 0.75  # numbering may also run on from one trial to the next, so half would not show where it starts
_MEND_THE_NAME = f"Mend any name that is mistyped.\n{AS_THEY_STAND}"


def report_gaps(visits: Visits, may_have_gaps: Array) -> None:
    """Note a missing number, where the order column counts the visits and is not a time."""
    earlier, later = visits.steps
    numbers = visits.order.values
    firsts = numbers[visits.first_rows]
    is_whole = (numbers % 1 == 0) | np.isnan(numbers)
    if not (visits.order.are_plain_numbers and is_whole.all() and len(earlier)):
        return
    # Seconds seldom rise by exactly 1, and a count that runs through the whole sheet seldom starts again.
    if np.mean(visits.step_sizes == 1) < 0.5 or np.mean(np.isin(firsts, (0, 1))) < 0.5:
        return

    is_gap = (visits.step_sizes > 1) & ~may_have_gaps[later]
    advice = f"Restore the missing row, or mend its name.\n{AS_THEY_STAND}"
    cause = f"column {visits.order_column!r} skips a number within one trial, so a visit is missing."
    visits.sheet.report(cause, np.union1d(earlier[is_gap], later[is_gap]), advice)
    usual_first = np.nanmedian(firsts)
    if np.mean(firsts == usual_first) >= _USUALLY:
        starts_late = (firsts > usual_first) & ~may_have_gaps[visits.first_rows]
        cause = f"column {visits.order_column!r} does not start from {usual_first:g}, so a visit is missing."
        visits.sheet.report(cause, visits.first_rows[starts_late], advice)


def report_strays(visits: Visits) -> None:
    """Note a lone row that stands within another trial and fits its order, far from any row of its own."""
    trial = visits.trial
    times = visits.order.values
    is_together = trial[1:] == trial[:-1]
    if 2 * is_together.sum() < len(is_together):  # the rows are shuffled, or trials were run at once
        return
    middle = np.arange(1, len(visits) - 1)
    is_within_another = (trial[middle - 1] == trial[middle + 1]) & (trial[middle] != trial[middle - 1])
    fits_the_order = (times[middle] - times[middle - 1]) * (times[middle + 1] - times[middle]) > 0

    upper, lower = visits.neighbours
    distance_to_own = np.full(len(visits), np.inf)
    distance_to_own[upper] = lower - upper
    distance_to_own[lower] = np.minimum(distance_to_own[lower], lower - upper)
    is_far_from_own = distance_to_own[middle] > visits.sizes[trial[middle - 1]]

    strays = middle[is_within_another & fits_the_order & is_far_from_own & ~visits.is_counted_through[trial[middle]]]
    cause = "one row has another trial's name, or another individual's, than those round it."
    visits.sheet.report(cause, np.concatenate([strays - 1, strays, strays + 1]), _MEND_THE_NAME)


def report_misspelt_individuals(visits: Visits, trial_names: Sequence[str], individual: str) -> None:
    """Note where a trial goes on under a name that differs only in its punctuation, and that no other trial has."""
    import pandas as pd

    names = folded(visits.sheet[individual])
    name = codes_of(names)
    letters, _ = pd.factorize(np.array([letters_of(text) for text in texts_of(names)], dtype=object))
    if letters.max() + 1 == len(letters):
        return
    n_trials = np.bincount(name[visits.first_rows], minlength=len(letters))
    trial_name = trial_numbers(visits.sheet, trial_names)
    is_whole = visits.is_counted_through[visits.trial]

    upper = np.arange(len(visits) - 1)
    lower = upper + 1
    is_misspelt = (
        (trial_name[upper] == trial_name[lower])
        & (name[upper] != name[lower])
        & (letters[name[upper]] == letters[name[lower]])
        & (np.minimum(n_trials[name[upper]], n_trials[name[lower]]) == 1)
        & ~(is_whole[upper] & is_whole[lower])
    )
    cause = f"column {individual!r} has two spellings of what may be one name, within one trial."
    visits.sheet.report(cause, np.union1d(upper[is_misspelt], lower[is_misspelt]), _MEND_THE_NAME)
