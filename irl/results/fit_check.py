"""Whether the choices depart from a fitted model by more than chance allows.

Observed and expected counts are set side by side in two kinds of table. One has a row for each situation. The other
has a row for each previous action, which pools situations that are too rare to test alone, and shows memory that the
model lacks. Three tests share the level equally:

1. the most surprising cell of the situations, allowing for the number of cells;
2. the same, by previous action;
3. Pearson's X² over the situations, which shows many small departures together.

None takes credit for the fitted parameters, so all err towards passing.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from forage_envs.layout import Array
from forage_envs.learnt import LearntModel
from forage_envs.task import Task
from forage_envs.worlds.foraging_states import ForagingLayout
from irl.data.dataset import Dataset
from irl.data.decisions import Decisions
from irl.data.trials import Trials
from irl.models.extensions import is_noise_free
from irl.models.logits import Situations
from irl.models.model import Model
from irl.models.term import Term
from irl.parameters.values import Params, as_vector
from irl.planning.workspace import Workspace

MISFIT_LEVEL = 0.01  # with the tests for additions, a sound model is then doubted under 5% of the time

_N_TESTS = 3
_LEAST_EXPECTED = 5  # the usual rule for a cell of Pearson's X²
_N_DRAWS = 20  # of learnt transitions; they give a standard deviation to about 15%
_SEED = 0  # any constant, so that the same call gives the same numbers
_LEAST_VARIANCE = 1e-200  # in place of 0, for a choice that the model rules out


class Departure(NamedTuple):
    """One action in one context.

    Attributes:
        context: Where or when the choices were made, in words.
        action: The action's label.
        n_choices: The number of choices in that context.
        observed: How many of them took the action.
        expected: How many the model expects to.
    """

    context: str
    action: str
    n_choices: int
    observed: int
    expected: float


class FitCheck(NamedTuple):
    """The check of one fit.

    Attributes:
        p_value: At most the chance of departures this large, if the model is right.
        dispersion: Pearson's X² over its degrees of freedom, which is about 1 if the model is right. It is None where
            no situation is common enough.
        departures: The most surprising cell of all, and then that of the other kind of table if it too is clear.
    """

    p_value: float
    dispersion: float | None
    departures: tuple[Departure, ...]

    @property
    def is_misfit(self) -> bool:
        """Whether the choices clearly depart from the model."""
        return self.p_value < MISFIT_LEVEL


class _Table(NamedTuple):
    """Counts of each of A actions in each of R contexts. The arrays are (A, R)."""

    observed: Array
    expected: Array
    variance: Array
    action_labels: Sequence[str]
    describe: Callable[[int], str]  # puts a context into words
    inflation: Array | float = 1.0  # of each variance, where the expected counts are themselves uncertain


def check_fit(model: Model, data: Dataset, params: Params) -> FitCheck:
    """Test the choices in some trials against a model's probabilities for them."""
    inner_model, _ = model.on_amended_task(data.tasks[0])
    pairs = [pair for pair in model.amended_data(data) if pair.trials.n_decisions]
    return _check_tables([_tables(inner_model, *pair, params) for pair in pairs])


def check_probabilities(parts: Sequence[tuple[Term, Array]]) -> FitCheck:
    """Test counted choices against given probabilities.

    Args:
        parts: For each task, a term and the (A, N) probabilities in its situations. The same state, step and mover
            may come many times, such as once for each individual, and its copies are pooled.

    Returns:
        The check.
    """
    return _check_tables([_tables_of(term, probability) for term, probability in parts])


def _check_tables(tables_by_task: Sequence[Sequence[_Table]]) -> FitCheck:
    by_situation, by_previous_action = zip(*tables_by_task, strict=True)
    (p_worst, worst), (p_next, next_worst) = sorted([_worst_cell(by_situation), _worst_cell(by_previous_action)])
    chi_square, degrees = np.sum([_pearson(table) for table in by_situation], axis=0)
    p_pearson = float(special.chdtrc(degrees, chi_square)) if degrees else 1.0
    return FitCheck(
        p_value=min(1.0, _N_TESTS * min(p_worst, p_pearson)),
        dispersion=float(chi_square / degrees) if degrees else None,
        departures=(worst, next_worst) if p_next < MISFIT_LEVEL else (worst,),
    )


def _tables(model: Model, task: Task, trials: Trials, params: Params) -> list[_Table]:
    """Give one task's two tables. Learnt transitions make the expected counts uncertain, by as much as draws differ."""
    tables = _tables_if_known(model, task, trials, params)
    if not isinstance(task, LearntModel):
        return tables
    rng = np.random.default_rng(_SEED)
    draws = [_tables_if_known(model, task.draw(rng), trials, params) for _ in range(_N_DRAWS)]
    inflated = []
    for table, drawn in zip(tables, zip(*draws, strict=True), strict=True):
        uncertainty = np.mean([(other.expected - table.expected) ** 2 for other in drawn], axis=0)
        inflated.append(table._replace(inflation=1 + uncertainty / np.maximum(table.variance, _LEAST_VARIANCE)))
    return inflated


def _tables_if_known(model: Model, task: Task, trials: Trials, params: Params) -> list[_Table]:
    term = model.choice_term(Decisions(task, trials))
    log_p, _ = term.log_probabilities(as_vector(term.parameters, params), Workspace(), with_slopes=False)
    probability = np.exp(log_p).reshape(term.allowed.shape)
    if is_noise_free(model):
        probability = _with_ties_as_broken(probability, term.tally.counts.reshape(probability.shape))
    return _tables_of(term, probability)


