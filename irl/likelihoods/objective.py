"""Several terms that share parameters by name, as one objective for the optimiser."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import sparse

from forage_envs.errors import InputError
from forage_envs.layout import Array
from irl.inference.dependence import ChoiceClusters
from irl.inference.evaluation import ChoiceEvaluation
from irl.inference.space import Space
from irl.likelihoods.choices import Term
from irl.likelihoods.settings import Params, kind_of

HIGHEST = {"discount": 0.999, "present_bias": 1.0}  # these are searched globally, from 0 up


def search_range(name: str) -> tuple[float, float]:
    return (0.0, HIGHEST[kind_of(name)]) if kind_of(name) in HIGHEST else (-np.inf, np.inf)


class Likelihood:
    """`renames` gives, for each term, the names under which some of its parameters are kept apart."""

    def __init__(self, terms: Sequence[Term], renames: Sequence[Mapping[str, str]] | None = None) -> None:
        self.terms = terms
        own = [
            [new.get(n, n) for n in term.names] for term, new in zip(terms, renames or [{}] * len(terms), strict=True)
        ]
        self.names = tuple(
            sorted(dict.fromkeys(n for names in own for n in names), key=lambda n: kind_of(n) in HIGHEST)
        )
        position = {name: i for i, name in enumerate(self.names)}
        self._picks = [np.array([position[name] for name in names]) for names in own]
        self._plain = len(terms) == 1 and tuple(own[0]) == self.names
        self._first_cell = np.cumsum([0, *(term.tally.counts.size for term in terms)])
        first_situation = np.cumsum([0, *(term.tally.shape[1] for term in terms)])
        self._situation = np.concatenate(
            [np.tile(np.arange(t.tally.shape[1]) + first_situation[i], t.tally.shape[0]) for i, t in enumerate(terms)]
        )
        self._allowed = np.concatenate([term.allowed for term in terms])
        self.counts = np.concatenate([term.tally.counts for term in terms])
        self.totals = np.bincount(self._situation, self.counts)[self._situation] * self._allowed

    def __call__(self, theta: Array) -> ChoiceEvaluation:
        if self._plain:
            return ChoiceEvaluation(*self.terms[0](theta), self.counts, self.totals)
        log_p, slopes = np.empty(len(self.counts)), np.zeros((len(theta), len(self.counts)))
        for i, (term, pick) in enumerate(zip(self.terms, self._picks, strict=True)):
            cells = slice(self._first_cell[i], self._first_cell[i + 1])
            log_p[cells], own = term(theta[pick])
            for row, values in zip(pick, own, strict=True):  # two of a term's parameters may be tied to one
                slopes[row, cells] += values
        return ChoiceEvaluation(log_p, slopes, self.counts, self.totals)

    def space(self, fixed: Params) -> Space:
        lowest, highest = np.transpose([search_range(name) for name in self.names])
        scanned, free = np.isfinite(highest), np.array([name not in fixed for name in self.names])
        start = [fixed.get(name, 0.5 * scan) for name, scan in zip(self.names, scanned, strict=True)]
        return Space(np.array(start, float), lowest, highest, free, scanned)

    def clusters(self) -> ChoiceClusters | None:
        """The counts split by individual, if the trials name theirs."""
        named = [term.data.individuals for term in self.terms if term.data.individuals is not None]
        if not named:
            return None
        if len(named) < len(self.terms):
            raise InputError("Either all of the trials name their individual, or none.")
        numbers: dict[str, int] = {}
        owners = [
            np.repeat(
                np.fromiter((numbers.setdefault(str(n), len(numbers)) for n in names), np.int32), term.data.lengths
            )
            for names, term in zip(named, self.terms, strict=True)
        ]
        size = len(self.counts)
        cells = [(term.tally.cell + self._first_cell[i]).astype(np.int32) for i, term in enumerate(self.terms)]
        places = np.concatenate(owners), np.concatenate(cells)
        counts = sparse.csr_array((np.ones(len(places[0]), np.int32), places), (len(numbers), size))
        return ChoiceClusters(counts[np.diff(counts.indptr) > 0], self._situation)
