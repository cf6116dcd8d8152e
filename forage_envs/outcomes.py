"""Models in which one move can reach one next state in several ways, which pay differently."""

from typing import override

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from forage_envs.errors import InputError
from forage_envs.layout import Array
from forage_envs.model import TabularModel, Weights
from forage_envs.transitions import row_of_entries


class OutcomeModel(TabularModel):
    """A model that keeps apart the outcomes that share a next state.

    On a slippery cliff, a step may end at the start by bumping into the wall or by falling. A planner needs only the
    mean reward of the two, which is what `transitions` and the features describe. An environment pays one or the other.

    Args:
        outcomes: Sparse (S·A, S) probabilities, in which a row may store a column more than once. The row of a
            terminal state holds one certain return to it.
        outcome_features: A row of features for each entry of `outcomes.data`.
        model: The same task, with the outcomes that share a next state merged.
    """

    def __init__(self, outcomes: sparse.csr_array, outcome_features: ArrayLike, model: TabularModel) -> None:
        super().__init__(
            model.transitions,
            lambda states, actions, next_states: np.asarray(model.transition_features),
            model.feature_names,
            initial=model.initial,
            terminal=model.terminal,
            base_reward=model.base_reward,
            action_mask=model.action_mask,
            durations=model.durations,
            state_labels=model.layout,
            action_labels=model.action_labels,
        )
        self._outcomes = outcomes
        self.outcome_features = np.array(outcome_features, float)
        self.outcome_features.flags.writeable = False
        if not self._outcomes_add_up():
            raise InputError("The outcomes do not add up to the transitions and their features.")

    @property
    @override
    def outcomes(self) -> sparse.csr_array:
        return self._outcomes

    @override
    def outcome_reward(self, weights: Weights) -> Array:
        base = self.base_reward.take(row_of_entries(self._outcomes))
        rewards: Array = self.outcome_features @ self.weight_vector(weights) + base
        return rewards

    def _outcomes_add_up(self) -> bool:
        chances = self._outcomes.data
        states, actions = np.divmod(row_of_entries(self._outcomes), self.n_actions)
        entries = self.find(states, actions, self._outcomes.indices)
        expected_shape = (len(chances), len(self.feature_names))
        if self.outcome_features.shape != expected_shape or (entries < 0).any() or not (chances >= 0).all():
            return False
        merged = sparse.csr_array((chances, (entries, np.arange(len(chances)))), (self.transitions.nnz, len(chances)))
        expected_features = self.transitions.data[:, None] * np.asarray(self.transition_features)
        has_same_chances = np.allclose(merged.sum(axis=1), self.transitions.data)
        return has_same_chances and np.allclose(merged @ self.outcome_features, expected_features)
