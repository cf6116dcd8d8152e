"""Training an ensemble by gradient ascent, until its held-out trials stop improving.

The members share one discount and one lapse.
"""

import math
from collections.abc import Mapping
from copy import deepcopy
from typing import NamedTuple

import torch
from torch import Tensor, nn

from irl.neural.folds import Folds
from irl.neural.networks import Ensemble
from irl.parameters.parameter import HIGHEST_DISCOUNT
from irl.progress import Progress, portion


class _Stage(NamedTuple):
    rate_factor: float
    patience: int  # the steps without a gain that end it


# The first stage waits long, since a penalised network often finds a simpler rule after its first plateau. The later
# ones let it settle.
_STAGES = (_Stage(1.0, patience=200), _Stage(0.3, patience=60), _Stage(0.1, patience=40))
_LEAST_GAIN = 1e-4  # in the mean held-out log-probability, which is far less than its standard error
# Adam's usual 0.999 remembers the first, steep gradients for so long that a large reward stalls short of its size.
_ADAM_BETAS = (0.9, 0.99)

_FIRST_GUESSES = {"discount": 0.9, "lapse": 0.05}  # the usual discount in RL, and a lapse that barely matters
_UPPER_BOUNDS = {"discount": HIGHEST_DISCOUNT, "lapse": 1.0}
_LOGIT_RATE = 0.05  # for those two, in logits: they can cross their range in about a hundred steps
_CLEAR_GAIN = 5.0  # in the held-out log-likelihood, for lapses to be kept: odds of about 150 to 1


class Trained(NamedTuple):
    """An ensemble at its best step.

    Attributes:
        ensemble: The networks, in evaluation mode.
        discount: The one that they planned with.
        lapse: The share of choices that are taken to be random. It is 0 unless the held-out trials call for more.
        held_out: The mean log-probability of a choice, under the member that did not train on it.
        n_steps: The steps that it had taken.
        converged: Whether the held-out trials stopped the training, before the limit on steps did.
    """

    ensemble: Ensemble
    discount: float
    lapse: float
    held_out: float
    n_steps: int
    converged: bool


class _Bounded(nn.Module):
    """A discount or a lapse. It is held at a given value, or else learnt in logits."""

    def __init__(self, name: str, held: Mapping[str, float]) -> None:
        super().__init__()
        self._held = held.get(name)
        self._highest = _UPPER_BOUNDS[name]
        self.logit = nn.Parameter(torch.tensor(_FIRST_GUESSES[name] / self._highest, dtype=torch.float64).logit())

    def forward(self) -> Tensor:
        if self._held is not None:
            return torch.tensor(self._held, dtype=torch.float64)
        return self._highest * self.logit.sigmoid()


class _Learner(nn.Module):
    """All that is trained."""

    def __init__(self, ensemble: Ensemble, folds: Folds, held: Mapping[str, float]) -> None:
        super().__init__()
        self.ensemble = ensemble
        self.discount = _Bounded("discount", held)
        self.lapse = _Bounded("lapse", held)
        self._features = ensemble.as_input(folds.inputs.rows)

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
    folds: Folds,
    held: Mapping[str, float],
    *,
    learning_rate: float,
    max_steps: int,
    progress: Progress,
) -> Trained:
    """Train a copy of an ensemble, and with it whichever of the discount and the lapse are not `held`."""
    learner = _Learner(deepcopy(untrained).train(), folds, held)
    stopping = _EarlyStopping(learner)
    for number, stage in enumerate(_STAGES):
        optimiser = _optimiser(learner, learning_rate, stage)
        while stopping.steps_without_gain < stage.patience and stopping.n_steps < max_steps:
            scores = folds.scores(learner.outputs(), learner.discount(), learner.lapse())
            stopping.record(folds.held_out_mean(scores))
            loss = learner.ensemble.penalty() - (folds.training_counts * scores).sum()
            optimiser.zero_grad()
            (loss / folds.n_decisions).backward()  # type: ignore[no-untyped-call]
            optimiser.step()
            # Nobody knows when a stage will end, so its progress only tends to 1.
            portion(progress, number, len(_STAGES))(stopping.n_steps / (stopping.n_steps + stage.patience))
        converged = stopping.steps_without_gain >= stage.patience
        stopping.restore()
    return _summary(learner.eval(), folds, "lapse" in held, stopping.best_step, converged)


def _optimiser(learner: _Learner, learning_rate: float, stage: _Stage) -> torch.optim.Optimizer:
    groups = [
        {"params": learner.ensemble.parameters(), "lr": stage.rate_factor * learning_rate},
        {"params": [learner.discount.logit, learner.lapse.logit], "lr": stage.rate_factor * _LOGIT_RATE},
    ]
    return torch.optim.Adam(groups, betas=_ADAM_BETAS, fused=True)


@torch.no_grad()
def _summary(learner: _Learner, folds: Folds, is_lapse_held: bool, n_steps: int, converged: bool) -> Trained:
    outputs, discount, lapse = learner.outputs(), learner.discount(), learner.lapse()
    held_out = folds.held_out_mean(folds.scores(outputs, discount, lapse))
    if not is_lapse_held:
        no_lapse = torch.zeros_like(lapse)
        without_lapses = folds.held_out_mean(folds.scores(outputs, discount, no_lapse))
        if (held_out - without_lapses) * folds.n_decisions < _CLEAR_GAIN:
            held_out, lapse = without_lapses, no_lapse
    return Trained(learner.ensemble, float(discount), float(lapse), held_out, n_steps, converged)
