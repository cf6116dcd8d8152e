"""The bootstrap, over individuals or over trials."""

from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

from forage_envs.errors import InputError, require_choice, require_count
from forage_envs.layout import Array
from irl.display import Display, Shown, counted, number, titled
from irl.holdout import Units
from irl.inference.dependence import LEVEL
from irl.likelihoods.objective import HIGHEST, search_range
from irl.likelihoods.settings import kind_of
from irl.results import summary
from irl.results.fit import Fit
from irl.studies.parallel import run_all
from irl.studies.refitting import pairs_of, refit


@dataclass(frozen=True, repr=False)
class Bootstrap(Shown):
    fit: Fit
    over: str
    intervals: dict[str, tuple[float, float]]
    samples: dict[str, Array]  # infinite where a weight was unbounded, and NaN where nothing was determined
    json_key: ClassVar[str] = "bootstraps"

    def record(self) -> dict[str, Any]:
        return {"group": self.fit.group, "over": self.over, "intervals": self.intervals}

    def display(self) -> Display:
        rows = []
        for name, ends in self.intervals.items():
            span = " to ".join(number(end, kind_of(name) in HIGHEST) for end in ends)
            rows.append(
                [name, summary.estimate(self.fit, name), span, f"{1 - np.isfinite(self.samples[name]).mean():.0%}"]
            )
        count = counted(len(next(iter(self.samples.values()))), "resample")
        sentence = f"Percentiles of {count} of the {self.over}. An undetermined value counts towards both ends."
        title = titled(self.fit.group, "Bootstrap")
        return Display([sentence], ("parameter", "estimate", "95% interval", "undetermined"), rows, title=title)


def bootstrap(
    fit: Fit, n: int = 500, *, over: str | None = None, seed: int | None = 0, workers: int | None = None
) -> Bootstrap:
    """`over` is "individuals", the default where five or more are named, or "trials"."""
    require_count("n", n, least=2)
    require_choice("over", over, (None, "individuals", "trials"))
    least: Any = {None: (), "individuals": (2,), "trials": (2**62,)}[over]
    units = Units.within(pairs_of(fit), *least)
    if over == "individuals" and units.name != "individual":
        raise InputError("Resampling individuals needs trials that name two or more of them.")
    if not (names := [name for name in fit if fit.status[name] != "fixed"]):
        raise InputError("Every parameter is fixed, so there is nothing to resample.")
    job = partial(_resample, fit, units, names)
    samples = dict(
        zip(
            names, np.transpose(run_all(job, np.random.SeedSequence(seed).spawn(n), "Resampling", workers)), strict=True
        )
    )
    intervals = {}
    for name, values in samples.items():
        lowest, highest = search_range(name)
        tail = int((1 - LEVEL) / 2 * (n - 1))
        low, high = (np.sort(np.where(np.isnan(values), end, values)) for end in (lowest, highest))
        # If nearly every resample is unbounded, percentiles say nothing of the finite end either.
        ends = float(low[tail]), float(high[-1 - tail])
        intervals[name] = (lowest, highest) if ends[0] == ends[1] and np.isinf(ends[0]) else ends
    return Bootstrap(fit, f"{units.name}s", intervals, samples)


def _resample(fit: Fit, units: Units, names: list[str], seed: Any) -> list[float]:
    copies = np.bincount(np.random.default_rng(seed).integers(units.size, size=units.size), minlength=units.size)
    again = refit(fit, [np.repeat(np.arange(len(unit)), copies[unit]) for unit in units.of_trial])
    scale = {"unbounded": np.inf, "not_identified": np.nan}
    return [
        again[name] * scale.get(again.status[name], 1) if again.converged and name in again else np.nan
        for name in names
    ]
