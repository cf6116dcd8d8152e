"""Training an ensemble by gradient ascent, until its held-out trials stop improving.

The trials are dealt into folds. Each member of the ensemble trains on all folds but its own, and is scored on that
one. So every trial is held out once, and yet counts towards the mean reward. The members share a discount and a lapse.
"""

import math
from collections.abc import Mapping
from copy import deepcopy
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from forage_envs.layout import Array
from forage_envs.model import require_model
from irl.data.dataset import Dataset
from irl.data.decisions import Decisions
from irl.models.term import SituationKeys
from irl.neural.inputs import Inputs
from irl.neural.networks import Ensemble
from irl.neural.planner import log_policy
from irl.parameters.parameter import HIGHEST_DISCOUNT
from irl.planning.workspace import Workspace
from irl.progress import Progress


class _Stage(NamedTuple):
    share_of_rate: float
    patience: int  # the steps without a gain that end it


# The first stage waits long, since a penalised network often finds a simpler rule after its first plateau. The later
# ones let it settle.
_STAGES = (_Stage(1.0, patience=200), _Stage(0.3, patience=60), _Stage(0.1, patience=40))
_LEAST_GAIN = 1e-4  # in the mean held-out log-probability, which is far less than its standard error

_FIRST_GUESSES = {"discount": 0.9, "lapse": 0.05}  # the usual discount in RL, and a lapse that barely matters
_HIGHEST_SHARES = {"discount": HIGHEST_DISCOUNT, "lapse": 1.0}
_SHARE_RATE = 0.05  # for those two, in logits: they can cross their range in about a hundred steps
_CLEAR_GAIN = 5.0  # in the held-out log-likelihood, for lapses to be kept: odds of about 150 to 1
_LEAST_PROBABILITY = 1e-300  # in place of a lapse of 0, whose logarithm has no slope


class Trained(NamedTuple):
    """An ensemble at its best step.

    Attributes:
        ensemble: The networks, in evaluation mode.
        discount: The one that they planned with.
        lapse: The share of choices that are taken to be random. It is 0 unless the held-out trials call for more.
        held_out: The mean log-probability of a choice, under the member that did not train on it.
        certainty: The mean probability of the likeliest move, lapses apart, where choices were made.
        n_steps: The steps that it had taken.
        converged: Whether the held-out trials stopped the training, before the limit on steps did.
    """

    ensemble: Ensemble
    discount: float
    lapse: float
    held_out: float
    certainty: float
    n_steps: int
    converged: bool


