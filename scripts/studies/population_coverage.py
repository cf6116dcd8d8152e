"""How often a population's intervals hold the truth, and how often its tests reject a true null. All is simulated.

Every fit is the default one, with the discount's intervals. Give a number of samples to run fewer, without publishing.
"""

import sys
from functools import partial

import numpy as np
import pandas as pd

import irl
from irl.parameters.links import from_link, to_link
from irl.parameters.parameter import Discount
from irl.studies.parallel import run_all
from scripts.figures import markdown, publish
from scripts.studies.populations import PENTAGON

MEDIAN = {"food": 4.0, "distance": 0.65, "discount": 0.6}
SPREAD = {"food": 0.6, "distance": 0.12, "discount": 0.7}
EFFECT_OF_SEX = 0.0  # in logits of the discount, between individuals; so its test is of a true null
EFFECT_OF_SEASON = 0.3  # on average; within individuals, each of which has an effect of its own
SPREAD_OF_SEASON = 0.3
TRIALS_EACH = 60
SAMPLES = {8: 200, 20: 160, 100: 90}  # for each number of individuals. Every second one has the nulls on bounds too
FIRST_SEED = 1000  # none that any constant was chosen on
ASKED = ["discount"]


def trial_counts(n_individuals, is_equal, rng):
    """Unequal counts are log-normal, from 2 to several hundred, as the vervets' are."""
    if is_equal:
        return np.full(n_individuals, TRIALS_EACH)
    return np.clip(rng.lognormal(np.log(TRIALS_EACH / 2), 1.2, n_individuals), 2, 600).astype(int)


def with_covariates(counts, rng):
    """Give a dataset, and each individual's true discount at its own average season."""
    truths = irl.draw_individuals(PENTAGON, MEDIAN, len(counts), spread=SPREAD, seed=rng)
    parts, columns, discounts = [], [], {}
    for number, ((name, truth), count) in enumerate(zip(truths.items(), counts, strict=True)):
        sex = number % 2 - 0.5
        logit = to_link(Discount(), truth["discount"]) + EFFECT_OF_SEX * sex
        discounts[name] = float(from_link(Discount(), logit))
        slope = rng.normal(EFFECT_OF_SEASON, SPREAD_OF_SEASON)
        n_wet = count // 2
        for season, n_trials in enumerate([count - n_wet, n_wet]):
            discount = float(from_link(Discount(), logit + slope * (season - n_wet / count)))
            trials = irl.simulate(PENTAGON, truth | {"discount": discount}, int(n_trials), seed=rng, max_steps=50)
            parts.append(trials.named([name] * n_trials))
            columns += [{"sex": sex, "season": season}] * n_trials
    return irl.Dataset([(PENTAGON, irl.Trajectories.join(parts))], columns=pd.DataFrame(columns)), discounts


def coverage(counts, rng):
    data, discounts = with_covariates(counts, rng)
    try:
        fit = irl.fit(data, vary=["discount ~ sex + season"], intervals=ASKED)
    except irl.InputError:
        return {"refused": True}
    if not fit.is_population or not fit.converged:
        return {"refused": True}
    sex, season = fit.variation.effects
    spread = next(row for row in fit.variation.spreads if row.key == "discount")
    own = [holds(one.values["discount"], discounts[name]) for name, one in fit.variation.individuals.items()]
    return {
        "median": holds(fit.parameters["discount"], MEDIAN["discount"]),
        "spread": holds(spread, SPREAD["discount"]),
        "effect between": holds(sex, EFFECT_OF_SEX),
        "effect within": holds(season, EFFECT_OF_SEASON),
        "individuals": np.mean(own),
        "no effect": sex.p_value < 0.05,
        "refused": False,
    }


def nulls(counts, rng):
    def fitted(median, spread):
        trials = irl.simulate(PENTAGON, median, counts, individuals=len(counts), spread=spread, seed=rng, max_steps=50)
        return irl.fit(PENTAGON, trials, intervals=ASKED)

    myopic = fitted(MEDIAN | {"discount": 0}, SPREAD | {"discount": 0})
    alike = fitted(MEDIAN, {})
    return {
        "nobody looks ahead": (myopic.profiles["discount"].p_zero or 1) < 0.05,
        "all alike": alike.is_population and alike.variation.p_alike < 0.05,
        "a null left pooled": not (myopic.is_population and alike.is_population),
    }


def holds(row, truth):
    low, high = row.interval
    return low <= truth <= high and not any(start < truth < stop for start, stop in getattr(row, "gaps", ()))


def sample(n_individuals, is_equal, seed):
    rng = np.random.default_rng([n_individuals, is_equal, seed])
    counts = trial_counts(n_individuals, is_equal, rng)
    return coverage(counts, rng) | ({} if seed % 2 else nulls(counts, rng))


def rates(n_individuals, is_equal, n_samples):
    outcomes = run_all(
        partial(sample, n_individuals, is_equal), range(FIRST_SEED, FIRST_SEED + n_samples), "Simulating", workers=-1
    )
    return pd.DataFrame(outcomes).astype(float).mean().to_dict()


if __name__ == "__main__":
    intervals = "median", "spread", "effect between", "effect within", "individuals", "refused"
    tests = "no effect", "nobody looks ahead", "all alike"
    interval_rows, test_rows = [], []
    for n_individuals, n_samples in SAMPLES.items():
        for is_equal in (True, False):
            n_samples = int(sys.argv[1]) if sys.argv[1:] else n_samples
            measured = rates(n_individuals, is_equal, n_samples)
            print(n_individuals, is_equal, {name: round(rate, 3) for name, rate in measured.items()}, flush=True)
            design = [n_individuals, "equal" if is_equal else "unequal", n_samples]
            interval_rows.append([*design, *(f"{measured[name]:.1%}" for name in intervals)])
            test_rows.append([*design, *(f"{measured[name]:.1%}" for name in tests)])
    if not sys.argv[1:]:
        design = "Animals", "Trials", "Samples"
        publish("populations", "coverage", markdown((*design, *map(str.capitalize, intervals)), interval_rows))
        publish("populations", "tests", markdown((*design, *map(str.capitalize, tests)), test_rows))
