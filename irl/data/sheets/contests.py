"""Sheets of trials in which two animals foraged together."""

from collections.abc import Mapping, Sequence
from functools import partial
from inspect import signature
from itertools import chain
from typing import NamedTuple, Unpack

import numpy as np

from forage_envs.errors import InputError, require_settings
from forage_envs.layout import Array
from forage_envs.worlds.competition import competition_game
from irl.data.dataset import Dataset
from irl.data.sheets.arrays.finding import Arrays
from irl.data.sheets.files.sources import Source
from irl.data.sheets.records.assembly import Assembly
from irl.data.sheets.records.following import Contest, RecordedContests
from irl.data.sheets.records.recorded import WorldOptions
from irl.data.sheets.routes.codes import Codes, about_codes_set_aside
from irl.data.sheets.routes.ethograms import Behaviours, Ethogram, align, read_ethogram, splits_in
from irl.data.sheets.routes.layouts import as_route
from irl.data.sheets.sites.baiting import bait_arrays
from irl.data.sheets.sites.checks import check_arrays
from irl.data.sheets.sites.site import Site
from irl.data.sheets.table.cells import is_missing
from irl.data.sheets.table.columns import combinations, rows_where
from irl.data.sheets.table.sheet import Parsed, Sheet
from irl.data.sheets.trials.dominance import SUBORDINATE, UNDECIDED, standing_by_rank, standing_by_role
from irl.data.sheets.trials.filtering import Where
from irl.data.sheets.trials.reading import choose_rows
from irl.data.sheets.trials.selection import Selection, several


class _Pairing(NamedTuple):
    """Two ethograms side by side, or else the reason why they cannot be used."""

    steps: Contest = ()
    set_aside: tuple[str, ...] = ()
    why_unusable: str | None = None


