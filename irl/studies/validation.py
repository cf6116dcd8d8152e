"""Goodness of fit: how well a model predicts trials that it has not seen."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, NamedTuple, Self, override

import numpy as np

from forage_envs.errors import InputError, require_choice, require_count
from forage_envs.layout import Array
from irl.data.dataset import Dataset
from irl.data.learning import on_tasks, relearnt
from irl.display import Display, counted, titled
from irl.fitting.scoring import trial_scores
from irl.fitting.selection import refit
from irl.fitting.units import Lead, Units, lead
from irl.models.model import parameters_on
from irl.results.fit import Fit
from irl.results.rows import PredictorRow
from irl.results.tables import Tabular
from irl.studies.baselines import baseline_scores
from irl.studies.parallel import run_all

Scorer = Callable[[Fit, Dataset], Array]  # gives each trial's log-likelihood

_THE_FIT = "the fit"
_POOLED = "the pooled fit"


@dataclass(frozen=True, repr=False)
class Validation(Tabular):
    """Held-out scores of a fit, beside those of simple rules.

    Attributes:
        scores: For "the fit" and for each baseline, the log-likelihood of each unit while it was held out.
        n_decisions: The number of choices that were scored.
        unit: What was held out: "individual" or "trial".
        sizes: The number of trials in each unit.
        converged: Whether every refit converged.
        group: The name of the group that was fitted.
        is_within_individuals: Whether each individual's trials were held out a share at a time. `scores` and `sizes`
            are then of individuals.
    """

    scores: dict[str, Array]
    n_decisions: int
    unit: str
    sizes: Array
    converged: bool
    group: str | None = None
    is_within_individuals: bool = False
    json_key: ClassVar[str] = "validations"
    row_type: ClassVar[type] = PredictorRow

    @property
    def log_likelihoods(self) -> dict[str, float]:
        """Each predictor's total held-out log-likelihood."""
        return {name: float(scores.sum()) for name, scores in self.scores.items()}

    @property
    def leads(self) -> dict[str, Lead]:
        """How far the fit is ahead of each baseline, with the 95% margin of that."""
        baselines = {name: scores for name, scores in self.scores.items() if name != _THE_FIT}
        return {name: lead(self.scores[_THE_FIT], scores, self.sizes) for name, scores in baselines.items()}

    @override
    def record(self) -> dict[str, object]:
        return {"group": self.group, "unit": self.unit, "converged": self.converged, "held_out": self.log_likelihoods}

    @override
    def _tidy_rows(self) -> Iterator[PredictorRow]:
        for name, total in self.log_likelihoods.items():
            ahead, margin = self.leads.get(name, (None, None))
            yield PredictorRow(name, total, total / self.n_decisions, ahead, margin, self.unit, self.converged)

    @override
    def display(self) -> Display:
        leads = self.leads
        sentences = [] if self.converged else ["Some of the refits did not converge."]
        sentences += [f"It predicts unseen {self.unit}s {_in_words(leads[name])} {name}." for name in leads]
        rows = [
            [name, f"{total:.1f}", f"{total / self.n_decisions:.3f}", str(leads.get(name, ""))]
            for name, total in self.log_likelihoods.items()
        ]
        header = "predictor", "held-out log-likelihood", "a decision", "the fit's lead"
        footer = how_held_out(self.unit, self.sizes, self.is_within_individuals)
        return Display([" ".join(sentences)], header, rows, footer, titled(self.group, "Held-out prediction"))


class HeldOut(NamedTuple):
    """Trials scored under refits that did not see them."""

    scores: Array
    converged: bool


