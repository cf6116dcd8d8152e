"""Simulated groups of unlike animals on the pentagon."""

import numpy as np

import irl
from forage_envs.worlds.foraging import foraging_alone

PENTAGON = foraging_alone().model


def population(sizes, discounts, seed, prefix=""):
    """Each animal draws its discount from the range, and its weights with a spread of 20%."""
    rng, parts = np.random.default_rng(seed), []
    for i, n in enumerate(sizes):
        food, distance = np.array([4, 0.65]) * rng.lognormal(0, 0.2, 2)
        params = {"food": food, "distance": distance, "discount": rng.uniform(*discounts)}
        parts.append(irl.simulate(PENTAGON, params, n, seed=rng, max_steps=200).named([f"{prefix}{i}"] * n))
    return irl.Trajectories.join(parts)
