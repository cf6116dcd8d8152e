"""What any policy earns and where it goes, computed exactly in the task's tables."""

import numpy as np
from numpy.typing import ArrayLike

from forage_envs.errors import InputError, require_count
from forage_envs.layout import Array
from forage_envs.model import TabularModel, require_model
from irl.models.planner.task_planner import TaskPlanner
from irl.models.rollouts import checked_policy
from irl.models.tables import action_tables
from irl.parameters.values import Params
from irl.planning import evaluation
from irl.results.model_choice import model_for, reward_alone

_CONSISTENT_SHAPES = ("exponential", "elapsed")  # whose agents weigh a reward alike from every step before it


def evaluate(model: TabularModel, params: Params, policy: ArrayLike, *, horizon: int | None = None) -> Array:
    """Find a policy's expected discounted reward, without the entropy.

    Args:
        model: The task.
        params: The weights and the discount. A fit brings its horizon and discounting with it.
        policy: (S, A) action probabilities, or (T, S, A) for each of T steps.
        horizon: The number of decisions to sum over. By default, all of them.

    Returns:
        The (S,) value of each state. `model.initial @` it gives the mean return.
    """
    if not 0 <= params.get("discount", -1) <= 1:
        raise InputError("params needs a discount in [0, 1].")
    model, params = reward_alone(require_model(model), params)
    settings = model_for(model, params).settings.updated(likelihood="causal", horizon=horizon)
    if settings.discounting not in _CONSISTENT_SHAPES:
        raise InputError(
            f"A {settings.discounting} planner has no one value for a policy. Pass dict(fit) for γᵗ weights."
        )
    probabilities = _action_major(model, policy, settings.horizon)
    equation = TaskPlanner(model, settings).equation(np.append(model.weight_vector(params), params["discount"]))
    solver = evaluation.stationary_value if probabilities.ndim == 2 else evaluation.finite_value
    return solver(equation.dynamics, probabilities, equation.plain_reward, equation.discount(0))


def occupancy(model: TabularModel, policy: ArrayLike, *, discount: float = 1.0, horizon: int | None = None) -> Array:
    """Find how often a policy is expected to make each decision, starting from `model.initial`.

    Args:
        model: The task.
        policy: (S, A) action probabilities, or (T, S, A) for each of T steps.
        discount: A decision at step t counts as discountᵗ.
        horizon: The number of steps to follow. By default, all of them.

    Returns:
        (S, A) expected counts; or (T, S, A) with a horizon, or with a policy for each step.
    """
    if not 0 <= discount <= 1:
        raise InputError(f"discount must be in [0, 1]; got {discount:g}.")
    probabilities = _action_major(require_model(model), policy, horizon)
    dynamics = action_tables(model).dynamics
    if probabilities.ndim == 2:
        return evaluation.stationary_visits(dynamics, probabilities, model.initial, discount).T
    visits = evaluation.visits_by_step(dynamics, probabilities, model.initial)
    return np.stack([discount**step * flow.T for step, flow in enumerate(visits)])


def _action_major(model: TabularModel, policy: ArrayLike, horizon: int | None) -> Array:
    """Check a policy, and give it as the solvers take it: (A, S), or (T, A, S) up to the horizon."""
    probabilities = checked_policy(model, policy).swapaxes(-1, -2)
    if horizon is None:
        return probabilities
    require_count("horizon", horizon)
    if probabilities.ndim == 2:
        return np.broadcast_to(probabilities, (horizon, *probabilities.shape))
    if len(probabilities) < horizon:
        raise InputError(f"The policy covers {len(probabilities)} steps, fewer than the horizon of {horizon}.")
    return probabilities[:horizon]
