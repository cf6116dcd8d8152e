"""Features for an ordinary fit that can do all that a network can, and so can judge the discount in its place.

A network's own discount proves nothing: with enough freedom, another reward gives the same policy at another discount.
The stand-in has a free reward for each distinct row of features. A network with fewer weights than there are rows can
do less, so its stand-in is its linear approximation.
"""

from copy import deepcopy

import numpy as np
import torch
from scipy import linalg, stats
from torch import Tensor, nn

from forage_envs.errors import InputError
from forage_envs.layout import Array
from forage_envs.model import require_model
from irl.data.dataset import Dataset
from irl.data.learning import learnt_tasks
from irl.display import counted
from irl.neural.inputs import Inputs, with_features

_FEWEST_DECISIONS_A_VALUE = 20  # with fewer, so many free values bias the discount and its interval
_MOST_VALUES = 500  # such a fit takes seconds, and its cost grows with the cube of this
_NEGLIGIBLE = 1e-6  # of the strongest direction: weights in single precision cannot follow a weaker one

# Where choices are all but noise-free, rewards run off to infinity, and a search over many of them takes minutes.
_NEARLY_CERTAIN = 0.9  # the mean probability of the likeliest move
_MOST_VALUES_WITHOUT_NOISE = 50


class TooFlexibleError(InputError):
    """A reward is too free for these data to show the discount. The message is a clause that says why."""


def stand_in_data(network: nn.Module, data: Dataset, inputs: Inputs, certainty: float) -> Dataset:
    """Put the trials on tasks whose features span the rewards that a network can give.

    Args:
        network: One trained module.
        data: The trials.
        inputs: What the network sees of their tasks.
        certainty: The network's mean probability of the likeliest move, where choices were made.

    Raises:
        TooFlexibleError: If a fit to them could not be trusted, or would take minutes.
    """
    basis = _linear_approximation(network, inputs.rows)
    n_values = len(inputs.rows) if basis is None else basis.shape[1]
    _require_judgeable(data, n_values, certainty)
    names = [f"value {number}" for number in range(n_values)]
    pairs = []
    for (task, trials), mixture in zip(data, inputs.mixtures, strict=True):
        features = mixture if basis is None else mixture @ basis
        # Without the layout and the order of trials, a fit can add only lapses, as the network can.
        pairs.append((with_features(require_model(task), features, names, layout=None), trials.with_past(None)))
    return Dataset(pairs)


def _require_judgeable(data: Dataset, n_values: int, certainty: float) -> None:
    freedom = f"it can set {counted(n_values, 'value')} freely"
    if data.n_decisions < _FEWEST_DECISIONS_A_VALUE * n_values:
        raise TooFlexibleError(f"{freedom}, which is too many for {counted(data.n_decisions, 'decision')}")
    if n_values > _MOST_VALUES:
        raise TooFlexibleError(f"{freedom}, and a discount is estimated beside at most {_MOST_VALUES}")
    if certainty > _NEARLY_CERTAIN and n_values > _MOST_VALUES_WITHOUT_NOISE:
        raise TooFlexibleError("the choices show little more than which moves are best")
    if learnt_tasks(data):
        raise TooFlexibleError("the transitions were learnt too")


def _linear_approximation(network: nn.Module, rows: Array) -> Array | None:
    """Give an orthogonal basis for a small network's outputs and their Jacobian, and then a constant column.

    It is None where a free reward for each row has to serve, which is always safe.
    """
    n_weights = sum(weight.numel() for weight in network.parameters() if weight.requires_grad)
    if n_weights >= min(len(rows), _MOST_VALUES):
        return None
    try:
        columns = _outputs_and_jacobian(network, rows)
    except RuntimeError:  # a module may insist on single precision, or do what vmap cannot follow
        return None
    varying = columns[:, np.ptp(columns, axis=0) > 0]
    basis = linalg.orth(stats.zscore(varying), rcond=_NEGLIGIBLE) * np.sqrt(len(rows))
    return np.column_stack([basis, np.ones(len(rows))])


def _outputs_and_jacobian(network: nn.Module, rows: Array) -> Array:
    """Give each row's reward, and then its derivative in each weight."""
    precise = deepcopy(network).to("cpu", torch.float64)  # a fit would take rounding for further directions
    weights = {name: weight.detach() for name, weight in precise.named_parameters() if weight.requires_grad}

    def output(weights: dict[str, Tensor], row: Tensor) -> Tensor:
        reward: Tensor = torch.func.functional_call(precise, weights, row[None])
        return reward.sum()

    for_each_row = torch.func.vmap(torch.func.grad_and_value(output), in_dims=(None, 0))
    gradients, outputs = for_each_row(weights, torch.tensor(rows))
    return np.column_stack([part.reshape(len(rows), -1).detach() for part in (outputs, *gradients.values())])
