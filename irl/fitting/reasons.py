"""The sentences that say why each extension was added."""

from collections.abc import Mapping

import numpy as np

from forage_envs.worlds.amendments import stays
from forage_envs.worlds.foraging_states import foraging_layout
from irl.data.dataset import Dataset
from irl.data.decisions import Decisions
from irl.display import chance, counted
from irl.fitting.stopping import Stops
from irl.models.extensions import Extension

COPYING_SUFFICES = "Repetition may explain all of the habit, so the intervals also span those of the fit without habit."


def reasons(p_values: Mapping[Extension, float], data: Dataset, horizon: int | None) -> dict[str, str]:
    """Give a sentence for each extension that was added, from the p-value of its test."""
    return {name: f"{_reason(name, data, horizon)} ({chance(p_value)})." for name, p_value in p_values.items()}


def _reason(name: Extension, data: Dataset, horizon: int | None) -> str:
    if name == "stay":
        assumed = foraging_layout(data.tasks[0]).assumptions.stay_cost
        return (
            f"A cost of staying was fitted, because the assumed cost of {assumed:g} does not explain "
            f"{counted(_count_stays(data), 'stay')} in {counted(data.n_decisions, 'choice')}"
        )
    if name == "leave":
        n_stopped = Stops.of(data, horizon).stopped.sum()
        return (
            "Leaving was added, with interruption as its alternative, so each incomplete trial's stop counts too. "
            f"Of {counted(len(data), 'trial')}, {n_stopped:,} stop with food left, most often where least was to gain"
        )
    if name == "habit":
        return "Habit was added, because the moves of an individual's earlier trials predict those of its next"
    if name == "repeat":
        return "Repetition was added, because whole routes are run again more often than habit can explain"
    if name == "interruption":
        return "Interruption was added, because too many trials stop where there was much to gain by going on"
    return "Lapses were added, because very poor choices are too common for the planner's own noise"


def _count_stays(data: Dataset) -> int:
    total = 0
    for task, trials in data:
        decisions = Decisions(task, trials)
        is_stay = stays(task, decisions.state, decisions.mover)
        total += int(is_stay[np.arange(len(is_stay)), decisions.action].sum())
    return total
