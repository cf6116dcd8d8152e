"""The bootstrap, over individuals or over trials."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, override

import numpy as np

from forage_envs.errors import InputError, require_choice, require_count
from forage_envs.layout import Array
from forage_envs.worlds.foraging_states import foraging_layout
from irl.data.dataset import Dataset
from irl.data.learning import on_tasks, relearnt
from irl.data.origin import Pair
from irl.display import Display, counted, titled
from irl.fitting.selection import refit
from irl.fitting.units import Units
from irl.inference.dependence import LEVEL
from irl.models.extensions import core_and_extensions
from irl.parameters.parameter import Parameter
from irl.results.estimate import Span, format_span
from irl.results.fit import Fit
from irl.results.rows import BootstrapRow
from irl.results.tables import Tabular
from irl.studies.parallel import run_all


@dataclass(frozen=True, repr=False)
class Bootstrap(Tabular):
    """Percentile intervals from refits to resampled data.

    Attributes:
        fit: The fit that was resampled.
        over: "individuals" or "trials".
        intervals: The 95% interval of each free parameter.
        samples: Its value in each resample: infinite where it was unbounded, and NaN where it was not determined.
    """

    fit: Fit
    over: str
    intervals: dict[str, Span]
    samples: dict[str, Array]
    json_key: ClassVar[str] = "bootstraps"
    row_type: ClassVar[type] = BootstrapRow

    @property
    def group(self) -> str | None:
        """The name of the group that was resampled."""
        return self.fit.group

    @override
    def record(self) -> dict[str, object]:
        return {"group": self.fit.group, "over": self.over, "intervals": self.intervals}

    @override
    def _tidy_rows(self) -> Iterator[BootstrapRow]:
        for key, (low, high) in self.intervals.items():
            row = self.fit.parameters[key]
            estimate = row.value if row.is_determined else None
            samples = self.samples[key]
            yield BootstrapRow(key, estimate, low, high, 1 - np.isfinite(samples).mean(), len(samples), self.over)

    @override
    def display(self) -> Display:
        rows = []
        for key, interval in self.intervals.items():
            row = self.fit.parameters[key]
            undetermined = 1 - np.isfinite(self.samples[key]).mean()
            rows.append([key, row.value_text, format_span(row.parameter, interval), f"{undetermined:.0%}"])
        n_resamples = len(next(iter(self.samples.values())))
        sentence = (
            f"Percentiles of {counted(n_resamples, 'resample')} of the {self.over}. "
            "An undetermined value counts towards both ends."
        )
        if self.fit.variation is not None:
            sentence += " Spreads and effects are not resampled."
        header = "parameter", "estimate", "95% interval", "undetermined"
        return Display([sentence], header, rows, title=titled(self.fit.group, "Bootstrap"))


def bootstrap(
    fit: Fit, n: int = 500, *, over: str | None = None, seed: int | None = 0, workers: int | None = None
) -> Bootstrap:
    """Get a second opinion on a fit's intervals, by refitting its model to resampled data.

    Args:
        fit: A fit that holds its trials.
        n: The number of resamples.
        over: "individuals", the default where five or more are named, or "trials".
        seed: Seeds the resampling.
        workers: The number of processes. By default, long work uses every core.

    Returns:
        The percentile intervals, and the values behind them.
    """
    require_count("n", n, least=2)
    units = _units(fit.require_data(), over)
    free = [row.parameter for row in fit.parameters.values() if row.is_free]
    if not free:
        raise InputError("Every parameter is fixed, so there is nothing to resample.")
    keys = [parameter.key for parameter in free]
    seeds = np.random.SeedSequence(seed).spawn(n)
    by_resample = run_all(partial(_resample, fit, units, keys), seeds, "Resampling", workers)
    samples = dict(zip(keys, np.transpose(by_resample), strict=True))
    intervals = {parameter.key: percentile_interval(parameter, samples[parameter.key]) for parameter in free}
    return Bootstrap(fit, f"{units.noun}s", intervals, samples)


def percentile_interval(parameter: Parameter, samples: Array) -> Span:
    """Give the middle 95% of the samples. One that is NaN could have been anywhere, so it widens both ends."""
    lowest, highest = parameter.search_range
    n_in_tail = int((1 - LEVEL) / 2 * (len(samples) - 1))
    low = float(np.sort(np.where(np.isnan(samples), lowest, samples))[n_in_tail])
    high = float(np.sort(np.where(np.isnan(samples), highest, samples))[-1 - n_in_tail])
    if low == high and math.isinf(low):
        return lowest, highest  # nearly every resample is unbounded, which says nothing of the finite end either
    return low, high


def _units(data: Dataset, over: str | None) -> Units:
    require_choice("over", over, (None, "individuals", "trials"))
    if over is None:
        return Units.of(data)
    if over == "trials":
        return Units.trials(data)
    units = Units.of(data, fewest_individuals=2)
    if not units.are_individuals:
        raise InputError("Resampling individuals needs trials that name two or more of them.")
    return units


def _resample(fit: Fit, units: Units, keys: list[str], seed: np.random.SeedSequence) -> list[float]:
    data = fit.require_data()
    drawn = units.resample(seed)
    sample = data.take(drawn)
    if fit.is_population and units.are_individuals:
        sample = _with_copies_apart(sample, drawn)
    try:
        refitted = refit(fit, on_tasks(sample, relearnt(data, sample, seed)))
    except InputError:
        if fit.variation is None:
            raise
        return [math.nan] * len(keys)  # a formula's term may be constant in a resample
    values = {key: _sampled_value(refitted, key) for key in keys}
    for key, neutral in _values_when_absent(fit).items():
        if key not in refitted:
            values[key] = neutral
    return [values[key] for key in keys]


def _with_copies_apart(sample: Dataset, drawn: Array) -> Dataset:
    """Give each copy of an individual a name of its own, or it would count as one with more trials."""
    assert sample.individuals is not None
    copy = np.arange(len(drawn)) - np.searchsorted(drawn, drawn)
    names = np.array(
        [f"{individual}.{number}" for individual, number in zip(sample.individuals.of_trial, copy, strict=True)]
    )
    pairs = [(task, trials.named(own)) for (task, trials), own in zip(sample, sample.split(names), strict=True)]
    return replace(sample, pairs=tuple(Pair(*pair) for pair in pairs))


def _values_when_absent(fit: Fit) -> dict[str, float]:
    """Give the value at which each added parameter has no effect, for a resample that does not call for it."""
    neutral = {"lapse": 0.0, "interruption": 0.0, "leave": -math.inf, "habit": 0.0, "repeat": 0.0}
    if "stay" in fit.additions:
        neutral["stay"] = foraging_layout(fit.require_data().tasks[0]).assumptions.stay_cost
    _, extensions = core_and_extensions(fit.model)
    added = neutral.keys() & set(extensions)
    return {key: neutral[row.parameter.name] for key, row in fit.parameters.items() if row.parameter.name in added}


def _sampled_value(fit: Fit, key: str) -> float:
    row = fit.parameters.get(key)  # absent if the resample lacks the only task that has it
    if row is None or not fit.converged or row.status == "not_identified":
        return math.nan
    if row.status == "unbounded":
        return math.copysign(math.inf, row.value)
    return row.value
