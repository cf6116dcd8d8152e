"""How often intervals hold the truth, how often comparisons reject, and how well `plan` predicts."""

from functools import partial

import numpy as np

import irl
from forage_envs.worlds.foraging import foraging_alone
from irl.studies.parallel import run_all
from scripts.figures import markdown, publish
from scripts.studies.populations import PENTAGON, population

SEEDS = range(400)
SETTINGS = {"at 0": (4, 0), "low": (4, 0.3), "middle": (4, 0.6), "high": (4, 0.9), "on the ridge": (10.6, 0.986)}
SIZES = {"40 trials each": [40] * 20, "1 to 250 trials each": np.ceil(250 * 0.7 ** np.arange(20)).astype(int).tolist()}


def covers(data, discount):
    low, high = irl.fit(PENTAGON, data, intervals=["discount"], population=False).intervals["discount"]
    return low <= discount <= high


def alike(food, discount, n, seed):
    params = {"food": food, "distance": 0.65, "discount": discount}
    return covers(irl.simulate(PENTAGON, params, n, seed=[seed, n, int(1000 * discount)]), discount)


def unlike(sizes, pooled, seed):
    data = population(sizes, (0.3, 0.9), seed)
    return covers(data, pooled), covers(data.named(None), pooled)


def rejects(second, seed):
    groups = {
        name: (PENTAGON, population([40] * 20, spread, [seed, i], name))
        for i, (name, spread) in enumerate((("a", (0.3, 0.7)), ("b", second)))
    }
    return irl.compare(groups, population=False, workers=1).differences[0].p_value < 0.05


def estimated(model, params, n, seed):
    return irl.fit(model, irl.simulate(model, params, n, seed=seed), intervals=False)["discount"]


def rate(job):
    return np.mean(run_all(job, SEEDS, "Simulating", -1), axis=0)


if __name__ == "__main__":
    rows = [
        [f"{name} ({x})", *(f"{rate(partial(alike, food, x, n)):.1%}" for n in (100, 750))]
        for name, (food, x) in SETTINGS.items()
    ]
    publish("studies", "alike", markdown(("True discount", "100 trials", "750 trials"), rows))

    pooled = irl.fit(PENTAGON, population([100] * 10_000, (0.3, 0.9), 10**6).named(None), intervals=False)["discount"]
    rows = [
        [name, f"{pooled:.3f}", *(f"{x:.1%}" for x in rate(partial(unlike, sizes, pooled)))]
        for name, sizes in SIZES.items()
    ]
    publish("studies", "unlike", markdown(("20 animals", "Pooled value", "Default", "Trials as independent"), rows))

    rows = [
        ["0.3–0.7 against {}–{}".format(*second), f"{rate(partial(rejects, second)):.1%}"]
        for second in ((0.3, 0.7), (0.5, 0.9))
    ]
    publish("studies", "power", markdown(("Discounts", "Rejected at 5%"), rows))

    rows = []
    for array, values in (
        ("pentagon", (4, 0.65, 0.8)),
        ("pentagon", (10, 0.65, 0.4)),
        ("z", (13, 1.6, 0.6)),
        ("z", (13, 1.6, 0.45)),
    ):
        model, params = foraging_alone(array).model, dict(zip(("food", "distance", "discount"), values, strict=True))
        (design,) = irl.plan(model, params, replicates=len(SEEDS), workers=-1).designs
        spread = np.quantile(
            np.abs(
                np.subtract(
                    run_all(partial(estimated, model, params, design.trials), SEEDS, array, -1), params["discount"]
                )
            ),
            0.95,
        )
        rows.append(
            [
                array,
                values,
                design.trials,
                *(f"±{x:.4f}" for x in (design.precision(design.trials), design.simulated, spread)),
            ]
        )
    header = "Array", "Food, distance, discount", "Trials", "Predicted", "Median interval", "95% of estimates within"
    publish("studies", "plan", markdown(header, rows))
