"""An assumed population, and individuals drawn from it. They are normal on each parameter's link scale."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self, cast

import numpy as np
from numpy.typing import ArrayLike

from forage_envs.errors import InputError, require_count
from forage_envs.layout import Array
from forage_envs.task import Task
from irl.data.trials import Trials
from irl.models.joint import joint_model
from irl.models.model import Model
from irl.models.rollouts import Seed
from irl.parameters.links import from_link, to_link, varies_between_individuals
from irl.parameters.parameter import Parameter
from irl.parameters.values import Params, as_vector, require_known
from irl.results.fit import Fit
from irl.results.model_choice import model_for

Spread = Mapping[str, float]  # standard deviations between individuals, on the link scale
Counts = int | Sequence[int] | Array  # of trials: their total, or one for each individual
Individuals = int | Mapping[str, Params]  # how many to draw, or each one's own values by name


@dataclass(frozen=True, eq=False)
class Population:
    """Individuals round a median one.

    Attributes:
        parameters: Those of one individual.
        median: The value of each.
        spread: The standard deviation of each, on its link scale.
        correlation: The matrix of correlations on those scales.
    """

    parameters: Sequence[Parameter]
    median: Array
    spread: Array
    correlation: Array

    @classmethod
    def assumed(cls, parameters: Sequence[Parameter], params: Params, spread: Spread | None) -> Self:
        """Take the median from `params`. Without `spread`, a population fit brings its own, and its correlations."""
        median = as_vector(parameters, params)
        if spread is None and isinstance(params, Fit):
            spreads = np.array([_look_up(params.spread, parameter) for parameter in parameters])
            return cls(parameters, median, spreads, _fitted_correlation(parameters, params))
        return cls(parameters, median, _checked_spreads(parameters, spread or {}), np.eye(len(parameters)))

    def of_only(self, parameters: Sequence[Parameter]) -> Self:
        """Keep some of the parameters, in the given order."""
        kept = [self.parameters.index(parameter) for parameter in parameters]
        return type(self)(parameters, self.median[kept], self.spread[kept], self.correlation[np.ix_(kept, kept)])

    @property
    def covariance(self) -> Array:
        """The covariance between individuals, on the link scales."""
        covariance: Array = np.outer(self.spread, self.spread) * self.correlation
        return covariance

    def values_at(self, normals: Array) -> Array:
        """Turn rows of independent standard normals into rows of parameter values."""
        # This square root exists even where a correlation is 1, as a Cholesky factor does not.
        eigenvalues, eigenvectors = np.linalg.eigh(self.correlation)
        root = eigenvectors * np.sqrt(np.maximum(eigenvalues, 0)) @ eigenvectors.T
        deviations = normals @ root * self.spread
        values = np.tile(self.median, (len(normals), 1))
        for column in np.flatnonzero(self.spread).tolist():
            parameter = self.parameters[column]
            values[:, column] = from_link(parameter, to_link(parameter, self.median[column]) + deviations[:, column])
        return values

    def draw(self, count: int, rng: np.random.Generator) -> dict[str, dict[str, float]]:
        """Draw individuals, and give each one's values under its name."""
        require_count("The number of individuals", count)
        keys = [parameter.key for parameter in self.parameters]
        rows = self.values_at(rng.standard_normal((count, len(keys)))).tolist()
        return {simulated_name(number): dict(zip(keys, row, strict=True)) for number, row in enumerate(rows)}


def draw_individuals(
    task: Task,
    params: Params,
    individuals: int,
    *,
    spread: Spread | None = None,
    seed: Seed = None,
    model: Model | None = None,
    discounting: str | None = None,
) -> dict[str, dict[str, float]]:
    """Draw each individual's true values. They are those that `simulate` and `simulate_play` draw from the same seed.

    Args:
        task: The task, or the game.
        params: The median individual. A population fit brings its spread and its correlations with it.
        individuals: How many to draw.
        spread: The standard deviation of each parameter that differs between individuals, in logits for a discount.
        seed: Seeds the random numbers.
        model: An `irl.Model`. By default, the one that `irl.simulate` uses.
        discounting: "exponential", the default, or "present_biased", "hyperbolic" or "elapsed".

    Returns:
        Each individual's values, under the names sim1, sim2 and so on. `simulate` takes them as its `individuals`.

    Example:
        >>> from forage_envs import TabularModel
        >>> task = TabularModel([[[1], [1]]], [[[0], [1]]], ["sweet"])
        >>> truths = draw_individuals(task, {"sweet": 1, "discount": 0.5}, 2, spread={"sweet": 0.3}, seed=0)
        >>> list(truths), truths["sim1"]["discount"]
        (['sim1', 'sim2'], 0.5)
    """
    joint_model(task)  # refuses what is not a task
    parameters = model_for(task, params, model, discounting=discounting).parameters(task)
    return Population.assumed(parameters, params, spread).draw(individuals, np.random.default_rng(seed))


