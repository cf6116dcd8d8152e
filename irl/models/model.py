"""The type that every analysis takes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from forage_envs.errors import InputError
from forage_envs.layout import Array
from forage_envs.task import Task
from irl.data.dataset import Dataset
from irl.data.decisions import Decisions
from irl.data.trials import Trials
from irl.models.joint import joint_model, joint_policy
from irl.models.likelihood import Likelihood
from irl.models.logits import LogitFunction, Logits, Situations, checked_logits
from irl.models.recall import HABIT, MEMORY, Recalling
from irl.models.recorded_memory import RecordedMemory
from irl.models.rollouts import Seed, outset, play_out
from irl.models.settings import Settings
from irl.models.slope_check import check_slopes
from irl.models.succession import Individual
from irl.models.term import Gradient, SituationKeys, Tally, Term
from irl.parameters.parameter import Parameter
from irl.parameters.values import Params, as_vector
from irl.planning.workspace import Workspace


class Variant(NamedTuple):
    """One of a model's variants, with the log-likelihood that it reached."""

    model: Model
    log_likelihood: float


class Model(ABC):
    """How animals choose, given some parameters. A model holds no values, no task and no data, and never changes.

    A subclass says what its `parameters` are on a task, and gives the `logits` of choices. From those two it gets a
    likelihood, scores, a policy and simulation, and so every study and the report. To build on another model,
    subclass `irl.Wrapper` instead. `irl.Planner` and `irl.LevelK` are the built-in models.
    """

    @abstractmethod
    def parameters(self, task: Task) -> Sequence[Parameter]:
        """List the parameters.

        Args:
            task: The task, which may bring features to weigh.

        Returns:
            The parameters, in the order of `theta`. Tasks share those that are equal.
        """

    @abstractmethod
    def logits(self, task: Task, situations: Situations) -> LogitFunction:
        """Prepare to give the log-odds of choices. Work that does not depend on the parameters belongs here.

        Args:
            task: The task.
            situations: Where, when and by whom the choices are made.

        Returns:
            A function `(theta, workspace, *, with_slopes)` that returns `irl.Logits`, and changes nothing but the
            workspace.
        """

    @property
    def settings(self) -> Settings:
        """The `likelihood`, `horizon`, `discounting` and `levels` with which its animals plan."""
        return Settings()

    @property
    def remembers_trials(self) -> bool:
        """Whether its choices depend on the individual's earlier trials, as they do with `irl.Habit`."""
        return False

    def with_settings(self, settings: Settings) -> Self:
        """Plan in another way.

        Args:
            settings: The new settings.

        Returns:
            The same model with those settings.
        """
        if settings != self.settings:
            raise InputError(f"{type(self).__name__} has no likelihood, horizon, discounting or levels to set.")
        return self

    def describe(self) -> str:
        """Describe the model.

        Returns:
            Sentences for the methods paragraph of a report.
        """
        return f"The model {type(self).__name__} was fitted by maximum likelihood."

    def variants(self) -> Sequence[Self]:
        """List the forms of the model between which a fit must choose, such as levels of reasoning.

        Returns:
            Models with the same parameters, the simplest first. Intervals span all that the data do not rule out.
        """
        return [self]

    def describe_variants(self, ranked: Sequence[Variant], n_plausible: int) -> list[str]:
        """Say which variant a fit chose.

        Args:
            ranked: Every variant with its log-likelihood, the likeliest first.
            n_plausible: How many of them the data cannot tell apart.

        Returns:
            Sentences for the verdict.
        """
        return []

    def usable(self, data: Dataset) -> Dataset:
        """Set aside trials to which the model gives no chance, whatever its parameters.

        Args:
            data: The trials.

        Returns:
            Those that can be fitted, with a remark on any others.
        """
        return data

    def on_amended_task(self, task: Task) -> tuple[Model, Task]:
        """Spell out whatever the model adds to a task, such as a way to leave.

        Args:
            task: The task as the user has it.

        Returns:
            The task as the animal sees it, after a model with the same parameters that adds nothing to that.
        """
        return self, task

    def amended_data(self, data: Dataset) -> Dataset:
        """Spell out whatever the model reads into trials, such as decisions to leave.

        Args:
            data: The trials as the user has them.

        Returns:
            The same trials, on the tasks that `on_amended_task` gives.
        """
        return data

    def stand_in(self, data: Dataset, params: Params) -> tuple[Model, Dataset]:
        """Give what to fit in its place, if it cannot be fitted again, as a trained network cannot.

        Args:
            data: The trials.
            params: The values of an earlier fit.

        Returns:
            A model that can do all that this one can, and the trials as it needs them.
        """
        return self, data

    def bind(self, data: Dataset) -> Likelihood:
        """Bind the model to data.

        Args:
            data: The trials, which are checked against their tasks.

        Returns:
            Their log-likelihood, as a function of the parameters.
        """
        data.require_decisions()
        return Likelihood([self.term(Decisions(task, trials)) for task, trials in data if trials.n_decisions])

    def check(self, likelihood: Likelihood) -> None:
        """Refuse to be fitted if the slopes are not the derivatives of the logits.

        Args:
            likelihood: One that this model made.
        """
        check_slopes(likelihood.terms[0], type(self).__name__)

    def term(self, decisions: Decisions) -> Term:
        """Give one task's share of the likelihood.

        Args:
            decisions: The choices that were made on it.

        Returns:
            What the model is fitted to, which for most models is `choice_term`.
        """
        return self.choice_term(decisions)

    def choice_term(self, decisions: Decisions) -> Term:
        """Give the likelihood of the actions alone, on which any two models can be compared.

        Args:
            decisions: The choices that were made on one task.

        Returns:
            Their counts, with the model's logits for the situations in which they were made.
        """
        task = decisions.task
        parameters = tuple(self.parameters(task))
        keys = SituationKeys(task.n_states, self.settings.horizon)
        if self.remembers_trials:  # no two decisions then have the same past, so each is a situation of its own
            tally = Tally.of(np.arange(len(decisions.action)), decisions.action, task.n_actions)
            situations: Situations = Recalling.of(keys.decode(keys.encode(decisions)), RecordedMemory(decisions))
        else:
            tally = Tally.of(keys.encode(decisions), decisions.action, task.n_actions)
            situations = keys.decode(tally.keys)
        allowed = np.ascontiguousarray(task.allowed(situations.state).T)
        return Term(parameters, decisions, situations, tally, allowed, self.logits(task, situations))

    def gradient(self, term: Term) -> Gradient:
        """Choose how to differentiate a term when the slopes of single choices are not needed.

        Args:
            term: One that this model made.

        Returns:
            A function `(theta, workspace)` that returns the log-likelihood and its gradient.
        """
        return term.forward_gradient

    def scores(self, task: Task, trials: Trials, params: Params) -> Array:
        """Score each choice.

        Args:
            task: The task.
            trials: Trials on it.
            params: A value for each parameter.

        Returns:
            The log-probability of each action, in order. With several animals, all of the first one's come first.
        """
        if not trials.n_decisions:
            return np.zeros(0)
        term = self.choice_term(Decisions(task, trials))
        return term.scores(as_vector(term.parameters, params))

    def policy(self, task: Task, params: Params, mover: int = 0) -> Array:
        """Tabulate one animal's choices.

        Args:
            task: The task.
            params: A value for each parameter.
            mover: The animal, by its place in `task.roles`.

        Returns:
            (S, A) probabilities, or (T, S, A) with a horizon. With habit, they are those of a first trial.
        """
        parameters = self.parameters(task)
        if MEMORY in parameters and isinstance(params, dict):
            params = {HABIT: 0.0, MEMORY.name: 0.0} | params  # they have no effect yet, so need not be given
        theta = as_vector(parameters, params)
        keys = SituationKeys(task.n_states, self.settings.horizon)
        everywhere = keys.decode(mover * keys.for_each_mover + np.arange(keys.for_each_mover))
        allowed = task.allowed(everywhere.state).T
        given = self.logits(task, everywhere)(theta, Workspace(), with_slopes=False)
        values, no_slopes = checked_logits(given, len(theta), allowed.shape, with_slopes=False)
        log_p, _ = Logits(np.where(allowed, values, -np.inf), no_slopes).normalised()
        by_step: Array = np.exp(log_p.T).reshape(-1, task.n_states, task.n_actions)
        return by_step if self.settings.horizon else by_step.squeeze(axis=0)

    def policies(self, task: Task, params: Params) -> list[Array]:
        """Tabulate every animal's choices.

        Args:
            task: The task.
            params: A value for each parameter.

        Returns:
            The `policy` of each animal.
        """
        return [self.policy(task, params, mover) for mover in range(len(task.roles) or 1)]

    def simulate(
        self,
        task: Task,
        params: Params,
        n: int,
        *,
        seed: Seed = None,
        max_steps: int | None = None,
        starts: ArrayLike | None = None,
    ) -> Trials:
        """Simulate trials.

        Args:
            task: The task.
            params: A value for each parameter.
            n: The number of trials.
            seed: Seeds the random numbers.
            max_steps: Cuts a trial short. It is needed where a trial may never end.
            starts: The first state of every trial, or of each. By default they are drawn from the task's.

        Returns:
            `Trajectories` for one animal, or `Play` for two. With habit they are one individual's, and carry their
            order.
        """
        policies = self.policies(task, params)
        if not self.remembers_trials:
            return play_out(task, policies, n, seed=seed, max_steps=max_steps, starts=starts)
        rng = np.random.default_rng(seed)
        first_states, max_steps = outset(joint_model(task), joint_policy(policies), n, rng, max_steps, starts)
        theta = as_vector(self.parameters(task), params)
        individual = Individual(task, self.logits, self.settings.horizon, theta, memory=params.get(MEMORY.name, 0.0))
        return individual.run(first_states, max_steps, rng)


def parameters_on(model: Model, tasks: Sequence[Task]) -> list[Parameter]:
    """List every parameter that a model has on any of some tasks, once each."""
    return list(dict.fromkeys(parameter for task in tasks for parameter in model.parameters(task)))
