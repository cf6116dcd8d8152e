"""Which agent a set of parameters describes, and the checks on those parameters."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from forage_envs.errors import InputError, listed, require_choice, require_count
from forage_envs.layout import Array
from irl.likelihoods.discounting import SHAPES

Params = Mapping[str, float]


@dataclass(frozen=True)
class Settings:
    likelihood: str = "causal"
    horizon: int | None = None
    discounting: str = "exponential"

    def __post_init__(self) -> None:
        require_choice("likelihood", self.likelihood, ("causal", "trajectory"))
        require_choice("discounting", self.discounting, SHAPES)
        if self.horizon is not None:
            require_count("horizon", self.horizon)
            object.__setattr__(self, "horizon", int(self.horizon))
        if self.likelihood == "trajectory" and self.discounting == "elapsed":
            raise InputError('Discounting by elapsed time needs likelihood="causal".')

    @classmethod
    def of(cls, params: Any = None, **given: Any) -> "Settings":
        """The settings that a fit brings with it, or the defaults, overridden by those given."""
        inherited = getattr(params, "settings", None) or cls()
        return replace(inherited, **{name: value for name, value in given.items() if value is not None})

    def spanning(self, longest: int) -> "Settings":
        """The trajectory likelihood's horizon is by default the longest trajectory."""
        open_ended = self.likelihood == "trajectory" and self.horizon is None
        return replace(self, horizon=max(longest, 1)) if open_ended else self

    def vector(self, names: Sequence[str], params: Params) -> Array:
        """The named parameters in order, checked."""
        if not isinstance(params, Mapping):
            raise InputError(f"params must map {listed(names)} to numbers.")
        if missing := [name for name in names if name not in params]:
            raise InputError(f"No value was given for {listed(missing)}. The parameters are {listed(names)}.")
        # A fit shared with other models may carry weights that this one lacks.
        self.check(names, {name: params[name] for name in names} if hasattr(params, "settings") else params)
        return np.array([params[name] for name in names], float)

    def check(self, names: Sequence[str], values: Params) -> None:
        if unknown := sorted(set(values) - set(names)):
            hint = ' It needs discounting="present_biased".' if unknown == ["present_bias"] else ""
            raise InputError(f"Unknown parameter {listed(unknown)}. The parameters are {listed(names)}.{hint}")
        endless = self.horizon is None and SHAPES[self.discounting].steady
        for name, value in values.items():
            if not isinstance(value, Real) or not math.isfinite(value):
                raise InputError(f"{name} must be a finite number, not {value!r}.")
            if kind_of(name) == "discount" and not (0 <= value < 1 or (value == 1 and not endless)):
                raise InputError(f"{name} must be in [0, 1), or 1 with a horizon; got {value:g}.")
            if kind_of(name) == "present_bias" and not 0 <= value <= 1:
                raise InputError(f"{name} must be in [0, 1]; got {value:g}.")


def kind_of(name: str) -> str:
    """A parameter's name without the role or group before it, as in `dominant.discount`."""
    return name.rpartition(".")[2]
