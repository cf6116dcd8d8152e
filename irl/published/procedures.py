"""The papers' searches. Each runs for a set number of iterations, and has converged only if the gradient that it
follows is then negligible, or presses the discount against a bound."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from forage_envs.errors import require_choice, require_count
from forage_envs.layout import Array
from forage_envs.model import TabularModel
from irl.data.trajectories import Trajectories
from irl.display import Display, number
from irl.parameters.values import Estimates, Params, as_vector
from irl.published.gradients import Demonstrated

Ranges = Mapping[str, tuple[float, float]]
Rates = Params | float | None

LOWEST, HIGHEST = 0.01, 0.99
_NEGLIGIBLE = 1e-4
_THESIS_STARTS = {"food": (10, 11), "distance": (0, 0.1)}
_THESIS_RATES = {
    "visitation": {"food": 0.05, "distance": 0.02, "discount": 0.02},  # §4.4.2
    "exact": {"food": 0.02, "distance": 0.01, "discount": 0.05},  # §5.3.2
}
_OTHER_RATE = 0.02


@dataclass(frozen=True, eq=False, repr=False)
class Run(Estimates):
    """What a procedure returned; it stands wherever `params` does. `trace` holds the parameters and the mean
    trajectory log-likelihood of the start and of every iteration."""

    method: str
    result: dict[str, float]
    log_likelihood: float
    converged: bool
    trace: dict[str, Array]
    notes: Sequence[str] = ()

    @property
    def estimates(self) -> dict[str, float]:
        return self.result

    def display(self) -> Display:
        steps = len(self.trace["discount"]) - 1
        outcome = (
            "converged" if self.converged else "did not converge: these values are where it stopped, not estimates"
        )
        rows = [[name, number(self.trace[name][0]), number(value)] for name, value in self.items()]
        footer = f"Mean log-likelihood {self.log_likelihood:.3f}."
        return Display(
            [f"After {steps} iterations, {self.method} {outcome}.", *self.notes],
            ("parameter", "start", "result"),
            rows,
            footer,
        )


def vanilla_ascent(
    model: TabularModel,
    data: Trajectories,
    *,
    gradient: str = "visitation",
    iterations: int | None = None,
    rates: Rates = None,
    start: Params | None = None,
    seed: Any = None,
) -> Run:
    """Zheng's Algorithm 5, returning its best iterate: 60 steps on "visitation" gradients, or 30 on "exact" ones."""
    require_choice("gradient", gradient, _THESIS_RATES)
    shown = Demonstrated(model, data)
    slope, count = (shown.exact, 30) if gradient == "exact" else (shown.time_indexed, 60)
    steps = [_rates(shown.names, rates, gradient)] * _count(iterations, count)
    return _run("vanilla gradient ascent", shown, _climb(slope, _start(shown, start, seed), steps), slope)


def iterative_ascent(
    model: TabularModel,
    data: Trajectories,
    *,
    rounds: int = 6,
    inner: int = 5,
    rates: Rates = None,
    start: Params | None = None,
    seed: Any = None,
) -> Run:
    """Zheng's Algorithm 6: in each round, `inner` steps in the weights, then as many in the discount."""
    shown = Demonstrated(model, data)
    both = _rates(shown.names, rates, "visitation")
    weights_only = np.append(both[:-1], 0)
    steps = ([weights_only] * _count(inner) + [both - weights_only] * inner) * _count(rounds)
    path = _climb(shown.time_indexed, _start(shown, start, seed), steps)
    return _run("iterative gradient ascent", shown, path, shown.time_indexed)


def random_search(
    model: TabularModel, data: Trajectories, *, iterations: int = 60, ranges: Ranges | None = None, seed: Any = None
) -> Run:
    """The best of uniform draws (Zheng, §4.4.2). A weight without a range is drawn from (0, 1)."""
    shown, rng = Demonstrated(model, data), np.random.default_rng(seed)
    within = {**_THESIS_STARTS, "distance": (0, 1), **(ranges or {})}
    path = [_start(shown, None, rng, within) for _ in range(_count(iterations) + 1)]
    return _run("random search", shown, path, shown.exact)


def giwa_lee_ascent(
    model: TabularModel,
    data: Trajectories,
    *,
    iterations: int = 200,
    rate: float = 0.01,
    penalty: float = 5.0,
    ranges: Ranges | None = None,
    start: Params | None = None,
    seed: Any = None,
) -> Run:
    """Giwa and Lee's ascent, from a uniform start in (0, 1), returning its last iterate. At either end of the
    discount's range, `penalty` is added to the gradient to push it back."""
    shown = Demonstrated(model, data)

    def slope(theta: Array) -> Array:
        return shown.summed(theta) + np.append(
            0 * theta[:-1], penalty * (int(theta[-1] <= LOWEST) - int(theta[-1] >= HIGHEST))
        )

    steps = [np.full(len(shown.names), rate)] * _count(iterations)
    path = _climb(slope, _start(shown, start, seed, ranges or {}), steps)
    return _run("Giwa and Lee's ascent", shown, path, slope, best=False)


def _climb(slope: Callable[[Array], Array], theta: Array, steps: Sequence[Array]) -> list[Array]:
    path = [theta]
    for rates in steps:
        theta = theta + rates * slope(theta)
        theta[-1] = np.clip(theta[-1], LOWEST, HIGHEST)
        path.append(theta)
    return path


def _run(
    method: str, shown: Demonstrated, path: list[Array], slope: Callable[[Array], Array], best: bool = True
) -> Run:
    scores = np.array([shown.log_likelihood(theta) for theta in path])
    theta = path[chosen := int(scores.argmax()) if best else -1]
    left = slope(theta)
    left[-1] *= not (theta[-1] >= HIGHEST if left[-1] > 0 else theta[-1] <= LOWEST)
    trace = dict(zip(shown.names, np.transpose(path), strict=True)) | {"log_likelihood": scores}
    estimates = dict(zip(shown.names, theta.tolist(), strict=True))
    return Run(method, estimates, float(scores[chosen]), bool(np.abs(left).max() < _NEGLIGIBLE), trace, shown.notes)


def _start(shown: Demonstrated, given: Params | None, seed: Any, ranges: Ranges = _THESIS_STARTS) -> Array:
    if given is not None:
        return as_vector(shown.parameters, given)
    within = {"discount": (LOWEST, HIGHEST), **ranges}
    return np.random.default_rng(seed).uniform(*np.transpose([within.get(name, (0, 1)) for name in shown.names]))


def _rates(names: Sequence[str], given: Rates, gradient: str) -> Array:
    if isinstance(given, float | int):
        return np.full(len(names), float(given))
    known = {**_THESIS_RATES[gradient], **(given or {})}
    return np.array([known.get(name, _OTHER_RATE) for name in names])


def _count(given: int | None, default: int = 0) -> int:
    count = default if given is None else given
    require_count("The number of iterations", count)
    return count
