"""The result of an agent check, and its words."""

import math
from dataclasses import dataclass, field
from typing import ClassVar, override

from forage_envs.errors import listed
from forage_envs.layout import Array
from irl.agents.discount import DiscountTest
from irl.agents.resemblance import Resemblance
from irl.agents.tabulating import Learner
from irl.display import Display, Result, number

TOLERANCE = 0.05  # the most regret that passes; in docs/agents.md no trained agent has above 0.01
_MOST_TOTALS_SHOWN = 20  # so that the table fits on a screen


@dataclass(frozen=True, repr=False)
class Check(Result):
    """What an agent made of a reward. Print it for the verdict.

    Regret is (V* − V) / (V* − V_uniform) from the task's starts, computed exactly: 0 is optimal and 1 is random. A soft
    agent's values include the entropy of its choices. Regret is NaN where the best policy is no better than a random
    one. Where the agent's own error would count against the reward, the planner stands in for it.

    Attributes:
        regret: The agent's, under the reward that it was trained on.
        greedy_regret: That of a policy that looks one step ahead, without noise or entropy. If it would pass, PPO and
            DQN cannot test the discount.
        true_regret: The agent's under the true reward, if that was given.
        resemblance: How its rollouts compare with the demonstrations, if there were any.
        seconds: The time that training took.
        agent: The trained Stable-Baselines3 agent.
        policy: (S, A), with a soft agent's probabilities, or with 1 for any other agent's best action.
        discount: The evidence on the discount, if the agent is soft.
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
    discount: DiscountTest | None = None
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
        is_unlike = self.resemblance is not None and bool(self.resemblance.differences)
        is_untrue = self.true_regret is not None and self.true_regret > TOLERANCE
        if self.discount is not None:
            is_unlike |= self.discount.demonstrations_disagree
            is_untrue |= self.discount.truth_disagrees
        has_failed = {"learning": self.regret > TOLERANCE, "resemblance": is_unlike, "true reward": is_untrue}
        return [question for question in has_failed if has_failed[question]]

    @property
    def discount_tested(self) -> bool:
        """Whether the discount failed, or else one that is wrong by 0.3 would have. That takes a soft agent."""
        return self.discount is not None and self.discount.is_tested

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
            "discount_tested": self.discount_tested,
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
        if self.discount is not None:
            sentences.append(self.discount.sentence())
        return sentences + self.notes

    def _about_learning(self) -> str:
        if math.isnan(self.regret):
            return "Here the best policy is no better than a random one, so there is nothing to learn."
        if self.regret > TOLERANCE:
            return (
                f"Learning: the agent is under-trained (regret {self.regret:.3f}, above {TOLERANCE}). That says "
                "nothing against the reward: give it more steps. The planner stands in for it below."
            )
        if self.discount is not None:
            return f"Learning: the agent reaches the planner's noisy policy (regret {self.regret:.3f})."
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
        if self.discount is not None and self.discount.demonstrations_disagree:
            return "Resemblance: the demonstrations show another discount."
        if self.resemblance.only_describes:
            return "Resemblance: the totals only describe, as animals that remember their trials may take any route."
        return "Resemblance: its rollouts are like the demonstrations, allowing for their noise."
