"""Checking the arrays against the trials that were run on them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

import numpy as np

from forage_envs.errors import InputError, listed, require_size
from forage_envs.layout import Array
from forage_envs.worlds.foraging_states import BYTES_PER_MOVE, LIMITS, MOST_MOVES, count_moves
from irl.data.sheets.arrays.finding import NamedArray
from irl.data.sheets.sites.baiting import Baiting
from irl.data.sheets.table.columns import combinations
from irl.display import counted

# A platform that half of all trials would visit is missed ten times running once in 1,000 studies.
_LEAST_TELLING_STOPS = 10
_SHORTEST_TELLING_ROUTE = 3  # some studies record only the first move, which says nothing of where a trial ends
_MOST_MOVES_IN_ALL = 5 * MOST_MOVES  # a fit holds every task at once, and this many take about 25 GB
_TIMES_AS_FAR = 50  # from the centre as the usual platform; a lost sign or digit gives far more
_MOST_LISTED = 8  # platforms in one sentence
_MOST_LAYOUTS_LISTED = 3

_Runs = list[tuple[Set[int], Set[int | None], int]]  # the platforms baited, those visited, and how many such trials


def check_arrays(
    baiting: Baiting,
    visits: Sequence[Iterable[int | None]],
    visits_of_trial: Array,
    options: Mapping[str, Any],
    n_animals: int,
) -> list[str]:
    """Refuse arrays that are too large or that the routes belie, and give sentences on any lesser doubt.

    Args:
        baiting: The trials' arrays.
        visits: The numbers of the platforms in each distinct record. Anything else among them is passed over.
        visits_of_trial: Each trial's place in `visits`.
        options: The options of the world.
        n_animals: The number of animals in a trial.
    """
    _require_room(baiting, n_animals, has_turns="turn" in options.get("features", ()))
    unvisited = []
    for source, runs in _runs_by_source(baiting, visits, visits_of_trial).items():
        missed = set().union(*(food for food, _, _ in runs)).difference(*(visited for _, visited, _ in runs))
        if not missed:
            continue
        platforms = _describe(baiting.sources[source], missed)
        if options.get("leave") is None:
            _require_no_sign_of_absence(platforms, missed, runs)
        unvisited.append(f"{platforms} ({counted(sum(count for _, _, count in runs), 'trial')})")
    return [*_about_unvisited(unvisited), *_about_shared_places(baiting.sources), *_about_outliers(baiting.sources)]


def _require_room(baiting: Baiting, n_animals: int, has_turns: bool) -> None:
    """Name all the arrays that are too large, before any time is spent on the others."""
    n_moves = [count_moves(array, n_animals, has_turns) for array in baiting.arrays]
    limits = f"{LIMITS} Many empty ones lower it."
    if not baiting.sources[0].label:
        remedy = f"{limits} If each trial baited only a few, name the column that lists them with --baited."
        require_size(
            f"An array of {len(baiting.arrays[0])} platforms", max(n_moves), MOST_MOVES, BYTES_PER_MOVE, remedy
        )
    too_large = np.unique(baiting.source_of_array[[count > MOST_MOVES for count in n_moves]])
    labels = [baiting.sources[source].label for source in too_large]
    if labels:
        layouts = f"Layout {labels[0]} is" if len(labels) == 1 else f"Layouts {listed(labels)} are"
        remedy = " Choose among the other layouts with --where." if len(labels) < len(baiting.sources) else ""
        raise InputError(f"{layouts} too large to plan on. {limits}{remedy}")
    what = f"The set of {len(n_moves):,} differently laid out or baited arrays"
    require_size(what, sum(n_moves), _MOST_MOVES_IN_ALL, BYTES_PER_MOVE, "Choose fewer of them with --where.")


def _runs_by_source(
    baiting: Baiting, visits: Sequence[Iterable[int | None]], visits_of_trial: Array
) -> Mapping[int, _Runs]:
    foods = [frozenset(np.flatnonzero(array.food).tolist()) for array in baiting.arrays]
    distinct: dict[frozenset[int | None], int] = {}
    set_of_record = [distinct.setdefault(frozenset(record), len(distinct)) for record in visits]
    visited = list(distinct)
    run_of_trial, pairs = combinations(baiting.array_of_trial, np.array(set_of_record)[visits_of_trial])
    runs: dict[int, _Runs] = defaultdict(list)
    for (array, platforms), count in zip(pairs, np.bincount(run_of_trial).tolist(), strict=True):
        runs[int(baiting.source_of_array[array])].append((foods[array], visited[platforms], count))
    return runs


def _require_no_sign_of_absence(platforms: str, missed: Set[int], runs: _Runs) -> None:
    """Refuse platforms that nobody visits, if most trials end just as they would without them."""
    with_missed = [(food, visited, count) for food, visited, count in runs if food & missed]
    n_trials = sum(count for _, _, count in with_missed)
    n_stops = 0
    for food, visited, count in with_missed:
        other_food = food - missed
        if len(other_food) >= _SHORTEST_TELLING_ROUTE and other_food <= visited:
            n_stops += count
    if n_stops >= _LEAST_TELLING_STOPS and n_stops > n_trials / 2:
        raise InputError(
            f"The array has food on {platforms}, where no trial goes. {n_stops:,} of {n_trials:,} trials take all the "
            "other food and then stop. If no food was there, mend the array, or give it 0 with --food. "
            "If the animals chose to leave it, give --leave; if the trials were cut short, give --no-leave."
        )


def _about_unvisited(unvisited: Sequence[str]) -> list[str]:
    if not unvisited:
        return []
    return [
        f"Baited but never visited: {_joined(unvisited)}. The fit takes it that the animals knew of this food. "
        "If it was not there, mend the array."
    ]


def _about_shared_places(sources: Sequence[NamedArray]) -> list[str]:
    shared = []
    for source in sources:
        positions = source.array.positions
        counts = Counter(positions)
        if len(counts) < len(positions):
            shared.append(_describe(source, {number for number, place in enumerate(positions) if counts[place] > 1}))
    return [f"At the same position as another platform, so no distance away: {_joined(shared)}."] if shared else []


def _about_outliers(sources: Sequence[NamedArray]) -> list[str]:
    outliers = []
    for source in sources:
        points = np.array(source.array.positions)
        distances = np.linalg.norm(points - np.median(points, axis=0), axis=1)
        usual_distance = np.median(distances)
        is_far = distances > _TIMES_AS_FAR * usual_distance
        if is_far.any() and usual_distance > 0:
            outliers.append(_describe(source, set(np.flatnonzero(is_far).tolist())))
    return [f"Very far from the others, so check the coordinates: {_joined(outliers)}."] if outliers else []


def _describe(source: NamedArray, platforms: Set[int]) -> str:
    names = listed((source.array.names[platform] for platform in sorted(platforms)), _MOST_LISTED)
    noun = "platform" if len(platforms) == 1 else "platforms"
    return f"{noun} {names} of layout {source.label}" if source.label else f"{noun} {names}"


def _joined(parts: Sequence[str]) -> str:
    """Join what is said of each layout, or of the first few of many."""
    first, others = parts[:_MOST_LAYOUTS_LISTED], parts[_MOST_LAYOUTS_LISTED:]
    return "; ".join([*first, f"and some in {counted(len(others), 'other layout')}"] if others else first)
