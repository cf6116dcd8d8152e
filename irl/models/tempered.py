"""A log-likelihood divided by a constant, which widens every interval and weakens every test alike."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import override

from forage_envs.layout import Array
from irl.inference.dependence import ChoiceClusters, Scores
from irl.inference.evaluation import Evaluation
from irl.models.likelihood import Likelihood
from irl.parameters.parameter import Parameter


class Tempered(Likelihood):
    """A likelihood in which each choice counts for 1/factor, so that variances are multiplied by the factor."""

    def __init__(self, likelihood: Likelihood, factor: float) -> None:
        self._plain = likelihood
        self._factor = factor
        terms = [
            replace(term, tally=term.tally._replace(counts=term.tally.counts / factor)) for term in likelihood.terms
        ]
        super().__init__(terms)

    @override
    def renamed(self, rename: Callable[[Parameter], Parameter]) -> Tempered:
        return Tempered(self._plain.renamed(rename), self._factor)

    @override
    def clusters(self) -> ChoiceClusters | None:
        plain = self._plain.clusters()
        return None if plain is None else _TemperedClusters(plain, self._factor)


class _TemperedClusters(ChoiceClusters):
    """Clusters whose design effect is what it was, so that it multiplies the factor.

    A tempered interval is √factor times as long, and so is each cluster's change in log-likelihood across it.
    """

    def __init__(self, plain: ChoiceClusters, factor: float) -> None:
        super().__init__(plain.counts, plain.situation)
        self._factor = factor

    @override
    def scores(self, low: Evaluation, high: Evaluation) -> Scores:
        plain = super().scores(low, high)
        return Scores(plain.change / math.sqrt(self._factor), plain.information / self._factor)

    @override
    def gain_from_own_values(self, at: Evaluation, own: Array) -> float:
        return super().gain_from_own_values(at, own) / self._factor
