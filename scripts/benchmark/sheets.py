"""Reading and fitting large sheets."""

import tempfile
import time
from pathlib import Path

import irl
from forage_envs.worlds.platforms import PENTAGON
from irl.simulation.sheets import simulate_sheet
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


def _read_and_fit(sheet, population):
    irl.fit(*foraging()[:2])  # loads the libraries, which would flatter the ratio
    start = time.perf_counter()
    trials = irl.read_trials(sheet, array="pentagon", route="route", bait="bait", individual="individual")
    assert irl.fit(trials, population=population).converged
    return time.perf_counter() - start
