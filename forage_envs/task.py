"""What every decision problem can say about a batch of its states, however it is stored."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from scipy import sparse

from forage_envs.layout import Array, Layout


class Moves(NamedTuple):
    """What follows from n state-action pairs.

    Attributes:
        successors: (n, S) probabilities of the next states.
        features: (n, K) features, averaged over the next states.
        base_reward: (n,) the known part of the reward.
        durations: (n,) the time that each move takes, if the task records it.
    """

    successors: sparse.csr_array
    features: Array
    base_reward: Array
    durations: Array | None


class Task(ABC):
    """A decision problem for one animal or several. It holds neither reward weights nor a discount.

    Attributes:
        n_states: The number of states, S. They are numbered from 0.
        n_actions: The number of actions of each animal, A.
        feature_names: The names of the K features, which are also the names of their weights.
        action_labels: The names of the actions.
        layout: What the states mean to a person.
        roles: The names of the animals, where there are several.
    """

    n_states: int
    n_actions: int
    feature_names: Sequence[str]
    action_labels: Sequence[str]
    layout: Layout
    roles: tuple[str, ...] = ()

    @abstractmethod
    def allowed(self, states: Array) -> Array:
        """Say which actions may be chosen.

        Args:
            states: (n,) state numbers.

        Returns:
            (n, A) booleans.
        """

    @abstractmethod
    def moves(self, states: Array, actions: Array, mover: int = 0) -> Moves:
        """Give the successors and features of state-action pairs.

        Args:
            states: (n,) state numbers.
            actions: (n,) actions, or (n, animals) where several animals move at once.
            mover: The animal whose features and reward are wanted, by its place in `roles`.

        Returns:
            A row for each pair.
        """
