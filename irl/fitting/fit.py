"""Fitting a model to demonstrations."""

from collections.abc import Sequence

from forage_envs.task import Task
from irl.data.play import Play
from irl.fitting.arguments import Data, Observations, Subject, games_and_play, model_and_data
from irl.fitting.selection import fit_model
from irl.models.level_k import LevelK
from irl.models.settings import Levels
from irl.parameters.values import Params
from irl.progress import Progress, no_progress
from irl.results.fit import Fit
from irl.results.model_choice import model_for
from irl.results.request import PopulationChoice, Request, RidgeStrength, with_lapse


def fit(
    model: Subject,
    data: Observations = None,
    *,
    fixed: Params | None = None,
    likelihood: str | None = None,
    horizon: int | None = None,
    discounting: str | None = None,
    levels: Levels | None = None,
    intervals: bool | Sequence[str] = True,
    ridge: RidgeStrength = 0.0,
    plain: bool = False,
    lapse: bool | None = None,
    population: PopulationChoice = None,
    vary: Sequence[str] = (),
    progress: Progress | None = None,
) -> Fit:
    """Find the maximum-likelihood weights and discount, with a status and a 95% profile interval for each.

    Call it as `fit(task, trials)`, as `fit(dataset)`, or with a model of your own as `fit(model, dataset)`. A list of
    (task, trials) pairs serves as a dataset, and its tasks share parameters by name.

    Whatever a model leaves out lands in its discount. So a built-in model gets what the data clearly call for: lapses,
    and for foragers a fitted cost of staying, and leaving. The verdict names each addition, and checks the fit.
    Choices without noise get an optimal planner, and a range for the discount. docs/defaults.md has the rules.

    With five or more named individuals it fits a population, and the estimates are those of its median individual.
    docs/populations.md explains that, and formulas.

    Args:
        model: An `irl.Model`. Or a task or a dataset, which gets `irl.Planner` for one animal and `irl.LevelK` for two.
        data: The dataset, after a model. The trials, after a task.
        fixed: Parameters to hold at given values.
        likelihood: "causal", the default, or "trajectory".
        horizon: The number of decisions that the animal plans for. By default there is no last one, and the
            trajectory likelihood takes the longest trial.
        discounting: "exponential", the default, or "present_biased", "hyperbolic" or "elapsed".
        levels: For two animals, the dominant's level of reasoning and the subordinate's. By default the data choose.
        intervals: False for none, or the weights to profile. Above 20 weights, only these and the discount are.
        ridge: Subtracts ridge·Σw²/2 when choosing the values. "auto" chooses its strength by cross-validation.
            Statuses and intervals ignore it.
        plain: Whether to add nothing unasked.
        lapse: Whether a share of the choices is uniform among the allowed ones. By default the data decide.
        population: Whether each individual has values of its own, which is the default from five named ones up.
            "correlated" lets those values be correlated across individuals.
        vary: Formulas such as "discount ~ sex + log(trial)", over the columns of the dataset's `table`.
        progress: Called with the fraction of the work that is done.

    Returns:
        The fit. Print it for its verdict.

    Example:
        >>> import gymnasium as gym
        >>> import irl
        >>> task = gym.make("forage/ForagingAlone-v0").unwrapped.model
        >>> trials = irl.simulate(task, {"food": 4, "distance": 0.65, "discount": 0.8}, n=750, seed=0)
        >>> low, high = irl.fit(task, trials).intervals["discount"]
        >>> bool(low < 0.8 < high)
        True
    """
    given_model, dataset = model_and_data(model, data)
    dataset.require_decisions()
    chosen = model_for(
        dataset.tasks[0],
        fixed,
        given_model,
        likelihood=likelihood,
        horizon=horizon,
        discounting=discounting,
        levels=levels,
    )
    request = with_lapse(Request(chosen, fixed, intervals, ridge, plain, population=population, vary=vary), lapse)
    return fit_model(request, dataset, progress or no_progress)


def fit_joint(
    game: Task | Data,
    play: Play | None = None,
    *,
    levels: Levels | None = None,
    depth: int = 2,
    fixed: Params | None = None,
    discounting: str = "exponential",
    intervals: bool = True,
    plain: bool = False,
    lapse: bool | None = None,
    population: PopulationChoice = None,
    vary: Sequence[str] = (),
    progress: Progress | None = None,
) -> Fit:
    """Fit both animals at once (Zheng 2023, Eq. 5.8). It is short for `irl.fit` with `irl.LevelK`.

    Args:
        game: The game; or a list of (game, play) pairs, or what `read_ethograms` returns.
        play: The trials, after a game.
        levels: The dominant's level of reasoning and the subordinate's. By default, the likeliest pair.
        depth: The deepest level to try.
        fixed: Parameters to hold. A name without a role, such as `food`, holds both animals'.
        discounting: "exponential", "present_biased", "hyperbolic" or "elapsed".
        intervals: False for none. They span every pair of levels that the data do not rule out.
        plain: Whether to add nothing unasked. By default the data may call for lapses and costs of staying.
        lapse: Whether a share of the choices is uniform among the allowed ones. By default the data decide.
        population: Whether each individual has values of its own, which is the default from five named ones up.
            "correlated" lets those values be correlated across individuals.
        vary: Formulas such as "discount ~ sex + log(trial)", over the columns of the dataset's `table`.
        progress: Called with the fraction of the work that is done.

    Returns:
        A fit with parameters such as `dominant.food`, and with the chosen pair as `levels`.
    """
    model = LevelK(levels=levels, depth=depth, discounting=discounting)
    data = games_and_play(game, play)
    return fit(
        model,
        data,
        fixed=fixed,
        intervals=intervals,
        plain=plain,
        lapse=lapse,
        population=population,
        vary=vary,
        progress=progress,
    )
