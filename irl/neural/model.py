"""A trained network as a model of choice."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import override

import numpy as np

from forage_envs.errors import InputError
from forage_envs.layout import Array
from forage_envs.model import TabularModel, require_model
from forage_envs.task import Task
from irl.data.dataset import Dataset
from irl.models.amended import Amended, OncePerTask
from irl.models.likelihood import Likelihood
from irl.models.model import Model
from irl.neural.inputs import network_inputs, with_features
from irl.neural.networks import Ensemble
from irl.neural.stand_in import stand_in_data
from irl.parameters.parameter import Parameter
from irl.parameters.values import Params

WEIGHT = Parameter("network")  # of the one feature that the planner sees. A fit holds it at 1


@dataclass(frozen=True, eq=False, kw_only=True)
class NetworkReward(Amended):
    """The base model, on a task whose one feature is what a trained network makes of the real ones.

    Attributes:
        network: The trained copies.
        feature_names: Its inputs, in order.
        examples: A few rows that it was trained on. Their rewards show whether a loaded network is the saved one.
    """

    network: Ensemble
    feature_names: Sequence[str]
    examples: Array

    @override
    def amended(self, task: Task) -> TabularModel:
        return require_model(self._with_reward_once(require_model(task)))

    @override
    def stand_in(self, data: Dataset, params: Params) -> tuple[Model, Dataset]:
        inputs = network_inputs([require_model(task) for task in data.tasks], self.feature_names)
        member = self.network.members[0]  # they all have the same freedom
        return self.base, stand_in_data(member, data, inputs, self._certainty(data, params))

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

    @cached_property
    def _with_reward_once(self) -> OncePerTask:
        return OncePerTask(partial(_with_reward, self.network, self.feature_names))

    def _certainty(self, data: Dataset, params: Params) -> float:
        """Give the mean probability of the likeliest move, where choices were made."""
        by_decision = []
        for task, trials in data:
            likeliest = self.policy(task, params).max(axis=-1)
            places = (trials.step, trials.state) if self.settings.horizon else (trials.state,)
            by_decision.append(likeliest[places])
        return float(np.concatenate(by_decision).mean())


def _with_reward(network: Ensemble, feature_names: Sequence[str], task: Task) -> TabularModel:
    model = require_model(task)
    rows, (mixture,) = network_inputs([model], feature_names)
    return with_features(model, mixture @ network.rewards(rows), [WEIGHT.name], model.layout)
