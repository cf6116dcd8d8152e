"""Whether the range that a fit prints holds the true discount, for simulated demonstrations without noise."""

from functools import partial

import gymnasium as gym
import numpy as np

import irl
from forage_envs import TabularModel, from_gymnasium
from irl.studies.parallel import run_all
from scripts.figures import markdown, publish

DISCOUNTS = (0.2, 0.5, 0.8, 0.95)
SEEDS = range(3)


def ours(name, **settings):
    env = gym.make(f"forage/{name}-v0", **settings).unwrapped
    return env.model, dict(env.weights)


def toy_text(name, **settings):
    latest = max(key for key in gym.registry if key.startswith(f"{name}-v"))
    model: TabularModel = from_gymnasium(gym.make(latest, **settings))
    return model, dict.fromkeys(model.feature_names, 1.0)


WORLDS = {
    "GridWorld": partial(ours, "GridWorld"),
    "GridWorld, `success=1`": partial(ours, "GridWorld", success=1),
    "GridWorld, dense": partial(ours, "GridWorld", reward="dense"),
    "GridWorld, dense, `success=1`": partial(ours, "GridWorld", reward="dense", success=1),
    "GridWorld, 9×9": partial(ours, "GridWorld", size=9),
    "ObjectWorld": partial(ours, "ObjectWorld"),
    "MountainCar": partial(ours, "MountainCar"),
    "Pentagon": partial(ours, "ForagingAlone"),
    "Pentagon, `stay_cost=10`": partial(ours, "ForagingAlone", stay_cost=10),
    "Z": partial(ours, "ForagingAlone", array="z"),
    "Z, leaving": partial(ours, "ForagingAlone", array="z", leave=True),
    "Z, turning": partial(ours, "ForagingAlone", array="z", features=["food", "distance", "turn"]),
    "Competition, one role": partial(ours, "ForagingCompetition"),
    "Taxi": partial(toy_text, "Taxi"),
    "FrozenLake": partial(toy_text, "FrozenLake"),
    "FrozenLake, not slippery": partial(toy_text, "FrozenLake", is_slippery=False),
    "CliffWalking": partial(toy_text, "CliffWalking"),
}


def world(name):
    return WORLDS[name]()


def demonstrations(name, discount, seed):
    model, weights = world(name)
    return model, irl.simulate(model, weights | {"discount": discount}, 100, seed=seed, max_steps=50, optimal=True)


def row(name):
    cases = [(discount, seed) for discount in DISCOUNTS for seed in SEEDS]
    truths = np.array([discount for discount, _ in cases])
    cells = [name]
    for plain in (True, False):
        low, high = np.transpose(
            [irl.fit(*demonstrations(name, *case), plain=plain).intervals["discount"] for case in cases]
        )
        cells.append(f"{np.sum((low <= truths) & (truths <= high))} of {len(cases)}")
    example = cases.index((0.8, 0))
    return [*cells, f"{low[example]:.3f} to {high[example]:.3f}"]


if __name__ == "__main__":
    header = "World", "Held, plain", "Held, default", "Its range for a true 0.8"
    publish("defaults", "noise-free", markdown(header, run_all(row, WORLDS, "Fitting", -1)))
