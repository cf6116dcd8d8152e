"""The agent check for both roles: each against the competitor that it was fitted to expect, then the two together."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from forage_envs.envs.parallel import AGENTS, TabularParallelEnv
from forage_envs.game import ROLES, TabularGame, other_role, own_values
from forage_envs.layout import Array
from irl.agents.checking import Check, check
from irl.data.play import Play
from irl.display import Display, Result, number
from irl.models.settings import Levels
from irl.parameters.values import Params
from irl.progress import Progress, portion
from irl.results.fit import Fit, model_for, of_role
from irl.simulation.behaviour import level_policy

_EPISODES = 300


@dataclass(frozen=True, repr=False)
class GameCheck(Result):
    checks: dict[str, Check]
    together: Play  # the two agents in the PettingZoo environment
    totals: list[tuple[str, float, float | None]]  # a role's feature: its mean total there, and in the demonstrations
    json_key: ClassVar[str] = "together"

    @property
    def passed(self) -> bool:
        return all(one.passed for one in self.checks.values())

    def record(self) -> dict[str, Any]:
        return {"passed": self.passed, "totals": self.totals}

    def display(self) -> Display:
        sentences = [f"{one.title}: {one.display().sentences[0].lower()}" for one in self.checks.values()]
        rows = [[name, number(ours), "" if seen is None else number(seen)] for name, ours, seen in self.totals]
        footer = "Neither agent was trained against the other, so these totals describe; they do not test."
        return Display(sentences, ("mean total", "agents together", "demonstrations"), rows, footer, "Both agents")


def check_game(
    game: TabularGame,
    params: Params,
    *,
    levels: Levels | None = None,
    play: Play | None = None,
    seed: int | None = 0,
    progress: Progress | None = None,
    **training: Any,
) -> GameCheck:
    """`params` is a joint fit, or parameters like `dominant.food` with `levels`. `training` goes to `irl.check`."""
    chosen, checks = model_for(game, params, levels=levels).variants()[0].settings.levels_by_role, {}
    fitted = params.data if isinstance(params, Fit) else None
    play = play or next((trials for task, trials in fitted or () if task is game and isinstance(trials, Play)), None)
    for i, role in enumerate(ROLES):
        # It learns against the competitor that it imagines, but the demonstrations were against the real one.
        other = other_role(role)
        model, arena = (
            game.model(role, level_policy(game, params, other, k)) for k in (chosen[role] - 1, chosen[other])
        )
        own = of_role(params, role) if isinstance(params, Fit) else own_values(params, role)
        part = progress and portion(progress, i, 2)
        found = check(
            model, own, seed=seed, data=play.view(game, role) if play else None, arena=arena, progress=part, **training
        )
        checks[role] = replace(found, title=f"The {role}")
    weights = {f"{role}.{name}": own_values(params, role)[name] for role in ROLES for name in game.feature_names}
    env = TabularParallelEnv(game, weights, max_cycles=int(play.lengths.max()) if play else 100)
    together = play_together(env, {role: one.policy for role, one in checks.items()}, _EPISODES, seed)
    totals: list[Any] = []
    for role in ROLES:
        ours, seen = (
            _totals(game, together, role),
            _totals(game, play, role) if play else [None] * len(game.feature_names),
        )
        totals += [(f"{role}.{name}", *pair) for name, *pair in zip(game.feature_names, ours, seen, strict=True)]
    return GameCheck(checks, together, totals)


def play_together(env: TabularParallelEnv, policies: dict[str, Array], n: int, seed: int | None) -> Play:
    """Episodes in which each role takes the likeliest action of its (S, A) policy."""
    visited, moves = [], []
    for episode in range(n):
        env.reset(seed=None if episode else seed)
        states, actions = [env.state().item()], []
        while env.agents:
            actions.append([int(policies[role][states[-1]].argmax()) for role in ROLES])
            env.step(dict(zip(AGENTS, actions[-1], strict=True)))
            states.append(env.state().item())
        visited.append(states)
        moves.append(np.transpose(actions))
    return Play(visited, [pair[0] for pair in moves], [pair[1] for pair in moves])


def _totals(game: TabularGame, play: Play, role: str) -> list[Any]:
    own, other = (play.sides[ROLES.index(one)] for one in (role, other_role(role)))
    side = game.sides[role]
    return (~side.terminal[own.state] @ side.features[own.state, own.action, other.action] / len(play)).tolist()
