"""The base model."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import final, override

from forage_envs.errors import InputError
from forage_envs.layout import Array
from forage_envs.model import require_model
from forage_envs.task import Task
from irl.data.dataset import Dataset
from irl.data.decisions import Decisions
from irl.data.trials import UNKNOWN
from irl.models.likelihood import Likelihood
from irl.models.logits import LogitFunction, Logits, Situations
from irl.models.model import Model
from irl.models.planner.adjoint import Adjoint
from irl.models.planner.outcomes import merge_outcomes
from irl.models.planner.task_planner import OptionLogits, TaskPlanner
from irl.models.planner.trajectory import outcome_term, without_unexpected_outcomes
from irl.models.settings import Settings
from irl.models.term import Gradient, Term
from irl.parameters.parameter import Parameter
from irl.parameters.values import Params, as_vector
from irl.planning.workspace import Workspace


@final
@dataclass(frozen=True, kw_only=True)
class Planner(Model):
    """One animal that plans ahead and chooses by softmax. It is the model that `irl.fit` uses for one animal.

    Its reward is R = w·φ + base, with a weight for each of the task's features φ. It acts by Q = R + γ·P·V,
    V = logsumexp Q and π = exp(Q − V). docs/maths.md has both likelihoods, and docs/models.md the shapes.

    Args:
        likelihood: "causal", or "trajectory" for the objective of Giwa and Lee (2021) and Zheng (2023).
        horizon: The number of decisions that it plans for. By default there is no last one.
        discounting: "exponential", "present_biased", "hyperbolic" or "elapsed".

    Example:
        >>> from forage_envs import TabularModel
        >>> task = TabularModel([[[1], [1]]], [[[0], [1]]], ["sweet"])
        >>> [parameter.key for parameter in Planner().parameters(task)]
        ['sweet', 'discount']
        >>> Planner().policy(task, {"sweet": 1, "discount": 0.5}).round(3)
        array([[0.269, 0.731]])
    """

    likelihood: str = "causal"
    horizon: int | None = None
    discounting: str = "exponential"
    _settings: Settings = field(init=False, repr=False)

    def __init_subclass__(cls) -> None:
        # Its policy and gradient take short cuts past `logits`, so they would ignore what a subclass changed.
        raise TypeError("To build on Planner, subclass irl.Wrapper, which wraps one.")

    def __post_init__(self) -> None:
        object.__setattr__(self, "_settings", Settings(self.likelihood, self.horizon, self.discounting))

    @property
    @override
    def settings(self) -> Settings:
        return self._settings

    @override
    def with_settings(self, settings: Settings) -> Planner:
        if settings.levels is not None:
            raise InputError("Levels of reasoning are for two animals, in a TabularGame.")
        return Planner(likelihood=settings.likelihood, horizon=settings.horizon, discounting=settings.discounting)

    @override
    def describe(self) -> str:
        return self.settings.describe()

    @override
    def check(self, likelihood: Likelihood) -> None:
        pass  # the tests check the slopes of a built-in model

    @override
    def parameters(self, task: Task) -> Sequence[Parameter]:
        if task.roles:
            raise InputError("irl.Planner is for one animal. For a game, use irl.LevelK(), or wrap that.")
        return self.settings.parameters(require_model(task).feature_names)

    @override
    def logits(self, task: Task, situations: Situations) -> LogitFunction:
        planner = TaskPlanner(require_model(task), self.settings)
        option_logits = OptionLogits(planner, situations)
        if planner.outcomes_per_action == 1:
            return option_logits

        def action_logits(theta: Array, workspace: Workspace, *, with_slopes: bool) -> Logits:
            return merge_outcomes(option_logits(theta, workspace, with_slopes=with_slopes), planner.outcomes_per_action)

        return action_logits

    @override
    def usable(self, data: Dataset) -> Dataset:
        return without_unexpected_outcomes(data) if self.settings.scores_outcomes else data

    @override
    def term(self, decisions: Decisions) -> Term:
        task = require_model(decisions.task)
        if self.settings.scores_outcomes:
            planner = TaskPlanner(task, self.settings)
            # Where each action has one outcome, scoring the action scores both.
            if planner.outcomes_per_action > 1:
                return outcome_term(planner, task, decisions)
        return self.choice_term(decisions)

    @override
    def gradient(self, term: Term) -> Gradient:
        planner = TaskPlanner(require_model(term.decisions.task), self.settings)
        lacks_outcomes = planner.outcomes_per_action > 1 and (term.decisions.trials.next_state == UNKNOWN).any()
        if self.horizon is None or self.discounting != "exponential" or lacks_outcomes:
            return term.forward_gradient
        return Adjoint(planner, term)

    @override
    def policy(self, task: Task, params: Params, mover: int = 0) -> Array:
        return TaskPlanner(require_model(task), self.settings).policy(as_vector(self.parameters(task), params))

    def optimal_policy(self, task: Task, params: Params) -> Array:
        """Tabulate the choices of the same planner without noise, under the causal equation.

        Args:
            task: The task.
            params: A value for each parameter.

        Returns:
            (S, A) probabilities, or (T, S, A) with a horizon. Tied actions share theirs evenly.
        """
        planner = TaskPlanner(require_model(task), self.settings.updated(likelihood="causal"), noise_free=True)
        return planner.policy(as_vector(self.parameters(task), params))
