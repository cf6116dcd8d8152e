"""What a model's states mean to a person: their names, coordinates and look in a terminal."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from forage_envs.errors import InputError, listed

Array = NDArray[Any]
Start = str | float | Sequence[str | float] | Array  # a label, a pair of labels, or coordinates


class Layout:
    """States known only by number or by label. Each world overrides what it knows better."""

    labels: tuple[str, ...] | None = None
    leave_action: int | None = None  # the action that ends a trial early, in a world that has one
    has_approach: bool = False  # whether trials start outside the world, so that entering it is a choice

    def __init__(self, labels: Sequence[str] | None = None) -> None:
        self.labels = None if labels is None else tuple(map(str, labels))

    def label(self, state: int) -> str:
        """Name a state."""
        return str(state) if self.labels is None else self.labels[state]

    def start_label(self, state: int) -> str:
        """Name a state as a user would name it as a start."""
        return self.label(state)

    def locate(self, start: Start) -> int:
        """Find the state that a user means by `start`."""
        if self.labels is None:
            raise InputError(f"Unknown start {start!r}. Give a state's number.")
        if start not in self.labels:
            raise InputError(f"Unknown start {start!r}. Give a state's number or one of {listed(self.labels)}.")
        return self.labels.index(start)

    def seen_by(self, player: int) -> "Layout":
        """Describe the same states from the side of one player of a game."""
        return self

    def coordinates(self) -> Array | None:
        """Give a compact (S, D) description of the states within [0, 1], where the world has one."""
        return None

    def text(self, state: int, reward: Array) -> str:
        """Draw the world in characters. `reward` is what each state pays."""
        return f"state {self.label(state)}"
