"""The simulated problems that are timed."""

import numpy as np

import irl
from forage_envs.worlds.foraging import foraging_alone
from forage_envs.worlds.gridworld import gridworld

FORAGER = {"food": 4, "distance": 0.65, "discount": 0.8}
RIDGE = {"food": 10.6, "distance": 0.65, "discount": 0.986}
RIVALS = {
    "food": 10,
    "dominant.distance": 0.33,
    "dominant.discount": 0.85,
    "subordinate.distance": 0.65,
    "subordinate.discount": 0.65,
}


def bumpy_grid(side, seed=0, discount=0.9):
    """A slippery grid with 8 Gaussian features of normal weight, and 200 soft-optimal trials of 50 steps."""
    rng, cells = np.random.default_rng(seed), np.moveaxis(np.indices((side, side)), 0, -1) / (side - 1)
    bumps = {f"bump_{k}": np.exp(-((cells - rng.random(2)) ** 2).sum(axis=-1) / (2 * 0.15**2)) for k in range(8)}
    model = gridworld(side, features=bumps).model
    params = dict(zip(bumps, rng.normal(size=8), strict=True)) | {"discount": discount}
    return model, irl.simulate(model, params, 200, seed=seed, max_steps=50), params


def scattered_array(n_platforms, seed=0):
    rng = np.random.default_rng(seed)
    return {f"p{i}": (*rng.uniform(0, 15, 2), 1 if i == 0 else 0.3) for i in range(n_platforms)}


def foraging(array="pentagon", params=FORAGER, n=753):
    model = foraging_alone(array).model
    return model, irl.simulate(model, params, n, seed=0, max_steps=200), params
