"""Whether an agent behaves like noisy demonstrators.

The fitted noisy policy says how far noise alone should part them. So a feature total agrees if the demonstrations'
lies between the agent's and the noisy policy's, and a choice disagrees only if the demonstrators clearly prefer an
option that the noisy policy, too, ranks below the agent's.
"""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from forage_envs.layout import Array
from forage_envs.model import TabularModel
from irl.data.trajectories import Trajectories
from irl.models.rollouts import Seed, rollouts_like

_ROLLOUTS = 4000  # of each policy; a mean is then good to a sixtieth of a trial's standard deviation

# What counts as a difference. docs/agents.md states the rule.
_STANDARD_ERRORS = 3
_RELATIVE_SLACK = 0.1  # of a total, since with enough trials the least misfit exceeds any number of standard errors
_ROUNDING = 1e-9  # for a total that is 0 in every trial
_CLEAR_ODDS = 1.2  # the noisy policy ranks one action above another only beyond these odds, so near ties do not count
_MOST_REVERSED_SHARE = 0.2
_MOST_SHORTFALL = 0.03  # three values fitted to 250 other choices fall short by 0.006 on average

# These keep the verdict short.
_MOST_DIFFERENCES = 6
_MOST_STARTS = 6
_LONGEST_ROUTE = 8


@dataclass(frozen=True, eq=False)
class Demonstrations:
    """What an agent is compared with.

    Attributes:
        task: Where the trials were gathered.
        trials: The trials, which are checked against it.
        noisy_policy: The fitted animal's (S, A) action probabilities, or (T, S, A) with a horizon.
        is_first_trial_only: Whether that policy holds only in a first trial, as it does with habit. Later trials may
            then settle on any route, so no total or choice counts against the reward.
        shortfall: How much worse the weights and the discount explain a choice than refitted ones do, in
            log-likelihood. It is 0 where chance could account for that, or if nothing was refitted.
    """

    task: TabularModel
    trials: Trajectories
    noisy_policy: Array
    is_first_trial_only: bool = False
    shortfall: float = 0.0

    def __post_init__(self) -> None:
        self.trials.check(self.task)


class Total(NamedTuple):
    """A feature's mean total in a trial."""

    feature: str
    demonstrated: float
    agent: float
    noisy: float
    agrees: bool


class Route(NamedTuple):
    """The commonest route from one start, with its share of the trials from there."""

    start: str
    demonstrated: str
    agent: str


class Resemblance(NamedTuple):
    """How an agent's rollouts compare with the demonstrations.

    Attributes:
        totals: One for each feature.
        routes: One for each of the commonest starts.
        reversed_share: The share of demonstrations that meet a choice on which they disagree with the agent.
        shortfall: That of `Demonstrations`.
        only_describes: Whether the totals and the reversals test nothing, since the animals remember earlier trials.
    """

    totals: list[Total]
    routes: list[Route]
    reversed_share: float
    shortfall: float = 0.0
    only_describes: bool = False

    @property
    def differences(self) -> list[str]:
        """What noise does not explain, in words. It is empty if the two are alike."""
        phrases = []
        if self.shortfall > _MOST_SHORTFALL:
            phrases.append(f"other values explain them better, by {self.shortfall:.2f} in log-likelihood a choice")
        if self.only_describes:
            return phrases
        disagreeing = [total for total in self.totals if not total.agrees]
        phrases += [
            f"{total.feature} totals {total.demonstrated:.3g} a trial against the agent's {total.agent:.3g}"
            for total in disagreeing[:_MOST_DIFFERENCES]
        ]
        if self.reversed_share > _MOST_REVERSED_SHARE:
            phrases.append(f"{self.reversed_share:.0%} of trials meet a choice where most demonstrators go another way")
        return phrases


class _Moments(NamedTuple):
    """The mean and the standard deviation, over trials, of each feature's total."""

    mean: Array
    deviation: Array


def resemblance(demonstrations: Demonstrations, agent_policy: Array, seed: Seed) -> Resemblance:
    """Compare demonstrations with rollouts of an (S, A) policy from the same starts."""
    task = demonstrations.task
    trials = demonstrations.trials[demonstrations.trials.lengths > 0]
    rng = np.random.default_rng(seed)
    templates = trials[np.resize(rng.permutation(len(trials)), _ROLLOUTS)]
    agent_trials = rollouts_like(task, agent_policy, templates, rng)
    noisy_trials = rollouts_like(task, demonstrations.noisy_policy, templates, rng)
    return Resemblance(
        totals=_compare_totals(task, trials, agent_trials, noisy_trials),
        routes=_compare_routes(task, trials, agent_trials),
        reversed_share=_reversed_share(trials, agent_policy, demonstrations.noisy_policy),
        shortfall=demonstrations.shortfall,
        only_describes=demonstrations.is_first_trial_only,
    )


