"""Fitting weights and the discount to demonstrations, and scoring demonstrations under given parameters."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise, zip_longest
from typing import Any

import numpy as np

from forage_envs.errors import InputError, listed
from forage_envs.layout import Array
from forage_envs.model import TabularModel, require_model
from irl.data.dataset import Dataset
from irl.data.trajectories import Trajectories
from irl.data.trials import UNKNOWN
from irl.display import counted
from irl.inference import estimation
from irl.inference.estimation import MANY_WEIGHTS
from irl.inference.evaluation import is_possible
from irl.inference.space import Space
from irl.likelihoods.adjoint import gradient_of
from irl.likelihoods.choices import Choices
from irl.likelihoods.objective import Likelihood, search_range
from irl.likelihoods.settings import Params, Settings
from irl.progress import Progress
from irl.results.fit import Curve, Fit, Pair


def fit(
    model: Dataset | TabularModel | Iterable[Pair] | Sequence[TabularModel],
    data: Trajectories | Sequence[Trajectories] | None = None,
    *,
    fixed: Params | None = None,
    likelihood: str | None = None,
    horizon: int | None = None,
    discounting: str | None = None,
    intervals: bool | Sequence[str] = True,
    ridge: float = 0.0,
    progress: Progress | None = None,
) -> Fit:
    """The maximum-likelihood weights and discount, with a status and a 95% profile interval for each.

    model, data: one of each, or a list of (model, data) pairs that share parameters by name.
    fixed: parameters to hold at given values.
    likelihood, horizon, discounting: causal, stationary and exponential by default.
    intervals: False for none, or the weights to profile; above 20 weights, only these and the discount are.
    ridge: subtracts ridge·Σw²/2 when choosing the weights. Statuses and intervals ignore it.
    progress: called with the fraction of the work that is done.
    """
    pairs = as_pairs(model, data)
    settings = Settings.of(fixed, likelihood=likelihood, horizon=horizon, discounting=discounting)
    settings = settings.spanning(max(data.lengths.max() for _, data in pairs))
    pairs, notes = without_impossible(pairs) if settings.likelihood == "trajectory" else (pairs, [])
    objective = Likelihood([Choices(model, data, settings) for model, data in pairs if data.n_decisions])
    sample = provenance(model, notes) | {"n_trials": sum(len(data) for _, data in pairs), "pairs": pairs}
    return estimate(objective, settings, fixed or {}, intervals, ridge, progress, **sample)


def log_likelihood(
    model: TabularModel,
    data: Trajectories,
    params: Params,
    *,
    likelihood: str | None = None,
    horizon: int | None = None,
    discounting: str | None = None,
) -> float:
    """The total log-likelihood of the demonstrations."""
    settings = Settings.of(params, likelihood=likelihood, horizon=horizon, discounting=discounting)
    return float(decision_scores(model, data, params, settings).sum())


def differentiate(
    model: TabularModel,
    data: Trajectories,
    *,
    likelihood: str = "causal",
    horizon: int | None = None,
    discounting: str = "exponential",
) -> Callable[[Params], tuple[float, dict[str, float]]]:
    """A function from parameters to the log-likelihood and its exact gradient, for your own optimiser or sampler."""
    as_pairs(model, data)
    settings = Settings(likelihood, horizon, discounting).spanning(data.lengths.max())
    term = Choices(model, data, settings)
    evaluate = gradient_of(term)

    def at(params: Params) -> tuple[float, dict[str, float]]:
        if (own := getattr(params, "settings", settings)) != settings:
            raise InputError(f"This fit has {own}. Give those to differentiate, or pass dict(fit) to set them aside.")
        value, gradient = evaluate(settings.vector(term.names, params))
        return value, dict(zip(term.names, gradient.tolist(), strict=True))

    return at


def decision_scores(
    model: TabularModel, data: Trajectories, params: Params, settings: Settings, without: int | None = None
) -> Array:
    """The log-probability of each decision."""
    require_model(model)
    if not data.n_decisions:
        return np.zeros(0)
    term = Choices(model, data, settings.spanning(data.lengths.max()), without)
    log_p = term(settings.spanning(1).vector(term.names, params), with_slopes=False)[0]
    return np.where(is_possible(log_p), log_p, -np.inf)[term.tally.cell]


def choice_scores(model: TabularModel, data: Trajectories, fit: Fit) -> Array:
    """Each trial's log-probability of its actions alone, which is comparable between models and likelihoods."""
    scores = decision_scores(model, data.without_outcomes(), fit, fit.settings)
    return np.bincount(data.trial, scores, len(data))


