"""Large grids, large arrays, and optimal planning."""

import time
from functools import partial

import numpy as np

import irl
from scripts.benchmark.measure import Row, isolated, memory_row, peer, require_same, seconds
from scripts.benchmark.problems import bumpy_grid, foraging, scattered_array


def rows():
    model, _, params = bumpy_grid(100)
    table, ours = model.transitions, partial(irl.policy, model, params, optimal=True)
    problem = {"data": table.data, "indices": table.indices, "indptr": table.indptr, "reward": model.reward(params)}
    for epsilon, label in ((1e-3, "its default tolerance, 1e-3"), (1e-9, "a tolerance like ours")):
        theirs = peer("quantecon", **problem, discount=params["discount"], epsilon=epsilon)
        require_same("The optimal value", irl.evaluate(model, params, ours()), theirs["values"], epsilon)
        yield Row("Optimal policy, 10,000 states", seconds(ours), f"quantecon at {label}", theirs["seconds"], within=1)

    (small, _), (large, peak) = (isolated(grid_times, side) for side in (100, 316))
    for i, kind in enumerate(("Fixed", "Free")):
        yield Row(f"{kind} discount, 99,856 states", large[i], "10,000 states", small[i], within=25)
    yield memory_row("The same", peak, 1)
    for size, (fixed, free) in (("10,000", small), ("99,856", large)):
        yield Row(f"Free discount, {size} states", free, "our fixed-discount fit", fixed, within=20)

    (fixed, free, sweep), peak = isolated(array_times, 16)
    yield Row("Free discount, 16 platforms (524,288 states)", free, "one plain NumPy sweep", sweep, within=600)
    yield Row("The same", free, "our fixed-discount fit", fixed, within=20)
    yield memory_row("The same", peak, 4)


def fit_times(model, data, params):
    """One run each, since these are long. Simulating has already laid the model out."""
    irl.fit(*foraging()[:2])
    times = []
    for fixed in ({"discount": params["discount"]}, None):
        start = time.perf_counter()
        assert irl.fit(model, data, fixed=fixed, intervals=False).converged
        times.append(time.perf_counter() - start)
    return times


def grid_times(side):
    return fit_times(*bumpy_grid(side))


def array_times(n_platforms):
    model, data, params = foraging(scattered_array(n_platforms))
    reward, value = model.reward(params), np.zeros(model.n_states)

    def sweep():
        q = reward + params["discount"] * (model.transitions @ value).reshape(reward.shape)
        top = q.max(axis=1)
        return top + np.log(np.exp(q - top[:, None]).sum(axis=1))

    return *fit_times(model, data, params), seconds(sweep)
