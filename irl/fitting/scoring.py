"""The log-likelihood of demonstrations under given values, and its gradient."""

from collections import deque
from collections.abc import Mapping
from typing import cast

import numpy as np

from forage_envs.errors import InputError
from forage_envs.layout import Array
from irl.data.dataset import Dataset
from irl.data.decisions import Decisions
from irl.fitting.arguments import Observations, Subject, model_and_data
from irl.fitting.estimation import with_default_horizon
from irl.models.model import Model
from irl.models.settings import Levels
from irl.parameters.values import Params, as_vector
from irl.planning.workspace import Workspace
from irl.results.fit import Fit
from irl.results.model_choice import model_for
from irl.results.predictor import Omissions
from irl.results.saving import name_of


def log_likelihood(
    model: Subject,
    data: Observations | Params = None,
    params: Params | None = None,
    *,
    likelihood: str | None = None,
    horizon: int | None = None,
    discounting: str | None = None,
    levels: Levels | None = None,
) -> float:
    """Score demonstrations, of one animal or of two.

    Call it as `log_likelihood(task, trials, params)`, `(dataset, params)` or `(model, dataset, params)`.

    Args:
        model: An `irl.Model`, a task or a dataset, as for `irl.fit`.
        data: The dataset, after a model. The trials, after a task.
        params: A value for each parameter. A fit brings its model and settings with it.
        likelihood: "causal" or "trajectory".
        horizon: The number of decisions that the animal plans for.
        discounting: "exponential", "present_biased", "hyperbolic" or "elapsed".
        levels: For two animals, the dominant's level of reasoning and the subordinate's; 1 by default.

    Returns:
        The total log-likelihood, which is −∞ if any trial is impossible under the model.
    """
    if params is None and isinstance(data, Mapping):
        data, params = None, cast(Params, data)
    if params is None:
        raise InputError("Give params, which map each parameter to its value.")
    given_model, dataset = model_and_data(model, cast(Observations, data))
    if not dataset.n_decisions:
        return 0.0
    chosen = model_for(
        dataset.tasks[0],
        params,
        given_model,
        likelihood=likelihood,
        horizon=horizon,
        discounting=discounting,
        levels=levels,
    )
    bound = with_default_horizon(chosen, dataset.longest).bind(dataset)
    return float(bound.trial_scores(as_vector(bound.parameters, params)).sum())


class ValueAndGradient:
    """A function from parameters to a log-likelihood and its gradient. Any number of threads may call it at once."""

    def __init__(self, model: Model, data: Dataset) -> None:
        self._model = model
        self._likelihood = model.bind(data)
        self._gradients = [model.gradient(term) for term in self._likelihood.terms]
        # Each call borrows a workspace that no other call holds. Taking from a deque and giving back are atomic.
        self._idle: deque[Workspace] = deque()

    def __call__(self, params: Params) -> tuple[float, dict[str, float]]:
        """Give the log-likelihood at `params`, and its derivative in each of them."""
        if isinstance(params, Fit):
            self._require_same_model(params)
        parameters = self._likelihood.parameters
        theta = as_vector(parameters, params)
        workspace = self._borrow_workspace()
        total = 0.0
        gradient = np.zeros(len(theta))
        for term_gradient, own in zip(self._gradients, self._likelihood.positions, strict=True):
            value, slopes = term_gradient(theta[own], workspace)
            total += value
            gradient[own] += slopes
        self._idle.append(workspace)
        return total, {parameter.key: slope for parameter, slope in zip(parameters, gradient.tolist(), strict=True)}

    def _require_same_model(self, fit: Fit) -> None:
        if name_of(fit.model) != name_of(self._model):
            raise InputError(f"This fit's model is the {name_of(fit.model)}. Use differentiate(fit.model, data).")
        if fit.settings != self._model.settings:
            remedy = "Give those to differentiate, or pass dict(fit) to set them aside."
            raise InputError(f"This fit has {fit.settings}. {remedy}")

    def _borrow_workspace(self) -> Workspace:
        try:
            return self._idle.pop()
        except IndexError:
            return Workspace()


def differentiate(
    model: Subject,
    data: Observations = None,
    *,
    likelihood: str | None = None,
    horizon: int | None = None,
    discounting: str | None = None,
    levels: Levels | None = None,
) -> ValueAndGradient:
    """Prepare the log-likelihood and its exact gradient, for your own optimiser or sampler.

    Args:
        model: An `irl.Model`, a task or a dataset, as for `irl.fit`.
        data: The dataset, after a model. The trials, after a task.
        likelihood: "causal", the default, or "trajectory".
        horizon: The number of decisions that the animal plans for.
        discounting: "exponential", the default, or "present_biased", "hyperbolic" or "elapsed".
        levels: For two animals, the dominant's level of reasoning and the subordinate's; 1 by default.

    Returns:
        A function from `params` to the log-likelihood and a dictionary of its derivatives. Threads may share it.

    Example:
        >>> from forage_envs import TabularModel
        >>> from irl import Trajectories
        >>> task = TabularModel([[[1], [1]]], [[[0], [1]]], ["sweet"])
        >>> at = differentiate(task, Trajectories([[0, 0]], [[1, 1]]))
        >>> at({"sweet": 0, "discount": 0.5})[1]
        {'sweet': 1.0, 'discount': 0.0}
    """
    given_model, dataset = model_and_data(model, data)
    dataset.require_decisions()
    chosen = model_for(
        dataset.tasks[0],
        model=given_model,
        likelihood=likelihood,
        horizon=horizon,
        discounting=discounting,
        levels=levels,
    )
    return ValueAndGradient(with_default_horizon(chosen, dataset.longest), dataset)


def trial_scores(fit: Fit, data: Dataset) -> Array:
    """Give each trial's log-probability of its actions alone, which is comparable between models and likelihoods."""
    if fit.predictor is not None:
        return fit.predictor.trial_scores(data, Omissions())
    scores = [Decisions(task, trials).totals(fit.model.scores(task, trials, fit)) for task, trials in data]
    return np.concatenate(scores)