def as_pairs(model: Any, data: Any = None) -> list[Pair]:
    pairs: list[Any] = [(model, data)]
    if isinstance(model, Iterable):
        pairs = list(zip_longest(model, data) if isinstance(data, list | tuple) else model)
    if not all(isinstance(pair, tuple | list) and [*map(type, pair)] == [TabularModel, Trajectories] for pair in pairs):
        raise InputError("Give a TabularModel (env.unwrapped.model) and Trajectories, or a list of such pairs.")
    if not any(its.n_decisions for _, its in pairs):
        raise InputError("The data hold no decisions, so there is nothing to fit.")
    return [(one, its) for one, its in pairs if len(its)]


def provenance(trials: Any, notes: Sequence[str] = ()) -> dict[str, Any]:
    """The fields that a fit inherits from trials read from a sheet."""
    if not isinstance(trials, Dataset):
        return {"notes": list(notes), "source": {}, "group": None}
    source = {} if trials.origin is None else trials.origin.record()
    return {"notes": [*trials.notes, *notes], "source": source, "group": trials.group}


def estimate(
    objective: Likelihood,
    settings: Settings,
    fixed: Params,
    intervals: bool | Sequence[str] = True,
    ridge: float = 0.0,
    progress: Progress | None = None,
    **sample: Any,
) -> Fit:
    """Maximise any likelihood and describe the result. `sample` fills in the remaining fields of the fit."""
    settings.check(objective.names, fixed)
    if not 0 <= ridge < np.inf:
        raise InputError(f"ridge must be 0 or more, not {ridge!r}.")
    intervals = bool(intervals) if isinstance(intervals, np.bool_) else intervals
    names, space, report = objective.names, objective.space(fixed), progress or (lambda _: None)
    wanted, clusters = _to_profile(names, space, intervals), objective.clusters()
    result = estimation.estimate(objective, space, profiled=wanted, clusters=clusters, ridge=ridge, progress=report)
    ends = {names[index]: (pieces[0][0], pieces[-1][1]) for index, pieces in result.pieces.items()}
    if intervals is not False:
        ends |= {name: (float(value), float(value)) for name, value in fixed.items()}
    return Fit(
        estimates=dict(zip(names, result.theta.tolist(), strict=True)),
        status=dict(zip(names, result.status, strict=True)),
        intervals={name: ends[name] for name in names if name in ends},
        log_likelihood=result.log_likelihood,
        converged=result.converged,
        n_decisions=int(objective.counts.sum()),
        n_individuals=None if clusters is None else clusters.count,
        settings=settings,
        ridge=float(ridge),
        gaps={names[i]: [(a[1], b[0]) for a, b in pairwise(s)] for i, s in result.pieces.items() if len(s) > 1},
        profiles={names[i]: Curve(c.x, c.shortfall, c.cutoff, c.peaks, c.p_zero) for i, c in result.curves.items()},
        **sample,
    )


def given_intervals(status: dict[str, str], spans: dict[str, tuple[float, float]]) -> dict[str, str]:
    """A parameter whose interval rules nothing out is not identified, wherever its peak is."""
    return status | {name: "not_identified" for name, span in spans.items() if span == search_range(name)}


def _to_profile(names: Sequence[str], space: Space, intervals: bool | Sequence[str]) -> list[int]:
    if intervals is False:
        return []
    if intervals is True:
        asked = set(names) if (space.free & ~space.scanned).sum() <= MANY_WEIGHTS else set()
    elif unknown := (asked := {intervals} if isinstance(intervals, str) else set(intervals)) - set(names):
        raise InputError(f"No interval can be given for {listed(unknown)}. The parameters are {listed(names)}.")
    return [i for i, name in enumerate(names) if space.free[i] and (space.scanned[i] or name in asked)]


def without_impossible(pairs: list[Pair]) -> tuple[list[Pair], list[str]]:
    """The trajectory likelihood scores outcomes too, so one that the model never expects would make it −∞."""
    kept, dropped = [], 0
    for model, data in pairs:
        data.check(model)
        chances = model.transitions.data[model.find(data.state, data.action, np.maximum(data.next_state, 0))]
        impossible = np.bincount(data.trial, (chances == 0) & (data.next_state != UNKNOWN), len(data)) > 0
        kept.append((model, data[~impossible]))
        dropped += int(impossible.sum())
    note = (
        f"Left out: {counted(dropped, 'trial')} with zero probability under the trajectory likelihood, holding a move "
        "that the assumed competitor or model never makes. The causal likelihood uses them."
    )
    if not any(data.n_decisions for _, data in kept):
        raise InputError(f"Nothing is left to fit. {note}")
    return as_pairs(kept), [note] * bool(dropped)
