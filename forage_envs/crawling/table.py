"""Filling a table by trying every action in every state, breadth first."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from forage_envs.crawling.simulator import Env, Reset, Simulator, State, copy_of
from forage_envs.errors import InputError
from forage_envs.layout import Array


class Route(NamedTuple):
    """A way to bring the simulator to a state."""

    reset: Reset
    actions: tuple[int, ...] = ()

    def then(self, action: int) -> Route:
        """Give the route that is one step longer."""
        return Route(self.reset, (*self.actions, action))


class Table(NamedTuple):
    """What a crawl found, with the states numbered as they were met.

    Attributes:
        states: What identifies each state.
        routes: The route by which each was first reached.
        starts: Each reset, and its first state.
        successors: (S, A) next states. A terminal state leads to itself.
        features: (S, A, K) features.
        action_mask: (S, A) booleans, from the simulator's `action_masks()` if it has that method.
    """

    states: list[State]
    routes: list[Route]
    starts: list[tuple[Reset, int]]
    successors: Array
    features: Array
    action_mask: Array


class _Frontier:
    """The states met so far, and a copy of the simulator in each that has yet to be explored."""

    def __init__(self, max_states: int) -> None:
        self.numbers: dict[State, int] = {}
        self.routes: list[Route] = []
        self.waiting: deque[tuple[int, Env]] = deque()
        self._max_states = max_states

    def meet(self, state: State, env: Env, route: Route) -> int:
        """Give a state's number, and queue it if it is new."""
        if state in self.numbers:
            return self.numbers[state]
        number = len(self.numbers)
        if number == self._max_states:
            raise InputError(
                f"The simulator has more than {number:,} states. Raise max_states, crawl fewer starts, or leave out "
                "of the key whatever does not affect the next steps, such as a count of them."
            )
        self.numbers[state] = number
        self.routes.append(route)
        if not state.is_terminal:
            self.waiting.append((number, env))
        return number


def fill_table(simulator: Simulator, resets: Sequence[Reset], max_states: int) -> Table:
    """Find every state that the starts lead to. Truncation is ignored, since time is no part of a state."""
    frontier = _Frontier(max_states)
    starts = []
    for reset in resets:
        env = copy_of(simulator.env)
        starts.append((reset, frontier.meet(simulator.start(env, reset), env, Route(reset))))

    moves = []
    masks = {}
    while frontier.waiting:
        number, before = frontier.waiting.popleft()
        if before.has_wrapper_attr("action_masks"):
            masks[number] = before.get_wrapper_attr("action_masks")()
        for action in range(simulator.n_actions):
            env = copy_of(before)
            result = simulator.step(env, action, before)
            successor = frontier.meet(result.state, env, frontier.routes[number].then(action))
            moves.append((number, action, successor, result.features))

    states = list(frontier.numbers)
    successors = np.repeat(np.arange(len(states))[:, None], simulator.n_actions, axis=1)
    features = np.zeros((*successors.shape, len(simulator.features)))
    for number, action, successor, values in moves:
        successors[number, action] = successor
        features[number, action] = values
    action_mask = np.ones(successors.shape, bool)
    for number, mask in masks.items():
        action_mask[number] = mask
    return Table(states, frontier.routes, starts, successors, features, action_mask)
