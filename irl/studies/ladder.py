"""Which competitor each role seems to expect (Zheng 2023, §5.2.2), judged by its own held-out choices."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, override

import numpy as np

from forage_envs.errors import require_count
from forage_envs.game import ROLES, other_role
from forage_envs.layout import Array
from forage_envs.task import Task
from forage_envs.worlds.competitors import level0
from irl.data.dataset import Dataset
from irl.data.play import Play, require_game
from irl.display import Display, counted, titled
from irl.fitting.arguments import Data, games_and_play
from irl.fitting.estimation import attempt, with_default_horizon
from irl.fitting.scoring import trial_scores
from irl.fitting.units import Lead, Units, lead
from irl.models.model import Model
from irl.models.planner.planner import Planner
from irl.models.rollouts import Seed
from irl.parameters.values import Params, fixed_values
from irl.progress import Progress, no_progress
from irl.results import saving
from irl.results.fit import Fit
from irl.results.request import Request
from irl.results.rows import RungRow
from irl.results.tables import Tabular
from irl.studies.competitors import empirical_competitors

_FOLDS = 5  # of which one is held out, as the thesis holds out a fifth
_HIGHEST_COMPETITOR_DISCOUNT = 0.9999  # a fit with a horizon may have 1, which a stationary policy cannot


class Rung(NamedTuple):
    """One role, fitted against one competitor.

    Attributes:
        role: "dominant" or "subordinate".
        name: "empirical", or the role's own level, such as "level 1".
        fit: The fit to the training trials.
        scores: The log-likelihood of each held-out trial or individual.
    """

    role: str
    name: str
    fit: Fit
    scores: Array


@dataclass(frozen=True, repr=False)
class Ladder(Tabular):
    """Each role's fits against ever deeper competitors.

    Attributes:
        rungs: The fits, from the shallowest up.
        held_out: For each game, a flag on each trial that was held out.
        unit: What was held out: "individual" or "trial".
        sizes: The number of trials in each held-out unit.
        group: The name of the group that was fitted.
    """

    rungs: list[Rung]
    held_out: list[Array]
    unit: str
    sizes: Array
    group: str | None = None
    json_key: ClassVar[str] = "ladders"
    row_type: ClassVar[type] = RungRow

    def best(self, role: str) -> Rung:
        """Pick the model that predicts a role best.

        Args:
            role: "dominant" or "subordinate".

        Returns:
            Its rung with the highest held-out log-likelihood.
        """
        return max(self._rungs_of(role), key=lambda rung: rung.scores.sum())

    def behind(self, rung: Rung) -> Lead:
        """Measure how far a rung trails.

        Args:
            rung: One of `rungs`.

        Returns:
            The lead of its role's best rung over it, and the 95% margin of that.
        """
        return lead(self.best(rung.role).scores, rung.scores, self.sizes)

    @override
    def record(self) -> dict[str, object]:
        best = {role: self.best(role).name for role in ROLES}
        return {"group": self.group, "best": best, "rungs": [self._rung_record(rung) for rung in self.rungs]}

    @override
    def _tidy_rows(self) -> Iterator[RungRow]:
        for rung in self.rungs:
            yield RungRow(rung.role, rung.name, rung.scores.sum(), *self.behind(rung), rung.fit.converged)

    @override
    def display(self) -> Display:
        sentences = [sentence for role in ROLES for sentence in self._verdict(role)]
        header = ("role", "model", *self.rungs[0].fit, "held-out log-likelihood", "behind")
        rows = [self._row(rung) for role in ROLES for rung in self._rungs_of(role)]
        held_out = counted(int(self.sizes.sum()), "trial")
        footer = f"Values are from the training trials; report the joint fit's. Held out, by {self.unit}: {held_out}."
        return Display(sentences, header, rows, footer, titled(self.group, "The level-k ladder"))

    def _rungs_of(self, role: str) -> list[Rung]:
        return [rung for rung in self.rungs if rung.role == role]

    def _verdict(self, role: str) -> list[str]:
        best = self.best(role)
        gaps = {rung.name: self.behind(rung) for rung in self._rungs_of(role) if rung is not best}
        close = [name for name, gap in gaps.items() if gap.total <= gap.margin]
        doubt = f", but not clearly better than by {' or '.join(close)}" if close else ""
        sentences = [f"The {role}'s held-out choices are best predicted by the {best.name} model{doubt}."]
        for rung in self._rungs_of(role):
            sentences += [f"{role.capitalize()}, {rung.name}: {note}" for note in rung.fit.notes]
            if not rung.fit.converged:
                sentences.append(f"The {rung.name} fit of the {role} did not converge.")
        return sentences

    def _row(self, rung: Rung) -> list[str]:
        is_settled = rung.fit.converged and "not_identified" not in rung.fit.status.values()
        values = [row.value_text if is_settled else "—" for row in rung.fit.parameters.values()]
        gap = "" if rung is self.best(rung.role) else str(self.behind(rung))
        return [rung.role, rung.name, *values, f"{rung.scores.sum():.1f}", gap]

    def _rung_record(self, rung: Rung) -> dict[str, object]:
        gap = self.behind(rung)
        return {
            "role": rung.role,
            "model": rung.name,
            "held_out": rung.scores.sum(),
            "fit": saving.record(rung.fit),
            "behind": gap.total,
            "margin": gap.margin,
        }


def fit_ladder(
    game: Task | Data,
    play: Play | None = None,
    *,
    depth: int = 2,
    seed: Seed = 0,
    fixed: Params | None = None,
    intervals: bool = False,
    likelihood: str = "causal",
    horizon: int | None = None,
    discounting: str = "exponential",
    progress: Progress | None = None,
) -> Ladder:
    """Fit each role alone: against the empirical competitor, and at each level against the other's fitted level below.

    This is the thesis's procedure, so nothing is added to its model. A fifth of the data is held out, for
    both roles at once.

    Args:
        game: The game; or a list of (game, play) pairs, or what `read_ethograms` returns.
        play: The trials, after a game.
        depth: The deepest level to fit.
        seed: Seeds the split.
        fixed: Parameters to hold. A name without a role, such as `food`, holds both animals'.
        intervals: Whether each rung's fit gets intervals.
        likelihood: "causal" or "trajectory".
        horizon: The number of decisions that the fitted animal plans for.
        discounting: "exponential", "present_biased", "hyperbolic" or "elapsed".
        progress: Called with the fraction of the work that is done.

    Returns:
        The rungs, with their held-out scores. Print it for the verdict.
    """
    require_count("depth", depth)
    data = games_and_play(game, play)
    data.require_decisions()
    planner = with_default_horizon(
        Planner(likelihood=likelihood, horizon=horizon, discounting=discounting), data.longest
    )
    climber = _Climber(data, planner, seed, fixed, intervals)
    report = progress or no_progress
    n_rungs = len(ROLES) * (depth + 1)

    rungs = []
    for role in ROLES:
        rungs.append(climber.fit(role, "empirical", climber.empirical(other_role(role)))[0])
        report(len(rungs) / n_rungs)
    below = {role: [level0(one_game, role) for one_game in climber.games] for role in ROLES}
    for level in range(1, depth + 1):
        policies = {}
        for role in ROLES:
            rung, policies[role] = climber.fit(role, f"level {level}", below[other_role(role)])
            rungs.append(rung)
            report(len(rungs) / n_rungs)
        below = policies
    units = climber.units
    return Ladder(rungs, data.split(climber.is_held_out), units.noun, units.sizes[climber.is_tested], data.group)


class _Climber:
    """Fits rungs to one split of the trials."""

    def __init__(self, data: Dataset, planner: Model, seed: Seed, fixed: Params | None, intervals: bool) -> None:
        self.games = [require_game(task) for task in data.tasks]
        self._plays = [trials for _, trials in data]
        for game, play in data:
            play.check(game)
        self.units = Units.of(data)
        self.is_held_out = self.units.folds(_FOLDS, seed)[0]
        self.is_tested = self.units.totals(self.is_held_out) > 0
        self._is_training = data.split(~self.is_held_out)
        self._planner = planner
        self._intervals = intervals
        names = list(dict.fromkeys(name for game in self.games for name in game.feature_names))
        parameters = [parameter for role in ROLES for parameter in planner.settings.parameters(names, role)]
        self._fixed = fixed_values(parameters, fixed)

    def empirical(self, role: str) -> list[Array]:
        """Count a role's policy in each game, from the training trials only."""
        training = [play[chosen] for play, chosen in zip(self._plays, self._is_training, strict=True)]
        return empirical_competitors(self.games, training, role)

    def fit(self, role: str, name: str, competitors: Sequence[Array]) -> tuple[Rung, list[Array]]:
        """Fit a role against a competitor's policy in each game. Give its own policies too, for the rung above."""
        mover = ROLES.index(role)
        views = Dataset(
            [
                (game.model(role, competitor), play.by_mover(game)[mover])
                for game, play, competitor in zip(self.games, self._plays, competitors, strict=True)
            ]
        )
        fixed = {parameter.name: value for parameter, value in self._fixed.items() if parameter.owner == role}
        fit = attempt(Request(self._planner, fixed, self._intervals), views.take(~self.is_held_out)).fit
        scores = np.zeros(len(views))
        scores[self.is_held_out] = trial_scores(fit, views.take(self.is_held_out))
        return Rung(role, name, fit, self.units.totals(scores)[self.is_tested]), _stationary_policies(fit, views)


def _stationary_policies(fit: Fit, views: Dataset) -> list[Array]:
    """Give a fitted animal as a competitor, which must be stationary whichever likelihood gave its values."""
    planner = Planner(discounting=fit.settings.discounting)
    values = dict(fit) | {"discount": min(fit["discount"], _HIGHEST_COMPETITOR_DISCOUNT)}
    return [planner.policy(task, values) for task in views.tasks]
