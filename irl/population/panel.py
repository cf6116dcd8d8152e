"""The decisions, counted for each individual.

A *block* is a set of trials that share an individual and their covariates, and so their parameters. A *row* is one
block's choices in one situation. The situations of all the tasks are numbered end to end, with as many options as the
task that has the most.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from forage_envs.layout import Array
from forage_envs.task import Task
from irl.data.dataset import Dataset
from irl.models.likelihood import Likelihood
from irl.models.logits import checked_logits
from irl.models.mixtures import Mixture
from irl.models.model import Model
from irl.models.term import Term
from irl.parameters.parameter import Parameter
from irl.planning.workspace import Workspace
from irl.population.structure import CovariateRows

FORBIDDEN = -1e4  # the logit of an option that is not allowed


class Mixing(NamedTuple):
    """One mixture: the parameter that is its share, and its (rows, A) distribution of unplanned choices."""

    share: Parameter
    unplanned: Array


class Panel:
    """Counts of choices, with the model that gives their logits.

    Args:
        model: The model of one individual.
        likelihood: Its terms.
        trial_numbers: For each term, the numbers that its trials have in the design.
        design: Each trial's individual and covariates.
        held: The value of each parameter that is not free.
        by_trial: Whether to make each trial a block of its own.

    Attributes:
        block_of_trial: The block of each trial.
        individual_of_block: The individual of each block. Blocks and rows go individual after individual.
        within: (blocks, C) each block's row of the design.
        rows_of_decisions: For each term, the row of each of its decisions.
        block: The block of each row.
        situation: The situation of each row.
        counts: (rows, A) how often each option was chosen.
        allowed: (rows, A) whether it could be.
        mixings: The model's mixtures, the innermost first.
    """

    def __init__(
        self,
        model: Model,
        likelihood: Likelihood,
        trial_numbers: Sequence[Array],
        design: CovariateRows,
        held: Mapping[Parameter, float],
        *,
        by_trial: bool = False,
    ) -> None:
        self.likelihood = likelihood
        self.held = held
        self.n_individuals = len(design.between)
        self.n_options = max(len(term.allowed) for term in likelihood.terms)
        self.first_situation = np.cumsum([0, *(term.allowed.shape[1] for term in likelihood.terms)])

        distinctions = [np.arange(len(design.individual))] if by_trial else list(design.within.T)
        self.block_of_trial, first_trial = _blocks(design.individual, distinctions)
        self.individual_of_block = design.individual[first_trial]
        self.within = design.within[first_trial]
        self._count(trial_numbers)

        self.allowed = self._by_row([term.allowed for term in likelihood.terms])
        self.mixings = [
            Mixing(
                kind.share,
                self._by_row([kind.unplanned(term.decisions.task, term.allowed) for term in likelihood.terms]),
            )
            for kind in _mixtures(model, likelihood.terms[0].decisions.task)
        ]
        self._first_row = np.searchsorted(self.individual_of_block[self.block], np.arange(self.n_individuals + 1))

    def rows_of(self, individual: int) -> slice:
        """Give one individual's rows."""
        return slice(self._first_row[individual], self._first_row[individual + 1])

    def exact_logits(self, values: Mapping[Parameter, float], workspace: Workspace) -> Array:
        """Ask the model for its logits before any mixing, and their slopes in the parameters that are given values.

        Returns:
            (1 + parameters, situations, A), with 0 for an option that is not allowed.
        """
        everything = {**self.held, **values}
        table = np.zeros((1 + len(values), self.first_situation[-1], self.n_options))
        for term, first in zip(self.likelihood.terms, self.first_situation, strict=False):
            theta = np.array([everything.get(parameter, parameter.start) for parameter in term.parameters])
            given = (term.unmixed or term.logits)(theta, workspace, with_slopes=True)
            logits, slopes = checked_logits(given, len(theta), term.allowed.shape, with_slopes=True)
            own = table[:, first : first + logits.shape[1], : len(logits)]
            own[0] = _centred(logits, term).T
            for row, parameter in enumerate(values, start=1):
                if parameter in term.parameters:
                    own[row] = _centred(slopes[term.parameters.index(parameter)], term).T
        return table

    def _count(self, trial_numbers: Sequence[Array]) -> None:
        n_situations = self.first_situation[-1]
        keys, options = [], []
        for term, numbers, first in zip(self.likelihood.terms, trial_numbers, self.first_situation, strict=False):
            option, situation = np.divmod(term.tally.cell, term.allowed.shape[1])
            block = self.block_of_trial[numbers[term.decisions.trial]]
            keys.append(block * n_situations + first + situation)
            options.append(option)
        distinct, row = np.unique(np.concatenate(keys), return_inverse=True)
        self.block, self.situation = np.divmod(distinct, n_situations)
        self.rows_of_decisions = np.split(row, np.cumsum([len(own) for own in keys])[:-1])
        counts = np.bincount(row * self.n_options + np.concatenate(options), minlength=len(distinct) * self.n_options)
        self.counts = counts.reshape(-1, self.n_options).astype(float)

    def _by_row(self, tables: Sequence[Array]) -> Array:
        """Turn each term's (options, situations) table into one of (rows, A)."""
        padded = [np.pad(table, ((0, self.n_options - len(table)), (0, 0))) for table in tables]
        by_row: Array = np.concatenate(padded, axis=1).T[self.situation]
        return by_row


def _blocks(individual: Array, distinctions: Sequence[Array]) -> tuple[Array, Array]:
    """Give each trial's block, and each block's first trial. Sorting a column at a time is far quicker than by rows."""
    _, first_trial, block = np.unique(individual, return_index=True, return_inverse=True)
    for column in distinctions:
        if np.ptp(column):
            levels, level = np.unique(column, return_inverse=True)
            _, first_trial, block = np.unique(block * len(levels) + level, return_index=True, return_inverse=True)
    return block, first_trial


def _centred(logits: Array, term: Term) -> Array:
    """Subtract each situation's mean, which no choice depends on, and which can dwarf the differences."""
    finite = np.where(term.allowed, logits, 0.0)
    return np.where(term.allowed, finite - finite.sum(axis=0) / term.allowed.sum(axis=0), 0.0)


def _mixtures(model: Model, task: Task) -> list[Mixture]:
    mixtures: list[Mixture] = []
    model, _ = model.on_amended_task(task)
    while isinstance(model, Mixture):
        mixtures.insert(0, model)
        model = model.base
    return mixtures


def trial_numbers(data: Dataset) -> list[Array]:
    """Give the numbers of the trials on each task that has a term, which is each that has decisions."""
    by_task = data.split(np.arange(len(data)))
    return [numbers for numbers, (_, trials) in zip(by_task, data, strict=True) if trials.n_decisions]