def read_ethograms(
    source: Source,
    *,
    array: Arrays,
    focal: str,
    competitor: str | Sequence[str],
    role: str | None = None,
    ranks: Sequence[str] | None = None,
    dominant: str | None = None,
    bait: str | None = None,
    baited: str | None = None,
    food: Sequence[float] | None = None,
    array_column: str | None = None,
    individual: str | None = None,
    sequence: str | None = None,
    by: str | Sequence[str] | None = None,
    where: Where | None = None,
    ignore: str | Sequence[str] = (),
    recode: Mapping[str, object] | None = None,
    skip_faulty: bool = False,
    sheet: str | None = None,
    **options: Unpack[WorldOptions],
) -> Dataset:
    """Read trials in which two animals foraged together, with one trial a row and an ethogram for each animal.

    An ethogram is a list of codes, each a platform, a behaviour or both, such as `C1 rsC2.C3 vo`. Spaces part the
    moments, which the two animals share. Full stops part what one animal did within a moment.

    Args:
        source: A CSV, TSV or workbook file, or a DataFrame.
        array: The platforms, in any form that `read_trials` takes.
        focal: The column of the focal animal's ethograms.
        competitor: The column of the competitor's. Further columns, listed or matched by a pattern, are for further
            animals: a trial with an entry in any of them is set aside.
        role: The column that says whether the focal is dominant or subordinate.
        ranks: In place of `role`, two columns: the focal's rank, and then the competitor's.
        dominant: Which rank number is dominant, "higher" or "lower". It is "higher" by default, but must be given
            if the ranks look like places in a hierarchy.
        bait: The column that names the platform to which the richest food was moved.
        baited: The column that lists each trial's baited platforms, written like a route. The others have no food.
        food: The amount on each platform, in the array's order, or one for them all, if it was not the array's own.
        array_column: The column whose values, as keys or layouts of `array`, say where each trial was run.
        individual: The column of what trials have in common, such as the name of the pair. Intervals allow for it.
        sequence: The column of numbers, clock times or dates that puts each individual's trials in order, or "rows" if
            they ran from top to bottom. Habit needs it. Without it, the order of the rows means nothing.
        by: The column by which the dataset's `groups()` splits the trials, or several to cross.
        where: The rows to keep, as {column: a value, or a list of alternatives}. Every column must match.
            To compare, give a dict such as {">": 3, "<=": 20} or {"!=": "Vervet"} in place of the value.
        ignore: Codes or patterns to take as behaviours, though they look like slips. A trial is set aside if one
            looks like an unknown visit, as "?" and "NA" do.
        recode: Codes to read as something else, such as {"1*": 1}. Each is read as a platform, as "?" for a visit to
            an unknown platform, or as "" for no visit.
        skip_faulty: Whether to set aside the trials with a row that cannot be read, in place of refusing the sheet.
        sheet: The worksheet, where several have the named columns.
        **options: Options of the game, as for `read_trials`: `leave`, `features`, `stay_cost`, `speed`, `handling`.

    Returns:
        The trials, as `Play` of a game for each array and place of the bait. Their `ledger` lists the rows that
        the game cannot express, such as those with a late arrival.

    Raises:
        InputError: Names every row that cannot be read.

    Example:
        >>> import pandas as pd
        >>> made_up = pd.DataFrame({"Ada": ["C1 B5 C4"], "Bo": ["C3 C2 vo"], "role": ["dominant"]})
        >>> read_ethograms(made_up, array="pentagon", focal="Ada", competitor="Bo", role="role")
        1 trial from The DataFrame.
        Food assumed: C1=0.05, C2=0.05, C3=0.05, C4=0.05, B5=1.
        Codes set aside: 'vo' ×1.
        The first trial, in row 2, was read as C1 > B5 > C4 (dominant) and C3 > C2.
        Of 1 row in The DataFrame: 1 used.
    """
    known_settings = signature(read_ethograms).parameters | signature(competition_game).parameters
    require_settings("read_ethograms", options, known_settings)
    site = Site.of(
        array, array_column=array_column, food=food, bait=bait, baited=baited, codes=Codes(several(ignore), recode)
    )
    rank_columns = several(ranks)
    if len(rank_columns) != (0 if role else 2):
        raise InputError(
            "Say who is dominant with --role COLUMN, or with --rank twice: the focal's, then the competitor's."
        )
    columns = [focal, *several(competitor), role, *rank_columns, bait, baited, array_column]
    rows = choose_rows(source, columns, where=where, individual=individual, by=by, sequence=sequence, worksheet=sheet)

    def make_dataset(selection: Selection) -> Dataset:
        rival, *further_animals = selection.sheet.titles_of(several(competitor))
        selection = _with_two_animals(selection, focal, rival, further_animals)

        if role:
            standing = standing_by_role(selection.sheet, role)
            about_ranks = []
        else:
            standing = standing_by_rank(selection.sheet, rank_columns, dominant)
            about_ranks = [f"The animal with the {dominant or 'higher'} rank number was taken as dominant."]
        pairing_of_trial, pairings = _pair_up(
            *_read_columns(selection.sheet, site, [focal, rival]),
            standing=standing,
            can_leave=bool(options.get("leave")),
        )
        set_aside = about_codes_set_aside(
            (pairing.set_aside for pairing in pairings), np.bincount(pairing_of_trial).tolist()
        )
        selection, pairing_of_trial = _without_unusable(selection, pairings, pairing_of_trial)

        baiting = bait_arrays(site, selection)
        assembly = Assembly.checked(
            selection,
            individual,
            by,
            sequence,
            remarks=[*baiting.remarks, *about_ranks, *site.codes.describe(), *set_aside],
        )
        contests = [pairing.steps for pairing in pairings]
        visits = [list(chain.from_iterable(steps)) for steps in contests]
        assembly = assembly.with_remarks(check_arrays(baiting, visits, pairing_of_trial, options, n_animals=2))
        recorded = RecordedContests(baiting.arrays, contests, baiting.array_of_trial, pairing_of_trial)
        return assembly.with_remarks([_about_first_contest(selection, recorded)]).on_arrays(recorded, options)

    return rows.read(make_dataset, skip_faulty=skip_faulty)


