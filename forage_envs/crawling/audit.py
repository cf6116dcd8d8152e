"""Testing a crawled table against whole episodes of the simulator.

The crawl tried each move once, on a copy that came by the shortest route. Here each is tried again, in episodes that
start from a real `reset` and wander. Whatever the key leaves out, be it a carried object, a count of steps or a random
stream, then has another value. If that matters, the simulator departs from the table.
"""

from collections.abc import Iterator
from math import isclose

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from forage_envs.crawling.simulator import Reset, Result, Simulator, State, copy_of
from forage_envs.crawling.table import Route, Table
from forage_envs.errors import InputError, listed
from forage_envs.layout import Array

_LEAST_STEPS = 2000  # in all, so that even in a tiny world a slip of 1 in 200 shows, but for a chance of e⁻¹⁰
_DETOUR_CHANCE = 0.4  # of a random action on the way to a move; under a half, so that a walk drifts towards it
_PATIENCE = 10  # steps without a new move, after which it is quicker to aim a new episode at one
_SPARE_DETOURS = 10  # beyond one for each step of the shortest route, so that even a first move has other histories
_REPLAYS = 20  # a fair coin falls the same way in all of them once in a million times
_TRIAL_STEPS = 30  # enough to show everyday randomness, before a long crawl is spent on it
_ROUNDING = 1e-9  # two routes may add up the same feature in different orders
_MOST_ACTIONS_SHOWN = 40  # of a route in a message, which is about one line of them


class _Episode:
    """The simulator, and a copy that follows one step behind so that features can see the state before a step."""

    def __init__(self, simulator: Simulator) -> None:
        self._simulator = simulator
        self._env = copy_of(simulator.env)
        self._follower = copy_of(simulator.env)

    def start(self, reset: Reset, stream: int | None = None) -> State:
        """Reset both. A `stream` replaces the random numbers that follow."""
        reset.apply(self._follower)
        state = self._simulator.start(self._env, reset)
        if stream is not None:
            for env in (self._env, self._follower):
                env.unwrapped.np_random = np.random.default_rng(stream)
        return state

    def step(self, action: int) -> Result:
        result = self._simulator.step(self._env, action, before=self._follower)
        self._follower.step(action)
        return result

    def replay(self, route: Route, stream: int) -> list[Result]:
        self.start(route.reset, stream)
        results = []
        for action in route.actions:
            results.append(self.step(action))
            if results[-1].state.is_terminal:
                break
        return results


def refuse_plain_randomness(simulator: Simulator, reset: Reset) -> None:
    """Refuse a simulator in which a few random actions do not always have the same results."""
    actions = np.random.default_rng(0).integers(simulator.n_actions, size=_TRIAL_STEPS)
    _require_repeatable(_Episode(simulator), Route(reset, tuple(actions.tolist())))


def audit(simulator: Simulator, table: Table) -> None:
    """Take every move of the table again, and refuse the simulator if any has another result."""
    auditor = _Auditor(simulator, table)
    while auditor.n_steps < _LEAST_STEPS:
        auditor.take_every_move()


