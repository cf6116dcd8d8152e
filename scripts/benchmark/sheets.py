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
            found.append(isolated(_read_and_fit, sheet))
    (small, _), (large, peak) = found
    yield Row("Reading and fitting a million trials, with intervals", large, "100,000 trials", small, within=12)
    yield memory_row("The same", peak, 1)
    few, many = (irl.differentiate(*foraging(n=n)[:2]) for n in (1000, 1_000_000))
    yield Row(
        "One evaluation on a million counted trials",
        seconds(lambda: many(FORAGER)),
        "1,000 trials",
        seconds(lambda: few(FORAGER)),
        within=1.5,
    )


def _read_and_fit(sheet):
    irl.fit(*foraging()[:2])  # loads the libraries, which would flatter the ratio
    start = time.perf_counter()
    assert irl.fit(
        irl.read_trials(sheet, array="pentagon", route="route", bait="bait", individual="individual")
    ).converged
    return time.perf_counter() - start
