"""Writing fits as versioned JSON: {"format": 1, "fits": [...]}. `schema.py` declares the same shape for reading."""

import json
from collections.abc import Sequence
from typing import ClassVar, Protocol

import numpy as np

from forage_envs.files import Kind, PathLike, begins_with, replacing
from irl.inference.curve import ProfileCurve
from irl.models.extensions import core_and_extensions
from irl.models.level_k import LevelK
from irl.models.model import Model
from irl.models.planner.optimal_planner import OptimalPlanner
from irl.models.planner.planner import Planner
from irl.models.wrapper import Wrapper
from irl.parameters.parameter import Discount
from irl.results import verdict
from irl.results.estimate import Estimate, Span
from irl.results.fit_check import FitCheck
from irl.results.missing_model import MissingModel
from irl.results.summary import Summary
from irl.results.variation import Coefficient, Variation

FORMAT = 1
BUILT_IN_MODELS: dict[type[Model], str] = {Planner: "planner", OptimalPlanner: "optimal planner", LevelK: "level-k"}

_OPENING = r'\{\s*"format":\s*\d+,\s*"fits":\s*\[\s*(\{\s*"group":|\],\s*"plans":)'  # a plan rests on no fit
SAVED_RESULT = Kind("a result saved by forage-irl", begins_with(_OPENING))


class Recordable(Protocol):
    """Anything that is saved beside the fits, such as a `Result`."""

    json_key: ClassVar[str]

    def record(self) -> dict[str, object]:
        """Give its fields by name."""


def save(fits: Sequence[Summary], path: PathLike, results: Sequence[Recordable] = ()) -> None:
    """Write fits, and any further results, each kind under its own key."""
    from pydantic_core import to_jsonable_python

    further: dict[str, list[object]] = {}
    for result in results:
        further.setdefault(result.json_key, []).append(result.record())
    document = {"format": FORMAT, "fits": [record(fit) for fit in fits], **further}
    # JSON has no infinity, so an open end becomes null.
    plain = to_jsonable_python(document, inf_nan_mode="null", fallback=lambda value: np.asarray(value).tolist())
    with replacing(path, SAVED_RESULT) as scratch:
        scratch.write_text(json.dumps(plain, indent=1) + "\n", encoding="utf-8")


def record(fit: Summary) -> dict[str, object]:
    """Give what is saved of one fit."""
    core, extensions = core_and_extensions(fit.model)
    return {
        "group": fit.group,
        "n_trials": fit.n_trials,
        "n_decisions": fit.n_decisions,
        "n_individuals": fit.n_individuals,
        "log_likelihood": fit.log_likelihood,
        "converged": fit.converged,
        "misfit": fit.misfit,
        "check": None if fit.check is None else _check_record(fit.check),
        "additions": fit.additions,
        "allowances": fit.allowances,
        "ridge": fit.ridge,
        "notes": fit.notes,
        "source": fit.source,
        "levels": fit.levels,
        "verdict": " ".join(verdict.sentences(fit)),
        "parameters": {key: _parameter_record(row) for key, row in fit.parameters.items()},
        "working_values": fit.estimates,
        "model": name_of(core),
        "extensions": extensions,
        "settings": fit.settings.planning(),
        "profiles": {key: _profile_record(profile) for key, profile in fit.profiles.items()},
        **({} if fit.variation is None else _variation_record(fit.variation)),
    }


def name_of(model: Model) -> str:
    """Give the name under which a model is saved. No class can have the name of a built-in one by chance."""
    if isinstance(model, MissingModel):
        return model.name
    core, extensions = core_and_extensions(model)
    if extensions:
        return f"{name_of(core)} with {' and '.join(extensions)}"
    if isinstance(model, Wrapper):
        return f"class {type(model).__name__} round the {name_of(model.base)}"
    return BUILT_IN_MODELS.get(type(model), f"class {type(model).__name__}")


def _parameter_record(row: Estimate) -> dict[str, object]:
    low, high = row.interval or (None, None)
    parameter = row.parameter
    return {
        "estimate": row.value if row.is_determined else None,
        "low": low,
        "high": high,
        "status": row.status,
        "profiled": row.interval is not None,
        "gaps": row.gaps,
        "definition": {
            "name": parameter.name,
            "owner": parameter.owner,
            "lower": parameter.lower,
            "upper": parameter.upper,
            "searched_globally": parameter.searched_globally,
            "is_discount": isinstance(parameter, Discount),
        },
    }


def _profile_record(profile: ProfileCurve) -> dict[str, object]:
    return {
        "x": profile.x,
        "fall": profile.shortfall,
        "cutoff": profile.cutoff,
        "peaks": profile.peaks,
        "p_zero": profile.p_zero,
        "p_below_zero": profile.p_below_zero,
        "close_peaks": profile.close_peaks,
    }


def _variation_record(variation: Variation) -> dict[str, object]:
    individuals = variation.individuals
    return {
        "formulas": variation.formulas,
        "effects": {row.key: _coefficient_record(row) for row in variation.effects},
        "spread": {row.key: _coefficient_record(row) for row in variation.spreads},
        "correlations": [
            {"first": first, "second": second, "estimate": value, **_ends(interval)}
            for first, second, value, interval in variation.correlations
        ],
        "p_alike": variation.p_alike,
        "individuals": {
            name: {key: _own_value_record(row) for key, row in own.values.items()} for name, own in individuals.items()
        },
        "trials_of_individuals": {name: own.n_trials for name, own in individuals.items()},
    }


def _own_value_record(row: Estimate) -> dict[str, object]:
    estimate = row.value if row.is_determined else None
    return {
        "estimate": estimate,
        **_ends(row.interval),
        "status": row.status,
        "gaps": row.gaps,
        "working_value": row.value,
    }


def _coefficient_record(row: Coefficient) -> dict[str, object]:
    return {
        "estimate": row.value if row.is_determined else None,
        **_ends(row.interval),
        "p_value": row.p_value,
        "parameter": row.parameter.key,
        "term": row.term,
        "within": row.is_within,
        "scale": row.scale,
        "working_value": row.value,
    }


def _ends(interval: Span | None) -> dict[str, object]:
    low, high = interval or (None, None)
    return {"low": low, "high": high, "profiled": interval is not None}


def _check_record(check: FitCheck) -> dict[str, object]:
    return check._asdict() | {"departures": [departure._asdict() for departure in check.departures]}
