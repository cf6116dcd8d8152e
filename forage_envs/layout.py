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
        """Name a state, for messages and sheets.

        Args:
            state: The state's number.

        Returns:
            A name that no other state has.
        """
        return str(state) if self.labels is None else self.labels[state]

    def start_label(self, state: int) -> str:
        """Name a state as a user would name it as a start.

        Args:
            state: The state's number.

        Returns:
            Its label, less whatever goes without saying at a start.
        """
        return self.label(state)

    def locate(self, start: Start) -> int:
        """Find the state that a user means.

        Args:
            start: A state in the world's own terms, such as a platform's name or a (row, column).

        Returns:
            The state's number.
        """
        if self.labels is None:
            raise InputError(f"Unknown start {start!r}. Give a state's number.")
        if start not in self.labels:
            raise InputError(f"Unknown start {start!r}. Give a state's number or one of {listed(self.labels)}.")
        return self.labels.index(start)

    def seen_by(self, player: int) -> Layout:
        """Describe the same states from the side of one player of a game.

        Args:
            player: The player, by its place in the game's `roles`.

        Returns:
            A layout whose starts and coordinates put that player first.
        """
        return self

    def coordinates(self) -> Array | None:
        """Describe the states compactly, for factored observations.

        Returns:
            (S, D) numbers within [0, 1], or None if the world has no such description.
        """
        return None

    def text(self, state: int, reward: Array) -> str:
        """Draw the world in characters.

        Args:
            state: The current state's number.
            reward: (S,) what each state pays.

        Returns:
            One or more lines, without a final newline.
        """
        return f"state {self.label(state)}"
