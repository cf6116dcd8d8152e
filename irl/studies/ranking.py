"""Ranking candidate models by how well they predict held-out trials."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, override

from forage_envs.errors import InputError, listed, require_count
from forage_envs.layout import Array
from irl.display import Display, counted, titled
from irl.fitting.arguments import Data, as_dataset
from irl.fitting.units import Lead, lead
from irl.models.model import Model
from irl.results.fit import Fit
from irl.results.rows import CandidateRow
from irl.results.tables import Tabular
from irl.results.variation import Variation
from irl.results.verdict import about_additions
from irl.studies.candidates import Options, fit_candidates, named_options
from irl.studies.shared_decisions import SharedDecisions
from irl.studies.validation import Splits, cross_validate, how_held_out

# Nearly identical models have a tiny margin, so a lead in log-likelihood up to this is never called clear.
_SLIGHT_LEAD = 2.0


class Candidate(NamedTuple):
    """One model, with its scores on the decisions that all the candidates share.

    Attributes:
        name: What it was called.
        fit: Its fit to all the trials.
        held_out: Each unit's log-likelihood, under the refit that did not see it.
        in_sample: Each unit's log-likelihood under `fit`.
    """

    name: str
    fit: Fit
    held_out: Array
    in_sample: Array

    @property
    def n_parameters(self) -> int:
        """The number of parameters that were fitted, with any spreads, effects and correlations."""
        variation = self.fit.variation or Variation()
        n_effects = sum(effect.is_determined or effect.value != 0 for effect in variation.effects)  # the rest were idle
        n_further = len(variation.spreads) + n_effects + len(variation.correlations)
        return sum(row.is_free for row in self.fit.parameters.values()) + n_further

    @property
    def aic(self) -> float:
        """Akaike's information criterion; lower is better."""
        return 2 * (self.n_parameters - float(self.in_sample.sum()))


@dataclass(frozen=True, repr=False)
class Ranking(Tabular):
    """Candidate models in order.

    Attributes:
        candidates: By held-out log-likelihood, the best first.
        unit: What was held out: "individual" or "trial".
        sizes: The number of trials in each unit.
        notes: Which decisions were not scored, and what was added to the candidates.
        group: The name of the group that was fitted.
        is_within_individuals: Whether each individual's trials were held out a share at a time. The units are then
            individuals.
    """

    candidates: list[Candidate]
    unit: str
    sizes: Array
    notes: list[str]
    group: str | None = None
    is_within_individuals: bool = False
    json_key: ClassVar[str] = "rankings"
    row_type: ClassVar[type] = CandidateRow

    def behind(self, candidate: Candidate) -> Lead:
        """Measure how far a candidate trails in held-out log-likelihood.

        Args:
            candidate: One of `candidates`.

        Returns:
            The first candidate's lead over it, and the 95% margin of that.
        """
        return lead(self.candidates[0].held_out, candidate.held_out, self.sizes)

    def aic_behind(self, candidate: Candidate) -> Lead:
        """Measure how far a candidate trails in AIC.

        Args:
            candidate: One of `candidates`.

        Returns:
            Its AIC less the lowest, and the 95% margin of that.
        """
        lowest = min(self.candidates, key=lambda other: other.aic)
        in_log_likelihood = lead(lowest.in_sample, candidate.in_sample, self.sizes)
        return Lead(candidate.aic - lowest.aic, 2 * in_log_likelihood.margin)

    @property
    def contenders(self) -> list[Candidate]:
        """The first candidate, and those that are not clearly behind it."""
        return [candidate for candidate in self.candidates if not self._is_clearly_behind(candidate)]

    @property
    def best(self) -> Candidate:
        """The contender with the fewest parameters."""
        return min(self.contenders, key=lambda candidate: candidate.n_parameters)

    @override
    def record(self) -> dict[str, object]:
        return {
            "group": self.group,
            "best": self.best.name,
            "contenders": [candidate.name for candidate in self.contenders],
            "candidates": [self._candidate_record(candidate) for candidate in self.candidates],
        }

    @override
    def _tidy_rows(self) -> Iterator[CandidateRow]:
        contenders = [candidate.name for candidate in self.contenders]
        for candidate in self.candidates:
            yield CandidateRow(
                candidate.name,
                candidate.n_parameters,
                candidate.held_out.sum(),
                *self.behind(candidate),
                candidate.aic,
                *self.aic_behind(candidate),
                contender=candidate.name in contenders,
                best=candidate is self.best,
                converged=candidate.fit.converged,
            )

    @override
    def display(self) -> Display:
        header = "model", "k", "held out", "behind", "AIC", "behind", "discount"
        rows = [self._row(candidate) for candidate in self.candidates]
        footer = f"Log-likelihoods of {counted(len(self.sizes), self.unit)}, each held out once; ± is a 95% margin."
        if self.is_within_individuals:
            footer = f"{how_held_out(self.unit, self.sizes, is_within_individuals=True)} ± is a 95% margin."
        return Display([*self._verdict(), *self.notes], header, rows, footer, titled(self.group, "Models compared"))

    def _is_clearly_behind(self, candidate: Candidate) -> bool:
        gap = self.behind(candidate)
        return gap.total > max(gap.margin, _SLIGHT_LEAD)

    def _verdict(self) -> list[str]:
        first, *close = self.contenders
        opening = f"{first.name!r} predicts held-out {self.unit}s best"
        if close:
            names = listed(repr(candidate.name) for candidate in close)
            sentences = [f"{opening}.", f"The data cannot tell it apart from {names}."]
        else:
            sentences = [f"{opening}, clearly ahead of the rest."]
        if self.best.n_parameters < max(candidate.n_parameters for candidate in self.contenders):
            sentences.append(f"The simplest of these is {self.best.name!r}.")
        if misfits := [repr(candidate.name) for candidate in self.contenders if candidate.fit.misfit]:
            sentences.append(f"The choices clearly depart from {listed(misfits)}, however well that ranks.")
        for candidate in self.candidates:
            if not candidate.fit.converged:
                sentences.append(f"A fit of {candidate.name!r} did not converge.")
        return sentences

    def _row(self, candidate: Candidate) -> list[str]:
        discounts = [f"{row.value_text} ({row.interval_text or 'fixed'})" for row in candidate.fit.discounts]
        return [
            candidate.name,
            str(candidate.n_parameters),
            f"{candidate.held_out.sum():.1f}",
            _unless_level(self.behind(candidate)),
            f"{candidate.aic:.1f}",
            _unless_level(self.aic_behind(candidate)),
            "; ".join(discounts),
        ]

    def _candidate_record(self, candidate: Candidate) -> dict[str, object]:
        held_out_gap = self.behind(candidate)
        aic_gap = self.aic_behind(candidate)
        return {
            "name": candidate.name,
            "n_parameters": candidate.n_parameters,
            "held_out": candidate.held_out.sum(),
            "aic": candidate.aic,
            "behind": held_out_gap.total,
            "margin": held_out_gap.margin,
            "aic_behind": aic_gap.total,
            "aic_margin": aic_gap.margin,
        }


