"""Before fieldwork: how many trials pin down the discount, and which design tells the most.

The prediction is the Cramér–Rao limit, from the exact expected information of one trial. More trials are asked for
where the expected profile has a second peak or a long shoulder. With two animals, it is for the harder discount.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import repeat
from typing import ClassVar, NamedTuple

import numpy as np
from typing_extensions import override

from forage_envs.errors import InputError, require_count
from forage_envs.layout import Array
from forage_envs.task import Task
from irl.data.dataset import Dataset
from irl.data.decisions import Decisions
from irl.data.trajectories import Trajectories
from irl.data.trials import UNKNOWN
from irl.display import Display, counted
from irl.fitting.estimation import attempt
from irl.inference.dependence import INDEPENDENT_CUTOFF
from irl.inference.precision import expected_precision
from irl.models.joint import from_joint, joint_model, joint_policy
from irl.models.likelihood import Likelihood
from irl.models.model import Model
from irl.models.settings import Levels
from irl.models.tables import action_tables
from irl.parameters.parameter import HIGHEST_DISCOUNT, Discount, Parameter
from irl.parameters.values import Params, as_vector
from irl.planning.evaluation import visits_by_step
from irl.planning.workspace import Workspace
from irl.results.model_choice import model_for
from irl.results.request import Request
from irl.results.rows import DesignRow
from irl.results.tables import Tabular
from irl.studies.parallel import run_all

_Z = math.sqrt(2 * INDEPENDENT_CUTOFF)  # standard errors in half of a 95% interval
_EXPECTED_TRIALS = 1e4  # the expected counts are those of a large study, since the search's tolerances are absolute
_DISTANT = 3  # half-widths from the truth, beyond which a discount is a rival to rule out
_DECISIVE_SHORTFALL = 8.8  # an expected shortfall that exceeds the cutoff in 95% of studies
_NO_INFORMATION = 1e-300  # in place of 0, which cannot be divided by
_HOPELESS = 10**7  # trials; no field study comes near
_MOST_SIMULATED = 100_000  # trials in one simulated study, which is run again for every replicate
_SHOWN_TRIALS = 100  # a size at which the table compares the designs


class Design(NamedTuple):
    """What one design would give.

    Attributes:
        name: What it was called.
        trials: The number of trials that it needs, or None if ten million would not do.
        error_of_one: The discount's standard error, times the root of the number of trials.
        simulated: The median half-width of the interval in simulated studies of that size, if any were run.
    """

    name: str
    trials: int | None
    error_of_one: float
    simulated: float | None = None

    def precision(self, trials: int) -> float:
        """Predict the half-width of the discount's 95% interval.

        Args:
            trials: The size of the study.

        Returns:
            The half-width.
        """
        return _Z * self.error_of_one / math.sqrt(trials)


@dataclass(frozen=True, repr=False)
class Plan(Tabular):
    """Designs in order.

    Attributes:
        designs: The most informative first.
        precision: The half-width that was asked for.
        discounts: The guess at each animal's discount.
        max_steps: The length of a trial that does not end sooner.
    """

    designs: list[Design]
    precision: float
    discounts: list[float]
    max_steps: int
    json_key: ClassVar[str] = "plans"
    row_type: ClassVar[type] = DesignRow

    @override
    def record(self) -> dict[str, object]:
        return {"precision": self.precision, "designs": [design._asdict() for design in self.designs]}

    @override
    def _tidy_rows(self) -> Iterator[DesignRow]:
        for design in self.designs:
            yield DesignRow(design.name, design.trials, self.precision, design.simulated)

    @override
    def display(self) -> Display:
        any_simulated = any(design.simulated is not None for design in self.designs)
        header = "design", "trials needed", f"with {_SHOWN_TRIALS} trials", "simulated" if any_simulated else ""
        return Display(self._verdict(), header, [_row(design) for design in self.designs])

    def _verdict(self) -> list[str]:
        best = self.designs[0]
        goal = f"{'each' if len(self.discounts) > 1 else 'the'} discount to ±{self.precision:g}"
        if best.trials is None:
            sentences = [f"No design here gives {goal}: the choices hardly depend on it."]
        else:
            sentences = [f"About {counted(best.trials, 'trial')} on {best.name} give {goal}, at 95%."]
        sentences.append(f"A trial runs to its end, or for {self.max_steps} moves.")
        sentences.append("This assumes that the guesses are right and the animals alike. If they differ, add animals.")
        width = 2 * self.precision
        if not all(width < discount < HIGHEST_DISCOUNT - width for discount in self.discounts):
            sentences.append("So near a bound the interval is lopsided, and this is only a rough guide.")
        return sentences


class _Guess(NamedTuple):
    """Animals that are assumed to run one design."""

    model: Model
    task: Task
    params: dict[str, float]
    max_steps: int

    @property
    def discounts(self) -> list[Parameter]:
        return [parameter for parameter in self.model.parameters(self.task) if isinstance(parameter, Discount)]


def plan(
    designs: Task | Mapping[str, Task],
    params: Params,
    *,
    precision: float = 0.05,
    max_steps: int = 100,
    replicates: int = 0,
    model: Model | None = None,
    discounting: str | None = None,
    levels: Levels | None = None,
    seed: int | None = 0,
    workers: int | None = None,
) -> Plan:
    """Find how many trials give the discount to a wanted precision, on each design.

    Args:
        designs: A task or a game, or several by name.
        params: A guess at each parameter. A fit brings its model and settings with it.
        precision: The wanted half-width of the discount's 95% interval.
        max_steps: The length of a trial that does not end sooner.
        replicates: The number of simulated studies that check each prediction.
        model: An `irl.Model` without a horizon. By default, the one that `irl.fit` uses.
        discounting: "exponential", the default, or "present_biased", "hyperbolic" or "elapsed".
        levels: For two animals, their levels of reasoning, which are taken as known; 1 by default.
        seed: Seeds the simulated studies.
        workers: The number of processes. By default, long work uses every core.

    Returns:
        The designs, with the most informative first. Print it for the verdict.
    """
    if not 0 < precision < 0.5:
        raise InputError(f"precision must be between 0 and 0.5, not {precision:g}.")
    require_count("max_steps", max_steps)
    tasks = designs if isinstance(designs, Mapping) else {"this design": designs}
    if not tasks:
        raise InputError("Give at least one design.")
    results = []
    for name, task in tasks.items():
        joint_model(task)  # refuses what is not a task
        guess = _guess(model_for(task, params, model, discounting=discounting, levels=levels), task, params, max_steps)
        design = _predict(name, guess, precision)
        if replicates and design.trials is not None and design.trials <= _MOST_SIMULATED:
            seeds = np.random.SeedSequence(seed).spawn(replicates)
            widths = run_all(partial(_half_width, guess, design.trials), seeds, f"Simulating {name}", workers)
            design = design._replace(simulated=float(np.median(widths)))
        results.append(design)
    results.sort(key=lambda design: design.error_of_one)
    return Plan(results, precision, [guess.params[discount.key] for discount in guess.discounts], max_steps)


def _guess(model: Model, task: Task, params: Params, max_steps: int) -> _Guess:
    if model.settings.horizon:
        raise InputError("plan is for agents without a horizon. Pass dict(fit) to set the fit's aside.")
    model, task = model.on_amended_task(task)
    parameters = model.parameters(task)
    values = dict(zip([parameter.key for parameter in parameters], as_vector(parameters, params).tolist(), strict=True))
    guess = _Guess(model.variants()[0], task, values, max_steps)
    if not guess.discounts:
        raise InputError(f"plan is for the discount, and {type(model).__name__} has none.")
    return guess


def _predict(name: str, guess: _Guess, precision: float) -> Design:
    expected = _expected_likelihood(guess)
    guess.model.check(expected)
    theta = as_vector(expected.parameters, guess.params)
    results = [
        expected_precision(
            expected.objective(),
            expected.space(fixed={}),
            theta,
            expected.parameters.index(discount),
            beyond=_DISTANT * precision,
        )
        for discount in guess.discounts
    ]
    information = _of_one_trial([result.information for result in results])
    rival_shortfall = _of_one_trial([result.rival_shortfall for result in results])
    error_of_one = 1 / math.sqrt(information)
    to_narrow_the_peak = (_Z / precision) ** 2 / information
    to_rule_out_rivals = _DECISIVE_SHORTFALL / rival_shortfall
    needed = max(to_narrow_the_peak, to_rule_out_rivals)
    return Design(name, math.ceil(needed) if needed < _HOPELESS else None, error_of_one)


def _of_one_trial(by_discount: Sequence[float]) -> float:
    """Scale the least of some measures of the expected likelihood down to one trial."""
    return max(min(by_discount), _NO_INFORMATION) / _EXPECTED_TRIALS


def _expected_likelihood(guess: _Guess) -> Likelihood:
    """Give the likelihood of counts that are exactly what the guess leads one to expect."""
    visits = _expected_visits(guess)
    # One made-up decision in each state that can be reached lays out the cells. Their counts are then replaced.
    states = np.flatnonzero(visits)
    any_allowed_action = joint_model(guess.task).allowed(states).argmax(axis=1)
    one_step_each = Trajectories.from_decisions(
        state=states,
        action=any_allowed_action,
        next_state=np.full(len(states), UNKNOWN),
        lengths=np.ones(len(states), int),
        starts=states,
    )
    term = guess.model.choice_term(Decisions(guess.task, from_joint(guess.task, one_step_each)))
    log_p, _ = term.log_probabilities(as_vector(term.parameters, guess.params), Workspace(), with_slopes=False)
    counts = _EXPECTED_TRIALS * visits[term.situations.state] * np.exp(log_p).reshape(term.allowed.shape)
    return Likelihood([replace(term, tally=term.tally._replace(counts=counts.ravel()))])


def _expected_visits(guess: _Guess) -> Array:
    """Give the mean number of decisions in each state in one trial."""
    task = joint_model(guess.task)
    policy = joint_policy(guess.model.policies(guess.task, guess.params)).T.copy()
    visits = np.zeros(task.n_states)
    for flow in visits_by_step(action_tables(task).dynamics, repeat(policy, guess.max_steps), task.initial):
        visits += flow.sum(axis=0)
    return visits


def _half_width(guess: _Guess, n_trials: int, seed: np.random.SeedSequence) -> float:
    trials = guess.model.simulate(guess.task, guess.params, n_trials, seed=seed, max_steps=guess.max_steps)
    keys = [discount.key for discount in guess.discounts]
    intervals = attempt(Request(guess.model, intervals=keys), Dataset([(guess.task, trials)])).fit.intervals
    return max(intervals[key][1] - intervals[key][0] for key in keys) / 2


def _row(design: Design) -> list[str]:
    simulated = "" if design.simulated is None else f"±{design.simulated:.3f}"
    if design.trials is None:
        return [design.name, "—", "—", simulated]
    return [design.name, f"{design.trials:,}", f"±{design.precision(_SHOWN_TRIALS):.3f}", simulated]
