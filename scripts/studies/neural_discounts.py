"""What a neural fit says of the discount, as its reward grows more flexible. All data are simulated."""

from functools import partial
from typing import NamedTuple

import numpy as np

import irl
from forage_envs import TabularModel
from forage_envs.worlds.binaryworld import binaryworld
from forage_envs.worlds.foraging import foraging_alone
from forage_envs.worlds.gridworld import gridworld
from forage_envs.worlds.objectworld import objectworld
from irl.studies.parallel import run_all
from scripts.figures import markdown, publish

SEEDS = range(200)
DISCOUNT = 0.8


class Case(NamedTuple):
    true_task: TabularModel
    values: dict
    task: TabularModel  # as the network sees it
    n_trials: int
    steps: int = 20


PENTAGON = foraging_alone().model
OBJECTS, OBJECT_RULE, _ = objectworld()
DISTANCES = objectworld(features="continuous").model
CELLS, CELL_RULE, _ = binaryworld(12)
CASES = {
    "Pentagon": Case(PENTAGON, {"food": 4, "distance": 0.65}, PENTAGON, 750),
    "GridWorld": Case(gridworld().model, {"goal": 10}, gridworld().model, 200),
    "GridWorld, a feature for each cell": Case(gridworld().model, {"goal": 10}, gridworld(features="cells").model, 200),
    "ObjectWorld, continuous": Case(OBJECTS, OBJECT_RULE, DISTANCES, 1000),
    "The same, 20% lapses": Case(OBJECTS, OBJECT_RULE | {"lapse": 0.2}, DISTANCES, 1000),
    "The same, with the fewest decisions that are tried": Case(OBJECTS, OBJECT_RULE, DISTANCES, 110),
    "BinaryWorld, 12×12": Case(CELLS, CELL_RULE, binaryworld(12, features="discrete").model, 1000),
}


def discount(name, seed):
    case = CASES[name]
    data = irl.simulate(
        case.true_task, case.values | {"discount": DISCOUNT}, case.n_trials, seed=seed, max_steps=case.steps
    )
    # The default network's weights play no part in the judgement, so it need not be trained.
    return irl.neural.fit(case.task, data, max_steps=1).parameters["discount"]


def row(name):
    estimates = [one for one in run_all(partial(discount, name), SEEDS, name) if one.is_determined]
    cells = [name, f"{CASES[name].n_trials:,}", f"{len(estimates) / len(SEEDS):.0%}"]
    if not estimates:
        return [*cells, "", "", ""]
    low, high = np.transpose([one.interval for one in estimates])
    covered = np.mean((low <= DISCOUNT) & (high >= DISCOUNT))
    median = np.median([one.value for one in estimates])
    return [*cells, f"{median:.3f}", f"{np.median(high - low):.2f}", f"{covered:.0%}"]


if __name__ == "__main__":
    header = "World", "Trials", "Determined", "Median estimate", "Median width", "Intervals that hold 0.8"
    publish("neural", "neural discounts", markdown(header, list(map(row, CASES))))
