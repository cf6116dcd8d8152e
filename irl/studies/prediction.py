"""Goodness of fit: predicting held-out trials, and the frequencies of whole routes."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, NamedTuple

import numpy as np

from forage_envs.errors import InputError, require_count
from forage_envs.layout import Array
from forage_envs.worlds.foraging_states import ForagingLayout
from irl.data.trajectories import Trajectories
from irl.display import Display, Shown, counted, titled
from irl.holdout import Units, margin
from irl.results.fit import Fit
from irl.simulation.behaviour import policy, rollouts_like
from irl.studies.parallel import run_all
from irl.studies.refitting import pairs_of, refit, trial_scores

Scorer = Callable[[Fit, Any, Any], Array]
_MOST_TRIALS = 3000


class RouteCount(NamedTuple):
    route: str
    observed: int
    predicted: float
    low: float  # the band that holds 95% of simulated studies
    high: float


@dataclass(frozen=True, repr=False)
class Validation(Shown):
    """`scores` holds each held-out unit's log-likelihood under the fit and under each baseline."""

    scores: dict[str, Array]
    n_decisions: int
    unit: str
    sizes: Array  # trials in each unit
    converged: bool
    group: str | None = None
    json_key: ClassVar[str] = "validations"

    @property
    def log_likelihoods(self) -> dict[str, float]:
        return {name: float(scores.sum()) for name, scores in self.scores.items()}

    def record(self) -> dict[str, Any]:
        return {"group": self.group, "unit": self.unit, "converged": self.converged, "held_out": self.log_likelihoods}

    def display(self) -> Display:
        sentences, rows = ["Some of the refits did not converge."] * (not self.converged), []
        for name, scores in self.scores.items():
            lead = self.scores["the fit"] - scores
            doubt = margin(lead, self.sizes)
            gap = "" if name == "the fit" else f"{lead.sum():.1f} ± {doubt:.1f}"
            rows.append([name, f"{scores.sum():.1f}", f"{scores.sum() / self.n_decisions:.3f}", gap])
            way = "better than" if lead.sum() > doubt else "worse than" if -lead.sum() > doubt else "about as well as"
            sentences += [f"It predicts unseen {self.unit}s {way} {name}."] * (name != "the fit")
        header = "predictor", "held-out log-likelihood", "a decision", "the fit's lead"
        footer = f"Each of {counted(len(self.scores['the fit']), self.unit)} was held out once."
        return Display([" ".join(sentences)], header, rows, footer, titled(self.group, "Held-out prediction"))


def validate(fit: Fit, *, folds: int = 5, seed: int | None = 0, workers: int | None = None) -> Validation:
    """Cross-validate a fit, holding out whole individuals where five or more are named."""
    require_count("folds", folds, least=2)
    pairs = pairs_of(fit)
    units = Units.within(pairs)
    splits = units.folds(folds, seed)
    by_trial, converged = cross_validated(fit, splits, trial_scores, workers)
    scores = {"the fit": by_trial, "uniform choice": [_uniform(*pair) for pair in pairs]}
    if not fit.levels and all(isinstance(model.layout, ForagingLayout) for model, _ in pairs):
        scores["nearest neighbour"] = _nearest_neighbour(pairs, splits)
    return Validation(
        {name: units.totals(s) for name, s in scores.items()},
        fit.n_decisions,
        units.name,
        units.sizes,
        converged,
        fit.group,
    )


def cross_validated(
    fit: Fit, splits: Sequence[list[Array]], score: Scorer, workers: int | None
) -> tuple[list[Array], bool]:
    """Each trial's score under the refit that did not see it, and whether all refits converged."""
    found = run_all(partial(_held_out, fit, score), splits, "Holding trials out", workers)
    return [np.sum(parts, axis=0) for parts in zip(*(scores for scores, _ in found), strict=True)], all(
        ok for _, ok in found
    )


