"""The default reward network, and the ensemble of any network that a fit keeps."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from forage_envs.errors import InputError, require_count
from forage_envs.layout import Array

# These were chosen on layouts 0 to 4 of ObjectWorld and BinaryWorld; the manual's figures are from others. After
# changing one, run scripts/studies/nonlinear_rewards.py again.
_HIDDEN_SIZES = (32, 32, 32, 32)  # depth makes the sharp edges of a rule cheap under the penalty
_FEATURE_PENALTY = 5.0
_RANK_PENALTY = 5.0
_WEIGHT_PENALTY = 0.03


class RewardNetwork(nn.Module):
    """The default network: four layers of 32 tanh units, on standardised features.

    Its `penalty` favours a reward that depends on few features, or on few weighted sums of them. That is what lets a
    hundred short demonstrations teach it a rule that holds in new layouts.

    Args:
        n_features: K. The network maps (n, K) features to (n, 1) rewards.

    Example:
        >>> RewardNetwork(4)(torch.zeros(10, 4)).shape
        torch.Size([10, 1])
    """

    mean: Tensor
    scale: Tensor

    def __init__(self, n_features: int) -> None:
        super().__init__()
        require_count("n_features", n_features)
        self.register_buffer("mean", torch.zeros(n_features))
        self.register_buffer("scale", torch.ones(n_features))
        self.layers = nn.ModuleList(nn.Linear(*sizes) for sizes in pairwise([n_features, *_HIDDEN_SIZES, 1]))

    def standardise(self, features: Array, frequencies: Array | None = None) -> None:
        """Centre and scale each feature from now on. One that never varies here is ignored, as nothing is known of it.

        Args:
            features: (n, K) the rows that it will be trained on.
            frequencies: (n,) how often each occurs. By default, once.
        """
        mean = np.average(features, axis=0, weights=frequencies)
        deviation = np.sqrt(np.average((features - mean) ** 2, axis=0, weights=frequencies))
        varies = np.ptp(np.asarray(features, np.float32), axis=0) > 0
        self.mean.copy_(torch.from_numpy(mean))
        self.scale.copy_(torch.from_numpy(np.divide(1, deviation, out=np.zeros(len(mean)), where=varies)))

    def forward(self, features: Tensor) -> Tensor:
        """Give the reward of each row.

        Args:
            features: (n, K), unscaled.

        Returns:
            (n, 1) rewards.
        """
        *hidden_layers, last_layer = self.layers
        activity = (features - self.mean) * self.scale
        for layer in hidden_layers:
            activity = layer(activity).tanh()
        rewards: Tensor = last_layer(activity)
        return rewards

    def penalty(self) -> Tensor:
        """Give a negative log-prior for the weights.

        Returns:
            A scalar to subtract from the total log-likelihood, so that it matters less as the data grow.
        """
        first, *later = (layer.get_parameter("weight") for layer in self.layers)
        group_lasso = torch.linalg.vector_norm(first, dim=0).sum()  # a group is one feature's weights
        nuclear_norm = torch.linalg.svdvals(first).sum()
        ridge = sum(weight.square().sum() for weight in later)
        total: Tensor = _FEATURE_PENALTY * group_lasso + _RANK_PENALTY * nuclear_norm + _WEIGHT_PENALTY * ridge
        return total


class Ensemble(nn.Module):
    """Copies of a network, each trained without one fold of the trials. Called, it gives their mean reward.

    Attributes:
        members: The copies.
    """

    def __init__(self, members: Iterable[nn.Module]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)

    def forward(self, features: Tensor) -> Tensor:
        """Give the (n,) mean rewards of (n, K) features."""
        return self.each(features).mean(dim=0)

    def each(self, features: Tensor) -> Tensor:
        """Give the rewards of (n, K) features as (members, n)."""
        try:
            outputs = [member(features) for member in self.members]
        except RuntimeError as error:
            raise InputError(f"The network cannot take {tuple(features.shape)} features: {error}") from error
        n_rows = len(features)
        if not isinstance(outputs[0], Tensor) or outputs[0].shape not in ((n_rows,), (n_rows, 1)):
            given = tuple(outputs[0].shape) if isinstance(outputs[0], Tensor) else type(outputs[0]).__name__
            raise InputError(f"A network must give one reward for each row of features. For {n_rows} it gave {given}.")
        return torch.stack(outputs).reshape(-1, n_rows)

    @torch.no_grad()
    def rewards(self, features: Array) -> Array:
        """Give the (n,) mean rewards of (n, K) features, from NumPy and to it."""
        return self.forward(self.as_input(features)).to("cpu", torch.float64).numpy()

    def penalty(self) -> Tensor | float:
        """Add up the members' penalties, if they have any."""
        penalties = [getattr(member, "penalty", None) for member in self.members]
        return sum((penalty() for penalty in penalties if callable(penalty)), start=0.0)

    def as_input(self, features: Array) -> Tensor:
        """Give features the type and the device of the weights."""
        return torch.tensor(features).to(next(self.parameters()))
