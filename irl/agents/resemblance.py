"""Whether a maximising agent behaves like noisy demonstrators.

The fitted noisy policy says how far noise alone should part them. So a feature total agrees if the demonstrations'
lies between the agent's and the noisy policy's, and a choice disagrees only if the demonstrators clearly prefer an
option that the noisy policy, too, ranks below the agent's.
"""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from forage_envs.layout import Array
from forage_envs.model import TabularModel
from irl.data.trajectories import Trajectories
from irl.models.rollouts import rollouts_like

_ROLLOUTS = 4000
_SLACK = 0.1  # of a feature's total, beyond three standard errors
_MOST_REVERSED = 0.2


class Total(NamedTuple):
    """A feature's mean total in a trial."""

    feature: str
    demonstrated: float
    agent: float
    noisy: float
    agrees: bool


class Resemblance(NamedTuple):
    totals: list[Total]
    routes: list[tuple[str, str, str]]  # a start, and the commonest routes from it: demonstrated, and the agent's
    reversed_share: float  # of trials that meet a choice on which they disagree

    @property
    def differences(self) -> list[str]:
        found = [
            f"{t.feature} totals {t.demonstrated:.3g} a trial against the agent's {t.agent:.3g}"
            for t in self.totals
            if not t.agrees
        ]
        clash = f"{self.reversed_share:.0%} of trials meet a choice where most demonstrators go another way"
        return found[:6] + [clash] * (self.reversed_share > _MOST_REVERSED)


def resemblance(model: TabularModel, data: Trajectories, agent: Array, noisy: Array, seed: Any) -> Resemblance:
    data.check(model)
    data, rng = data[data.lengths > 0], np.random.default_rng(seed)
    copies = data[rng.permutation(len(data))[np.arange(_ROLLOUTS) % len(data)]]
    ours, blurred = (rollouts_like(model, policy, copies, rng) for policy in (agent, noisy))
    seen, spread = feature_totals(model, data)
    by_agent, by_noise = feature_totals(model, ours)[0], feature_totals(model, blurred)
    slack = 3 * np.hypot(spread, by_noise[1]) / np.sqrt(min(len(data), _ROLLOUTS)) + _SLACK * np.abs(seen) + 1e-9
    agrees = (seen >= np.minimum(by_agent, by_noise[0]) - slack) & (seen <= np.maximum(by_agent, by_noise[0]) + slack)
    totals = list(
        map(Total, model.feature_names, seen.tolist(), by_agent.tolist(), by_noise[0].tolist(), agrees.tolist())
    )

    counts = np.bincount(data.state * model.n_actions + data.action, minlength=agent.size).reshape(agent.shape)
    states, usual, own = np.arange(model.n_states), counts.argmax(axis=1), agent.argmax(axis=1)
    most, matching = counts[states, usual], counts[states, own]
    clash = (most - matching > 3 * np.sqrt(most + matching)) & (noisy[states, own] > 1.2 * noisy[states, usual])
    share = len(np.unique(data.trial[clash[data.state]])) / len(data)
    starts = [start for start, _ in Counter(data.starts.tolist()).most_common(6)]
    routes = [
        (model.layout.label(start), _commonest(model, data, start), _commonest(model, ours, start)) for start in starts
    ]
    return Resemblance(totals, routes, share)


def feature_totals(model: TabularModel, data: Trajectories) -> tuple[Array, Array]:
    """The mean and the standard deviation, over trials, of each feature's total."""
    places = data.trial, data.state * model.n_actions + data.action
    totals = (
        sparse.csr_array((np.ones(data.n_decisions), places), (len(data), model.features.shape[0])) @ model.features
    )
    mean = totals.mean(axis=0)
    return mean, np.sqrt(np.maximum((totals * totals).mean(axis=0) - mean**2, 0))


def _commonest(model: TabularModel, data: Trajectories, start: int) -> str:
    routes = Counter(tuple(actions[:8]) for actions in data[data.starts == start].actions)
    if not routes:
        return ""
    ((route, count),) = routes.most_common(1)
    return f"{' '.join(model.action_labels[a] for a in route)} ({count / routes.total():.0%})"
