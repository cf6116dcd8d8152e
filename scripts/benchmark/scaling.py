"""Fit time against the number of states, as a table and a picture."""

import numpy as np
from matplotlib.figure import Figure

from scripts.benchmark.measure import duration
from scripts.benchmark.problems import bumpy_grid, foraging, scattered_array
from scripts.benchmark.scale import fit_times
from scripts.figures import PICTURES


def table():
    families = {
        "Grids": (bumpy_grid(side, seed=3) for side in (5, 10, 20, 45, 80, 160)),
        "Foraging arrays": (foraging(scattered_array(n, seed=3)) for n in (5, 7, 9, 11, 13)),
    }
    figure, rows = Figure(figsize=(6.4, 4), layout="constrained"), []
    axes = figure.add_subplot(xscale="log", yscale="log", xlabel="states", ylabel="seconds for one fit")
    for (name, problems), style in zip(
        families.items(), ({"color": "#1f5fa8", "marker": "o"}, {"color": "#d9662b", "marker": "s"}), strict=True
    ):
        sizes, fixed, free = np.transpose([(problem[0].n_states, *fit_times(*problem)) for problem in problems])
        axes.plot(sizes, free, "-", label=f"{name}, free discount", **style)
        axes.plot(sizes, fixed, ":", label=f"{name}, fixed", markerfacecolor="white", **style)
        rows.append([name, f"{sizes[-1]:,.0f}", duration(free[-1]), f"{np.max(free / fixed):.1f}"])
    axes.legend(frameon=False)
    figure.savefig(PICTURES / "scaling.png", dpi=100)
    return ("Family", "Most states", "Its free fit", "Largest ratio of free to fixed"), rows
