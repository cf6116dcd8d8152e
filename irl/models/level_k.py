"""Two animals that reason about each other (Zheng 2023, chapter 5)."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Self, override

import numpy as np

from forage_envs.errors import InputError, require_count
from forage_envs.game import TabularGame
from forage_envs.layout import Array
from forage_envs.task import Task
from forage_envs.worlds.competitors import level0
from irl.data.play import require_game
from irl.models.best_response import Responder
from irl.models.likelihood import Likelihood
from irl.models.logits import LogitFunction, Logits, Situations
from irl.models.model import Model, Variant
from irl.models.settings import Levels, Settings
from irl.parameters.parameter import Parameter
from irl.planning.bellman import WarmStart
from irl.planning.workspace import Workspace

_SHALLOWEST = (1, 1)


@dataclass(frozen=True, kw_only=True)
class LevelK(Model):
    """Two animals, each with its own weights and discount. It is the model that `irl.fit` uses for a game.

    Level 0 does not plan. Level k plans softly against the other role at level k − 1, so each animal's parameters
    shape the other's choices too. The parameters have keys such as `dominant.food`.

    Args:
        levels: The dominant's level and then the subordinate's, or both by role. Without them, a fit chooses the
            likeliest pair, and anything else takes level 1 for both.
        depth: The deepest level that a fit tries, when it chooses.
        discounting: "exponential", "present_biased", "hyperbolic" or "elapsed".

    Example:
        >>> from forage_envs import competition_game
        >>> params = {"food": 10, "distance": 0.5, "dominant.discount": 0.85, "subordinate.discount": 0.65}
        >>> LevelK(levels=(1, 2)).policy(competition_game(), params, mover=1).shape
        (240, 5)
    """

    levels: Levels | None = None
    depth: int = 2
    discounting: str = "exponential"
    _settings: Settings = field(init=False, repr=False)

    def __post_init__(self) -> None:
        require_count("depth", self.depth)
        object.__setattr__(self, "_settings", Settings().updated(discounting=self.discounting, levels=self.levels))

    @property
    @override
    def settings(self) -> Settings:
        return self._settings

    @override
    def with_settings(self, settings: Settings) -> Self:
        if settings.scores_outcomes or settings.horizon is not None:
            raise InputError("Two animals are fitted together with the causal likelihood, and without a horizon.")
        return replace(self, levels=settings.levels, discounting=settings.discounting)

    @override
    def describe(self) -> str:
        return f"{self.settings.describe()} Both animals were fitted jointly, as level-k planners."

    @override
    def check(self, likelihood: Likelihood) -> None:
        pass  # the tests check the slopes of a built-in model

    @override
    def parameters(self, task: Task) -> Sequence[Parameter]:
        game = require_game(task)
        return [parameter for role in game.roles for parameter in self.settings.parameters(game.feature_names, role)]

    @override
    def logits(self, task: Task, situations: Situations) -> LogitFunction:
        return _LevelLogits(require_game(task), self.settings, situations)

    @override
    def variants(self) -> Sequence[Self]:
        if self.settings.levels is not None:
            for level in self.settings.levels:
                require_count("A level", level)  # at level 0 an animal has no parameters to fit
            return [self]
        pairs = product(range(1, self.depth + 1), repeat=2)
        return [replace(self, levels=pair) for pair in sorted(pairs, key=sum)]

    @override
    def describe_variants(self, ranked: Sequence[Variant], n_plausible: int) -> list[str]:
        best, *others = ranked
        dominant, subordinate = best.model.settings.levels or _SHALLOWEST
        in_words = f"the dominant at level {dominant} and the subordinate at level {subordinate}"
        if not others:
            return [f"This assumes {in_words}."]
        leads = ", ".join(
            f"{other.model.settings.levels} by {best.log_likelihood - other.log_likelihood:.1f}" for other in others
        )
        note = f"The likeliest levels are {in_words}. In log-likelihood, {best.model.settings.levels} leads {leads}."
        if n_plausible > 1:
            note += f" The data cannot tell the first {n_plausible} pairs apart, so the intervals span them all."
        return [note]


class _LevelLogits:
    """Each animal's Q at its own level, in the situations where it chose."""

    def __init__(self, game: TabularGame, settings: Settings, situations: Situations) -> None:
        self._levels = settings.levels or _SHALLOWEST
        self._responders = [Responder(game, mover, settings.shape) for mover in range(len(game.roles))]
        self._level0 = [np.log(level0(game, role).T) for role in game.roles]
        self._movers: list[int] = np.unique(situations.mover).tolist()
        # The movers' tables are laid side by side, and each situation is one column of that.
        self._columns = np.searchsorted(self._movers, situations.mover) * game.n_states + situations.state

    def __call__(self, theta: Array, workspace: Workspace, *, with_slopes: bool) -> Logits:
        plans: dict[tuple[int, int], Logits] = {}
        for mover in self._movers:
            self._plan_up_to(mover, plans, theta, workspace, with_slopes)
        own_plans = [plans[mover, self._levels[mover]] for mover in self._movers]
        values = np.concatenate([plan.values for plan in own_plans], axis=-1)
        slopes = np.concatenate([plan.slopes for plan in own_plans], axis=-1)
        return Logits(values.take(self._columns, axis=-1), slopes.take(self._columns, axis=-1))

    def _plan_up_to(
        self, mover: int, plans: dict[tuple[int, int], Logits], theta: Array, workspace: Workspace, with_slopes: bool
    ) -> None:
        """Fill in the plans by (mover, level) on which one animal's rests. The roles alternate down to level 0."""
        top = self._levels[mover]
        for level in range(top + 1):
            planner = (mover + top - level) % 2
            if (planner, level) in plans:
                continue
            if level == 0:
                log_policy = self._level0[planner]
                no_change = np.zeros((len(theta) if with_slopes else 0, *log_policy.shape))
                plans[planner, 0] = Logits(log_policy, no_change)
                continue
            other = plans[1 - planner, level - 1]
            if level > 1:  # level 0 is a log-policy already
                other = other.normalised()
            warm_start = workspace.slot((self, planner, level), WarmStart)
            plans[planner, level] = self._responders[planner].respond(other, theta, warm_start, with_slopes=with_slopes)