class _Auditor:
    def __init__(self, simulator: Simulator, table: Table) -> None:
        self.n_steps = 0
        self._table = table
        self._feature_names = list(simulator.features)
        self._episode = _Episode(simulator)
        self._rng = np.random.default_rng(0)  # so that the same call is always accepted, or always refused
        self._is_terminal = np.array([state.is_terminal for state in table.states])
        self._is_untried = np.zeros(table.successors.shape, bool)
        origins = np.repeat(np.arange(len(table.states), dtype=np.int32), simulator.n_actions)
        edges = table.successors.ravel().astype(np.int32), origins
        self._backwards = sparse.csr_array((np.ones(len(origins)), edges), shape=(len(table.states),) * 2)
        self._state = 0
        self._is_truncated = False

    def take_every_move(self) -> None:
        self._is_untried[~self._is_terminal] = True
        for state, action in self._rng.permutation(np.argwhere(self._is_untried)).tolist():
            if self._is_untried[state, action]:
                self._run_episode(state, action)

    def _run_episode(self, target: int, target_action: int) -> None:
        table = self._table
        distances = csgraph.dijkstra(self._backwards, indices=target, unweighted=True)
        starts = [(reset, first) for reset, first in table.starts if distances[first] < np.inf]
        reset, self._state = starts[self._rng.integers(len(starts))]
        if self._episode.start(reset, stream=self.n_steps) != table.states[self._state]:
            raise InputError(f"The simulator is random: {reset} does not always give the same start.")

        taken = []
        for action in self._actions(target, target_action, distances):
            taken.append(action)
            result = self._episode.step(action)
            successor = table.successors[self._state, action]
            if result.state != table.states[successor] or self._changed_features(action, result):
                raise self._refusal(Route(reset, tuple(taken)), result)
            self._is_untried[self._state, action] = False
            self._state = successor
            self._is_truncated = result.is_truncated
            self.n_steps += 1

    def _actions(self, target: int, target_action: int, distances: Array) -> Iterator[int]:
        """Wander to a move and take it. Then go on, while there are untried moves nearby.

        The caller takes each action, and updates `self._state`, before it asks for the next.
        """
        most_detours = _SPARE_DETOURS + len(self._table.routes[target].actions)
        n_detours = 0
        while self._state != target:
            distances_after = distances[self._table.successors[self._state]]
            # One detour can cost many steps, so without a limit some walks would never arrive.
            if n_detours < most_detours and self._rng.random() < _DETOUR_CHANCE:
                n_detours += 1
                yield self._any_of(distances_after < np.inf)
            else:
                yield self._any_of(distances_after == distances_after.min())
        yield target_action

        n_idle = 0
        while not (self._is_terminal[self._state] or self._is_truncated):
            n_idle = 0 if self._is_untried[self._state].any() else n_idle + 1
            if n_idle > _PATIENCE and self.n_steps >= _LEAST_STEPS:
                return
            yield self._any_of(np.ones_like(self._is_untried[self._state]))

    def _any_of(self, is_candidate: Array) -> int:
        """Draw one of the flagged actions, and an untried one if there is any."""
        is_new = is_candidate & self._is_untried[self._state]
        actions = np.flatnonzero(is_new if is_new.any() else is_candidate)
        return int(actions[self._rng.integers(len(actions))])

    def _changed_features(self, action: int, result: Result) -> list[tuple[str, float, float]]:
        """Give the name, the table's value and the new one of each feature in which they differ."""
        recorded = self._table.features[self._state, action].tolist()
        return [
            (name, old, new)
            for name, old, new in zip(self._feature_names, recorded, result.features, strict=True)
            if not isclose(old, new, rel_tol=_ROUNDING, abs_tol=_ROUNDING)
        ]

    def _refusal(self, route: Route, result: Result) -> InputError:
        """Find why the last step of a route departed from the table."""
        action = route.actions[-1]
        crawled = self._table.routes[self._state].then(action)
        _require_repeatable(self._episode, route)
        replayed = _require_repeatable(self._episode, crawled)

        successor = self._table.states[self._table.successors[self._state, action]]
        if replayed.state != successor or self._changed_features(action, replayed):
            return InputError(
                f"The simulator is random, or its copies do not carry on as it does: after {_words(crawled)}, "
                "a copy and the original differed."
            )
        both = f"The last step of {_words(crawled)} and that of {_words(route)} leave the same key by the same action"
        if result.state != successor:
            return InputError(
                f"The key leaves out part of the state. {both}, but lead to different states. "
                "Give a key that holds all that affects the next steps."
            )
        name, old, new = self._changed_features(action, result)[0]
        return InputError(
            f"The feature {name} depends on something that the key leaves out, such as the count of steps. {both}, "
            f"but give {old:.6g} and {new:.6g}. Add that to the key, or give features that do not depend on it. "
            'For MiniGrid, give features={"goal": lambda step: step.reward != 0}.'
        )


def _require_repeatable(episode: _Episode, route: Route) -> Result:
    """Refuse a simulator whose results on a route vary with its random numbers. Give the last result."""
    first = episode.replay(route, stream=0)
    for stream in range(1, _REPLAYS + 1):
        for step, (one, other) in enumerate(zip(first, episode.replay(route, stream), strict=False)):
            if one.state != other.state or not np.array_equal(one.features, other.features, equal_nan=True):
                so_far = Route(route.reset, route.actions[: step + 1])
                raise InputError(
                    f"The simulator is random: {_words(so_far)} does not always have the same result. Only a "
                    "deterministic one can be crawled. If it has a table P, use from_gymnasium."
                )
    return first[-1]


def _words(route: Route) -> str:
    return f"{route.reset} with the actions [{listed(route.actions, most=_MOST_ACTIONS_SHOWN)}]"
