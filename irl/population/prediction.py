"""Predicting trials from each individual's conditional distribution."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, override

import numpy as np

from forage_envs.layout import Array
from irl.data.dataset import Dataset
from irl.data.decisions import Decisions
from irl.models.likelihood import Likelihood
from irl.models.logits import Situations
from irl.models.model import Model
from irl.models.term import Tally
from irl.parameters.parameter import Parameter
from irl.population.choices import Choices
from irl.population.effort import FINAL
from irl.population.emulator import Emulator
from irl.population.panel import Panel, trial_numbers
from irl.population.sampling import log_total, normal_points
from irl.population.structure import CovariateRows, Structure, names_of_individuals
from irl.results.fit_check import FitCheck, check_probabilities
from irl.results.predictor import Omissions, Predictor

_LEAST_PROBABILITY = 1e-300  # in place of 0, whose logarithm is infinite


class _Prepared(NamedTuple):
    """Some trials, ready to be predicted."""

    panel: Panel
    choices: Choices
    eta: Array  # (N, C, K) draws of equal weight, for the individuals of these trials


@dataclass(frozen=True, eq=False)
class Conditional(Predictor):
    """A fitted population, with what it learnt of each individual.

    Attributes:
        model: The model of one individual.
        held: The values of the parameters that were not free.
        structure: What φ means.
        phi: Its estimate.
        names: The N individuals.
        between: (N, C, F) their X.
        eta: (N, C, K) draws of their coefficients, of equal weight.
        log_likelihoods: (N,) their marginal log-likelihoods.
    """

    model: Model
    held: Mapping[Parameter, float]
    structure: Structure
    phi: Array
    names: tuple[str, ...]
    between: Array
    eta: Array
    log_likelihoods: Array

    @override
    def decision_scores(self, data: Dataset) -> list[Array]:
        prepared = self._prepare(data)
        omissions = self._with_added_leaving(data, Omissions())
        mean_probability = _mean_probability(prepared, omissions)
        by_term = iter(zip(prepared.panel.likelihood.terms, prepared.panel.rows_of_decisions, strict=True))
        scores = []
        for _, amended_trials in self.model.amended_data(data):
            if not amended_trials.n_decisions:
                scores.append(np.zeros(0))
                continue
            term, rows = next(by_term)
            log_p = np.log(np.maximum(mean_probability[rows, term.decisions.action], _LEAST_PROBABILITY))
            scores.append(log_p[omissions.is_scored(term.decisions)])
        return scores

    @override
    def trial_scores(self, data: Dataset, omissions: Omissions) -> Array:
        prepared = self._prepare(data, by_trial=True)
        by_block = _block_scores(prepared, self._with_added_leaving(data, omissions))
        return _log_mean(by_block)[prepared.panel.block_of_trial]

    @override
    def marginal_scores(self, data: Dataset, omissions: Omissions) -> Array:
        # Importance sampling, from the conditional distribution given all of the decisions.
        prepared = self._prepare(data)
        by_block = _block_scores(prepared, self._with_added_leaving(data, omissions))
        fitted = self._prepare(data, likelihood=self.model.bind(data))
        change = -fitted.choices.log_likelihood(fitted.eta)
        np.add.at(change, prepared.panel.individual_of_block, by_block)
        individual = prepared.panel.individual_of_block[prepared.panel.block_of_trial]
        scores: Array = ((self.log_likelihoods + _log_mean(change)) / np.bincount(individual))[individual]
        return scores

    @override
    def check(self, data: Dataset) -> FitCheck:
        prepared = self._prepare(data)
        panel = prepared.panel
        mean_probability = _mean_probability(prepared, Omissions())
        parts = []
        for term, rows, first in zip(
            panel.likelihood.terms, panel.rows_of_decisions, panel.first_situation, strict=False
        ):
            tally = Tally.of(rows, term.decisions.action, len(term.allowed))
            situation = panel.situation[tally.keys] - first
            situations = Situations(*(column[situation] for column in term.situations[:3]))
            by_row = replace(term, situations=situations, tally=tally, allowed=term.allowed[:, situation])
            parts.append((by_row, mean_probability[tally.keys, : len(term.allowed)].T))
        return check_probabilities(parts)

    def _prepare(self, data: Dataset, *, by_trial: bool = False, likelihood: Likelihood | None = None) -> _Prepared:
        """Count the actions of some trials, as the model reads them, unless another likelihood is given."""
        design = self.structure.design(data)
        amended = self.model.amended_data(data)
        if likelihood is None:
            inner, _ = self.model.on_amended_task(data.tasks[0])
            likelihood = Likelihood(
                [inner.choice_term(Decisions(*pair)) for pair in amended if pair.trials.n_decisions]
            )
        panel = Panel(self.model, likelihood, trial_numbers(amended), design, self.held, by_trial=by_trial)
        eta = self._draws(data, design)
        choices, _ = Emulator(self.structure, panel).cover(eta, FINAL.error)
        return _Prepared(panel, choices, eta)

    def _draws(self, data: Dataset, design: CovariateRows) -> Array:
        """Draw a new individual from the population, and move a known one's draws to its new mean covariates."""
        structure = self.structure
        prior = structure.prior(design.between, self.phi)
        eta = prior.at(normal_points(len(design.between), len(structure.random), self.eta.shape[2]))
        place = {name: number for number, name in enumerate(self.names)}
        for number, name in enumerate(names_of_individuals(data)):
            if name in place and len(structure.random):
                own = self.eta[place[name]]
                # The shift is by the population's effects, except where the individual has a slope of its own.
                effects = np.tile(self.phi[: len(structure.means), None], own.shape[1])
                effects[[structure.means.index(entry) for entry in structure.coefficients]] = own
                eta[number] = own + (design.between[number] - self.between[place[name]]) @ effects
        return eta

    def _with_added_leaving(self, data: Dataset, omissions: Omissions) -> Omissions:
        """Scores are of a task's own actions, so leaving that the model added is omitted."""
        _, amended = self.model.on_amended_task(data.tasks[0])
        return omissions._replace(leaving=omissions.leaving or amended.n_actions > data.tasks[0].n_actions)


