"""Does an independent learner, given a recovered reward, learn the behaviour?

Regret is (V* − V) / (V* − V_uniform) from the model's starts, computed exactly: 0 is optimal and 1 is random.
"""

import math
import time
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from forage_envs.errors import listed
from forage_envs.layout import Array
from forage_envs.model import TabularModel, require_model
from irl.agents.resemblance import Resemblance, resemblance
from irl.agents.training import agent_policy, train
from irl.data.trajectories import Trajectories
from irl.display import Display, Result, number
from irl.models.planner.planner import Planner
from irl.parameters.values import Params, as_vector
from irl.progress import Progress
from irl.results.fit import Fit, model_for
from irl.simulation.behaviour import policy
from irl.simulation.exact import evaluate

TOLERANCE = 0.05


@dataclass(frozen=True, repr=False)
class Check(Result):
    """Regrets are NaN where the best policy is no better than a random one."""

    regret: float
    greedy_regret: float
    true_regret: float | None  # under the true reward, where that was given
    resemblance: Resemblance | None  # where there were demonstrations
    seconds: float
    agent: Any
    policy: Array  # the agent's best action in each state, (S, A)
    notes: list[str] = field(default_factory=list)
    title: str = "The agent check"
    json_key: ClassVar[str] = "checks"

    @property
    def informative(self) -> bool:
        return not math.isnan(self.regret) and not math.isnan(self.true_regret or 0)

    @property
    def failed(self) -> list[str]:
        """Which of "learning", "resemblance" and "true reward" failed."""
        outcomes = {
            "learning": self.regret > TOLERANCE,
            "resemblance": self.resemblance and self.resemblance.differences,
            "true reward": (self.true_regret or 0) > TOLERANCE,
        }
        return [question for question, wrong in outcomes.items() if wrong]

    @property
    def passed(self) -> bool:
        return self.informative and not self.failed

    def record(self) -> dict[str, Any]:
        names = "title", "passed", "informative", "failed", "regret", "greedy_regret", "true_regret", "seconds"
        return {name: getattr(self, name) for name in names} | {"verdict": " ".join(self.display().sentences)}

    def display(self) -> Display:
        outcome = f"failed on {listed(self.failed)}" if self.failed else "passed" if self.passed else "is uninformative"
        sentences = [f"The check {outcome}.", self._about_learning(), *self._about_the_reward(), *self.notes]
        footer = f"{type(self.agent).__name__} trained for {self.agent.num_timesteps:,} steps in {self.seconds:.0f} s."
        if self.resemblance is None:
            return Display(sentences, footer=footer, title=self.title)
        rows = [[f"total {total.feature}", *map(number, total[1:4])] for total in self.resemblance.totals[:20]]
        rows += [[f"from {start.partition(', food')[0]}", *routes, ""] for start, *routes in self.resemblance.routes]
        return Display(sentences, ("", "demonstrations", "agent", "fitted noisy policy"), rows, footer, self.title)

    def _about_learning(self) -> str:
        if math.isnan(self.regret):
            return "Here the best policy is no better than a random one, so there is nothing to learn."
        if self.regret > TOLERANCE:
            return (
                f"Learning: the agent is under-trained (regret {self.regret:.3f}, above {TOLERANCE}). That says "
                "nothing against the reward: give it more steps. The planner's optimum stands in for it below."
            )
        greedy = f"A one-step greedy policy has regret {self.greedy_regret:.3f}"
        weak = ", which would also pass, so this check cannot test the discount" * (self.greedy_regret <= TOLERANCE)
        return f"Learning: the agent reaches the planner's optimum (regret {self.regret:.3f}). {greedy}{weak}."

    def _about_the_reward(self) -> list[str]:
        if self.resemblance is None:
            said = ["Resemblance was not tested, as no demonstrations were given."]
        elif differences := self.resemblance.differences:
            said = [f"Resemblance: the demonstrations differ by more than noise explains: {'; '.join(differences)}."]
        else:
            said = ["Resemblance: its rollouts are like the demonstrations, allowing for their noise."]
        if self.true_regret is not None:
            lost = f"its regret is {self.true_regret:.3f}"
            said.append(f"Under the true reward, {'all policies do alike' if math.isnan(self.true_regret) else lost}.")
        return said


def check(
    model: TabularModel,
    params: Params,
    *,
    seed: int | None = 0,
    data: Trajectories | None = None,
    truth: Params | None = None,
    arena: TabularModel | None = None,
    algorithm: str = "ppo",
    steps: int | None = None,
    progress: Progress | None = None,
) -> Check:
    """Train an agent on the parameters, and ask whether it reaches the optimum, resembles `data` (by default what a
    fit was fitted to) and does well under `truth`. `arena` is where the data were gathered, if not in `model`."""
    require_model(model)
    names = [*model.feature_names, "discount"]
    real = None if truth is None else dict(zip(names, as_vector(Planner().parameters(model), truth), strict=True))
    began = time.perf_counter()
    agent = train(model, params, algorithm=algorithm, steps=steps, seed=seed, progress=progress)
    seconds, plain = time.perf_counter() - began, {name: params[name] for name in names}
    learnt = agent_policy(agent, model, deterministic=True)
    missed, greedy = regret(model, plain, learnt), policy(model, plain | {"discount": 0}, optimal=True)
    judged = policy(model, plain, optimal=True) if missed > TOLERANCE else learnt
    fitted = params.data if isinstance(params, Fit) else None
    own = [trials for task, trials in fitted or () if task is model and isinstance(trials, Trajectories)]
    if data is None and own:
        data = Trajectories.join(own)

    notes = []
    if loose := [name for name in names if isinstance(params, Fit) and not params.parameters[name].is_determined]:
        notes.append(f"The fit does not determine {listed(loose, 6)}, so a working value was used.")
    if model_for(model, params).settings.horizon:
        notes.append("The fit has a horizon, but the agent and its yardsticks plan without one.")
    likeness = (
        resemblance(arena or model, data, judged, policy(model, plain), seed) if data and data.n_decisions else None
    )
    true_regret = None if real is None else regret(model, real, judged)
    return Check(missed, regret(model, plain, greedy), true_regret, likeness, seconds, agent, learnt, notes)


def regret(model: TabularModel, params: Params, chances: Array) -> float:
    uniform = model.action_mask / model.action_mask.sum(axis=1, keepdims=True)
    values = np.array([evaluate(model, params, one) for one in (policy(model, params, optimal=True), chances, uniform)])
    best, earned, random = values @ model.initial
    negligible = best - random <= 1e-4 * max(abs(best), abs(random)) + 1e-9 * np.abs(values).max()
    return math.nan if negligible else max(float((best - earned) / (best - random)), 0.0)
