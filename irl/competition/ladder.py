"""Which competitor each role seems to expect (Zheng 2023, §5.2.2), judged by its own held-out choices."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from forage_envs.errors import require_count
from forage_envs.game import ROLES, TabularGame, other_role, own_values
from forage_envs.layout import Array
from forage_envs.worlds.competitors import empirical, level0
from irl import fitting
from irl.competition.joint import GamePair, game_pairs
from irl.data.play import Play
from irl.display import Display, Shown, counted, titled
from irl.holdout import Units, margin
from irl.likelihoods.settings import Params, Settings
from irl.progress import Progress
from irl.results import storage, summary
from irl.results.fit import Fit
from irl.simulation import behaviour


class Rung(NamedTuple):
    role: str
    name: str  # "empirical", or the role's own level, such as "level 1"
    fit: Fit  # to the training trials
    scores: Array  # the held-out log-likelihood of each held-out trial or individual


@dataclass(frozen=True, repr=False)
class Ladder(Shown):
    rungs: list[Rung]
    held_out: list[Array]  # which trials of each game
    unit: str
    sizes: Array  # trials in each held-out unit
    group: str | None = None
    json_key: ClassVar[str] = "ladders"

    def best(self, role: str) -> Rung:
        return max((rung for rung in self.rungs if rung.role == role), key=lambda rung: rung.scores.sum())

    def behind(self, rung: Rung) -> tuple[float, float]:
        """How far a rung is behind its role's best, and the 95% margin of that."""
        gaps = self.best(rung.role).scores - rung.scores
        return float(gaps.sum()), margin(gaps, self.sizes)

    def record(self) -> dict[str, Any]:
        rungs = [
            {"role": r.role, "model": r.name, "held_out": r.scores.sum(), "fit": storage.record(r.fit)}
            | dict(zip(("behind", "margin"), self.behind(r), strict=True))
            for r in self.rungs
        ]
        return {"group": self.group, "best": {role: self.best(role).name for role in ROLES}, "rungs": rungs}

    def display(self) -> Display:
        sentences, rows = [], []
        for role in ROLES:
            best, own = self.best(role), [rung for rung in self.rungs if rung.role == role]
            level = [rung.name for rung in own if rung is not best and np.less_equal(*self.behind(rung))]
            doubt = f", but not clearly better than by {' or '.join(level)}" if level else ""
            sentences.append(f"The {role}'s held-out choices are best predicted by the {best.name} model{doubt}.")
            for rung in own:
                settled = rung.fit.converged and "not_identified" not in rung.fit.status.values()
                gap = "" if rung is best else "{:.1f} ± {:.1f}".format(*self.behind(rung))
                rows.append(
                    [
                        role,
                        rung.name,
                        *(summary.estimate(rung.fit, n) if settled else "—" for n in rung.fit),
                        f"{rung.scores.sum():.1f}",
                        gap,
                    ]
                )
                sentences += [f"{role.capitalize()}, {rung.name}: {note}" for note in rung.fit.notes]
                sentences += [f"The {rung.name} fit of the {role} did not converge."] * (not rung.fit.converged)
        held = counted(sum(int(chosen.sum()) for chosen in self.held_out), "trial")
        footer = f"Values are from the training trials; report the joint fit's. Held out, by {self.unit}: {held}."
        header = ("role", "model", *self.rungs[0].fit, "held-out log-likelihood", "behind")
        return Display(sentences, header, rows, footer, titled(self.group, "The level-k ladder"))


def fit_ladder(
    game: TabularGame | Iterable[GamePair],
    play: Play | None = None,
    *,
    depth: int = 2,
    seed: Any = 0,
    fixed: Params | None = None,
    intervals: bool = False,
    progress: Progress | None = None,
    **settings: Any,
) -> Ladder:
    """Fit each role against the empirical competitor, and at levels 1 to `depth`, with a fifth of the data held out.

    Level k faces the other role's fitted level k − 1. `settings` are the likelihood, horizon and discounting.
    """
    require_count("depth", depth)
    pairs, rungs = game_pairs(game, play), list[Rung]()
    units = Units.within(pairs)
    held_out = units.folds(5, seed)[0]
    tested = units.totals(held_out) > 0
    training = [(one, its[~held]) for (one, its), held in zip(pairs, held_out, strict=True)]
    agent = Settings(**settings).spanning(max(its.lengths.max() for _, its in pairs))

    def climb(role: str, name: str, competitors: Sequence[Array]) -> list[Array]:
        models = [one.model(role, policy) for (one, _), policy in zip(pairs, competitors, strict=True)]
        data = [its.view(one, role) for one, its in training]
        fit = fitting.fit(models, data, fixed=own_values(fixed or {}, role), intervals=intervals, **vars(agent))
        scores = [
            fitting.choice_scores(model, its.view(one, role), fit)
            for model, (one, its) in zip(models, pairs, strict=True)
        ]
        rungs.append(Rung(role, name, fit, units.totals(scores)[tested]))
        if progress:
            progress(len(rungs) / (2 * depth + 2))
        # A competitor inside a model must be stationary, whichever likelihood gave its parameters.
        values = dict(fit) | {"discount": min(fit["discount"], 0.9999)}
        return [behaviour.policy(model, values, discounting=agent.discounting) for model in models]

    for role in ROLES:
        climb(role, "empirical", empirical_competitors(training, other_role(role)))
    below = {role: [level0(one, role) for one, _ in pairs] for role in ROLES}
    for level in range(1, depth + 1):
        below = {role: climb(role, f"level {level}", below[other_role(role)]) for role in ROLES}
    return Ladder(rungs, held_out, units.name, units.sizes[tested], getattr(game, "group", None))


def empirical_competitor(game: TabularGame, play: Play, role: str) -> Array:
    """The (S, A) policy counted from a role's own moves between platforms."""
    return empirical_competitors(game_pairs(game, play), role)[0]


def empirical_competitors(pairs: Sequence[GamePair], role: str) -> list[Array]:
    """Games that are turns of one regular polygon pool their counts, as in the thesis. Others count their own."""
    totals: dict[Any, Array] = {}
    frames = []
    for game, play in pairs:
        layout: Any = game.layout
        order, data = _turned(layout.array), play.view(game, role)
        cells = np.ix_(order, [*order, *range(len(order), game.n_actions)])
        counts = np.zeros((len(order), game.n_actions))
        np.add.at(counts, (layout.places[data.state, ROLES.index(role)], data.action), 1)
        key = layout.array.positions, tuple(np.take(layout.array.food, order))
        totals[key] = totals.get(key, 0) + counts[cells]
        frames.append((game, counts, cells, key))
    for _, counts, cells, key in frames:
        counts[cells] = totals[key]
    return [empirical(game, role, counts) for game, counts, _, _ in frames]


def _turned(array: Any) -> Array:
    """The platforms in order, turned to end with the richest if the array is a regular polygon."""
    points = np.array(array.positions)
    gaps = np.linalg.norm(points[:, None] - points, axis=-1)
    regular = np.allclose(gaps, np.roll(gaps, 1, axis=(0, 1)), rtol=1e-3)
    return np.roll(np.arange(len(points)), -1 - np.argmax(array.food) if regular else 0)
