"""What the papers' searches share: a start, steps of a set size, and the judgement of where they ended."""

from collections.abc import Callable, Iterable, Mapping

import numpy as np

from forage_envs.layout import Array
from irl.models.rollouts import Seed
from irl.parameters.values import Params, as_vector
from irl.planning.workspace import Workspace
from irl.published.fits import require_papers_planner
from irl.published.gradients import Objective
from irl.published.run import Run

Ranges = Mapping[str, tuple[float, float]]
GradientFunction = Callable[[Array, Workspace], Array]

# The papers give none of these. docs/replication.md lists our choices.
LOWEST_DISCOUNT = 0.01
HIGHEST_DISCOUNT = 0.99
_USUAL_RANGE = (0, 1)  # of a weight's starting value
_NEGLIGIBLE_GRADIENT = 1e-4


class Search:
    """One run of a procedure: the points that it has tried, and the workspace in which it evaluates them.

    Args:
        objective: What it maximises.
        gradient: What it follows, which also decides whether it has converged.
        start: Its first point.
    """

    def __init__(self, objective: Objective, gradient: GradientFunction, start: Array) -> None:
        self._objective = objective
        self._gradient = gradient
        self._path = [start]
        self._workspace = Workspace()

    def ascend(self, rates: Array, n_steps: int) -> None:
        """Take steps along the gradient, with a learning rate for each parameter."""
        for _ in range(n_steps):
            current = self._path[-1]
            theta = current + rates * self._gradient(current, self._workspace)
            theta[-1] = np.clip(theta[-1], LOWEST_DISCOUNT, HIGHEST_DISCOUNT)
            self._path.append(theta)

    def visit(self, points: Iterable[Array]) -> None:
        """Try points that were chosen without the gradient."""
        self._path.extend(points)

    def best(self, method: str) -> Run:
        """Report the likeliest point."""
        log_likelihoods = self._log_likelihoods()
        return self._report(method, log_likelihoods, iteration=int(log_likelihoods.argmax()))

    def last(self, method: str) -> Run:
        """Report the final point."""
        return self._report(method, self._log_likelihoods(), iteration=-1)

    def _log_likelihoods(self) -> Array:
        return np.array([self._objective.log_likelihood(theta, self._workspace) for theta in self._path])

    def _report(self, method: str, log_likelihoods: Array, iteration: int) -> Run:
        names = self._objective.names
        theta = self._path[iteration]
        trace = dict(zip(names, np.transpose(self._path), strict=True))
        return Run(
            method=method,
            estimates=dict(zip(names, theta.tolist(), strict=True)),
            log_likelihood=float(log_likelihoods[iteration]),
            converged=self._is_stationary(theta),
            trace=trace | {"log_likelihood": log_likelihoods},
            notes=self._objective.notes,
        )

    def _is_stationary(self, theta: Array) -> bool:
        gradient = self._gradient(theta, self._workspace)
        discount, slope = theta[-1], gradient[-1]
        presses_on_bound = discount >= HIGHEST_DISCOUNT if slope > 0 else discount <= LOWEST_DISCOUNT
        if presses_on_bound:
            gradient = gradient[:-1]
        return bool(np.abs(gradient).max() < _NEGLIGIBLE_GRADIENT)


def starting_point(objective: Objective, start: Params | None, ranges: Ranges, seed: Seed) -> Array:
    """Give the user's start, or else draw one."""
    if start is None:
        return random_point(objective, ranges, seed)
    require_papers_planner(start, "start=")
    return as_vector(objective.parameters, start)


def random_point(objective: Objective, ranges: Ranges, seed: Seed) -> Array:
    """Draw each parameter uniformly from its range."""
    known = {"discount": (LOWEST_DISCOUNT, HIGHEST_DISCOUNT), **ranges}
    lows, highs = np.transpose([known.get(name, _USUAL_RANGE) for name in objective.names])
    return np.asarray(np.random.default_rng(seed).uniform(lows, highs))
