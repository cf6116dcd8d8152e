"""The trials of two animals at once."""

from collections.abc import Sequence
from typing import Self, override

import numpy as np
from numpy.typing import ArrayLike

from forage_envs.errors import InputError, require_choice
from forage_envs.game import ROLES, TabularGame
from forage_envs.layout import Array
from forage_envs.task import Task
from irl.data.trajectories import Trajectories
from irl.data.trials import Ragged, Trials


class Play(Trials):
    """Trials of a game. A trial holds both roles, so no subset can part a trial from its mirror image.

    Args:
        states: For each trial, the state before each step, with or without the final state.
        dominant: For each trial, the dominant's actions.
        subordinate: For each trial, the subordinate's actions.
        individuals: For each trial, what it has in common with others, such as the name of the pair.
    """

    def __init__(
        self, states: Ragged, dominant: Ragged, subordinate: Ragged, individuals: ArrayLike | None = None
    ) -> None:
        first = Trajectories(states, dominant)
        second = Trajectories(states, subordinate)
        is_uneven = first.lengths != second.lengths
        if is_uneven.any():
            raise InputError(f"In trial {is_uneven.argmax()} the two roles have different numbers of actions.")
        actions = np.column_stack([first.action, second.action])
        self._store(first.state, actions, first.next_state, first.lengths, first.starts, individuals)

    @classmethod
    def from_joint(cls, game: TabularGame, trials: Trajectories) -> Self:
        """Split trials of `game.joint`, whose action is both animals' moves, into the two roles.

        Args:
            game: The game.
            trials: Trials of its joint model.

        Returns:
            The same trials.
        """
        actions = np.column_stack(np.divmod(trials.action, game.n_actions))
        return cls.from_decisions(
            trials.state, actions, trials.next_state, trials.lengths, trials.starts, trials.individuals
        )

    def as_joint(self, game: TabularGame) -> Trajectories:
        """Merge the two roles' actions into one.

        Args:
            game: The game.

        Returns:
            The same trials, as trials of `game.joint`.
        """
        return self._with_actions(self.action[:, 0] * game.n_actions + self.action[:, 1])

    @property
    def sides(self) -> list[Trajectories]:
        """The dominant's and then the subordinate's actions, at every step."""
        return [self._with_actions(own) for own in self.action.T]

    def view(self, game: TabularGame, role: str) -> Trajectories:
        """Take one role's own decisions.

        Args:
            game: The game.
            role: "dominant" or "subordinate".

        Returns:
            That role's decisions, up to when it left. They are trials of `game.model(role, ...)`.
        """
        require_choice("role", role, ROLES)
        side = self.sides[ROLES.index(role)]
        has_finished = game.sides[role].terminal[side.state]
        return side.only(~has_finished)

    @override
    def by_mover(self, task: Task) -> Sequence[Trials]:
        return [self.view(require_game(task), role) for role in ROLES]

    @override
    def check(self, task: Task) -> None:
        game = require_game(task)
        for role, actions in zip(ROLES, self.action.T, strict=True):
            if actions.max(initial=0) >= game.n_actions:
                raise InputError(f"The {role} has action {actions.max()}; the game has {game.n_actions} actions.")
        self.as_joint(game).check(game.joint)

    def __repr__(self) -> str:
        return f"Play({len(self)} trials, {self.n_decisions} steps)"

    def _with_actions(self, action: Array) -> Trajectories:
        return Trajectories.from_decisions(
            self.state, action, self.next_state, self.lengths, self.starts, self.individuals
        )


def require_game(task: Task) -> TabularGame:
    """Refuse a task that is not a game of two animals."""
    if not isinstance(task, TabularGame):
        raise InputError(f"Two animals need a TabularGame, as from competition_game, not a {type(task).__name__}.")
    return task
