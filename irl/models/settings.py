"""The choices that say how a model's animals plan, and the parameters that follow from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from forage_envs.errors import InputError, require_choice, require_count
from forage_envs.game import ROLES
from irl.models.discounting import SHAPES, Shape
from irl.parameters.parameter import Discount, Parameter

Levels = Sequence[int] | Mapping[str, int]  # the dominant's and then the subordinate's, or by role


@dataclass(frozen=True)
class Settings:
    """How a model's animals plan. A fit brings these with it, and saves them.

    Attributes:
        likelihood: "causal" or "trajectory".
        horizon: The number of decisions that are planned for, or None for no last one.
        discounting: The name of a shape of discounting.
        levels: Each role's level of reasoning, in a game.
    """

    likelihood: str = "causal"
    horizon: int | None = None
    discounting: str = "exponential"
    levels: tuple[int, ...] | None = None

    def __post_init__(self) -> None:
        require_choice("likelihood", self.likelihood, ("causal", "trajectory"))
        require_choice("discounting", self.discounting, SHAPES)
        if self.horizon is not None:
            require_count("horizon", self.horizon)
            object.__setattr__(self, "horizon", int(self.horizon))
        if self.scores_outcomes and self.shape.needs_durations:
            raise InputError('Discounting by elapsed time needs likelihood="causal".')

    @property
    def shape(self) -> Shape:
        """The shape of discounting."""
        return SHAPES[self.discounting]

    @property
    def scores_outcomes(self) -> bool:
        """Whether this is the trajectory likelihood, which scores where each action led as well as the action."""
        return self.likelihood == "trajectory"

    @property
    def has_last_reward(self) -> bool:
        """Whether a plan sums finitely many rewards, so that the discount may be 1."""
        return self.horizon is not None or not self.shape.is_steady

    @property
    def levels_by_role(self) -> dict[str, int]:
        """The levels under the names of the roles; empty for an animal alone."""
        return {} if self.levels is None else dict(zip(ROLES, self.levels, strict=True))

    def planning(self) -> dict[str, object]:
        """Give the settings that all animals share, by name."""
        return {"likelihood": self.likelihood, "horizon": self.horizon, "discounting": self.discounting}

    def unusual(self) -> dict[str, object]:
        """Give those of them that are not the defaults."""
        defaults = Settings().planning()
        return {name: value for name, value in self.planning().items() if value != defaults[name]}

    def updated(
        self,
        *,
        likelihood: str | None = None,
        horizon: int | None = None,
        discounting: str | None = None,
        levels: Levels | None = None,
    ) -> Settings:
        """Override the settings that are given."""
        return Settings(
            likelihood=self.likelihood if likelihood is None else likelihood,
            horizon=self.horizon if horizon is None else horizon,
            discounting=self.discounting if discounting is None else discounting,
            levels=self.levels if levels is None else as_levels(levels),
        )

    def with_default_horizon(self, longest_trial: int) -> Self:
        """Give the trajectory likelihood its default horizon, which is the longest trial."""
        if self.scores_outcomes and self.horizon is None:
            return replace(self, horizon=max(longest_trial, 1))
        return self

    def parameters(self, feature_names: Sequence[str], owner: str | None = None) -> tuple[Parameter, ...]:
        """List one planning animal's parameters: a weight for each feature, and then those of its discounting."""
        weights = [Parameter(name, owner=owner) for name in feature_names]
        discount = Discount(owner=owner, may_be_one=self.has_last_reward)
        further = [replace(parameter, owner=owner) for parameter in self.shape.further_parameters]
        return (*weights, discount, *further)

    def describe(self) -> str:
        """Say how the model was fitted, for a methods paragraph."""
        horizon = "no horizon" if self.horizon is None else f"a horizon of {self.horizon} decisions"
        return (
            "Reward weights and the discount were fitted by maximum-entropy inverse reinforcement learning, with the "
            f"{self.likelihood} likelihood, {self.discounting.replace('_', '-')} discounting and {horizon}."
        )


def as_levels(levels: Levels) -> tuple[int, ...]:
    """Check the two roles' levels, and put them in order."""
    if isinstance(levels, Mapping):
        levels = [levels[role] for role in ROLES if role in levels]
    if len(levels) != len(ROLES):
        raise InputError(f"Give two levels, the dominant's and then the subordinate's; got {levels}.")
    for level in levels:
        require_count("A level", level, least=0)
    return tuple(int(level) for level in levels)
