"""Where the parameters may go."""

from dataclasses import dataclass, replace

import numpy as np

from forage_envs.layout import Array


@dataclass(frozen=True)
class Space:
    """Parameters with finite bounds lie within [0, 1] and are searched globally. The rest are weights."""

    start: Array  # neutral values, and the values of those that are not free
    lower: Array
    upper: Array
    free: Array

    @property
    def bounded(self) -> Array:
        return np.isfinite(self.upper)

    def holding(self, chosen: Array | int) -> "Space":
        free = self.free.copy()
        free[chosen] = False
        return replace(self, free=free)
