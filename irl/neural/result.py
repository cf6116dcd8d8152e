"""The result of a neural fit."""

from copy import deepcopy
from dataclasses import dataclass
from typing import override

import torch
from torch import nn

from forage_envs.errors import InputError
from forage_envs.files import PathLike
from forage_envs.layout import Array
from forage_envs.model import TabularModel
from irl.models.extensions import core_and_extensions
from irl.models.planner.planner import Planner
from irl.neural.model import NetworkReward
from irl.neural.networks import Ensemble, RewardNetwork
from irl.neural.storage import SavedNetwork, read_network
from irl.results import loading, saving
from irl.results.fit import Fit


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class NeuralFit(Fit):
    """An `irl.Fit` whose reward is a network's. Print it for the verdict.

    Its parameters are the `discount`, any `lapse`, and `network`, a weight of 1 on the network's output. On any task
    with the same features, it stands for `params` in `irl.policy`, `simulate`, `evaluate`, `log_likelihood`, `train`
    and `check`.

    Attributes:
        held_out: The mean log-probability of a choice, under the copy of the network that did not train on it.
    """

    held_out: float

    @property
    def network(self) -> Ensemble:
        """The trained copies, as one module from (n, K) features to their (n,) mean. `members` lists them."""
        return self._core.network

    def reward(self, model: TabularModel) -> Array:
        """Give the learnt reward on any layout.

        Args:
            model: A task with the features that the network was trained on.

        Returns:
            (S, A) rewards, with the task's base reward. Where no state is terminal, they are known only up to a
            constant.
        """
        return self.task(model).reward(self)

    def task(self, model: TabularModel) -> TabularModel:
        """Put the learnt reward into a task, as for `forage_envs.make_env(fit.task(model), fit)`.

        Args:
            model: A task with the features that the network was trained on.

        Returns:
            The same task with one feature, `network`, in place of its own.
        """
        return self._core.amended(model)

    @override
    def save(self, path: PathLike) -> None:
        """Write the fit and the network's weights as JSON, whole or not at all. `irl.neural.load` reads it.

        Args:
            path: The file to write. One that exists is replaced only if it is a saved result.
        """
        saving.save([self], path, [SavedNetwork.of(self._core, self.held_out)])

    @property
    def _core(self) -> NetworkReward:
        core, _ = core_and_extensions(self.model)
        assert isinstance(core, NetworkReward)
        return core


def load(path: PathLike, network: nn.Module | None = None) -> NeuralFit:
    """Read a fit that `NeuralFit.save` wrote. Nothing in the file is ever unpickled.

    Args:
        path: The file.
        network: A module like the one that was fitted, if that was your own. A file holds its weights and no code.

    Returns:
        The fit, without its trials.
    """
    saved = read_network(path)
    if network is None and not saved.is_default:
        raise InputError(f"{path} holds the weights of your own {saved.kind}. Give one, as load(path, network=...).")
    with torch.random.fork_rng(devices=[]):  # a new network draws weights, which must not move the user's stream
        blank = RewardNetwork(len(saved.feature_names)) if network is None else network
    ensemble = Ensemble(deepcopy(blank) for _ in saved.members).eval()
    saved.fill(ensemble, path)
    examples = saved.examples.tensor().numpy()
    core = NetworkReward(Planner(), network=ensemble, feature_names=tuple(saved.feature_names), examples=examples)
    summary = loading.load(path, group=None, model=core)
    return NeuralFit(**vars(summary), held_out=saved.held_out)
