"""The marginal likelihood and all that rests on it, against sums over a fine grid of exact plans."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special, stats

import irl
from forage_envs.worlds.foraging import foraging_alone
from irl.parameters.parameter import HIGHEST_DISCOUNT
from irl.population.calibration import MeanCalibration, SpreadCalibration, p_on_bounds
from irl.population.covariates import Covariates, Formula
from irl.population.polynomials import Monomials
from irl.population.problem import Problem, Specification

PENTAGON = foraging_alone().model
Z_ARRAY = foraging_alone("z").model
LOGITS = np.linspace(-14, 10, 481)
DISCOUNTS = HIGHEST_DISCOUNT * special.expit(LOGITS)


class Grid:
    """Individuals that differ only in the discount."""

    def __init__(self, task, trials, fixed):
        self.data = irl.Dataset([(task, trials)])
        policies = np.array([irl.policy(task, fixed | {"discount": discount}) for discount in DISCOUNTS])
        self.log_p = np.log(policies[:, trials.state, trials.action])
        self.owner = self.data.individuals.of_trial[trials.trial]
        self.names = self.data.individuals.names
        self.by_individual = np.array([self.log_p[:, self.owner == i].sum(axis=1) for i in range(len(self.names))])

    def terms(self, mean, spread):
        return self.by_individual + special.log_softmax(-(((LOGITS - mean) / spread) ** 2) / 2)

    def value(self, mean, spread):
        return special.logsumexp(self.terms(mean, spread), axis=1).sum()

    def weights(self, mean, spread):
        return special.softmax(self.terms(mean, spread), axis=1)

    def best(self, function, low, high):
        return -optimize.minimize_scalar(lambda x: -function(x), bounds=(low, high)).fun


def logit(discount):
    return special.logit(discount / HIGHEST_DISCOUNT)


@cache
def fitted(case):
    task, fixed = {
        "pentagon": (PENTAGON, {"food": 4, "distance": 0.65}),
        "z, with lapses": (Z_ARRAY, {"food": 12, "distance": 1.8, "lapse": 0.03}),
    }[case]
    counts = [2, 5, 10, 10, 20, 20, 40, 40, 80, 200]
    trials = irl.simulate(task, fixed | {"discount": 0.5}, counts, individuals=10, spread={"discount": 0.9}, seed=1)
    grid = Grid(task, trials, fixed)
    return irl.fit(grid.data, fixed=fixed), grid


CASES = pytest.mark.parametrize("case", ["pentagon", "z, with lapses"])


@CASES
def test_the_estimate_is_the_maximum_of_the_exact_integral(case):
    fit, grid = fitted(case)
    at_estimate = grid.value(logit(fit["discount"]), fit.spread["discount"])
    maximum = -optimize.minimize(lambda x: -grid.value(*x), [0, 1], method="Nelder-Mead").fun
    assert fit.converged
    assert fit.log_likelihood == pytest.approx(at_estimate, abs=0.15)
    assert at_estimate == pytest.approx(maximum, abs=0.02)


@CASES
def test_the_exact_profiles_meet_their_cutoffs_at_the_intervals_ends(case):
    fit, grid = fitted(case)
    top = grid.value(logit(fit["discount"]), fit.spread["discount"])
    for end in fit.intervals["discount"]:
        shortfall = top - grid.best(lambda spread, end=end: grid.value(logit(end), spread), 0.1, 4)
        assert shortfall == pytest.approx(fit.profiles["discount"].cutoff, abs=0.2)
    for end, level in zip(fit.variation.spreads[0].interval, (0.975, 0.025), strict=True):
        ratio = stats.chi2.ppf(level, 9) / 10
        shortfall = top - grid.best(lambda mean, end=end: grid.value(mean, end), -3, 3)
        assert shortfall == pytest.approx(5 * (ratio - 1 - np.log(ratio)), abs=0.3)


@CASES
def test_individuals_and_predictions_are_those_of_the_exact_conditional_distributions(case):
    fit, grid = fitted(case)
    weights = grid.weights(logit(fit["discount"]), fit.spread["discount"])
    for name, own in zip(grid.names, weights, strict=True):
        row = fit.variation.individuals[name].values["discount"]
        below, at, above = np.interp([row.interval[0], row.value, row.interval[1]], DISCOUNTS, own.cumsum() - own / 2)
        assert at == pytest.approx(0.5, abs=0.06)
        assert 0.92 < above - below < 0.998
    expected = (weights[grid.owner] * np.exp(grid.log_p.T)).sum(axis=1)
    assert fit.predictions()["probability"].to_numpy() == pytest.approx(expected, abs=0.02)


def test_new_trials_are_scored_from_a_known_individual_or_else_from_the_population():
    from irl.fitting.scoring import trial_scores

    fit, grid = fitted("pentagon")
    fixed = {"food": 4, "distance": 0.65}
    new = irl.simulate(PENTAGON, fixed | {"discount": 0.8}, 6, seed=5).named(["sim10"] * 3 + ["stranger"] * 3)
    log_p = Grid(PENTAGON, new, fixed).log_p
    mean, spread = logit(fit["discount"]), fit.spread["discount"]
    known = grid.weights(mean, spread)[list(grid.names).index("sim10")]
    unknown = special.softmax(-(((LOGITS - mean) / spread) ** 2) / 2)
    expected = [
        np.log(np.exp(log_p[:, new.trial == trial].sum(axis=1)) @ (known if trial < 3 else unknown))
        for trial in range(6)
    ]
    assert trial_scores(fit, irl.Dataset([(PENTAGON, new)])) == pytest.approx(expected, abs=0.05)


def test_a_formula_without_a_population_gives_the_exact_likelihood_of_its_values():
    day = np.tile(np.arange(10), 30)
    parts = [
        irl.simulate(PENTAGON, {"food": 4, "distance": 0.4 + 0.05 * d, "discount": 0.6}, 1, seed=[0, i])
        for i, d in enumerate(day)
    ]
    data = irl.Dataset([(PENTAGON, irl.Trajectories.join(parts))], columns=pd.DataFrame({"day": day}))

    def exact(x):
        values = ({"food": x[0], "distance": x[1] + x[2] * (d - 4.5), "discount": x[3]} for d in range(10))
        return sum(irl.log_likelihood(data[day == d], own) for d, own in enumerate(values))

    fit = irl.fit(data, vary=["distance ~ day"], plain=True)
    (effect,) = fit.variation.effects
    estimate = [fit["food"], fit["distance"], effect.value, fit["discount"]]
    assert not fit.is_population
    assert fit.log_likelihood == pytest.approx(exact(estimate), abs=0.1)
    assert (
        exact(estimate)
        > -optimize.minimize(lambda x: -exact(x), estimate, method="Nelder-Mead", options={"maxfev": 60}).fun - 0.02
    )
    assert effect.p_value < 0.001 and effect.value == pytest.approx(0.05, abs=0.03)


def test_the_gradient_is_exact_with_correlations_slopes_and_two_mixtures():
    truth = {"food": 4, "distance": 0.65, "discount": 0.6, "lapse": 0.05, "leave": 1, "interruption": 0.03}
    trials = irl.simulate(PENTAGON, truth, 240, individuals=16, spread={"discount": 0.7, "food": 0.5}, seed=0)
    data = irl.Dataset([(PENTAGON, trials)], columns=pd.DataFrame({"wet": np.arange(240) % 2}))
    model = irl.fit(data, fixed=truth, population=False, intervals=False).model
    likelihood = model.bind(data)
    values = {parameter: truth[parameter.name] for parameter in likelihood.parameters}
    covariates = Covariates.learn(Formula.parse("x ~ wet"), data)
    varied = [(parameter, covariates) for parameter in values if parameter.name in ("discount", "lapse")]
    problem = Problem.around(Specification(model, data, likelihood, {}, varied, True, True), values)
    optimum = problem.climb()
    objective = optimum.approximation.marginal
    phi = optimum.phi + 0.1
    steps = 0.004 * np.eye(len(phi))
    differences = [(objective(phi + step).value - objective(phi - step).value) / 0.008 for step in steps]
    assert objective(phi).gradient == pytest.approx(differences, abs=0.05, rel=0.01)


@given(st.lists(st.integers(1, 2), min_size=1, max_size=4), st.integers(2, 6), st.integers(0, 99))
def test_polynomials_have_the_gradient_of_their_values(costs, degree, seed):
    rng = np.random.default_rng(seed)
    monomials = Monomials(np.array(costs), degree)
    x, weights = rng.normal(size=(len(costs), 1)), rng.normal(size=(len(monomials), 1))
    steps = 1e-6 * np.eye(len(costs))
    differences = (weights * (monomials.at(x + steps) - monomials.at(x - steps))).sum(axis=0) / 2e-6
    assert monomials.gradient(monomials.at(x), weights).ravel() == pytest.approx(differences, rel=1e-4, abs=1e-4)


@given(st.integers(3, 40), st.integers(0, 99))
def test_for_known_values_the_calibrations_are_the_t_test_and_the_chi_square_test(n, seed):
    values = np.random.default_rng(seed).normal(0.3, 2, n)

    def log_likelihood(mean, spread):
        return stats.norm.logpdf(values, mean, spread).sum()

    top = log_likelihood(values.mean(), values.std())
    at_zero = top - log_likelihood(0, np.sqrt(np.mean(values**2)))
    assert MeanCalibration(1, n, n - 1).p_value(at_zero) == pytest.approx(stats.ttest_1samp(values, 0).pvalue)
    narrower = 0.8 * values.std()
    shortfall = top - log_likelihood(values.mean(), narrower)
    assert SpreadCalibration(1, n, n - 1).p_value(shortfall) == pytest.approx(stats.chi2.sf(n / 0.64, n - 1))


def test_a_test_on_bounds_rejects_as_often_as_it_says():
    normals = np.random.default_rng(0).normal(size=(4000, 4))
    shortfalls = ((np.maximum(normals[:, :3], 0) ** 2).sum(axis=1) + normals[:, 3] ** 2) / 2
    assert np.mean([p_on_bounds(one, n_on_bounds=3, n_others=1) < 0.05 for one in shortfalls]) == pytest.approx(
        0.05, abs=0.01
    )
