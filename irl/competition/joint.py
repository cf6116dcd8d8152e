"""Both animals' parameters at once (Zheng 2023, Eq. 5.8), with the pair of levels chosen by the data."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from forage_envs.errors import InputError, require_count
from forage_envs.game import ROLES, TabularGame, own_values
from forage_envs.layout import Array
from irl.competition.levels import Levels, Reasoning, as_levels
from irl.data.play import Play
from irl.data.trajectories import Trajectories
from irl.fitting import estimate, given_intervals, provenance
from irl.inference.dependence import INDEPENDENT_CUTOFF
from irl.likelihoods.choices import Tally
from irl.likelihoods.objective import Likelihood
from irl.likelihoods.settings import Params, Settings
from irl.progress import Progress
from irl.results.fit import Fit

GamePair = tuple[TabularGame, Play]


class RoleChoices:
    """The term of one role's decisions. Its slopes cover both roles' parameters."""

    def __init__(self, reasoning: Reasoning, role: str, level: int, data: Trajectories) -> None:
        self.reasoning, self.role, self.level, self.data, self.names = reasoning, role, level, data, reasoning.names
        self.tally = Tally(data.state, data.action, reasoning.game.n_actions)
        self.allowed = np.ones(self.tally.counts.size, bool)

    def __call__(self, theta: Array) -> tuple[Array, Array]:
        log, slopes = self.reasoning.policy(self.role, self.level, theta)
        return log.take(self.tally.keys, axis=1).ravel(), slopes.take(self.tally.keys, axis=2).reshape(len(theta), -1)


def fit_joint(
    game: TabularGame | Iterable[GamePair],
    play: Play | None = None,
    *,
    levels: Levels | None = None,
    depth: int = 2,
    fixed: Params | None = None,
    discounting: str = "exponential",
    intervals: bool = True,
    progress: Progress | None = None,
) -> Fit:
    """Parameters named like `dominant.food`, and `fit.levels`: the given pair, or the likeliest up to `depth`.

    Intervals span every pair of levels that the data do not rule out.
    """
    require_count("depth", depth)
    pairs, settings, report = game_pairs(game, play), Settings(discounting=discounting), progress or (lambda _: None)
    candidates = [
        as_levels(pair) for pair in ([levels] if levels is not None else product(range(1, depth + 1), repeat=2))
    ]
    held = {f"{role}.{name}": value for role in ROLES for name, value in own_values(fixed or {}, role).items()}

    def fit_at(chosen: dict[str, int], intervals: bool) -> Fit:
        return estimate(
            joint_likelihood(pairs, chosen, discounting), settings, held, intervals, n_trials=0, levels=chosen
        )

    fits = []
    for chosen in candidates:
        fits.append(fit_at(chosen, intervals and len(candidates) == 1))
        report(len(fits) / (len(candidates) + 1))
    # Deep levels converge on one policy, so a tie goes to the shallower pair.
    fits.sort(key=lambda fit: (-round(fit.log_likelihood, 3), sum(fit.levels.values())))
    close = [fit for fit in fits if fit.log_likelihood > fits[0].log_likelihood - INDEPENDENT_CUTOFF]
    if intervals and len(candidates) > 1:
        close = close if fits[0].converged else close[:1]
        close = [fit_at(fit.levels, True) for fit in close]
    ends = {name: [end for fit in close for end in fit.intervals[name]] for name in close[0].intervals}
    spans = {name: (min(found), max(found)) for name, found in ends.items()}
    return replace(
        close[0],
        intervals=spans,
        status=given_intervals(close[0].status, spans),
        gaps=close[0].gaps if len(close) == 1 else {},
        converged=all(fit.converged for fit in fits + close),
        n_trials=sum(len(play) for _, play in pairs),
        pairs=pairs,
        **provenance(game, [_about_levels(fits, len(close))]),
    )


def joint_likelihood(pairs: Sequence[GamePair], levels: dict[str, int], discounting: str) -> Likelihood:
    terms = []
    for game, play in pairs:
        reasoning = Reasoning(game, discounting)
        terms += [RoleChoices(reasoning, role, levels[role], play.view(game, role)) for role in ROLES]
    return Likelihood([term for term in terms if term.data.n_decisions])


def game_pairs(game: Any, play: Play | None) -> list[GamePair]:
    pairs: list[Any] = list(game) if isinstance(game, Iterable) else [(game, play)]
    if not all(isinstance(pair, tuple) and [*map(type, pair)] == [TabularGame, Play] for pair in pairs):
        raise InputError("Give a TabularGame and its Play, a list of such pairs, or what read_ethograms returns.")
    for one, its in pairs:
        its.check(one)
    if not any(its.n_decisions for _, its in pairs):
        raise InputError("The data hold no decisions, so there is nothing to fit.")
    return [(one, its) for one, its in pairs if len(its)]


def _about_levels(fits: Sequence[Fit], n_close: int) -> str:
    def pair(fit: Fit) -> str:
        return "({}, {})".format(*fit.levels.values())

    best = "the dominant at level {} and the subordinate at level {}".format(*fits[0].levels.values())
    if len(fits) == 1:
        return f"This assumes {best}."
    behind = ", ".join(f"{pair(fit)} by {fits[0].log_likelihood - fit.log_likelihood:.1f}" for fit in fits[1:])
    doubt = f" The data cannot tell the first {n_close} pairs apart, so the intervals span them all." * (n_close > 1)
    return f"The likeliest levels are {best}. In log-likelihood, {pair(fits[0])} leads {behind}.{doubt}"
