"""Where the parameters may go."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from forage_envs.layout import Array


@dataclass(frozen=True, eq=False)
class Space:
    """The range of each of P parameters, and how it is searched. Every array has shape (P,).

    Attributes:
        start: Neutral values to search from, and the values of the parameters that are not free.
        lower: The least value of each, which may be −∞. A parameter that is not free may lie outside its bounds.
        upper: The greatest value of each, which may be ∞.
        free: Which parameters are estimated.
        scanned: Which are searched globally, because their profile may have several peaks. These have a lower bound
            of 0 and an upper bound of at most 1. The others, called *weights*, are climbed locally.
    """

    start: Array
    lower: Array
    upper: Array
    free: Array
    scanned: Array

    @cached_property
    def is_constrained(self) -> bool:
        """Whether any free parameter has a finite bound."""
        return bool((self.free & (np.isfinite(self.lower) | np.isfinite(self.upper))).any())

    @cached_property
    def has_free_scanned(self) -> bool:
        """Whether any scanned parameter is free."""
        return bool((self.free & self.scanned).any())

    @cached_property
    def unbounded_weights(self) -> Array:
        """Which free weights have no finite bound. Only these are shrunk towards 0."""
        flags: Array = self.free & ~self.scanned & np.isinf(self.lower) & np.isinf(self.upper)
        return flags

    @cached_property
    def shares(self) -> Array:
        """Which free weights have two finite bounds, as the shares of a mixture do."""
        flags: Array = self.free & ~self.scanned & np.isfinite(self.lower) & np.isfinite(self.upper)
        return flags

    def holding(self, held: Array | int) -> Space:
        """Give the same space with more parameters held, chosen by a mask or an index."""
        free = self.free.copy()
        free[held] = False
        return Space(self.start, self.lower, self.upper, free, self.scanned)

    def clip(self, theta: Array) -> Array:
        """Give a copy of θ with its free parameters brought within their bounds."""
        return np.where(self.free, np.minimum(np.maximum(theta, self.lower), self.upper), theta)

    def blocked(self, theta: Array, heading: Array) -> Array:
        """Flag the parameters that are on a bound, and that a move along `heading` would take through it."""
        return ((theta <= self.lower) & (heading < 0)) | ((theta >= self.upper) & (heading > 0))
