"""The choices in some trials, dealt into folds, and their probabilities as a function of the networks' outputs.

Each member of an ensemble trains on all folds but its own, and is scored on that one. So every trial is held out once,
and yet counts towards the mean reward.
"""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from forage_envs.errors import InputError
from forage_envs.layout import Array
from forage_envs.model import require_model
from irl.data.dataset import Dataset
from irl.data.decisions import Decisions
from irl.models.term import SituationKeys
from irl.neural.inputs import Inputs
from irl.neural.planner import log_policy
from irl.planning.workspace import Workspace

_N_FOLDS = 5  # the usual number. More cost more, and each member already trains on four fifths of the trials
_LEAST_LAPSE = 1e-300  # in place of 0, whose logarithm has no slope


class Folds:
    """The C distinct choices on every task, counted by fold.

    Attributes:
        n_folds: The number of folds, and so of members.
        held_out_counts: (folds, C) how often each choice was made in each fold.
        training_counts: The same, in all the other folds.
    """

    def __init__(self, data: Dataset, inputs: Inputs, horizon: int | None, rng: np.random.Generator) -> None:
        self.inputs = inputs
        self.n_decisions = data.n_decisions
        fold_of_trial = _deal(data, rng)
        self.n_folds = int(fold_of_trial.max()) + 1
        self._by_task = [
            _Choices(Decisions(task, trials), folds, self.n_folds, mixture, horizon)
            for (task, trials), folds, mixture in zip(data, data.split(fold_of_trial), inputs.mixtures, strict=True)
        ]
        self.held_out_counts = torch.cat([choices.counts for choices in self._by_task], dim=1)
        self.training_counts = self.held_out_counts.sum(dim=0) - self.held_out_counts
        self._random_scores = -torch.cat([choices.n_allowed for choices in self._by_task]).log()

    @property
    def score_by_chance(self) -> float:
        """The mean log-probability of a choice, for an animal that chooses at random."""
        return self.held_out_mean(self._random_scores)

    def scores(self, outputs: Tensor, discount: Tensor, lapse: Tensor) -> Tensor:
        """Give each member's log-probability of each choice, from its outputs for the G rows of the inputs."""
        planned = torch.cat([choices.planned_scores(outputs, discount) for choices in self._by_task], dim=1)
        lapsed = lapse.clamp(min=_LEAST_LAPSE).log() + self._random_scores
        return torch.logaddexp(planned + torch.log1p(-lapse), lapsed)

    def held_out_mean(self, scores: Tensor) -> float:
        """Average (members, C) scores over the decisions, each from the member that did not train on it."""
        return float((self.held_out_counts * scores.detach()).sum()) / self.n_decisions


def _deal(data: Dataset, rng: np.random.Generator) -> Array:
    """Give each trial a fold. Those with decisions are dealt evenly, so that no fold is empty."""
    has_decisions = np.concatenate([trials.lengths for _, trials in data]) > 0
    n_trials = int(has_decisions.sum())
    if n_trials < 2:
        raise InputError("A network is stopped on held-out trials, so it needs at least two. Cut a long one in parts.")
    fold_of_trial = np.zeros(len(data), int)
    fold_of_trial[has_decisions] = rng.permutation(n_trials) % _N_FOLDS
    return fold_of_trial


class _Choices:
    """The C distinct choices on one task.

    Attributes:
        counts: (folds, C) how often each was made in each fold.
        n_allowed: (C,) the number of actions that each was among.
    """

    def __init__(
        self, decisions: Decisions, fold_of_trial: Array, n_folds: int, mixture: sparse.csr_array, horizon: int | None
    ) -> None:
        task = self._task = require_model(decisions.task)
        self._horizon = horizon
        self._workspace = Workspace()
        entries = mixture.tocoo()
        self._move, self._input_row = map(_as_index, entries.coords)
        self._probability = torch.tensor(entries.data)
        self._base_reward = torch.tensor(task.base_reward.ravel())

        keys = SituationKeys(task.n_states, horizon)
        cells, which = np.unique(keys.encode(decisions) * task.n_actions + decisions.action, return_inverse=True)
        situation_keys, action = np.divmod(cells, task.n_actions)
        state, step, _ = keys.decode(situation_keys)
        place = (step, state, action) if horizon else (state, action)
        self._places: tuple[slice | Tensor, ...] = (slice(None), *map(_as_index, place))  # in every member's policy
        counts = np.zeros((n_folds, len(cells)))
        np.add.at(counts, (fold_of_trial[decisions.trial], which), 1)
        self.counts = torch.from_numpy(counts)
        self.n_allowed = torch.tensor(task.action_mask[state].sum(axis=1), dtype=torch.float64)

    def planned_scores(self, outputs: Tensor, discount: Tensor) -> Tensor:
        """Give each member's log-probability of each choice, lapses apart."""
        base_rewards = self._base_reward.expand(len(outputs), -1)
        rewards = base_rewards.index_add(1, self._move, outputs.index_select(1, self._input_row) * self._probability)
        rewards = rewards.reshape(-1, self._task.n_states, self._task.n_actions)
        log_policies = log_policy(self._task, rewards, discount, horizon=self._horizon, workspace=self._workspace)
        return log_policies[self._places]


def _as_index(numbers: Array) -> Tensor:
    return torch.tensor(numbers, dtype=torch.long)
