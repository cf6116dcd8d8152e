"""The model that a crawl gives."""

from collections.abc import Sequence

import numpy as np

from forage_envs.crawling.simulator import Env, Key, Observation, Reset, State, identify
from forage_envs.errors import InputError
from forage_envs.layout import Array
from forage_envs.model import TabularModel
from forage_envs.transitions import from_successors


class CrawledModel(TabularModel):
    """The tables of a simulator, which can tell the state that the simulator is in. `crawl` makes one.

    Args:
        successors: (S, A) next states.
        features: (S, A, K) features.
        feature_names: The K names.
        action_mask: (S, A) booleans, true where an action is allowed.
        states: Each state's key, and whether it is terminal.
        starts: Each reset that was crawled, and the number of its first state. All are equally likely.
        key: What identifies a state, as in `crawl`.

    Attributes:
        keys: The key of each state.
        resets: The `seed` and `options` of each start.
    """

    def __init__(
        self,
        successors: Array,
        features: Array,
        feature_names: Sequence[str],
        *,
        action_mask: Array,
        states: Sequence[State],
        starts: Sequence[tuple[Reset, int]],
        key: Key | None,
    ) -> None:
        super().__init__(
            from_successors(successors[..., None]),
            features,
            feature_names,
            initial=np.bincount([first for _, first in starts], minlength=len(states)) / len(starts),
            action_mask=action_mask,
            terminal=[state.is_terminal for state in states],
        )
        self.keys = tuple(state.key for state in states)
        self.resets = tuple(reset for reset, _ in starts)
        self._numbers = {state: number for number, state in enumerate(states)}
        self._key = key

    def state_of(self, env: Env, observation: Observation, terminated: bool = False) -> int:
        """Find the state that a running simulator is in.

        Args:
            env: The environment, wrapped as it was for the crawl.
            observation: What its last `reset` or `step` showed.
            terminated: Whether that step ended the episode, other than by a time limit.

        Returns:
            The state's number.
        """
        state = identify(self._key, env, observation, terminated)
        if state not in self._numbers:
            raise InputError(
                f"{env.unwrapped} is in a state that the crawl never reached. "
                "Use the same environment, and start it with a seed and options that were crawled."
            )
        return self._numbers[state]
