"""The papers' searches. Each runs for a set number of iterations, whether or not it has converged by then."""

from collections.abc import Sequence

import numpy as np

from forage_envs.errors import require_choice, require_count
from forage_envs.layout import Array
from forage_envs.model import TabularModel
from irl.data.trajectories import Trajectories
from irl.models.rollouts import Seed
from irl.parameters.values import Params
from irl.planning.workspace import Workspace
from irl.published.gradients import Objective
from irl.published.run import Run
from irl.published.search import HIGHEST_DISCOUNT, LOWEST_DISCOUNT, Ranges, Search, random_point, starting_point

Rates = Params | float | None

# Zheng's settings: §4.4.2 for the visitation gradient, and §5.3.2 for the exact one.
THESIS_ITERATIONS = {"visitation": 60, "exact": 30}
THESIS_ROUNDS = 6
_THESIS_RATES = {
    "visitation": {"food": 0.05, "distance": 0.02, "discount": 0.02},
    "exact": {"food": 0.02, "distance": 0.01, "discount": 0.05},
}
_THESIS_STARTS = {"food": (10, 11), "distance": (0, 0.1)}
_THESIS_RANDOM_RANGES = {"food": (10, 11), "distance": (0, 1)}
_USUAL_RATE = 0.02  # for a weight that the thesis does not have; it is the commonest of the rates above


def vanilla_ascent(
    model: TabularModel,
    data: Trajectories,
    *,
    gradient: str = "visitation",
    iterations: int | None = None,
    rates: Rates = None,
    start: Params | None = None,
    seed: Seed = None,
) -> Run:
    """Climb in the weights and the discount together (Zheng 2023, Algorithm 5).

    Args:
        model: The task.
        data: The demonstrations.
        gradient: "visitation" compares them with the stationary policy's visits at each step, as in chapter 4.
            "exact" is the true gradient of the trajectory likelihood, as in chapter 5.
        iterations: The number of steps. By default 60, or 30 with the exact gradient.
        rates: One learning rate, or some by name. The rest are the thesis's, or 0.02 where it has none.
        start: The first point. By default food is drawn from (10, 11), distance from (0, 0.1), any other weight from
            (0, 1) and the discount from (0.01, 0.99). A fit is refused as by `feature_differences`.
        seed: Seeds that draw.

    Returns:
        The likeliest iterate, with the trace of them all.

    Example:
        >>> task = TabularModel([[[1], [1]]], [[[0], [1]]], ["sweet"])
        >>> run = vanilla_ascent(task, Trajectories([[0, 0]], [[1, 0]]), iterations=5, seed=0)
        >>> list(run), len(run.trace["sweet"]), run.converged
        (['sweet', 'discount'], 6, False)
    """
    require_choice("gradient", gradient, _THESIS_RATES)
    if iterations is None:
        iterations = THESIS_ITERATIONS[gradient]
    _require_iterations(iterations)
    objective = Objective(model, data)
    followed = objective.exact_gradient if gradient == "exact" else objective.visitation_gradient
    search = Search(objective, followed, starting_point(objective, start, _THESIS_STARTS, seed))
    search.ascend(_learning_rates(objective.names, rates, gradient), iterations)
    return search.best("vanilla gradient ascent")


def iterative_ascent(
    model: TabularModel,
    data: Trajectories,
    *,
    rounds: int = THESIS_ROUNDS,
    inner: int = 5,
    rates: Rates = None,
    start: Params | None = None,
    seed: Seed = None,
) -> Run:
    """Climb in the weights and in the discount by turns, on the visitation gradient (Zheng 2023, Algorithm 6).

    Args:
        model: The task.
        data: The demonstrations.
        rounds: The number of turns that each has.
        inner: The number of steps in a turn.
        rates: One learning rate, or some by name. The rest are the thesis's, or 0.02 where it has none.
        start: The first point, as for `vanilla_ascent`.
        seed: Seeds the draw of a first point, if none is given.

    Returns:
        The likeliest iterate, with the trace of them all.
    """
    _require_iterations(inner)
    _require_iterations(rounds)
    objective = Objective(model, data)
    all_rates = _learning_rates(objective.names, rates, "visitation")
    weights_only = np.append(all_rates[:-1], 0)
    discount_only = all_rates - weights_only
    search = Search(objective, objective.visitation_gradient, starting_point(objective, start, _THESIS_STARTS, seed))
    for _ in range(rounds):
        search.ascend(weights_only, inner)
        search.ascend(discount_only, inner)
    return search.best("iterative gradient ascent")


def random_search(
    model: TabularModel, data: Trajectories, *, iterations: int = 60, ranges: Ranges | None = None, seed: Seed = None
) -> Run:
    """Draw parameters uniformly, and keep the likeliest (Zheng 2023, §4.4.2).

    Args:
        model: The task.
        data: The demonstrations.
        iterations: The number of draws after the first.
        ranges: The least and greatest value of some parameters. By default food is drawn from (10, 11), any other
            weight from (0, 1) and the discount from (0.01, 0.99).
        seed: Seeds the draws.

    Returns:
        The likeliest draw, with the trace of them all. The exact gradient decides whether it has converged.
    """
    _require_iterations(iterations)
    objective = Objective(model, data)
    rng = np.random.default_rng(seed)
    ranges = {**_THESIS_RANDOM_RANGES, **(ranges or {})}
    search = Search(objective, objective.exact_gradient, start=random_point(objective, ranges, rng))
    search.visit(random_point(objective, ranges, rng) for _ in range(iterations))
    return search.best("random search")


def giwa_lee_ascent(
    model: TabularModel,
    data: Trajectories,
    *,
    iterations: int = 200,
    rate: float = 0.01,
    penalty: float = 5.0,
    ranges: Ranges | None = None,
    start: Params | None = None,
    seed: Seed = None,
) -> Run:
    """Climb on a gradient whose expected visits are pooled over all steps (Giwa and Lee 2021, Eq. 4 and 5).

    Args:
        model: The task.
        data: The demonstrations.
        iterations: The number of steps.
        rate: The learning rate of every parameter.
        penalty: What is added to the discount's gradient at either end of its range, to push it back.
        ranges: The least and greatest starting value of some parameters. By default a weight is drawn from (0, 1),
            and the discount from (0.01, 0.99).
        start: The first point, in place of that draw. A fit is refused as by `feature_differences`.
        seed: Seeds the draw.

    Returns:
        The last iterate, with the trace of them all.
    """
    _require_iterations(iterations)
    objective = Objective(model, data)

    def penalised_gradient(theta: Array, workspace: Workspace) -> Array:
        gradient = objective.summed_gradient(theta, workspace)
        if theta[-1] <= LOWEST_DISCOUNT:
            gradient[-1] += penalty
        elif theta[-1] >= HIGHEST_DISCOUNT:
            gradient[-1] -= penalty
        return gradient

    search = Search(objective, penalised_gradient, starting_point(objective, start, ranges or {}, seed))
    search.ascend(np.full(len(objective.names), rate), iterations)
    return search.last("Giwa and Lee's ascent")


def _learning_rates(names: Sequence[str], given: Rates, gradient: str) -> Array:
    if isinstance(given, float | int):
        return np.full(len(names), float(given))
    known = {**_THESIS_RATES[gradient], **(given or {})}
    return np.array([known.get(name, _USUAL_RATE) for name in names])


def _require_iterations(count: int) -> None:
    require_count("The number of iterations", count)
