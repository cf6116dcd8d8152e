"""Simulated field sheets, in the form that the readers take back."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Unpack

import numpy as np

from forage_envs.errors import InputError, require_count
from forage_envs.files import PathLike
from forage_envs.game import TabularGame
from forage_envs.layout import Array
from forage_envs.worlds.foraging import Approach, foraging_alone
from forage_envs.worlds.foraging_states import ForagingLayout, foraging_layout
from forage_envs.worlds.moves import GONE
from forage_envs.worlds.platforms import PlatformArray
from irl.data.play import Play
from irl.data.sheets.arrays.finding import numbered
from irl.data.sheets.records.recorded import WorldOptions
from irl.data.trajectories import Trajectories
from irl.models.extensions import FROM_EARLIER_TRIALS
from irl.parameters.values import Params
from irl.simulation.behaviour import simulate
from irl.simulation.population import Spread, draw_individuals, simulated_name, trials_each
from irl.simulation.sheet_files import Cell, require_place_for_sheet, write_simulated

LONGEST_TRIAL = 1000  # steps; an animal that cares little for food might otherwise never finish


def simulate_sheet(
    path: PathLike,
    array: PlatformArray,
    params: Params,
    n: int,
    *,
    seed: int | None = None,
    individuals: int = 1,
    spread: Spread | None = None,
    move_bait: bool = False,
    discounting: str | None = None,
    approach: Approach = None,
    **options: Unpack[WorldOptions],
) -> None:
    """Write simulated routes, with the columns trial, individual, route, checksum and data.

    Args:
        path: A .csv or .tsv file. One that exists is replaced only if it is a simulated sheet, and unedited.
        array: The platforms.
        params: The weights and the discount of the median individual.
        n: The number of trials.
        seed: Seeds the random numbers.
        individuals: How many names to deal the trials among.
        spread: The standard deviation of each parameter between the individuals, in logits for a discount. Each one
            that differs adds a column of true values, such as true_discount.
        move_bait: Whether to put the richest food on a random platform in each trial, and add the column bait.
        discounting: The shape of discounting.
        approach: Where trials start, as for the world. "nearest" adds the column nearest.
        **options: Further options of the world.
    """
    require_count("The number of trials", n)
    require_count("The number of individuals", individuals)
    require_place_for_sheet(path)
    rng = np.random.default_rng(seed)
    if move_bait:
        array = numbered(array)
    names = np.array(array.names, dtype=object)
    runners = np.array([simulated_name(number) for number in range(individuals)], dtype=object)
    runner_of_trial = np.arange(n) % individuals
    truths = None
    if spread or params.keys() & FROM_EARLIER_TRIALS:  # otherwise it does not matter who runs a trial
        _require_own_trials(params, spread, n, individuals, move_bait)
        task = foraging_alone(array, approach=approach, **options).model
        truths = draw_individuals(task, params, individuals, spread=spread, seed=rng, discounting=discounting)
    baits = rng.integers(len(array), size=n) if move_bait else np.zeros(n, int)

    routes = np.empty(n, dtype=object)
    nearest = np.empty(n, dtype=object)
    for bait in np.unique(baits):
        rows = np.flatnonzero(baits == bait)
        baited = array.with_bait_at(names[bait]) if move_bait else array
        model = foraging_alone(baited, approach=approach, **options).model
        layout = foraging_layout(model)
        run = partial(simulate, model, params, seed=rng, max_steps=LONGEST_TRIAL, discounting=discounting)
        if truths is None:
            trials = run(len(rows))
        else:
            rows = rows[np.argsort(runner_of_trial[rows], kind="stable")]
            present, counts = np.unique(runner_of_trial[rows], return_counts=True)
            trials = run(counts, individuals={name: truths[name] for name in runners[present]})
        routes[rows] = _routes(layout, trials)
        if approach == "nearest":
            nearest[rows] = names[layout.approach_of(trials.starts)]

    columns: dict[str, Iterable[Cell]] = {"individual": runners[runner_of_trial], "route": routes}
    if move_bait:
        columns["bait"] = names[baits]
    if approach == "nearest":
        columns["nearest"] = nearest
    columns |= _true_values(truths or {}, spread or {}, columns["individual"])
    write_simulated(path, list(columns), zip(*columns.values(), strict=True))


def write_ethograms(path: PathLike, game: TabularGame, play: Play) -> None:
    """Write simulated play with the columns focal, competitor and role. The dominant is always the focal."""
    layout = foraging_layout(game)

    def ethogram(states: Array, animal: int) -> str:
        return " ".join(layout.array.names[place] for place in layout.places[states, animal] if place != GONE)

    rows = ([ethogram(states, 0), ethogram(states, 1), "dominant"] for states in play.states)
    write_simulated(path, ["focal", "competitor", "role"], rows)


def _require_own_trials(params: Params, spread: Spread | None, n: int, individuals: int, move_bait: bool) -> None:
    if spread and individuals == 1:
        raise InputError("A spread needs two or more individuals. Say how many, as with --individuals 20.")
    trials_each(n, individuals)  # refuses too few to go round
    if move_bait and params.keys() & FROM_EARLIER_TRIALS:
        raise InputError("Habit is simulated on one baiting only. Keep the bait still, or drop the habit.")


def _true_values(truths: Mapping[str, Params], spread: Spread, runners: Iterable[Cell]) -> dict[str, Iterable[Cell]]:
    return {f"true_{key}": [truths[str(runner)][key] for runner in runners] for key in spread}


def _routes(layout: ForagingLayout, trials: Trajectories) -> list[str]:
    """Write each trial's visits. Spaced arrows keep a spreadsheet from taking them for a date or a number."""
    routes = []
    for start, actions in zip(layout.places[trials.starts, 0].tolist(), trials.actions, strict=True):
        moves = [action for action in actions.tolist() if action != layout.leave_action]
        visits = moves if layout.has_approach else [start, *moves]
        routes.append(" > ".join([layout.array.names[visit] for visit in visits]))
    return routes
