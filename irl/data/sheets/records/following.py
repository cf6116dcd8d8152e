"""Following recorded visits through a world, to find the states and the decisions."""

from collections.abc import Mapping, Sequence
from inspect import signature
from typing import NamedTuple, override

import numpy as np

from forage_envs.errors import InputError, require_settings
from forage_envs.game import TabularGame
from forage_envs.worlds.competition import competition_game
from forage_envs.worlds.foraging import Approach, foraging_alone
from forage_envs.worlds.foraging_states import foraging_layout
from forage_envs.worlds.platforms import PlatformArray
from irl.data.play import Play
from irl.data.sheets.records.recorded import Followed, Options, Recorded
from irl.data.sheets.routes.ethograms import Step
from irl.data.sheets.table.ledger import CARRIED_ON, CUT_SHORT, INCOMPLETE, LEFT, NO_CHOICE, USED
from irl.data.trajectories import Trajectories

Entry = int | str | None  # the nearest platform, or the name of a position; None if the sheet does not say
Contest = Sequence[Step]  # the dominant's platform comes first in each step


class Tour(NamedTuple):
    """Where one animal approached from, the platforms that it visited, and whether an unknown one came next."""

    entry: Entry
    visits: Sequence[int]
    is_cut_short: bool = False


class RecordedTours(Recorded[Tour]):
    """Trials of animals that foraged alone."""

    world = "alone"

    def platforms_visited(self, trial: int) -> list[str]:
        """Name the platforms of one trial, with a question mark for an unknown one at its end."""
        names = self.arrays[self.array_of_trial[trial]].names
        tour = self.records[self.record_of_trial[trial]]
        visited = [names[visit] for visit in tour.visits]
        return [*visited, "?"] if tour.is_cut_short else visited

    @staticmethod
    @override
    def follow_on(array: PlatformArray, records: Sequence[Tour], options: Options) -> Followed:
        require_settings("The world", options, signature(foraging_alone).parameters)
        model = foraging_alone(array, **options).model
        layout = foraging_layout(model)
        approach_numbers = _approach_numbers(options.get("approach"), array, records)
        ending = [] if layout.leave_action is None else [layout.leave_action]
        # Each move has one successor. A memoryview gives single items faster than an array does.
        successors = model.transitions.indices.data
        is_terminal = model.terminal.data

        all_states, all_actions, fates = [], [], []
        for entry, visits, is_cut_short in records:
            if layout.has_approach:
                state = layout.start_at_approach(approach_numbers[entry])
                moves = visits
            else:
                state = layout.starts[(visits[0],)]
                moves = visits[1:]
            states, actions = [state], []
            for action in moves if is_cut_short else (*moves, *ending):
                if is_terminal[state]:
                    break
                state = successors[state * model.n_actions + action]
                states.append(state)
                actions.append(action)
            all_states.append(states)
            all_actions.append(actions)
            fate = _fate(n_recorded=len(moves), n_followed=len(actions), has_ended=bool(is_terminal[state]))
            fates.append(CUT_SHORT if is_cut_short and not is_terminal[state] else fate)
        trials = Trajectories(all_states, all_actions)
        if CUT_SHORT in fates:
            trials.is_cut_short = np.array(fates) == CUT_SHORT
        return Followed(model, trials, fates)

    @staticmethod
    @override
    def as_lists(record: Tour) -> list[object]:
        tour: list[object] = [record.entry, list(record.visits)]
        return [*tour, True] if record.is_cut_short else tour


class RecordedContests(Recorded[Contest]):
    """Trials of two animals that foraged together."""

    world = "competition"

    @staticmethod
    @override
    def follow_on(array: PlatformArray, records: Sequence[Contest], options: Options) -> Followed:
        require_settings("The world", options, signature(competition_game).parameters)
        game = competition_game(array, **options)
        layout = foraging_layout(game)

        all_states, dominant, subordinate, fates = [], [], [], []
        for steps in records:
            first, second = (_places([step[animal] for step in steps], layout.leave_action) for animal in (0, 1))
            states = _play_out(game, layout.starts[first[0], second[0]], first[1:], second[1:])
            all_states.append(states)
            dominant.append(first[1 : len(states)])
            subordinate.append(second[1 : len(states)])
            has_ended = bool(game.joint.terminal[states[-1]])
            fates.append(_fate(n_recorded=len(steps) - 1, n_followed=len(states) - 1, has_ended=has_ended))
        return Followed(game, Play(all_states, dominant, subordinate), fates)

    @staticmethod
    @override
    def as_lists(record: Contest) -> list[object]:
        return [list(step) for step in record]


def _approach_numbers(approach: Approach, array: PlatformArray, tours: Sequence[Tour]) -> Mapping[Entry, int]:
    """Give the world's number for each place that the tours approached from."""
    entries = {tour.entry for tour in tours}
    if approach is None or approach == "equidistant":
        return dict.fromkeys(entries, 0)
    known: Sequence[Entry] = range(len(array)) if isinstance(approach, str) else list(approach)
    if not entries.issubset(known):
        raise InputError("These trials do not record that approach. Read them with approach=, and its columns.")
    return {entry: number for number, entry in enumerate(known)}


def _places(visits: Sequence[int | None], leave_action: int | None) -> list[int]:
    """Fill in the steps at which one animal's ethogram names no platform.

    It stays where it is. If the world has leaving, it leaves after its last visit, which may take one more step.
    """
    places: list[int] = []
    for visit in visits:
        places.append(places[-1] if visit is None else visit)
    if leave_action is None:
        return places
    n_present = 1 + max(step for step, visit in enumerate(visits) if visit is not None)
    return places[:n_present] + [leave_action] * (len(visits) + 1 - n_present)


def _play_out(game: TabularGame, start: int, dominant: Sequence[int], subordinate: Sequence[int]) -> list[int]:
    """Give the states that the two animals' actions lead through, as far as the end of the game."""
    states = [start]
    for first, second in zip(dominant, subordinate, strict=True):
        if game.joint.terminal[states[-1]]:
            break
        states.append(int(game.successors[states[-1], first, second]))
    return states


def _fate(n_recorded: int, n_followed: int, has_ended: bool) -> str:
    """Say what became of a trial, given the moves that the sheet records and those that the world took."""
    if n_followed < n_recorded:
        return CARRIED_ON
    if n_followed > n_recorded:
        return LEFT
    if has_ended:
        return USED
    return INCOMPLETE if n_recorded else NO_CHOICE
