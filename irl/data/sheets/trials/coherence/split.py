"""Signs that a trial has lost rows, so that the visits on either side would be joined into a move that nobody made."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

import numpy as np

from forage_envs.layout import Array
from irl.data.sheets.table.columns import codes_of, folded, texts_of
from irl.data.sheets.trials.coherence.visits import AS_THEY_STAND, Visits
from irl.data.sheets.trials.identifiers import letters_of, trial_numbers

_OFTEN = 0.5  # low enough for one short trial with one gap
_USUALLY = 0.75  # numbering may also run on from one trial to the next, so half would not show where it starts
_ALIKE = 0.75  # as are two names of four letters, of which one differs
_MEND_THE_NAME = f"Mend any name that is mistyped.\n{AS_THEY_STAND}"


def report_gaps(visits: Visits, may_have_gaps: Array) -> None:
    """Note a missing number, where the order column counts the visits and is not a time."""
    earlier, later = visits.steps
    numbers = visits.order.values
    firsts = numbers[visits.first_rows]
    is_whole = (numbers % 1 == 0) | np.isnan(numbers)
    if not (visits.order.are_plain_numbers and is_whole.all() and len(earlier)):
        return
    rises_by_one = np.mean(visits.step_sizes == 1) >= _OFTEN  # as seconds seldom do
    starts_afresh = np.mean(np.isin(firsts, (0, 1))) >= _OFTEN  # as a count through the whole sheet seldom does
    if not (rises_by_one and starts_afresh):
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
    middle = np.arange(1, len(visits) - 1)
    is_within_another = (trial[middle - 1] == trial[middle + 1]) & (trial[middle] != trial[middle - 1])
    fits_the_order = (times[middle] - times[middle - 1]) * (times[middle + 1] - times[middle]) > 0

    upper, lower = visits.neighbours
    distance_to_own = np.full(len(visits), np.inf)
    distance_to_own[upper] = lower - upper
    distance_to_own[lower] = np.minimum(distance_to_own[lower], lower - upper)
    is_far_from_own = distance_to_own[middle] > visits.sizes[trial[middle - 1]]

    strays = middle[is_within_another & fits_the_order & is_far_from_own & ~visits.is_counted_through[trial[middle]]]
    n_changes_of_trial = np.sum(trial[1:] != trial[:-1]) - 2 * len(strays)  # each stray makes one in and one out
    if n_changes_of_trial >= _OFTEN * len(visits):  # the rows are shuffled, or trials were run at once
        return
    cause = "one row has another trial's name, or another individual's, than those round it."
    visits.sheet.report(cause, np.concatenate([strays - 1, strays, strays + 1]), _MEND_THE_NAME)


def report_misspelt_individuals(visits: Visits, trial_names: Sequence[str], individual: str) -> None:
    """Note where a trial goes on under a name that no other trial has, and that looks like a slip for its own."""
    names = folded(visits.sheet[individual])
    texts, name = texts_of(names), codes_of(names)
    trial = visits.trial
    has_one_trial = np.bincount(name[visits.first_rows], minlength=len(texts))[name] == 1
    is_whole = visits.is_counted_through[trial]
    upper = np.flatnonzero(name[:-1] != name[1:])
    upper = upper[(has_one_trial[upper] | has_one_trial[upper + 1]) & ~(is_whole[upper] & is_whole[upper + 1])]
    if not len(upper):
        return

    trial_name = trial_numbers(visits.sheet, trial_names)
    is_lone_row = has_one_trial & (visits.sizes[trial] == 1)
    misspelt = [
        [row, row + 1]
        for row in upper[trial_name[upper] == trial_name[upper + 1]].tolist()
        if _is_slip(texts[name[row]], texts[name[row + 1]], is_in_one_row=bool(is_lone_row[row : row + 2].any()))
    ]
    cause = f"column {individual!r} has two spellings of what may be one name, within one trial."
    visits.sheet.report(cause, np.array(misspelt, int).ravel(), _MEND_THE_NAME)


def _is_slip(first: str, second: str, *, is_in_one_row: bool) -> bool:
    """Say whether two names differ only in punctuation, or a little more if one is on a lone row. B12 is not B13."""
    first, second = letters_of(first), letters_of(second)
    if first == second or not is_in_one_row:
        return first == second
    has_same_numbers = re.findall(r"\d+", first) == re.findall(r"\d+", second)
    is_alike = first in second or second in first or SequenceMatcher(a=first, b=second).ratio() >= _ALIKE
    return has_same_numbers and is_alike
