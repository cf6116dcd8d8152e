"""Before fieldwork: how many trials pin down the discount, and which design tells the most.

The prediction is the Cramér–Rao limit, from the exact expected information of one trial. More trials are asked for
where the expected profile has a second peak or a long shoulder.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, NamedTuple

import numpy as np

from forage_envs.errors import InputError
from forage_envs.model import TabularModel
from irl.data.trajectories import Trajectories
from irl.data.trials import UNKNOWN
from irl.display import Display, Shown, counted
from irl.fitting import fit
from irl.inference.dependence import INDEPENDENT_CUTOFF
from irl.inference.precision import expected_precision
from irl.likelihoods.choices import Choices
from irl.likelihoods.objective import HIGHEST, Likelihood
from irl.likelihoods.settings import Params, Settings
from irl.likelihoods.tables import action_tables
from irl.planning.evaluation import visits_by_step
from irl.simulation.behaviour import policy, simulate
from irl.studies.parallel import run_all

_Z = math.sqrt(2 * INDEPENDENT_CUTOFF)
_MANY = 1e4  # trials' worth of expected counts
_SURE = 8.8  # an expected fall that exceeds the cutoff in 95% of studies
_HOPELESS = 10**7
_MOST_SIMULATED = 100_000


class Design(NamedTuple):
    name: str
    trials: int | None  # None if ten million would not do
    error_of_one: float  # the discount's standard error, times the root of the number of trials
    simulated: float | None = None  # the median half-width of the interval in simulated studies of that size

    def precision(self, trials: int) -> float:
        """The predicted half-width of the 95% interval."""
        return _Z * self.error_of_one / math.sqrt(trials)


@dataclass(frozen=True, repr=False)
class Plan(Shown):
    designs: list[Design]  # the most informative first
    precision: float
    discount: float
    max_steps: int
    json_key: ClassVar[str] = "plans"

    def record(self) -> dict[str, Any]:
        return {"precision": self.precision, "designs": [design._asdict() for design in self.designs]}

    def display(self) -> Display:
        best, goal = self.designs[0], f"the discount to ±{self.precision:g}"
        if best.trials is None:
            sentences = [f"No design here gives {goal}: the choices hardly depend on it."]
        else:
            sentences = [f"About {counted(best.trials, 'trial')} on {best.name} give {goal}, at 95%."]
        sentences.append(f"A trial runs to its end, or for {self.max_steps} moves.")
        sentences.append("This assumes that the guesses are right and the animals alike. If they differ, add animals.")
        if not 2 * self.precision < self.discount < HIGHEST["discount"] - 2 * self.precision:
            sentences.append("So near a bound the interval is lopsided, and this is only a rough guide.")
        rows = [
            [
                d.name,
                *(("—", "—") if d.trials is None else (f"{d.trials:,}", f"±{d.precision(100):.3f}")),
                "" if d.simulated is None else f"±{d.simulated:.3f}",
            ]
            for d in self.designs
        ]
        return Display(
            sentences, ("design", "trials needed", "with 100 trials", "simulated" * any(row[-1] for row in rows)), rows
        )


def plan(
    designs: TabularModel | Mapping[str, TabularModel],
    params: Params,
    *,
    precision: float = 0.05,
    max_steps: int = 100,
    replicates: int = 0,
    discounting: str | None = None,
    seed: int | None = 0,
    workers: int | None = None,
) -> Plan:
    """`precision` is the wanted half-width of the discount's 95% interval. `replicates` simulated studies check it."""
    if not 0 < precision < 0.5:
        raise InputError(f"precision must be between 0 and 0.5, not {precision:g}.")
    settings, found = Settings.of(params, discounting=discounting), []
    if settings.horizon:
        raise InputError("plan is for agents without a horizon. Pass dict(fit) to set the fit's aside.")
    for name, model in (designs if isinstance(designs, Mapping) else {"this design": designs}).items():
        values, simulated = dict(params), None
        error, needed = _predict(model, values, settings, max_steps, precision)
        trials = math.ceil(min(needed, _HOPELESS))
        if replicates and trials <= _MOST_SIMULATED:
            job = partial(_half_width, model, values, settings.discounting, trials, max_steps)
            simulated = float(
                np.median(run_all(job, np.random.SeedSequence(seed).spawn(replicates), f"Simulating {name}", workers))
            )
        found.append(Design(name, trials if trials < _HOPELESS else None, error, simulated))
    return Plan(sorted(found, key=lambda design: design.error_of_one), precision, params["discount"], max_steps)


def _predict(
    model: TabularModel, params: Params, settings: Settings, max_steps: int, precision: float
) -> tuple[float, float]:
    """The discount's standard error for one trial, and the trials needed."""
    chances = policy(model, params, discounting=settings.discounting).T.copy()
    visits = np.sum(
        [
            flow.sum(axis=0)
            for flow in visits_by_step(action_tables(model).dynamics, [chances] * max_steps, model.initial)
        ],
        axis=0,
    )
    states = np.flatnonzero(visits)
    everywhere = Trajectories.from_decisions(
        states,
        model.action_mask[states].argmax(axis=1),
        np.full(len(states), UNKNOWN),
        np.ones(len(states), int),
        states,
    )
    term = Choices(model, everywhere, settings)
    expected = Likelihood([term])
    expected.totals = _MANY * np.tile(visits[states], model.n_actions) * term.allowed
    expected.counts = _MANY * (chances * visits)[:, states].ravel()
    theta, index = settings.vector(expected.names, params), expected.names.index("discount")
    # A distant discount may fit nearly as well, and must be ruled out too.
    result = expected_precision(expected, expected.space({}), theta, index, beyond=3 * precision)
    error = math.sqrt(_MANY / max(result.information, 1e-300))
    return error, max((_Z * error / precision) ** 2, _SURE * _MANY / max(result.rival_shortfall, 1e-300))


def _half_width(model: TabularModel, params: Params, discounting: str, n: int, max_steps: int, seed: Any) -> float:
    data = simulate(model, params, n, seed=seed, max_steps=max_steps, discounting=discounting)
    low, high = fit(model, data, discounting=discounting, intervals=["discount"]).intervals["discount"]
    return (high - low) / 2
