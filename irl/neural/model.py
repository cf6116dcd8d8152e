"""A trained network as a model of choice."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import override

import torch

from forage_envs.errors import InputError
from forage_envs.model import TabularModel, require_model
from forage_envs.task import Task
from irl.models.amended import Amended, OncePerTask
from irl.models.likelihood import Likelihood
from irl.neural.inputs import network_inputs, with_features
from irl.neural.networks import Ensemble
from irl.parameters.parameter import Parameter

WEIGHT = Parameter("network")  # of the one feature that the planner sees. A fit holds it at 1


@dataclass(frozen=True, eq=False, kw_only=True)
class NetworkReward(Amended):
    """The base model, on a task whose one feature is what a trained network makes of the real ones."""

    network: Ensemble
    feature_names: Sequence[str]

    @override
    def amended(self, task: Task) -> TabularModel:
        return require_model(self._with_reward_once(require_model(task)))

    @cached_property
    def _with_reward_once(self) -> OncePerTask:
        return OncePerTask(partial(_with_reward, self.network, self.feature_names))

    @override
    def check(self, likelihood: Likelihood) -> None:
        raise InputError(
            "This would fit again with a network that has already seen the trials, which would be too sure of itself. "
            "Call irl.neural.fit on each set of trials instead, and score others with irl.log_likelihood."
        )

    @override
    def describe(self) -> str:
        return (
            f"{self.base.describe()} The reward was the mean of {len(self.network.members)} neural networks over the "
            "features, each trained without one fold of the trials and stopped on it."
        )


def _with_reward(network: Ensemble, feature_names: Sequence[str], task: Task) -> TabularModel:
    model = require_model(task)
    rows, (mixture,) = network_inputs([model], feature_names)
    with torch.no_grad():
        outputs = network(network.as_input(rows)).to("cpu", torch.float64).numpy()
    return with_features(model, mixture @ outputs, [WEIGHT.name], model.layout)
