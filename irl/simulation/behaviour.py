"""From parameters to behaviour: policies, what they earn, where they go, and simulated demonstrations."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from forage_envs.errors import InputError, as_numbers, require_count
from forage_envs.layout import Array
from forage_envs.model import TabularModel, require_model
from forage_envs.sampling import Sampler
from irl.data.trajectories import Trajectories
from irl.data.trials import UNKNOWN
from irl.likelihoods.agent import Agent
from irl.likelihoods.discounting import SHAPES
from irl.likelihoods.settings import Params, Settings
from irl.likelihoods.tables import action_tables
from irl.planning import evaluation

_LONGEST_TRIAL = 100_000
_MOST_DECISIONS = 100_000_000


def policy(
    model: TabularModel,
    params: Params,
    *,
    optimal: bool = False,
    likelihood: str | None = None,
    horizon: int | None = None,
    discounting: str | None = None,
) -> Array:
    """Action probabilities, (S, A), or (T, S, A) with a horizon. The optimal policy shares ties evenly."""
    settings = Settings.of(
        params, likelihood="causal" if optimal else likelihood, horizon=horizon, discounting=discounting
    )
    agent = Agent(model, settings, noise_free=optimal)
    policies = np.ascontiguousarray(agent.policies(settings.vector(agent.names, params)).swapaxes(1, 2))
    return policies[0] if settings.horizon is None else policies


def evaluate(model: TabularModel, params: Params, policy: Any, *, horizon: int | None = None) -> Array:
    """A policy's expected discounted reward from each state, (S,). `model.initial @` it gives the mean return."""
    if not 0 <= params.get("discount", -1) <= 1:
        raise InputError("params needs a discount in [0, 1].")
    settings = Settings.of(params, horizon=horizon)
    if settings.discounting not in ("exponential", "elapsed"):
        raise InputError(
            f"A {settings.discounting} agent has no one value for a policy. Pass dict(fit) for γᵗ weights."
        )
    chances, tables = (
        _action_major(model, policy, settings.horizon),
        Agent(model, replace(settings, likelihood="causal")).tables,
    )
    discount = SHAPES[settings.discounting].factor(np.array([params["discount"]]), 0, tables.durations).value
    solver = evaluation.stationary_value if chances.ndim == 2 else evaluation.finite_value
    return solver(tables.dynamics, chances, tables.reward(model.weight_vector(params)), discount)


def occupancy(model: TabularModel, policy: Any, *, discount: float = 1.0, horizon: int | None = None) -> Array:
    """The expected discounted count of each decision from `model.initial`: (S, A), or (T, S, A) with a horizon."""
    if not 0 <= discount <= 1:
        raise InputError(f"discount must be in [0, 1]; got {discount:g}.")
    chances, dynamics = _action_major(model, policy, horizon), action_tables(model).dynamics
    if chances.ndim == 2:
        return evaluation.stationary_visits(dynamics, chances, model.initial, discount).T
    visits = evaluation.visits_by_step(dynamics, chances, model.initial)
    return np.stack([discount**t * flow.T for t, flow in enumerate(visits)])


def simulate(
    model: TabularModel,
    params: Params,
    n: int,
    *,
    seed: Any = None,
    max_steps: int | None = None,
    optimal: bool = False,
    starts: Any = None,
    likelihood: str | None = None,
    horizon: int | None = None,
    discounting: str | None = None,
) -> Trajectories:
    """`n` simulated trials. `max_steps` is needed where a trial may never end; `starts` gives each one's state."""
    chances = policy(model, params, optimal=optimal, likelihood=likelihood, horizon=horizon, discounting=discounting)
    return rollout(model, chances, n, seed=seed, max_steps=max_steps, starts=starts)


