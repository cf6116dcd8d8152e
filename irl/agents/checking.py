"""Does an independent learner, given a recovered reward, learn the behaviour?"""

import time
from dataclasses import replace
from typing import NamedTuple

from forage_envs.errors import require_choice, require_count
from forage_envs.layout import Array
from forage_envs.model import TabularModel, require_model
from irl.agents.discount import DiscountTest
from irl.agents.evidence import Evidence, gather_evidence, learnt_discount
from irl.agents.fits import caveats, learnable_values, noisy_policies, trials_on
from irl.agents.regret import regret
from irl.agents.resemblance import Demonstrations, resemblance
from irl.agents.tabulating import agent_policy
from irl.agents.training import ALGORITHMS, train
from irl.agents.verdict import TOLERANCE, Check
from irl.data.dataset import Dataset
from irl.data.trajectories import Trajectories
from irl.models.model import Model
from irl.models.planner.planner import Planner
from irl.parameters.values import Params
from irl.progress import Progress
from irl.results.fit import Fit
from irl.results.model_choice import model_for, reward_alone
from irl.simulation.behaviour import policy


class Training(NamedTuple):
    """The arguments of `train` that say how."""

    algorithm: str
    steps: int | None
    seed: int | None
    progress: Progress | None


class Reward(NamedTuple):
    """A plain planner's weights and discount, with the task that has those features."""

    task: TabularModel
    values: dict[str, float]


def check(
    model: TabularModel,
    params: Params,
    *,
    seed: int | None = 0,
    data: Trajectories | None = None,
    truth: Params | None = None,
    arena: TabularModel | None = None,
    algorithm: str | None = None,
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
        algorithm: "soft" tests the whole noisy policy, and so the discount; "ppo" and "dqn" test only the best one.
            The default is "soft", or "ppo" if the fit or the demonstrations have no noise.
        steps: How long to train. By default, as for `irl.train`.
        progress: Called with the fraction of the training that is done.

    Returns:
        The verdict, with the regrets and the trained agent.
    """
    task = require_model(model)
    reward = _reward_on(task, params)
    true_reward = None if truth is None else _reward_on(task, truth)
    choice_model = model_for(task, params)

    trials, dataset = _trials_and_dataset(task, params, data)
    demonstrations = None
    if trials is not None:
        [noisy_policy] = noisy_policies(choice_model, task, params, int(trials.lengths.max()))
        demonstrations = Demonstrations(arena or task, trials, noisy_policy, choice_model.remembers_trials)

    algorithm, evidence = algorithm_and_evidence(algorithm, steps, choice_model, params, dataset)
    discount = None
    if evidence is not None:
        true_values = None if true_reward is None else true_reward.values
        discount = evidence.discount_test("discount", reward.values, true_values)
        if demonstrations is not None:
            demonstrations = replace(demonstrations, shortfall=evidence.shortfall(reward.values))
    result = train_and_judge(reward, true_reward, demonstrations, discount, Training(algorithm, steps, seed, progress))
    if not isinstance(params, Fit):
        return result
    return replace(result, notes=caveats(params, reward.values, has_demonstrations=demonstrations is not None))


def algorithm_and_evidence(
    algorithm: str | None, steps: int | None, model: Model, params: Params, data: Dataset | None
) -> tuple[str, Evidence | None]:
    """Settle the algorithm, and gather the evidence on the discount if the agent will be able to test that."""
    if algorithm is not None:
        require_choice("algorithm", algorithm, ALGORITHMS)
    if steps is not None:
        require_count("steps", steps)
    if algorithm not in ("soft", None):
        return algorithm, None
    evidence = gather_evidence(model, params, data)
    if algorithm is None and evidence.is_noise_free:
        return "ppo", None
    return "soft", evidence


def train_and_judge(
    reward: Reward,
    true_reward: Reward | None,
    demonstrations: Demonstrations | None,
    discount: DiscountTest | None,
    training: Training,
) -> Check:
    """Train an agent on a reward, and answer each question that can be asked of it."""
    task, values = reward
    soft = training.algorithm == "soft"
    began = time.perf_counter()
    agent = train(task, values, **training._asdict())
    seconds = time.perf_counter() - began

    learnt = agent_policy(agent, task, deterministic=not soft)
    agent_regret = regret(task, values, learnt, soft=soft)
    greedy = policy(task, values | {"discount": 0}, optimal=True)
    # An under-trained agent says nothing about the reward, so the planner answers for it.
    planned = policy(task, values, optimal=not soft)
    judged = planned if agent_regret > TOLERANCE else learnt
    if discount is not None and agent_regret <= TOLERANCE and (discount.demonstrated or discount.true):
        discount = replace(discount, learnt=learnt_discount(task, learnt, training.seed))
    return Check(
        regret=agent_regret,
        greedy_regret=regret(task, values, greedy),
        true_regret=None if true_reward is None else _true_regret(true_reward, judged, planned, soft=soft),
        resemblance=None if demonstrations is None else resemblance(demonstrations, judged, training.seed),
        seconds=seconds,
        agent=agent,
        policy=learnt,
        discount=discount,
    )


def _true_regret(truth: Reward, judged: Array, planned: Array, *, soft: bool) -> float:
    """Give a policy's regret under the true reward. If that fails, give the planner's, in case the agent erred."""
    agent_regret = regret(*truth, judged, soft=soft)
    return regret(*truth, planned, soft=soft) if agent_regret > TOLERANCE else agent_regret


def _reward_on(task: TabularModel, params: Params) -> Reward:
    rewarded_task, reward = reward_alone(task, params)
    return Reward(rewarded_task, learnable_values(Planner().parameters(rewarded_task), reward))


def _trials_and_dataset(
    task: TabularModel, params: Params, given: Trajectories | None
) -> tuple[Trajectories, Dataset] | tuple[None, None]:
    """Give the demonstrations on this task, and all the data that speak of the discount, which may span other tasks."""
    if given is not None:
        return (given, Dataset([(task, given)])) if given.n_decisions else (None, None)
    parts = [trials for trials in trials_on(task, params) if isinstance(trials, Trajectories)]
    if not parts or not isinstance(params, Fit):
        return None, None
    return Trajectories.join(parts), params.require_data()
