"""Whole ridge fits, with their statuses, beside one run of SciPy's L-BFGS-B on our own gradient."""

from functools import partial

import numpy as np
from scipy import optimize

import irl
from forage_envs.worlds.gridworld import gridworld
from forage_envs.worlds.objectworld import objectworld
from irl.parameters.parameter import HIGHEST_DISCOUNT
from scripts.benchmark.measure import Row, require_same, seconds

_STRENGTH = 1.0


def rows():
    for name, (model, data) in (
        ("ObjectWorld, 200 trials", _objectworld(200, n_objects=12)),
        ("ObjectWorld, 30 trials", _objectworld(30, n_objects=20, n_colours=3)),
        ("a reward for each cell", _cells()),
    ):
        ours = partial(irl.fit, model, data, ridge=_STRENGTH)
        theirs = partial(lbfgs, model, data, _STRENGTH)
        our_loss = penalised_loss(model, ours())
        require_same("The penalised loss", our_loss, min(our_loss, theirs().fun), 0.01)  # L-BFGS-B may stop short
        work = f"Ridge fit, {name}, {len(model.feature_names)} weights"
        yield Row(work, seconds(ours, least=1), "L-BFGS-B", seconds(theirs, least=1), within=1)


def penalised_loss(model, fit):
    weights = model.weight_vector(fit)
    return fit.ridge * weights @ weights / 2 - fit.log_likelihood


def lbfgs(model, data, strength, discount=0.5):
    """Minimise the penalised loss from weights of 0. The result's `x` holds the weights and then the discount."""
    log_likelihood = irl.differentiate(model, data)
    names = [*model.feature_names, "discount"]

    def loss(values):
        value, slopes = log_likelihood(dict(zip(names, values, strict=True)))
        weights = np.append(values[:-1], 0)
        return strength * weights @ weights / 2 - value, strength * weights - [slopes[name] for name in names]

    n_weights = len(model.feature_names)
    bounds = [(None, None)] * n_weights + [(0, HIGHEST_DISCOUNT)]
    return optimize.minimize(loss, [0] * n_weights + [discount], jac=True, method="L-BFGS-B", bounds=bounds)


def _objectworld(n_trials, **layout):
    truth = {"near_both": 3, "near_first_only": -3, "discount": 0.9}
    data = irl.simulate(objectworld(32, **layout).model, truth, n_trials, seed=0, max_steps=8)
    return objectworld(32, features="discrete", **layout).model, data


def _cells():
    data = irl.simulate(gridworld(9).model, {"goal": 2, "discount": 0.9}, 100, seed=0, max_steps=20)
    return gridworld(9, features="cells").model, data
