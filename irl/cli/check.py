"""Checking a saved fit with a Stable-Baselines3 agent."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypedDict

import gymnasium as gym
from typer import Argument, Exit, Option

import irl
from forage_envs import InputError, TabularModel, load_model
from forage_envs.game import TabularGame
from forage_envs.task import Task
from forage_envs.worlds.foraging_states import foraging_layout
from irl.cli.options import JsonOut, ReportOut, Seed, option
from irl.cli.output import Outputs
from irl.progress import progress_bar

if TYPE_CHECKING:
    from irl.agents.game_checking import GameCheck
    from irl.agents.verdict import Check

type Checks = list[Check | GameCheck]

_NOT_PASSED = 3  # as an exit code, 1 is an error and 2 is a misused option


class Training(TypedDict):
    """How an agent is trained."""

    algorithm: str | None
    steps: int | None
    seed: int


def check(
    file: Annotated[Path, Argument(metavar="FIT", help="A fit saved with --json.")],
    group: Annotated[str | None, option("NAME", "Which of several fits.")] = None,
    env: Annotated[str | None, option("ID", "The world of a fit made in Python, such as forage/GridWorld-v0.")] = None,
    model: Annotated[Path | None, option("FILE", "Or its saved model.", "--model")] = None,
    algorithm: Annotated[str | None, option("NAME", "soft, ppo or dqn. By default soft, or ppo without noise.")] = None,
    steps: Annotated[int | None, Option(min=1, help="How long to train.")] = None,
    seed: Seed = 0,
    json: JsonOut = None,
    report: ReportOut = None,
) -> None:
    """Train an agent on a fitted reward, and see whether it learns the behaviour. Exits with 3 unless it passes."""
    from irl.fitting.saved_trials import with_saved_trials

    out = Outputs(json, report)
    out.require_writable(file)
    fit = irl.Fit.load(file, group)
    named_task = _named_task(env, model)
    if named_task is None:
        fit = with_saved_trials(fit)
        tasks = fit.require_data().tasks
    else:
        tasks = [named_task]

    training = Training(algorithm=algorithm, steps=steps, seed=seed)
    results: Checks = []
    for task in tasks:
        # Saved trials have a task for each way in which their array was baited.
        title_suffix = f", food {foraging_layout(task).array.describe_food()}" if len(tasks) > 1 else ""
        results += _check_on(task, fit, training, title_suffix)
    out.deliver([fit], results)
    if not all(result.passed for result in results):
        raise Exit(_NOT_PASSED)


def _named_task(env: str | None, model: Path | None) -> TabularModel | None:
    """Give the task of `--model`, or else that of `--env`, if either was given."""
    if env and not (env.startswith("forage/") and env in gym.registry):
        raise InputError(f"{env!r} is not one of our environments, such as forage/GridWorld-v0.")
    if model:
        return load_model(model)
    if env:
        task: TabularModel = gym.make(env).get_wrapper_attr("model")
        return task
    return None


def _check_on(task: Task, fit: "irl.Fit", training: Training, title_suffix: str) -> Checks:
    """Check each animal of a task against any trials that the fit holds on it, and then two animals together."""
    from forage_envs.model import require_model

    def titled(result: "Check") -> "Check":
        return replace(result, title=result.title + title_suffix)

    with progress_bar("Training") as progress:
        if isinstance(task, TabularGame):
            together = irl.check_game(task, fit, progress=progress, **training)
            return [*map(titled, together.checks.values()), together]
        return [titled(irl.check(require_model(task), fit, progress=progress, **training))]
