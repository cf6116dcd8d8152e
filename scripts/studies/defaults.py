"""How often the plain and the default interval hold the truth, for simulated animals that depart from the model."""

from functools import partial

import numpy as np

import irl
from irl.studies.parallel import run_all
from scripts.figures import markdown, publish
from scripts.studies.departures import DISCOUNT, SAMPLES

SEEDS = range(1000, 1200)  # none that the tests use
HEADER = "Animals", "Plain: held", "Plain: misfit", "Default: held", "Width", "Added a term", "Misfit", "Converged"


def outcome(simulate, seed):
    sample = simulate(seed)
    plain, default = (irl.fit(*sample, intervals=["discount"], plain=plain) for plain in (True, False))
    (plain_low, plain_high), (low, high) = plain.intervals["discount"], default.intervals["discount"]
    held = plain_low <= DISCOUNT <= plain_high, low <= DISCOUNT <= high
    return held[0], plain.misfit, held[1], high - low, bool(default.additions), default.misfit, default.converged


def row(name):
    outcomes = np.array(run_all(partial(outcome, SAMPLES[name]), SEEDS, name, -1), float)
    cells = [f"{share:.1%}" for share in outcomes.mean(axis=0)]
    cells[3] = f"{np.median(outcomes[:, 3]):.3f}"
    return [name, *cells]


if __name__ == "__main__":
    publish("defaults", "coverage", markdown(HEADER, [row(name) for name in SAMPLES]))
