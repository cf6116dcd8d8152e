"""Does an independent learner, given a recovered reward, learn the behaviour?"""

import math
import time
from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple

from typing_extensions import override

from forage_envs.errors import listed
from forage_envs.layout import Array
from forage_envs.model import TabularModel, require_model
from irl.agents.fits import caveats, is_plain, learnable_values, true_values_on
from irl.agents.regret import regret
from irl.agents.resemblance import Demonstrations, Resemblance, resemblance
from irl.agents.tabulating import Learner, agent_policy
from irl.agents.training import train
from irl.data.trajectories import Trajectories
from irl.display import Display, Result, number
from irl.models.planner.planner import Planner
from irl.parameters.values import Params
from irl.progress import Progress
from irl.results.fit import Fit
from irl.results.model_choice import reward_alone
from irl.simulation.behaviour import policy

TOLERANCE = 0.05  # the most regret that passes; in docs/agents.md no trained agent has above 0.01
_MOST_TOTALS_SHOWN = 20  # so that the table fits on a screen


@dataclass(frozen=True, repr=False)
class Check(Result):
    """What an agent made of a reward. Print it for the verdict.

    Regret is (V* − V) / (V* − V_uniform) from the task's starts, computed exactly: 0 is optimal and 1 is random. It is
    NaN where the best policy is no better than a random one. If the agent is under-trained, the planner's optimum
    stands in for it in `true_regret` and `resemblance`.

    Attributes:
        regret: The agent's, under the reward that it was trained on.
        greedy_regret: That of a policy that looks one step ahead. If it would pass, the discount is not tested.
        true_regret: The agent's under the true reward, if that was given.
        resemblance: How its rollouts compare with the demonstrations, if there were any.
        seconds: The time that training took.
        agent: The trained Stable-Baselines3 agent.
        policy: (S, A), with 1 for the agent's best action in each state.
        notes: The sentences that end the verdict, such as what the agent could not take from a fit.
        title: The heading of the verdict.
    """

    regret: float
    greedy_regret: float
    true_regret: float | None
    resemblance: Resemblance | None
    seconds: float
    agent: Learner
    policy: Array
    notes: list[str] = field(default_factory=list)
    title: str = "The agent check"
    json_key: ClassVar[str] = "checks"

    @property
    def informative(self) -> bool:
        """Whether there was anything to learn, under the given reward and under any true one."""
        if self.true_regret is not None and math.isnan(self.true_regret):
            return False
        return not math.isnan(self.regret)

    @property
    def failed(self) -> list[str]:
        """Which of "learning", "resemblance" and "true reward" failed."""
        questions = []
        if self.regret > TOLERANCE:
            questions.append("learning")
        if self.resemblance is not None and self.resemblance.differences:
            questions.append("resemblance")
        if self.true_regret is not None and self.true_regret > TOLERANCE:
            questions.append("true reward")
        return questions

    @property
    def passed(self) -> bool:
        """Whether the check was informative, and nothing failed."""
        return self.informative and not self.failed

    @property
    def outcome(self) -> str:
        """How the check went, such as "passed" or "failed on learning"."""
        if self.failed:
            return f"failed on {listed(self.failed)}"
        return "passed" if self.informative else "is uninformative"

    @override
    def record(self) -> dict[str, object]:
        return {
            "title": self.title,
            "passed": self.passed,
            "informative": self.informative,
            "failed": self.failed,
            "regret": self.regret,
            "greedy_regret": self.greedy_regret,
            "true_regret": self.true_regret,
            "seconds": self.seconds,
            "verdict": " ".join(self._sentences()),
        }

    @override
    def display(self) -> Display:
        footer = f"{type(self.agent).__name__} trained for {self.agent.num_timesteps:,} steps in {self.seconds:.0f} s."
        if self.resemblance is None:
            return Display(self._sentences(), footer=footer, title=self.title)
        header = ("", "demonstrations", "agent", "fitted noisy policy")
        totals = [
            [f"total {total.feature}", number(total.demonstrated), number(total.agent), number(total.noisy)]
            for total in self.resemblance.totals[:_MOST_TOTALS_SHOWN]
        ]
        routes = [[f"from {route.start}", route.demonstrated, route.agent, ""] for route in self.resemblance.routes]
        return Display(self._sentences(), header, totals + routes, footer, self.title)

    def _sentences(self) -> list[str]:
        sentences = [f"The check {self.outcome}.", self._about_learning(), self._about_resemblance()]
        if self.true_regret is not None:
            result = (
                "all policies do alike" if math.isnan(self.true_regret) else f"its regret is {self.true_regret:.3f}"
            )
            sentences.append(f"Under the true reward, {result}.")
        return sentences + self.notes

    def _about_learning(self) -> str:
        if math.isnan(self.regret):
            return "Here the best policy is no better than a random one, so there is nothing to learn."
        if self.regret > TOLERANCE:
            return (
                f"Learning: the agent is under-trained (regret {self.regret:.3f}, above {TOLERANCE}). That says "
                "nothing against the reward: give it more steps. The planner's optimum stands in for it below."
            )
        greedy = f"A one-step greedy policy has regret {self.greedy_regret:.3f}"
        if self.greedy_regret <= TOLERANCE:
            greedy += ", which would also pass, so this check cannot test the discount"
        return f"Learning: the agent reaches the planner's optimum (regret {self.regret:.3f}). {greedy}."

    def _about_resemblance(self) -> str:
        if self.resemblance is None:
            return "Resemblance was not tested, as no demonstrations were given."
        differences = self.resemblance.differences
        if differences:
            return f"Resemblance: the demonstrations differ by more than noise explains: {'; '.join(differences)}."
        return "Resemblance: its rollouts are like the demonstrations, allowing for their noise."