class Choices:
    """One task's C distinct choices, counted by fold, and the way from a network's outputs to their probabilities.

    Attributes:
        counts: (folds, C) how often each was made in each fold.
        chance: (C,) the probability of each, if it is a lapse.
    """

    def __init__(
        self, decisions: Decisions, fold_of_trial: Array, n_folds: int, mixture: sparse.csr_array, horizon: int | None
    ) -> None:
        task = self._task = require_model(decisions.task)
        self._horizon = horizon
        self._workspace = Workspace()
        entries = mixture.tocoo()
        self._move, self._input_row = (torch.tensor(index, dtype=torch.long) for index in entries.coords)
        self._probability = torch.tensor(entries.data)
        self._base_reward = torch.tensor(task.base_reward.ravel())

        keys = SituationKeys(task.n_states, horizon)
        cells, which = np.unique(keys.encode(decisions) * task.n_actions + decisions.action, return_inverse=True)
        situations = keys.decode(cells // task.n_actions)
        self._step = torch.tensor(situations.step, dtype=torch.long)
        self._state = torch.tensor(situations.state, dtype=torch.long)
        self._action = torch.tensor(cells % task.n_actions, dtype=torch.long)
        counts = np.zeros((n_folds, len(cells)))
        np.add.at(counts, (fold_of_trial[decisions.trial], which), 1)
        self.counts = torch.from_numpy(counts)
        self.chance = torch.from_numpy(1 / task.action_mask[situations.state].sum(axis=1))

    def chosen(self, outputs: Tensor, discount: Tensor) -> Tensor:
        """Give each member's log-probability of each choice, lapses apart, from its (G,) outputs."""
        return self._log_policies(outputs, discount)[:, self._step, self._state, self._action]

    def likeliest(self, outputs: Tensor, discount: Tensor) -> Tensor:
        """Give the same of the likeliest move, in place of the one that was made."""
        return self._log_policies(outputs, discount)[:, self._step, self._state].amax(dim=-1)

    def _log_policies(self, outputs: Tensor, discount: Tensor) -> Tensor:
        """Plan on each member's reward, to give (members, T, S, A)."""
        base_rewards = self._base_reward.expand(len(outputs), -1)
        rewards = base_rewards.index_add(1, self._move, outputs.index_select(1, self._input_row) * self._probability)
        rewards = rewards.reshape(-1, self._task.n_states, self._task.n_actions)
        result = log_policy(self._task, rewards, discount, horizon=self._horizon, workspace=self._workspace)
        return result if self._horizon else result.unsqueeze(1)


class Problem:
    """The choices on every task, dealt into folds, with the inputs that a network sees."""

    def __init__(self, data: Dataset, inputs: Inputs, fold_of_trial: Array, horizon: int | None) -> None:
        self.inputs = inputs
        n_folds = int(fold_of_trial.max()) + 1
        self._by_task = [
            Choices(Decisions(task, trials), folds, n_folds, mixture, horizon)
            for (task, trials), folds, mixture in zip(data, data.split(fold_of_trial), inputs.mixtures, strict=True)
        ]
        self.held_out_counts = torch.cat([choices.counts for choices in self._by_task], dim=1)
        self.training_counts = self.held_out_counts.sum(dim=0) - self.held_out_counts
        self.n_decisions = float(self.held_out_counts.sum())
        self._log_chance = torch.cat([choices.chance for choices in self._by_task]).log()

    @property
    def chance(self) -> float:
        """The mean log-probability of a choice, for an animal that chooses at random."""
        return self.held_out_mean(self._log_chance)

    def scores(self, outputs: Tensor, discount: Tensor, lapse: Tensor) -> Tensor:
        """Give each member's log-probability of each choice, from its (G,) outputs."""
        planned = torch.cat([choices.chosen(outputs, discount) for choices in self._by_task], dim=1)
        lapsed = lapse.clamp(min=_LEAST_PROBABILITY).log() + self._log_chance
        return torch.logaddexp(planned + torch.log1p(-lapse), lapsed)

    def certainty(self, outputs: Tensor, discount: Tensor) -> float:
        """Give the mean probability of the likeliest move."""
        likeliest = torch.cat([choices.likeliest(outputs, discount) for choices in self._by_task], dim=1)
        return self.held_out_mean(likeliest.exp())

    def held_out_mean(self, values: Tensor) -> float:
        """Average (members, C) values over the decisions, each from the member that did not train on it."""
        return float((self.held_out_counts * values.detach()).sum()) / self.n_decisions


class _Share(nn.Module):
    """A discount or a lapse. It is held at a given value, or else learnt in logits."""

    def __init__(self, name: str, held: Mapping[str, float]) -> None:
        super().__init__()
        self._held = held.get(name)
        self._highest = _HIGHEST_SHARES[name]
        self.logit = nn.Parameter(torch.tensor(_FIRST_GUESSES[name] / self._highest, dtype=torch.float64).logit())

    def forward(self) -> Tensor:
        if self._held is not None:
            return torch.tensor(self._held, dtype=torch.float64)
        return self._highest * self.logit.sigmoid()


class _Learner(nn.Module):
    """All that is trained."""

    def __init__(self, ensemble: Ensemble, problem: Problem, held: Mapping[str, float]) -> None:
        super().__init__()
        self.ensemble = ensemble
        self.discount = _Share("discount", held)
        self.lapse = _Share("lapse", held)
        self._features = ensemble.as_input(problem.inputs.rows)

    def outputs(self) -> Tensor:
        """Give each member's reward for each row of the inputs."""
        return self.ensemble.each(self._features).to("cpu", torch.float64)


class _EarlyStopping:
    """Keeps the weights of the step that scored best on the held-out trials."""

    def __init__(self, learner: _Learner) -> None:
        self._learner = learner
        self._best_score = -math.inf
        self._score_to_beat = -math.inf
        self._best_weights = deepcopy(learner.state_dict())
        self.n_steps = 0
        self.best_step = 0
        self.steps_without_gain = 0

    def record(self, score: float) -> None:
        """Note the score of the weights as they are."""
        if score > self._best_score:
            self._best_score = score
            self._best_weights = deepcopy(self._learner.state_dict())
            self.best_step = self.n_steps
        self.n_steps += 1
        self.steps_without_gain += 1
        if score > self._score_to_beat:
            self._score_to_beat = score + _LEAST_GAIN
            self.steps_without_gain = 0

    def restore(self) -> None:
        """Go back to the best weights."""
        self._learner.load_state_dict(self._best_weights)
        self.steps_without_gain = 0


@torch.enable_grad()
def train(
    untrained: Ensemble,
    problem: Problem,
    held: Mapping[str, float],
    *,
    learning_rate: float,
    max_steps: int,
    progress: Progress,
) -> Trained:
    """Train a copy of an ensemble, and with it whichever of the discount and the lapse are not `held`."""
    learner = _Learner(deepcopy(untrained).train(), problem, held)
    stopping = _EarlyStopping(learner)
    for number, stage in enumerate(_STAGES):
        optimiser = _optimiser(learner, learning_rate, stage)
        while stopping.steps_without_gain < stage.patience and stopping.n_steps < max_steps:
            scores = problem.scores(learner.outputs(), learner.discount(), learner.lapse())
            stopping.record(problem.held_out_mean(scores))
            loss = learner.ensemble.penalty() - (problem.training_counts * scores).sum()
            optimiser.zero_grad()
            (loss / problem.n_decisions).backward()  # type: ignore[no-untyped-call]
            optimiser.step()
            progress((number + stopping.n_steps / (stopping.n_steps + stage.patience)) / len(_STAGES))
        converged = stopping.steps_without_gain >= stage.patience
        stopping.restore()
    return _summary(learner.eval(), problem, "lapse" in held, stopping.best_step, converged)


def _optimiser(learner: _Learner, learning_rate: float, stage: _Stage) -> torch.optim.Optimizer:
    groups = [
        {"params": learner.ensemble.parameters(), "lr": stage.share_of_rate * learning_rate},
        {"params": [learner.discount.logit, learner.lapse.logit], "lr": stage.share_of_rate * _SHARE_RATE},
    ]
    return torch.optim.Adam(groups, fused=True)


@torch.no_grad()
def _summary(learner: _Learner, problem: Problem, is_lapse_held: bool, n_steps: int, converged: bool) -> Trained:
    outputs, discount, lapse = learner.outputs(), learner.discount(), learner.lapse()
    held_out = problem.held_out_mean(problem.scores(outputs, discount, lapse))
    if not is_lapse_held:
        no_lapse = torch.zeros_like(lapse)
        without_lapses = problem.held_out_mean(problem.scores(outputs, discount, no_lapse))
        if (held_out - without_lapses) * problem.n_decisions < _CLEAR_GAIN:
            held_out, lapse = without_lapses, no_lapse
    certainty = problem.certainty(outputs, discount)
    return Trained(learner.ensemble, float(discount), float(lapse), held_out, certainty, n_steps, converged)
