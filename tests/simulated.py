"""Simulated samples of individuals, made through the public API alone."""

import numpy as np

import irl


def individuals(model, truths, n_trials, seed=0):
    """One named individual for each set of parameters. `n_trials` is one count for all, or a count for each."""
    states, actions, names = [], [], []
    counts = np.broadcast_to(n_trials, len(truths))
    for number, (truth, count) in enumerate(zip(truths, counts, strict=True)):
        data = irl.simulate(model, truth, int(count), seed=[seed, number], max_steps=30)
        states += data.states
        actions += data.actions
        names += [f"sim{seed}-{number}"] * len(data)
    return irl.Trajectories(states, actions, names)


def unlike_foragers(count, lowest_discount=0.3, highest_discount=0.9):
    """The parameters of foragers who differ in every respect."""
    discounts = np.linspace(lowest_discount, highest_discount, count)
    foods = np.resize([3, 5, 4], count)
    distances = np.resize([0.45, 0.85], count)
    return [
        {"food": food, "distance": distance, "discount": discount}
        for food, distance, discount in zip(foods, distances, discounts, strict=True)
    ]


def unnamed(data):
    """The same trials, with nothing to say who ran them."""
    return irl.Trajectories(data.states, data.actions)