def _with_two_animals(selection: Selection, focal: str, rival: str, further_animals: Sequence[str]) -> Selection:
    for name in further_animals:
        is_present = ~rows_where(selection.sheet[name], is_missing)
        selection = selection.without(is_present, "with three or more animals")
    lacks_one = rows_where(selection.sheet[focal], is_missing) | rows_where(selection.sheet[rival], is_missing)
    return selection.without(lacks_one, "with fewer than two animals")


def _read_columns(sheet: Sheet, site: Site, names: Sequence[str]) -> tuple[Parsed[Ethogram], Parsed[Ethogram]]:
    """Read both animals' ethograms, with each code taken the same way throughout."""
    cells = [splits or [] for name in names for splits in site.parse(sheet, name, splits_in).values]
    read = partial(read_ethogram, behaviours=Behaviours.of(split for splits in cells for split in splits))
    focal, rival = (site.parse(sheet, name, read) for name in names)
    return focal, rival


def _about_first_contest(selection: Selection, recorded: RecordedContests) -> str:
    """Show how the topmost trial was read, so that the user can hold it against the sheet."""
    trial = selection.topmost
    names = recorded.arrays[recorded.array_of_trial[trial]].names
    steps = recorded.records[recorded.record_of_trial[trial]]
    dominant, subordinate = (
        as_route([names[visit] for visit in visits if visit is not None]) for visits in zip(*steps, strict=True)
    )
    row = selection.first_rows[trial]
    return f"The first trial, in row {row}, was read as {dominant} (dominant) and {subordinate}."


def _pair_up(
    focal: Parsed[Ethogram], rival: Parsed[Ethogram], standing: Array, can_leave: bool
) -> tuple[Array, list[_Pairing]]:
    """Give each trial's place among the distinct pairings, and those pairings."""
    pairing_of_trial, distinct = combinations(focal.codes, rival.codes, standing)
    pairings = [
        _pairing(focal.values[focal_code], rival.values[rival_code], focal_standing, can_leave)
        for focal_code, rival_code, focal_standing in distinct
    ]
    return pairing_of_trial, pairings


def _pairing(focal: Ethogram | None, rival: Ethogram | None, standing: int, can_leave: bool) -> _Pairing:
    if focal is None or rival is None:  # the sheet will be refused; the trial stays, to have its other cells checked
        return _Pairing()
    dominant, subordinate = (rival, focal) if standing == SUBORDINATE else (focal, rival)
    steps = align(dominant, subordinate)
    if focal.has_unknown_visit or rival.has_unknown_visit:
        return _Pairing(why_unusable="with an unknown visit")
    if not any(dominant.moments) or not any(subordinate.moments):
        return _Pairing(why_unusable="with an animal that visited no platform")
    if None in steps[0]:
        return _Pairing(why_unusable="with a late arrival")
    if len(steps) == 1 and not can_leave:
        return _Pairing(why_unusable="with no move")
    if standing == UNDECIDED:
        return _Pairing(why_unusable="with equal or unknown ranks")
    return _Pairing(steps, set_aside=dominant.set_aside + subordinate.set_aside)


def _without_unusable(
    selection: Selection, pairings: Sequence[_Pairing], pairing_of_trial: Array
) -> tuple[Selection, Array]:
    """Set aside the trials that the game cannot express, and give the pairings of the rest."""
    reasons = np.array([pairing.why_unusable for pairing in pairings], dtype=object)
    for reason in filter(None, dict.fromkeys(reasons)):
        is_unusable = reasons[pairing_of_trial] == reason
        selection = selection.without(is_unusable, reason)
        pairing_of_trial = pairing_of_trial[~is_unusable]
    return selection, pairing_of_trial