def rollout(
    model: TabularModel, policy: Any, n: int, *, seed: Any = None, max_steps: int | None = None, starts: Any = None
) -> Trajectories:
    """`n` simulated trials of any (S, A) or (T, S, A) policy."""
    require_count("n", n)
    require_model(model)
    if n * (1 if model.terminal.any() else max_steps or 1) > _MOST_DECISIONS:
        raise InputError(f"That is over {_MOST_DECISIONS:,} decisions, the limit. Give a smaller n or max_steps.")
    rng, chances = np.random.default_rng(seed), _action_major(model, policy, None)
    first = rng.choice(model.n_states, n, p=model.initial) if starts is None else np.broadcast_to(starts, n).copy()
    if first.dtype.kind not in "iu" or first.min() < 0 or first.max() >= model.n_states:
        raise InputError(f"starts must be state numbers below {model.n_states}.")
    if max_steps is not None:
        require_count("max_steps", max_steps)
    if chances.ndim == 3:
        max_steps = min(max_steps or len(chances), len(chances))
    begun = np.bincount(first, minlength=model.n_states)
    if max_steps is None and evaluation.may_never_end(action_tables(model).dynamics, chances, begun):
        raise InputError("A trial may never end under this policy. Give max_steps.")
    choose = Sampler(sparse.csr_array(chances.swapaxes(-1, -2).reshape(-1, model.n_actions)))

    steps, lengths, total = list[tuple[Array, ...]](), np.zeros(n, int), 0
    trial = np.flatnonzero(~model.terminal[first])
    state = first[trial]
    while len(trial) and len(steps) != max_steps:
        if (total := total + len(trial)) > _MOST_DECISIONS or (max_steps is None and len(steps) == _LONGEST_TRIAL):
            raise InputError(f"Trials were still going after {total:,} decisions. Give a smaller max_steps or n.")
        action = choose.draw(state + model.n_states * len(steps) * (chances.ndim == 3), rng)
        following = model.sampler.draw(state * model.n_actions + action, rng)
        steps.append((trial, state, action, following))
        lengths[trial] += 1
        going = ~model.terminal[following]
        trial, state = trial[going], following[going]
    flat, offsets = np.empty((3, total), np.int32), np.cumsum(lengths) - lengths
    for t, (trial, *columns) in enumerate(steps):
        flat[:, offsets[trial] + t] = columns
    return Trajectories.from_decisions(flat[0], flat[1], flat[2], lengths, first)


def rollouts_like(model: TabularModel, policy: Array, data: Trajectories, seed: Any) -> Trajectories:
    """One simulated trial for each in `data`, from the same start, and cut short where that one was."""
    last = data.offsets[1:] - 1
    ending = (model.transitions @ model.terminal)[data.state[last] * model.n_actions + data.action[last]]
    finished = np.where(data.next_state[last] == UNKNOWN, ending > 0.5, model.terminal[data.next_state[last]])
    longest = np.where(finished, data.lengths.max(), data.lengths)
    runs = rollout(model, policy, len(data), seed=seed, starts=data.starts, max_steps=int(longest.max()))
    return runs.only(runs.step < longest[runs.trial])


def _action_major(model: TabularModel, policy: Any, horizon: int | None) -> Array:
    require_model(model)
    chances, shape = as_numbers("The policy", policy), (model.n_states, model.n_actions)
    if chances.shape[-2:] != shape or chances.ndim > 3:
        raise InputError(f"The policy has shape {chances.shape}; expected {shape}, or one of those for each step.")
    wrong = ~((chances >= 0).all(axis=-1) & (np.abs((chances * model.action_mask).sum(axis=-1) - 1) < 1e-6))
    if (wrong := wrong & ~model.terminal).any():
        state = model.layout.label(int(np.nonzero(wrong)[-1][0]))
        raise InputError(f"The policy in state {state} is not a distribution over the allowed actions.")
    if horizon is not None:
        require_count("horizon", horizon)
        if chances.ndim == 3 and len(chances) < horizon:
            raise InputError(f"The policy covers {len(chances)} steps, fewer than the horizon of {horizon}.")
        chances = chances[:horizon] if chances.ndim == 3 else np.broadcast_to(chances, (horizon, *shape))
    return chances.swapaxes(-1, -2)
