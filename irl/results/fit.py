"""The result of a fit."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from forage_envs.files import PathLike
from forage_envs.model import TabularModel
from irl.data.trajectories import Trajectories
from irl.display import Display, Shown
from irl.likelihoods.settings import Settings
from irl.results import storage, summary

Pair = tuple[TabularModel, Trajectories]


class Estimates(Shown, Mapping[str, float]):
    """A result that stands wherever `params` or `weights` do."""

    estimates: dict[str, float]

    def __getitem__(self, name: str) -> float:
        return self.estimates[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.estimates)

    def __len__(self) -> int:
        return len(self.estimates)


@dataclass(frozen=True)
class Curve:
    """The profile log-likelihood of a globally searched parameter, relative to its maximum."""

    x: list[float]
    fall: list[float]
    cutoff: float  # the fall at the ends of the interval
    peaks: list[float]  # highest first
    p_zero: float | None = None  # of the one-sided test against 0


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Estimates):
    """Estimates with their statuses and 95% intervals. It maps names to working values, so it can stand wherever
    `params` or `weights` do. The working value of an `unbounded` or `not_identified` parameter reproduces the fitted
    behaviour, but is not an estimate."""

    estimates: dict[str, float]
    status: dict[str, str]
    intervals: dict[str, tuple[float, float]]
    log_likelihood: float
    converged: bool
    n_trials: int
    n_decisions: int
    n_individuals: int | None = None
    settings: Settings = field(default_factory=Settings)
    ridge: float = 0.0
    gaps: dict[str, list[tuple[float, float]]] = field(default_factory=dict)
    profiles: dict[str, Curve] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    levels: dict[str, int] = field(default_factory=dict)  # of reasoning, by role, in a joint fit
    group: str | None = None
    source: dict[str, Any] = field(default_factory=dict)  # the sheet, its world and where its rows went
    pairs: list[Any] = field(default_factory=list)  # what was fitted; not saved

    def __deepcopy__(self, memo: Any) -> "Fit":
        return self  # Gymnasium copies its keyword arguments, and the data can be large

    @property
    def fixed(self) -> dict[str, float]:
        return {name: value for name, value in self.items() if self.status[name] == "fixed"}

    @property
    def verdict(self) -> str:
        return " ".join(summary.verdict(self))

    def display(self) -> Display:
        return summary.describe(self)

    def save(self, path: PathLike) -> None:
        storage.save([self], path)

    @classmethod
    def load(cls, path: PathLike, group: str | None = None) -> "Fit":
        """The fit in a JSON file; `group` picks one of several."""
        with storage.reading(path):
            fields = storage.fields(storage.record_in(path, group))
            profiles = {name: Curve(**curve) for name, curve in fields.pop("profiles").items()}
            return cls(**fields, profiles=profiles)
