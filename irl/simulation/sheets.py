"""Simulated field sheets, in the form that the readers take back."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from forage_envs.errors import InputError, require_count
from forage_envs.files import PathLike, replacing
from forage_envs.game import TabularGame
from forage_envs.layout import Array
from forage_envs.worlds.foraging import foraging_alone
from forage_envs.worlds.moves import GONE
from forage_envs.worlds.platforms import PlatformArray
from irl.data.play import Play
from irl.data.sheets.arrays import numbered
from irl.data.sheets.cells import as_text_cell
from irl.parameters.values import Params
from irl.simulation.behaviour import simulate

LONGEST_TRIAL = 1000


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
    **options: Any,
) -> None:
    """Write `n` simulated trials of alike individuals, with the columns trial, individual, route and data, and
    bait or nearest where those vary."""
    require_count("The number of trials", n)
    require_count("The number of individuals", individuals)
    rng = np.random.default_rng(seed)
    array = numbered(array) if move_bait else array
    baits = rng.integers(len(array), size=n) if move_bait else np.zeros(n, int)
    routes, nearest = np.empty(n, object), np.empty(n, object)
    for bait in np.unique(baits):
        model = foraging_alone(array.with_bait_at(array.names[bait]) if move_bait else array, **options).model
        data = simulate(
            model, params, int((baits == bait).sum()), seed=rng, max_steps=LONGEST_TRIAL, discounting=discounting
        )
        layout: Any = model.layout
        origins = layout.places[data.starts, 0].tolist()
        # Spaced arrows keep a spreadsheet from taking a route for a date or a number.
        routes[baits == bait] = [
            " > ".join(array.names[place] for place in (origin, *actions[actions < len(array)]) if place < len(array))
            for origin, actions in zip(origins, data.actions, strict=True)
        ]
        nearest[baits == bait] = [layout.place_names[origin].removeprefix("near ") for origin in origins]
    columns: dict[str, Iterable[Any]] = {"individual": (f"sim{i % individuals + 1}" for i in range(n)), "route": routes}
    if move_bait:
        columns["bait"] = (array.names[bait] for bait in baits)
    if options.get("approach") == "nearest":
        columns["nearest"] = nearest
    write_simulated(path, list(columns), zip(*columns.values(), strict=True))


def write_ethograms(path: PathLike, game: TabularGame, play: Play) -> None:
    """Write simulated play with the columns focal, competitor and role. The dominant is always the focal."""
    layout: Any = game.layout

    def ethogram(states: Array, animal: int) -> str:
        return " ".join(layout.array.names[place] for place in layout.places[states, animal] if place != GONE)

    rows = ([ethogram(states, 0), ethogram(states, 1), "dominant"] for states in play.sides[0].states)
    write_simulated(path, ["focal", "competitor", "role"], rows)


def write_simulated(path: PathLike, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Numbered rows, each marked as simulated."""
    if (suffix := Path(path).suffix.lower()) not in (".csv", ".tsv"):
        raise InputError(f"Simulated sheets are written as .csv or .tsv, not as {Path(path).name}.")
    if Path(path).exists() and not all(
        line.rstrip().endswith(b"simulated") for line in Path(path).read_bytes().splitlines()[1:] or [b""]
    ):
        raise InputError(f"{path} exists and is not a simulated sheet, so it was left alone. Choose another name.")
    with replacing(path) as scratch, scratch.open("w", newline="", encoding="utf-8-sig") as file:
        writer = csv.writer(file, delimiter="\t" if suffix == ".tsv" else ",")
        writer.writerow(["trial", *header, "data"])
        writer.writerows([number, *map(as_text_cell, row), "simulated"] for number, row in enumerate(rows, 1))