class Training(NamedTuple):
    """The arguments of `train` that say how."""

    algorithm: str
    steps: int | None
    seed: int | None
    progress: Progress | None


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
    """Train an agent on a reward, and ask whether it learns the behaviour. docs/agents.md explains the questions.

    Args:
        model: The task.
        params: The weights and the discount, or a fit of any model that has them and discounts exponentially. The
            agent learns only those. Where the model is more than a plain planner, its own policy says how far noise
            may part the demonstrations from the agent.
        seed: Seeds the training and the rollouts.
        data: The demonstrations that the agent should resemble. By default, those that a fit holds for this task.
        truth: The true weights and discount, under which the agent should also do well.
        arena: The task on which the demonstrations were gathered, if that was not `model`.
        algorithm: "ppo" or "dqn".
        steps: How long to train. By default, as for `irl.train`.
        progress: Called with the fraction of the training that is done.

    Returns:
        The verdict, with the regrets and the trained agent.
    """
    task = require_model(model)
    rewarded_task, reward = reward_alone(task, params)
    values = learnable_values(Planner().parameters(rewarded_task), reward)
    true_values = None if truth is None else true_values_on(rewarded_task, task, Planner(), truth)

    trials = _fitted_trials(task, params) if data is None else data
    demonstrations = None
    if trials is not None and trials.n_decisions:
        noisy_policy = policy(rewarded_task, values) if is_plain(params) else policy(task, params)
        demonstrations = Demonstrations(arena or task, trials, noisy_policy)

    training = Training(algorithm, steps, seed, progress)
    result = train_and_judge(rewarded_task, values, true_values, demonstrations, training)
    if not isinstance(params, Fit):
        return result
    return replace(result, notes=caveats(params, values, has_demonstrations=demonstrations is not None))


def train_and_judge(
    task: TabularModel,
    values: dict[str, float],
    true_values: dict[str, float] | None,
    demonstrations: Demonstrations | None,
    training: Training,
) -> Check:
    """Train an agent on a plain planner's values, and answer each question that can be asked of it."""
    began = time.perf_counter()
    agent = train(task, values, **training._asdict())
    seconds = time.perf_counter() - began

    learnt = agent_policy(agent, task, deterministic=True)
    agent_regret = regret(task, values, learnt)
    greedy = policy(task, values | {"discount": 0}, optimal=True)
    # An under-trained agent says nothing about the reward, so the optimum answers for it.
    judged = policy(task, values, optimal=True) if agent_regret > TOLERANCE else learnt
    return Check(
        regret=agent_regret,
        greedy_regret=regret(task, values, greedy),
        true_regret=None if true_values is None else regret(task, true_values, judged),
        resemblance=None if demonstrations is None else resemblance(demonstrations, judged, training.seed),
        seconds=seconds,
        agent=agent,
        policy=learnt,
    )


def _fitted_trials(task: TabularModel, params: Params) -> Trajectories | None:
    if not isinstance(params, Fit) or params.data is None:
        return None
    parts = [pair.trials for pair in params.data if pair.task is task and isinstance(pair.trials, Trajectories)]
    return Trajectories.join(parts) if parts else None
