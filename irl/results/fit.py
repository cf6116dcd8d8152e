"""The result of a fit."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self, override

from forage_envs.errors import InputError
from forage_envs.files import PathLike
from irl.data.dataset import Dataset
from irl.display import Display
from irl.models.model import Model
from irl.parameters.values import FittedValues
from irl.results import saving, tables, verdict
from irl.results.fit_check import FitCheck, check_fit
from irl.results.predictor import Predictor
from irl.results.request import Request
from irl.results.summary import Summary

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fit(Summary, FittedValues):
    """A model with its fitted values, their statuses and their 95% intervals. Print it for the verdict.

    It maps each parameter's key to its working value, so it stands wherever `params` or `weights` do, and brings its
    model with it. The working value of an `unbounded` or `not_identified` parameter reproduces the fitted behaviour,
    but is not an estimate. `estimates`, `status`, `intervals`, `gaps` and `profiles` give each of those by key.

    Attributes:
        model: The model that was fitted, with any horizon, levels or additions that the fit chose.
        parameters: All that the data say about each parameter, by key.
        log_likelihood: The total over the data, without any ridge penalty. A population's is marginal.
        converged: Whether the search, and that of every interval, reached its end.
        n_trials: The number of trials that were fitted.
        n_decisions: The number of choices in them, counting each animal's.
        n_individuals: The number of individuals that made a choice, if they were named.
        ridge: The penalty on the weights.
        notes: The sentences that end the verdict, such as where the rows of the sheet went.
        group: The name of the group that was fitted.
        source: What is saved of the sheet: its arrays, its counted routes and where each row went.
        additions: What was added unasked, by name, each with the sentence that says why.
        allowances: Terms that the data neither show nor rule out, and that the intervals allow for.
        saved_check: The `check`, if it was made before: a fit that does not hold its trials has no other.
        variation: For a population or formulas: the spreads, the effects and each individual's values.
        data: The trials. A fit that was loaded from a file has none.
        request: What was asked for, which refits ask again.
        predictor: With a `variation`, what predicts trials from their individuals' own values and covariates.
    """

    data: Dataset | None = None
    request: Request | None = None
    predictor: Predictor | None = None

    @cached_property
    @override
    def check(self) -> FitCheck | None:
        # It is made when it is first needed, since most plain refits are never read.
        if self.saved_check is not None or self.data is None:
            return self.saved_check
        if self.predictor is not None:
            return self.predictor.check(self.data)
        return check_fit(self.model, self.data, self)

    def without_data(self) -> Self:
        """Let go of the trials.

        Returns:
            The same fit, as light as one that was loaded from a file.
        """
        return replace(self, saved_check=self.check, data=None, predictor=None)

    @property
    def verdict(self) -> str:
        """What the fit shows, in words."""
        return " ".join(verdict.sentences(self))

    @override
    def display(self) -> Display:
        return verdict.describe(self)

    def table(self) -> "pd.DataFrame":
        """Give the estimates as a tidy table. docs/results.md describes the columns.

        Returns:
            A row for each parameter, spread, effect and correlation. An undetermined estimate is missing.
        """
        return tables.estimates_table(self)

    @property
    def individuals(self) -> "pd.DataFrame":
        """A row for each individual and parameter, with its `n_trials`, `estimate`, `low` and `high`.

        A pooled fit gives no one a value of their own, so there the last three are missing. `irl.fit_individuals` fits
        each alone.
        """
        return tables.individuals_table(self, self.data)

    def predictions(self) -> "pd.DataFrame":
        """Give the probability of each choice that was made. In a population, it is from that individual's values.

        Returns:
            A row for each decision, with its trial, who made it, and its state and action in the user's labels.
        """
        data = self.require_data()
        if self.predictor is not None:
            return tables.predictions_table(data, self.predictor.decision_scores(data))
        return tables.predictions_table(data, [self.model.scores(task, trials, self) for task, trials in data])

    def require_data(self) -> Dataset:
        """Insist on the trials.

        Returns:
            `data`, if the fit holds them.
        """
        if self.data is None:
            raise InputError("A fit loaded from a file does not hold its trials. Fit them again first.")
        return self.data

    def save(self, path: PathLike) -> None:
        """Write the fit as JSON, whole or not at all. docs/results.md describes the file.

        Args:
            path: The file to write. One that exists is replaced only if it is a saved result.
        """
        saving.save([self], path)

    @classmethod
    def load(cls, path: PathLike, group: str | None = None, *, model: Model | None = None) -> Self:
        """Read a saved fit, and check it.

        Args:
            path: A file from `save`, or from a command's `--json`.
            group: Picks one fit from a file that holds several.
            model: The model, if it is one that you wrote. A file holds no code, so without it such a fit can be read
                and printed, but cannot predict.

        Returns:
            The fit, without its trials.
        """
        from irl.results.loading import load

        summary = load(path, group, model)
        return cls(**vars(summary))

    def __getitem__(self, key: str) -> float:
        return self.parameters[key].value

    def __iter__(self) -> Iterator[str]:
        return iter(self.parameters)

    def __len__(self) -> int:
        return len(self.parameters)

    def __deepcopy__(self, memo: object) -> Self:
        return self  # Gymnasium copies its keyword arguments, and the data can be large
