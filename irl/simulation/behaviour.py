"""From a task and parameters to policies and simulated trials."""

import numpy as np
from numpy.typing import ArrayLike

from forage_envs.errors import require_choice, require_count
from forage_envs.game import TabularGame
from forage_envs.layout import Array
from forage_envs.model import TabularModel, require_model
from irl.data.play import Play, require_game
from irl.data.trajectories import Trajectories
from irl.models.joint import to_joint
from irl.models.planner.planner import Planner
from irl.models.rollouts import Seed, rollout
from irl.models.settings import Levels
from irl.parameters.values import Params
from irl.results.model_choice import model_for, refuse_contradictions, reward_alone
from irl.simulation.population import Counts, Individuals, Spread, simulate_individuals

LONGEST_GAME = 100  # steps; staying is free in competition, so two animals may never finish


def policy(
    model: TabularModel,
    params: Params,
    *,
    optimal: bool = False,
    likelihood: str | None = None,
    horizon: int | None = None,
    discounting: str | None = None,
) -> Array:
    """Tabulate how one animal chooses.

    Args:
        model: The task.
        params: A value for each parameter. A fit brings its model and settings with it.
        optimal: Give the planner without noise, which shares ties evenly. Only its reward and discounting count.
        likelihood: "causal", the default, or "trajectory", which needs a horizon.
        horizon: The number of decisions that it plans for. By default there is no last one.
        discounting: "exponential", the default, or "present_biased", "hyperbolic" or "elapsed".

    Returns:
        (S, A) action probabilities, or (T, S, A) with a horizon.

    Example:
        >>> task = TabularModel([[[1], [1]]], [[[0], [1]]], ["sweet"])
        >>> policy(task, {"sweet": 1, "discount": 0.5}, optimal=True)
        array([[0., 1.]])
    """
    task = require_model(model)
    if optimal:
        likelihood = "causal"
        task, params = reward_alone(task, params)
    chosen = model_for(task, params, likelihood=likelihood, horizon=horizon, discounting=discounting)
    if optimal:
        planner = Planner(horizon=chosen.settings.horizon, discounting=chosen.settings.discounting)
        return planner.optimal_policy(task, params)
    return chosen.policy(task, params)


def simulate(
    model: TabularModel,
    params: Params,
    n: Counts,
    *,
    individuals: Individuals | None = None,
    spread: Spread | None = None,
    seed: Seed = None,
    max_steps: int | None = None,
    optimal: bool = False,
    starts: ArrayLike | None = None,
    likelihood: str | None = None,
    horizon: int | None = None,
    discounting: str | None = None,
) -> Trajectories:
    """Simulate lone animals' trials. Outcomes are always drawn from the task's true transitions.

    Args:
        model: The task.
        params: A value for each parameter. A fit brings its model and settings with it. A value for `lapse`, and for a
            forager `stay`, `leave` or `interruption`, adds that term.
        n: The number of trials in all, or a count for each of the `individuals`.
        individuals: How many individuals run them, or each one's own values by name, as from `draw_individuals`.
            The trials are then named, and come one individual after another.
        spread: The standard deviation of each parameter between the individuals, in logits for a discount. `params`
            is their median. A population fit brings its own spread and correlations.
        seed: Seeds the random numbers.
        max_steps: Cuts a trial short. It is needed where a trial may never end.
        optimal: Simulate the planner without noise.
        starts: The first state of every trial, or of each. By default they are drawn from `model.initial`.
        likelihood: "causal", the default, or "trajectory", which needs a horizon.
        horizon: The number of decisions that the animal plans for, and the most that it makes.
        discounting: "exponential", the default, or "present_biased", "hyperbolic" or "elapsed".

    Returns:
        The trials, with their final states.
    """
    likelihood = "causal" if optimal else likelihood
    chosen = model_for(require_model(model), params, likelihood=likelihood, horizon=horizon, discounting=discounting)
    refuse_contradictions(chosen, model, params)
    settings = chosen.settings
    rng = np.random.default_rng(seed)

    def run(values: Params, count: int, first_states: ArrayLike | None) -> Trajectories:
        if optimal:
            table = policy(model, values, optimal=True, horizon=settings.horizon, discounting=settings.discounting)
            return rollout(model, table, count, seed=rng, max_steps=max_steps, starts=first_states)
        trials = chosen.simulate(model, values, count, seed=rng, max_steps=max_steps, starts=first_states)
        return to_joint(model, trials)

    return simulate_individuals(run, chosen.parameters(model), params, n, individuals, spread, rng, starts)


def level_policy(
    game: TabularGame, params: Params, role: str, level: int | None = None, *, discounting: str | None = None
) -> Array:
    """Tabulate how one of two animals chooses.

    Args:
        game: The game.
        params: Values such as `dominant.food`; a name without a role serves both. A joint fit brings its levels.
        role: "dominant" or "subordinate".
        level: Its level of reasoning, from 0. It is needed unless `params` is a joint fit.
        discounting: "exponential", the default, or "present_biased", "hyperbolic" or "elapsed".

    Returns:
        (S, A) action probabilities.
    """
    require_choice("role", role, require_game(game).roles)
    chosen = model_for(game, params, discounting=discounting)
    if level is not None or chosen.settings.levels is None:
        require_count("level", level, least=0)
        assert level is not None
        # Only this role's level matters here, so both get it.
        chosen = model_for(game, model=chosen, levels=(level, level))
    return chosen.policy(game, params, mover=game.roles.index(role))


def simulate_play(
    game: TabularGame,
    params: Params,
    n: Counts,
    *,
    individuals: Individuals | None = None,
    spread: Spread | None = None,
    levels: Levels | None = None,
    seed: Seed = None,
    max_steps: int = LONGEST_GAME,
    discounting: str | None = None,
) -> Play:
    """Simulate two animals' trials.

    Args:
        game: The game.
        params: Values such as `dominant.food`; a name without a role serves both. A joint fit brings its levels.
        n: The number of trials in all, or a count for each of the `individuals`.
        individuals: How many pairs play them, or each pair's own values by name. The trials are then named.
        spread: The standard deviation of each parameter between the pairs, as for `simulate`. A name without a role
            serves both, and each animal draws its own value.
        levels: The dominant's level of reasoning and the subordinate's; 1 by default.
        seed: Seeds the random numbers.
        max_steps: Cuts a trial short.
        discounting: "exponential", the default, or "present_biased", "hyperbolic" or "elapsed".

    Returns:
        The trials, with their final states.
    """
    chosen = model_for(require_game(game), params, discounting=discounting, levels=levels)
    rng = np.random.default_rng(seed)

    def run(values: Params, count: int, first_states: ArrayLike | None) -> Play:
        play = chosen.simulate(game, values, count, seed=rng, max_steps=max_steps, starts=first_states)
        assert isinstance(play, Play)
        return play

    return simulate_individuals(run, chosen.parameters(game), params, n, individuals, spread, rng)
