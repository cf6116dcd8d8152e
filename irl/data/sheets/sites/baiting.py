"""Where the food was in each trial."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from forage_envs.errors import listed
from forage_envs.layout import Array
from forage_envs.worlds.platforms import PlatformArray
from irl.data.sheets.arrays.finding import NamedArray, numbered
from irl.data.sheets.sites.notation import PlatformNotation
from irl.data.sheets.sites.site import Site
from irl.data.sheets.table.columns import combinations, is_blank
from irl.data.sheets.table.problems import Fault
from irl.data.sheets.trials.selection import Selection

_NOT_GIVEN = -1  # in place of a platform or a list of them: no column gives it, or the cell was refused
_LONGEST_LIST_OF_FOOD = 240  # characters, or three lines of a terminal
_MOST_AMOUNTS_LISTED = 6


class Baiting(NamedTuple):
    """The trials' arrays, with their baits in place.

    Attributes:
        arrays: One for each way in which an array was baited.
        array_of_trial: Each trial's place in `arrays`.
        sources: The arrays as the user gave them.
        source_of_array: The place in `sources` of each of `arrays`.
        remarks: How the arrays' files were read, and what food was assumed.
    """

    arrays: list[PlatformArray]
    array_of_trial: Array
    sources: list[NamedArray]
    source_of_array: Array
    remarks: list[str]


def bait_arrays(site: Site, selection: Selection) -> Baiting:
    """Find each trial's array, move its richest food, and then empty the platforms that were not baited."""
    sources, source_of_trial = site.arrays_of_trials(selection)
    full = [numbered(source.array) if site.food_is_known else source.array for source in sources]
    richest_of_trial = list_of_trial = np.full(len(selection), _NOT_GIVEN)
    lists: list[frozenset[int]] = []
    if site.bait_column is not None:
        richest_of_trial = site.platform_of_trials(selection, site.bait_column, "the baited platform")
    if site.baited_column is not None:
        lists, list_of_trial = _lists_of_trials(site, selection, site.baited_column)

    def baited(placement: Sequence[int]) -> PlatformArray:
        source, richest, platforms = placement
        array = full[source]
        if max([richest, *(lists[platforms] if platforms != _NOT_GIVEN else ())]) >= len(array):
            return array  # the trial changes array, and will be refused for that
        if richest != _NOT_GIVEN:
            array = array.with_bait_at(array.names[richest])
        return array if platforms == _NOT_GIVEN else _with_only(array, lists[platforms], richest)

    array_of_trial, placements = combinations(source_of_trial, richest_of_trial, list_of_trial)
    arrays = []
    for number, placement in enumerate(placements):
        try:
            arrays.append(baited(placement))
        except Fault as fault:
            arrays.append(full[placement[0]])
            is_at_fault = array_of_trial[selection.trial_of_row] == number
            selection.sheet.report(f"in column {site.baited_column!r}, {fault.cause}", is_at_fault, fault.advice)
    source_of_array = np.array([source for source, _, _ in placements])
    remarks = [*_remarks(site, sources, full), *_about_first_list(site, selection, arrays, array_of_trial)]
    return Baiting(arrays, array_of_trial, sources, source_of_array, remarks)


def _lists_of_trials(site: Site, selection: Selection, name: str) -> tuple[list[frozenset[int]], Array]:
    """Give the distinct sets of platforms that a column lists, and each trial's place among them."""
    parsed = PlatformNotation(site).routes(selection.sheet, name)
    has_other_codes = np.array([bool(route and route.set_aside) for route in parsed.values])[parsed.codes]
    is_empty = np.array([route is not None and not route.meanings for route in parsed.values])[parsed.codes]
    is_not_a_list = has_other_codes | (is_empty & ~is_blank(selection.sheet[name]))
    selection.sheet.report(f"column {name!r} must list the baited platforms, and nothing else.", is_not_a_list)

    lists = [frozenset(route.visits if route else ()) for route in parsed.values]
    numbers = {platforms: number for number, platforms in enumerate(dict.fromkeys(filter(None, lists)))}
    list_of_row = np.array([numbers.get(platforms, _NOT_GIVEN) for platforms in lists])[parsed.codes]
    # A trial's largest number is that of the one list that was written.
    list_of_trial = np.maximum.reduceat(list_of_row, selection.offsets[:-1])
    is_another = (list_of_row != _NOT_GIVEN) & (list_of_row != list_of_trial[selection.trial_of_row])
    selection.report_changes(name, is_another)
    is_filled = np.maximum.reduceat(~is_blank(selection.sheet[name]), selection.offsets[:-1])
    selection.sheet.report_empty(name, "the baited platforms", ~is_filled[selection.trial_of_row])
    return list(numbers), list_of_trial


def _with_only(array: PlatformArray, platforms: frozenset[int], richest: int) -> PlatformArray:
    """Empty all but the listed platforms, and refuse a list that disagrees with what else is known of the food."""
    if richest != _NOT_GIVEN and richest not in platforms:
        raise Fault(f"platform {array.names[richest]} is not listed, though it held the richest food.")
    empty = [array.names[platform] for platform in sorted(platforms) if not array.food[platform]]
    if empty:
        raise Fault(
            f"the array has no food for {listed(empty)}.",
            "With --baited, the array gives the food that each platform holds when it is baited. "
            "Mend the array, or give --food, such as --food 1.",
        )
    return replace(array, food=[amount if platform in platforms else 0 for platform, amount in enumerate(array.food)])


def _remarks(site: Site, sources: Sequence[NamedArray], arrays: Sequence[PlatformArray]) -> list[str]:
    assumed = f"Food assumed: {_describe_food(arrays)}"
    if site.bait_column is not None:
        assumed += f", with the richest moved to the platform in column {site.bait_column!r}"
    if site.baited_column is not None:
        assumed += f", but only on the platforms that column {site.baited_column!r} lists"
    files = dict.fromkeys(source.file for source in sources if source.file is not None)
    about_files = dict.fromkeys(remark for file in files for remark in (*file.remarks, file.doubt) if remark)
    return [f"{assumed}.", *about_files]


def _about_first_list(
    site: Site, selection: Selection, arrays: Sequence[PlatformArray], array_of_trial: Array
) -> list[str]:
    """Show how one list was read, since 1-4 is two platforms and not four."""
    if site.baited_column is None:
        return []
    trial = selection.topmost
    array = arrays[array_of_trial[trial]]
    baited = [name for name, amount in zip(array.names, array.food, strict=True) if amount]
    return [f"The trial in row {selection.first_rows[trial]} had food only on {listed(baited)}."]


def _describe_food(arrays: Sequence[PlatformArray]) -> str:
    """List the food on every platform, or else only the amounts if that would be long."""
    in_full = "; ".join(dict.fromkeys(array.describe_food() for array in arrays))
    if len(in_full) <= _LONGEST_LIST_OF_FOOD:
        return in_full
    amounts, counts = np.unique(np.concatenate([array.food for array in arrays]), return_counts=True)
    platforms = f"{counts.sum():,} platforms" + (f" of {len(arrays):,} arrays" if len(arrays) > 1 else "")
    if len(amounts) == 1:
        return f"{amounts[0]:g} on each of the {platforms}"
    if len(amounts) > _MOST_AMOUNTS_LISTED:
        return f"from {amounts[0]:g} to {amounts[-1]:g} on the {platforms}"
    shares = ", ".join(f"{amount:g} on {count:,}" for amount, count in zip(amounts, counts, strict=True))
    return f"{shares} of the {platforms}"
