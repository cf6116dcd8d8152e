"""Demonstrations of two animals at once."""

from typing import Any

import numpy as np

from forage_envs.errors import InputError
from forage_envs.game import ROLES, TabularGame
from irl.trajectories import Trajectories


class Play:
    """Trials of a game: the states, with or without the final one, and each role's actions.

    A trial holds both roles, so no subset can part a trial from its mirror image.
    """

    def __init__(self, states: Any, dominant: Any, subordinate: Any, individuals: Any = None) -> None:
        self.sides = [Trajectories(states, actions, individuals) for actions in (dominant, subordinate)]
        if len(uneven := np.flatnonzero(self.sides[0].lengths != self.sides[1].lengths)):
            raise InputError(f"In trial {uneven[0]} the two roles have different numbers of actions.")

    @classmethod
    def of(cls, *sides: Trajectories) -> "Play":
        play = cls.__new__(cls)
        play.sides = list(sides)
        return play

    @property
    def individuals(self) -> Any:
        return self.sides[0].individuals

    @property
    def lengths(self) -> Any:
        return self.sides[0].lengths

    @property
    def n_decisions(self) -> int:
        """Of each role."""
        return self.sides[0].n_decisions

    def __len__(self) -> int:
        return len(self.sides[0])

    def __getitem__(self, chosen: Any) -> "Play":
        return self.of(*(side[chosen] for side in self.sides))

    def __repr__(self) -> str:
        return f"Play({len(self)} trials, {self.n_decisions} steps)"

    def named(self, individuals: Any) -> "Play":
        return self.of(*(side.named(individuals) for side in self.sides))

    def check(self, game: TabularGame) -> None:
        first, second = self.sides
        if second.action.max(initial=0) >= game.n_actions:
            raise InputError(
                f"The subordinate has action {second.action.max()}; the game has {game.n_actions} actions."
            )
        first.with_actions(first.action * game.n_actions + second.action).check(game.joint)

    def view(self, game: TabularGame, role: str) -> Trajectories:
        """One role's own decisions, up to when it left."""
        data = self.sides[ROLES.index(role)]
        return data.only(~game.sides[role].terminal[data.state])