def _compare_totals(
    task: TabularModel, trials: Trajectories, agent_trials: Trajectories, noisy_trials: Trajectories
) -> list[Total]:
    demonstrated = _feature_totals(task, trials)
    agent = _feature_totals(task, agent_trials)
    noisy = _feature_totals(task, noisy_trials)
    standard_error = np.hypot(demonstrated.deviation, noisy.deviation) / np.sqrt(min(len(trials), _ROLLOUTS))
    slack = _STANDARD_ERRORS * standard_error + _RELATIVE_SLACK * np.abs(demonstrated.mean) + _ROUNDING
    lowest = np.minimum(agent.mean, noisy.mean) - slack
    highest = np.maximum(agent.mean, noisy.mean) + slack
    return [
        Total(
            feature=name,
            demonstrated=float(demonstrated.mean[k]),
            agent=float(agent.mean[k]),
            noisy=float(noisy.mean[k]),
            agrees=bool(lowest[k] <= demonstrated.mean[k] <= highest[k]),
        )
        for k, name in enumerate(task.feature_names)
    ]


def _feature_totals(task: TabularModel, trials: Trajectories) -> _Moments:
    rows = trials.state * task.n_actions + trials.action
    shape = len(trials), task.n_states * task.n_actions
    counts = sparse.csr_array((np.ones(trials.n_decisions), (trials.trial, rows)), shape=shape)
    totals = counts @ task.features
    mean = totals.mean(axis=0)
    variance = (totals * totals).mean(axis=0) - mean**2  # the totals may be sparse, and so have no `std`
    return _Moments(mean, np.sqrt(np.maximum(variance, 0)))


def _reversed_share(trials: Trajectories, agent_policy: Array, noisy_policy: Array) -> float:
    """Give the share of trials that meet a state where the demonstrators clearly choose against both policies."""
    n_states, n_actions = agent_policy.shape
    counts = np.bincount(trials.state * n_actions + trials.action, minlength=agent_policy.size).reshape(n_states, -1)
    states = np.arange(n_states)
    usual_choice = states, counts.argmax(axis=1)
    agent_choice = states, agent_policy.argmax(axis=1)

    lead = counts[usual_choice] - counts[agent_choice]
    standard_error = np.sqrt(counts[usual_choice] + counts[agent_choice])  # if the two were equally likely
    expected = _expected_counts(trials, noisy_policy)
    noisy_sides_with_agent = expected[agent_choice] > _CLEAR_ODDS * expected[usual_choice]
    is_reversed = (lead > _STANDARD_ERRORS * standard_error) & noisy_sides_with_agent
    return len(np.unique(trials.trial[is_reversed[trials.state]])) / len(trials)


def _expected_counts(trials: Trajectories, policy: Array) -> Array:
    """Give how often a policy would take each action in each state, in the demonstrators' place, as (S, A)."""
    by_step = policy.reshape(-1, *policy.shape[-2:])
    step = np.minimum(trials.step, len(by_step) - 1)
    counts = np.zeros(policy.shape[-2:])
    np.add.at(counts, trials.state, by_step[step, trials.state])
    return counts


def _compare_routes(task: TabularModel, trials: Trajectories, agent_trials: Trajectories) -> list[Route]:
    return [
        Route(
            start=task.layout.start_label(start),
            demonstrated=_commonest_route(task, trials, start),
            agent=_commonest_route(task, agent_trials, start),
        )
        for start, _ in Counter(trials.starts.tolist()).most_common(_MOST_STARTS)
    ]


def _commonest_route(task: TabularModel, trials: Trajectories, start: int) -> str:
    routes = Counter(tuple(actions[:_LONGEST_ROUTE]) for actions in trials[trials.starts == start].actions)
    if not routes:
        return ""
    route, count = routes.most_common(1)[0]
    labels = " ".join(task.action_labels[action] for action in route)
    return f"{labels} ({count / routes.total():.0%})"
