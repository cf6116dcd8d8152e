"""Before fieldwork: how many trials pin down the discount, and which design tells the most.

The prediction is the Cramér–Rao limit, from the exact expected information of one trial. More trials are asked for
where the expected profile has a second peak or a long shoulder. With two animals, it is for the harder discount.
For a population, `sample_sizes` adds the differences between individuals.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import repeat
from typing import NamedTuple

import numpy as np

from forage_envs.errors import InputError, require_count
from forage_envs.layout import Array
from forage_envs.task import Task
from irl.data.dataset import Dataset
from irl.data.decisions import Decisions
from irl.data.trajectories import Trajectories
from irl.data.trials import UNKNOWN, Trials
from irl.fitting.estimation import attempt
from irl.inference.dependence import FEWEST_CLUSTERS, Z
from irl.inference.precision import expected_precision
from irl.models.extensions import FROM_EARLIER_TRIALS, core_and_extensions, extended
from irl.models.joint import from_joint, joint_model, joint_policy
from irl.models.likelihood import Likelihood
from irl.models.model import Model
from irl.models.settings import Levels
from irl.models.tables import action_tables
from irl.parameters.parameter import Discount, Parameter
from irl.parameters.values import Params, as_vector
from irl.planning.evaluation import visits_by_step
from irl.planning.workspace import Workspace
from irl.results.fit import Fit
from irl.results.model_choice import model_for, refuse_contradictions
from irl.results.request import Request
from irl.simulation.population import Population, Spread
from irl.studies.parallel import run_all
from irl.studies.plans import Design, Plan, Sample
from irl.studies.sample_sizes import MedianPrecision, least_count

_EXPECTED_TRIALS = 1e4  # the expected counts are those of a large study, since the search's tolerances are absolute
_DISTANT = 3  # half-widths from the truth, beyond which a discount is a rival to rule out
_DECISIVE_SHORTFALL = 8.8  # an expected shortfall that exceeds the cutoff in 95% of studies
_NO_INFORMATION = 1e-300  # in place of 0, which cannot be divided by
_HOPELESS = 10**7  # trials; no field study comes near
_MOST_SIMULATED = 100_000  # trials in one simulated study, which is run again for every replicate
_TRIALS_EACH = (10, 30, 100, 300)  # from a few sessions with each animal to a long season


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
    spread: Spread | None = None,
    individuals: int | None = None,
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

    With a `spread`, it finds how many animals, and how many trials each, give the median discount to that precision.

    Args:
        designs: A task or a game, or several by name.
        params: A guess at each parameter. A fit brings its model and settings with it, and a population fit its
            spread and correlations.
        spread: The standard deviation of each parameter between individuals, in logits for a discount.
        individuals: The number of animals, if that is settled. The answer is then the number of trials each.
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
    if individuals is not None:
        require_count("individuals", individuals, least=FEWEST_CLUSTERS)
    brings_spread = spread is None and isinstance(params, Fit) and params.is_population
    is_population = bool(spread) or brings_spread or individuals is not None
    simulation = _Simulation(replicates, seed, workers)
    results = []
    for name, task in tasks.items():
        joint_model(task)  # refuses what is not a task
        chosen = model_for(task, params, model, discounting=discounting, levels=levels)
        refuse_contradictions(chosen, task, params)
        guess = _guess(chosen, task, params, max_steps)
        design = _predict(name, guess, precision)
        if is_population:
            population = Population.assumed(chosen.parameters(task), params, spread)
            population = population.of_only(guess.model.parameters(guess.task))
            design = _for_population(design, guess, population, precision, individuals)
            results.append(simulation.of_population(design, guess, population))
        else:
            results.append(simulation.of_alike_animals(design, guess))
    results.sort(key=_cost)
    discounts = [guess.params[discount.key] for discount in guess.discounts]
    return Plan(results, precision, discounts, max_steps, chosen.remembers_trials)


def _cost(design: Design) -> tuple[float, ...]:
    return *(sample.trials or math.inf for sample in design.samples), design.error_of_one


def _guess(model: Model, task: Task, params: Params, max_steps: int) -> _Guess:
    if model.settings.horizon:
        raise InputError("plan is for agents without a horizon. Pass dict(fit) to set the fit's aside.")
    parameters = model.parameters(task)
    given = dict(zip(parameters, as_vector(parameters, params).tolist(), strict=True))
    model, task = _without_habit(model).on_amended_task(task)
    values = {parameter.key: given[parameter] for parameter in model.parameters(task)}
    guess = _Guess(model.variants()[0], task, values, max_steps)
    if not guess.discounts:
        raise InputError(f"plan is for the discount, and {type(model).__name__} has none.")
    return guess


def _without_habit(model: Model) -> Model:
    """Expected counts have no order, so they cannot hold a habit."""
    core, extensions = core_and_extensions(model)
    return extended(core, [name for name in extensions if name not in FROM_EARLIER_TRIALS])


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
    to_narrow_the_peak = (Z / precision) ** 2 / information
    to_rule_out_rivals = _DECISIVE_SHORTFALL / rival_shortfall
    needed = max(to_narrow_the_peak, to_rule_out_rivals)
    return Design(name, math.ceil(needed) if needed < _HOPELESS else None, error_of_one)


def _for_population(
    alike: Design, guess: _Guess, population: Population, precision: float, individuals: int | None
) -> Design:
    """Trade animals against trials. They need no fewer trials in all than if they were alike, to rule out rivals."""
    wanted = [population.parameters.index(discount) for discount in guess.discounts]
    median = MedianPrecision.of(population, partial(_information_of_one_trial, guess), wanted)

    def is_enough(n_individuals: int, trials_each: float) -> bool:
        has_the_trials = n_individuals * trials_each >= (alike.trials or math.inf)
        return has_the_trials and median.half_width(n_individuals, trials_each) <= precision

    def individuals_needed(trials_each: float) -> int | None:
        return least_count(lambda count: is_enough(count, trials_each), range(FEWEST_CLUSTERS, _HOPELESS))

    if individuals is None:
        samples = [Sample(individuals_needed(trials_each), trials_each) for trials_each in _TRIALS_EACH]
    else:
        samples = [Sample(individuals, least_count(partial(is_enough, individuals), range(1, _HOPELESS)))]
    design = alike._replace(samples=tuple(samples), fewest_individuals=individuals_needed(math.inf))
    return design._replace(trials=design.suggested.trials)


def _information_of_one_trial(guess: _Guess, theta: Array) -> Array:
    """Give the expected information at other values, in the order of the model's parameters."""
    own = guess._replace(params=dict(zip(guess.params, theta.tolist(), strict=True)))
    expected = _expected_likelihood(own)
    information = expected.objective()(as_vector(expected.parameters, own.params)).information
    (positions,) = expected.positions
    return information[np.ix_(positions, positions)] / _EXPECTED_TRIALS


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


