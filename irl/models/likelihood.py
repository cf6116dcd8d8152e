"""A model bound to data: terms that share parameters, as one objective for the search."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import override

import numpy as np
from scipy import sparse

from forage_envs.layout import Array
from irl.data.dataset import Dataset
from irl.inference.dependence import ChoiceClusters
from irl.inference.evaluation import ChoiceEvaluation, Objective
from irl.inference.space import Space
from irl.models.term import Term
from irl.parameters.parameter import Parameter
from irl.planning.workspace import Workspace


class Likelihood:
    """The log-likelihood of some data, which `Model.bind` gives. Two of them add, and share equal parameters.

    Args:
        terms: One for each task.

    Attributes:
        parameters: What the entries of `theta` stand for. Those that are searched globally come last.
        positions: For each term, where its own parameters stand in `theta`.
    """

    def __init__(self, terms: Sequence[Term]) -> None:
        self.terms = tuple(terms)
        distinct = dict.fromkeys(parameter for term in terms for parameter in term.parameters)
        self.parameters = tuple(sorted(distinct, key=lambda parameter: parameter.searched_globally))
        position_of = {parameter: position for position, parameter in enumerate(self.parameters)}
        self.positions = [[position_of[parameter] for parameter in term.parameters] for term in terms]
        self._is_one_term = self.positions == [list(range(len(self.parameters)))]

        self._counts = np.concatenate([term.tally.counts for term in terms])
        self._first_cell = np.cumsum([0, *(term.allowed.size for term in terms)])
        self._totals = np.concatenate([_situation_totals(term) for term in terms])

    def __add__(self, other: Likelihood) -> Likelihood:
        return Likelihood(self.terms + other.terms)

    @property
    def n_decisions(self) -> int:
        """The number of choices that were counted."""
        return int(self._counts.sum())

    def renamed(self, rename: Callable[[Parameter], Parameter]) -> Likelihood:
        """Keep parameters apart from another likelihood's, or tie two together.

        Args:
            rename: Gives the parameter that is to stand in for each one.

        Returns:
            The same terms, in the new parameters.
        """
        return Likelihood([replace(term, parameters=tuple(map(rename, term.parameters))) for term in self.terms])

    def evaluate(self, theta: Array, workspace: Workspace) -> ChoiceEvaluation:
        """Evaluate the log-likelihood.

        Args:
            theta: A value for each of `parameters`.
            workspace: The caller's own. Nothing else is changed.

        Returns:
            Its `value`, `gradient` and expected `information`.
        """
        log_p, slopes = self._log_probabilities(theta, workspace)
        if self._unmixed is None:
            return ChoiceEvaluation(log_p, slopes, self._counts, self._totals)
        unmixed = partial(self._unmixed.evaluate, theta.copy(), Workspace())
        return _MixedEvaluation(log_p, slopes, self._counts, self._totals, unmixed)

    def _log_probabilities(self, theta: Array, workspace: Workspace) -> tuple[Array, Array]:
        if self._is_one_term:
            return self.terms[0].log_probabilities(theta, workspace)
        log_p = np.empty(len(self._counts))
        slopes = np.zeros((len(theta), len(self._counts)))
        for number, (term, positions) in enumerate(zip(self.terms, self.positions, strict=True)):
            cells = slice(self._first_cell[number], self._first_cell[number + 1])
            log_p[cells], own_slopes = term.log_probabilities(theta[positions], workspace)
            # Slopes add up where two of a term's parameters are tied to one.
            for position, row in zip(positions, own_slopes, strict=True):
                slopes[position, cells] += row
        return log_p, slopes

    @cached_property
    def _unmixed(self) -> Likelihood | None:
        if all(term.unmixed is None for term in self.terms):
            return None
        return Likelihood([replace(term, logits=term.unmixed or term.logits, unmixed=None) for term in self.terms])

    def trial_scores(self, theta: Array) -> Array:
        """Split the log-likelihood by trial.

        Args:
            theta: A value for each of `parameters`.

        Returns:
            Each trial's log-likelihood, term after term. It is −∞ for a trial that is impossible.
        """
        scores = [
            term.decisions.totals(term.scores(theta[positions]))
            for term, positions in zip(self.terms, self.positions, strict=True)
        ]
        return np.concatenate(scores)

    def objective(self) -> Objective:
        """Make a function for one search to call.

        Returns:
            `evaluate`, with a new workspace of its own.
        """
        return partial(self.evaluate, workspace=Workspace())

    def space(self, fixed: Mapping[Parameter, float]) -> Space:
        """Say where a search may go.

        Args:
            fixed: The values of the parameters that are held.

        Returns:
            The start and the bounds of each parameter, and whether it is free and searched globally.
        """
        return Space(
            start=np.array([fixed.get(parameter, parameter.start) for parameter in self.parameters], float),
            lower=np.array([parameter.search_range[0] for parameter in self.parameters]),
            upper=np.array([parameter.search_range[1] for parameter in self.parameters]),
            free=np.array([parameter not in fixed for parameter in self.parameters]),
            scanned=np.array([parameter.searched_globally for parameter in self.parameters]),
        )

    def clusters(self) -> ChoiceClusters | None:
        """Split the counts by individual.

        Returns:
            The counts of each individual that made a choice, or None if the trials name nobody.
        """
        if all(term.decisions.trials.individuals is None for term in self.terms):
            return None
        data = Dataset([(term.decisions.task, term.decisions.trials) for term in self.terms])
        assert data.individuals is not None
        rows, columns = [], []
        for number, individual_of_trial in enumerate(data.split(data.individuals.of_trial.astype(np.int32))):
            term = self.terms[number]
            rows.append(individual_of_trial[term.decisions.trial])
            columns.append((term.tally.cell + self._first_cell[number]).astype(np.int32))
        entries = np.concatenate(rows), np.concatenate(columns)
        shape = len(data.individuals.names), len(self._counts)
        counts = sparse.csr_array((np.ones(len(entries[0]), np.int32), entries), shape)
        has_chosen = np.diff(counts.indptr) > 0
        return ChoiceClusters(counts[has_chosen], self.situation_of_cells)

    @cached_property
    def situation_of_cells(self) -> Array:
        """The number of each cell's situation, counting through all the terms."""
        situations, first = [], 0
        for term in self.terms:
            n_options, n_situations = term.allowed.shape
            situations.append(np.tile(first + np.arange(n_situations), n_options))
            first += n_situations
        return np.concatenate(situations)


class _MixedEvaluation(ChoiceEvaluation):
    """Lapses hide a weight's effect on the choices that it has ruled out, so it would seem to have none.

    The design therefore counts its effects without them too, which is what shows such a weight to be unbounded.
    """

    def __init__(
        self, log_p: Array, slopes: Array, counts: Array, totals: Array, unmixed: Callable[[], ChoiceEvaluation]
    ) -> None:
        super().__init__(log_p, slopes, counts, totals)
        self._unmixed = unmixed

    @override
    def design(self) -> Array:
        design: Array = super().design() + self._unmixed().design()
        return design


def _situation_totals(term: Term) -> Array:
    """Give, for each cell, how often its option was on offer."""
    totals = term.tally.counts.reshape(term.allowed.shape).sum(axis=0)
    return np.where(term.allowed, totals, 0.0).ravel()
