"""What a fit asks for predictions when one set of values does not serve all of its trials."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from forage_envs.layout import Array
from irl.data.dataset import Dataset
from irl.data.decisions import Decisions
from irl.results.fit_check import FitCheck


class Omissions(NamedTuple):
    """The kinds of decision that are not scored.

    Attributes:
        leaving: Leaving is not scored, and other choices are scored given that the animal did not leave.
        entering: The first choice, made from outside the array, is not scored.
    """

    leaving: bool = False
    entering: bool = False

    def is_scored(self, decisions: Decisions) -> Array:
        """Flag the decisions that are not omitted."""
        layout = decisions.task.layout
        is_scored = np.ones(len(decisions.action), bool)
        if self.leaving and layout.leave_action is not None:
            is_scored &= decisions.action != layout.leave_action
        if self.entering and layout.has_approach:
            is_scored &= decisions.step > 0
        return is_scored


class Predictor(ABC):
    """Predicts a trial from its covariates, and from what the fit learnt of its individual, if it met that one."""

    @abstractmethod
    def decision_scores(self, data: Dataset) -> list[Array]:
        """Give, for each task, the log-probability of each of its `Decisions`."""

    @abstractmethod
    def trial_scores(self, data: Dataset, omissions: Omissions) -> Array:
        """Give the log-probability of each trial's actions."""

    @abstractmethod
    def marginal_scores(self, data: Dataset, omissions: Omissions) -> Array:
        """Give the marginal log-likelihood of each individual that was fitted, shared evenly among its trials."""

    @abstractmethod
    def check(self, data: Dataset) -> FitCheck:
        """Test the choices against their predicted probabilities."""
