"""What the data say about the discount, when the reward is as flexible as a network's.

A network's own discount proves nothing: with enough freedom, another reward gives the same policy at another discount
(Magnac and Thesmar 2002). So the discount is judged by an ordinary fit, whose weights span all that the network could
do. That is a free reward for each distinct row of features. A network with fewer weights than there are rows can do
less, so there the fit has a weight for each direction in which those move the reward.
"""

from copy import deepcopy
from typing import NamedTuple

import numpy as np
import torch
from scipy import linalg, sparse, stats
from torch import Tensor, nn

from forage_envs.layout import Array
from forage_envs.model import require_model
from irl.data.dataset import Dataset
from irl.data.learning import learnt_tasks
from irl.display import counted
from irl.fitting.fit import fit
from irl.neural.inputs import Inputs, with_features
from irl.neural.training import Trained
from irl.parameters.values import Params
from irl.progress import Progress
from irl.results.estimate import Estimate
from irl.results.fit import Fit

_FEWEST_DECISIONS_A_VALUE = 20  # with fewer, so many free values bias the discount and its interval
_MOST_VALUES = 500  # such a fit takes seconds, and its cost grows with the cube of this
_NEGLIGIBLE = 1e-6  # of the strongest direction: weights in single precision cannot follow a weaker one

# Where choices are all but noise-free, rewards run off to infinity, and a search over many of them takes minutes.
_NEARLY_CERTAIN = 0.9  # the mean probability of the likeliest move
_MOST_VALUES_WITHOUT_NOISE = 50


class Finding(NamedTuple):
    """What is known of the discount, if anything, and the sentence that says how."""

    estimate: Estimate | None
    sentence: str


def judge_discount(
    data: Dataset, inputs: Inputs, trained: Trained, *, fixed: Params, horizon: int | None, progress: Progress
) -> Finding:
    """Estimate the discount under a reward that is as free as the network's, or say why that cannot be done."""
    n_rows = len(inputs.rows)
    network = trained.ensemble.members[0]  # they all have the same freedom
    n_weights = sum(weight.numel() for weight in _trainable(network).values())
    obstacle = _obstacle(data, min(n_rows, n_weights), trained.certainty)
    if obstacle:
        return Finding(None, _undetermined(obstacle))

    if n_weights < n_rows:
        directions = _directions(network, inputs.rows)
        features = [mixture @ directions for mixture in inputs.mixtures]
        method = f"an ordinary fit over the slopes of the network's {counted(n_weights, 'weight')}"
    else:
        features = inputs.mixtures
        method = f"an ordinary fit with a free reward for each of the features' {counted(n_rows, 'distinct row')}"
    free_fit = _fit_on(features, data, fixed, horizon, progress)
    if not free_fit.converged:
        return Finding(None, _undetermined(f"{method} did not converge"))
    estimate = free_fit.parameters["discount"]
    if not estimate.is_determined:
        return Finding(estimate, _undetermined(f"in {method}, other discounts do as well"))
    return Finding(estimate, f"The discount and its interval are those of {method}.")


def _obstacle(data: Dataset, n_values: int, certainty: float) -> str | None:
    freedom = f"it can set {counted(n_values, 'value')} freely"
    if data.n_decisions < _FEWEST_DECISIONS_A_VALUE * n_values:
        return f"{freedom}, which is too many for {counted(data.n_decisions, 'decision')}"
    if n_values > _MOST_VALUES:
        return f"{freedom}, and a discount is estimated beside at most {_MOST_VALUES}"
    if certainty > _NEARLY_CERTAIN and n_values > _MOST_VALUES_WITHOUT_NOISE:
        return "the choices show little more than which moves are best"
    if learnt_tasks(data):
        return "the transitions were learnt too"
    return None


def _trainable(network: nn.Module) -> dict[str, Tensor]:
    return {name: weight.detach() for name, weight in network.named_parameters() if weight.requires_grad}


def _directions(network: nn.Module, rows: Array) -> Array:
    """Give a basis for a network's (G,) outputs, their slopes in its weights and a constant, each of unit size."""
    precise = deepcopy(network).to("cpu", torch.float64)  # the fit would take rounding for further directions

    def output(weights: dict[str, Tensor], row: Tensor) -> Tensor:
        reward: Tensor = torch.func.functional_call(precise, weights, row[None])
        return reward.sum()

    for_each_row = torch.func.vmap(torch.func.grad_and_value(output), in_dims=(None, 0))
    slopes, outputs = for_each_row(_trainable(precise), torch.tensor(rows))
    columns = np.column_stack([part.reshape(len(rows), -1).detach() for part in (outputs, *slopes.values())])
    varying = columns[:, np.ptp(columns, axis=0) > 0]
    basis = linalg.orth(stats.zscore(varying), rcond=_NEGLIGIBLE) * np.sqrt(len(rows))
    return np.column_stack([basis, np.ones(len(rows))])


def _fit_on(
    features: list[Array] | list[sparse.csr_array],
    data: Dataset,
    fixed: Params,
    horizon: int | None,
    progress: Progress,
) -> Fit:
    """Fit the same trials with other features for each task."""
    names = [f"value {number}" for number in range(features[0].shape[1])]
    # Without the layout and the order of trials, the fit can add only lapses, as the network can.
    pairs = [
        (with_features(require_model(task), table, names, layout=None), trials.with_past(None))
        for (task, trials), table in zip(data, features, strict=True)
    ]
    rules_out_lapses = fixed.get("lapse") == 0
    return fit(
        pairs,
        fixed=None if rules_out_lapses else fixed,
        lapse=False if rules_out_lapses else None,
        horizon=horizon,
        intervals=["discount"],
        population=False,
        progress=progress,
    )


def _undetermined(reason: str) -> str:
    return (
        f"So flexible a reward leaves the discount undetermined: {reason}. The reward goes with a working value, and "
        'may transfer worse than with the true one. If you know that, give it as fixed={"discount": ...}.'
    )
