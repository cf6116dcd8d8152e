"""Scoring models that see different decisions in the same routes, on those that they all see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from forage_envs.errors import InputError
from forage_envs.layout import Array
from forage_envs.task import Task
from irl.data.dataset import Dataset
from irl.data.decisions import Decisions
from irl.parameters.values import as_vector
from irl.results.fit import Fit


@dataclass(frozen=True)
class SharedDecisions:
    """Which kinds of decision only some of the models have, and so none is scored on.

    Attributes:
        omits_leaving: Leaving is not scored, and other choices are scored given that the animal did not leave.
        omits_entering: The first choice, made from outside the array, is not scored.
    """

    omits_leaving: bool
    omits_entering: bool

    @classmethod
    def among(cls, tasks: Sequence[Task]) -> Self:
        """Compare one task of each model."""
        omits_leaving = len({task.layout.leave_action is None for task in tasks}) > 1
        omits_entering = len({task.layout.has_approach for task in tasks}) > 1
        if omits_leaving and tasks[0].roles:
            raise InputError(
                "In competition, leaving changes the other animal's decisions, so all or none must have it."
            )
        return cls(omits_leaving, omits_entering)

    @property
    def notes(self) -> list[str]:
        """What was omitted, in sentences."""
        notes = []
        if self.omits_leaving:
            notes.append("Choices are scored given that the animal did not leave.")
        if self.omits_entering:
            notes.append("First choices are not scored.")
        return notes

    def trial_scores(self, fit: Fit, data: Dataset) -> Array:
        """Give each trial's log-probability of its shared choices."""
        return np.concatenate([self._on_task(fit, Decisions(task, trials)) for task, trials in data])

    def _on_task(self, fit: Fit, decisions: Decisions) -> Array:
        if not decisions.trials.n_decisions:
            return np.zeros(len(decisions.trials))
        layout = decisions.task.layout
        term = fit.model.choice_term(decisions)
        is_shared = np.ones(len(decisions.action), bool)
        if self.omits_leaving and layout.leave_action is not None:
            is_shared &= decisions.action != layout.leave_action
            allowed = term.allowed.copy()
            allowed[layout.leave_action] = False
            term = replace(term, allowed=allowed)
        if self.omits_entering and layout.has_approach:
            is_shared &= decisions.step > 0
        scores = term.scores(as_vector(term.parameters, fit))
        return decisions.totals(np.where(is_shared, scores, 0))
