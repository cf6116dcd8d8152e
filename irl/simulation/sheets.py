"""Simulated field sheets, in the form that the readers take back."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Unpack

import numpy as np

from forage_envs.errors import InputError, require_count
from forage_envs.files import PathLike, replacing
from forage_envs.game import TabularGame
from forage_envs.layout import Array
from forage_envs.worlds.foraging import Approach, foraging_alone
from forage_envs.worlds.foraging_states import ForagingLayout, foraging_layout
from forage_envs.worlds.moves import GONE
from forage_envs.worlds.platforms import PlatformArray
from irl.data.play import Play
from irl.data.sheets.arrays import numbered
from irl.data.sheets.cells import as_text_cell
from irl.data.sheets.recorded import WorldOptions
from irl.data.trajectories import Trajectories
from irl.parameters.values import Params
from irl.simulation.behaviour import simulate

LONGEST_TRIAL = 1000  # steps; an animal that cares little for food might otherwise never finish
_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_MARK = "simulated"  # the last cell of every row


def simulate_sheet(
    path: PathLike,
    array: PlatformArray,
    params: Params,
    n: int,
    *,
    seed: int | None = None,
    individuals: int = 1,
    move_bait: bool = False,
    discounting: str | None = None,
    approach: Approach = None,
    **options: Unpack[WorldOptions],
) -> None:
    """Write simulated routes, with the columns trial, individual, route and data.

    Args:
        path: A .csv or .tsv file. One that exists is replaced only if it is a simulated sheet.
        array: The platforms.
        params: The weights and the discount, which all the individuals share.
        n: The number of trials.
        seed: Seeds the random numbers.
        individuals: How many names to deal the trials among.
        move_bait: Whether to put the richest food on a random platform in each trial, and add the column bait.
        discounting: The shape of discounting.
        approach: Where trials start, as for the world. "nearest" adds the column nearest.
        **options: Further options of the world.
    """
    require_count("The number of trials", n)
    require_count("The number of individuals", individuals)
    rng = np.random.default_rng(seed)
    if move_bait:
        array = numbered(array)
    names = np.array(array.names, dtype=object)
    baits = rng.integers(len(array), size=n) if move_bait else np.zeros(n, int)

    routes = np.empty(n, dtype=object)
    nearest = np.empty(n, dtype=object)
    for bait in np.unique(baits):
        has_bait = baits == bait
        baited = array.with_bait_at(names[bait]) if move_bait else array
        model = foraging_alone(baited, approach=approach, **options).model
        layout = foraging_layout(model)
        n_trials = int(has_bait.sum())
        trials = simulate(model, params, n_trials, seed=rng, max_steps=LONGEST_TRIAL, discounting=discounting)
        routes[has_bait] = _routes(layout, trials)
        if approach == "nearest":
            nearest[has_bait] = names[layout.approach_of(trials.starts)]

    columns: dict[str, Iterable[str]] = {
        "individual": (f"sim{trial % individuals + 1}" for trial in range(n)),
        "route": routes,
    }
    if move_bait:
        columns["bait"] = names[baits]
    if approach == "nearest":
        columns["nearest"] = nearest
    write_simulated(path, list(columns), zip(*columns.values(), strict=True))


def write_ethograms(path: PathLike, game: TabularGame, play: Play) -> None:
    """Write simulated play with the columns focal, competitor and role. The dominant is always the focal."""
    layout = foraging_layout(game)

    def ethogram(states: Array, animal: int) -> str:
        return " ".join(layout.array.names[place] for place in layout.places[states, animal] if place != GONE)

    rows = ([ethogram(states, 0), ethogram(states, 1), "dominant"] for states in play.states)
    write_simulated(path, ["focal", "competitor", "role"], rows)


def write_simulated(path: PathLike, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Write numbered rows, each marked as simulated. A file that is not so marked is never replaced."""
    target = Path(path)
    delimiter = _DELIMITERS.get(target.suffix.lower())
    if delimiter is None:
        raise InputError(f"Simulated sheets are written as .csv or .tsv, not as {target.name}.")
    if target.exists() and not _is_simulated(target):
        raise InputError(f"{path} exists and is not a simulated sheet, so it was left alone. Choose another name.")
    with replacing(path) as scratch, scratch.open("w", newline="", encoding="utf-8-sig") as file:
        writer = csv.writer(file, delimiter=delimiter)
        writer.writerow(["trial", *header, "data"])
        writer.writerows([number, *map(as_text_cell, row), _MARK] for number, row in enumerate(rows, start=1))


def _routes(layout: ForagingLayout, trials: Trajectories) -> list[str]:
    """Write each trial's visits. Spaced arrows keep a spreadsheet from taking them for a date or a number."""
    routes = []
    for start, actions in zip(layout.places[trials.starts, 0].tolist(), trials.actions, strict=True):
        moves = [action for action in actions.tolist() if action != layout.leave_action]
        visits = moves if layout.has_approach else [start, *moves]
        routes.append(" > ".join([layout.array.names[visit] for visit in visits]))
    return routes


def _is_simulated(path: Path) -> bool:
    rows = path.read_bytes().splitlines()[1:]
    mark = _MARK.encode()
    return bool(rows) and all(row.rstrip().endswith(mark) for row in rows)
