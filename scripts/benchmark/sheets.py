"""Reading and fitting large sheets."""

import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import irl
from forage_envs.worlds.platforms import PENTAGON
from irl.simulation.sheets import simulate_sheet
from scripts.benchmark import workbooks
from scripts.benchmark.measure import Row, isolated, memory_row, seconds
from scripts.benchmark.problems import FORAGER, foraging


def rows():
    found = []
    with tempfile.TemporaryDirectory() as folder:
        for n in (100_000, 1_000_000):
            simulate_sheet(
                sheet := Path(folder, "simulated.csv"), PENTAGON, FORAGER, n, seed=0, individuals=50, move_bait=True
            )
            found.append(isolated(_read_and_fit, sheet, False))
        as_population, population_peak = isolated(_read_and_fit, sheet, True)
    (small, _), (large, peak) = found
    yield Row(
        "Reading a million trials and fitting them pooled, with intervals", large, "100,000 trials", small, within=12
    )
    yield memory_row("The same", peak, 1)
    yield Row("The same, as a population of 50, which is the default", as_population, "pooled", large)
    yield memory_row("The same", population_peak, 1)
    few, many = (irl.differentiate(*foraging(n=n)[:2]) for n in (1000, 1_000_000))
    yield Row(
        "One evaluation on a million counted trials",
        seconds(lambda: many(FORAGER)),
        "1,000 trials",
        seconds(lambda: few(FORAGER)),
        within=1.5,
    )
    yield from order_rows()
    yield from workbooks.rows()


def order_rows(n_trials=100_000):
    """One visit a row, put in order by times that all differ, beside the same sheet in order of visit numbers."""
    rng = np.random.default_rng(0)
    sites = rng.permuted(np.tile(np.arange(1, 7), (n_trials, 1)), axis=1)
    visits = pd.DataFrame({"trial": np.repeat(np.arange(n_trials), 6), "site": sites.ravel()})
    moments = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(1000, 20_000, len(visits)).cumsum(), unit="ms")

    def cost(order):
        with tempfile.TemporaryDirectory() as folder:
            visits.assign(order=order).to_csv(sheet := Path(folder, "simulated.csv"), index=False)
            return statistics.median(isolated(_read_visits, sheet)[0] for _ in range(3))

    by_number = cost(visits.groupby("trial").cumcount() + 1)
    forms = {"ISO stamps": "%Y-%m-%d %H:%M:%S", "day-first stamps": "%d/%m/%Y %H:%M:%S", "clock times": "%H:%M:%S.%f"}
    for name, form in forms.items():
        work = f"Reading {len(visits):,} visits in order of {name}"
        yield Row(work, cost(moments.strftime(form)), "visit numbers", by_number, within=2)


def _read_visits(sheet):
    options = {"array": "z", "route": "site", "trial": "trial", "order": "order"}
    irl.read_trials(pd.read_csv(sheet, nrows=6, dtype=str), **options)  # loads the libraries
    start = time.process_time()
    irl.read_trials(sheet, **options)
    return time.process_time() - start


def _read_and_fit(sheet, population):
    irl.fit(*foraging()[:2])  # loads the libraries, which would flatter the ratio
    start = time.perf_counter()
    trials = irl.read_trials(sheet, array="pentagon", route="route", bait="bait", individual="individual")
    assert irl.fit(trials, population=population).converged
    return time.perf_counter() - start
