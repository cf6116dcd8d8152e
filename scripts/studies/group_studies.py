"""How well `compare` and `plan` serve simulated populations, and how the pooled test against 0 fares on them."""

import sys
from functools import partial

import numpy as np

import irl
from forage_envs.worlds.foraging import foraging_alone
from irl.studies.parallel import run_all
from scripts.figures import markdown, publish

TASKS = {name: foraging_alone(name).model for name in ("pentagon", "z")}
WEIGHTS = {"pentagon": {"food": 4, "distance": 0.65}, "z": {"food": 13, "distance": 1.6}}
SPREAD = {"discount": 0.7, "food": 0.8, "distance": 0.13}
UNEQUAL = np.ceil(150 * 0.6 ** np.arange(8)).astype(int).tolist()
# Each group's trials for each animal, and its median discount.
PAIRS = {
    "8 and 8, with 30 trials each": (([30] * 8, 0.6), ([30] * 8, 0.6)),
    "8 with 5 to 150 trials, and 20 with 30": ((UNEQUAL, 0.6), ([30] * 20, 0.6)),
    "20 and 20, with 30 trials each": (([30] * 20, 0.7), ([30] * 20, 0.5)),
}
N_POOLED = 400
N_COMPARED = 150
N_PLANNED = 20


def animals(array, discount, counts, spread, seed):
    params = WEIGHTS[array] | {"discount": discount}
    return irl.simulate(TASKS[array], params, counts, individuals=len(counts), spread=spread, seed=seed, max_steps=100)


def pooled_test(array, counts, variation, seed):
    spread = {name: variation * weight for name, weight in WEIGHTS[array].items()}
    fit = irl.fit(TASKS[array], animals(array, 0, counts, spread, seed), plain=True, intervals=["discount"])
    p_zero = fit.profiles["discount"].p_zero
    return p_zero is not None and p_zero < 0.05, p_zero is None


def compared(pair, seed):
    groups = {}
    for number, (counts, discount) in enumerate(pair):
        trials = animals("pentagon", discount, counts, SPREAD, [seed, number])
        groups[str(number)] = TASKS["pentagon"], trials.named([f"{number} {name}" for name in trials.individuals])
    (difference,) = irl.compare(groups, plain=True, population=True, workers=1).differences
    return difference.low <= pair[0][1] - pair[1][1] <= difference.high, difference.p_value < 0.05


def rates(job, n):
    return [f"{rate:.1%}" for rate in np.mean(run_all(job, range(n), "Simulating"), axis=0)]


def pooled_zero():
    rows = [
        [array, count, f"{variation:.0%}", *rates(partial(pooled_test, array, [40] * count, variation), N_POOLED)]
        for array in TASKS
        for count, variation in ((10, 0), (10, 0.2), (20, 0.2), (100, 0.2))
    ]
    header = "Array", "Animals, with 40 trials each", "Spread of weights", f"Rejected at 5%, of {N_POOLED}", "Withheld"
    publish("studies", "pooled-zero", markdown(header, rows))


def medians():
    rows = [
        [name, f"{pair[0][1]} and {pair[1][1]}", *rates(partial(compared, pair), N_COMPARED)]
        for name, pair in PAIRS.items()
    ]
    header = "Animals", "Median discounts", f"Interval held the truth, of {N_COMPARED}", "Rejected at 5%"
    publish("studies", "medians", markdown(header, rows))


def plans():
    rows = []
    for array, discount in (("pentagon", 0.6), ("z", 0.45)):
        params = WEIGHTS[array] | {"discount": discount}
        (design,) = irl.plan(TASKS[array], params, spread=SPREAD, precision=0.1, replicates=N_PLANNED).designs
        rows += [[array, discount, own.trials_each, own.individuals, f"±{own.simulated:.3f}"] for own in design.samples]
    header = "Array", "Median discount", "Trials each", "Animals for ±0.1", f"Median interval, of {N_PLANNED}"
    publish("studies", "plan-animals", markdown(header, rows))


if __name__ == "__main__":
    studies = {study.__name__: study for study in (pooled_zero, medians, plans)}
    for name in sys.argv[1:] or studies:
        studies[name]()