def _probabilities(prepared: _Prepared, omissions: Omissions) -> Iterator[tuple[Array, Array]]:
    leave_action = prepared.panel.likelihood.terms[0].decisions.task.layout.leave_action
    for rows, probability in prepared.choices.probabilities(prepared.eta):
        if omissions.leaving and leave_action is not None:
            probability[:, leave_action] = 0
            probability /= probability.sum(axis=1, keepdims=True)
        yield rows, probability


def _mean_probability(prepared: _Prepared, omissions: Omissions) -> Array:
    """Give the (rows, A) probabilities, averaged over the draws."""
    mean = np.zeros(prepared.panel.counts.shape)
    for rows, probability in _probabilities(prepared, omissions):
        mean[rows] = probability.mean(axis=2)
    return mean


def _block_scores(prepared: _Prepared, omissions: Omissions) -> Array:
    """Give the (blocks, K) log-probabilities of the decisions that are scored."""
    panel = prepared.panel
    counts = np.zeros(panel.counts.shape)
    for term, rows in zip(panel.likelihood.terms, panel.rows_of_decisions, strict=True):
        np.add.at(counts, (rows, term.decisions.action), omissions.is_scored(term.decisions))
    scores = np.zeros((len(panel.within), prepared.eta.shape[2]))
    for rows, probability in _probabilities(prepared, omissions):
        by_row = np.einsum("ra,rak->rk", counts[rows], np.log(np.maximum(probability, _LEAST_PROBABILITY)))
        np.add.at(scores, panel.block[rows], by_row)
    return scores


def _log_mean(log_values: Array) -> Array:
    mean: Array = log_total(log_values).ravel() - np.log(log_values.shape[1])
    return mean
