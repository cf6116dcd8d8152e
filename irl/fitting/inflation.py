"""How much less the data say about each parameter because the transitions were learnt.

Another table of transitions would move an estimate by z standard errors, where z is found from one scoring step. The
*inflation*, which is the factor on the estimate's mean squared error, has four parts:

    1           the noise in the choices
    + mean z²   the noise in the visited rows: the delta method, along directions that are drawn from their posterior
    + (z̄/2)²    the bias from that noise, where z̄ is the median z of whole draws. Smoothing removes an unknown share of
                it, so it counts as two standard errors, and a 95% interval reaches across all of it
    + Σ z²      the bias from guessing, under each rival way to fill the gaps
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from forage_envs.layout import Array
from forage_envs.learnt import LearntModel
from forage_envs.model import TabularModel
from irl.data.dataset import Dataset
from irl.data.learning import count_moves, counts_besides, learnt_tasks, on_tasks, require_counts, trials_on
from irl.inference.estimation import estimate
from irl.inference.evaluation import Evaluation
from irl.models.model import Model
from irl.parameters.parameter import Parameter
from irl.parameters.values import as_vector
from irl.results.fit import Fit

_N_WHOLE_DRAWS = 9  # their median is off by 0.4 standard deviations, which adds only 4% to the variance
_N_DIRECTIONS = 40  # the noise that is left costs a 95% interval under one point of its coverage
# A whole draw can make a rare action as good as a common one, which the choices refute. Scored as it stands, it made
# GridWorld's intervals twice as wide as they need be. A short step along it gives the derivative.
_REACH = 0.01
_SEED = 0  # any constant, so that the same call gives the same numbers
_MOST_INFLATION = 1e6  # intervals a thousand times as wide rule nothing out, and the search needs some slope to follow
_DAMPING = 1e-10  # added to a unit diagonal, so that the information has an inverse even along a flat direction


def inflation(model: Model, data: Dataset, theta: Array, free: Array, wanted: Sequence[int]) -> Array:
    """Find the inflation of some parameters.

    Args:
        model: The model.
        data: The trials. If no task's transitions were learnt, every inflation is 1.
        theta: The estimates, in the order of `model.bind(data).parameters`.
        free: Which parameters were estimated.
        wanted: The positions of the free parameters whose inflation is needed.

    Returns:
        A factor of 1 or more for each of `wanted`.
    """
    if not learnt_tasks(data):
        return np.ones(len(wanted))
    gradient = model.bind(data).objective()(theta).gradient

    def shifts(others: Iterator[Dataset]) -> Array:
        evaluations = (model.bind(other).objective()(theta) for other in others)
        return np.array([_shift(evaluation, gradient, free, wanted) for evaluation in evaluations])

    rng = np.random.default_rng(_SEED)
    along_directions = shifts(_drawn_datasets(data, _N_DIRECTIONS, rng, _REACH)) / _REACH
    noise_bias = np.median(shifts(_drawn_datasets(data, _N_WHOLE_DRAWS, rng)), axis=0)
    under_rivals = shifts(_rival_datasets(data))
    with np.errstate(over="ignore"):
        total = 1 + np.mean(along_directions**2, axis=0) + (noise_bias / 2) ** 2 + np.sum(under_rivals**2, axis=0)
    factors: Array = np.fmin(total, _MOST_INFLATION)
    return factors


def inflation_of_fit(fit: Fit) -> dict[str, float]:
    """Give, for each free parameter, the factor by which to divide the deviance in a test of it."""
    data = fit.require_data()
    parameters = fit.model.bind(data).parameters
    free = np.array([fit.parameters[parameter.key].is_free for parameter in parameters])
    wanted = np.flatnonzero(free).tolist()
    factors = inflation(fit.model, data, as_vector(parameters, fit), free, wanted)
    return {parameters[index].key: float(factor) for index, factor in zip(wanted, factors, strict=True)}


def largest_inflation(model: Model, data: Dataset, held: Mapping[Parameter, float], among: set[Parameter]) -> float:
    """Fit a model, and give the largest inflation among some of its parameters. Known transitions need no fit."""
    if not learnt_tasks(data):
        return 1.0
    require_counts(data)
    likelihood = model.bind(data)
    space = likelihood.space(held)
    wanted = [index for index, own in enumerate(likelihood.parameters) if own in among and space.free[index]]
    theta = estimate(likelihood.objective(), space, profiled=[]).theta
    return float(inflation(model, data, theta, space.free, wanted).max(initial=1))


def _drawn_datasets(data: Dataset, n: int, rng: np.random.Generator, reach: float = 1.0) -> Iterator[Dataset]:
    """Yield the same trials on n tables that are drawn from the posterior. `reach` is as in `LearntModel.draw`."""
    for _ in range(n):
        yield on_tasks(data, {task: task.draw(rng, reach) for task in learnt_tasks(data)})


def _rival_datasets(data: Dataset) -> Iterator[Dataset]:
    """Yield the same trials on tables that fill the gaps in other ways, since no count can show a guess to be wrong."""
    rivals: list[Callable[[LearntModel], TabularModel]] = [
        LearntModel.onward_only,
        partial(_without_untried_actions, data),
        partial(_with_fitted_steps, data),
    ]
    for rival in rivals:
        yield on_tasks(data, {task: rival(task) for task in learnt_tasks(data)})


def _without_untried_actions(data: Dataset, task: LearntModel) -> TabularModel:
    """An action may have gone untried because it leads somewhere worse than any neighbour."""
    untried = task.unvisited
    for trials in trials_on(data, task):
        untried[trials.state, trials.action] = False
    return task.without(untried)


def _with_fitted_steps(data: Dataset, task: LearntModel) -> TabularModel:
    """Fitted trials that were not learnt from show where the table is wrong."""
    if counts_besides(task, data) is not None:
        return task
    return LearntModel(task, task.counts + count_moves(task, trials_on(data, task)))


def _shift(other: Evaluation, gradient: Array, free: Array, wanted: Sequence[int]) -> Array:
    """Give z = (I⁻¹·Δg)ₖ / √(I⁻¹)ₖₖ, where Δg is the change in the gradient and I the other table's information."""
    information = other.information[np.ix_(free, free)]
    diagonal = information.diagonal()
    scale = np.sqrt(np.where(diagonal > 0, diagonal, 1))
    identity = np.eye(len(scale))
    scaled = information / scale[:, None] / scale + _DAMPING * identity
    places = np.searchsorted(np.flatnonzero(free), wanted)
    inverse_columns = np.linalg.solve(scaled, identity[:, places])
    steps = (other.gradient - gradient)[free] / scale @ inverse_columns
    variances = inverse_columns[places, np.arange(len(places))]
    shifts: Array = steps / np.sqrt(variances)
    return shifts
