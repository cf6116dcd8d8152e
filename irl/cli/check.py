"""Checking a saved fit with a Stable-Baselines3 agent."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import irl
from forage_envs import InputError, load_model
from irl.cli.options import JsonOut, ReportOut, Seed, option
from irl.cli.output import deliver, require_writable
from irl.progress import progress_bar


def check(
    file: Annotated[Path, Argument(metavar="FIT", help="A fit saved with --json.")],
    group: Annotated[str | None, option("NAME", "Which of several fits.")] = None,
    env: Annotated[str | None, option("ID", "The world of a fit made in Python, such as forage/GridWorld-v0.")] = None,
    model: Annotated[Path | None, option("FILE", "Or its saved model.", "--model")] = None,
    algorithm: Annotated[str, option("NAME", "ppo or dqn.")] = "ppo",
    steps: Annotated[int | None, Option(min=1, help="How long to train.")] = None,
    seed: Seed = 0,
    json: JsonOut = None,
    report: ReportOut = None,
) -> None:
    """Train an agent on a fitted reward, and see whether it learns the behaviour. Exits with 3 unless it passes."""
    require_writable([json, report], filter(None, [file, model]))
    fit, results = irl.Fit.load(file, group), list[Any]()
    if not (env or model):
        from irl.fitting.saved_trials import with_saved_trials

        fit = with_saved_trials(fit)
    pairs = _pairs(fit, env, model)
    for world, data in pairs:
        with progress_bar("Training") as progress:
            training: dict[str, Any] = {"seed": seed, "algorithm": algorithm, "steps": steps, "progress": progress}
            both = irl.check_game(world, fit, play=data, **training) if fit.levels else None
            checks = list(both.checks.values()) if both else [irl.check(world, fit, data=data, **training)]
        if len(pairs) > 1:
            checks = [replace(one, title=f"{one.title}, food {world.layout.array.describe_food()}") for one in checks]
        results += [*checks, both] if both else checks
    deliver([fit], results, json, report)
    if not all(result.passed for result in results):
        raise Exit(3)


def _pairs(fit: Any, env: str | None, model: Path | None) -> list[tuple[Any, Any]]:
    import gymnasium as gym

    if env and not (env.startswith("forage/") and env in gym.registry):
        raise InputError(f"{env!r} is not one of our environments, such as forage/GridWorld-v0.")
    if env or model:
        return [(load_model(model) if model else gym.make(env or "").get_wrapper_attr("model"), None)]
    return list(fit.data)