class _Simulation(NamedTuple):
    """Simulated studies that check a prediction."""

    replicates: int
    seed: int | None
    workers: int | None

    def of_alike_animals(self, design: Design, guess: _Guess) -> Design:
        return design._replace(simulated=self._median(partial(_study_alike, guess, design), design.name, design.trials))

    def of_population(self, design: Design, guess: _Guess, population: Population) -> Design:
        samples = []
        for sample in design.samples:
            study = partial(_study_population, guess, population, sample)
            samples.append(sample._replace(simulated=self._median(study, design.name, sample.trials)))
        design = design._replace(samples=tuple(samples))
        return design._replace(simulated=design.suggested.simulated)

    def _median(self, study: Callable[[np.random.SeedSequence], float], name: str, trials: int | None) -> float | None:
        if not self.replicates or trials is None or trials > _MOST_SIMULATED:
            return None
        seeds = np.random.SeedSequence(self.seed).spawn(self.replicates)
        return float(np.median(run_all(study, seeds, f"Simulating {name}", self.workers)))


def _study_alike(guess: _Guess, design: Design, seed: np.random.SeedSequence) -> float:
    assert design.trials is not None
    trials = guess.model.simulate(guess.task, guess.params, design.trials, seed=seed, max_steps=guess.max_steps)
    return _half_width(guess, trials, as_population=False)


def _study_population(guess: _Guess, population: Population, sample: Sample, seed: np.random.SeedSequence) -> float:
    assert sample.individuals is not None and sample.trials_each is not None
    rng = np.random.default_rng(seed)
    parts = []
    for name, values in population.draw(sample.individuals, rng).items():
        trials = guess.model.simulate(guess.task, values, sample.trials_each, seed=rng, max_steps=guess.max_steps)
        parts.append(trials.named([name] * len(trials)))
    return _half_width(guess, type(parts[0]).join(parts), as_population=True)


def _half_width(guess: _Guess, trials: Trials, *, as_population: bool) -> float:
    keys = [discount.key for discount in guess.discounts]
    request = Request(guess.model, intervals=keys, population=as_population)
    intervals = attempt(request, Dataset([(guess.task, trials)])).fit.intervals
    if not intervals.keys() >= set(keys):
        return math.inf  # the search broke down
    return max(intervals[key][1] - intervals[key][0] for key in keys) / 2
