"""What a fit was asked for, so that a refit can ask the same of other trials."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Literal

import numpy as np

from forage_envs.errors import InputError, require_choice
from irl.models.extensions import Extension, core_and_extensions, extended
from irl.models.model import Model
from irl.parameters.values import Params

RidgeStrength = float | Literal["auto"]
PopulationChoice = bool | Literal["correlated"] | None


@dataclass(frozen=True)
class Request:
    """A model, and what `irl.fit` takes besides. See there for their meanings.

    Attributes:
        withheld: The extensions that must not be added, whatever the data call for.
    """

    model: Model
    fixed: Params | None = None
    intervals: bool | Sequence[str] = True
    ridge: RidgeStrength = 0.0
    plain: bool = False
    withheld: frozenset[Extension] = frozenset()
    population: PopulationChoice = None
    vary: Sequence[str] = ()

    def __post_init__(self) -> None:
        require_choice("population", self.population, (None, True, False, "correlated"))
        object.__setattr__(self, "vary", (self.vary,) if isinstance(self.vary, str) else tuple(self.vary or ()))
        if self.ridge != "auto" and not (isinstance(self.ridge, float | Real) and 0 <= self.ridge < math.inf):
            raise InputError(f'ridge must be 0 or more, or "auto", not {self.ridge!r}.')
        if isinstance(self.intervals, np.bool_):
            object.__setattr__(self, "intervals", bool(self.intervals))
        if not isinstance(self.intervals, bool | Iterable):
            raise InputError(f"intervals must be True, False or a list of parameters, not {self.intervals!r}.")
        if not isinstance(self.intervals, bool):  # several fits read them
            names = (self.intervals,) if isinstance(self.intervals, str) else tuple(self.intervals)
            object.__setattr__(self, "intervals", names)

    @property
    def varies(self) -> bool:
        """Whether it asks outright for a population or formulas. A default population counts once it is settled."""
        return bool(self.population or self.vary)

    def pooled(self) -> Request:
        """Ask for one set of values for all the trials."""
        return replace(self, population=False, vary=())


def with_lapse(request: Request, lapse: bool | None) -> Request:
    """Force lapses into a request or out of it. None leaves that to the data."""
    require_choice("lapse", lapse, (None, True, False))
    if lapse is None:
        return request
    if lapse:
        return replace(request, model=extended(request.model, ["lapse"]))
    if "lapse" in core_and_extensions(request.model)[1]:
        raise InputError("Lapses are ruled out, yet the model or a fixed value asks for them. Drop one of those.")
    return replace(request, withheld=request.withheld | {"lapse"})