def simulated_name(number: int) -> str:
    """Name a simulated individual by its number, from 0."""
    return f"sim{number + 1}"


def simulate_individuals[TrialsKind: Trials](
    run: Callable[[Params, int, ArrayLike | None], TrialsKind],
    parameters: Sequence[Parameter],
    params: Params,
    n: Counts,
    individuals: Individuals | None,
    spread: Spread | None,
    rng: np.random.Generator,
    starts: ArrayLike | None = None,
) -> TrialsKind:
    """Give one animal's trials, or named individuals' in turn. `irl.simulate` explains the arguments.

    All of an individual's trials come from one call of `run(values, count, starts)`, since habit links them.
    """
    if individuals is None:
        if spread or np.ndim(n):
            raise InputError("A spread, or a count of trials for each individual, needs individuals: say how many.")
        return run(params, cast(int, n), starts)
    if isinstance(individuals, Mapping):
        truths = _given_values(parameters, params, individuals, spread)
    else:
        truths = Population.assumed(parameters, params, spread).draw(individuals, rng)
    counts = trials_each(n, len(truths))
    parts = []
    for (name, values), count, own_starts in zip(truths.items(), counts, _split(starts, counts), strict=True):
        parts.append(run(values, count, own_starts).named([name] * count))
    return type(parts[0]).join(parts)


def trials_each(n: Counts, n_individuals: int) -> list[int]:
    """Give each individual's number of trials. A total is dealt out as evenly as it can be."""
    if np.ndim(n) == 0:
        require_count(f"The number of trials, for {n_individuals:,} individuals in all,", n, least=n_individuals)
        fewest, n_with_more = divmod(cast(int, n), n_individuals)
        return [fewest + 1] * n_with_more + [fewest] * (n_individuals - n_with_more)
    counts: list[int] = np.asarray(n).tolist()
    if len(counts) != n_individuals:
        raise InputError(f"n has {len(counts):,} counts, but there are {n_individuals:,} individuals.")
    for count in counts:
        require_count("Each count in n", count)
    return counts


def _given_values(
    parameters: Sequence[Parameter], params: Params, individuals: Mapping[str, Params], spread: Spread | None
) -> dict[str, dict[str, float]]:
    """Complete each individual's own values from `params`."""
    if spread:
        raise InputError("The individuals' values are given, so none can be drawn. Drop the spread.")
    if not individuals or not all(isinstance(own, Mapping) for own in individuals.values()):
        raise InputError('individuals must be a number, or map each name to values, as in {"Ann": {"discount": 0.3}}.')
    common = dict(zip(parameters, as_vector(parameters, params).tolist(), strict=True))
    truths = {}
    for name, own in individuals.items():
        require_known(parameters, own)
        truths[name] = {parameter.key: _look_up(own, parameter, value) for parameter, value in common.items()}
    return truths


def _split(starts: ArrayLike | None, counts: Sequence[int]) -> Sequence[Array | None]:
    if starts is None:
        return [None] * len(counts)
    if np.size(starts) not in (1, sum(counts)):
        raise InputError(f"starts must be one state, or one for each of the {sum(counts):,} trials.")
    return np.split(np.broadcast_to(starts, sum(counts)), np.cumsum(counts)[:-1])


def _look_up(values: Mapping[str, float], parameter: Parameter, default: float = 0.0) -> float:
    return values.get(parameter.key, values.get(parameter.name, default))


def _checked_spreads(parameters: Sequence[Parameter], spread: Spread) -> Array:
    if not isinstance(spread, Mapping):
        raise InputError(f'spread must map parameters to numbers, as in {{"discount": 0.7}}; got {spread!r}.')
    require_known(parameters, spread)
    spreads = []
    for parameter in parameters:
        value = Parameter(f"The spread of {parameter.key}", lower=0).check(_look_up(spread, parameter))
        if value and not varies_between_individuals(parameter):
            raise InputError(f"{parameter.key} is common to all individuals, so it takes no spread.")
        spreads.append(value)
    return np.array(spreads)


def _fitted_correlation(parameters: Sequence[Parameter], fit: Fit) -> Array:
    place = {parameter.key: number for number, parameter in enumerate(parameters)}
    correlation = np.eye(len(parameters))
    for first, second, value, _ in () if fit.variation is None else fit.variation.correlations:
        if value is not None and first in place and second in place:
            correlation[place[first], place[second]] = correlation[place[second], place[first]] = value
    return correlation
