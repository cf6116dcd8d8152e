"""Households' choices among electricity suppliers (Revelt and Train), as one-step trials: a mixed logit."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import optimize, sparse, special, stats

import irl
from forage_envs import TabularModel

FEATURES = ["pf", "cl", "loc", "wk", "tod", "seas"]
N_OPTIONS = 4
MIXED_LOGIT = {"fixed": {"discount": 0}, "plain": True, "population": True}


def read_choices(folder):
    """Give the (choices, options, features) on offer, the option that was taken, and the household that took it."""
    sheet = pd.read_csv(Path(folder, "electricity", "electricity_long.csv"))
    features = sheet[FEATURES].to_numpy(float).reshape(-1, N_OPTIONS, len(FEATURES))
    chosen = sheet["choice"].to_numpy().reshape(-1, N_OPTIONS).argmax(axis=1)
    return features, chosen, sheet["id"].to_numpy()[::N_OPTIONS]


def as_dataset(features, chosen, individuals):
    """Make each choice a state of its own, from which every option leads to the end."""
    end = len(features)
    n_rows = (end + 1) * N_OPTIONS
    transitions = sparse.csr_array((np.ones(n_rows), (np.arange(n_rows), np.full(n_rows, end))))
    with_end = np.concatenate([features, np.zeros_like(features[:1])])
    task = TabularModel(transitions, with_end, FEATURES, terminal=np.arange(end + 1) == end)
    return irl.Dataset([(task, irl.Trajectories(np.arange(end)[:, None], chosen[:, None], individuals))])


def log_likelihood(features, chosen, individuals, means, spreads, n_points=2**14):
    """Score any estimates by one rule that shares no code with either fit: Student's t points round each mode."""
    uniform = stats.qmc.Sobol(len(means), rng=0).random(n_points)
    points = stats.t.ppf(uniform, df=7)
    log_proposal = stats.t.logpdf(points, df=7).sum(axis=1)
    total = 0.0
    for individual in np.unique(individuals):
        own = individuals == individual

        def log_integrand(z, own=own):
            log_p = special.log_softmax(features[own] @ (means + spreads * np.atleast_2d(z)).T, axis=1)
            return log_p[np.arange(own.sum()), chosen[own]].sum(axis=0) + stats.norm.logpdf(z).sum(axis=-1)

        mode = optimize.minimize(lambda z: -log_integrand(z)[0], np.zeros(len(means)))
        root = np.linalg.cholesky(mode.hess_inv)
        log_weights = log_integrand(mode.x + points @ root.T) - log_proposal + np.log(root.diagonal()).sum()
        total += special.logsumexp(log_weights) - np.log(n_points)
    return total
