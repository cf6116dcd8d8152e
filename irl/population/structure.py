"""The hyperparameters φ, and the way from them to each trial's parameters.

    φ = the F means and effects β, an entry for each of R spreads, and any entries that correlate them
    ηᵢ = Xᵢ·β + Λ·z, with z standard normal                      C coefficients, of which R are random
    a trial's parameters = from_link(origin + unit·(Z·ηᵢ))       P free parameters

Z holds 1 for a parameter's own coefficient, and for a slope, how far the trial's covariate is from the individual's
mean. Every parameter has a `unit` that matters about as much to the choices, and every covariate is standardised, so
one set of bounds, starts and tolerances suits all problems.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from forage_envs.layout import Array
from irl.data.dataset import Dataset
from irl.parameters.links import from_link, varies_between_individuals
from irl.parameters.parameter import Parameter
from irl.population.covariates import Covariates
from irl.population.sites import Prior

# Beyond this many dimensions, a few thousand points no longer give an integral to within 0.1.
MOST_RANDOM = 12
_CONSTANT = 1e-9  # in standard deviations; a covariate that moves less within individuals does not move


class Meaning(NamedTuple):
    """What one of β, or one coefficient, stands for.

    Attributes:
        parameter: Its parameter's place among the free ones.
        term: The covariate's name, or None for the parameter itself.
        scale: One unit of it, on the parameter's link scale and in the covariate's own units.
        is_within: Whether the covariate changes within individuals.
    """

    parameter: int
    term: str | None
    scale: float
    is_within: bool = False


class CovariateRows(NamedTuple):
    """Some trials' covariates, as the structure sees them.

    Attributes:
        individual: The individual of each trial.
        between: (N, C, F) X for each individual.
        within: (trials, C) the entry of Z for each coefficient.
    """

    individual: Array
    between: Array
    within: Array


@dataclass(frozen=True, eq=False)
class Structure:
    """How one fit's parameters vary.

    Attributes:
        parameters: The P free parameters.
        origin: (P,) the value on the link scale at which a coefficient is 0.
        unit: (P,) how far a coefficient of 1 moves that.
        covariates: Each formula, with the place of the parameter that it is for.
        means: What each of β stands for. The parameters' medians come first.
        centres: The mean of each of those covariates over individuals.
        random: The coefficients that differ between individuals.
        is_correlated: Whether they may be correlated.
    """

    parameters: tuple[Parameter, ...]
    origin: Array
    unit: Array
    covariates: tuple[tuple[int, Covariates], ...]
    means: tuple[Meaning, ...]
    centres: Array
    random: Array
    is_correlated: bool

    @classmethod
    def of(
        cls,
        data: Dataset,
        scales: Mapping[Parameter, tuple[float, float]],
        covariates: Sequence[tuple[Parameter, Covariates]],
        *,
        is_population: bool,
        is_correlated: bool,
    ) -> Self:
        """Lay out a fit, from the origin and the unit of each free parameter."""
        parameters = tuple(scales)
        origin, unit = np.transpose(list(scales.values()))
        placed = tuple((parameters.index(parameter), own) for parameter, own in covariates)
        individual = individual_of_trials(data)
        means = [Meaning(number, None, float(unit[number])) for number in range(len(parameters))]
        centres = [0.0] * len(parameters)
        for number, own in placed:
            for term, values in zip(own.terms, own.values(data).T, strict=True):
                own_means = _mean_of_each(individual, values)
                is_within = np.abs(values - own_means[individual]).max() > _CONSTANT * values.std()
                means.append(Meaning(number, term, float(unit[number] / values.std()), bool(is_within)))
                centres.append(float(own_means.mean()))
        random = _random_coefficients(parameters, _coefficients(means)) if is_population else []
        return cls(
            parameters, origin, unit, placed, tuple(means), np.array(centres), np.array(random, int), is_correlated
        )

    @cached_property
    def coefficients(self) -> tuple[Meaning, ...]:
        """What each of an individual's coefficients stands for: its parameters, and then its slopes."""
        return _coefficients(self.means)

    @property
    def random_entries(self) -> list[Meaning]:
        """What each random coefficient stands for."""
        return [self.coefficients[number] for number in self.random]

    @cached_property
    def membership(self) -> Array:
        """(P, C) flags of the parameter that each coefficient belongs to."""
        owners = np.array([entry.parameter for entry in self.coefficients])
        flags: Array = (owners == np.arange(len(self.parameters))[:, None]).astype(float)
        return flags

    @property
    def spreads(self) -> slice:
        """Where the spreads' entries stand in φ."""
        return slice(len(self.means), len(self.means) + len(self.random))

    @property
    def size(self) -> int:
        """The length of φ."""
        return int(self.spreads.stop + len(self._below_diagonal[0]))

    def design(self, data: Dataset) -> CovariateRows:
        """Lay out the covariates of any trials, which need not be those that the structure was made from."""
        individual = individual_of_trials(data)
        n_parameters = len(self.parameters)
        between = np.zeros((individual.max() + 1, len(self.coefficients), len(self.means)))
        between[:, range(n_parameters), range(n_parameters)] = 1
        within = np.ones((len(data), len(self.coefficients)))
        columns = [column for _, own in self.covariates for column in own.values(data).T]
        for number, column in enumerate(columns, start=n_parameters):
            entry = self.means[number]
            standardised = (column - self.centres[number]) * entry.scale / self.unit[entry.parameter]
            own_means = _mean_of_each(individual, standardised)
            between[:, entry.parameter, number] = own_means
            if entry.is_within:
                slope = self.coefficients.index(entry)
                between[:, slope, number] = 1
                within[:, slope] = standardised - own_means[individual]
        return CovariateRows(individual, between, within)

    def natural(self, standardised: Array) -> Array:
        """Turn (…, P, K) values of Z·η into the parameters' own values."""
        values: Array = self.origin[:, None] + self.unit[:, None] * standardised
        for number, parameter in enumerate(self.parameters):
            values[..., number, :] = from_link(parameter, values[..., number, :])
        return values

    def prior(self, between: Array, phi: Array) -> Prior:
        """Give the population at φ, for individuals with these (N, C, F) values of X."""
        loadings = np.zeros((len(self.coefficients), len(self.random)))
        loadings[self.random] = decode_spread(phi[self.spreads])[:, None] * self.correlation_root(phi)
        return Prior(between @ phi[: len(self.means), None], loadings)

    def correlation_root(self, phi: Array) -> Array:
        """Give the Cholesky factor of the correlations. Scaling rows to length 1 makes any entries valid."""
        root = np.eye(len(self.random))
        root[self._below_diagonal] = phi[self.spreads.stop :]
        scaled: Array = root / np.linalg.norm(root, axis=1, keepdims=True)
        return scaled

    def loading_slopes(self, phi: Array) -> Array:
        """Give the derivative of Λ in each entry of φ after β, as (entries, C, R)."""
        root = self.correlation_root(phi)
        spread = decode_spread(phi[self.spreads])
        slopes = np.zeros((self.size - len(self.means), len(self.coefficients), len(self.random)))
        slopes[np.arange(len(spread)), self.random] = root / encoding_slope(spread)[:, None]
        for number, (row, column) in enumerate(zip(*self._below_diagonal, strict=True), start=len(spread)):
            turn = np.eye(len(spread))[column] - root[row] * root[row, column]
            slopes[number, self.random[row]] = spread[row] * root[row, row] * turn
        return slopes

    @cached_property
    def _below_diagonal(self) -> tuple[Array, Array]:
        rows, columns = np.tril_indices(len(self.random) if self.is_correlated else 0, k=-1)
        return rows, columns