class Splits(NamedTuple):
    """How trials are held out.

    Attributes:
        units: What the scores are summed within, since those are independent of each other.
        flags: For each fold, the trials that it holds out.
        are_within: Whether each individual's trials are spread over the folds.
    """

    units: Units
    flags: list[Array]
    are_within: bool

    @classmethod
    def of(cls, fits: Sequence[Fit], hold_out: str | None, folds: int, seed: int | None) -> Self:
        """Split the trials that some fits share. A population gains by knowing its individuals, so all stay in."""
        require_count("folds", folds, least=2)
        require_choice("hold_out", hold_out, (None, "individuals", "trials"))
        has_population = any(fit.is_population for fit in fits)
        data = fits[0].require_data()
        units = Units.of(data, fewest_individuals=2) if has_population or hold_out == "individuals" else Units.of(data)
        if hold_out == "individuals" and not units.are_individuals:
            raise InputError("Holding individuals out needs trials that name two or more of them.")
        if units.are_individuals and (hold_out == "trials" or (hold_out is None and has_population)):
            return cls(units, units.folds_within(folds, seed), are_within=True)
        return cls(units, units.folds(folds, seed), are_within=False)

    @property
    def noun(self) -> str:
        """What is held out."""
        return "trial" if self.are_within else self.units.noun


def validate(
    fit: Fit, *, folds: int = 5, hold_out: str | None = None, seed: int | None = 0, workers: int | None = None
) -> Validation:
    """Cross-validate a fit, beside simple rules and, for a population or formulas, the pooled fit.

    Args:
        fit: A fit that holds its trials.
        folds: The number of parts that are held out in turn.
        hold_out: "trials" takes a share of each individual's, which is the default for a population. "individuals"
            takes them whole, which is the default for other fits where five or more are named.
        seed: Seeds the split.
        workers: The number of processes. By default, long work uses every core.

    Returns:
        The held-out scores. Print it for the verdict.
    """
    splits = Splits.of([fit], hold_out, folds, seed)
    fits = {_THE_FIT: fit}
    if fit.variation is not None and fit.request is not None:
        fits[_POOLED] = replace(fit, request=fit.request.pooled())
    held_out = {name: cross_validate(one, splits.flags, trial_scores, workers) for name, one in fits.items()}
    data = fit.require_data()
    by_trial = {name: own.scores for name, own in held_out.items()} | baseline_scores(data, splits.flags)
    return Validation(
        scores={name: splits.units.totals(scores) for name, scores in by_trial.items()},
        n_decisions=data.n_decisions,
        unit=splits.noun,
        sizes=splits.units.sizes,
        converged=all(own.converged for own in held_out.values()),
        group=fit.group,
        is_within_individuals=splits.are_within,
    )


def how_held_out(unit: str, sizes: Array, is_within_individuals: bool) -> str:
    """Say what was held out, for a footer."""
    if is_within_individuals:
        individuals = counted(len(sizes), "individual")
        return f"Each trial was held out once, with others of its individual known. Margins are across {individuals}."
    return f"Each of {counted(len(sizes), unit)} was held out once."


def cross_validate(fit: Fit, splits: Sequence[Array], score: Scorer, workers: int | None) -> HeldOut:
    """Score every trial once. Each split flags the trials that it holds out."""
    by_fold = run_all(partial(_hold_out, fit, score), splits, "Holding trials out", workers)
    scores = np.zeros(fit.n_trials)
    for is_held_out, fold in zip(splits, by_fold, strict=True):
        scores[is_held_out] = fold.scores
    return HeldOut(scores, all(fold.converged for fold in by_fold))


def _hold_out(fit: Fit, score: Scorer, is_held_out: Array) -> HeldOut:
    data = fit.require_data()
    data = on_tasks(data, relearnt(data, data.take(~is_held_out)))
    try:
        return _refit_and_score(fit, score, data, is_held_out)
    except InputError as error:
        raise InputError(f"With a share of the trials held out: {error}") from None


def _refit_and_score(fit: Fit, score: Scorer, data: Dataset, is_held_out: Array) -> HeldOut:
    trained = refit(fit, data.take(~is_held_out))
    unseen = [parameter.key for parameter in parameters_on(trained.model, data.tasks) if parameter.key not in trained]
    if unseen:
        raise InputError(f"Only held-out trials bear on {unseen[0]}, so they cannot be predicted.")
    return HeldOut(score(trained, data.take(is_held_out)), trained.converged)


def _in_words(fit_lead: Lead) -> str:
    if fit_lead.total > fit_lead.margin:
        return "better than"
    if fit_lead.total < -fit_lead.margin:
        return "worse than"
    return "about as well as"
