"""The result of one of the papers' searches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import override

from forage_envs.layout import Array
from irl.display import Display, number
from irl.parameters.values import FittedValues


@dataclass(frozen=True, eq=False, repr=False)
class Run(FittedValues):
    """What a published search returned. It maps each parameter to its value, so it stands wherever `params` does.

    Attributes:
        method: The name of the search.
        estimates: Each parameter's value at the iterate that the search returns.
        log_likelihood: The trajectory log-likelihood there, as a mean over trials.
        converged: Whether the gradient that the search follows is negligible there, or only presses the discount
            against a bound. Otherwise the values are where it stopped, and not estimates.
        trace: Each parameter, and "log_likelihood", at the start and after every iteration.
        notes: Sentences about any trials that were left out.
    """

    method: str
    estimates: dict[str, float]
    log_likelihood: float
    converged: bool
    trace: dict[str, Array]
    notes: Sequence[str] = ()

    def __getitem__(self, key: str) -> float:
        return self.estimates[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.estimates)

    def __len__(self) -> int:
        return len(self.estimates)

    @override
    def display(self) -> Display:
        n_iterations = len(self.trace["discount"]) - 1
        outcome = "converged"
        if not self.converged:
            outcome = "did not converge: these values are where it stopped, not estimates"
        return Display(
            sentences=[f"After {n_iterations} iterations, {self.method} {outcome}.", *self.notes],
            header=("parameter", "start", "result"),
            rows=[[name, number(self.trace[name][0]), number(value)] for name, value in self.items()],
            footer=f"Mean log-likelihood {self.log_likelihood:.3f}.",
        )
