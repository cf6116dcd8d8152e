"""The error in the discount, on soft-optimal demonstrations: our fit, its limit, and the published procedures."""

from functools import partial
from itertools import product

import gymnasium as gym
import numpy as np

import irl
from irl import published
from irl.studies.parallel import run_all
from scripts.figures import markdown, publish

# World: settings, weights, trials, most steps.
WORLDS = {
    "ForagingAlone": ({}, {"food": 4, "distance": 0.65}, 753, 20),
    "ForagingCompetition": ({"competitor": "level0"}, {"food": 4, "distance": 0.33}, 753, 10),
    "GridWorld": ({}, {"goal": 10}, 200, 50),
    "ObjectWorld": ({}, {"near_both": 1, "near_first_only": -1}, 200, 50),
    "MountainCar": ({"start": "anywhere"}, {"step": 5}, 200, 50),
}
DISCOUNTS, SEEDS, TUNING_SEEDS = (0.3, 0.6, 0.9), range(100), range(5000, 5003)
OUR_SEEDS = range(1000)  # with 100, an RMSE is itself uncertain by 7%
RATES = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3)
PROCEDURES = {
    "Vanilla": lambda *given, rate, **more: published.vanilla_ascent(*given, rates=rate, **more),
    "Exact": lambda *given, rate, **more: published.vanilla_ascent(*given, gradient="exact", rates=rate, **more),
    "Iterative": lambda *given, rate, **more: published.iterative_ascent(*given, rates=rate, **more),
    "Random": lambda *given, rate, **more: published.random_search(*given, ranges=around(given[0]), **more),
    "Giwa–Lee": partial(published.giwa_lee_ascent, iterations=100),
}


def around(model):
    """The thesis's ranges for foraging; elsewhere, from 0 to twice the true weight, which flatters the search."""
    others = {name: weight for _, weights, *_ in list(WORLDS.values())[2:] for name, weight in weights.items()}
    return {name: sorted((0, 2 * others[name])) for name in model.feature_names if name in others}


def model_of(world):
    return gym.make(f"forage_envs:forage/{world}-v0", **WORLDS[world][0]).unwrapped.model


def demonstrations(world, discount, seed):
    _, weights, n, steps = WORLDS[world]
    return irl.simulate(
        model_of(world), weights | {"discount": discount}, n, seed=[seed, int(100 * discount)], max_steps=steps
    )


def tuning_error(world, name, rate):
    cases = [(discount, seed) for discount in DISCOUNTS for seed in TUNING_SEEDS]
    runs = [PROCEDURES[name](model_of(world), demonstrations(world, *case), rate=rate, seed=case[1]) for case in cases]
    return np.mean([(run["discount"] - discount) ** 2 for run, (discount, _) in zip(runs, cases, strict=True)])


def tuned_rate(world, name):
    """The best rate on separate seeds. None stands for the thesis's own, which compete too."""
    if name == "Random":
        return None
    options = RATES if name == "Giwa–Lee" else (None, *RATES)
    return options[np.argmin(run_all(partial(tuning_error, world, name), options, f"Tuning {name} on {world}", -1))]


def replicate(world, discount, rates, seed):
    model, data = model_of(world), demonstrations(world, discount, seed)
    runs = [procedure(model, data, rate=rates[name], seed=seed) for name, procedure in PROCEDURES.items()]
    return [result["discount"] - discount for result in (irl.fit(model, data, intervals=False), *runs)]


def replicate_ours(world, discount, seed):
    model, data = model_of(world), demonstrations(world, discount, seed)
    at_truth = (
        irl.Planner().bind(irl.Dataset([(model, data)])).objective()(np.array([*WORLDS[world][1].values(), discount]))
    )
    return irl.fit(model, data, intervals=False)["discount"] - discount, at_truth.information


def against_the_limit():
    rows = []
    for world, discount in product(WORLDS, DISCOUNTS):
        misses, information = zip(*run_all(partial(replicate_ours, world, discount), OUR_SEEDS, world, -1), strict=True)
        error, limit = np.sqrt(np.mean(np.square(misses))), np.sqrt(np.linalg.inv(np.mean(information, axis=0))[-1, -1])
        rows.append([world, discount, f"{limit:.4f}", f"{error:.4f}", f"{error / limit:.2f}" * bool(limit < 0.05)])
    publish(
        "replication",
        "limit",
        markdown(("World", "Discount", "Limit", "RMSE", "Ratio, where the limit is under 0.05"), rows),
    )


def against_the_papers():
    rows, errors, tuned = [], [], []
    for world in WORLDS:
        rates = {name: tuned_rate(world, name) for name in PROCEDURES}
        tuned.append([world, *(rate or "as published" for rate in rates.values())])
        for discount in DISCOUNTS:
            misses = run_all(partial(replicate, world, discount, rates), SEEDS, world, -1)
            errors.append(np.sqrt(np.mean(np.square(misses), axis=0)))
            rows.append([world, discount, *(f"{error:.4f}" for error in errors[-1])])
    means, best_each = np.mean(errors, axis=0), np.mean(np.min(np.array(errors)[:, 1:], axis=1))
    table = markdown(
        ("World", "Discount", "`irl.fit`", *PROCEDURES), [*rows, ["Mean", "", *(f"{m:.4f}" for m in means)]]
    )
    summary = (
        f"Our mean error is {means[0] / means[1:].min():.2f} of the best procedure's, "
        f"and {means[0] / best_each:.2f} of the best picked afresh for each row. The tuned learning rates:"
    )
    publish("replication", "recovery", f"{table}\n\n{summary}\n\n{markdown(('World', *PROCEDURES), tuned)}")


if __name__ == "__main__":
    against_the_limit()
    against_the_papers()
