"""Ranking candidate models on the decisions that they all share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, NamedTuple

import numpy as np

from forage_envs.errors import InputError, listed
from forage_envs.layout import Array
from forage_envs.worlds.moves import added_features
from irl import fitting
from irl.competition.joint import fit_joint
from irl.data.dataset import Dataset
from irl.display import Display, Shown, counted, titled
from irl.holdout import Units, margin
from irl.likelihoods.discounting import SHAPES
from irl.results import summary
from irl.results.fit import Fit
from irl.studies.prediction import cross_validated
from irl.studies.refitting import trial_scores

_OF_THE_FIT = ("fixed", "likelihood", "horizon", "discounting", "ridge", "levels")
_SLIGHT = 2.0  # a gap in log-likelihood that is never called clear


class Candidate(NamedTuple):
    name: str
    fit: Fit  # to all the trials
    held_out: Array  # each unit's log-likelihood of the shared decisions, under the refit that did not see it
    in_sample: Array

    @property
    def n_parameters(self) -> int:
        return sum(status != "fixed" for status in self.fit.status.values())

    @property
    def aic(self) -> float:
        return 2 * (self.n_parameters - float(self.in_sample.sum()))


@dataclass(frozen=True, repr=False)
class Ranking(Shown):
    candidates: list[Candidate]  # by held-out log-likelihood, best first
    unit: str
    sizes: Array  # trials in each unit
    notes: list[str]
    group: str | None = None
    json_key: ClassVar[str] = "rankings"

    def behind(self, candidate: Candidate) -> tuple[float, float]:
        """The held-out gap to the first, and its 95% margin."""
        gaps = self.candidates[0].held_out - candidate.held_out
        return float(gaps.sum()), margin(gaps, self.sizes)

    def aic_behind(self, candidate: Candidate) -> tuple[float, float]:
        lowest = min(self.candidates, key=lambda one: one.aic)
        return candidate.aic - lowest.aic, 2 * margin(lowest.in_sample - candidate.in_sample, self.sizes)

    @property
    def contenders(self) -> list[Candidate]:
        """The first, and those that are not clearly behind it."""
        return [one for one in self.candidates if self.behind(one)[0] <= max(self.behind(one)[1], _SLIGHT)]

    @property
    def best(self) -> Candidate:
        """The contender with the fewest parameters."""
        return min(self.contenders, key=lambda one: one.n_parameters)

    def record(self) -> dict[str, Any]:
        rows = [
            {"name": one.name, "n_parameters": one.n_parameters, "held_out": one.held_out.sum(), "aic": one.aic}
            | dict(
                zip(
                    ("behind", "margin", "aic_behind", "aic_margin"),
                    (*self.behind(one), *self.aic_behind(one)),
                    strict=True,
                )
            )
            for one in self.candidates
        ]
        return {
            "group": self.group,
            "best": self.best.name,
            "contenders": [c.name for c in self.contenders],
            "candidates": rows,
        }

    def display(self) -> Display:
        first, *close = self.contenders
        sentences = [
            f"{first.name!r} predicts held-out {self.unit}s best" + ("." if close else ", clearly ahead of the rest.")
        ]
        if close:
            sentences.append(f"The data cannot tell it apart from {listed(repr(one.name) for one in close)}.")
        if close and self.best.n_parameters < max(one.n_parameters for one in self.contenders):
            sentences.append(f"The simplest of these is {self.best.name!r}.")
        sentences += [f"A fit of {one.name!r} did not converge." for one in self.candidates if not one.fit.converged]
        rows = []
        for one in self.candidates:
            gaps = [
                "{:.1f} ± {:.1f}".format(*gap) if any(gap) else "" for gap in (self.behind(one), self.aic_behind(one))
            ]
            discount = (
                f"{summary.estimate(one.fit, 'discount')} ({summary.span(one.fit, 'discount') or 'fixed'})"
                if "discount" in one.fit
                else ""
            )
            rows.append(
                [
                    one.name,
                    str(one.n_parameters),
                    f"{one.held_out.sum():.1f}",
                    gaps[0],
                    f"{one.aic:.1f}",
                    gaps[1],
                    discount,
                ]
            )
        header = "model", "k", "held out", "behind", "AIC", "behind", "discount"
        footer = f"Log-likelihoods of {counted(len(first.held_out), self.unit)}, each held out once; ± is a 95% margin."
        return Display([*sentences, *self.notes], header, rows, footer, titled(self.group, "Models compared"))


def compare_models(
    trials: Any,
    candidates: Sequence[str] | Mapping[str, Mapping[str, Any]],
    *,
    folds: int = 5,
    seed: int | None = 0,
    workers: int | None = None,
    **settings: Any,
) -> Ranking:
    """trials: from a sheet, or a list of (model, data) pairs.
    candidates: names such as "thesis" or "turn+hyperbolic", or {name: options}. Options are those of `irl.fit`; for
        trials from a sheet, also those of the world; and `pairs` gives the same trials in other models.
    settings: options that all candidates share.
    """
    named = candidates if isinstance(candidates, Mapping) else {name: options_named(name) for name in candidates}
    if len(named) < 2:
        raise InputError("Give two or more candidate models.")
    fits = {name: _fit(trials, name, settings, options) for name, options in named.items()}
    if len({tuple(len(data) for _, data in fit.pairs) for fit in fits.values()}) > 1:
        raise InputError("The candidates must hold the same trials.")
    leave, enter = (
        {check(fit.pairs[0][0]) for fit in fits.values()} == {True, False} for check in (_can_leave, _enters)
    )
    if leave and _is_contest(trials):
        raise InputError("In competition, leaving changes the other animal's decisions, so all or none must have it.")
    score, units = partial(_shared_scores, leave, enter), Units.within(next(iter(fits.values())).pairs)
    splits, ranked = units.folds(folds, seed), []
    for name, fit in fits.items():
        held_out, converged = cross_validated(fit, splits, score, workers)
        in_sample = units.totals([score(fit, *pair) for pair in fit.pairs])
        ranked.append(
            Candidate(name, replace(fit, converged=fit.converged and converged), units.totals(held_out), in_sample)
        )
    notes = ["Choices are scored given that the animal did not leave."] * leave + [
        "First choices are not scored."
    ] * enter
    return Ranking(
        sorted(ranked, key=lambda one: -one.held_out.sum()),
        units.name,
        units.sizes,
        notes,
        getattr(trials, "group", None),
    )


def options_named(name: str) -> dict[str, Any]:
    """The options that words joined by + stand for. Any word not listed here is a feature."""
    words = {
        "thesis": {},
        "myopic": {"fixed": {"discount": 0}},
        "leave": {"leave": True},
        "first": {"approach": "equidistant"},
    }
    words |= {shape: {"discounting": shape} for shape in SHAPES}
    parts = [part.strip() for part in name.split("+")]
    options: dict[str, Any] = {key: value for part in parts for key, value in words.get(part, {}).items()}  # type: ignore[attr-defined]
    return options | ({"features": added_features(extra)} if (extra := [p for p in parts if p not in words]) else {})


def _fit(trials: Any, name: str, common: Mapping[str, Any], own: Mapping[str, Any]) -> Fit:
    options = {**common, **own, "fixed": {**(common.get("fixed") or {}), **own.get("fixed", {})}}
    settings = {key: options.pop(key) for key in _OF_THE_FIT if key in options}
    pairs = options.pop("pairs", trials)
    try:
        if options and not isinstance(pairs, Dataset):
            raise InputError(f"{listed(options)} can be changed only for trials read from a sheet. Give `pairs`.")
        pairs = pairs.under(**options) if options else pairs
        fit = (fit_joint if _is_contest(pairs) else fitting.fit)(pairs, **settings)  # type: ignore[operator]
    except InputError as error:
        raise InputError(f"Model {name!r}: {error}") from None
    return replace(fit, group=titled(fit.group, name))


def _is_contest(trials: Any) -> bool:
    return isinstance(trials, Dataset) and bool(trials.tasks[0].roles)


def _can_leave(world: Any) -> bool:
    return "leave" in world.feature_names and world.action_labels[-1] == "leave"


def _enters(world: Any) -> bool:
    layout = world.layout
    return hasattr(layout, "array") and len(layout.place_names) > len(layout.array)


def _shared_scores(without_leaving: bool, without_entering: bool, fit: Fit, world: Any, data: Any) -> Array:
    leave = world.n_actions - 1 if without_leaving and _can_leave(world) else None
    if leave is None and not (without_entering and _enters(world)):
        return trial_scores(fit, world, data)
    shared = (data.action != leave) & ~((data.step == 0) & (without_entering and _enters(world)))
    scores = fitting.decision_scores(world, data.without_outcomes(), fit, fit.settings, leave)
    return np.bincount(data.trial[shared], scores[shared], len(data))
