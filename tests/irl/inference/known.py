"""Likelihoods whose answers are known, and oracles that share no code with the search. All data are simulated."""

import math
from typing import NamedTuple

import numpy as np
from scipy import optimize, special, stats

from irl.inference.dependence import Clusters, Scores
from irl.inference.estimation import estimate
from irl.inference.evaluation import IMPOSSIBLE, ChoiceEvaluation, Evaluation
from irl.inference.space import Space

Z = stats.norm.ppf(0.975)
CUTOFF = Z**2 / 2
EVERYTHING = (-math.inf, math.inf)


class Parameter(NamedTuple):
    start: float = 0.0
    lower: float = -math.inf
    upper: float = math.inf
    free: bool = True
    scanned: bool = False


WEIGHT = Parameter()
SCANNED = Parameter(0.5, 0.0, 1.0, scanned=True)
POSITIVE = Parameter(1.0, 0.0, math.inf)
PROPORTION = Parameter(0.5, 0.0, 1.0)


def space_of(*parameters):
    start, lower, upper, free, scanned = zip(*parameters, strict=True)
    return Space(
        np.array(start, float), np.array(lower, float), np.array(upper, float), np.array(free), np.array(scanned)
    )


class Watched:
    """An objective that counts its calls, refuses any outside the bounds, and hands out read-only arrays."""

    def __init__(self, objective, space):
        self.objective = objective
        self.space = space
        self.calls = 0

    def __call__(self, theta):
        self.calls += 1
        inside = (self.space.lower <= theta) & (theta <= self.space.upper)
        assert np.where(self.space.free, inside, theta == self.space.start).all(), theta
        evaluation = self.objective(theta)
        for value in vars(evaluation).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False
        return evaluation


def fit(objective, *parameters, **options):
    """Estimate and, unless told otherwise, profile every free parameter."""
    space = space_of(*parameters)
    options.setdefault("profiled", np.flatnonzero(space.free).tolist())
    return estimate(Watched(objective, space), space, **options)


def interval(result, index=0):
    (only_piece,) = result.pieces[index]
    return only_piece


def binomial(successes, trials):
    """θ holds the chance of success in each group. The cells are the groups' successes, then their failures."""
    successes = np.atleast_1d(successes).astype(float)
    trials = np.broadcast_to(trials, successes.shape).astype(float)

    def evaluate(theta):
        chances = np.concatenate([theta, 1 - theta])
        possible = chances > 0
        log_p = np.log(chances, out=np.full(len(chances), IMPOSSIBLE), where=possible)
        inverse = np.divide(1, chances, out=np.zeros(len(chances)), where=possible)
        slopes = np.hstack([np.eye(len(theta)), -np.eye(len(theta))]) * inverse
        return ChoiceEvaluation(log_p, slopes, np.concatenate([successes, trials - successes]), np.tile(trials, 2))

    return evaluate


def binary_choices(log_odds, successes, trials):
    """`log_odds(θ)` gives each situation's log-odds of success, and their (P, N) derivatives."""
    successes = np.asarray(successes, float)
    trials = np.broadcast_to(trials, successes.shape).astype(float)

    def evaluate(theta):
        odds, slopes = log_odds(theta)
        log_p = special.log_expit(np.concatenate([odds, -odds]))
        slopes = np.hstack([slopes * special.expit(-odds), -slopes * special.expit(odds)])
        return ChoiceEvaluation(log_p, slopes, np.concatenate([successes, trials - successes]), np.tile(trials, 2))

    return evaluate


def logistic(predictors, successes, trials=1):
    predictors = np.asarray(predictors, float)
    return binary_choices(lambda theta: (predictors @ theta, predictors.T), successes, trials)


def simulated_regression(seed, n=80, n_weights=3):
    """Correlated predictors, and an outcome for each row."""
    rng = np.random.default_rng(seed)
    predictors = rng.normal(size=(n, n_weights)) + rng.normal(size=(n, 1))
    return predictors, rng.random(n) < special.expit(predictors @ rng.normal(0, 0.5, n_weights))


def quadratic(centre, information):
    centre = np.atleast_1d(centre).astype(float)
    information = np.atleast_2d(information).astype(float)

    def evaluate(theta):
        gradient = information @ (centre - theta)
        return Evaluation(-float((centre - theta) @ gradient) / 2, gradient, information)

    return evaluate


def poisson(events, exposure):
    """θ is the rate. The information is the observed one, which is finite wherever the likelihood is."""

    def evaluate(theta):
        (rate,) = theta
        if not events:
            return Evaluation(-exposure * rate, np.array([-exposure], float), np.zeros((1, 1)))
        if rate == 0:
            return Evaluation(-math.inf, np.array([math.inf]), np.array([[math.inf]]))
        value = events * math.log(rate) - exposure * rate
        return Evaluation(value, np.array([events / rate - exposure]), np.array([[events / rate**2]]))

    return evaluate


def peaked(*peaks):
    """The log of a sum of bells in one parameter. Each peak is (position, log-height, standard deviation)."""
    positions, heights, widths = np.array(peaks, float).T

    def evaluate(theta):
        logs = heights - ((theta[0] - positions) / widths) ** 2 / 2
        shares = special.softmax(logs)
        slope = shares @ ((positions - theta[0]) / widths**2)
        return Evaluation(float(np.logaddexp.reduce(logs)), np.array([slope]), np.array([[shares @ widths**-2]]))

    return evaluate


def brute_maximum(objective, start, bounds=None):
    """The maximum by SciPy, from values alone."""
    result = optimize.minimize(
        lambda theta: -objective(theta).value, start, method="SLSQP", bounds=bounds, options={"ftol": 1e-13}
    )
    return result.x, -result.fun


def brute_profile(objective, start, index, x, bounds=None):
    bounds = list(bounds or [EVERYTHING] * len(start))
    bounds[index] = (x, x)
    return brute_maximum(objective, np.clip(start, *np.transpose(bounds)), bounds)[1]


def solve_shortfall(objective, maximum_at, outside, cutoff=CUTOFF):
    """Where a likelihood in one parameter is `cutoff` below its maximum."""

    def value(x):
        return objective(np.array([x], float)).value

    return optimize.brentq(lambda x: value(maximum_at) - value(x) - cutoff, maximum_at, outside, xtol=1e-14)


class MeansEvaluation(Evaluation):
    def __init__(self, model, theta):
        self.fitted = model.membership @ theta
        misses = model.means - self.fitted
        self.by_cluster = -model.information * misses**2 / 2
        gradient = model.information * misses @ model.membership
        super().__init__(self.by_cluster.sum(), gradient, model.information * model.membership.T @ model.membership)


class GroupMeans(Clusters):
    """Both an objective and its clusters. θ holds each group's mean, and a cluster is known by its own mean."""

    def __init__(self, groups, information):
        self.means = np.concatenate(groups).astype(float)
        self.membership = np.repeat(np.eye(len(groups)), [len(group) for group in groups], axis=0)
        self.information = information

    def __call__(self, theta):
        return MeansEvaluation(self, theta)

    @property
    def count(self):
        return len(self.means)

    def scores(self, low, high):
        return Scores(high.by_cluster - low.by_cluster, self.information * (high.fitted - low.fitted) ** 2)