def route_frequencies(fit: Fit, *, most: int = 12, replicates: int = 200, seed: int | None = 0) -> list[RouteCount]:
    """The routes that are commonest, in the data or under the fit, against simulated studies with the same starts."""
    if fit.levels:
        raise InputError("Route frequencies are for one animal.")
    rng, rows = np.random.default_rng(seed), []
    for model, everything in pairs_of(fit):
        data = everything[(everything.lengths > 0) & (rng.random(len(everything)) < _MOST_TRIALS / fit.n_trials)]
        if not len(data):
            continue
        simulated = rollouts_like(model, policy(model, fit), data[np.tile(np.arange(len(data)), replicates)], rng)
        both = Trajectories.join([data.named(None), simulated])
        study, keys = np.arange(len(both)) // len(data), _route_keys(both)
        for part in (keys[: len(data)], keys[len(data) :]):
            for key, _ in Counter(part.tolist()).most_common(most):
                counts = np.bincount(study[keys == key], minlength=replicates + 1)
                name = _route_name(model, both[int((keys == key).argmax())], len(fit.pairs) > 1)
                rows.append(
                    RouteCount(name, int(counts[0]), counts[1:].mean(), *np.quantile(counts[1:], (0.025, 0.975)))
                )
    return sorted(dict.fromkeys(rows), key=lambda row: -max(row.observed, row.predicted))[:most]


def _held_out(fit: Fit, score: Scorer, held: list[Array]) -> tuple[list[Array], bool]:
    trained = refit(fit, [~chosen for chosen in held])
    if unseen := set(fit) - set(trained):
        raise InputError(f"Only held-out trials bear on {sorted(unseen)[0]}, so they cannot be predicted.")
    return [
        np.where(chosen, score(trained, *pair), 0) for pair, chosen in zip(fit.pairs, held, strict=True)
    ], trained.converged


def _uniform(world: Any, data: Any) -> Array:
    if isinstance(data, Trajectories):
        return -np.bincount(data.trial, np.log(world.action_mask.sum(axis=1))[data.state], len(data))
    return -np.log(world.n_actions) * sum(data.view(world, role).lengths for role in world.sides)


def _nearest_neighbour(pairs: Sequence[Any], splits: Sequence[list[Array]]) -> list[Array]:
    """Go to the nearest food; otherwise to other food; otherwise anywhere. The two lapse rates are learnt."""
    tallies = []
    for model, data in pairs:
        layout, (states, which) = model.layout, np.unique(data.state, return_inverse=True)
        food = np.pad(layout.has_food(states), ((0, 0), (0, model.n_actions - len(layout.array))))
        gaps = np.linalg.norm(layout.points[layout.places[states]] - layout.points[: len(layout.array)], axis=-1)
        gaps = np.where(food, np.pad(np.nan_to_num(gaps), ((0, 0), (0, model.n_actions - len(layout.array)))), np.inf)
        kinds = food.astype(int) + (gaps <= gaps.min(axis=1, keepdims=True) * (1 + 1e-3))
        kind = kinds[which, data.action]
        among = np.stack([(kinds == k).sum(axis=1) for k in range(3)], axis=1)[which]
        tallies.append((kind, among, data))
    scores = [np.zeros(len(data)) for _, data in pairs]
    for held in splits:
        kind, among = (
            np.concatenate([t[i][~chosen[t[2].trial]] for t, chosen in zip(tallies, held, strict=True)]) for i in (0, 1)
        )
        weights = np.ones(3)
        for _ in range(50):  # maximum likelihood over the kinds on offer, by iterative scaling
            weights = (np.bincount(kind, minlength=3) + 0.5) / (
                (1 / ((among > 0) @ weights)) @ (among > 0) + 1.5 / weights.sum()
            )
        for (kind, among, data), chosen, score in zip(tallies, held, scores, strict=True):
            chances = weights[kind] / ((among > 0) @ weights) / among[np.arange(len(kind)), kind]
            score[chosen] = np.bincount(data.trial, np.log(chances), len(data))[chosen]
    return scores


def _route_keys(data: Trajectories) -> Array:
    """A 64-bit hash of each trial's start and actions."""
    salts = np.random.default_rng(0).integers(2**62, size=data.lengths.max() + 1)
    return np.add.reduceat((data.action + 1) * salts[data.step], data.offsets[:-1]) + data.starts * salts[-1]


def _route_name(model: Any, trial: Trajectories, with_bait: bool) -> str:
    start, array = model.layout.label(int(trial.starts[0])).partition(", food")[0], getattr(model.layout, "array", None)
    name = " ".join(
        [start, *(model.action_labels[action] for action in trial.action[:12]), *["…"] * (trial.n_decisions > 12)]
    )
    return f"{name} (richest: {array.names[np.argmax(array.food)]})" if with_bait and array else name
