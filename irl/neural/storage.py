"""A network's weights, as the key `networks` of a saved fit. docs/neural.md describes it."""

import json
import math
from pathlib import Path
from typing import Annotated, ClassVar, Self

import numpy as np
import torch
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, model_validator

from forage_envs.errors import InputError
from forage_envs.files import PathLike
from irl.neural.model import NetworkReward
from irl.neural.networks import Ensemble, RewardNetwork
from irl.results.loading import naming_damage

_MOST_MEMBERS = 100  # far more than a fit has, so that a small file cannot ask for endless copies
_TOLERANCE = 1e-3  # on a reward: above what single precision varies by between machines


class _Strict(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False, frozen=True)


class _SavedTensor(_Strict):
    shape: list[NonNegativeInt]
    values: list[float]  # row by row

    @classmethod
    def of(cls, tensor: torch.Tensor) -> Self:
        return cls(shape=list(tensor.shape), values=tensor.to("cpu", torch.float64).flatten().tolist())

    def tensor(self) -> torch.Tensor:
        return torch.tensor(self.values, dtype=torch.float64).reshape(self.shape)

    @model_validator(mode="after")
    def _fills_its_shape(self) -> Self:
        if len(self.values) != math.prod(self.shape):
            raise ValueError("the values do not fill the shape")
        return self


class SavedNetwork(_Strict):
    """An ensemble, with the `state_dict` of each member."""

    json_key: ClassVar[str] = "networks"

    kind: str  # the name of the members' class
    is_default: bool
    feature_names: Annotated[list[str], Field(min_length=1)]
    held_out: float
    examples: _SavedTensor  # rows of features
    example_rewards: list[float]
    members: Annotated[list[dict[str, _SavedTensor]], Field(min_length=1, max_length=_MOST_MEMBERS)]

    @classmethod
    def of(cls, model: NetworkReward, held_out: float) -> Self:
        """Take the weights of a fitted model."""
        members = model.network.members
        return cls(
            kind=type(members[0]).__name__,
            is_default=type(members[0]) is RewardNetwork,
            feature_names=list(model.feature_names),
            held_out=held_out,
            examples=_SavedTensor.of(torch.tensor(model.examples)),
            example_rewards=model.network.rewards(model.examples).tolist(),
            members=[{name: _SavedTensor.of(tensor) for name, tensor in one.state_dict().items()} for one in members],
        )

    def record(self) -> dict[str, object]:
        """Give what is written."""
        return self.model_dump()

    def fill(self, ensemble: Ensemble, path: PathLike) -> None:
        """Copy the weights into an ensemble, or refuse one of another design."""
        for member, saved in zip(ensemble.members, self.members, strict=True):
            try:
                member.load_state_dict({name: entry.tensor() for name, entry in saved.items()})
            except RuntimeError as error:
                first_fault = str(error).splitlines()[1].strip()
                raise InputError(f"The weights in {path} do not fit this network. {first_fault}") from None
        rewards = ensemble.rewards(self.examples.tensor().numpy())
        if not np.allclose(rewards, self.example_rewards, rtol=_TOLERANCE, atol=_TOLERANCE):
            raise InputError(
                f"With the weights in {path}, this network gives other rewards than the one that was saved."
            )

    @model_validator(mode="after")
    def _has_a_reward_for_each_example(self) -> Self:
        if not self.example_rewards or self.examples.shape != [len(self.example_rewards), len(self.feature_names)]:
            raise ValueError("the examples do not match their rewards and the features")
        return self


class _SavedFile(_Strict):
    networks: list[SavedNetwork] = []


def read_network(path: PathLike) -> SavedNetwork:
    """Read the network in a saved fit."""
    with naming_damage(path):
        networks = _SavedFile.model_validate(json.loads(Path(path).read_bytes())).networks
    if len(networks) != 1:
        raise InputError(f"{path} does not hold one neural fit. Any other fit is read by irl.Fit.load.")
    return networks[0]
