"""Working through a sheet's groups, one at a time."""

from dataclasses import replace
from typing import Literal

import irl
from forage_envs.errors import listed
from irl.cli.options import Agent
from irl.studies.groups import working_on


def groups_of(trials: irl.Dataset) -> list[irl.Dataset]:
    """Split trials by their labels. A group in which no choice was made is only named, in the others' verdicts."""
    if trials.labels is None:
        return [trials]
    groups = trials.groups().values()
    with_choices = [group for group in groups if group.n_decisions]
    left_out = [group.group for group in groups if not group.n_decisions]
    if not with_choices or not left_out:
        return list(groups)  # if none has a choice, the first fit says so
    remark = f"Not fitted, as their trials hold no choice: {listed(left_out)}."
    return [replace(group, remarks=(*group.remarks, remark)) for group in with_choices]


def fit_groups(trials: irl.Dataset, agent: Agent, ridge: float | Literal["auto"] = 0.0) -> list[irl.Fit]:
    """Fit each group."""
    fits = []
    for group in groups_of(trials):
        with working_on(group, "Fitting") as progress:
            fits.append(irl.fit(group, **agent, ridge=ridge, progress=progress))
    return fits
