"""The stand-in for a user's model in a loaded fit. A saved fit holds no code."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self, override

from forage_envs.errors import InputError
from forage_envs.task import Task
from irl.models.logits import LogitFunction, Situations
from irl.models.model import Model
from irl.models.settings import Settings
from irl.parameters.parameter import Parameter


@dataclass(frozen=True)
class MissingModel(Model):
    """Knows the model's name and settings, and refuses to predict, which the base model would do wrongly."""

    name: str
    saved_settings: Settings

    @property
    @override
    def settings(self) -> Settings:
        return self.saved_settings

    @override
    def with_settings(self, settings: Settings) -> Self:
        return replace(self, saved_settings=settings)

    @override
    def describe(self) -> str:
        return f"The model was the user's own {self.name}."

    @override
    def parameters(self, task: Task) -> Sequence[Parameter]:
        raise self._refusal()

    @override
    def logits(self, task: Task, situations: Situations) -> LogitFunction:
        raise self._refusal()

    def _refusal(self) -> InputError:
        return InputError(
            f"This fit's model is your own {self.name}, which a file cannot hold. "
            "Give it when loading: irl.Fit.load(path, model=...)."
        )
