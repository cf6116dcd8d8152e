"""Simulated animals that depart from the plain model, each with a true discount of 0.5."""

from functools import partial

import numpy as np

import irl
from forage_envs.worlds.foraging import foraging_alone
from forage_envs.worlds.gridworld import gridworld

DISCOUNT = 0.5
FORAGER = {"food": 8, "distance": 1.2, "discount": DISCOUNT}
AGENT = {"goal": 10, "discount": DISCOUNT}
Z = foraging_alone("z").model
GRID = gridworld().model
CERTAIN_GRID = gridworld(success=1).model


def foragers(seed, n=600, **terms):
    return Z, irl.simulate(Z, FORAGER | terms, n, seed=seed)


def cut_short(seed, share):
    """Foragers, a share of whose trials is cut at a uniformly random move. That is no constant rate."""
    _, trials = foragers(seed)
    rng = np.random.default_rng([seed, 1])
    kept = np.where(rng.random(len(trials)) < share, rng.integers(trials.lengths), trials.lengths)
    return Z, trials.only(trials.step < kept[trials.trial])


def soft_agents(seed, **terms):
    return GRID, irl.simulate(GRID, AGENT | terms, 200, seed=seed, max_steps=50)


def optimal_agents(seed, random_share, grid=GRID):
    policy = (1 - random_share) * irl.policy(grid, AGENT, optimal=True) + random_share / grid.n_actions
    return grid, irl.rollout(grid, policy, 200, seed=seed, max_steps=50)


def _sweep(title, simulate, name, values):
    return {f"{title} {value}": partial(simulate, **{name: value}) for value in values}


SAMPLES = {
    "Z, as the model has it": foragers,
    **_sweep("Z, a stay cost of", foragers, "stay", (8, 7, 6, 4, 2, 0)),
    **_sweep("Z, leaving worth", foragers, "leave", (-8, -6, -4, 0, 3, 5)),
    **_sweep("Z, lapses at", foragers, "lapse", (0.001, 0.01, 0.2)),
    **_sweep("Z, share cut at random", cut_short, "share", (0.05, 0.3, 1)),
    "Z, leaving worth 2 and interruption at 0.05": partial(foragers, leave=2, interruption=0.05),
    "Z, all four": partial(foragers, stay=3, leave=2, interruption=0.02, lapse=0.02),
    "Grid, as the model has it": soft_agents,
    **_sweep("Grid, lapses at", soft_agents, "lapse", (0.01, 0.02, 0.04, 0.1, 0.4)),
    **_sweep("Grid, optimal, random moves at", optimal_agents, "random_share", (0, 0.01, 0.05, 0.2, 0.5)),
    "The same at 0.2, with `success=1`": partial(optimal_agents, random_share=0.2, grid=CERTAIN_GRID),
}
