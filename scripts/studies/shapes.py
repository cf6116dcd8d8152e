"""How often the model comparison picks the shape of discounting that made the data."""

from functools import partial

import numpy as np

import irl
from forage_envs.worlds.foraging import foraging_alone
from forage_envs.worlds.platforms import Z_ARRAY, polygon
from irl.studies.parallel import run_all
from scripts.figures import markdown, publish

SHAPES = {
    "exponential": {"discount": 0.75},
    "present_biased": {"discount": 0.95, "present_bias": 0.5},
    "hyperbolic": {"discount": 0.55},
    "elapsed": {"discount": 0.93},
}
# Rich and poor food at unequal distances make delays matter. Equal food on a regular array does not.
DESIGNS = {
    "Z with mixed food, 2,000 trials": (Z_ARRAY.with_food([1, 0.1, 0.1, 0.1, 0.1, 2]), 2000),
    "Square with equal food, 30 trials": (polygon(4), 30),
}


def replicate(array, n, shape, seed):
    model = foraging_alone(array, speed=1, handling=1).model
    data = irl.simulate(
        model, {"food": 6, "distance": 0.65} | SHAPES[shape], n, seed=seed, discounting=shape, max_steps=100
    )
    ranking = irl.compare_models([(model, data)], list(SHAPES), workers=1)
    contenders = [one.name for one in ranking.contenders]
    return ranking.best.name == shape, shape in contenders, len(contenders) > 1


if __name__ == "__main__":
    rows = []
    for name, design in DESIGNS.items():
        for shape in SHAPES:
            rates = np.mean(run_all(partial(replicate, *design, shape), range(50), shape, -1), axis=0)
            rows.append([name, shape, *(f"{rate:.0%}" for rate in rates)])
    publish(
        "models",
        "shapes",
        markdown(("Design", "True shape", "Picked", "Among the contenders", "Said it cannot tell"), rows),
    )