def decode_spread(entry: ArrayLike) -> Array:
    """Give the spread for an entry of φ, which is nearly the variance if small, and nearly the spread if large.

    Near 0 the likelihood is straight in the variance. Far from it, a mean and its spread tend to grow in proportion.
    """
    entry = np.maximum(entry, 0)
    return np.asarray(np.sqrt(entry * (1 + entry)))


def encode_spread(spread: ArrayLike) -> Array:
    """Give the entry of φ for a spread."""
    return np.asarray(np.hypot(spread, 0.5) - 0.5)


def encoding_slope(spread: ArrayLike) -> Array:
    """Give the derivative of `encode_spread`."""
    return np.asarray(spread / np.hypot(spread, 0.5))


def individual_of_trials(data: Dataset) -> Array:
    """Number each trial's individual. Trials that name nobody count as one individual's."""
    return np.zeros(len(data), int) if data.individuals is None else data.individuals.of_trial


def names_of_individuals(data: Dataset) -> tuple[str, ...]:
    """Name the individuals, in the order of their numbers."""
    return ("",) if data.individuals is None else tuple(data.individuals.names.tolist())


def _coefficients(means: Sequence[Meaning]) -> tuple[Meaning, ...]:
    return tuple(entry for entry in means if entry.term is None or entry.is_within)


def _random_coefficients(parameters: Sequence[Parameter], coefficients: Sequence[Meaning]) -> list[int]:
    """Let individuals differ in their slopes too, or an effect's interval would be too narrow wherever they do."""
    return [
        number for number, entry in enumerate(coefficients) if varies_between_individuals(parameters[entry.parameter])
    ]


def _mean_of_each(individual: Array, values: Array) -> Array:
    means: Array = np.bincount(individual, values) / np.bincount(individual)
    return means