def _tables_of(term: Term, probability: Array) -> list[_Table]:
    return [_by_situation(term, probability), _by_previous_action(term, probability)]


def _with_ties_as_broken(probability: Array, counts: Array) -> Array:
    """Share the best moves' probability as they were made, since an optimal agent may break ties however it likes."""
    is_best = probability == probability.max(axis=0)
    n_best_made = counts.sum(axis=0, where=is_best)
    as_made = probability.sum(axis=0, where=is_best) * counts / np.maximum(n_best_made, 1)
    return np.where(is_best & (n_best_made > 0), as_made, probability)


def _by_situation(term: Term, probability: Array) -> _Table:
    """Pool the copies of each state, step and mover."""
    distinct, context = term.situations.distinct()

    def pooled(values: Array) -> Array:
        return np.array([np.bincount(context, of_action) for of_action in values])

    observed = term.tally.counts.reshape(probability.shape)
    expected = observed.sum(axis=0) * probability
    return _Table(
        observed=pooled(observed),
        expected=pooled(expected),
        variance=pooled(expected * (1 - probability)),
        action_labels=term.decisions.task.action_labels,
        describe=partial(_describe_situation, term, distinct),
    )


def _by_previous_action(term: Term, probability: Array) -> _Table:
    """Pool by mover and by that mover's previous action. A trial's first choice follows the action numbered A."""
    decisions = term.decisions
    n_actions, n_situations = probability.shape
    action = decisions.action
    previous = np.where(decisions.step == 0, n_actions, np.roll(action, 1))
    context = decisions.mover * (n_actions + 1) + previous
    n_contexts = decisions.n_movers * (n_actions + 1)
    situation = term.tally.cell % n_situations
    occasions = sparse.csr_array((np.ones(len(action)), (situation, context)), (n_situations, n_contexts))
    observed = np.bincount(action * n_contexts + context, minlength=n_actions * n_contexts)
    return _Table(
        observed=observed.reshape(n_actions, n_contexts),
        expected=probability @ occasions,
        variance=(probability * (1 - probability)) @ occasions,
        action_labels=decisions.task.action_labels,
        describe=partial(_describe_previous_action, term),
    )


def _worst_cell(tables: Sequence[_Table]) -> tuple[float, Departure]:
    """Find the most surprising cell, and its two-sided p-value with Bonferroni's allowance for the search."""
    tails = [_tail_probabilities(table) for table in tables]
    table, tail = min(zip(tables, tails, strict=True), key=lambda pair: pair[1].min())
    # Tails too small for a double are all 0, and the largest difference then stands for them.
    differences = np.where(tail == tail.min(), np.abs(table.observed - table.expected), 0)
    action, context = np.unravel_index(differences.argmax(), tail.shape)
    n_cells = sum(np.count_nonzero(other.expected + other.observed) for other in tables)
    departure = Departure(
        context=table.describe(int(context)),
        action=table.action_labels[int(action)],
        n_choices=int(table.observed[:, context].sum()),
        observed=int(table.observed[action, context]),
        expected=float(table.expected[action, context]),
    )
    return 2 * int(n_cells) * float(tail.min()), departure


def _tail_probabilities(table: _Table) -> Array:
    """Give the chance that a Poisson count with each cell's variance exceeds its mean by the cell's difference.

    That is exact for rare choices, where a normal tail is far too thin, and a little too large for the rest.
    """
    variance = np.maximum(table.variance, _LEAST_VARIANCE)
    variance = variance * table.inflation
    tails: Array = special.gammainc(variance + np.abs(table.observed - table.expected), variance)
    return tails


def _pearson(table: _Table) -> tuple[float, int]:
    """Give X² and its degrees of freedom. Each context's rare actions are counted with its likeliest."""
    is_apart = table.expected >= _LEAST_EXPECTED
    is_apart[table.expected.argmax(axis=0), np.arange(is_apart.shape[1])] = False
    largest_inflation = np.broadcast_to(table.inflation, is_apart.shape).max(axis=0)
    difference = (table.observed - table.expected) / np.sqrt(largest_inflation)
    apart = np.sum(difference[is_apart] ** 2 / table.expected[is_apart])
    together = np.sum(difference.sum(axis=0, where=is_apart) ** 2 / table.expected.sum(axis=0, where=~is_apart))
    return float(apart + together), int(is_apart.sum())


def _describe_situation(term: Term, situations: Situations, situation: int) -> str:
    layout = term.decisions.task.layout
    state, step, mover = (int(column[situation]) for column in situations)
    where = f"{'at' if isinstance(layout, ForagingLayout) else 'in state'} {layout.label(state)}"
    if situations.step.any():
        where += f", at step {step}"
    return _for_whom(term, mover) + where


def _describe_previous_action(term: Term, context: int) -> str:
    task = term.decisions.task
    mover, previous = divmod(context, task.n_actions + 1)
    if previous == task.n_actions:
        return _for_whom(term, mover) + "at the start of a trial"
    phrase = "after moving to" if isinstance(task.layout, ForagingLayout) else "just after the action"
    return f"{_for_whom(term, mover)}{phrase} {task.action_labels[previous]}"


def _for_whom(term: Term, mover: int) -> str:
    roles = term.decisions.task.roles
    return f"for the {roles[mover]} " if roles else ""
