"""Populations: beside xlogit, beside the plain command, and as the number of individuals grows."""

import os
from pathlib import Path

import numpy as np

import irl
from scripts import electricity
from scripts.benchmark.measure import COMMAND, Row, peer, process_seconds, seconds
from scripts.figures import markdown, publish
from scripts.studies.population_coverage import MEDIAN, SPREAD
from scripts.studies.populations import PENTAGON

N_DRAWS = 4000
TRIALS_EACH = 20


def rows():
    if folder := os.environ.get("FORAGE_IRL_DATA"):
        yield from _beside_xlogit(folder)
        yield from _vervet_commands(folder)
    hundred, thousand = (_time_of_population(n_individuals) for n_individuals in (100, 1000))
    yield Row("1,000 simulated individuals, every interval", thousand, "100 individuals", hundred, within=11)


def _beside_xlogit(folder):
    choices = electricity.read_choices(folder)
    features, chosen, individuals = choices
    data = electricity.as_dataset(*choices)
    theirs = peer("xlogit", features=features, chosen=chosen, individuals=individuals, n_draws=N_DRAWS)
    beside = f"xlogit, {N_DRAWS:,} draws"
    for work, intervals, target in (
        ("Mixed logit, 361 households", False, 10),
        ("The same, every interval", True, None),
    ):
        ours = seconds(lambda intervals=intervals: irl.fit(data, intervals=intervals, **electricity.MIXED_LOGIT))
        yield Row(work, ours, beside, theirs["seconds"], faster=target)

    fit = irl.fit(data, intervals=False, **electricity.MIXED_LOGIT)
    means, spreads = ([values[name] for name in electricity.FEATURES] for values in (fit, fit.spread))
    estimates = {
        "forage-irl": (fit.log_likelihood, means, spreads),
        beside: (theirs["log_likelihood"], theirs["means"], theirs["spreads"]),
    }
    table = [
        [name, f"{reported:.2f}", f"{electricity.log_likelihood(*choices, np.array(mean), np.array(spread)):.2f}"]
        for name, (reported, mean, spread) in estimates.items()
    ]
    publish("performance", "mixed logit", markdown(("Fit", "Its own log-likelihood", "That of its estimates"), table))


def _vervet_commands(folder):
    sheet = Path(folder, "primate_routes", "Visits Raw.csv")
    options = "--array=z", "--route=Trial", "--where=Array=Zarray", "--where=Species=Vervet", "--individual=ID"
    command = COMMAND, "fit", sheet, *options
    plain = process_seconds(*command, "--plain")
    yield Row("`forage-irl fit`, 17 vervets, every interval", process_seconds(*command), "`--plain`", plain, within=3)
    yield Row("The same, `--no-lapse`", process_seconds(*command, "--no-lapse"), "`--plain`", plain)
    yield Row("The same, with habit", process_seconds(*command, "--sequence=rows", least=1), "`--plain`", plain)


def _time_of_population(n_individuals):
    n_trials = TRIALS_EACH * n_individuals
    trials = irl.simulate(PENTAGON, MEDIAN, n_trials, individuals=n_individuals, spread=SPREAD, seed=0, max_steps=50)
    return seconds(lambda: irl.fit(PENTAGON, trials).verdict, least=1)
