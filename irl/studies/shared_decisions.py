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
from irl.results.predictor import Omissions


@dataclass(frozen=True)
class SharedDecisions:
    """Which kinds of decision only some of the models have, and so none is scored on."""

    omissions: Omissions

    @classmethod
    def among(cls, tasks: Sequence[Task]) -> Self:
        """Compare one task of each model."""
        omits_leaving = len({task.layout.leave_action is None for task in tasks}) > 1
        omits_entering = len({task.layout.has_approach for task in tasks}) > 1
        if omits_leaving and tasks[0].roles:
            raise InputError(
                "In competition, leaving changes the other animal's decisions, so all or none must have it."
            )
        return cls(Omissions(omits_leaving, omits_entering))

    @property
    def notes(self) -> list[str]:
        """What was omitted, in sentences."""
        notes = []
        if self.omissions.leaving:
            notes.append("Choices are scored given that the animal did not leave.")
        if self.omissions.entering:
            notes.append("First choices are not scored.")
        return notes

    def trial_scores(self, fit: Fit, data: Dataset) -> Array:
        """Give each trial's log-probability of its shared choices."""
        if fit.predictor is not None:
            return fit.predictor.trial_scores(data, self.omissions)
        return np.concatenate([self._on_task(fit, Decisions(task, trials)) for task, trials in data])

    def fitted_scores(self, fit: Fit) -> Array:
        """Give each fitted trial's share of the likelihood that was maximised, which for a population is marginal."""
        if fit.predictor is not None and fit.is_population:
            return fit.predictor.marginal_scores(fit.require_data(), self.omissions)
        return self.trial_scores(fit, fit.require_data())

    def _on_task(self, fit: Fit, decisions: Decisions) -> Array:
        if not decisions.trials.n_decisions:
            return np.zeros(len(decisions.trials))
        layout = decisions.task.layout
        term = fit.model.choice_term(decisions)
        if self.omissions.leaving and layout.leave_action is not None:
            allowed = term.allowed.copy()
            allowed[layout.leave_action] = False
            term = replace(term, allowed=allowed)
        scores = term.scores(as_vector(term.parameters, fit))
        return decisions.totals(np.where(self.omissions.is_scored(decisions), scores, 0))
