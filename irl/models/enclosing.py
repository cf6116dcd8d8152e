"""What all models that are built round another have in common."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import Self, override

from forage_envs.errors import InputError
from irl.data.dataset import Dataset
from irl.models.model import Model, Variant
from irl.models.planner.planner import Planner
from irl.models.settings import Settings


@dataclass(frozen=True, eq=False)
class Enclosing(Model):
    """A model whose settings, variants and usable trials are those of its `base`."""

    base: Model = field(default_factory=Planner)

    def __post_init__(self) -> None:
        if not isinstance(self.base, Model):
            raise InputError(f"{type(self).__name__} wraps a model, such as irl.Planner(); got {self.base!r}.")

    @property
    @override
    def settings(self) -> Settings:
        return self.base.settings

    @property
    @override
    def remembers_trials(self) -> bool:
        return self.base.remembers_trials

    @override
    def with_settings(self, settings: Settings) -> Self:
        return self._with_base(self.base.with_settings(settings))

    @override
    def variants(self) -> Sequence[Self]:
        return [self._with_base(variant) for variant in self.base.variants()]

    @override
    def describe_variants(self, ranked: Sequence[Variant], n_plausible: int) -> list[str]:
        return self.base.describe_variants(ranked, n_plausible)

    @override
    def usable(self, data: Dataset) -> Dataset:
        return self.base.usable(data)

    def _with_base(self, base: Model) -> Self:
        """Wrap another model. Copying keeps whatever a subclass holds, however its constructor takes that."""
        enclosing = copy(self)
        object.__setattr__(enclosing, "base", base)
        return enclosing