def compare_models(
    trials: Data,
    candidates: Sequence[str] | Mapping[str, Options | Model],
    *,
    folds: int = 5,
    hold_out: str | None = None,
    seed: int | None = 0,
    workers: int | None = None,
    **settings: object,
) -> Ranking:
    """Rank candidate models by held-out log-likelihood, on the decisions that they all share.

    Args:
        trials: A dataset, or a list of (task, trials) pairs, of one animal or of two.
        candidates: Names such as "thesis" or "turn+hyperbolic"; or a mapping from names to `irl.Model`s or to
            dictionaries of options. The options are `model`, `fixed`, `likelihood`, `horizon`, `discounting`, `levels`,
            `ridge`, `plain`, `lapse`, `population` and `vary`, as for `irl.fit`; those of the world, for trials from a
            sheet; and `pairs`, which gives the same trials on other tasks. Each candidate gets what its data call for,
            as any fit does, except lapses or a cost of staying that another candidate asks for.
        folds: The number of parts that are held out in turn.
        hold_out: "trials" or "individuals", as for `irl.validate`.
        seed: Seeds the split.
        workers: The number of processes. By default, long work uses every core.
        **settings: Options that all the candidates share.

    Returns:
        The candidates in order, each with its fit. Print it for the verdict.
    """
    require_count("folds", folds, least=2)
    options = named_options(candidates)
    if len(options) < 2:
        raise InputError("Give two or more candidate models.")
    data = as_dataset(trials)
    fits = fit_candidates(data, settings, options)
    datasets = [fit.require_data() for fit in fits.values()]
    if len({tuple(len(pair.trials) for pair in dataset) for dataset in datasets}) > 1:
        raise InputError("The candidates must hold the same trials.")

    shared = SharedDecisions.among([dataset.tasks[0] for dataset in datasets])
    splits = Splits.of(list(fits.values()), hold_out, folds, seed)
    units = splits.units
    scored = []
    for name, fit in fits.items():
        held_out = cross_validate(fit, splits.flags, shared.trial_scores, workers)
        in_sample = shared.fitted_scores(fit)
        fit = replace(fit, converged=fit.converged and held_out.converged)
        scored.append(Candidate(name, fit, units.totals(held_out.scores), units.totals(in_sample)))
    scored.sort(key=lambda candidate: -candidate.held_out.sum())
    notes = [*shared.notes, *about_additions({repr(name): fit for name, fit in fits.items()})]
    return Ranking(scored, splits.noun, units.sizes, notes, data.group, splits.are_within)


def _unless_level(gap: Lead) -> str:
    return "" if gap == (0, 0) else str(gap)
