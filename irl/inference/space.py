"""Where the parameters may go."""

from dataclasses import dataclass, field, replace

import numpy as np

from forage_envs.layout import Array


@dataclass
class Budget:
    """Trial points left to a search. Ordinary ones need about fifty; a handful of trials can need any number."""

    left: int = 2000


@dataclass(frozen=True)
class Space:
    """Parameters with finite bounds lie within [0, 1] and are searched globally. The rest are weights."""

    start: Array  # neutral values, and the values of those that are not free
    lower: Array
    upper: Array
    free: Array
    budget: Budget = field(default_factory=Budget)  # shared with the spaces made from this one

    @property
    def bounded(self) -> Array:
        return np.isfinite(self.upper)

    def afresh(self) -> "Space":
        return replace(self, budget=Budget())

    def holding(self, chosen: Array | int) -> "Space":
        free = self.free.copy()
        free[chosen] = False
        return replace(self, free=free)
