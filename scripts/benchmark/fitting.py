"""Fits, beside econirl and beside our own simpler fits."""

import os
import pickle
import sys
import tempfile
from functools import partial
from pathlib import Path

import irl
from forage_envs import to_dense
from forage_envs.worlds.platforms import Z_ARRAY
from irl.simulation.sheets import simulate_sheet
from scripts.benchmark.measure import COMMAND, Row, peer, process_seconds, require_same, seconds
from scripts.benchmark.problems import RIDGE, bumpy_grid, foraging, scattered_array

_DISCOUNTS = (0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99)
_LIBRARIES = (
    "numpy, scipy.sparse.linalg, scipy.sparse.csgraph, scipy.optimize, numba, gymnasium, pettingzoo, typer, pandas, bs4"
)


def rows():
    yield from _beside_econirl(5, 100, ())
    yield from _beside_econirl(32, 200, _DISCOUNTS)
    yield _whole_command()
    for name, (model, data, params), on_array in (
        ("pentagon", foraging(), True),
        ("pentagon, on the ridge", foraging(params=RIDGE), True),
        ("Z array", foraging("z"), True),
        ("10 scattered platforms", foraging(scattered_array(10)), True),
        ("25-state grid", bumpy_grid(5, seed=1), False),
        ("2,500-state grid, discount 0.99", bumpy_grid(50, seed=2, discount=0.99), False),
    ):
        fit = partial(irl.fit, model, data, intervals=False)
        free, fixed = seconds(fit), seconds(partial(fit, fixed={"discount": params["discount"]}))
        yield Row(f"Free discount, {name}", free, "our fixed-discount fit", fixed, within=20)
        if on_array:
            yield Row(f"All intervals, {name}", seconds(partial(fit, intervals=True)), "the fit alone", free, within=10)


def _beside_econirl(side, faster, discounts):
    model, data, _ = bumpy_grid(side)
    transitions, features = to_dense(model)
    theirs = peer(
        "econirl",
        transitions=transitions,
        features=features,
        states=data.states,
        actions=data.actions,
        discounts=discounts,
    )
    fixed = partial(irl.fit, data=data, fixed={"discount": 0.9}, intervals=False, plain=True)
    require_same("The log-likelihood", fixed(model).log_likelihood, theirs["log_likelihood"], 0.01)
    require_same("The weights", model.weight_vector(fixed(model)), theirs["weights"], 0.02)
    size, stored = f"{model.n_states:,} states", pickle.dumps(model)
    yield Row(f"Fixed discount, {size}", seconds(lambda: fixed(model)), "econirl", theirs["seconds"], faster=faster)
    cold = seconds(lambda: fixed(pickle.loads(stored)))
    yield Row("The same, on a model not fitted before", cold, "econirl, warm", theirs["seconds"])
    if discounts:
        ours = [fixed(model, fixed={"discount": discount}).log_likelihood for discount in discounts]
        require_same("The best of the grid", max(ours), max(theirs["grid"]), 0.01)
        free = seconds(lambda: irl.fit(model, data, intervals=False, plain=True))
        yield Row(f"Free discount, {size}", free, "econirl, 8 discounts", theirs["grid_seconds"], faster=100)


def _whole_command():
    with tempfile.TemporaryDirectory() as folder:
        if real := os.environ.get("FORAGE_IRL_DATA"):
            name, sheet = "631 real vervet trials", Path(real, "primate_routes/Visits Raw.csv")
            options = "--route", "Trial", "--where", "Array=Zarray", "--where", "Species=Vervet"
        else:
            name, sheet, options = "631 simulated trials", Path(folder, "simulated.csv"), ("--route", "route")
            simulate_sheet(sheet, Z_ARRAY, {"food": 13, "distance": 1.6, "discount": 0.47}, 631, seed=0)
        ours = process_seconds(COMMAND, "fit", sheet, "--array", "z", *options)
    imports = process_seconds(sys.executable, "-c", f"import {_LIBRARIES}")
    return Row(f"`forage-irl fit`, {name}", ours, "importing its libraries", imports, within=3)
