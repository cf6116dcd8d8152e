"""How the papers score a set of parameters, and read behaviour from it.

They follow a fitted cost of staying. Any lapses or leaving that a fit added are no part of them, and are set aside.
"""

import numpy as np
from numpy.typing import ArrayLike

from forage_envs.errors import InputError
from forage_envs.layout import Array, Start
from forage_envs.model import TabularModel
from irl.data.trajectories import Trajectories
from irl.fitting.scoring import log_likelihood
from irl.parameters.values import FittedValues, Params, as_vector
from irl.planning.workspace import Workspace
from irl.published.fits import as_causal, exponential_planner, planner_of, require_papers_planner
from irl.published.gradients import Objective
from irl.published.search import HIGHEST_DISCOUNT, LOWEST_DISCOUNT
from irl.results.model_choice import reward_alone
from irl.simulation.behaviour import policy
from irl.simulation.exact import evaluate

_CURVE_POINTS = 50  # one every 0.02


def discounted_log_likelihood(
    model: TabularModel, data: Trajectories, params: Params, horizon: int | None = None
) -> float:
    """Sum γᵗ·log πₜ(a|s) over the decisions (Zheng 2023, Eq. 3.22).

    It is not normalised, so it is a score and not something to maximise.

    Args:
        model: The task.
        data: The demonstrations.
        params: The weights and the discount. A fit must be of a plain planner that discounts exponentially.
        horizon: The number of decisions that π plans for. By default it is that of a causal fit, or else none.

    Returns:
        The total over all trials.
    """
    model, params = reward_alone(model, params)
    planner = exponential_planner(params, "discounted_log_likelihood")
    log_p = planner.with_settings(planner.settings.updated(horizon=horizon)).scores(model, data, params)
    return float(params["discount"] ** data.step @ log_p)


def feature_differences(model: TabularModel, data: Trajectories, params: Params) -> dict[str, float]:
    """Compare discounted feature totals with the stationary policy's (Zheng 2023, Tables 4.4, 4.5 and 5.8).

    Args:
        model: The task.
        data: The demonstrations.
        params: The weights and the discount. A fit must be of a plain planner that discounts exponentially, and has
            no horizon but that of the trajectory likelihood.

    Returns:
        For each feature, its mean total in a demonstration less its expected total from the same starts.
    """
    model, params = reward_alone(model, params)
    require_papers_planner(params, "feature_differences")
    objective = Objective(model, data)
    gradient = objective.visitation_gradient(as_vector(objective.parameters, params), Workspace())
    return dict(zip(model.feature_names, gradient[:-1].tolist(), strict=True))


def value_difference(model: TabularModel, truth: Params, learnt: Params) -> Array:
    """Compare two optimal values, each under its own reward and discount (Giwa and Lee 2021).

    A fit must be of a plain planner. It brings discounting by elapsed time, and any horizon but that of the trajectory
    likelihood. A hyperbolic or present-biased fit is refused, since its agent has no one value for a policy.

    Args:
        model: The task.
        truth: The true weights and discount.
        learnt: The recovered ones.

    Returns:
        The (S,) absolute difference in each state.

    Example:
        >>> task = TabularModel([[[1], [1]]], [[[0], [1]]], ["sweet"])
        >>> value_difference(task, {"sweet": 1, "discount": 0.5}, {"sweet": 1, "discount": 0.75})
        array([2.])
    """
    difference: Array = np.abs(_optimal_value(model, truth) - _optimal_value(model, learnt))
    return difference


def policy_disagreement(model: TabularModel, truth: Params, learnt: Params) -> int:
    """Count the states where the learnt optimal policy may take an action that is not optimal (Giwa and Lee 2021).

    A fit must be of a plain planner. It brings its discounting, and any horizon but that of the trajectory
    likelihood. With a horizon, the first decision is the one that is compared.

    Args:
        model: The task.
        truth: The true weights and discount.
        learnt: The recovered ones.

    Returns:
        The number of states.
    """
    is_mistake = _is_optimal(model, learnt) & ~_is_optimal(model, truth)
    return int(is_mistake.any(axis=1).sum())


def likeliest_route(model: TabularModel, params: Params, start: Start, max_steps: int = 20) -> list[str]:
    """Follow the likeliest choice at each step, and its likeliest outcome (Zheng 2023, Figure 4.4).

    Args:
        model: The task.
        params: A value for each parameter. A fit brings its model and settings with it.
        start: The first state, as the world names it, such as "C2".
        max_steps: Cuts the route short. So does a fit's horizon.

    Returns:
        The name of each action.
    """
    likeliest = policy(model, params).argmax(axis=-1)
    by_step = [likeliest] * max_steps if likeliest.ndim == 1 else list(likeliest[:max_steps])
    state = model.layout.locate(start)
    route = []
    for choices in by_step:
        if model.terminal[state]:
            break
        action = choices[state]
        route.append(model.action_labels[action])
        state = int(model.transitions[[state * model.n_actions + action]].argmax())
    return route


def discount_curve(
    model: TabularModel, data: Trajectories, params: Params, discounts: ArrayLike | None = None
) -> tuple[Array, Array]:
    """Vary the discount with all else held still, under the trajectory likelihood (Zheng 2023, Figures 4.5 and 5.5).

    Args:
        model: The task.
        data: The demonstrations.
        params: The values to hold. A fit must be of a plain planner, and brings its shape of discounting and its
            horizon. Without a horizon, the longest trial serves. This likelihood cannot discount by elapsed time.
        discounts: Those to try. By default, 50 from 0.01 to 0.99.

    Returns:
        The discounts, and the log-likelihood at each as a mean over trials.
    """
    model, params = reward_alone(model, params)
    planner = planner_of(params, "discount_curve")
    if planner.settings.shape.needs_durations:
        raise InputError(
            "discount_curve uses the trajectory likelihood, which cannot discount by elapsed time as this fit does. "
            'fit.profiles["discount"] has the curve of its own likelihood.'
        )
    if discounts is None:
        discounts = np.linspace(LOWEST_DISCOUNT, HIGHEST_DISCOUNT, _CURVE_POINTS)
    grid = np.asarray(discounts, float)
    held = params
    if isinstance(params, FittedValues):  # which may hold values that the papers' planner lacks
        held = {parameter.key: params[parameter.key] for parameter in planner.parameters(model)}
    totals = [
        log_likelihood(planner, (model, data), {**held, "discount": discount}, likelihood="trajectory")
        for discount in grid
    ]
    return grid, np.array(totals) / len(data)


def _optimal_value(task: TabularModel, params: Params) -> Array:
    causal = as_causal(params, "value_difference")
    return evaluate(task, causal, policy(task, causal, optimal=True))


def _is_optimal(task: TabularModel, params: Params) -> Array:
    """Flag the best first actions in each state, as (S, A)."""
    optimal = policy(task, as_causal(params, "policy_disagreement"), optimal=True)
    first_decision: Array = optimal if optimal.ndim == 2 else optimal[0]
    return first_decision > 0
